"""Runs a solver of Siconos Numerics 4.4 as an outside solver of signorini.

It needs Debian's package libsiconos-numerics-dev and nothing beyond Python's standard library.

Siconos stops by an error measure of its own. So that this is no handicap, its tolerance is
tightened tenfold, from the iterate reached, until `signorini check` passes the answer. The time
reported is the CPU time inside Siconos' driver, added over these rounds. That measure turns from
relative to absolute when d is tiny, so such a d is scaled up, and the impulses back down.
"""

import argparse
import ctypes
import ctypes.util
import json
import math
import os
import subprocess
import threading
import time
from ctypes import POINTER, c_bool, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any, NoReturn

# Places and values from SolverOptions.h, Friction_cst.h and NumericsMatrix.h.
METHODS = {
    "prox-full-step": 502,
    "prox": 502,
    "nsgs": 500,
    "nsn-ac": 504,
    "admm": 523,
    "admm-constant": 523,
    "nsgs-ac": 500,
    "nsgs-projection-iterated": 500,
    "nsgs-projection": 500,
}
ONE_CONTACT_SOLVERS = {"nsgs-ac": 550, "nsgs-projection-iterated": 553, "nsgs-projection": 552}
PLANAR_NSGS = 400
MAX_ITER, ITER_DONE, TOL = 0, 1, 0
ADMM_RHO_STRATEGY, SCALED_RESIDUAL_BALANCING = 9, 3
NEWTON_LINE_SEARCH, NO_LINE_SEARCH = 11, -1
SPARSE_STORAGE = 2
INT_MAX = 2**31 - 1
# Below this, Siconos' own error is rounding noise.
TIGHTEST = 1e-16
# A d with a smaller norm is scaled to a norm of 1.
TINY = 1e-8


class SolverOptions(ctypes.Structure):
    """The leading fields of the C structure."""

    _fields_ = (
        ("solver", c_int),
        ("is_set", c_bool),
        ("integer_count", c_int),
        ("integers", POINTER(c_int)),
        ("real_count", c_int),
        ("reals", POINTER(c_double)),
    )


def load_library() -> ctypes.CDLL:
    name = ctypes.util.find_library("siconos_numerics")
    if name is None:
        raise SystemExit("Siconos is not installed: apt install libsiconos-numerics-dev")
    library, pointer = ctypes.CDLL(name), c_void_p
    signatures: dict[str, tuple[Any, list[Any]]] = {
        "NM_create": (pointer, [c_int] * 3),
        "NM_triplet_alloc": (None, [pointer, c_int64]),
        "NM_entry": (None, [pointer, c_int, c_int, c_double]),
        "NM_csc": (pointer, [pointer]),
        "SBM_new": (pointer, []),
        "SBM_from_csparse": (c_int, [c_int, pointer, pointer]),
        "NM_new_SBM": (pointer, [c_int, c_int, pointer]),
        "frictionContactProblem_new_with_data": (pointer, [c_int, c_int] + [pointer] * 3),
        "solver_options_create": (POINTER(SolverOptions), [c_int]),
        "solver_options_update_internal": (None, [pointer, ctypes.c_size_t, c_int]),
        "solver_options_get_internal_solver": (POINTER(SolverOptions), [pointer, ctypes.c_size_t]),
        "fc2d_driver": (c_int, [pointer] * 4),
        "fc3d_driver": (c_int, [pointer] * 4),
    }
    for function, (result, arguments) in signatures.items():
        getattr(library, function).restype = result
        getattr(library, function).argtypes = arguments
    return library


