"""Runs the manual's `signorini` commands as they are written, page by page.

    manual.py FOLDER_WITH_THE_BINARY

Each page starts in a new folder that has the repository's problems and experiments. A block that
also needs a build, Slurm or a GPU is left out, and named.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```sh\n(.*?)^```", re.MULTILINE | re.DOTALL)
NEEDS_MORE = re.compile(r"^(\w+=\S+ )?(cargo|pip|sbatch) |device=gpu", re.MULTILINE)


def run(page: Path, binaries: Path) -> bool:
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
            shell = ["bash", "-euo", "pipefail", "-c", block]
            done = subprocess.run(
                shell, cwd=folder, env=environment, capture_output=True, text=True, check=False
            )
            if done.returncode:
                print(f"FAILED    {label}\n{done.stdout}{done.stderr}", flush=True)
                return False
            print(f"{time.monotonic() - start:6.0f} s  {label}", flush=True)
    return True


def main() -> None:
    binaries, pages = Path(sys.argv[1]).resolve(), sorted(ROOT.glob("docs/*.md"))
    with ThreadPoolExecutor(2) as pool:
        passed = list(pool.map(lambda page: run(page, binaries), pages))
    raise SystemExit(0 if passed and all(passed) else 1)


if __name__ == "__main__":
    main()
