"""frames -> register -> decompose -> decide."""

from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any

from sparsight.detection.options import FEWEST_FRAMES, PRESETS
from sparsight.detection.paper import detect_by_threshold
from sparsight.detection.results import IMAGES, FrameDetections
from sparsight.detection.setting import Setting
from sparsight.detection.tracked import detect_by_tracks
from sparsight.errors import require, require_choice
from sparsight.io.frames import Source
from sparsight.registration.camera import CameraTracker
from sparsight.registration.stream import place_frames
from sparsight.run import resolve_options
from sparsight.stream import ResultStream
from sparsight.threads import Workers

_DECISIONS = {"tracks": detect_by_tracks, "relative": detect_by_threshold}


class DetectionStream(ResultStream[FrameDetections]):
    def __init__(
        self, source: Source, preset: str, threads: int | None, images: Collection[str], options: dict[str, Any]
    ) -> None:
        self.options = resolve_options(PRESETS, preset, options)
        self._images = [images] if isinstance(images, str) else list(images)
        for name in self._images:
            require_choice("each of images", name, IMAGES)
        self._camera = CameraTracker(self.options.motion, self.options.sift_every)
        super().__init__("detect", source, preset, threads, self.options)

    def _produce(self, workers: Workers) -> Iterator[FrameDetections]:
        frames = self.stopwatch.timed("read", self.source.read(workers, grey=True))
        head = list(islice(frames, FEWEST_FRAMES))
        require(
            len(head) == FEWEST_FRAMES,
            f"{self.source.name} has {len(head)} frames; detect needs at least {FEWEST_FRAMES}",
        )
        placed = self.stopwatch.timed("register", place_frames(chain(head, frames), self._camera, workers))
        setting, lost = Setting(self.options, self._images, workers, self.stopwatch, self.run.warnings), 0
        for result in self.stopwatch.timed("decide", _DECISIONS[self.options.decision](placed, setting)):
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
