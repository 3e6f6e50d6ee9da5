"""The dense packing on which sweeps and steps are timed."""

import itertools
import math
import random
from dataclasses import dataclass
from pathlib import Path

import product

RADIUS, MASS, MU, STEP = 1.6, 10.0, 0.4, 0.01
# The largest gap that makes a contact.
ENVELOPE = 0.1 * RADIUS
# Spheres start this share of a radius apart, and are moved by up to half as much.
CLEARANCE = 0.002
SWEEPS = 40
FAST_PGS = ("--solver", "pgs:order=colored", "--law", "convex", "--tol", 0, "--time-limit", "inf")


@dataclass(frozen=True)
class Lattice:
    """A jittered face-centred cubic block in a square box: up to six contacts for each sphere."""

    spheres: Path
    width: float

    @classmethod
    def write(cls, folder: Path, count: int, seed: int) -> "Lattice":
        side, padded = math.ceil((2 * count) ** (1 / 3)), (1 + CLEARANCE) * RADIUS
        pitch = math.sqrt(2) * padded
        width = (side - 1) * pitch + 2 * padded
        corner = (padded - width / 2, padded - width / 2, padded)
        cells = itertools.product(range(side + 1), range(side), range(side))
        sites = ((x, y, z) for z, y, x in cells if (x + y + z) % 2 == 0)
        jitter, reach = random.Random(seed), CLEARANCE * RADIUS / 2
        lines = ["x,y,z,radius"]
        for site in itertools.islice(sites, count):
            centre = (start + pitch * index for start, index in zip(corner, site, strict=True))
            moved = [value + jitter.uniform(-reach, reach) for value in centre]
            lines.append(",".join(map(repr, [*moved, RADIUS])))
        spheres = folder / "spheres.csv"
        spheres.write_text("\n".join(lines) + "\n")
        return cls(spheres, width)

    def scene(self) -> list[str]:
        """The arguments that name it as a scene."""
        box = {"from": self.spheres, "width": self.width, "depth": self.width}
        keys = product.scene_keys(**box, mass=MASS, mu=MU, step=STEP, envelope=ENVELOPE)
        return ["packing", *keys]

    def problem(self) -> Path:
        """Saves its contact problem, after enough steps for the block to have landed."""
        file = self.spheres.with_name("problem.json")
        stepping = ("--steps", 5, *FAST_PGS, "--max-iter", SWEEPS)
        product.run("generate", *self.scene(), *stepping, "--output", file)
        return file


def sweep_nanoseconds(problem: Path, threads: int, sweeps: int) -> float:
    """Wall time for each contact and sweep, without set-up."""
    found = product.report("solve", problem, *FAST_PGS, "--max-iter", sweeps, "--threads", threads)
    contacts = len(found["impulses"]) // 3
    return float(1e9 * found["seconds"]["iterate"] / found["iterations"] / contacts)
