"""The public forms of `detect`."""

import os
from collections.abc import Collection
from dataclasses import replace
from typing import Unpack

import numpy as np

from sparsight.api.keywords import CandidateKeywords, DetectFolderKeywords, DetectKeywords, LinkKeywords
from sparsight.api.signatures import DETECT, DETECT_FOLDER, takes
from sparsight.base.errors import require
from sparsight.base.options import pick
from sparsight.base.stage import Pipeline, Workshop
from sparsight.base.threads import Workers
from sparsight.detection.options import PRESETS, DetectOptions, LinkOptions
from sparsight.detection.results import FrameDetections
from sparsight.io.frames import Source, open_frames
from sparsight.motion.camera import FollowCamera
from sparsight.motion.estimator import Pose
from sparsight.motion.options import CameraOptions
from sparsight.review.candidates import Candidates
from sparsight.review.results import DetectionResult, FolderResult
from sparsight.runs.detection import CandidatesPlan, DetectPlan
from sparsight.runs.memory import gather_candidates, gather_detections, link_candidates
from sparsight.runs.orders import DetectOrder
from sparsight.runs.parts import run_to_folder
from sparsight.runs.stream import Progress, ResultStream


@takes(DetectKeywords, *DETECT)
def detect(
    source: Source,
    options: DetectOptions | None = None,
    *,
    progress: Progress | None = None,
    **keywords: Unpack[DetectKeywords],
) -> DetectionResult:
    """Finds moving targets, and links them into tracks.

    Args:
        source: Whatever `open_frames` takes.
        options: The method's keywords as one object.
        progress: Is called with the frames done, and the total if it is known.

    Returns:
        The detections, tracks and poses.

    Raises:
        InputError: For a mistake, or an option that would do nothing. An error from the source itself carries the
            result of the frames before it as `partial_result`.

    Example:
        >>> import sparsight
        >>> from sparsight.scenes import PointTarget, Scene
        >>> found = sparsight.detect(Scene(40, (64, 96), targets=[PointTarget((10, 30), (2, 0))]))
        >>> found
        <DetectionResult: 40 frames of 96x64, 40 detections, 1 tracks>
        >>> found.count(lines=["48,0,48,63"]).counts["line 1", "right"]
        1
    """
    return gather_detections(DetectPlan.resolve(options, keywords), source, progress)


@takes(DetectKeywords, *DETECT)
def detect_stream(
    source: Source,
    options: DetectOptions | None = None,
    *,
    images: Collection[str] = (),
    **keywords: Unpack[DetectKeywords],
) -> ResultStream[FrameDetections]:
    """`detect`, frame by frame and in bounded memory.

    Args:
        source: Whatever `open_frames` takes.
        options: The method's keywords as one object.
        images: What each result carries: any of "scores", "target", "background" and "mask".

    Returns:
        An iterator of each frame's result.

    Example:
        >>> import sparsight
        >>> from sparsight.scenes import PointTarget, Scene
        >>> scene = Scene(40, (64, 96), targets=[PointTarget((10, 30), (2, 0))])
        >>> first = next(sparsight.detect_stream(scene, images=["scores"]))
        >>> round(first.detections[0].x), first.images["scores"].shape
        (10, (64, 96))
    """
    names = (images,) if isinstance(images, str) else tuple(images)
    return ResultStream(DetectPlan.resolve(options, keywords, images=names), source)


@takes(DetectFolderKeywords, *DETECT_FOLDER)
def detect_to_folder(
    source: Source,
    output: str | os.PathLike[str],
    options: DetectOptions | None = None,
    *,
    progress: Progress | None = None,
    **keywords: Unpack[DetectFolderKeywords],
) -> FolderResult:
    """What `sparsight detect` does.

    Args:
        source: Whatever `open_frames` takes.
        output: The folder for the result.
        options: The method's keywords as one object.
        progress: Is called with the frames done, and the total if it is known.

    Returns:
        The result in its folder.
    """
    return run_to_folder(DetectOrder.resolve(options, keywords), source, output, progress)


@takes(CandidateKeywords, *DETECT)
def find_candidates(
    source: Source,
    options: DetectOptions | None = None,
    *,
    progress: Progress | None = None,
    **keywords: Unpack[CandidateKeywords],
) -> Candidates:
    """The first step of `detect`: what may be a target in each frame. Most of it is noise, which `link` leaves out.

    Args:
        source: Whatever `open_frames` takes.
        options: The method's keywords as one object.
        progress: Is called with the distinct frames done, and the total of all frames if it is known.

    Returns:
        The candidates, with the camera's motion.

    Example:
        >>> import sparsight
        >>> from sparsight.scenes import PointTarget, Scene
        >>> scene = Scene(40, (64, 96), targets=[PointTarget((10, 20), (2, 0)), PointTarget((10, 44), (2, 0))])
        >>> found = sparsight.find_candidates(scene)
        >>> len(sparsight.link(found).tracks), len(sparsight.link(found.where(found["y"] < 32)).tracks)
        (2, 1)
    """
    return gather_candidates(CandidatesPlan.resolve(options, keywords), source, progress)


@takes(LinkKeywords, LinkOptions)
def link(candidates: Candidates, **keywords: Unpack[LinkKeywords]) -> DetectionResult:
    """The second step of `detect`. It needs no footage, so it is quick to try again.

    Args:
        candidates: From `find_candidates`. A keyword that is not given keeps the value that it had there.

    Returns:
        What `detect` would.
    """
    require(isinstance(candidates, Candidates), "link takes what find_candidates returns; filter that with its `where`")
    return link_candidates(candidates, pick(LinkOptions, keywords, candidates.options))


def register(
    source: Source,
    *,
    motion: str = PRESETS["paper"].motion,
    reference: int | None = None,
    sift_every: int = PRESETS["paper"].sift_every,
    threads: int | None = None,
) -> list[Pose]:
    """Follows the camera.

    Args:
        source: Whatever `open_frames` takes.
        motion: "translation", "affine", "homography" or "auto".
        reference: The frame whose coordinates are the ground's. By default the middle one.
        sift_every: SIFT runs on every so-manyth frame, and on any that does not fit where the frame before lay.
        threads: By default, all cores.

    Returns:
        The pose of every frame.

    Example:
        >>> import sparsight
        >>> from sparsight.scenes import Camera, Scene
        >>> [round(pose.to_ground[0, 2]) for pose in sparsight.register(Scene(3, camera=Camera(pan=(2, 0))))]
        [-2, 0, 2]
    """
    with Workers(threads) as workers:
        pipeline = Pipeline([FollowCamera(CameraOptions(motion=motion, sift_every=sift_every), Workshop(workers))])
        poses = [placed.pose for placed in pipeline.run(open_frames(source).read(workers, grey=True))]
    reference = (len(poses) - 1) // 2 if reference is None else reference
    require(0 <= reference < len(poses), f"reference must be from 0 to {len(poses) - 1}, not {reference}")
    to_reference = np.linalg.inv(poses[reference].to_ground)
    return [replace(pose, to_ground=to_reference @ pose.to_ground) for pose in poses]
