"""Recordings as cameras write them."""

import shutil
import struct
import subprocess

import av
import cv2
import numpy as np
import pytest
import tifffile

import sparsight
from servers import program
from sparsight.scenes import PointTarget, Scene
from test_counting import write_video
from test_frames import STACK, read, write_images

SCENE = Scene(
    150, (96, 128), targets=[PointTarget((4, 20 + 25 * n), (3, 0), 50 * n, peak=45) for n in range(3)], texture=12
)
LINE = ["64,0,64,95"]


def ffmpeg(*arguments):
    subprocess.run([program("ffmpeg"), "-v", "error", "-y", *map(str, arguments)], check=True)


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    path = tmp_path_factory.mktemp("film") / "film.mp4"
    write_video(path, SCENE, codec="h264", **{"x264-params": "keyint=10:crf=12:scenecut=0"})
    return path


def places(source, **options):
    return np.array([(frame.index, frame.time_s) for frame in sparsight.open_frames(source, **options)])


def counted(source, **options):
    return list(sparsight.detect(source, **options).count(lines=LINE).counts.values())


def test_interlaced_video_shows_one_moment_in_each_frame(tmp_path):
    fields = Scene(40, (96, 128), targets=[PointTarget((4, 41), (5, 0), 8, peak=80, sigma=1.3)], texture=8)
    np.where(np.arange(96)[:, None] % 2, list(fields)[1::2], list(fields)[::2]).tofile(tmp_path / "raw")
    source = "-f", "rawvideo", "-pix_fmt", "gray", "-s", "128x96", "-i", tmp_path / "raw", "-pix_fmt", "yuv420p"
    ffmpeg(*source, "-vf", "setfield=tff", "-flags", "+ildct+ilme", "-c:v", "libx264", "-crf", 10, tmp_path / "i.ts")
    frames = read(tmp_path / "i.ts", grey=True)
    assert len(frames) == 20
    assert (frames[8] - fields.background(16))[39:44, [44, 49]].max(axis=0) == pytest.approx([72, 0], abs=14)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("b.avi", "libx264"), ("b.avi", "mpeg4"), ("b.mpg", "mpeg2video"), ("b.h264", "libx264"), ("b.flv", "libx264")],
)
def test_b_frames_keep_their_order_and_their_times(film, tmp_path, name, codec):
    ffmpeg("-i", film, "-c:v", codec, "-bf", 2, "-g", 10, path := tmp_path / name)
    assert places(path) == pytest.approx(np.arange(150)[:, None] * [1, 0.04])
    assert np.array_equal(read(path, start="121f", end="140f"), read(path)[121:140])


def test_timestamps_that_restart_and_a_size_that_changes(film, tmp_path):
    ffmpeg("-i", film, "-c", "copy", tmp_path / "a.ts")
    ffmpeg("-i", film, "-s", "256x192", "-c:v", "h264", "-g", 10, "-crf", 12, tmp_path / "b.ts")
    for name in "ab":
        (tmp_path / f"a{name}.ts").write_bytes(
            (tmp_path / "a.ts").read_bytes() + (tmp_path / f"{name}.ts").read_bytes()
        )
    assert places(tmp_path / "aa.ts", start=4) == pytest.approx(np.arange(100, 300)[:, None] * [1, 0.04])
    with pytest.raises(sparsight.InputError, match="--salvage"):
        read(tmp_path / "ab.ts")
    assert counted(tmp_path / "ab.ts", salvage=True) == [0, 6]


