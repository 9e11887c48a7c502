"""`detect` from past frames alone, on the clips of `wild/flying`: what it finds, and how soon."""

import harness

# isort: split
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from detect_accuracy import UNMARKED, clips_of

import sparsight
from footage import grey_frames
from wild import classify, read_table

FIRST_SECOND, PROMPT = 30, 45  # Frames.
ABSENCE = 30  # Frames without a label, after which the next one is an entry.


class Outcome(NamedTuple):
    hits: int
    targets: int
    false: int
    frames: int
    first_alert: float | None  # For a target that is there from the start.
    delays: list[float]  # From each entry to its alert.


def watch(clip: Path) -> Outcome:
    detector, labels = sparsight.LiveDetector(), read_table(clip / "labels.csv")
    found = [(d.frame, d.x, d.y, d.track) for frame in grey_frames(clip) for d in detector.apply(frame.pixels)]
    rows, labelled = np.reshape(found, (-1, 4)), np.unique(labels[:, 0])
    is_hit, is_false = classify(rows, clip)
    hits, entries = rows[is_hit, 0], labelled[np.diff(labelled, prepend=-np.inf) > ABSENCE]
    delays = {entry: min(hits[hits >= entry], default=np.inf) - entry for entry in entries}
    first = delays.pop(0, None)
    late = (hits >= FIRST_SECOND).sum(), (labels[:, 0] >= FIRST_SECOND).sum()
    return Outcome(*late, is_false.sum(), len(labelled), first, list(delays.values()))


def row_of(name: str, outcomes: dict[Path, Outcome]) -> list[object]:
    hits, targets, false, frames, firsts, delays = zip(*outcomes.values(), strict=True)
    marked = np.sum([each[2:4] for clip, each in outcomes.items() if clip.name not in UNMARKED], axis=0)
    firsts, delays = [each for each in firsts if each is not None], np.concatenate(delays)
    return [
        name,
        sum(hits) / sum(targets),
        sum(false) / sum(frames),
        marked[0] / marked[1],
        f"{np.median(delays):g}, of {len(delays)}" if len(delays) else "",
        f"{sum(each <= PROMPT for each in firsts)} of {len(firsts)}",
    ]


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        sets = {
            name: dict(zip(clips_of(name), pool.map(watch, clips_of(name)), strict=True))
            for name in ("flying, tuned on", "flying, the others", "turret", "hui", "halmstad", "sky")
        }
    header = ["Live", "Pd after a second", "False a frame", "The same, where all movers are marked"]
    header += ["Median frames from an entry to its alert", "There from the start, and found within 45 frames"]
    harness.print_table(header, (row_of(*each) for each in sets.items()))
