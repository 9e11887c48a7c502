"""The tables of the report."""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from math import inf
from statistics import median
from typing import NamedTuple

from sparsight.counting.answers import Answers
from sparsight.counting.gates import Zone
from sparsight.counting.query import Query

_SIZES = [each * 10**power for power in range(9) for each in (1, 2, 5)]  # Where the classes of area begin.


class Listing(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


def totals(answers: Answers) -> Listing:
    def column(each: Answers) -> list[int]:
        return [*each.counts.values(), len(each.tracks)]

    names = [*(", ".join(key) for key in answers.counts), "Tracks in the whole frame"]
    columns = {"Automatic": column(answers.automatic)} | ({"Corrected": column(answers)} if answers.uncorrected else {})
    return Listing(["", *columns], list(zip(names, *columns.values(), strict=True)))


def by_interval(answers: Answers, query: Query) -> Listing:
    groups = (list(group) for _, group in groupby(answers.totals, lambda each: (each.frame, each.time_s)))
    rows = [
        [query.moment(group[0].frame, group[0].time_s), *(_both(each.crossings, each.automatic) for each in group)]
        for group in groups
    ]
    return Listing(["From", *map(", ".join, answers.counts)], rows)


def by_size(answers: Answers) -> Listing:
    now, before = (
        Counter((bisect(_SIZES, max(c.area, 1)) if c.area else inf, c.gate, c.direction) for c in each.crossings)
        for each in (answers, answers.automatic)
    )
    rows = [
        [
            f"{_SIZES[size - 1]:,} to under {_SIZES[size]:,}" if isinstance(size, int) else "Added in the review",
            *(_both(now[size, *key], before[size, *key]) for key in answers.counts),
        ]
        for size in sorted({size for size, *_ in now | before})
    ]
    return Listing(["Area in pixels", *map(", ".join, answers.counts)], rows)


def in_zones(answers: Answers, has_times: bool) -> Listing:
    def cells(each: Answers, zone: str) -> list[str]:
        times = [stay.duration_s or stay.frames for stay in each.dwell if stay.zone == zone]
        measures = (sum(times), median(times), max(times)) if times else (0, 0, 0)
        return [str(len(times)), *(f"{value:,.{int(has_times)}f}" for value in measures)]

    unit, zones = "seconds" if has_times else "frames", [gate.name for gate in answers.gates if isinstance(gate, Zone)]
    return Listing(
        ["Zone", "Tracks", f"In all, {unit}", "Median for a track", "Longest"],
        [[zone, *map(_both, cells(answers, zone), cells(answers.automatic, zone), strict=False)] for zone in zones],
    )


def crossings(answers: Answers, query: Query) -> Listing:
    speeds = {track.track: track.speed_m_s if query.scale else track.speed for track in answers.tracks}
    rows = [
        [
            query.moment(each.frame, each.time_s),
            each.frame,
            each.gate,
            each.direction,
            *(
                ("", "", "")
                if each.area is None
                else (each.track, f"{each.area:,.0f}", f"{speeds[each.track] or 0:.1f}")
            ),
            each.review or each.doubt,
        ]
        for each in answers.crossings
    ]
    speed = "Speed, m/s" if query.scale else "Speed, px a frame"
    return Listing(["Time", "Frame", "Gate", "Direction", "Track", "Area, px", speed, "Note"], rows)


def _both(corrected: object, automatic: object) -> str:
    return str(corrected) if corrected == automatic else f"{corrected} ({automatic})"
