"""Which frames each stretch of the footage draws its background from."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

from sparsight.arrays import Array
from sparsight.memory import frames_within
from sparsight.segmentation.options import SegmentOptions

Item = TypeVar("Item")

_MOST_SAMPLES, _FEWEST_SAMPLES, _MOST_HELD = 100, 12, 500
_WORKING_BYTES = 100  # For each value of a frame: the model, its fit, and the frames under way.


class Stretch(NamedTuple, Generic[Item]):
    end: int  # It begins where the one before ends.
    samples: list[tuple[int, Item]]  # With their positions.


def sample_budget(options: SegmentOptions, pixels: Array) -> int:
    # A sample is held raw, and for the paper's fit twice more in floats.
    cost = pixels.nbytes + 8 * pixels.size * (options.fit == "alternating")
    frames_within(options.memory, _WORKING_BYTES * pixels.size, 0.7, 1, pixels.shape)
    return min(
        frames_within(options.memory, cost, 0.2 if options.fit == "robust" else 0.5, _FEWEST_SAMPLES, pixels.shape),
        _MOST_SAMPLES,
    )


def held_frames(options: SegmentOptions, pixels: Array) -> int:
    """How many frames a source that cannot be read twice may hold back."""
    return min(frames_within(options.memory, pixels.nbytes, 0.1, 4, pixels.shape), _MOST_HELD, max(options.span, 4))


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
