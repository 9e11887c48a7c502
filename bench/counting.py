"""Counts against known truth: an emergence of 1,000 targets, and the vehicles of `highway`."""

import harness

# isort: split
import numpy as np

import sparsight
from crowds import emergence, identity_switches
from sparsight.counting.answers import answer
from sparsight.counting.observations import Observations, rows_from
from sparsight.evaluation.truth import read_mask_truth
from sparsight.io.frame_table import frame_row


def crowd_row(speed: float) -> list[object]:
    scene = emergence(1000, 100, speed=speed)
    result = sparsight.detect(scene)
    counts = result.count(lines=["320,0,320,511"]).counts
    return [speed, counts["line 1", "right"], counts["line 1", "left"], identity_switches(scene, result.detections)]


def highway_rows() -> list[list[object]]:
    video = harness.data_folder() / "video/cdnet/baseline/highway"
    truth = read_mask_truth(video)
    scored = [each for each in sparsight.segment_stream(video / "input") if each.frame.index + 1 in truth.paths]
    masks = {
        "segment": [each.mask for each in scored],
        "the true masks": [truth.read(n)[0] == 255 for n in truth.paths],
    }
    frames, rows = [each.frame for each in scored], []
    for name, found in masks.items():
        tracked = sparsight.track_objects(zip(frames, found, strict=True))
        seen = Observations(
            rows_from(o for each in tracked for o in each.objects), [frame_row(f, np.eye(3)) for f in frames]
        )
        rows.append([name, *answer(seen, sparsight.Query(lines=["0,150,319,150"])).counts.values()])
    return rows


if __name__ == "__main__":
    harness.print_table(
        ["Pixels a frame", "Right, of 900", "Left, of 100", "Identity switches"], map(crowd_row, (6, 24))
    )
    harness.print_table(["highway, over row 150", "Up", "Down"], highway_rows())
