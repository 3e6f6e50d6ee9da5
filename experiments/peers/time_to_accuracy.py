"""Times matrix-free solvers to one residual on a settled packing, against plain `pgs`.

The law is convex, the start is cold, and there is one thread. The time is CPU time of set-up and
iteration.
"""

import argparse
import tempfile
from pathlib import Path

import product
from lattice import FAST_PGS

BASELINE = "pgs"
RIVALS = ["pgs:order=colored", "pgs:order=colored,momentum=true", "apgd"]
SETTLING_SWEEPS = 80


def race(problem: Path, rivals: list[str], tolerance: float, limit: float) -> None:
    def heat(spec: str) -> tuple[float, bool]:
        limits = ("--tol", tolerance, "--time-limit", limit, "--threads", 1)
        found = product.report("solve", problem, "--solver", spec, "--law", "convex", *limits)
        seconds = found["cpu_seconds"]["prepare"] + found["cpu_seconds"]["iterate"]
        print(
            f"{spec:34}{seconds:10.3f} s{found['iterations']:9} iterations  "
            f"residual {found['residual']:.1e}  {found['status']}",
            flush=True,
        )
        return seconds, found["status"] == "converged"

    baseline, finished = heat(BASELINE)
    heats = {spec: heat(spec) for spec in rivals}
    times = [(seconds, spec) for spec, (seconds, converged) in heats.items() if converged]
    if not times:
        raise SystemExit("no rival reached the tolerance: raise --time-limit")
    seconds, spec = min(times)
    bound = "" if finished else "more than "
    print(f"{spec} is {bound}{baseline / seconds:.1f} times faster than {BASELINE}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spheres", type=int, default=10_000)
    parser.add_argument("--steps", type=int, default=600, help="steps in which the packing settles")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--problem", type=Path, help="use this file instead of a new packing")
    parser.add_argument("--solver", action="append", help=f"a rival [default: {' '.join(RIVALS)}]")
    parser.add_argument("--tol", type=float, default=1e-4)
    parser.add_argument("--time-limit", type=float, default=300, help="seconds for each solver")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        problem = args.problem or Path(folder, "settled.json")
        if not args.problem:
            keys = product.scene_keys(spheres=args.spheres, seed=args.seed)
            stepping = ("--steps", args.steps, *FAST_PGS, "--max-iter", SETTLING_SWEEPS)
            product.run("generate", "packing", *keys, *stepping, "--output", problem)
        race(problem, args.solver or RIVALS, args.tol, args.time_limit)


if __name__ == "__main__":
    main()
