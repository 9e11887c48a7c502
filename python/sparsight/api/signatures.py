"""Which classes of options stand behind each function's keywords."""

from collections.abc import Callable
from typing import Any

from sparsight.base.keywords import describe, keywords_of, shows
from sparsight.counting.query import Query
from sparsight.detection.options import DetectOptions
from sparsight.io.frames import Reading
from sparsight.runs.outputs import DetectOutputs, FolderOptions, SegmentOutputs
from sparsight.runs.plan import PlanOptions
from sparsight.segmentation.options import SegmentOptions

DETECT, SEGMENT = (PlanOptions, DetectOptions, Reading), (PlanOptions, SegmentOptions, Reading)
DETECT_FOLDER, SEGMENT_FOLDER = (
    (*DETECT, DetectOutputs, FolderOptions, Query),
    (*SEGMENT, SegmentOutputs, FolderOptions, Query),
)

for _kind in (DetectOptions, SegmentOptions, Query):
    describe(_kind, keywords_of(_kind))


def takes[**Parameters, Result](
    listed: Any, *kinds: Any
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Shows the options that the TypedDict lists. The others reach the plan, which says why they cannot act."""
    every = keywords_of(*kinds)
    return shows([each for each in every if each.name in listed.__annotations__], [each.name for each in every])
