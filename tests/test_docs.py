"""Runs the manual's examples: its `sh` and `python` blocks, page by page, in a folder with the files that they name."""

import re
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from manual import ROOT, examples, run_examples
from situations import STILL_CAMERA
from sparsight.scenes import PointTarget, Scene
from test_frames import write_images, write_video

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    points = Scene(30, (120, 160), targets=[PointTarget((40, 30), (3, 1), peak=70)], texture=8)
    solids = replace(STILL_CAMERA, frames=30, objects=[replace(STILL_CAMERA.objects[0], velocity=(6, 0))])
    for name in ("night.mkv", "night2.mkv"):
        write_video(tmp_path / name, np.array(list(points)), "gray")
    write_video(tmp_path / "junction.mkv", np.array(list(solids)), "rgb24", stored="bgr0")
    masks = [solids.mask(index) * np.uint8(255) for index in range(30)]
    for folder, images in {"clips/a/frames": points, "road/input": solids, "road/groundtruth": masks}.items():
        (tmp_path / folder).mkdir(parents=True)
        write_images(tmp_path / folder, images)
    for name in ("labels.csv", "clips/a/labels.csv"):
        np.savetxt(tmp_path / name, points.labels(), delimiter=",", header="frame,x,y", comments="")
    cv2.imwrite(str(tmp_path / "trees.png"), (np.indices((120, 160))[0] > 100) * np.uint8(255))
    run_examples(page, tmp_path)


def test_the_api_reference_is_that_of_the_docstrings():
    made = subprocess.run([sys.executable, ROOT / "docs/make_api.py"], capture_output=True, text=True, check=True)
    assert made.stdout == (ROOT / "docs/api.md").read_text(), "run: python docs/make_api.py > docs/api.md"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
