"""Patches of a mask, and their boxes.

Places and sizes are complex: x + iy, and width + i height. Pixel i reaches from i to i + 1.
"""

from collections.abc import Iterable
from math import sqrt
from typing import NamedTuple

from sparsight.base.arrays import Floats

_ALIKE = 0.25  # The least ratio of the areas of two like things.
UPRIGHT, _STACKED = 1.7, 1.3  # A figure's height: over its width, and over that of its tallest piece.
_EMPTY = 1.7  # The area of a common box, over that of the two in it.


class Patch(NamedTuple):
    area: int
    left: int
    top: int
    right: int  # Left out, as the bottom is.
    bottom: int
    sum_x: int
    sum_y: int

    @property
    def centre(self) -> complex:
        return complex(self.left + self.right, self.top + self.bottom) / 2

    @property
    def size(self) -> complex:
        return complex(self.right - self.left, self.bottom - self.top)

    @property
    def centroid(self) -> complex:
        return complex(self.sum_x, self.sum_y) / self.area + 0.5 + 0.5j

    def touches_edge(self, shape: tuple[int, ...]) -> bool:
        return min(self.left, self.top, shape[1] - self.right, shape[0] - self.bottom) <= 1


def united(patches: Iterable[Patch]) -> Patch:
    area, left, top, right, bottom, sum_x, sum_y = zip(*patches, strict=True)
    return Patch(sum(area), min(left), min(top), max(right), max(bottom), sum(sum_x), sum(sum_y))


def length_of(size: complex) -> float:
    return sqrt(size.real * size.imag)


def covered(centre: complex, size: complex, other_centre: complex, other_size: complex) -> float:
    """The share of the first box that lies in the second."""
    offset, reach = centre - other_centre, (size + other_size) / 2
    width = min(reach.real - abs(offset.real), size.real, other_size.real)
    height = min(reach.imag - abs(offset.imag), size.imag, other_size.imag)
    return max(width, 0) * max(height, 0) / (size.real * size.imag)


def gap_between(first: Patch, second: Patch) -> complex:
    """Its middle."""
    corner = complex(max(first.left, second.left), max(first.top, second.top))
    return (corner + complex(min(first.right, second.right), min(first.bottom, second.bottom))) / 2


def carried(camera: Floats | None, place: complex) -> complex:
    """Where a place on the ground is after the camera's move."""
    if camera is None:
        return place
    x, y, depth = (camera @ (place.real, place.imag, 1)).tolist()
    return complex(x / depth, y / depth)


def are_apart(first: Patch, second: Patch) -> bool:
    """Their common box is too empty to be one object's."""
    own = sum(length_of(each.size) ** 2 for each in (first, second))
    return length_of(united((first, second)).size) ** 2 > _EMPTY * own


def are_two(first: Patch, second: Patch) -> bool:
    """Like things are two. Unlike ones are parts of one, and so are those that stack up to an upright figure."""
    size = united((first, second)).size
    is_figure = size.imag > max(UPRIGHT * size.real, _STACKED * first.size.imag, _STACKED * second.size.imag)
    are_alike = min(first.area, second.area) > _ALIKE * max(first.area, second.area)
    return are_alike and (not is_figure or are_apart(first, second))


def is_abreast(offset: complex, velocity: complex, size: complex) -> bool:
    """Whether something so far from the middle of a moving box lies beside its way, rather than on it."""
    across = abs((offset * velocity.conjugate()).imag)
    return across > 0.4 * (size.real * abs(velocity.imag) + size.imag * abs(velocity.real))
