"""What every job records about a run, and the options and clock behind that record."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, TypeVar

from sparsight.errors import require_choice
from sparsight.threads import is_helper
from sparsight.version import build_info

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Item = TypeVar("Item")
Options = TypeVar("Options", bound="DataclassInstance")

Progress = Callable[[int, int | None], object]
"""Called with the number of frames done, and the total if it is known."""


def resolve_options(presets: Mapping[str, Options], preset: str, changes: Mapping[str, Any]) -> Options:
    """The preset with the caller's changes. None leaves an option as the preset has it."""
    require_choice("preset", preset, presets)
    names = [option.name for option in fields(presets[preset])]
    for name in changes:
        if name not in names:
            raise TypeError(f"unknown option {name!r}; the options are {', '.join(names)}")
    return replace(presets[preset], **{name: value for name, value in changes.items() if value is not None})


@dataclass
class RunRecord:
    """The contents of run.json."""

    job: str
    input: str
    options: dict[str, Any]
    frames: int = 0
    width: int = 0
    height: int = 0
    timings: dict[str, float] = field(default_factory=dict)  # Seconds of wall time by stage.
    warnings: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)  # The input, absolute, if it is files...
    reading: dict[str, Any] = field(default_factory=dict)  # ...and what it was opened with.
    version: str = field(default_factory=lambda: build_info().version)
    transform: str = field(default_factory=lambda: build_info().transform)
    instruction_level: str = field(default_factory=lambda: build_info().instruction_level)


class Stopwatch:
    """Gives each moment to the innermost stage, so that stages which pull from one another still add up.

    Only the caller's thread is timed.
    """

    def __init__(self, timings: dict[str, float]) -> None:
        self._timings = timings
        self._stages: list[str] = []
        self._since = 0.0

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        if is_helper():
            yield
            return
        self._charge()
        self._stages.append(name)
        try:
            yield
        finally:
            self._charge()
            self._stages.pop()

    def timed(self, name: str, items: Iterable[Item]) -> Iterator[Item]:
        iterator = iter(items)
        while True:
            with self.stage(name):
                try:
                    item = next(iterator)
                except StopIteration:
                    return
            yield item

    def _charge(self) -> None:
        now = time.perf_counter()
        if self._stages:
            self._timings[self._stages[-1]] = self._timings.get(self._stages[-1], 0) + now - self._since
        self._since = now
