import av
import cv2
import numpy as np
import pytest
import tifffile

import sparsight
from sparsight.base.threads import Workers

STACK = np.random.default_rng(0).integers(0, 4096, (12, 18, 22), np.uint16)
COLOUR = np.random.default_rng(1).integers(0, 256, (5, 18, 22, 3), np.uint8)


def read(source, grey=False, **options):
    return np.array([frame.pixels for frame in sparsight.open_frames(source, **options).read(Workers(2), grey=grey)])


def write_images(folder, frames, name="{}.png"):
    for number, frame in enumerate(frames):
        cv2.imencode(name[name.rindex(".") :], frame)[1].tofile(folder / name.format(number))


def write_video(path, frames, layout, codec="ffv1", stored=None):
    with av.open(path, "w") as file:
        stream = file.add_stream(codec, 25, width=frames.shape[2], height=frames.shape[1], pix_fmt=stored or layout)
        for frame in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, layout)))
        file.mux(stream.encode())


@pytest.mark.parametrize("name", ["{}.png", "Bild ä {}.PNG", "f{:03d}.tif", "{}.pgm"])
def test_a_folder_is_read_in_natural_order_at_full_depth(tmp_path, name):
    write_images(tmp_path, STACK, name)
    for clutter in ("Thumbs.db", "._0.png", "notes.txt"):
        (tmp_path / clutter).write_text("not a frame")
    assert np.array_equal(read(tmp_path), STACK)
    assert np.array_equal(read(tmp_path / "*"), STACK)


def test_a_video_whose_tags_are_not_utf8_is_read(tmp_path):
    path = tmp_path / "clip.avi"
    write_video(path, COLOUR, "rgb24", stored="bgr0")
    content = path.read_bytes()
    assert b"Lavf" in content
    path.write_bytes(content.replace(b"Lavf", "Café".encode("latin-1")))
    assert np.array_equal(read(path), COLOUR)


def test_colour_is_rgb(tmp_path):
    write_images(tmp_path, COLOUR[..., ::-1])
    write_video(tmp_path / "clip.mkv", COLOUR, "rgb24", stored="bgr0")
    assert np.array_equal(read(tmp_path), COLOUR)
    assert np.array_equal(read(tmp_path / "clip.mkv"), COLOUR)
    assert np.array_equal(read(COLOUR[..., ::-1], bgr=True), COLOUR)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_grey_saved_as_colour_comes_back_exactly(dtype, channels):
    assert np.array_equal(read(np.repeat(STACK[..., None], channels, 3).astype(dtype), grey=True), STACK)


@pytest.mark.parametrize("layout", ["gray12le", "gray16le"])
def test_deep_video_keeps_its_counts(tmp_path, layout):
    write_video(tmp_path / "clip.mkv", STACK, layout)
    assert np.array_equal(read(tmp_path / "clip.mkv"), STACK)


def test_deep_colour_video_keeps_its_counts(tmp_path):
    frames = COLOUR.astype(np.uint16) * 4
    write_video(tmp_path / "clip.mkv", frames, "gbrp10le")
    assert np.array_equal(read(tmp_path / "clip.mkv"), frames)


@pytest.mark.parametrize(
    "options", [{}, {"bigtiff": True}, {"byteorder": ">"}, {"imagej": True}, {"imagej": True, "truncate": True}]
)
def test_tiff_stacks(tmp_path, options):
    tifffile.imwrite(tmp_path / "stack.tif", STACK, **options)
    assert np.array_equal(read(tmp_path / "stack.tif"), STACK)


def test_npy(tmp_path):
    np.save(tmp_path / "stack.npy", STACK)
    assert np.array_equal(read(tmp_path / "stack.npy"), STACK)


def test_an_iterator_may_reuse_its_buffer():
    def frames():
        buffer = np.empty_like(STACK[0])
        for frame in STACK:
            buffer[...] = frame
            yield buffer

    assert np.array_equal(read(frames()), STACK)


def test_a_gap_in_the_numbering_is_reported(tmp_path):
    write_images(tmp_path, STACK)
    assert not sparsight.open_frames(tmp_path).warnings
    (tmp_path / "4.png").unlink()
    assert "3.png to 5.png" in sparsight.open_frames(tmp_path).warnings[0]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:200]), r"3\.png cannot be read"),
        (lambda path: path.write_bytes(b""), r"3\.png cannot be read"),
        (lambda path: cv2.imwrite(str(path), STACK[0, :10]), r"3\.png .* is 22x10"),
        (lambda path: cv2.imwrite(str(path), COLOUR[0]), r"3\.png .* uint8"),
    ],
)
def test_a_bad_frame_is_named(tmp_path, spoil, message):
    write_images(tmp_path, STACK)
    spoil(tmp_path / "3.png")
    with pytest.raises(sparsight.InputError, match=message):
        read(tmp_path)


@pytest.mark.parametrize("name", ["clip.mp4", "notes.txt", "stack.npy", "stack.tif"])
def test_a_file_that_is_no_footage_is_named(tmp_path, name):
    (tmp_path / name).write_text("some words\n" * 200)
    with pytest.raises(sparsight.InputError, match=name):
        read(tmp_path / name)


def test_published_layouts(data):
    source = sparsight.open_frames(data / "formats/hui_bmp")
    numbers = [int(frame.source.removesuffix(".bmp")) for frame in source]
    assert numbers == sorted(numbers)
    assert read(data / "infrared/halmstad/drone_156/video.mp4", grey=True).shape == (307, 256, 320)
