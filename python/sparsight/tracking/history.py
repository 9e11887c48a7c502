"""The bodies' rows in the latest frames, which hindsight may still rewrite."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from sparsight.base.arrays import Floats
from sparsight.tracking.bodies import Body
from sparsight.tracking.boxes import Patch, are_two, carried, united


class Outline(NamedTuple):
    """A whole object in one frame."""

    centroid: complex
    centre: complex
    size: complex
    area: int
    is_bridged: bool = False

    @classmethod
    def of(cls, patch: Patch) -> Outline:
        return cls(patch.centroid, patch.centre, patch.size, patch.area)


class Row(NamedTuple):
    whole: Outline
    shown: Patch | None  # The pixels that it has.


@dataclass
class Step:
    camera: Floats | None
    tick: int
    rows: dict[Body, Row]
    specks: list[Patch]  # Not followed.


class History:
    def __init__(self, length: int) -> None:
        self.steps: deque[Step] = deque(maxlen=length)
        self.latest = -1

    def add(self, step: Step) -> None:
        self.steps.append(step)
        self.latest += 1

    def rows_at(self, at: int) -> dict[Body, Row]:
        return self.steps[at - self.latest - 1].rows if self.latest - len(self.steps) < at <= self.latest else {}

    def specks_at(self, at: int) -> list[Patch]:
        return self.steps[at - self.latest - 1].specks

    def together(self, first: Body, second: Body) -> dict[int, tuple[Row, Row]]:
        """By step."""
        numbered = enumerate(self.steps, self.latest + 1 - len(self.steps))
        return {at: (s.rows[first], s.rows[second]) for at, s in numbered if first in s.rows and second in s.rows}

    def bridge(self, old: Body, start: int, new: Body, end: int) -> None:
        """Rows on the straight way over the ground, between a sighting of one body and of what it became."""
        if old not in self.rows_at(start) or new not in self.rows_at(end):
            return
        first, *between, last = (self.steps[at - self.latest - 1] for at in range(start, end + 1))
        before, after = first.rows[old].whole, last.rows[new].whole
        # What comes out from behind something shows only in part at first.
        last_size = after.size if 2 * after.area > old.area else before.size
        ground = [before.centre]
        for step in [*between, last]:
            ground.append(carried(step.camera, ground[-1]))
        for step, place in zip(between, ground[1:], strict=False):
            share = (step.tick - first.tick) / (last.tick - first.tick)
            centre, size = place + share * (after.centre - ground[-1]), before.size + share * (last_size - before.size)
            shown = step.rows.pop(old).shown if old in step.rows else None
            area = shown.area if shown else round(new.area)
            step.rows[new] = Row(Outline(centre + after.centroid - after.centre, centre, size, area, not shown), shown)

    def unite(self, body: Body, piece: Body) -> None:
        for step in self.steps:
            if (row := step.rows.pop(piece, None)) and row.shown:
                own = step.rows[body].shown if body in step.rows else None
                shown = united((own, row.shown)) if own else row.shown
                step.rows[body] = Row(Outline.of(shown), shown)

    def swap(self, first: Body, second: Body, end: int) -> None:
        """Before the step `end`."""
        for step in list(self.steps)[: end - self.latest - 1]:
            step.rows = {{first: second, second: first}.get(body, body): row for body, row in step.rows.items()}

    def trace_back(self, body: Body, parent: Body) -> None:
        """What broke away from another was there before. Each gets its own side of their common box."""
        patches = [row.shown for row in self.together(parent, body).get(body.born, ()) if row.shown]
        if len(patches) < 2 or not are_two(*patches):
            return
        both, at = united(patches), body.born - 1
        while parent in (rows := self.rows_at(at)):
            _, centre, size, area, is_bridged = rows[parent].whole
            scale = max(size.real / both.size.real, size.imag / both.size.imag)
            for each, patch in zip((parent, body), patches, strict=True):
                own = complex(min(scale * patch.size.real, size.real), min(scale * patch.size.imag, size.imag))
                side, room, had = patch.centre - both.centre, size - own, both.size - patch.size
                shift = complex(side.real * room.real / (had.real or 1), side.imag * room.imag / (had.imag or 1))
                share = max(round(area * patch.area / both.area), 1)
                rows[each] = Row(Outline(centre + shift, centre + shift, own, share, is_bridged), None)
            at -= 1
