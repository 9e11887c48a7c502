"""Counts under one query, for one list of edits after another. What an edit leaves alone is not worked out again."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from sparsight.counting.corrections import Edit, drawn_gates, verdicts_of
from sparsight.counting.crossings import REJECTED, Crossing, crossings_of, judged
from sparsight.counting.gates import Gate, Sketch, gates_of
from sparsight.counting.observations import Observations
from sparsight.counting.query import Query
from sparsight.counting.roster import Roster


class GateCount(NamedTuple):
    gate: Gate
    automatic: list[Crossing]
    reviewed: list[Crossing]  # With the rejected ones.

    @property
    def corrected(self) -> list[Crossing]:
        return [each for each in self.reviewed if each.review != REJECTED]

    def by_direction(self, crossings: Iterable[Crossing]) -> dict[str, int]:
        tally = Counter(each.direction for each in crossings)
        return {direction: tally[direction] for direction in self.gate.directions}


class Census:
    def __init__(self, seen: Observations, query: Query) -> None:
        query.check(seen.shape, seen.has_times)
        self.seen, self.query, self.automatic = seen, query, Roster.of(seen, query)
        self._after = lru_cache(2)(self.automatic.after)
        self._found: dict[tuple[Roster, Sketch], list[Crossing]] = {}

    def roster(self, edits: Sequence[Edit]) -> Roster:
        return self._after(tuple(edit for edit in edits if not edit.gate))

    def count(self, edits: Sequence[Edit]) -> list[GateCount]:
        gates, roster, known = (
            gates_of(self.query, self.seen.shape, drawn_gates(edits)),
            self.roster(edits),
            self._found,
        )
        found = self._found = {
            (each, gate.sketch): known.get((each, gate.sketch)) or crossings_of(gate, each)
            for gate in gates
            for each in {self.automatic, roster}
        }
        verdicts = verdicts_of(edits)
        return [
            GateCount(
                gate,
                found[self.automatic, gate.sketch],
                judged(
                    found[roster, gate.sketch],
                    gate,
                    [v for v in verdicts if v.gate and v.gate.key == gate.key],
                    self.seen,
                ),
            )
            for gate in gates
        ]
