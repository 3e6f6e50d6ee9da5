"""An outside solver in plain Python: the projected gradient method, for round cones.

signorini compare problems --solver pgs \
    --solver "exec:python3 experiments/adaptors/projected_gradient.py"
"""

import json
import math
import os
import sys
import time
from pathlib import Path
from typing import Any


def project(z: list[float], mu: float) -> list[float]:
    """The nearest point of the friction cone; the normal comes first."""
    tangent = math.hypot(*z[1:])
    normal = max(0.0, z[0], (z[0] + mu * tangent) / (1 + mu * mu))
    shrink = min(1.0, mu * normal / tangent) if tangent else 0.0
    return [normal, *(shrink * x for x in z[1:])]


def solve(
    problem: dict[str, Any], start: list[float], iterations: int, seconds: float
) -> dict[str, Any]:
    if problem.get("facets"):
        return {"status": "not-applicable", "reason": "it knows only round cones"}
    cpu_before = time.process_time()
    d, matrix = problem["d"], problem["N"]
    entries = list(zip(matrix["rows"], matrix["cols"], matrix["values"], strict=True))
    # The Frobenius norm bounds N's eigenvalues, so its inverse is a safe step.
    step = 1 / (math.hypot(*matrix["values"]) or 1.0)
    impulses, done, next_kept = start or [0.0] * len(d), 0, 1
    history: list[dict[str, object]] = []
    while done < iterations and time.process_time() - cpu_before < seconds:
        u = list(d)
        for row, column, value in entries:
            u[row] += value * impulses[column]
        new: list[float] = []
        for cone in problem["cones"]:
            mu, at = cone.get("mu", 0.0), len(new)
            end = at + cone.get("dim", 3 if cone["type"] == "friction" else 1)
            if problem.get("law") == "coulomb":
                u[at] += mu * math.hypot(*u[at + 1 : end])
            z = [impulses[row] - step * u[row] for row in range(at, end)]
            new += z if cone["type"] == "bilateral" else project(z, mu)
        change, impulses, done = math.dist(new, impulses), new, done + 1
        # The axes are logarithmic, so ever fewer iterates make a smooth curve.
        if done >= next_kept:
            spent, next_kept = time.process_time() - cpu_before, done + 1 + done // 6
            counts = {"iteration": done, "products": done, "seconds": spent}
            history.append({**counts, "impulses": impulses})
        if change <= 1e-14 * math.hypot(*impulses):
            break
    return {
        "impulses": impulses,
        "iterations": done,
        "products": done,
        "seconds": time.process_time() - cpu_before,
        "history": history,
        "notes": {"step": step},
    }


if __name__ == "__main__":
    warm_start = os.environ.get("SIGNORINI_WARM_START")
    answer = solve(
        json.loads(Path(sys.argv[1]).read_bytes()),
        json.loads(Path(warm_start).read_bytes())["impulses"] if warm_start else [],
        int(os.environ.get("SIGNORINI_MAX_ITERATIONS", sys.maxsize)),
        float(os.environ.get("SIGNORINI_TIME_LIMIT", "inf")),
    )
    Path(sys.argv[2]).write_text(json.dumps(answer))
