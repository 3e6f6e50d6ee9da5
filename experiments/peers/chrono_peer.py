"""Times Project Chrono's PSOR on a lattice, on one thread, and prints the figures as JSON.

race_chrono.py runs this with the Python that has PyChrono.
"""

import argparse
import csv
import json
import statistics
import time
from pathlib import Path
from typing import Any

import pychrono as chrono
from lattice import ENVELOPE, MASS, MU, RADIUS, STEP, SWEEPS

Vector = tuple[float, float, float]
GRAVITY = 9.81
REPEATS = 3


def psor(sweeps: int) -> Any:
    solver = chrono.ChSolverPSOR()
    solver.SetMaxIterations(sweeps)
    solver.SetTolerance(0.0)
    solver.EnableWarmStart(False)
    return solver


def build(centres: list[Vector], width: float) -> Any:
    """The spheres in an open box whose floor is z = 0."""
    # A new system resets the default envelope, so it comes first. Each body gets half the gap.
    system = chrono.ChSystemNSC()
    chrono.ChCollisionModel.SetDefaultSuggestedEnvelope(ENVELOPE / 2)
    chrono.ChCollisionModel.SetDefaultSuggestedMargin(0.01 * RADIUS)
    system.SetCollisionSystemType(chrono.ChCollisionSystem.Type_BULLET)
    system.SetNumThreads(1, 1, 1)
    system.SetGravitationalAcceleration(chrono.ChVector3d(0, 0, -GRAVITY))
    system.SetSolver(psor(SWEEPS))
    material = chrono.ChContactMaterialNSC()
    material.SetFriction(MU)

    def add(shape: Any, centre: Vector) -> Any:
        body = chrono.ChBody()
        body.SetPos(chrono.ChVector3d(*centre))
        body.AddCollisionShape(shape)
        body.EnableCollision(True)
        system.Add(body)
        return body

    for centre in centres:
        sphere = add(chrono.ChCollisionShapeSphere(material, RADIUS), centre)
        sphere.SetMass(MASS)
        sphere.SetInertiaXX(chrono.ChVector3d(*[0.4 * MASS * RADIUS**2] * 3))
    thick = 4 * RADIUS
    long, high = width + 2 * thick, 3 * max(z for _, _, z in centres) + 2 * thick
    slabs: list[tuple[Vector, Vector]] = [((long, long, thick), (0, 0, -thick / 2))]
    for offset in (-(width + thick) / 2, (width + thick) / 2):
        slabs.append(((thick, long, high), (offset, 0, high / 2 - thick)))
        slabs.append(((long, thick, high), (0, offset, high / 2 - thick)))
    for size, centre in slabs:
        add(chrono.ChCollisionShapeBox(material, *size), centre).SetFixed(True)
    return system


def step_seconds(system: Any) -> float:
    start = time.process_time()
    system.DoStepDynamics(STEP)
    return time.process_time() - start


def solve_seconds(system: Any, sweeps: int) -> float:
    """The median CPU time to solve the last step's problem again."""
    solver, times = psor(sweeps), []
    for _ in range(REPEATS):
        start = time.process_time()
        solver.Solve(system.GetSystemDescriptor())
        times.append(time.process_time() - start)
    if solver.GetIterations() != sweeps:
        raise SystemExit(f"PSOR stopped after {solver.GetIterations()} of {sweeps} sweeps")
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["sweep", "step"])
    parser.add_argument("spheres", type=Path)
    parser.add_argument("width", type=float)
    parser.add_argument("steps", type=int, help="timed steps, after one that is not")
    args = parser.parse_args()
    with args.spheres.open() as file:
        centres = [(float(r["x"]), float(r["y"]), float(r["z"])) for r in csv.DictReader(file)]
    system = build(centres, args.width)
    times = [step_seconds(system) for _ in range(1 + args.steps)][1:]
    contacts, figure = system.GetNumContacts(), statistics.median(times)
    if args.kind == "sweep":
        # The difference leaves the solver's set-up out.
        seconds = solve_seconds(system, 2 * SWEEPS) - solve_seconds(system, SWEEPS)
        figure = 1e9 * seconds / SWEEPS / contacts
    print(json.dumps({"contacts": contacts, "figure": figure}))


if __name__ == "__main__":
    main()
