"""The tracks that pass a query's regions and limits, as a review has joined and split them."""

from collections.abc import Mapping, Sequence

import numpy as np

from sparsight.base.arrays import Array, Mask
from sparsight.base.lazy import lazy
from sparsight.counting.corrections import Edit
from sparsight.counting.gates import Paths, values_at
from sparsight.counting.observations import Observations, by_track
from sparsight.counting.query import Query, broken_limit
from sparsight.counting.tracks import Track, describe
from sparsight.tracking.tracker import NO_TRACK

Members = Mapping[int, Array]
"""By track, the positions of its rows, in order of time."""


def obstacle_to(edit: Edit, members: Members, seen: Observations) -> str | None:
    if edit.track not in members:
        return f"there is no track {edit.track}"
    if edit.action == "join" and (edit.other not in members or edit.other == edit.track):
        return f"there is no other track {edit.other}"
    first, last = seen.rows["frame"][members[edit.track][[0, -1]]]
    if edit.action == "split" and (not first < edit.frame <= last or edit.other in members):
        return f"track {edit.track} does not lie on both sides of frame {edit.frame}"
    return None


class Roster:
    def __init__(self, seen: Observations, query: Query, members: Members, before: Roster | None = None) -> None:
        """What is unchanged since `before` is not described again."""
        self.seen, self.query, self.members, self._limits = seen, query, members, query.limits()
        self.in_region: Mask = before.in_region if before else self._region()
        self._described: dict[int, Track | None] = {
            number: before._described[number]
            if before and before.members.get(number) is own
            else self._describe(number)
            for number, own in members.items()
        }
        described = [each for each in self._described.values() if each]
        self.tracks = {each.track: each for each in described if not self.objection_to(each)}
        self.filtered = [each for each in described if each.track not in self.tracks]

    @classmethod
    def of(cls, seen: Observations, query: Query) -> Roster:
        return cls(seen, query, {int(seen.rows["track"][own[0]]): own for own in by_track(seen.rows)})

    def after(self, edits: Sequence[Edit]) -> Roster:
        members, frames = dict(self.members), self.seen.rows["frame"]
        for edit in edits:
            if obstacle_to(edit, members, self.seen):  # A live run has let its track go, to make room.
                continue
            own = members[edit.track]
            if edit.action == "drop":
                del members[edit.track]
            elif edit.action == "join":
                # Where both have a row, they were one object seen twice.
                other = members.pop(edit.other)
                members[edit.track] = np.union1d(own, other[~np.isin(frames[other], frames[own])])
            else:
                at = np.searchsorted(frames[own], edit.frame)
                members[edit.track], members[edit.other] = own[:at], own[at:]
        return Roster(self.seen, self.query, dict(sorted(members.items())), self) if edits else self

    def objection_to(self, track: Track) -> str | None:
        duration = track.last_frame - track.first_frame if track.duration_s is None else track.duration_s
        return broken_limit(self._limits, track.area, track.speed, duration)

    @lazy
    def order(self) -> Array:
        """The positions of the tracks' rows, one track after another."""
        return np.concatenate([np.zeros(0, int), *(self.members[number] for number in self.tracks)])

    @lazy
    def paths(self) -> Paths:
        lengths = np.array([len(self.members[number]) for number in self.tracks], int)
        is_first, sizes = np.zeros(lengths.sum(), bool), np.sqrt([each.area for each in self.tracks.values()])
        is_first[lengths.cumsum() - lengths] = True
        return Paths(self.seen.places.take(self.order, axis=0), is_first, sizes.repeat(lengths))

    @lazy
    def numbers(self) -> Array:
        """For each row, its track if that passes."""
        numbers = np.full(len(self.seen.rows), NO_TRACK)
        numbers[self.order] = np.array(list(self.tracks), int)[self.paths.is_first.cumsum() - 1]
        return numbers

    @lazy
    def kept(self) -> Mask:
        """Of the limits, a row in no track can meet only that of the area."""
        rows, (low, high) = self.seen.rows, self._limits.get("area", (0, np.inf))
        fits: Mask = (rows["area"] >= low) & (rows["area"] <= high) & (self._limits.keys() <= {"area"})
        passes = np.where(rows["track"] == NO_TRACK, fits, self.numbers != NO_TRACK)
        return np.asarray(self.in_region & passes)

    def rows(self, span: slice = slice(None)) -> Array:
        """Those that are kept, under the tracks' present numbers."""
        rows = self.seen.rows[span][self.kept[span]]
        rows["track"] = self.numbers[span][self.kept[span]]
        return np.asarray(rows)

    def _region(self) -> Mask:
        if not (self.query.include or self.query.exclude):
            return np.ones(len(self.seen.rows), bool)
        return values_at(self.query.region(self.seen.shape), self.seen.places)

    def _describe(self, number: int) -> Track | None:
        own = self.members[number][self.in_region[self.members[number]]]
        return describe(number, self.seen.rows[own], self.seen, self.query.scale) if len(own) else None
