"""The public functions that serve both jobs: counting again, and batches."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from sparsight.api.keywords import BatchKeywords, CountKeywords
from sparsight.api.signatures import DETECT_FOLDER, SEGMENT_FOLDER, takes
from sparsight.base.errors import require, require_choice
from sparsight.base.options import names_of, pick
from sparsight.counting.answers import Answers
from sparsight.counting.query import Query
from sparsight.detection.options import DetectOptions
from sparsight.runs.answering import recount
from sparsight.runs.batches import BatchRow, run_batch
from sparsight.runs.orders import DetectOrder, SegmentOrder
from sparsight.runs.outputs import Extras
from sparsight.runs.segmentation import Model
from sparsight.runs.stream import Progress
from sparsight.segmentation.options import SegmentOptions


@takes(CountKeywords, Query, Extras)
def count(result: str | os.PathLike[str], query: Query | None = None, **keywords: Unpack[CountKeywords]) -> Answers:
    """Puts a new query to a finished result, in place of the one before. It needs no footage.

    The lines and corrections of a review are applied too.

    Args:
        result: Its folder, or what `detect_to_folder` or `segment_to_folder` returned.
        query: The query's keywords as one object.

    Returns:
        The tracks that pass the filters, with their crossings, totals and events.
    """
    return recount(Path(result), pick(Query, keywords, query), pick(Extras, keywords))


@takes(BatchKeywords, *DETECT_FOLDER, *SEGMENT_FOLDER)
def batch(
    job: str,
    inputs: Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    options: DetectOptions | SegmentOptions | None = None,
    *,
    model: Model | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    **keywords: Unpack[BatchKeywords],
) -> list[BatchRow]:
    """Runs a job on many recordings. One that fails is noted in its row, and the others go on.

    Args:
        job: "detect" or "segment". The keywords are those of its `_to_folder` function, with one thread by default.
        inputs: One path for each recording.
        output: The folder in which each gets a folder of its own.
        options: The method's keywords as one object.
        model: For "segment", a background or the path of a saved one.
        scheduler: The address of a Dask scheduler, whose workers must see the same paths.
        workers: Without one, the number of local processes. By default one for each core.
        progress: Is called with the parts done, and their total.

    Returns:
        The rows of batch.csv.
    """
    require_choice("job", job, ("detect", "segment"))
    given: dict[str, Any] = {**keywords, "threads": keywords.get("threads") or 1}
    foreign = given.keys() - names_of(*DETECT_FOLDER if job == "detect" else SEGMENT_FOLDER)
    require(not foreign and not (model and job == "detect"), f"{job} takes no {', '.join(foreign) or 'model'}")
    own: Any = options
    if os.name == "nt":  # Its shell leaves a glob as it is, where others make a recording of each file.
        inputs = [each for given in inputs for each in sorted(glob.glob(os.fspath(given))) or [os.fspath(given)]]  # noqa: PTH207
    order = DetectOrder.resolve(own, given) if job == "detect" else SegmentOrder.resolve(own, given, model)
    return run_batch(order, inputs, Path(output), scheduler, workers, progress)
