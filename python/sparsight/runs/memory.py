"""A plan carried out in memory."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from sparsight.base.stage import Pipeline
from sparsight.counting.observations import Observations, rows_from
from sparsight.detection.candidates import Spotted
from sparsight.detection.linking import LinkCandidates
from sparsight.detection.options import LinkOptions
from sparsight.detection.results import FrameDetections
from sparsight.io.frame_table import frame_row
from sparsight.io.frames import Source
from sparsight.io.record import RunRecord
from sparsight.review.candidates import Candidates
from sparsight.review.drawing import Display, tint
from sparsight.review.results import DetectionResult, SegmentationResult
from sparsight.review.scene import Mosaic
from sparsight.runs.detection import DetectPlan
from sparsight.runs.segmentation import SegmentPlan
from sparsight.runs.stream import Progress, ResultStream
from sparsight.segmentation.results import FrameSegmentation


def gather_detections(plan: DetectPlan, source: Source, progress: Progress | None) -> DetectionResult:
    stream: ResultStream[FrameDetections] = ResultStream(plan, source)
    return stream.deliver(_detection_result(stream.reporting(progress), stream.run, None))


def gather_candidates(plan: DetectPlan, source: Source, progress: Progress | None) -> Candidates:
    stream: ResultStream[Spotted] = ResultStream(plan, source)
    mosaic, spotted = Mosaic(), []
    for each in stream.reporting(progress):
        mosaic.add(each.shot.load().pixels, each.shot.pose.from_previous)
        spotted.append(each._replace(shot=each.shot.without_pixels()))
    return stream.deliver(Candidates.of(spotted, plan.options, stream.run, mosaic))


def link_candidates(candidates: Candidates, options: LinkOptions) -> DetectionResult:
    pipeline = Pipeline([LinkCandidates(options, max(candidates.options.span, candidates.options.window))])
    run = replace(candidates.run, options=candidates.run.options | vars(options))
    return _detection_result(pipeline.run(candidates.spotted()), run, candidates.mosaic)


def gather_segments(plan: SegmentPlan, source: Source, progress: Progress | None) -> SegmentationResult:
    stream: ResultStream[FrameSegmentation] = ResultStream(plan, source)
    masks, objects, frames, poses, most = [], [], [], [], -1
    for last in stream.reporting(progress):
        masks.append(last.mask)
        objects += last.objects()
        poses.append(last.pose)
        frames.append(frame_row(last.frame, last.pose.from_previous))
        if (area := sum(each.area for each in last.objects())) > most:
            most, busiest = area, (last.frame.pixels, last.mask)
    seen, mosaic = Observations(rows_from(objects), frames), Mosaic()
    mosaic.add(tint(Display()(busiest[0]), busiest[1]), np.eye(3))
    result = SegmentationResult(
        stream.run, poses, seen, mosaic, np.array(masks), last.clean_background(), last.model, objects
    )
    return stream.deliver(result)


def _detection_result(results: Iterable[FrameDetections], run: RunRecord, scene: Mosaic | None) -> DetectionResult:
    detections, aside, poses, frames, mosaic = [], [], [], [], scene or Mosaic()
    for each in results:
        detections += each.detections
        aside += each.set_aside
        poses.append(each.pose)
        frames.append(frame_row(each.frame, each.pose.from_previous))
        if not scene:
            mosaic.add(each.frame.pixels, each.pose.from_previous)
    return DetectionResult(run, poses, Observations(rows_from(detections), frames), mosaic, detections, aside)
