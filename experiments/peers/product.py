"""Runs the `signorini` command: $SIGNORINI, or else this repository's release build."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

RELEASE = Path(__file__).resolve().parents[2] / "target/release/signorini"
NOT_CONVERGED = 1


class Refused(SystemExit):
    """The command rejected its input. Unless caught, this ends the script with the message."""


def run(*arguments: object) -> str:
    """What the command prints. Missing the tolerance is no error."""
    binary = Path(os.environ.get("SIGNORINI", RELEASE))
    if not binary.is_file():
        raise SystemExit(f"{binary} does not exist: run cargo build --release, or set SIGNORINI")
    command = [str(binary.resolve()), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, NOT_CONVERGED):
        raise Refused(done.stderr.strip())
    return done.stdout


def report(*arguments: object) -> dict[str, Any]:
    """What the command prints with --json."""
    return dict(json.loads(run(*arguments, "--json")))


def scene_keys(**values: object) -> list[str]:
    """A --set flag for each value."""
    return [word for key, value in values.items() for word in ("--set", f"{key}={value}")]
