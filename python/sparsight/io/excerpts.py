"""Sources made of other sources: several files as one recording, a frame rate, and a part of the whole."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

import cv2

from sparsight.base.arrays import Array
from sparsight.base.errors import DamageError, InputError, require
from sparsight.base.lazy import lazy
from sparsight.io.source import FrameSource, Pending, Wanted


class Joined(FrameSource):
    """Files that a recorder split. Positions and times run on from one to the next."""

    def __init__(self, parts: Sequence[FrameSource]) -> None:
        super().__init__(f"{parts[0].name} and {len(parts) - 1} more")
        self._parts, self.fps = parts, parts[0].fps
        self.count = sum(part.count or 0 for part in parts) if all(part.count for part in parts) else None
        self.has_quicker_grey = all(part.has_quicker_grey for part in parts)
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
            if part.start_s and (origin := self._parts[0].start_s):  # As with one file for each frame.
                first_time = max(first_time, part.start_s - origin)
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
    def parse(given: float | str, name: str) -> Moment:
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
        self.has_quicker_grey, self.may_change_size = whole.has_quicker_grey, whole.may_change_size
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
        self.can_reread, self.has_quicker_grey, self.start_s = whole.can_reread, whole.has_quicker_grey, whole.start_s

    def pending(self, grey: bool) -> Iterator[Pending]:
        return self._sound(self.whole.pending(grey))

    def pending_among(self, wanted: Wanted, grey: bool) -> Iterator[Pending]:
        return self._sound(self.whole.pending_among(wanted, grey))

    def _sound(self, items: Iterator[Pending]) -> Iterator[Pending]:
        gap: list[tuple[int, str]] = []
        position = None
        try:
            for each in items:
                position = each.position
                try:
                    pixels = self._scaled(each.load())
                except DamageError as error:
                    gap.append((position, error.args[0]))
                    continue
                self._note_gap(gap)
                yield each._replace(load=pixels.view, is_light=False)
        except DamageError as error:
            if position is not None:
                self._note(f"frames from {position + 1} on are left out: {error.args[0]}")
        self._note_gap(gap)

    def _scaled(self, pixels: Array) -> Array:
        if not self.whole.may_change_size or self._size == pixels.shape[1::-1]:
            return pixels
        self._note("frames of {}x{} are scaled to {}x{}".format(*pixels.shape[1::-1], *self._size))
        return cv2.resize(pixels, self._size, interpolation=cv2.INTER_AREA)

    @lazy
    def _size(self) -> tuple[int, ...]:
        """Of the first sound frame of all, wherever a reading starts."""
        for each in self.whole.pending(True):
            with suppress(DamageError):
                return each.load().shape[1::-1]
        return ()

    def _note_gap(self, gap: list[tuple[int, str]]) -> None:
        if gap:
            which = f"frames {gap[0][0]} to {gap[-1][0]} are" if gap[1:] else f"frame {gap[0][0]} is"
            self._note(f"{which} left out: {gap[0][1]}")
            gap.clear()

    def _note(self, gap: str) -> None:
        if gap not in self.warnings:
            self.warnings.append(gap)
