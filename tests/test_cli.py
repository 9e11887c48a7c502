import csv
import json

import cv2
import numpy as np
import pytest

import sparsight
from sparsight.scenes import Camera, PointTarget, Scene

SCENE = Scene(30, (63, 81), Camera(shake=0.5), [PointTarget((15, 15), (1.6, 1), peak=60)])


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    for number, frame in enumerate(SCENE, 101):
        cv2.imwrite(str(folder / f"=in{number}.png"), frame)
    np.savetxt(folder / "labels.csv", SCENE.labels(), delimiter=",", header="frame,x,y", comments="")
    return folder


def test_detect_and_evaluate(cli, clip, tmp_path):
    cli("detect", clip, "-o", tmp_path, "--preset", "paper", "--masks", "--video", "--threads", 2)
    rows = list(csv.DictReader((tmp_path / "detections.csv").read_text().splitlines()))
    assert list(rows[0])[:7] == ["frame", "source", "x", "y", "score", "area", "track"]
    assert rows[0]["source"] == "'=in101.png"
    record = json.loads((tmp_path / "run.json").read_text())
    assert (record["frames"], record["options"]["preset"], record["options"]["window"]) == (30, "paper", 100)
    assert f"transform: {record['transform']}, instructions: {record['instruction_level']}" in cli("--version")
    assert cv2.imread(str(tmp_path / "masks/bin000101.png"), cv2.IMREAD_UNCHANGED)[15, 15] == 255
    assert len(list(sparsight.open_frames(tmp_path / "overlay.mp4"))) == 30
    scores = json.loads(cli("evaluate", tmp_path, clip / "labels.csv", "--json"))
    assert (scores["pd"], scores["fa"]) == (1, 0)


def test_no_detections_gives_the_header_alone(cli, tmp_path):
    np.save(tmp_path / "flat.npy", np.zeros((5, 20, 20), np.uint8))
    cli("detect", tmp_path / "flat.npy", "-o", tmp_path / "out")
    assert len((tmp_path / "out/detections.csv").read_text().splitlines()) == 1


def test_an_earlier_result_is_replaced_only_on_request_and_only_by_a_whole_one(cli, clip, tmp_path):
    cli("detect", clip, "-o", tmp_path, "--masks")
    (tmp_path / "masks/mine.txt").write_text("keep")
    before = (tmp_path / "run.json").read_text()
    assert "--overwrite" in cli("detect", clip, "-o", tmp_path, fails=True)
    cli("detect", clip / "=in101.png", "-o", tmp_path, "--overwrite", fails=True)
    assert (tmp_path / "run.json").read_text() == before
    cli("detect", clip, "-o", tmp_path, "--overwrite")
    assert [path.name for path in (tmp_path / "masks").iterdir()] == ["mine.txt"]


def test_a_users_own_file_is_never_replaced(cli, clip, tmp_path):
    (tmp_path / "detections.csv").write_text("mine")
    assert "detections.csv" in cli("detect", clip, "-o", tmp_path, "--overwrite", fails=True)
    assert (tmp_path / "detections.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("nowhere", [], "nowhere does not exist"),
        ("=in101.png", [], "at least 3"),
        (".", ["--preset", "best"], "preset must be one of"),
        (".", ["--window", 1], "window"),
        (".", ["--threads", 0], "threads"),
        (".", ["--motion", "wobble"], "motion"),
    ],
)
def test_a_mistake_gives_one_message_and_no_result(cli, clip, tmp_path, name, options, message):
    [line] = cli("detect", clip / name, "-o", tmp_path / "out", *options, fails=True).splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()


def test_the_demo(cli, tmp_path):
    assert "200 of 200 targets" in cli("demo", "-o", tmp_path)
    assert cv2.imread(str(tmp_path / "detect.png")).std() > 10
    assert len(list(sparsight.open_frames(tmp_path / "detect.mp4"))) == 100
