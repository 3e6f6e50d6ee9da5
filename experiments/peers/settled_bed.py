"""Measures the time and peak memory of `auto` on a settled bed, and on one ten times as large.

The beds are silos with a closed outlet and of the same shape. Each is solved from zero to 1e-8,
under the convex law and on one thread. Settling the larger takes about two minutes.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import product

SETTLING = ("--solver", "pgs:order=colored,momentum=true", "--max-iter", 400, "--tol", 1e-4)
STEPS = 150


def settle(spheres: int, seed: int, folder: Path) -> Path:
    path = folder / f"bed-{spheres}-seed-{seed}.json"
    if not path.exists():
        width = round(1.8 * (spheres / 26_000) ** (1 / 3), 3)
        keys = product.scene_keys(spheres=spheres, width=width, outlet=0.061, mu=0.3, seed=seed)
        product.run("generate", "silo", *keys, *SETTLING, "--steps", STEPS, "--output", path)
    return path


def measure(bed: Path, seconds: float) -> tuple[float, int]:
    """The CPU seconds of the solve, and the peak bytes of its process."""
    flags = ["--law", "convex", "--threads", "1", "--time-limit", str(seconds), "--json"]
    binary = os.environ.get("SIGNORINI", product.RELEASE)
    with tempfile.NamedTemporaryFile() as output:
        process = subprocess.Popen([binary, "solve", bed, *flags], stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, product.NOT_CONVERGED):
            raise SystemExit(f"{bed} could not be solved")
        found = json.loads(Path(output.name).read_bytes())
        time = product.solving_cpu_seconds(Path(output.name))
    peak = 1024 * usage.ru_maxrss  # Linux reports KiB.
    print(
        f"{len(found['impulses']) // 3} contacts: {found['status']} at {found['residual']:.1e} "
        f"in {time:.1f} s and {peak / 1e6:.0f} MB",
        flush=True,
    )
    return time, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spheres", type=int, default=26_000, help="in the larger bed")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=600.0, help="the limit of each solve")
    parser.add_argument("--folder", type=Path, help="keep the beds here, and read them again")
    args = parser.parse_args()
    if args.spheres < 1000:
        parser.error("it takes 1,000 spheres at least")
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        beds = [settle(args.spheres // share, args.seed, folder) for share in (10, 1)]
        small, large = (measure(bed, args.seconds) for bed in beds)
    print(f"time grows {large[0] / small[0]:.0f} times, and memory {large[1] / small[1]:.1f} times")


if __name__ == "__main__":
    main()