class Session:
    """A problem in Siconos' block storage, with the iterate and the work so far."""

    def __init__(self, problem: dict[str, Any], method: str) -> None:
        self.library = library = load_library()
        self.method, self.iterations, self.seconds, self.succeeded = method, 0, 0.0, False
        contacts, matrix = len(problem["cones"]), problem["N"]
        given = len(problem["d"]) // contacts
        # Only nsgs exists in the plane. For the others a contact gets an unloaded second tangent.
        self.dimension = given if method == "nsgs" else 3
        self.places = [
            row // given * self.dimension + row % given for row in range(given * contacts)
        ]
        rows = self.dimension * contacts
        triplets = library.NM_create(SPARSE_STORAGE, rows, rows)
        library.NM_triplet_alloc(triplets, len(matrix["values"]) + rows)
        for row, column, value in zip(
            matrix["rows"], matrix["cols"], matrix["values"], strict=True
        ):
            library.NM_entry(triplets, self.places[row], self.places[column], value)
            if given < self.dimension and row == column and row % given == 1:
                library.NM_entry(triplets, self.places[row] + 1, self.places[row] + 1, value)
        blocks = library.SBM_new()
        library.SBM_from_csparse(self.dimension, library.NM_csc(triplets), blocks)
        # Siconos keeps pointers to these arrays.
        self.free, self.impulses, self.velocities = ((c_double * rows)() for _ in range(3))
        norm = math.hypot(*problem["d"])
        self.unit = norm if 0 < norm < TINY else 1.0
        self.fill(self.free, problem["d"])
        self.mu = (c_double * contacts)(*(cone["mu"] for cone in problem["cones"]))
        self.problem = library.frictionContactProblem_new_with_data(
            self.dimension, contacts, library.NM_new_SBM(rows, rows, blocks), self.free, self.mu
        )

    def fill(self, array: "ctypes.Array[c_double]", values: list[float]) -> None:
        """Writes a vector of the problem in Siconos' rows and scale."""
        for place, value in zip(self.places, values, strict=True):
            array[place] = value / self.unit

    def answer(self) -> list[float]:
        """The impulses, in the problem's own rows."""
        return [self.unit * self.impulses[place] for place in self.places]

    def drive(self, tolerance: float, iterations: int) -> None:
        """Calls Siconos, from the iterate so far."""
        library, planar = self.library, self.dimension == 2
        driver = library.fc2d_driver if planar else library.fc3d_driver
        options = library.solver_options_create(PLANAR_NSGS if planar else METHODS[self.method])
        if self.method in ONE_CONTACT_SOLVERS:
            library.solver_options_update_internal(options, 0, ONE_CONTACT_SOLVERS[self.method])
        options.contents.reals[TOL], options.contents.integers[MAX_ITER] = tolerance, iterations
        if self.method == "admm":
            options.contents.integers[ADMM_RHO_STRATEGY] = SCALED_RESIDUAL_BALANCING
        if self.method == "prox-full-step":
            newton = library.solver_options_get_internal_solver(options, 0)
            newton.contents.integers[NEWTON_LINE_SEARCH] = NO_LINE_SEARCH
        start = time.thread_time()
        code = driver(self.problem, self.impulses, self.velocities, options)
        self.seconds += time.thread_time() - start
        self.iterations += options.contents.integers[ITER_DONE]
        self.succeeded = code == 0

    def advance(self, tolerance: float, iterations: int, seconds: float) -> bool:
        """Whether Siconos returned in this CPU time. It has no limit, so it runs on a thread."""
        thread = threading.Thread(target=self.drive, args=(tolerance, iterations), daemon=True)
        deadline = time.process_time() + seconds
        thread.start()
        while thread.is_alive() and (left := deadline - time.process_time()) > 0:
            thread.join(left if math.isfinite(left) else None)
        return not thread.is_alive()


def refusal(problem: dict[str, Any]) -> str | None:
    kinds = {(cone["type"], cone.get("dim", 3)) for cone in problem["cones"]}
    if len(kinds) > 1 or any(kind != "friction" for kind, _ in kinds):
        return "Siconos' friction solvers take only friction cones of one dimension"
    if problem["cones"] and (problem.get("law") != "coulomb" or problem.get("facets")):
        return "Siconos' friction solvers take only Coulomb's law on round cones"
    return None


def finish(path: Path, answer: dict[str, Any]) -> NoReturn:
    path.write_text(json.dumps(answer))
    # An orderly exit would unload libraries under a solver that is still running.
    os._exit(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", choices=METHODS, default="nsgs")
    parser.add_argument("problem", type=Path)
    parser.add_argument("answer", type=Path)
    args = parser.parse_args()
    problem = json.loads(args.problem.read_bytes())
    if reason := refusal(problem):
        finish(args.answer, {"status": "not-applicable", "reason": reason})
    if not problem["cones"]:
        finish(args.answer, {"impulses": []})

    wanted = os.environ["SIGNORINI_TOLERANCE"]
    seconds = float(os.environ.get("SIGNORINI_TIME_LIMIT", "inf"))
    iterations = min(int(os.environ.get("SIGNORINI_MAX_ITERATIONS", INT_MAX)), INT_MAX)
    check = [os.environ["SIGNORINI"], "check", args.problem, args.answer, "--tol", wanted]
    session, tolerance = Session(problem, args.method), float(wanted)
    if start := os.environ.get("SIGNORINI_WARM_START"):
        session.fill(session.impulses, json.loads(Path(start).read_bytes())["impulses"])
    while True:
        left = iterations - session.iterations
        in_time = session.advance(tolerance, left, seconds - session.seconds)
        answer: dict[str, Any] = {"impulses": session.answer()}
        if not in_time:
            finish(args.answer, answer | {"status": "time-limit", "seconds": seconds})
        answer |= {"iterations": session.iterations, "seconds": session.seconds}
        if session.iterations >= iterations:
            finish(args.answer, answer | {"status": "iteration-limit"})
        if not session.succeeded or tolerance < TIGHTEST:
            finish(args.answer, answer | {"reason": "Siconos gave up"})
        args.answer.write_text(json.dumps(answer))
        if subprocess.run(check, capture_output=True, check=False).returncode == 0:
            finish(args.answer, answer)
        tolerance /= 10


if __name__ == "__main__":
    main()
