"""The default detector: whole frames, scores in units of the noise, and a decision on tracks rather than on frames."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np

from sparsight.arrays import Array, Floats
from sparsight.detection.background import Remainder, subtract_background
from sparsight.detection.candidates import Column, find_candidates, score_map
from sparsight.detection.canvas import Canvas, Shot, affordable, cut_canvases, group_repeats
from sparsight.detection.judge import is_target
from sparsight.detection.results import Detection, FrameDetections
from sparsight.detection.scores import filter_spots
from sparsight.detection.setting import Setting
from sparsight.registration.camera import Pose
from sparsight.registration.geometry import resample, warp
from sparsight.registration.stream import Placed
from sparsight.tracking.tracker import Rules, Sighting, Tracker, TrackPoint

_MAX_GAP, _CONFIRM = 20, 22.0
_LOST_SLACK = 6.0  # Pixels.


class _Analysed(NamedTuple):
    shot: Shot
    candidates: Floats
    images: dict[str, Array]
    is_still: bool


def detect_by_tracks(stream: Iterable[Placed], setting: Setting) -> Iterator[FrameDetections]:
    options, shots = setting.options, group_repeats(stream)
    first = next(shots)
    window, span = affordable(options, first.frame.pixels, len(setting.images))
    accept = partial(is_target, sensitivity=options.sensitivity)
    tracker: Tracker[_Analysed] = Tracker(Rules(options.max_speed, _MAX_GAP, _CONFIRM, span, accept))

    def track(frames: list[_Analysed]) -> list[tuple[_Analysed, list[TrackPoint]]]:
        with setting.stopwatch.stage("track"):
            return [released for each in frames for released in tracker.push(_sighting(each), each)]

    windows = _analysed(cut_canvases(chain([first], shots), window, span), options.window // window, setting)
    for released in chain(chain.from_iterable(setting.workers.in_turn(track, windows)), tracker.finish()):
        yield from _results(*released, setting)


def _analysed(canvases: Iterable[Canvas], sharing: int, setting: Setting) -> Iterator[list[_Analysed]]:
    """Windows that were shortened to fit in memory share the sensor's pattern, as one long window would."""
    pattern = None
    for index, canvas in enumerate(canvases):
        remainder = subtract_background(canvas, pattern if index % sharing else None, setting)
        pattern = remainder.pattern
        yield _analyse(canvas, remainder, setting)


def _analyse(canvas: Canvas, remainder: Remainder, setting: Setting) -> list[_Analysed]:
    images: list[dict[str, Array]] = [{} for _ in canvas.members]
    if {"target", "background"} & set(setting.images):
        for (shot, to_frame), values, seen, made in zip(
            canvas.members, remainder.values, remainder.seen, images, strict=True
        ):
            to_canvas, pixels = np.linalg.inv(to_frame), shot.frame.pixels
            target = np.nan_to_num(resample(values, to_canvas, pixels.shape, -0.5)) * np.float32(remainder.quantum)
            known = warp(seen, to_canvas, pixels.shape, interpolation=cv2.INTER_NEAREST, outside=0)
            both = {"target": target, "background": np.where(known, pixels - target, np.float32("nan"))}
            made.update({name: both[name] for name in both if name in setting.images})
    with setting.stopwatch.stage("score"):
        channels = filter_spots(remainder, setting)
        to_frames = [to_frame for _, to_frame in canvas.members]
        candidates = find_candidates(channels, to_frames, setting.options, setting.workers)

        def map_scores(position: int) -> None:
            scores, to_canvas = score_map(channels, position), np.linalg.inv(to_frames[position])
            shape = canvas.members[position].shot.frame.pixels.shape
            images[position]["scores"] = warp(scores, to_canvas, shape, interpolation=cv2.INTER_LINEAR, outside=0)

        if "scores" in setting.images:
            setting.workers.run(map_scores, range(len(images)))
    return [
        _Analysed(shot, found, made, canvas.is_still)
        for (shot, _), found, made in zip(canvas.members, candidates, images, strict=True)
    ]


def _sighting(analysed: _Analysed) -> Sighting:
    frame, pose = analysed.shot.frame.index, analysed.shot.pose
    return Sighting(frame, analysed.candidates, np.eye(3) if analysed.is_still else pose.from_previous, _slack(pose))


def _slack(pose: Pose) -> float:
    if pose.method == "lost":
        return _LOST_SLACK
    return 2 * (1 - pose.quality) * min(float(np.abs(pose.from_previous[:2, 2]).max()), 3)


def _results(analysed: _Analysed, points: list[TrackPoint], setting: Setting) -> Iterator[FrameDetections]:
    shot, (height, width) = analysed.shot, analysed.shot.frame.pixels.shape
    rows = [
        (
            x,
            y,
            0.0 if bridged else row[Column.SCORE],
            int(row[Column.AREA]),
            track,
            bridged,
            int(np.sign(row[Column.AMPLITUDE])),
        )
        for track, x, y, bridged, row in points
        if -0.5 <= x < width - 0.5 and -0.5 <= y < height - 0.5
    ]
    if "mask" in setting.images:
        analysed.images["mask"] = _discs([(x, y, area) for x, y, _, area, *_ in rows], (height, width))
    repeated = replace(shot.pose, from_previous=np.eye(3))
    for frame, pose in ((shot.frame, shot.pose), *((frame, repeated) for frame in shot.repeats)):
        yield FrameDetections(
            frame, pose, [Detection(frame.index, frame.source, *row, frame.time_s) for row in rows], analysed.images
        )


def _discs(spots: list[tuple[float, float, int]], shape: tuple[int, int]) -> Array:
    """For each spot, the `area` pixels nearest to its centre."""
    mask = np.zeros(shape, bool)
    dy, dx = np.mgrid[-8:9, -8:9].reshape(2, -1)
    for x, y, area in spots:
        rows, cols = round(y) + dy, round(x) + dx
        nearest = np.argsort(np.hypot(rows - y, cols - x))[:area]
        mask[rows[nearest].clip(0, shape[0] - 1), cols[nearest].clip(0, shape[1] - 1)] = True
    return mask
