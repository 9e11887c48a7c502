"""Either job on a live source."""

import os
from collections.abc import Iterator
from pathlib import Path
from threading import Event
from typing import Any, Unpack

from sparsight.api.keywords import WatchKeywords
from sparsight.api.signatures import takes
from sparsight.base.errors import require, require_choice
from sparsight.base.options import names_of, pick
from sparsight.counting.query import Query
from sparsight.detection.options import DetectOptions
from sparsight.detection.results import Detection
from sparsight.runs.detection import LiveDetectPlan
from sparsight.runs.outputs import WatchOutputs
from sparsight.runs.plan import Plan
from sparsight.runs.segmentation import LiveSegmentPlan, Model
from sparsight.segmentation.options import SegmentOptions
from sparsight.segmentation.results import ForegroundObject


@takes(WatchKeywords, DetectOptions, SegmentOptions, Query, WatchOutputs)
def watch(
    job: str,
    source: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    model: Model | None = None,
    stop: Event | None = None,
    **keywords: Unpack[WatchKeywords],
) -> Iterator[dict[str, Any]]:
    """Runs a job from past frames alone, and gives its events as they happen.

    Args:
        job: "detect" or "segment".
        source: An RTSP or HTTP address, a camera device, a named pipe, "-", or a file to play at its own rate.
        output: A folder in which to keep a result for `count` and the review.
        model: For "segment", a background to start from, or the path of a saved one.
        stop: Set this to end the run, with an "end" for each open track.

    Returns:
        An iterator of the objects that `sparsight watch` prints.
    """
    from sparsight.runs.watching import Watch, WatchOrder  # PyAV is slow to import.

    require_choice("job", job, ("detect", "segment"))
    foreign = keywords.keys() - names_of(DetectOptions if job == "detect" else SegmentOptions, Query, WatchOutputs)
    require(not foreign and not (model and job == "detect"), f"{job} takes no {', '.join(foreign) or 'model'}")
    plan: Plan[Any] = (
        LiveDetectPlan.resolve(None, keywords)
        if job == "detect"
        else LiveSegmentPlan.resolve(None, keywords, model=model)
    )
    header = Detection._fields if job == "detect" else ForegroundObject._fields
    order = WatchOrder(plan, header, pick(Query, keywords), pick(WatchOutputs, keywords))
    return Watch(order, os.fspath(source), None if output is None else Path(output)).events((stop or Event()).is_set)
