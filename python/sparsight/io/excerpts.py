"""Sources made of other sources: several files as one recording, a frame rate, and a part of the whole."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from sparsight.base.errors import DamageError, InputError, require
from sparsight.io.source import FrameSource, Pending, Wanted


class Joined(FrameSource):
    """Files that a recorder split. Positions and times run on from one to the next."""

    def __init__(self, parts: Sequence[FrameSource]) -> None:
        super().__init__(f"{parts[0].name} and {len(parts) - 1} more")
        self._parts, self.fps = parts, parts[0].fps
        self.count = sum(part.count or 0 for part in parts) if all(part.count for part in parts) else None
        self.warnings = [warning for part in parts for warning in part.warnings]
        for part in parts:
            part.warnings = self.warnings

    def pending(self, grey: bool) -> Iterator[Pending]:
        return self._run_on(None, grey)

    def pending_among(self, wanted: Wanted, grey: bool) -> Iterator[Pending]:
        return self._run_on(wanted, grey)

    def _run_on(self, wanted: Wanted | None, grey: bool) -> Iterator[Pending]:
        next_position, next_time = 0, 0.0

        def place(position: int, time: float | None) -> tuple[int, float | None]:
            nonlocal next_position, next_time
            next_position = first_position + position + 1
            next_time = first_time + (time or 0) + 1 / (part.fps or math.inf)
            return first_position + position, None if time is None else first_time + time

        for part in self._parts:
            first_position, first_time = next_position, next_time
            for each in part.pending_among(lambda *at: wanted(*place(*at)), grey) if wanted else part.pending(grey):
                time = None if each.time_s is None else first_time + each.time_s
                yield each._replace(position=first_position + each.position, time_s=time)
                if not wanted:
                    place(each.position, each.time_s)


class Moment(NamedTuple):
    """A place in the footage, by time or by frame."""

    value: float
    is_frame: bool

    @staticmethod
    def parse(given: float | str, name: str) -> "Moment":
        """Seconds, [h:]m:s, or a frame's position with an f after it."""
        text = str(given).strip().lower().replace(",", ".")
        if re.fullmatch(r"[0-9]+f", text):
            return Moment(int(text[:-1]), True)
        if not re.fullmatch(r"([0-9]+:){0,2}[0-9]*\.?[0-9]+s?", text):
            raise InputError(f"{name} cannot be {given!r}; give seconds (90), a time (1:30) or a frame (2700f)")
        parts = text.removesuffix("s").split(":")
        return Moment(sum(float(part) * 60**power for power, part in enumerate(reversed(parts))), False)

    def is_reached(self, position: int, time: float | None) -> bool:
        if self.is_frame:
            return position >= self.value
        if time is None:
            raise InputError("the input has no timestamps; give --fps, or give start and end as frames, such as 200f")
        return time >= self.value - 1e-6


class Excerpt(FrameSource):
    """The frames from `start` up to `end`, and among those the wanted ones. They keep their positions and times."""

    def __init__(
        self,
        whole: FrameSource,
        fps: float | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
        wanted: Wanted | None = None,
    ) -> None:
        super().__init__(whole.name)
        require(fps is None or 0 < fps < 1e6, f"fps must be positive, not {fps}")
        self.whole, self._rate, self._start, self._end, self._wanted = whole, fps, start, end, wanted
        self.fps, self.can_reread, self.warnings = fps or whole.fps, whole.can_reread, whole.warnings
        self.is_partial = bool(start or end or wanted)
        self.count = None if self.is_partial else whole.count

    def pending(self, grey: bool) -> Iterator[Pending]:
        if self._start or self._wanted:
            return self.pending_among(lambda *_: True, grey)
        return self._until_end(self.whole.pending(grey))

    def pending_among(self, wanted: Wanted, grey: bool) -> Iterator[Pending]:
        def is_needed(position: int, time: float | None) -> bool:
            at = position, self._time(position, time)
            if self._end and self._end.is_reached(*at):
                return True  # So that an endless stream delivers a frame to stop at.
            return (
                (not self._start or self._start.is_reached(*at))
                and wanted(*at)
                and (not self._wanted or self._wanted(*at))
            )

        return self._until_end(self.whole.pending_among(is_needed, grey))

    def _time(self, position: int, time: float | None) -> float | None:
        return position / self._rate if self._rate else time

    def _until_end(self, items: Iterator[Pending]) -> Iterator[Pending]:
        timed = (each._replace(time_s=self._time(each.position, each.time_s)) for each in items)
        return takewhile(lambda each: not (self._end and self._end.is_reached(each.position, each.time_s)), timed)


class Salvaged(FrameSource):
    """What can be read of damaged footage. The frames keep their positions, and the gaps go into the warnings."""

    def __init__(self, whole: FrameSource) -> None:
        super().__init__(whole.name)
        self.whole, self.count, self.fps, self.warnings = whole, whole.count, whole.fps, whole.warnings

    def pending(self, grey: bool) -> Iterator[Pending]:
        position = -1
        try:
            for each in self.whole.pending(grey):
                position = each.position
                try:
                    yield each._replace(load=partial(np.asarray, each.load()), is_light=False)
                except DamageError as error:
                    self._note(f"frame {position} is left out: {error.args[0]}")
        except DamageError as error:
            self._note(f"frames from {position + 1} on are left out: {error.args[0]}")

    def _note(self, gap: str) -> None:
        if gap not in self.warnings:
            self.warnings.append(gap)
