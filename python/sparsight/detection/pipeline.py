"""frames -> register -> decompose -> decide."""

from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any

from sparsight.detection.classical import detect_by_method
from sparsight.detection.methods import METHODS
from sparsight.detection.options import FEWEST_FRAMES, PRESETS
from sparsight.detection.paper import detect_by_threshold
from sparsight.detection.results import IMAGES, FrameDetections
from sparsight.detection.setting import Setting
from sparsight.detection.tracked import detect_by_tracks
from sparsight.errors import require, require_choice
from sparsight.io.frames import Source
from sparsight.io.source import Frame
from sparsight.methods import choose_method
from sparsight.registration.camera import CameraTracker
from sparsight.registration.stream import place_frames
from sparsight.run import resolve_options
from sparsight.stream import ResultStream, take_reading
from sparsight.threads import Workers

_DECISIONS = {"tracks": detect_by_tracks, "relative": detect_by_threshold}


class DetectionStream(ResultStream[FrameDetections]):
    def __init__(
        self, source: Source, preset: str, threads: int | None, images: Collection[str], options: dict[str, Any]
    ) -> None:
        parameters, reading = options.pop("parameters", None), take_reading(options)
        self.options, self._method = choose_method(
            resolve_options(PRESETS, preset, options), "lstt", METHODS, parameters
        )
        self._images = [images] if isinstance(images, str) else list(images)
        for name in self._images:
            require_choice(
                "each of images", name, [each for each in IMAGES if each != "background" or not self._method]
            )
        self._camera = CameraTracker(self.options.motion, self.options.sift_every)
        super().__init__("detect", source, preset, threads, reading, self.options, self._method)
        self.source.sizes_may_differ = self._method is not None and self._method.unit == 1

    def _produce(self, workers: Workers) -> Iterator[FrameDetections]:
        frames = self.stopwatch.timed("read", self.source.read(workers, grey=True))
        setting = Setting(self.options, self._images, workers, self.stopwatch, self.run.warnings)
        results = detect_by_method(frames, self._method, setting) if self._method else self._by_lstt(frames, setting)
        return self.stopwatch.timed("decide", results)

    def _by_lstt(self, frames: Iterator[Frame], setting: Setting) -> Iterator[FrameDetections]:
        head = list(islice(frames, FEWEST_FRAMES))
        require(
            len(head) == FEWEST_FRAMES,
            f"{self.source.name} has {len(head)} frames; detect needs at least {FEWEST_FRAMES}",
        )
        placed = self.stopwatch.timed("register", place_frames(chain(head, frames), self._camera, setting.workers))
        lost = 0
        for result in _DECISIONS[self.options.decision](placed, setting):
            lost += result.pose.method == "lost"
            yield result
        if lost:
            setting.warn(f"{lost} frames could not be registered, and keep the pose of the frame before")


def detect_stream(
    source: Source, *, preset: str = "default", threads: int | None = None, images: Collection[str] = (), **options: Any
) -> DetectionStream:
    """`detect`, frame by frame and in bounded memory.

    `images` names what each result carries: any of "scores", "target", "background" and "mask".
    """
    return DetectionStream(source, preset, threads, images, options)
