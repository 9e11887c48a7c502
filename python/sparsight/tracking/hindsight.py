"""Turns followed bodies into tracks: joins what was lost to what is new, unites pieces, and undoes swaps."""

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.tracking.bodies import Body, Track
from sparsight.tracking.boxes import UPRIGHT, Patch, are_two, covered, is_abreast
from sparsight.tracking.following import PLAIN_RUN, Follower
from sparsight.tracking.history import History, Outline, Row, Step
from sparsight.tracking.pairing import colour_distance, pair_off
from sparsight.tracking.tracker import NO_TRACK

HINDSIGHT = 75  # Steps.
_LONGEST_ABSENCE, _GONE = 150, 15  # Frames.
_MATURE = 8  # Sightings, after which a body that has gone nowhere may still be one that was lost.
_OTHER_COLOURS = 20  # Levels.


class BodyTracker:
    """A step may be released at once, or up to HINDSIGHT steps later, with all that has been learned since."""

    def __init__(self, max_speed: float, shape: tuple[int, ...]) -> None:
        self._follower, self._history, self._max_speed = Follower(max_speed, shape), History(HINDSIGHT + 1), max_speed
        self._known: list[Body] = []  # With a track, and seen not too long ago.
        self._tick, self._released, self._numbered = -1, 0, 0

    def push(self, pixels: Array, mask: Mask, camera: Floats | None, tick: int) -> None:
        """`pixels` are bytes, and `camera` is None if it has not moved."""
        tick, step = max(tick, self._tick + 1), self._history.latest + 1
        frames, self._tick = tick - self._tick, tick
        last_seen = {body: body.last_seen for body in self._follower.bodies}
        for body in self._history.rows_at(step - HINDSIGHT - 1):
            body.parent = None  # It is too late to trace it back, and a chain of parents would be kept for ever.
        for body in self._known:
            if body not in last_seen:
                body.predict(camera, frames)
        parts, specks = self._follower.parts_of(mask)
        found = self._follower.advance(pixels, parts, camera, frames, step)
        self._history.add(Step(camera, tick, {body: _row(body, patch) for body, patch in found.items()}, specks))
        self._known = [body for body in self._known if body.unseen < _LONGEST_ABSENCE or body in last_seen]
        for body in found:
            if body.last_seen == step > last_seen.get(body, step) + 1:
                self._history.bridge(body, last_seen[body], body, step)
            if body.track and body.plain_run == PLAIN_RUN and not body.is_at_edge:
                self._undo_swap(body)
        self._confirm([body for body in found if not (self._may_be_a_piece(body) and self._is_taken_in(body))])

    def release(self) -> list[tuple[int, Outline]]:
        """The next step's objects, each with its track."""
        rows = [(NO_TRACK, Outline.of(each)) for each in self._history.specks_at(self._released)]
        for body in [body for body in self._history.rows_at(self._released) if body.track and not body.track.number]:
            self._unless_a_part(body)
        for body, (whole, shown) in self._history.rows_at(self._released).items():
            if body.track and self._released <= body.last_seen:
                if not body.track.number:
                    body.track.number = self._numbered = self._numbered + 1
                rows.append((body.track.number, whole))
            elif shown:
                rows.append((NO_TRACK, Outline.of(shown)))
        self._released += 1
        return sorted(rows, key=lambda row: (row[0] == NO_TRACK, row[0]))

    def present(self) -> tuple[list[tuple[int, int, Outline]], set[int]]:
        """In place of `release`, for a live camera: rows with their ages in steps, and the tracks that may go on.

        A track that is new also gives its past. One that has left at the edge is given up soon.
        """
        numbered, latest = self._numbered, self._history.latest
        rows = [(0, number, outline) for number, outline in self.release() if number != NO_TRACK]
        for body in self._known:
            if body.is_at_edge and body.unseen > _GONE:
                self._forget(body)
            elif body.track and (number := body.track.number) > numbered:
                past = self._history.together(body, body).items()
                rows += [(latest - at, number, row.whole) for at, (row, _) in past if at < latest]
        return rows, {body.track.number for body in self._known if body.track and body.track.number}

    def _confirm(self, seen: list[Body]) -> None:
        unknown = [body for body in seen if not body.track and (body.sightings == _MATURE or body.goes_somewhere())]
        if not unknown:
            return
        for old, new in pair_off([body for body in self._known if body.unseen], unknown, self._max_speed):
            self._forget(old)
            self._known.append(new)
            new.track, old.last_seen = old.track, min(old.last_seen, new.born - 1)
            self._history.bridge(old, old.last_seen, new, new.born)
        for body in unknown:
            if not body.track and body.goes_somewhere():
                body.track = Track()
                self._known.append(body)
                if body.parent:
                    self._history.trace_back(body, body.parent)

    def _forget(self, body: Body) -> None:
        self._known = [each for each in self._known if each is not body]
        self._follower.bodies = [each for each in self._follower.bodies if each is not body]

    @staticmethod
    def _may_be_a_piece(body: Body) -> bool:
        """It is about to become a track, or has become one without ever being alone."""
        if not body.track:
            return body.goes_somewhere()
        return not body.track.number and body.alone < PLAIN_RUN and body.sightings % 4 == 0

    def _is_taken_in(self, piece: Body) -> bool:
        """By another body that it has always gone along with."""
        for other in self._follower.bodies:
            near = other.size + max(piece.length, other.length) * (1 + 1j)
            is_near = other is not piece and not other.unseen and covered(piece.centre, piece.size, other.centre, near)
            if is_near and self._has_gone_with(piece, other):
                self._take_in(piece, other)
                return True
        return False

    def _unless_a_part(self, piece: Body) -> None:
        """Asked with all the hindsight that there is. What is nearly always within or atop another track is of it."""
        own, way = sum(piece in step.rows for step in self._history.steps), piece.last_centre - piece.first_centre
        for other in self._known:
            rows = self._history.together(piece, other).values() if other is not piece and piece.track else ()
            if own > _MATURE and sum(_is_part(a.whole, b.whole, way) for a, b in rows) > 0.7 * own:
                self._take_in(piece, other)
                piece.track = None

    def _take_in(self, piece: Body, other: Body) -> None:
        self._forget(piece)
        self._history.unite(other, piece)
        if (row := self._history.steps[-1].rows.get(other)) and row.shown:
            other.reshape(row.shown)
            other.look[..., 0] = 0.5

    def _has_gone_with(self, piece: Body, other: Body) -> bool:
        rows, offset = self._history.together(piece, other).values(), piece.centre - other.centre
        patches = [(own.shown, theirs.shown) for own, theirs in rows if own.shown and theirs.shown]
        rigid = sum(abs(own.whole.centre - its.whole.centre - offset) < 0.35 * other.length + 2 for own, its in rows)
        is_always = len(patches) >= 0.7 * sum(piece in step.rows for step in self._history.steps)
        # Two that were never apart are an object's front and back, unless they go abreast.
        may_be_two = piece.alone >= PLAIN_RUN or is_abreast(offset, other.velocity, other.size)
        is_two = may_be_two and 2 * sum(are_two(*pair) for pair in patches) >= len(patches)
        return rigid > 0.8 * len(rows) and is_always and not is_two

    def _undo_swap(self, body: Body) -> None:
        """One that comes out of a meeting with another's colours is that other."""
        now = body.bands()
        if (change := colour_distance(body.colours, now)) < _OTHER_COLOURS:
            return
        meetings = [
            (abs(own.whole.centre - theirs.whole.centre), at, other)
            for other in self._known
            if colour_distance(other.colours, now) < change / 2
            for at, (own, theirs) in self._history.together(body, other).items()
            if at <= min(self._history.latest - other.plain_run, other.last_seen)
        ]
        distance, at, other = min(meetings, key=lambda each: each[0], default=(body.length, 0, body))
        if distance < body.length:
            self._history.swap(body, other, at)
            body.track, other.track, body.colours, other.colours = other.track, body.track, other.colours, body.colours


def _is_part(own: Outline, other: Outline, way: complex) -> bool:
    """Two boxes that go sideways, one on the other, are a figure's top and its legs."""
    if covered(own.centre, own.size, other.centre, other.size) > 0.6:
        return True
    offset, mean = own.centre - other.centre, (own.size + other.size) / 2
    is_stacked = abs(offset.real) < 0.3 * mean.real and abs(offset.imag) <= mean.imag
    return is_stacked and abs(way.real) > abs(way.imag) and abs(offset.imag) + mean.imag > UPRIGHT * mean.real


def _row(body: Body, patch: Patch) -> Row:
    is_plain = body.plain_run or body.age == 0
    return Row(
        Outline.of(patch) if is_plain else Outline(body.centre + body.lean, body.centre, body.size, patch.area), patch
    )
