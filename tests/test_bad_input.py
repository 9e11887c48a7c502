"""Files as users have them: other forms of the same scene, missing pixels, damage, and no room."""

import resource
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

import sparsight
from situations import STILL_CAMERA
from sparsight.scenes import Camera, PointTarget, Scene
from test_frames import write_images, write_video

SCENE = replace(
    STILL_CAMERA, frames=40, colour=False, camera=Camera(shake=0.7), targets=[PointTarget((30, 62), (1.5, 0))]
)
FRAMES = np.array(list(SCENE))


def palette_images(folder):
    shuffled = np.random.default_rng(0).permutation(256).astype(np.uint8)
    for number, frame in enumerate(FRAMES):
        image = Image.fromarray(np.argsort(shuffled).astype(np.uint8)[frame])
        image.putpalette(shuffled.repeat(3).tobytes())
        image.save(folder / f"{number}.{'png' if number % 2 else 'tif'}")


FORMS = {
    "": palette_images,
    ".": lambda path: write_images(path, np.repeat(FRAMES[..., None], 4, 3)),
    "stack.tif": lambda path: tifffile.imwrite(path, FRAMES.astype(np.uint16) + 0, compression="lzw"),
    "stack.npy": lambda path: np.save(path, np.asfortranarray(FRAMES.astype(">f8"))),
    "clip.mkv": lambda path: write_video(path, FRAMES.astype(np.uint16) * 257, "gray16le"),
    "clip.avi": lambda path: write_video(path, FRAMES, "gray"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_lossless_form_gives_the_same_result(tmp_path, name):
    FORMS[name](tmp_path / name)
    expected, actual = (
        [(d.frame, d.x, d.y) for d in sparsight.detect(each).detections] for each in (FRAMES, tmp_path / name)
    )
    assert len(expected) >= 40
    np.testing.assert_allclose(actual, expected, atol=0.01)
    assert np.array_equal(sparsight.segment(tmp_path / name).masks, sparsight.segment(FRAMES).masks)


def test_the_input_is_never_changed():
    frames = FRAMES.astype(np.float32)
    for job in (sparsight.detect, sparsight.segment):
        for preset in ("default", "paper"):
            job(frames, preset=preset)
    assert np.array_equal(frames, FRAMES)


def with_gaps(frames):
    kelvin = frames / 20 + 285.0
    kelvin[:, 7::13, 5::17] = np.nan  # Dead pixels.
    kelvin[12:18, 2:14, 100:125] = np.inf
    kelvin[25] = np.nan
    return kelvin


@pytest.mark.parametrize("options", [{}, {"method": "tophat"}, {"preset": "paper"}])
def test_nan_is_missing_data_to_detect(options):
    scene = Scene(40, (96, 128), Camera(shake=0.7), [PointTarget((30, 62), (1.5, 0), peak=70)], texture=8)
    rows = [
        (d.frame, d.x, d.y, d.area) for d in sparsight.detect(with_gaps(np.array(list(scene))), **options).detections
    ]
    scores = sparsight.score_points(rows, scene.labels(), (40, 96, 128))
    assert scores.hits >= 39
    assert scores.false_detections <= 2


def test_nan_is_missing_data_to_segment():
    masks = sparsight.segment(with_gaps(FRAMES)).masks
    assert not masks[25].any()
    assert not masks[12:18, 2:14, 100:125].any()
    assert sparsight.score_masks(masks, map(SCENE.mask, range(40))).f_measure > 0.85


def pages(path):
    with tifffile.TiffWriter(path) as tiff:
        for frame in FRAMES:
            tiff.write(frame, metadata=None)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("clip.mkv", FORMS["clip.avi"]),
        ("clip.avi", FORMS["clip.avi"]),
        ("stack.npy", lambda path: np.save(path, FRAMES)),
        ("pages.tif", pages),
        ("imagej.tif", lambda path: tifffile.imwrite(path, FRAMES, imagej=True)),
    ],
)
def test_a_recording_that_was_cut_off(cli, tmp_path, name, write):
    path = tmp_path / name
    write(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    [line] = cli("segment", path, "-o", tmp_path / "out", fails=True).splitlines()
    assert name in line
    assert "--salvage" in line
    assert not (tmp_path / "out").exists()
    result = sparsight.detect(path, salvage=True)
    assert 20 <= result.run.frames <= 25
    assert f"from {result.run.frames} on" in result.run.warnings[0]


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp"])
def test_an_image_that_was_cut_off(cli, tmp_path, suffix):
    write_images(tmp_path, FRAMES[:12], "{}." + suffix)
    path = tmp_path / f"5.{suffix}"
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    [line] = cli("detect", tmp_path, "-o", tmp_path / "out", fails=True).splitlines()
    assert path.name in line
    record = sparsight.segment_to_folder(tmp_path, tmp_path / "out", salvage=True)
    assert "frame 5 is left out" in record["warnings"][0]
    assert [int(name[-6:-4]) for name in record["files"]] == [0, 1, 2, 3, 4, 6, 7, 8, 9, 10, 11]


def test_what_is_too_large_is_refused_before_it_is_held(tmp_path):
    cv2.imwrite(str(tmp_path / "wide.png"), np.zeros((8, 20_000), np.uint8))
    with pytest.raises(sparsight.InputError, match="past the limit"):
        sparsight.detect(tmp_path)
    for job, preset in ((sparsight.detect, "default"), (sparsight.detect, "paper"), (sparsight.segment, "default")):
        with pytest.raises(sparsight.InputError, match="raise --memory"):
            job(np.broadcast_to(np.uint8(0), (200, 1080, 1920)), preset=preset, memory=0.3)


def test_a_disk_with_no_room(tmp_path):
    np.save(tmp_path / "stack.npy", FRAMES)
    command = [sys.executable, "-m", "sparsight", "detect", tmp_path / "stack.npy", "-o", tmp_path / "out"]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (900, 900)),
    )
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert str(tmp_path / "out") in line
    assert not (tmp_path / "out").exists()
