import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest

import sparsight
from situations import STILL_CAMERA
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
    page = browse(tmp_path / "report.html")
    assert page.locator("summary").all_inner_texts() == [AWKWARD, "b/1", "b/2", "video"]
    # Two categories, with a Pd of 0 and of 1: the mean is over them, not over the three sequences.
    assert page.locator("table").first.locator("td").all_inner_texts()[:2] == ["default", "0.500"]
    last = page.locator("details").nth(2)
    assert not last.locator("img").first.is_visible()
    last.locator("summary").click()
    assert last.locator("figcaption").all_inner_texts()[:2] == ["default, frame 10", "tophat:size=5, frame 10"]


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
