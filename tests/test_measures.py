import json
import math

import cv2
import numpy as np
import py_irstd_metrics as oracle
import pytest

import sparsight
from sparsight.evaluation.contrast import measure_contrast
from sparsight.evaluation.target_truth import read_labels
from sparsight.evaluation.truth import read_mask, read_mask_truth


@pytest.mark.parametrize("method", ["tophat", "mpcm", "pstnn"])
def test_the_measures_agree_with_pyirstdmetrics(data, tmp_path, method):
    sirst = data / "infrared/sirst"
    sparsight.detect_to_folder(sirst / "images", tmp_path, method=method, masks=True, scores=True)
    ours = sparsight.evaluate(tmp_path, sirst)
    centroid, shooting = (
        oracle.ProbabilityDetectionAndFalseAlarmRate(),
        oracle.ShootingRuleBasedProbabilityDetectionAndFalseAlarmRate(),
    )
    curve, scorer = oracle.ShootingRuleBasedProbabilityDetectionAndFalseAlarmRate(num_bins=4), sparsight.TargetScorer()
    handlers = {"iou": oracle.IoUHandler(sample_based=False), "niou": oracle.IoUHandler(sample_based=True)}
    pixels = oracle.CMMetrics(num_bins=1, metric_handlers=handlers)
    for each in sparsight.detect_stream(sirst / "images", method=method, images=["mask", "scores"]):
        truth = read_mask(sirst / "masks" / each.frame.source.replace(".png", "_pixels0.png")) > 127
        mask, scores = each.images["mask"], each.images["scores"].astype(float)
        if truth.shape == mask.shape:
            for measure in (centroid, shooting, pixels):
                measure.update(mask.astype(float), truth)
            curve.update(scores / (scores.max() or 1), truth)
            scorer.add(mask.shape, truth_mask=truth, mask=mask, scores=scores)
    assert ours.frames == 85
    assert "Misc_111" in ours.warnings[0]
    assert ours.pd == pytest.approx(centroid.get()["probability_detection"].item())
    # Where two blobs are near one target, theirs takes the first and ours the nearer.
    assert ours.fa == pytest.approx(centroid.get()["false_alarm"].item(), rel=0.01)
    assert (ours.shooting_pd, ours.shooting_fa) == pytest.approx(np.ravel(list(shooting.get().values())))
    assert (ours.iou, ours.niou) == pytest.approx(
        [float(np.ravel(pixels.get()[name]["binary"])[0]) for name in handlers]
    )
    np.testing.assert_allclose(np.array(scorer.roc())[:, :100:25], list(curve.get().values()))
    assert ours.auc == pytest.approx(scorer.scores().auc)


def test_areas_and_pd_at_a_given_fa_worked_by_hand():
    scores, scorer = np.zeros((100, 100)), sparsight.TargetScorer()
    scores[20, 20], scores[60, 60], scores[90, :5] = 1, 0.305, 0.605
    scorer.add(scores.shape, points=[(20, 20), (60, 60)], detections=[], scores=scores)
    measures = scorer.scores()
    assert measures.pd_at_1e4 == 0.5
    assert (measures.auc, measures.auc_pd, measures.auc_fa) == pytest.approx((1 - 5e-4 / 2, 0.65, 0.605 * 5e-4))


def test_contrast_worked_by_hand():
    image, target = np.where(np.indices((40, 40)).sum(axis=0) % 2, 104.0, 96.0), np.zeros((40, 40), bool)
    image[20, 20], target[20, 20] = 120, True
    clean = 255.0 * target
    assert measure_contrast(image, clean, target, 20, 20) == (pytest.approx(5, 0.01), math.inf, math.inf)
    assert measure_contrast(image, clean + (image - 96) / 4, target, 20, 20)[1:] == pytest.approx((52, 4), 0.01)
    assert measure_contrast(image, clean * 0, target, 20, 20).scrg == 0


def test_json_has_no_bare_infinity(data, cli, tmp_path):
    clip = data / "infrared/sky/easy2"
    cli("detect", clip / "frames", "-o", tmp_path, "--preset", "paper", "--scores")
    scores = json.loads(cli("evaluate", tmp_path, clip, "--json"), parse_constant=pytest.fail)
    assert (scores["pd"], scores["scrg"]) == (1, "Infinity")


def test_the_hui_sets_own_labels(tmp_path):
    (tmp_path / "data4").mkdir()
    (tmp_path / "data_label").mkdir()
    lines = [
        "data4\t\t4\t2\t",
        "frame:0\t2\tobject:1\t10\t20\tobject:2\t30\t41",
        "frame:1\t0",
        "frame:2",
        "frame:3\t1\tobject:1\t11\t21\t",
    ]
    (tmp_path / "data_label/data4.txt").write_text("\r\n".join(lines))
    assert read_labels(tmp_path / "data4").tolist() == [[0, 9.5, 19.5], [0, 29.5, 40.5], [3, 10.5, 20.5]]


def test_i2r_and_sabs_masks(tmp_path):
    colours = np.zeros((10, 10, 3), np.uint8)
    colours[:2], colours[5] = (0, 0, 200), (30, 90, 0)
    cv2.imwrite(str(tmp_path / "Lobby1349.bmp"), colours + 9)
    cv2.imwrite(str(tmp_path / "gt_new_Lobby1349.bmp"), colours)
    truth = read_mask_truth(tmp_path)
    assert list(truth.paths) == [1349]
    assert np.bincount(truth.read(1349)[0].ravel())[[0, 255]].tolist() == [70, 30]
