"""A pile that has settled, from which timed steps go on."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import product
from lattice import ENVELOPE, FAST_PGS, MASS, MU, RADIUS, STEP, SWEEPS

# Spheres start densely packed. Other shapes start one in each sphere, and have far to fall.
SETTLING_STEPS = {"sphere": 20, "box": 500, "hull": 500}


@dataclass(frozen=True)
class Pile:
    """The scene `packing`, stepped with 40 coloured sweeps."""

    command: tuple[object, ...]
    folder: Path
    steps: int

    @classmethod
    def settle(cls, folder: Path, shape: str, bodies: int, seed: int, steps: int = 0) -> "Pile":
        """Takes so many steps, or the usual number for the shape."""
        steps = steps or SETTLING_STEPS[shape]
        grains = product.scene_keys(shape=shape, spheres=bodies, radius=RADIUS, mass=MASS)
        keys = product.scene_keys(mu=MU, step=STEP, envelope=ENVELOPE, seed=seed)
        command = ("simulate", "packing", *grains, *keys, *FAST_PGS, "--max-iter", SWEEPS)
        product.run(*command, "--steps", steps, "--checkpoint-every", steps, "--out", folder)
        return cls(command, folder, steps)

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.json"

    def go_on(self, steps: int, threads: int = 1) -> dict[str, Any]:
        """The summary of so many more steps, which leave the pile as it is."""
        with tempfile.TemporaryDirectory() as name:
            copy = shutil.copytree(self.folder, Path(name, "run"))
            flags = ("--steps", self.steps + steps, "--threads", threads, "--out", copy, "--resume")
            found = product.report(*self.command, *flags)
        if found["contacts"] == 0:
            raise SystemExit("the bodies have not landed: raise --settle")
        return found
