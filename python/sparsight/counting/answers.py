"""How many, which way and when: a query put to the observations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparsight.base.arrays import Array, Mask
from sparsight.base.errors import require
from sparsight.counting.census import Census
from sparsight.counting.corrections import Edit
from sparsight.counting.crossings import Crossing
from sparsight.counting.dwell import Dwell, dwell_in
from sparsight.counting.events import Event, events_of
from sparsight.counting.gates import Gate, Zone
from sparsight.counting.observations import Observations
from sparsight.counting.query import Query
from sparsight.counting.roster import Roster
from sparsight.counting.tracks import Track

_MOST_INTERVALS = 1_000_000


class Total(NamedTuple):
    """One row of counts.csv: one gate in one direction, over one interval.

    Attributes:
        frame: The interval's first.
        time_s: Its start.
        gate: Such as "line 1".
        direction: Such as "left".
        crossings: How many, with the corrections of any review.
        automatic: How many without them.
    """

    frame: int
    time_s: float | None
    gate: str
    direction: str
    crossings: int
    automatic: int


@dataclass(frozen=True)
class Answers:
    """What a query gives, with the corrections of any review.

    Attributes:
        tracks: Those that pass its regions and limits.
        crossings: In order of frame.
        totals: By interval, gate and direction.
        events: The stretches with activity.
        counts: By gate and direction, over the whole footage.
        kept: Which of the job's rows pass.
        gates: The lines and zones.
        dwell: The time that each track spent in each zone.
        rows: Those that pass, as a structured array, under the numbers of `tracks`.
        uncorrected: The answers for the same gates without the corrections, or None if there are none.
    """

    tracks: list[Track]
    crossings: list[Crossing]
    totals: list[Total]
    events: list[Event]
    counts: dict[tuple[str, str], int]
    kept: Mask
    gates: list[Gate]
    dwell: list[Dwell]
    rows: Array
    uncorrected: Answers | None

    @property
    def automatic(self) -> Answers:
        """The answers without any corrections."""
        return self.uncorrected or self

    def __repr__(self) -> str:
        counts = "".join(f", {' '.join(key)}: {count}" for key, count in self.counts.items())
        return f"<Answers: {len(self.tracks)} tracks in {len(self.events)} events{counts}>"


def answer(seen: Observations, query: Query) -> Answers:
    return answers_of(Census(seen, query), ())


def answers_of(census: Census, edits: Sequence[Edit]) -> Answers:
    counted = census.count(edits)
    gates = [each.gate for each in counted]
    automatic = _gather(census.automatic, gates, [one for each in counted for one in each.automatic], None)
    if not edits:
        return automatic
    return _gather(census.roster(edits), gates, [one for each in counted for one in each.corrected], automatic)


def _gather(roster: Roster, gates: list[Gate], crossings: list[Crossing], automatic: Answers | None) -> Answers:
    crossings.sort(key=lambda crossing: (crossing.frame, crossing.track))
    tally, rows = Counter((crossing.gate, crossing.direction) for crossing in crossings), roster.rows()
    counts = {(gate.name, direction): tally[gate.name, direction] for gate in gates for direction in gate.directions}
    totals = _totals(crossings, automatic.crossings if automatic else crossings, list(counts), roster)
    dwell = [each for gate in gates if isinstance(gate, Zone) for each in dwell_in(gate, roster)]
    events, tracks = events_of(rows, crossings, roster.seen), list(roster.tracks.values())
    return Answers(tracks, crossings, totals, events, counts, roster.kept, gates, dwell, rows, automatic)


def _totals(
    corrected: list[Crossing], automatic: list[Crossing], keys: list[tuple[str, str]], roster: Roster
) -> list[Total]:
    seen, interval = roster.seen, roster.query.interval
    clock, interval = (seen.times, interval or 60) if seen.has_times else (seen.numbers, interval or 1000)
    slots = np.floor(clock / interval + 1e-9).astype(int)
    require(slots[-1] - slots[0] < _MOST_INTERVALS, f"an interval of {interval} gives too many rows; make it longer")

    def tally(crossings: list[Crossing]) -> Counter[tuple[int, str, str]]:
        own = slots[np.searchsorted(seen.numbers, [each.frame for each in crossings])].tolist()
        return Counter((slot, each.gate, each.direction) for slot, each in zip(own, crossings, strict=True))

    now, before = tally(corrected), tally(automatic)
    return [
        Total(
            int(seen.numbers[np.searchsorted(slots, slot)]),
            slot * interval if seen.has_times else None,
            *key,
            now[slot, *key],
            before[slot, *key],
        )
        for slot in range(slots[0], slots[-1] + 1)
        if keys
        for key in keys
    ]
