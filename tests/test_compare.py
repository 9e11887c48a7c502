import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest

import sparsight
from situations import STILL_CAMERA
from sparsight.evaluation.comparison import by_category, mean_roc
from sparsight.evaluation.formats import COLUMNS, measures_table
from sparsight.scenes import PointTarget, Scene

AWKWARD = "=<img src=x onerror=alert(1)> & $a_b$ |%"
POINTS = Scene(30, (64, 96), targets=[PointTarget((15, 15), (2, 1), peak=90)], texture=6)
SOLIDS = replace(STILL_CAMERA, frames=40)


def write_images(folder, images):
    folder.mkdir(parents=True)
    for number, image in enumerate(images, 1):
        cv2.imwrite(str(folder / f"{number}.png"), image)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    root = tmp_path_factory.mktemp("dataset")
    for name in (AWKWARD, "b/1", "b/2"):
        write_images(root / name / "frames", POINTS)
        labels = POINTS.labels() + (name == AWKWARD) * np.array([0, 0, 15])
        np.savetxt(root / name / "labels.csv", labels, delimiter=",", header="frame,x,y", comments="")
    write_images(root / "video/input", SOLIDS)
    write_images(root / "video/groundtruth", (SOLIDS.mask(index) * np.uint8(255) for index in range(40)))
    return root


def test_one_command_gives_tables_curves_and_a_page(cli, browse, dataset, tmp_path):
    cli("compare", dataset, "-o", tmp_path, "--methods", "default,tophat:size=5,mog2")
    rows = list(csv.DictReader((tmp_path / "detect.csv").read_text().splitlines()))
    assert [(row["sequence"], row["pd"]) for row in rows[::2]] == [(f"'{AWKWARD}", "0"), ("b/1", "1"), ("b/2", "1")]
    assert (
        r"\textless{}img src=x onerror=alert(1)\textgreater{} \& \$a\_b\$ \textbar{}\%"
        in (tmp_path / "tables.tex").read_text()
    )
    assert r"\<img" in (tmp_path / "tables.md").read_text()
    assert (tmp_path / "curves/mean.pdf").read_bytes().startswith(b"%PDF")
    assert b"Type3" not in (tmp_path / "curves/mean.pdf").read_bytes()
    page = browse(tmp_path / "report.html")
    assert page.locator("summary").all_inner_texts() == [AWKWARD, "b/1", "b/2", "video"]
    # Two categories, with a Pd of 0 and of 1: the mean is over them, not over the three sequences.
    assert page.locator("table").first.locator("td").all_inner_texts()[:2] == ["default", "0.500"]
    last = page.locator("details").nth(2)
    assert not last.locator("img").first.is_visible()
    last.locator("summary").click()
    assert last.locator("figcaption").all_inner_texts()[:2] == ["default, frame 10", "tophat:size=5, frame 10"]


def test_the_mean_curve_gives_the_mean_tables_values(dataset):
    comparison = sparsight.compare(dataset, ["tophat", "tcf"])
    for method, groups in by_category(comparison.trials).items():
        assert mean_roc(groups).pd_at(1e-4) == pytest.approx(comparison.means("detect")[method]["pd_at_1e4"])
    assert 0 < comparison.means("detect")["tophat"]["pd_at_1e4"] <= 0.5


def test_a_table_has_one_format_in_a_column_and_its_best_in_bold():
    empty = dict.fromkeys(COLUMNS["detect"])
    rows = {"a": {"pd": 0.99871, "fa": 0.02, "bsf": 12.34}, "b": {"pd": 0.99902, "fa": 3e-5, "bsf": 1.5}}
    table = measures_table("Hui: mean", "detect", {name: empty | each for name, each in rows.items()})
    assert table.rows == [["a", "0.9987", "2.0e-2", "12.3"], ["b", "0.9990", "3.0e-5", "1.5"]]
    assert r"b & \textbf{0.9990} & \textbf{3.0e-5} & 1.5" in table.latex()
    assert r"\label{tab:hui-mean}" in table.latex()


def test_masks_of_zeros_and_ones_are_scored():
    mask = SOLIDS.mask(30)
    for found, truth in ((mask * 1, mask), (mask * 1.0, mask * 255), (mask, mask * np.uint8(1))):
        assert sparsight.score_masks([found], [truth]).f_measure == 1


