"""Runs the manual's `signorini` commands, page by page.

Each page starts in a new folder that has the repository's problems and experiments. A block that
also needs a build, Slurm or a GPU is left out, and named.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```sh\n(.*?)^```", re.MULTILINE | re.DOTALL)
NEEDS_MORE = re.compile(r"^(\w+=\S+ )?(cargo|pip|sbatch) |device=gpu", re.MULTILINE)


def run(page: Path, binaries: Path, steps: int | None) -> bool:
    """Whether every block of the page succeeds."""
    environment = os.environ | {"PATH": f"{binaries}{os.pathsep}{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory() as folder:
        for name in ("problems", "experiments"):
            Path(folder, name).symlink_to(ROOT / name)
        for block in BLOCK.findall(page.read_text(encoding="utf-8")):
            label, start = f"{page.name}: {block.splitlines()[0]}", time.monotonic()
            if NEEDS_MORE.search(block):
                print(f"left out  {label}", flush=True)
                continue
            script = re.sub(r"--steps \d+", f"--steps {steps}", block) if steps else block
            shell = ["bash", "-euo", "pipefail", "-c", script]
            done = subprocess.run(
                shell, cwd=folder, env=environment, capture_output=True, text=True, check=False
            )
            if done.returncode:
                print(f"FAILED    {label}\n{done.stdout}{done.stderr}", flush=True)
                return False
            print(f"{time.monotonic() - start:6.0f} s  {label}", flush=True)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, help="the folder that holds `signorini`")
    parser.add_argument("--steps", type=int, help="in place of each command's, for a slow build")
    args = parser.parse_args()
    binaries, pages = args.binaries.resolve(), sorted(ROOT.glob("docs/*.md"))
    with ThreadPoolExecutor(2) as pool:
        passed = list(pool.map(lambda page: run(page, binaries, args.steps), pages))
    raise SystemExit(0 if passed and all(passed) else 1)


if __name__ == "__main__":
    main()
