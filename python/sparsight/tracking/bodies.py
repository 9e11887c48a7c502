"""One object of the masks as it is followed: its whole box, its velocity and its look."""

from dataclasses import dataclass
from math import exp, log

import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Floats
from sparsight.tracking.boxes import Patch, carried, covered, gap_between, length_of

# The shares of its area that must show: for its outline to be believed, and for its place.
_WHOLE, _FIRM = 0.8, 0.3
_FASTEST_SHRINK = 0.6  # From one sighting to the next.
_YOUNG = 3  # Sightings, until which it is whatever shows of it.
# The weight of one sighting in each running mean: when it is whole and alone, and when it is not.
_SIZE_GAINS, _VELOCITY_GAINS, _LOOK_RATES = (0.5, 0.03), (0.4, 0.25), (0.3, 0.05)
_COLOUR_RATE, _BANDS = 0.1, 4
_FEWEST_SIGHTINGS, _SWAY = 6, 8  # For a track. The second is in pixels.
_MEMORY = 0.9  # Of its unrest, from one sighting to the next.
_FLICKER = 0.12  # The mean change in the log of a lasting body's area.


@dataclass(eq=False)
class Track:
    number: int = 0  # Given when its first row is released.


class Body:
    def __init__(self, patch: Patch, step: int, shape: tuple[int, ...], parent: Body | None) -> None:
        """`parent` is what it has broken away from."""
        self.parent, self.born, self._shape = parent, step, shape
        self.track: Track | None = None
        self.reshape(patch)
        self.velocity: complex = parent.velocity if parent else 0
        self.look: Floats = np.zeros((core.LOOK_CELLS, core.LOOK_CELLS, 4), np.float32)
        self.colours: Floats = np.zeros((_BANDS, 3))  # Over the time that it was plain to see.
        self.first_centre = patch.centre  # Carried along with the ground, as `last_centre` is.
        self.is_at_edge = self.began_at_edge = patch.touches_edge(shape)
        self.last_seen, self.age, self.unseen = step, 0, 0  # The last two are in frames.
        # Counts of its sightings: all, those alone, those off the edge, and the latest run of plain ones.
        self.sightings, self.alone, self._inside, self.plain_run = 1, 0, 0, 0
        self.ridden, self.rides_since = 0.0, step  # How far it has gone within another, in that one's lengths.
        self.anchor: tuple[complex, complex, float] | None = (
            None  # An earlier place, size and area, for the perspective.
        )
        self._gap = self._steady_centre = patch.centre
        self._steady_area, self._last = patch.area, patch
        self._breadths = self._hops = self._flicker = 0.0  # Sums over its sightings.
        self._last_change = self._absence = 0.0

    def reshape(self, patch: Patch) -> None:
        """It has turned out to be this, and no more or less."""
        self.centre = self.last_centre = patch.centre
        self.size, self.lean, self.parted = patch.size, patch.centroid - patch.centre, 0
        self.area: float = patch.area
        self.plain_area: float = patch.area

    @property
    def length(self) -> float:
        return length_of(self.size)

    def figure(self) -> tuple[float, ...]:
        """As the core takes it: the box, and how far from there it may be."""
        reach = (0.2 * self.length + 0.3 * abs(self.velocity) + 1) * (1 + (self.sightings < _YOUNG))
        return self.centre.real, self.centre.imag, self.size.real, self.size.imag, reach

    def predict(self, camera: Floats | None, frames: int) -> None:
        if camera is not None:
            places = self.centre, self.last_centre, self.first_centre, self._gap
            self.centre, self.last_centre, self.first_centre, self._gap = (carried(camera, each) for each in places)
        self.centre += frames * self.velocity
        self.age, self.unseen = self.age + frames, self.unseen + frames

    def grow(self, factor: float) -> None:
        self.size, self.velocity = factor * self.size, factor * self.velocity
        self.area, self.plain_area = factor**2 * self.area, factor**2 * self.plain_area

    def is_firm(self, patch: Patch) -> bool:
        return patch.area >= _FIRM * self.area or (self.is_at_edge and self.unseen <= 1)

    def stays_parted(self, first: Patch, second: Patch) -> bool:
        """Whether the gap between these two pieces has gone along with it. That of a post stays where it is."""
        gap = gap_between(first, second)
        self._gap, self.parted = self._gap if self.parted else gap, self.parted + 1
        return self.parted > 2 and abs(gap - self._gap) > 0.25 * length_of(second.size) + 2

    def see(self, place: complex, patch: Patch, is_alone: bool, is_cut: bool, step: int) -> float:
        """`place` is where its look fits best. Returns the rate at which that look should now be learned."""
        self.is_at_edge = patch.touches_edge(self._shape)
        if is_alone:
            self._doubt_area(place, patch)
        is_whole, is_young = self._is_whole(patch), self.sightings < _YOUNG
        is_entering = self.is_at_edge and self.began_at_edge and self._inside < _YOUNG
        if is_believed := is_whole and (is_alone or is_entering or is_young):
            self._take_outline(patch, 1 if self.is_at_edge or is_young else _SIZE_GAINS[0], is_cut)
            place, rate = patch.centre, max(_LOOK_RATES[0], 1 / (self.sightings + 1), 0.7 * self.is_at_edge)
        else:
            self.area += _SIZE_GAINS[1] * (patch.area - self.area) * (1 if is_whole else _FIRM)
            self.size += _SIZE_GAINS[1] * (patch.size - self.size) * is_whole
            rate = _LOOK_RATES[1] * is_whole
        surprise = place - self.centre
        self.velocity += max(_VELOCITY_GAINS[not is_believed], 1 / self.sightings) * surprise / max(self.unseen, 1)
        self.centre = self.last_centre = place
        self._absence = _MEMORY * self._absence + step - self.last_seen - 1
        self.unseen, self.last_seen = 0, step
        self._count(patch, abs(surprise), is_alone, is_alone and is_whole)
        return rate

    def bands(self) -> Floats:
        """The colours of its look, from the top down."""
        cells = self.look.reshape(_BANDS, -1, 4)
        fill = cells[..., :1] ** 2 + 1e-4
        return np.asarray((cells[..., 1:] * fill).sum(axis=1) / fill.sum(axis=1))

    def remember_colours(self) -> None:
        self.colours = self.colours + max(1 / self.sightings, _COLOUR_RATE) * (self.bands() - self.colours)

    def goes_somewhere(self) -> bool:
        """Leaves and the digits of a clock stay within their own size and a sway, or hop, or have no lasting body."""
        return (
            self.sightings >= _FEWEST_SIGHTINGS
            and abs(self.last_centre - self.first_centre) > self._breadths / self.sightings + _SWAY
            and max(self._hops, self._flicker - _FLICKER / 4, self._absence - 1) <= 0
        )

    def _doubt_area(self, place: complex, patch: Patch) -> None:
        """What is partly hidden lies within its box, and changes as it goes. Otherwise it is really smaller."""
        if abs(patch.area - self._steady_area) > _FLICKER * patch.area:
            self._steady_centre, self._steady_area = patch.centre, patch.area
        sticks_out = covered(patch.centre, patch.size, place, self.size) < 0.7
        if sticks_out or abs(patch.centre - self._steady_centre) > 0.7 * self.length:
            self.area = min(self.area, patch.area)

    def _shrinkage(self, patch: Patch) -> float:
        """Distance shrinks both sides of a box, and only as it goes. What hides an object cuts one."""
        least = max(1 - _SIZE_GAINS[1] - abs(self.velocity) / self.length, _FASTEST_SHRINK)
        return min(max(patch.size.real / self.size.real, patch.size.imag / self.size.imag, least), 1)

    def _is_whole(self, patch: Patch) -> bool:
        has_area = patch.area >= _WHOLE * self._shrinkage(patch) ** 2 * self.area
        return ((has_area or self.is_at_edge) and not self._runs_into_cover(patch)) or self.sightings < _YOUNG

    def _runs_into_cover(self, patch: Patch) -> bool:
        """Its front stands still while its back comes on."""
        last, is_across = self._last, abs(self.velocity.real) > abs(self.velocity.imag)
        moves = (
            (patch.left - last.left, patch.right - last.right)
            if is_across
            else (patch.top - last.top, patch.bottom - last.bottom)
        )
        back, front = moves if (self.velocity.real if is_across else self.velocity.imag) > 0 else (-moves[1], -moves[0])
        length = last.size.real if is_across else last.size.imag
        return front == 0 < back and patch.area < last.area * (1 - back / length / 2)

    def _take_outline(self, patch: Patch, gain: float, is_cut: bool) -> None:
        # The area is slow to follow any other loss, so that a gradual hiding is noticed.
        kept = 1 - _SIZE_GAINS[1] / 6 if is_cut else exp(2 * gain * log(self._shrinkage(patch))) * (1 - _SIZE_GAINS[1])
        self.area = self.plain_area = max(self.area + gain * (patch.area - self.area), self.area * kept * (gain < 1))
        self.size += gain * (patch.size - self.size)
        self.lean = patch.centroid - patch.centre

    def _count(self, patch: Patch, hop: float, is_alone: bool, is_plain: bool) -> None:
        self._flicker *= _MEMORY
        if is_plain and not self.is_at_edge:  # Its outline's pixels come and go in any case.
            change = log(patch.area / self._last.area)
            excess = min(abs(change), abs(change - self._last_change), 1) - _FLICKER - 1.5 / self.area**0.5
            self._flicker, self._last_change = self._flicker + excess, change
        self._breadths += min(self.size.real, self.size.imag)
        if self.sightings > 1 and not self.is_at_edge:
            self._hops = _MEMORY * self._hops + min(hop / (1 + self.area**0.5 / 4), 2) - 1
        self.sightings, self.alone, self.plain_run = (
            self.sightings + 1,
            self.alone + is_alone,
            (self.plain_run + 1) * is_plain,
        )
        self._inside, self._last = self._inside + (not self.is_at_edge), patch
