"""A result under review: its edits, and what they make of it."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from sparsight.base.errors import require
from sparsight.counting.census import Census, GateCount
from sparsight.counting.corrections import Edit, fingerprint, parse_edit, read_corrections, write_corrections
from sparsight.counting.query import require_in_frame, require_names
from sparsight.counting.roster import Roster, obstacle_to
from sparsight.counting.stored import SET_ASIDE, read_observations, read_query
from sparsight.io.results import CORRECTIONS, RECORD, read_record
from sparsight.review.aside import read_set_aside

_PAST_LIVE_TRACKS = 10**9  # A live run goes on giving numbers.


class Desk:
    edits: Sequence[Edit]
    _tracks: str  # Their fingerprint.

    def __init__(self, result: Path) -> None:
        self.result, self._lock = result, threading.RLock()
        self.on_change: Callable[[], object] = lambda: None
        self.version = 0
        self._load()

    @property
    def roster(self) -> Roster:
        return self.census.roster(self.edits)

    def at_gate(self, key: str) -> GateCount:
        found = [each for each in self.counted if each.gate.key == key]
        require(found, "there is no such line or zone")
        return found[0]

    @contextmanager
    def held(self) -> Iterator[Self]:
        """For one thread, and up to date: another command may have written to the folder."""
        with self._lock:
            if self._stamps() != self._known:
                self._load()
            yield self

    def note_own_writing(self) -> None:
        self._known = self._stamps()

    def edit(self, given: Mapping[str, Any]) -> None:
        """A split's new number and the time are filled in."""
        numbers = [
            _PAST_LIVE_TRACKS * ("live" in self.record),
            *self.census.automatic.members,
            *(each.other for each in self.edits),
        ]
        known = {"other": max(numbers) + 1} if given.get("action") == "split" else {}
        edit, seen = (
            parse_edit({**given, **known, "made": datetime.now().astimezone().isoformat(" ", "seconds")}),
            self.census.seen,
        )
        if edit.gate and edit.action == "draw":
            require_names([edit.gate.name])
            if edit.gate.kind == "line":
                require_in_frame(edit.gate.points, seen.shape)
        elif edit.gate:
            edit = edit._replace(gate=self.at_gate(edit.gate.key).gate.sketch)
        require(not edit.direction or edit.frame in seen.numbers, f"there is no frame {edit.frame}")
        if not edit.gate:
            require(not (obstacle := obstacle_to(edit, self.roster.members, seen)), obstacle or "")
        self._take([*self.edits, edit])

    def undo(self) -> Edit:
        require(self.edits, "there is nothing to undo")
        last = self.edits[-1]
        self._take(self.edits[:-1])
        return last

    def _take(self, edits: Sequence[Edit]) -> None:
        """Counted first, so that an edit which cannot be applied is never saved."""
        counted = self.census.count(edits)
        write_corrections(self.result, self._tracks, edits)
        self.edits, self.counted, self.version = edits, counted, self.version + 1
        self.note_own_writing()
        self.on_change()

    def _load(self) -> None:
        stamps, record = self._stamps(), read_record(self.result)
        seen = read_observations(self.result, record)
        census, edits = Census(seen, read_query(self.result, record)), read_corrections(self.result, record, seen.rows)
        self.record, self.census, self.counted, self._tracks = (
            record,
            census,
            census.count(edits),
            fingerprint(record, seen.rows),
        )
        self.edits = edits
        self.set_aside = read_set_aside(self.result / SET_ASIDE) if SET_ASIDE in record["files"] else []
        self._known, self.version = stamps, self.version + 1

    def _stamps(self) -> list[tuple[int, int]]:
        paths = (self.result / name for name in (RECORD, CORRECTIONS))
        return [(status.st_ino, status.st_mtime_ns) for status in (path.stat() for path in paths if path.exists())]
