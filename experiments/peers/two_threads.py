"""Measures the sweep on two threads against one thread, and against two separate processes.

Two processes share nothing but the machine, so they show what its memory and cores allow.
"""

import argparse
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lattice import Lattice, sweep_nanoseconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spheres", type=int, default=100_000)
    parser.add_argument(
        "--sweeps", type=int, default=1000, help="enough for the two processes to overlap"
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if min(args.spheres, args.sweeps, args.rounds) < 1:
        parser.error("the counts must be 1 or more")
    gains, shares = [], []
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        problem = Lattice.write(Path(folder), args.spheres, args.seed).problem()
        for _ in range(args.rounds):
            one, two = (sweep_nanoseconds(problem, threads, args.sweeps) for threads in (1, 2))
            pair = [pool.submit(sweep_nanoseconds, problem, 1, args.sweeps) for _ in range(2)]
            apart = 1 / sum(1 / process.result() for process in pair)
            print(
                f"one thread {one:.3g}, two threads {two:.3g}, two processes {apart:.3g} "
                "ns a contact and sweep",
                flush=True,
            )
            gains.append(one / two)
            shares.append(apart / two)
    print(
        f"two threads reach {statistics.median(gains):.2f} times one thread, "
        f"and {statistics.median(shares):.0%} of two processes"
    )


if __name__ == "__main__":
    main()
