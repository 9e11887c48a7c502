"""The user's question: where to look, what to keep, and where to count."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sparsight.base.arrays import Floats, Mask
from sparsight.base.errors import InputError, require
from sparsight.base.options import Options, option
from sparsight.io.images import IMAGE_SUFFIXES, read_image

Shape = str | os.PathLike[str] | ArrayLike
"""Coordinates, as numbers or as the text "x1,y1,x2,y2,...". An area may also be an image file or a boolean mask."""


class Named(NamedTuple):
    name: str | None
    shape: Shape


Gates = Sequence[Shape | Named] | Mapping[str, Shape]
"""By name, or as a list in which a text may begin with a name and an equals sign."""

_OVERHANG = 0.1  # Of the frame's longer side. A line that reaches further out was drawn on some other picture.
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Query(Options):
    """Where to look, what to keep and where to count. Coordinates are the frame's.

    An area is two corners of a rectangle, a polygon X1,Y1,X2,Y2,X3,Y3,..., an image file or a boolean mask.
    """

    lines: Gates = option((), "Count what crosses a line.", flag="--line [NAME=]X1,Y1,X2,Y2")
    zones: Gates = option((), "Count what enters and leaves an area.", flag="--zone [NAME=]AREA")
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
    scale: float | None = option(None, "Metres in a pixel, for speeds in metres a second.", most=10**6)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("lines", "zones", "include", "exclude"):
            given = getattr(self, name)
            is_list = isinstance(given, list | tuple) and not any(isinstance(each, int | float) for each in given)
            is_by_name = isinstance(given, Mapping) and name in ("lines", "zones")
            require(is_list or is_by_name, f"{name} must be a list, even of one")
        for low, high in self.limits().values():
            require(0 <= low <= high, f"a limit must not be negative, nor the least ({low}) above the most ({high})")
        require(self.interval is None or self.interval > 0, f"interval must be positive, not {self.interval}")
        self.clock_at(0)
        for _, line in named(self.lines):
            line_ends(line)
        require_names([name for name, _ in named(self.lines) + named(self.zones) if name is not None])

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
        for _, zone in named(self.zones):
            area_mask(zone, shape)
        for _, line in named(self.lines):
            require_in_frame(line, shape)
        require(has_times or self.scale is None, "scale needs the frames' times, and the input has none; give --fps")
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

    def moment(self, frame: int, time_s: float | None) -> str:
        """For people to read."""
        if time_s is None:
            return f"frame {frame}"
        tenths = round(10 * time_s)
        return (self.clock_at(time_s) or "")[
            :21
        ] or f"{tenths // 36000}:{tenths // 600 % 60:02d}:{tenths % 600 / 10:04.1f}"

    def record(self) -> dict[str, Any]:
        """What is set, for run.json."""

        def plain(value: Any) -> Any:
            if isinstance(value, np.ndarray | np.generic):
                return "a mask" if value.dtype == bool else value.tolist()
            if isinstance(value, Named):
                is_bare, shape = value.name is None, plain(value.shape)
                return shape if is_bare else f"{value.name}={','.join(map(str, np.ravel(shape)))}"
            if isinstance(value, Mapping):
                return {name: plain(each) for name, each in value.items()}
            if isinstance(value, list | tuple):
                return [plain(each) for each in value]
            return value if isinstance(value, int | float) else str(value)

        return {
            field.name: plain(value)
            for field in fields(self)
            if (value := getattr(self, field.name)) not in (None, (), [], {})
        }


class QueryKeywords(TypedDict, total=False):
    lines: Gates
    zones: Gates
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
    scale: float | None


def broken_limit(limits: Mapping[str, tuple[float, float]], area: float, speed: float, duration: float) -> str | None:
    measures = {"area": area, "speed": speed, "duration": duration}
    return next((name for name, (low, high) in limits.items() if not low <= measures[name] <= high), None)


def named(gates: Gates) -> list[Named]:
    def parted(given: Shape | Named) -> Named:
        if isinstance(given, str) and "=" in given and not os.path.isfile(given):  # noqa: PTH113 - it never raises.
            name, _, shape = given.partition("=")
            return Named(name.strip(), shape.strip())
        return given if isinstance(given, Named) else Named(None, given)

    return [Named(*each) for each in gates.items()] if isinstance(gates, Mapping) else [parted(each) for each in gates]


def require_names(names: Sequence[str]) -> None:
    for name in names:
        is_valid = isinstance(name, str) and name.strip() and name.isprintable() and len(name) <= _LONGEST_NAME
        require(is_valid, f"the name of a line or zone must be 1 to {_LONGEST_NAME} printable characters, not {name!r}")
        require(names.count(name) == 1, f"two lines or zones are named {name!r}; give one another name")


def line_ends(line: Shape) -> Floats:
    ends = _points(line)
    require(
        len(ends) == 2 and (ends[0] != ends[1]).any(), f"a line is X1,Y1,X2,Y2 with two different ends, not {line!r}"
    )
    return ends


def require_in_frame(line: Shape, shape: tuple[int, ...]) -> None:
    ends, (height, width), overhang = line_ends(line), shape[:2], _OVERHANG * max(shape[:2])
    meets = cv2.clipLine((0, 0, width, height), *np.rint(ends).astype(int).tolist())[0]
    require(meets, f"the line {line!s} misses the {width}x{height} frame")
    require(
        ((ends >= -overhang) & (ends <= np.add((width, height), overhang))).all(),
        f"the line {line!s} reaches far outside the {width}x{height} frame; give the frame's own pixels, "
        "as the axes of summary.png show them",
    )


def is_image(area: Shape) -> bool:
    """A file or a boolean mask, rather than coordinates."""
    if isinstance(area, str | os.PathLike):
        return Path(area).suffix.lower() in IMAGE_SUFFIXES
    return isinstance(area, np.ndarray) and area.dtype == bool


def corners_of(area: Shape) -> Floats:
    points = _points(area)
    require(len(points) >= 2, f"the area {area!s} needs two corners of a rectangle, or at least three of a polygon")
    (left, top), (right, bottom) = points[:2]
    return points if len(points) > 2 else np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def area_mask(area: Shape, shape: tuple[int, ...]) -> Mask:
    if not is_image(area):
        drawn = cv2.fillPoly(np.zeros(shape[:2], np.uint8), [np.rint(corners_of(area)).astype(np.int32)], (1,))
        mask, name = np.asarray(drawn, bool), f"the area {area!s}"
    elif isinstance(area, str | os.PathLike):
        image = np.atleast_3d(read_image(Path(area))).max(axis=2)
        mask, name = image > image.max() / 2, str(area)
    else:
        mask, name = np.asarray(area), "a mask"
    require(mask.shape == tuple(shape[:2]), f"{name} must be {shape[1]}x{shape[0]}, as the frames are")
    require(mask.any(), f"{name} covers no pixel of the {shape[1]}x{shape[0]} frame")
    return mask


def _points(given: Shape) -> Floats:
    try:
        numbers = re.split(r"[\s,;]+", given.strip("()[] ")) if isinstance(given, str) else given
        points = np.array(numbers, float).reshape(-1, 2)
    except ValueError, TypeError:
        raise InputError(f"{given!r} is not a list of coordinates X1,Y1,X2,Y2,...") from None
    require((np.abs(points) < 1e6).all(), f"{given!r} holds a coordinate that is far outside any frame")
    return points