@pytest.mark.parametrize("angle", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_display_matrix_turns_and_mirrors_as_ffmpeg_does(tmp_path, angle, mirrored):
    with av.open(path := tmp_path / "turned.mov", "w") as file:
        stream = file.add_stream("png", 25, width=128, height=96, pix_fmt="gray")
        stream.set_display_rotation(angle, hflip=mirrored)
        file.mux(stream.encode(av.VideoFrame.from_ndarray(SCENE.render(0), "gray")) + stream.encode())
    ffmpeg("-i", path, tmp_path / "shown.png")
    assert np.array_equal(read(path)[0], cv2.imread(str(tmp_path / "shown.png"), 0))


def test_a_cover_picture_is_passed_over_and_an_unknown_codec_is_named(film, tmp_path):
    cv2.imwrite(str(tmp_path / "cover.jpg"), SCENE.render(0)[:64, :64])
    ffmpeg("-i", tmp_path / "cover.jpg", "-i", film, "-map", 0, "-map", 1, "-c", "copy", tmp_path / "both.mkv")
    assert read(tmp_path / "both.mkv").shape[:3] == (150, 96, 128)
    ffmpeg("-i", film, "-c:v", "ffv1", odd := tmp_path / "odd.avi")
    odd.write_bytes(odd.read_bytes().replace(b"FFV1", b"QQZZ"))
    with pytest.raises(sparsight.InputError, match="codec"):
        read(odd)


def test_a_lost_packet_costs_only_its_frames(film, tmp_path):
    ffmpeg("-stream_loop", 3, "-i", film, "-c", "copy", path := tmp_path / "night.ts")
    data = path.read_bytes()
    lost = next(at for at in range(len(data) // 5 // 188 * 188, len(data), 188) if data[at + 1 : at + 3] == b"\1\0")
    path.write_bytes(data[:lost] + data[lost + 188 :])
    with pytest.raises(sparsight.InputError, match="--salvage"):
        read(path)
    whole = places(path, salvage=True)
    assert 595 <= len(whole) < 600
    assert np.array_equal(places(path, salvage=True, start=20), whole[whole[:, 1] > 19.99])
    result = sparsight.detect_to_folder(path, tmp_path / "out", salvage=True, part=200, lines=LINE)
    assert (result.frames, result.counts["line 1 right"], "left out" in result.warnings[0]) == (len(whole), 12, True)


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.flv", "a.avi", "a.wmv"])
def test_longer_sound_is_no_damage_and_does_not_hide_a_cut(film, tmp_path, name):
    ffmpeg(
        "-i",
        film,
        "-f",
        "lavfi",
        "-i",
        "sine=d=9",
        *["-movflags", "faststart"] * (name == "a.mp4"),
        path := tmp_path / name,
    )
    assert len(read(path)) == 150
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    if name != "a.wmv":  # FFmpeg drops the stated length of one that is cut.
        with pytest.raises(sparsight.InputError, match="--salvage"):
            read(path)


@pytest.mark.parametrize("name", ["JET", "TURBO", "RAINBOW", "INFERNO"])
def test_false_colour_is_undone(name):
    levels = (2 * (np.array(list(SCENE), float) - 50)).clip(0, 255).astype(np.uint8)
    levels[:, 0] = np.linspace(0, 255, 128)  # The camera's scale.
    colours = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], getattr(cv2, f"COLORMAP_{name}"))[0, :, ::-1]
    painted = (colours[::-1] if name == "RAINBOW" else colours)[levels]
    assert np.corrcoef(read(painted[:3], grey=True).ravel(), levels[:3].ravel())[0, 1] > 0.97
    assert counted(painted) == [0, 3]


def test_true_colour_is_not_taken_for_a_palette(data):
    for path in [*data.glob("wild/*/*/video.*"), *data.glob("video/*/*/input"), *data.glob("video/*/*/*/input")]:
        assert sparsight.io.palettes.find_palette(next(iter(sparsight.open_frames(path))).pixels) is None, path


def test_a_folder_gives_its_videos_and_not_its_stills_or_our_own_files(film, tmp_path):
    shutil.copy(film, tmp_path / "1.mp4")
    ffmpeg("-i", film, tmp_path / "2.MPG")
    write_images(tmp_path, list(SCENE)[:6], "IMG_{}.jpg")
    for _ in range(2):
        result = sparsight.detect_to_folder(tmp_path, tmp_path, video=True, overwrite=True)
        assert (result.frames, "also holds 6 pictures" in result.warnings[0]) == (300, True)


@pytest.mark.parametrize("pages", [1, 2])
def test_files_that_a_shell_has_expanded_come_in_their_own_order(tmp_path, pages):
    for number in range(12):
        tifffile.imwrite(tmp_path / f"f{number}.tif", STACK[[number] * pages].squeeze())
    assert np.array_equal(read(sorted(map(str, tmp_path.iterdir()))), STACK.repeat(pages, 0))


def test_tiff_channels_are_no_frames_and_white_may_be_zero(tmp_path):
    tifffile.imwrite(tmp_path / "c.ome.tif", np.stack([STACK, STACK], 1), metadata={"axes": "TCYX"})
    with pytest.raises(sparsight.InputError, match="2 along C"):
        read(tmp_path / "c.ome.tif")
    tifffile.imwrite(tmp_path / "w.tif", ~STACK, photometric="miniswhite")
    assert np.array_equal(read(tmp_path / "w.tif"), STACK)


def fits(values):
    sides = {f"NAXIS{axis}": side for axis, side in enumerate(values.shape[::-1], 1)}
    cards = {"SIMPLE": "T", "BITPIX": 16, "NAXIS": values.ndim, **sides, "BZERO": "32768 / unsigned"}
    header = "".join(f"{name:8}= {value:>20}".ljust(80) for name, value in cards.items()) + "END"
    return header.ljust(2880).encode() + (values[..., ::-1, :].astype(int) - 32768).astype(">i2").tobytes()


def test_fits_keeps_its_counts(tmp_path):
    (tmp_path / "night").mkdir()
    for number, frame in enumerate(STACK):
        (tmp_path / f"night/{number}.fits").write_bytes(fits(frame))
    (tmp_path / "cube.fit").write_bytes(fits(STACK))
    assert np.array_equal(read(tmp_path / "night"), STACK)
    assert np.array_equal(read(tmp_path / "cube.fit"), STACK)


def test_ser_keeps_its_counts_and_its_times(tmp_path):
    header = b"LUCAM-RECORDER" + struct.pack("<7i136x", 0, 0, 0, 22, 18, 16, 12)
    (path := tmp_path / "moon.ser").write_bytes(
        header + STACK.tobytes() + (6 * 10**17 + 10**5 * np.arange(12) ** 2).tobytes()
    )
    assert np.array_equal(read(path), STACK)
    assert places(path)[:, 1] == pytest.approx(np.arange(12) ** 2 / 100)


@pytest.mark.parametrize(
    ("name", "shape", "second", "level"),  # The last two are as ExifTool gives them.
    [
        ("SampleSEQ.seq", (2, 480, 640), 3.967, 18816),
        ("SampleCSQ.csq", (8, 768, 1024), 0.034, 14976),
        ("frame_000000_le.fff", (1, 240, 320), 0, 18044),
    ],
)
def test_flir_files_give_raw_counts_and_times(data, tmp_path, name, shape, second, level):
    frames = read(path := data / "formats/thermal" / name)
    assert (frames.shape, frames.dtype) == (shape, np.uint16)
    assert np.median(frames[0]) == pytest.approx(level, rel=0.1)
    assert places(path)[:2][-1, 1] == pytest.approx(second)
    (tmp_path / name).write_bytes(path.read_bytes()[:-9000])
    with pytest.raises(sparsight.InputError, match="cut off"):
        read(tmp_path / name)


def test_a_possum_is_found_in_a_cptv_file(data, tmp_path):
    result = sparsight.detect(path := data / "formats/thermal/possum.cptv")
    assert (result.run.width, result.run.height, bool(result.tracks)) == (160, 120, True)
    assert np.median(np.diff(result.observations.times)) == pytest.approx(1 / 9, abs=0.01)
    (tmp_path / "cut.cptv").write_bytes(path.read_bytes()[:500_000])
    with pytest.raises(sparsight.InputError, match="cut off"):
        read(tmp_path / "cut.cptv")
