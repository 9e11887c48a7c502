"""The public forms of `segment`."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Unpack

import numpy as np

from sparsight.api.keywords import FitKeywords, SegmentFolderKeywords, SegmentKeywords
from sparsight.api.signatures import SEGMENT, SEGMENT_FOLDER, takes
from sparsight.base.arrays import Mask
from sparsight.base.errors import Guarded
from sparsight.base.frame import Frame
from sparsight.base.stage import Pipeline, Workshop
from sparsight.io.frames import Source
from sparsight.motion.estimator import UNREGISTERED
from sparsight.review.results import FolderResult, SegmentationResult
from sparsight.runs.memory import gather_segments
from sparsight.runs.orders import SegmentOrder
from sparsight.runs.parts import run_to_folder
from sparsight.runs.segmentation import FitPlan, Model, SegmentPlan
from sparsight.runs.stream import Progress, ResultStream
from sparsight.segmentation.model import BackgroundModel
from sparsight.segmentation.objects import TrackObjects
from sparsight.segmentation.options import SegmentOptions
from sparsight.segmentation.results import ForegroundObject, FrameSegmentation
from sparsight.tracking.options import TrackOptions


@takes(SegmentKeywords, *SEGMENT)
def segment(
    source: Source,
    options: SegmentOptions | None = None,
    *,
    model: Model | None = None,
    progress: Progress | None = None,
    **keywords: Unpack[SegmentKeywords],
) -> SegmentationResult:
    """Finds the foreground, its objects and the clean background.

    Args:
        source: Whatever `open_frames` takes.
        options: The method's keywords as one object.
        model: A background, or the path of a saved one. It is used as it is, and none is fitted.
        progress: Is called with the frames done, and the total if it is known.

    Returns:
        The masks, objects, tracks and background.

    Raises:
        InputError: For a mistake, or an option that would do nothing. An error from the source itself carries the
            result of the frames before it as `partial_result`.

    Example:
        >>> import sparsight
        >>> from sparsight.scenes import Scene, SolidObject
        >>> scene = Scene(40, (64, 160), objects=[SolidObject((20, 30), (3, 0))], texture=10)
        >>> result = sparsight.segment(scene)
        >>> result.masks.shape, round(result.tracks[0].speed)
        ((40, 64, 160), 3)
    """
    return gather_segments(SegmentPlan.resolve(options, keywords, model=model, tracks=True), source, progress)


@takes(SegmentKeywords, *SEGMENT)
def segment_stream(
    source: Source,
    options: SegmentOptions | None = None,
    *,
    model: Model | None = None,
    **keywords: Unpack[SegmentKeywords],
) -> ResultStream[FrameSegmentation]:
    """`segment`, frame by frame and in bounded memory. Its objects have no identities; `track_objects` adds them.

    Args:
        source: Whatever `open_frames` takes.
        options: The method's keywords as one object.
        model: A background, or the path of a saved one. It is used as it is, and none is fitted.

    Returns:
        An iterator of each frame's result.
    """
    return ResultStream(SegmentPlan.resolve(options, keywords, gives_backgrounds=True, model=model), source)


@takes(SegmentFolderKeywords, *SEGMENT_FOLDER)
def segment_to_folder(
    source: Source,
    output: str | os.PathLike[str],
    options: SegmentOptions | None = None,
    *,
    model: Model | None = None,
    progress: Progress | None = None,
    **keywords: Unpack[SegmentFolderKeywords],
) -> FolderResult:
    """What `sparsight segment` does.

    Args:
        source: Whatever `open_frames` takes.
        output: The folder for the result.
        options: The method's keywords as one object.
        model: A background, or the path of a saved one. It is used as it is, and none is fitted.
        progress: Is called with the frames done, and the total if it is known.

    Returns:
        The result in its folder.
    """
    return run_to_folder(SegmentOrder.resolve(options, keywords, model), source, output, progress)


@takes(FitKeywords, *SEGMENT)
def fit_background(
    source: Source, options: SegmentOptions | None = None, **keywords: Unpack[FitKeywords]
) -> BackgroundModel:
    """One background from samples over all the footage.

    Args:
        source: Whatever `open_frames` takes.
        options: The method's keywords as one object.

    Returns:
        The background: to save, or to give to `segment` as its `model`.

    Example:
        >>> import sparsight
        >>> from sparsight.scenes import Scene
        >>> sparsight.fit_background(Scene(20, (48, 64))).image().shape
        (48, 64)
    """
    return FitPlan.resolve(options, keywords).fit(source)


class Tracked(NamedTuple):
    frame: Frame
    mask: Mask
    objects: list[ForegroundObject]


def track_objects(
    masks: Iterable[FrameSegmentation | tuple[Frame, Mask]], max_speed: float | None = None
) -> Iterator[Tracked]:
    """Follows the objects of masks. Each frame comes out 75 frames after it goes in.

    Args:
        masks: The results of `segment_stream`, whose poses take the camera's shake out, or pairs of a frame and a mask.
        max_speed: In pixels a frame. By default a tenth of the frame's width, and at least 30.

    Returns:
        An iterator of each `frame`, its `mask` and its `objects`.
    """
    results = Guarded(
        each
        if isinstance(each, FrameSegmentation)
        else FrameSegmentation(each[0], np.array(each[1], bool), UNREGISTERED, None, np.asarray)
        for each in masks
    )
    for each in Pipeline([TrackObjects(TrackOptions(max_speed=max_speed), Workshop())]).run(results):
        yield Tracked(each.frame, each.mask, each.objects())
    results.raise_failure()
