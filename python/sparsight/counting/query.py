"""The user's question: where to look, what to keep, and where to count."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, TypedDict

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sparsight.base.arrays import Floats, Mask
from sparsight.base.errors import InputError, require
from sparsight.base.options import Options, option
from sparsight.io.images import IMAGE_SUFFIXES, read_image

Shape = str | os.PathLike[str] | ArrayLike
"""Coordinates, as numbers or as the text "x1,y1,x2,y2,...". An area may also be an image file or a boolean mask."""


@dataclass(frozen=True)
class Query(Options):
    """Where to look, what to keep and where to count. Coordinates are the frame's.

    An area is two corners of a rectangle, a polygon X1,Y1,X2,Y2,X3,Y3,..., an image file or a boolean mask.
    """

    lines: Sequence[Shape] = option((), "Count what crosses a line.", flag="--line X1,Y1,X2,Y2")
    zones: Sequence[Shape] = option((), "Count what enters and leaves an area.", flag="--zone AREA")
    include: Sequence[Shape] = option((), "Keep only what lies in an area.", flag="--include AREA", unset="the frame")
    exclude: Sequence[Shape] = option((), "Leave out what lies in an area.", flag="--exclude AREA")
    min_area: float | None = option(None, "The least for a track's median area, in pixels.")
    max_area: float | None = option(None, "The most for a track's median area, in pixels.")
    slowest: float | None = option(None, "The least for a track's mean speed, in pixels a frame.")
    fastest: float | None = option(None, "The most for a track's mean speed, in pixels a frame.")
    min_duration: float | None = option(None, "The shortest track: seconds, or frames if the input has no times.")
    max_duration: float | None = option(None, "The longest track, in the same unit.")
    interval: float | None = option(None, "Of the totals, in the same unit.", unset="a minute, or 1000 frames")
    clock: str | datetime | None = option(None, "When the recording began, such as '2027-06-01 21:30'.")

    def __post_init__(self) -> None:
        for name in ("lines", "zones", "include", "exclude"):
            is_list = isinstance(getattr(self, name), list | tuple) and not any(
                isinstance(each, int | float) for each in getattr(self, name)
            )
            require(is_list, f"{name} must be a list, even of one")
        for low, high in self.limits().values():
            require(0 <= low <= high, f"a limit must not be negative, nor the least ({low}) above the most ({high})")
        require(self.interval is None or self.interval > 0, f"interval must be positive, not {self.interval}")
        self.clock_at(0)
        self.line_ends()

    def limits(self) -> dict[str, tuple[float, float]]:
        pairs = {
            "area": (self.min_area, self.max_area),
            "speed": (self.slowest, self.fastest),
            "duration": (self.min_duration, self.max_duration),
        }
        return {
            name: (low or 0, np.inf if high is None else high)
            for name, (low, high) in pairs.items()
            if (low, high) != (None, None)
        }

    @property
    def filters(self) -> bool:
        return bool(self.include or self.exclude or self.limits())

    def line_ends(self) -> list[Floats]:
        ends = [_points(line) for line in self.lines]
        for line, points in zip(self.lines, ends, strict=True):
            require(
                len(points) == 2 and (points[0] != points[1]).any(),
                f"a line is X1,Y1,X2,Y2 with two different ends, not {line!r}",
            )
        return ends

    def region(self, shape: tuple[int, ...]) -> Mask:
        """The pixels that count."""
        mask = np.full(shape[:2], not self.include)
        for areas, value in ((self.include, True), (self.exclude, False)):
            for area in areas:
                mask[area_mask(area, shape)] = value
        return mask

    def check(self, shape: tuple[int, ...], has_times: bool) -> None:
        """Asked at the first frame, so that a mistake does not wait for the end of a long run."""
        require(self.region(shape).any(), "include and exclude leave no pixel of the frame")
        for zone in self.zones:
            area_mask(zone, shape)
        for line, (start, end) in zip(self.lines, np.rint(self.line_ends()).astype(int).tolist(), strict=True):
            require(
                cv2.clipLine((0, 0, shape[1], shape[0]), start, end)[0],
                f"the line {line} misses the {shape[1]}x{shape[0]} frame",
            )
        require(has_times or self.clock is None, "clock needs the frames' times, and the input has none; give --fps")

    def clock_at(self, time_s: float | None) -> str | None:
        if self.clock is None or time_s is None:
            return None
        try:
            start = self.clock if isinstance(self.clock, datetime) else datetime.fromisoformat(self.clock)
        except ValueError:
            raise InputError(
                f"clock cannot be {self.clock!r}; give a date and time such as '2027-06-01 21:30'"
            ) from None
        return (start + timedelta(seconds=time_s)).isoformat(" ", "milliseconds")

    def record(self) -> dict[str, Any]:
        """What is set, for run.json."""

        def plain(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                return "a mask" if value.dtype == bool else value.tolist()
            return (
                [plain(each) for each in value]
                if isinstance(value, list | tuple)
                else value
                if isinstance(value, int | float)
                else str(value)
            )

        return {
            field.name: plain(value)
            for field in fields(self)
            if (value := getattr(self, field.name)) not in (None, (), [])
        }


class QueryKeywords(TypedDict, total=False):
    lines: Sequence[Shape]
    zones: Sequence[Shape]
    include: Sequence[Shape]
    exclude: Sequence[Shape]
    min_area: float | None
    max_area: float | None
    slowest: float | None
    fastest: float | None
    min_duration: float | None
    max_duration: float | None
    interval: float | None
    clock: str | datetime | None


def area_mask(area: Shape, shape: tuple[int, ...]) -> Mask:
    if isinstance(area, str | os.PathLike) and Path(area).suffix.lower() in IMAGE_SUFFIXES:
        image = np.atleast_3d(read_image(Path(area))).max(axis=2)
        mask, name = image > image.max() / 2, str(area)
    elif isinstance(area, np.ndarray) and area.dtype == bool:
        mask, name = area, "a mask"
    else:
        points, drawn, name = (
            np.rint(_points(area)).astype(np.int32),
            np.zeros(shape[:2], np.uint8),
            f"the area {area!s}",
        )
        require(len(points) >= 2, f"{name} needs two corners of a rectangle, or at least three of a polygon")
        corners = (
            points
            if len(points) > 2
            else np.array([[points[i, 0], points[j, 1]] for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))])
        )
        mask = np.asarray(cv2.fillPoly(drawn, [corners], (1,)), bool)
    require(mask.shape == tuple(shape[:2]), f"{name} must be {shape[1]}x{shape[0]}, as the frames are")
    require(mask.any(), f"{name} covers no pixel of the {shape[1]}x{shape[0]} frame")
    return np.asarray(mask)


def _points(given: Shape) -> Floats:
    try:
        numbers = re.split(r"[\s,;]+", given.strip("()[] ")) if isinstance(given, str) else given
        points = np.array(numbers, float).reshape(-1, 2)
    except (ValueError, TypeError):
        raise InputError(f"{given!r} is not a list of coordinates X1,Y1,X2,Y2,...") from None
    require((np.abs(points) < 1e6).all(), f"{given!r} holds a coordinate that is far outside any frame")
    return points
