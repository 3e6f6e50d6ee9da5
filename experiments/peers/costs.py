"""Measures the table of costs by which the solvers choose: `crates/solvers/src/costs.rs`.

Each line is a solve in which one kind of work takes most of the time. It prints the CPU time
over what the table forecasts for it. Only the table's ratios matter, so a row needs changing if its
lines stand apart from the others.
"""

import json
import tempfile
from pathlib import Path

import planted
import product

# The rows of the table, the solver, the law, and the planted contacts: in all, and for each body.
SOLVES = [
    ("SCALAR_SWEEP", "auto:memory=1e-9", "convex", 50, 3),
    ("VECTOR_SWEEP", "auto:memory=1e-9", "convex", 3000, 3),
    ("NEWTON_STEP, ASSEMBLY", "prox-newton", "convex", 200, 100),
    ("TILE_FACTORS", "prox-newton", "convex", 600, 3),
    ("SPARSE_FACTORS, Cholesky", "prox-newton", "convex", 1500, 3),
    ("SPARSE_FACTORS, LU", "prox-newton", "coulomb", 600, 3),
    ("GRADIENTS", "interior", "convex", 6000, 3),
    ("BLOCK_FACTORS", "prox-newton", "assembled", 200, 3),
]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for index, (rows, solver, law, contacts, each) in enumerate(SOLVES):
            given = file = Path(folder, f"{index}.json")
            own_law = "convex" if law == "assembled" else law
            given.write_text(json.dumps(planted.plant(1, own_law, contacts, each, 1e6, 1.0)))
            if law == "assembled":
                file = Path(folder, "assembled.json")
                product.run("convert", given, file, "--assemble")
            count = 500 if solver.startswith("auto") else 8
            limits = ("--tol", 0, "--max-iter", count, "--threads", 1, "--repeat", 5)
            found = product.report("solve", file, "--solver", solver, *limits)
            forecast = 1e-9 * float(found["notes"]["forecast nanoseconds"])
            print(f"{rows:28}{found['cpu_seconds']['iterate'] / forecast:6.2f}", flush=True)


if __name__ == "__main__":
    main()
