"""The rows of a campaign on the suite, and how its solvers rank on any of its problems."""

import csv
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

# Of the report's shifted geometric mean, in seconds.
SHIFT = 1e-3


@dataclass(frozen=True)
class Row:
    problem: str
    solver: str
    law: str
    start: str
    status: str
    reason: str
    seconds: float
    residual: float
    # The build and the machine.
    origin: tuple[str, str]

    @property
    def is_solved(self) -> bool:
        return self.status == "converged"


@dataclass(frozen=True)
class Standing:
    """One solver on some problems. A failure costs the time limit, and no success costs more."""

    solver: str
    solved: int
    mean: float


def is_peer(solver: str) -> bool:
    return solver.startswith("peer:")


def read(path: Path) -> list[Row]:
    """The rows of a `results.csv`. A problem is named without its family."""
    with path.open(encoding="utf-8", newline="") as file:
        return [
            Row(
                row["problem"].rpartition("/")[2],
                row["solver"],
                row["law"],
                row["start"],
                row["status"],
                row["reason"],
                float(row["cpu_seconds"] or "inf"),
                float(row["residual"] or "inf"),
                (row["commit"], row["machine"]),
            )
            for row in csv.DictReader(file)
        ]


class Section:
    """The rows of one law and one start, which alone can be ranked together."""

    def __init__(self, rows: Iterable[Row], law: str, start: str, limit: float) -> None:
        self.law, self.start, self.limit = law, start, limit
        own = [row for row in rows if (row.law, row.start) == (law, start)]
        self.rows = {(row.problem, row.solver): row for row in own}
        self.problems = list(dict.fromkeys(row.problem for row in own))
        self.solvers = list(dict.fromkeys(row.solver for row in own))
        self.peers = [solver for solver in self.solvers if is_peer(solver)]
        self.ours = [solver for solver in self.solvers if not is_peer(solver)]

    @property
    def name(self) -> str:
        """How the report's files begin."""
        return self.law if self.start == "cold" else f"{self.law}-{self.start}"

    def standing(self, solver: str, problems: list[str]) -> Standing:
        rows = [self.rows[problem, solver] for problem in problems]
        costs = (min(row.seconds, self.limit) if row.is_solved else self.limit for row in rows)
        mean = math.exp(fmean(math.log(cost + SHIFT) for cost in costs)) - SHIFT
        return Standing(solver, sum(row.is_solved for row in rows), mean)

    def best(self, solvers: list[str], problems: list[str]) -> Standing:
        """The one that solves the most, and of those the fastest."""
        standings = (self.standing(solver, problems) for solver in solvers)
        return min(standings, key=lambda standing: (-standing.solved, standing.mean))

    def winner(self, solvers: list[str], problem: str) -> Row:
        """The fastest row that solves the problem, or else the one with the least residual."""
        rows = (self.rows[problem, solver] for solver in solvers)
        return min(rows, key=lambda row: (0, row.seconds) if row.is_solved else (1, row.residual))

    def solved_by_any(self, solvers: list[str]) -> list[str]:
        return [problem for problem in self.problems if self.winner(solvers, problem).is_solved]
