"""Counts against known truth: an emergence of 1,000 targets, and real people, cars and fish."""

import harness

# isort: split
import numpy as np

import sparsight
from crowds import emergence, identity_switches
from sparsight.evaluation.points import rows_by_frame

LINES = 200, 300, 384, 470, 550, 650
CLEAR = 8  # A true crossing takes a box's centre from so far on one side to so far on the other.


def crowd_row(speed: float) -> list[object]:
    scene = emergence(1000, 100, speed=speed)
    result = sparsight.detect(scene)
    counts = result.count(lines=["320,0,320,511"]).counts
    return [speed, counts["line 1", "right"], counts["line 1", "left"], identity_switches(scene, result.detections)]


def true_counts(boxes: np.ndarray, x: int) -> tuple[int, int]:
    """Leftwards and rightwards."""
    steps = []
    for members in rows_by_frame(boxes[:, 1:]).values():
        own = boxes[members][np.argsort(boxes[members, 0])]
        offsets = own[:, 2] + own[:, 4] / 2 - x
        steps += np.diff(np.sign(offsets[np.abs(offsets) >= CLEAR])).tolist()
    return steps.count(-2), steps.count(2)


def people_row() -> list[object]:
    folder = harness.data_folder() / "wild/crowds/people"
    result = sparsight.segment(folder / "video.mp4")
    scores, boxes = sparsight.evaluate(result, folder), np.loadtxt(folder / "gt.txt", delimiter=",")
    counts = list(result.count(lines=[(x, 0, x, result.run.height - 1) for x in LINES]).counts.values())
    truth = np.ravel([true_counts(boxes, x) for x in LINES])
    error = f"{np.abs(counts - truth).sum()} of {truth.sum()}"
    return [scores.hota, scores.idf1, scores.mota, f"{scores.tracks} for {scores.true_tracks}", error]


def other_rows() -> list[list[object]]:
    data = harness.data_folder()
    cars = sparsight.segment(data / "wild/crowds/cars/video.avi")
    highway = sparsight.segment(data / "video/cdnet/baseline/highway/input")
    return [
        ["cars, over x = 160", sum(cars.count(lines=[(160, 0, 160, cars.run.height - 1)]).counts.values()), 5],
        ["highway, over row 150", sum(highway.count(lines=["0,150,319,150"]).counts.values()), 27],
        ["fish: tracks", len(sparsight.segment(data / "wild/crowds/fish/video.mp4").tracks), 14],
    ]


if __name__ == "__main__":
    harness.print_table(["HOTA", "IDF1", "MOTA", "Tracks", "Error of the counts"], [people_row()])
    harness.print_table(["Footage", "Counted", "True"], other_rows())
    harness.print_table(
        ["Pixels a frame", "Right, of 900", "Left, of 100", "Identity switches"], map(crowd_row, (6, 24))
    )