def test_our_own_maps_handed_back_score_as_ours_do_under_a_fair_decision(tmp_path):
    scene = Scene(80, (64, 96), targets=[PointTarget((8, 15), (2, 1), 20, 59, peak=60)], texture=6)
    write_images(tmp_path / "frames", scene)
    np.savetxt(tmp_path / "labels.csv", scene.labels(), delimiter=",", header="frame,x,y", comments="")
    out = sparsight.detect_to_folder(tmp_path / "frames", tmp_path / "out", scores=True).path
    found = sparsight.detect(scene).detections
    entries = dict.fromkeys(("half", "best", "tracks", "level"), out / "scores") | {
        "table": out,
        "points": lambda frames: [[(d.x, d.y) for d in found if d.frame == t] for t in range(80)],
        "boxes": lambda frames: [[d[10:14] for d in found if d.frame == t] for t in range(80)],
    }
    comparison = sparsight.compare(tmp_path, entries, decide={"best": "best", "tracks": "tracks", "level": "above:9"})
    half, *others = (trial.measures["f_measure"] for trial in comparison.trials)
    assert half < 0.6
    assert others == pytest.approx([1] * 6, abs=0.03)
    assert "advantage" in comparison.warnings[0]


def test_boxes_and_unlabelled_movers(tmp_path):
    write_images(tmp_path / "frames", list(POINTS)[:3])
    (tmp_path / "labels.csv").write_text("frame,x,y,width,height\n0,40,30,20,10\n1,40,30,20,10\n")
    (tmp_path / "others.csv").write_text("frame,x,y\n1,80,50\n")
    points = [[(51, 36), (40, 30)], [(53, 30), (84, 53)], [(5, 5)]]
    [trial] = sparsight.compare(tmp_path, {"points": lambda _: points}).trials
    assert [trial.measures[name] for name in ("frames", "hits", "false_detections")] == [2, 1, 2]


def test_davis_as_published(tmp_path):
    truth = [SOLIDS.mask(index) for index in range(20, 24)]
    write_images(tmp_path / "JPEGImages/480p/bear", list(SOLIDS)[20:24])
    write_images(tmp_path / "Annotations/480p/bear", (np.uint8(255) * each for each in truth))
    [trial] = sparsight.compare(tmp_path, {"ours": lambda _: [*truth[:3], truth[3] * 0]}).trials
    assert (trial.sequence.name, trial.measures["jaccard"]) == ("bear", 0.75)


def test_a_callable_and_a_folder_join_in(dataset, tmp_path):
    def tophat(frames):
        return [cv2.morphologyEx(frame, cv2.MORPH_TOPHAT, np.ones((5, 5))) for frame in frames]

    write_images(tmp_path / "maps", tophat(POINTS))
    entries = {"named": "tophat:size=5", "callable": tophat, "folder": tmp_path / "maps"}
    named, *others = (
        trial.measures | {"ms_per_frame": 0} for trial in sparsight.compare(dataset / "b/1", entries, every=2).trials
    )
    assert named["frames"] == 15
    assert others == [named, named]
    (tmp_path / "maps/8.png").unlink()
    with pytest.raises(sparsight.InputError, match=r"no result for frame 7 \(8.png\)"):
        sparsight.compare(dataset / "b/1", entries)


def test_compare_and_evaluate_agree(dataset, tmp_path):
    sparsight.segment_to_folder(dataset / "video/input", tmp_path)
    [trial] = sparsight.compare(dataset / "video", ["default"]).trials
    assert trial.measures["f_measure"] == sparsight.evaluate(tmp_path, dataset / "video").f_measure


@pytest.mark.parametrize(("methods", "message"), [(["top"], "each method must be"), (["mog2"], "can take none")])
def test_a_method_that_cannot_run_is_named(dataset, methods, message):
    with pytest.raises(sparsight.InputError, match=message):
        sparsight.compare(dataset / "b", methods)


def test_labels_past_the_last_frame_are_named_and_left_out(tmp_path):
    write_images(tmp_path / "clip/frames", POINTS)
    labels = replace(POINTS, frames=32).labels()
    np.savetxt(tmp_path / "clip/labels.csv", labels, delimiter=",", header="frame,x,y", comments="")
    comparison = sparsight.compare(tmp_path, ["default"])
    assert comparison.trials[0].measures["pd"] == 1
    assert any("2 labels lie past frame 29" in each for each in comparison.warnings)
