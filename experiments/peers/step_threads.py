"""Measures how well a whole time step uses two threads. It needs two idle cores.

Two processes of one thread share nothing but the machine, so together they show what its memory and
cores allow. The first figure is the steps a second on two threads, as a share of theirs.

The second is the share of a step that runs on one thread. A step with the serial part s and the
parallel part p takes s + p/2 of wall time and s + p of CPU time, so s is twice the first less the
second. That counts waiting for the slower thread as serial, and the moments in which an idle thread
still looks for work as parallel. Its upper bound puts the whole loss against two processes down to
a serial part.
"""

import argparse
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from settled import SETTLING_STEPS, Pile

# The shape, the bodies, and enough steps for two processes to overlap.
USUAL = [("sphere", 30_000, 40), ("box", 2_000, 150), ("sphere", 100_000, 16)]


def measure(pile: Pile, steps: int) -> tuple[float, float]:
    """The share of two processes' steps that two threads make, and the serial share."""
    threaded = pile.go_on(steps, threads=2)
    wall, cpu = threaded["median_step_seconds"], threaded["median_step_cpu_seconds"]
    with ThreadPoolExecutor(2) as pool:
        alone = [found["median_step_seconds"] for found in pool.map(pile.go_on, [steps] * 2)]
    print(
        f"  two threads {wall:.3g} s a step ({cpu:.3g} of CPU), "
        f"two processes {alone[0]:.3g} and {alone[1]:.3g}",
        flush=True,
    )
    return 1 / wall / sum(1 / seconds for seconds in alone), (2 * wall - cpu) / cpu


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "shape",
        nargs="?",
        choices=list(SETTLING_STEPS),
        help="by default 30,000 spheres, 2,000 boxes and 100,000 spheres",
    )
    parser.add_argument("--bodies", type=int, default=30_000, help="with a shape")
    parser.add_argument("--steps", type=int, default=40, help="timed in a round, with a shape")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if min(args.bodies, args.steps, args.rounds) < 1:
        parser.error("the counts must be 1 or more")
    for shape, bodies, steps in [(args.shape, args.bodies, args.steps)] if args.shape else USUAL:
        with tempfile.TemporaryDirectory() as folder:
            pile = Pile.settle(Path(folder), shape, bodies, args.seed)
            rounds = [measure(pile, steps) for _ in range(args.rounds)]
        share, serial = (statistics.median(column) for column in zip(*rounds, strict=True))
        print(
            f"{bodies} of shape {shape}: two threads reach {share:.0%} of two processes; "
            f"{serial:.1%} of a step is serial (at most {max(1 / share - 1, serial):.1%})",
            flush=True,
        )


if __name__ == "__main__":
    main()
