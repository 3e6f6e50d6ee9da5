"""Races `auto` against our other solvers on random rigid bodies with a planted solution.

The problems have 10 to 200 contacts, few bodies or many, mass ratios up to 1e9 and μ up to 2,
under both laws. `auto` is behind on one if another solver reaches 1e-8 in under a third of its CPU
time, and more than 1 ms sooner. A failure of `auto` counts as the whole time limit.
"""

import argparse
import itertools
import json
import math
import random
import tempfile
from pathlib import Path
from typing import Any

import product

RIVALS = [
    "prox-newton",
    "primal-newton",
    "interior",
    "admm",
    "secant",
    "pgs:order=colored,momentum=true,step=alart-curnier",
]
FACTOR, MARGIN_SECONDS = 3.0, 1e-3
Vector = list[float]


def cross(a: Vector, b: Vector) -> Vector:
    return [a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3] for k in range(3)]


def unit(vector: Vector) -> Vector:
    return [entry / math.hypot(*vector) for entry in vector]


def solution(dice: random.Random, mu: float, coulomb: bool) -> tuple[Vector, Vector]:
    """The impulse and the velocity of a contact that is open, sticks or slips."""
    size, speed, angle = dice.uniform(0.1, 1), dice.uniform(0.1, 1), dice.uniform(0, math.tau)
    along = [math.cos(angle), math.sin(angle)]
    match dice.choice(["open", "stick", "slip"]):
        case "open":
            return [0, 0, 0], [size + mu * speed, *(speed * k for k in along)]
        case "stick":
            return [size, *(0.9 * speed * mu * size * k for k in along)], [0, 0, 0]
        case _:
            lift = 0.0 if coulomb else mu * speed
            return [size, *(-mu * size * k for k in along)], [lift, *(speed * k for k in along)]


def plant(seed: int, law: str, contacts: int, each: int, ratio: float, mu: float) -> dict[str, Any]:
    """A problem with `each` contacts for every body, and d = u - Nγ for a solution γ and u."""
    dice = random.Random(f"{seed} {law} {contacts} {each} {ratio} {mu}")
    masses = [ratio ** dice.random() for _ in range(max(2, contacts // each))]
    weights = [[m, m, m, *(m * dice.uniform(0.2, 0.6) for _ in range(3))] for m in masses]
    twists = [[0.0] * 6 for _ in masses]
    listed, cones, rows = [], [], []
    for _ in range(contacts):
        first, second = dice.sample(range(len(masses)), 2)
        pair = [None if dice.random() < 0.2 else first, second]
        normal, other, *arms = ([dice.gauss(0, 0.6) for _ in range(3)] for _ in range(4))
        normal, tangent = unit(normal), unit(cross(normal, other))
        listed.append({"bodies": pair, "normal": normal, "tangent": tangent, "arms": arms})
        friction = mu * dice.uniform(0.5, 1)
        cones.append({"type": "friction", "mu": friction})
        sides = [side for side in zip(pair, (-1, 1), arms, strict=True) if side[0] is not None]
        moved = [(body or 0, sign, arm) for body, sign, arm in sides]
        lightest = min(masses[body] for body, *_ in moved)
        axes = (normal, tangent, cross(normal, tangent))
        for axis, impulse, velocity in zip(
            axes, *solution(dice, friction, law == "coulomb"), strict=True
        ):
            row = {body: [sign * k for k in axis + cross(arm, axis)] for body, sign, arm in moved}
            rows.append((row, velocity))
            for body, k in itertools.product(row, range(6)):
                twists[body][k] += row[body][k] * impulse * lightest / weights[body][k]
    free = [u - sum(row[b][k] * twists[b][k] for b in row for k in range(6)) for row, u in rows]
    bodies = [
        {"mass": own[0], "inertia": [[own[3 + i] * (i == j) for j in range(3)] for i in range(3)]}
        for own in weights
    ]
    header = {"format": "ccp", "version": 2, "law": law, "cones": cones, "d": free}
    return header | {"bodies": bodies, "contacts": listed, "rows": []}


def seconds(file: Path, solver: str, limit: float) -> float:
    """The CPU time of a solve that converges within the limit, or else infinity."""
    try:
        found = product.report(
            "solve", file, "--solver", solver, "--time-limit", limit, "--threads", 1
        )
    except product.Refused:
        return math.inf
    spent = sum(found["cpu_seconds"][phase] for phase in ("prepare", "iterate", "judge"))
    return float(spent) if found["status"] == "converged" else math.inf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--time-limit", type=float, default=1.0)
    parser.add_argument("--keep", type=Path, help="an existing folder for the problems")
    args = parser.parse_args()
    kinds = ["convex", "coulomb"], [10, 40, 200], [1, 3, 8], [1, 1e3, 1e9], [0.3, 1, 2]
    recipes = list(itertools.product(args.seeds, *kinds))
    behind = unsolved = 0
    with tempfile.TemporaryDirectory() as folder:
        for recipe in recipes:
            file = Path(args.keep or folder, "-".join(map(str, recipe)) + ".json")
            file.write_text(json.dumps(plant(*recipe)))
            ours = seconds(file, "auto", args.time_limit)
            unsolved += ours == math.inf
            ours = min(ours, args.time_limit)
            bar = min(ours / FACTOR, ours - MARGIN_SECONDS)
            rivals = [(seconds(file, rival, ours), rival) for rival in RIVALS if bar > 0]
            best, winner = min(rivals, default=(math.inf, ""))
            if best < bar:
                behind += 1
                print(f"{file.stem:36} auto {1e3 * ours:8.2f} ms, {winner} {1e3 * best:.2f} ms")
    print(
        f"of {len(recipes)}: auto misses {unsolved}, and is behind on {behind / len(recipes):.1%}"
    )


if __name__ == "__main__":
    main()
