import cv2
import numpy as np
import pytest

import sparsight
from sparsight.evaluation.masks import count_pixels, pool_counts
from sparsight.evaluation.truth import read_mask_truth


def test_cdnets_rules_worked_by_hand():
    truth = [[255, 255, 255, 0, 50, 0, 0, 85, 170]]
    mask = [[255, 255, 254, 255, 255, 0, 0, 255, 255]]
    scores = sparsight.score_masks([mask], [truth])
    assert (scores.positives, scores.negatives) == (3, 4)
    assert (scores.recall, scores.precision, scores.specificity) == (2 / 3, 0.5, 0.5)
    assert (scores.fpr, scores.fnr, scores.pwc, scores.f_measure) == (0.5, 1 / 3, 300 / 7, 4 / 7)
    assert count_pixels(mask, truth, [[0, 1, 1, 0, 1, 1, 1, 1, 1]]) == (1, 1, 1, 2)


@pytest.mark.parametrize(
    ("video", "totals"),
    [
        ("baseline/highway", (5457989, 86654469)),
        ("baseline/office", (8642094, 116538686)),
        ("cameraJitter/traffic", (3160756, 47613706)),
    ],
)
def test_the_official_pixel_totals(data, video, totals):
    truth = read_mask_truth(data / "video/cdnet" / video)
    scores = pool_counts([count_pixels(labels, labels, region) for labels, region in map(truth.read, truth.paths)])
    assert (scores.positives, scores.negatives) == totals


@pytest.mark.parametrize(
    ("video", "frames", "scored"),
    [("cdnet_with_roi/abandonedBox", "input", 51), ("i2r/WaterSurface", "input", 1), ("ucsd/rain", "in", 14)],
)
def test_published_layouts_and_a_missing_or_misfit_mask(data, tmp_path, video, frames, scored):
    video = data / "formats" / video
    sparsight.segment_to_folder(video / frames, tmp_path)
    scores = sparsight.evaluate(tmp_path, video)
    assert scores.frames == scored
    assert scores.f_measure > 0.8
    number = min(read_mask_truth(video).paths)
    path = tmp_path / f"masks/bin{number:06d}.png"
    cv2.imwrite(str(path), np.zeros((20, 20), np.uint8))
    with pytest.raises(sparsight.InputError, match=path.name):
        sparsight.evaluate(tmp_path, video)
    path.unlink()
    with pytest.raises(sparsight.InputError, match=f"no mask for frame {number}"):
        sparsight.evaluate(tmp_path, video)
