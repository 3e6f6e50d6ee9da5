"""Measures time and peak memory for each contact, on a packing and on one ten times as large.

A step is 40 sweeps with collision detection, on one thread.
"""

import argparse
import resource

import product
from lattice import FAST_PGS, SWEEPS


def step_nanoseconds(spheres: int, steps: int) -> float:
    """Wall time of a step for each contact. The packing must be the largest so far."""
    solver = (*FAST_PGS, "--max-iter", SWEEPS, "--threads", 1)
    keys = product.scene_keys(spheres=spheres)
    found = product.report("simulate", "packing", *keys, "--steps", steps, *solver)
    contacts = found["contacts"]
    nanoseconds = float(1e9 * found["median_step_seconds"] / contacts)
    # Linux reports the peak of the largest child, in KiB.
    peak = 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(
        f"{spheres} spheres, {contacts} contacts: {nanoseconds:.0f} ns a contact and step, "
        f"{peak / contacts:.0f} bytes a contact",
        flush=True,
    )
    return nanoseconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spheres", type=int, default=250_000, help="in the larger packing")
    parser.add_argument("--steps", type=int, default=9)
    args = parser.parse_args()
    if args.spheres < 10 or args.steps < 1:
        parser.error("it takes 10 spheres and one step at least")
    small, large = (step_nanoseconds(args.spheres // share, args.steps) for share in (10, 1))
    print(f"a contact of the larger packing costs {large / small:.2f} times as much")


if __name__ == "__main__":
    main()
