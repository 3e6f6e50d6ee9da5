"""Solvers that are written in Python."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, TypeAlias

from ._native import Problem

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ._native import _Reals

Iterate: TypeAlias = "ArrayLike | tuple[ArrayLike, Mapping[str, object]]"
"""Impulses, or those and what the solver declares: its counts so far, and any notes."""
Solver: TypeAlias = str | Callable[..., Iterable[Iterate]]


class Generator:
    """A function that takes a problem and yields impulses, as the native half needs it."""

    def __init__(self, function: Callable[..., Iterable[Iterate]], name: str | None = None):
        if not callable(function):
            raise ValueError(f"a solver is a name or a generator function, not {function!r}")
        self._function = function
        # A colon would start parameters, and commas would part them.
        self.name = re.sub(r"[:,\s]+", " ", name or _name_of(function)).strip()
        self.uses_guess = "guess" in inspect.signature(function).parameters

    def start(self, problem: Problem, guess: _Reals) -> Iterator[Iterate]:
        iterates = self._function(problem, **({"guess": guess} if self.uses_guess else {}))
        if not isinstance(iterates, Iterator):
            raise ValueError(f"{self.name} must yield its iterates, not return them")
        return iterates


def _name_of(function: object) -> str:
    """A `functools.partial` is named after its function and its keywords."""
    inner = getattr(function, "func", function)
    keywords = [f"{key}={value}" for key, value in getattr(function, "keywords", {}).items()]
    return " ".join([getattr(inner, "__name__", type(inner).__name__), *keywords])


def for_native(solver: Solver) -> str | Generator:
    return solver if isinstance(solver, str) else Generator(solver)
