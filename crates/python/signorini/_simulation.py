"""Scenes in motion."""

from __future__ import annotations

import os
import weakref
from typing import TYPE_CHECKING, Any, Self, cast

from . import _native
from ._generator import Generator, Solver, for_native
from ._problems import words

if TYPE_CHECKING:
    from ._native import _Path

_FLAGS = "tol", "max_iter", "time_limit", "law", "facets", "threads"


class _Lent:
    """A solver that the native half may call but does not own.

    The garbage collector cannot see what that half holds, so it would never free an object whose
    simulation has one of the object's own methods as its solver.
    """

    def __init__(self, solver: Generator):
        self._solver = weakref.proxy(solver)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._solver, name)

    def start(self, *arguments: object) -> Any:
        return self._solver.start(*arguments)


class Simulation(_native.Simulation):
    """A built-in scene or a scene file, at time 0.

    Keywords are the scene's keys, as in `Simulation("silo", spheres=500)`, or any of `tol`,
    `max_iter`, `time_limit`, `law`, `facets` and `threads`. The scene brings its own defaults.
    """

    _solver: str | Generator | None

    def __new__(cls, scene: _Path, /, *, solver: Solver | None = None, **keys: object) -> Self:
        flags = {name: keys.pop(name, None) for name in _FLAGS}
        # `from` is a keyword of Python's.
        given = words({key.removesuffix("_"): value for key, value in keys.items()})
        return cls._start(scene, given, solver, flags)

    @classmethod
    def resume(cls, checkpoint: _Path, *, solver: Solver | None = None) -> Self:
        """Goes on from a checkpoint. A solver that is not built in must be given again."""
        return cls._start(checkpoint, None, solver, {})

    @classmethod
    def _start(
        cls, source: _Path, keys: list[str] | None, solver: Solver | None, flags: dict[str, object]
    ) -> Self:
        chosen = None if solver is None else for_native(solver)
        lent = cast("Generator", _Lent(chosen)) if isinstance(chosen, Generator) else chosen
        simulation = super().__new__(cls, os.fspath(source), keys, lent, flags)
        simulation._solver = chosen
        return simulation


def scenes() -> dict[str, str]:
    """The built-in scenes' names and summaries. `signorini scenes` lists their keys."""
    return dict(_native.listing()[1])
