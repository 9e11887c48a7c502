"""Which frames each stretch of the footage draws its background from."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")

_MOST_SAMPLES, _FEWEST_SAMPLES = 100, 32
_SAMPLE_PIXELS = 70_000_000  # In all samples together, unless that would leave too few.


class Stretch(NamedTuple, Generic[Item]):
    end: int  # It begins where the one before ends.
    samples: list[tuple[int, Item]]  # With their positions.


def sample_budget(pixels: int) -> int:
    return max(min(_SAMPLE_PIXELS // pixels, _MOST_SAMPLES), _FEWEST_SAMPLES)


def plan_stretches(
    items: Iterable[Item], span: int, first: int, length: int, ahead: int, budget: int
) -> Iterator[Stretch[Item]]:
    """A stretch of `first` items, and then stretches of `length`.

    Each is sampled evenly over the `span` that ends `ahead` past it, or at the end of the items. Their number need not
    be known: the stride doubles whenever the samples outgrow the budget.
    """
    kept: deque[tuple[int, Item]] = deque()
    stride, done, end, count = 1, 0, first, 0
    for position, item in enumerate(items):
        count = position + 1
        if position % stride == 0:
            kept.append((position, item))
        while kept and kept[0][0] < count - span:
            kept.popleft()
        if len(kept) > budget:
            stride *= 2
            kept = deque(sample for sample in kept if sample[0] % stride == 0)
        if count == end + ahead:
            yield Stretch(end, list(kept))
            done, end = end, end + length
    if count > done:
        yield Stretch(count, list(kept))
