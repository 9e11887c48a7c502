"""Runs the manual's examples: its `sh` and `python` blocks, page by page, in a folder with the files that they name."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from situations import STILL_CAMERA
from sparsight.scenes import PointTarget, Scene
from test_frames import write_images, write_video

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "(?:sh|python)")], ids=lambda page: page.name)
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
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, command in (("sh", ["bash", "-ec"]), ("python", [sys.executable, "-c"])):
        subprocess.run([*command, "\n".join(blocks(page, language))], cwd=tmp_path, env=environment, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target
