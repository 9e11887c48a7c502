"""Which crossings a person should look at first, and why."""

from collections.abc import Sequence

import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.counting.gates import Passes
from sparsight.counting.roster import Roster
from sparsight.counting.tracks import Track

_NEIGHBOURS = 15  # The crossings nearest along the gate, which say what size is usual there.
_LARGEST, _SMALLEST = 1.5, 0.4  # Of the usual area.
_SHORT = 0.3  # Of the usual length of a track.


def weigh_doubts(passes: Passes, tracks: Sequence[Track], roster: Roster) -> list[tuple[float, str]]:
    """Each crossing's sureness, and its greatest doubt."""
    if not tracks:
        return []
    before, after = (roster.seen.rows[roster.order[passes.at - back]] for back in (1, 0))
    places, numbers = roster.paths.points[passes.at], roster.numbers[roster.order[passes.at]]
    areas, lengths, speeds, confidences = np.array(
        [(each.area, each.detections, each.speed, each.confidence or 1) for each in tracks]
    ).T
    size = areas / _usual(areas, places)
    is_hidden = (before["bridged"] > 0) | (after["bridged"] > 0) | (after["frame"] - before["frame"] > 1)
    is_double = _is_double(after["frame"], places, np.sqrt(areas), speeds, passes.is_positive, numbers)
    doubts = {
        "its track begins or ends on the gate": ~passes.is_clear,
        "it was hidden as it crossed": 0.8 * is_hidden,
        "another crossed at the same time and place": 0.8 * is_double,
        "it is larger than the others, and may be two": 2 * (1 - _LARGEST / size),
        "it is smaller than the others, and may be a piece": 2 * (1 - size / _SMALLEST),
        "its track is short": 1 - lengths / (_SHORT * np.median(lengths)),
        "it is faint": 2 * (1 - confidences),
        "it wavered on the gate": 0.5 * passes.wavers,
    }
    # No one doubt takes more than half.
    weights, names = np.clip(list(doubts.values()), 0, 1) / 2, list(doubts)
    sureness, greatest = (1 - weights).prod(axis=0).round(2).tolist(), weights.argmax(axis=0).tolist()
    return [(share, names[at] if share < 1 else "") for share, at in zip(sureness, greatest, strict=True)]


def _usual(areas: Floats, places: Floats) -> Floats:
    order, count = np.argsort(places[:, np.ptp(places, axis=0).argmax()], kind="stable"), min(_NEIGHBOURS, len(areas))
    medians = np.median(np.lib.stride_tricks.sliding_window_view(areas[order], count), axis=1)
    return np.asarray(medians[np.clip(np.argsort(order) - count // 2, 0, len(medians) - 1)])


def _is_double(frames: Array, places: Floats, sizes: Floats, speeds: Floats, sides: Mask, tracks: Array) -> Mask:
    """Another track went the same way within its own size of it."""
    order, is_double = np.argsort(frames, kind="stable"), np.zeros(len(frames), bool)
    for step in range(1, min(_NEIGHBOURS, len(frames))):
        a, b = order[:-step], order[step:]
        across: Floats = np.linalg.norm(places[a] - places[b], axis=1)
        apart: Floats = np.hypot(across, (frames[b] - frames[a]) * speeds[a])
        is_near = (apart < np.maximum(sizes[a], sizes[b])) & (sides[a] == sides[b]) & (tracks[a] != tracks[b])
        is_double[a[is_near]] = is_double[b[is_near]] = True
    return is_double
