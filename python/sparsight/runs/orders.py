"""An order: a plan, and what to write of its results into a folder."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from sparsight.base.arrays import Floats, Mask
from sparsight.base.options import changes, pick
from sparsight.counting.query import Query
from sparsight.counting.stored import SET_ASIDE
from sparsight.detection.options import DetectOptions
from sparsight.detection.results import Detection, FrameDetections, SetAside
from sparsight.io.frames import Source
from sparsight.io.images import encode_png
from sparsight.io.masks import ImageWriter
from sparsight.io.results import ResultFolder
from sparsight.review.overlay import Spool
from sparsight.review.results import FolderResult
from sparsight.runs.detection import DetectPlan
from sparsight.runs.folder import Recorder
from sparsight.runs.outputs import DetectOutputs, Extras, FolderOptions, Outputs, SegmentOutputs
from sparsight.runs.plan import Plan
from sparsight.runs.segmentation import Model, SegmentPlan
from sparsight.runs.stream import Progress, ResultStream
from sparsight.segmentation.options import SegmentOptions
from sparsight.segmentation.results import ForegroundObject, FrameSegmentation


@dataclass(frozen=True)
class Order(ABC):
    plan: Plan[Any]
    outputs: Outputs
    query: Query
    folder: FolderOptions
    header: Sequence[str] | None  # Of its table of rows, if it writes one.
    made_from: str | None = None  # What tells a resumed run that the result is its own.

    tints: ClassVar[bool]  # Whether its overlay shows the masks.

    def write(self, source: Source, output: Path, own: range | None, progress: Progress | None) -> None:
        """The whole footage, or the part of it that `own` names. The overlay waits for the counts."""
        stream: ResultStream[Any] = ResultStream(self.plan, source)
        outputs, query = self.outputs, self.query
        writes_masks = outputs.masks or bool(own and outputs.video and self.tints)
        with ResultFolder(output, self.folder.overwrite or bool(own)) as folder, closing(Spool(stream.source)) as spool:
            recorder = Recorder(folder, self.plan.job, self.header, query, outputs, stream.source, own)
            writer = ImageWriter(folder, stream.source, own)
            note = self._open(folder, own)
            for last in stream.reporting(progress):
                with stream.stopwatch.stage("write"):
                    note(last)
                    rows, mask, scores = self._contents(last)
                    recorder.add(last.frame, rows, last.pose)
                    mask = None if mask is None else recorder.within(mask)
                    if writes_masks and mask is not None:
                        writer.write_mask(last.frame, mask)
                    if scores is not None:
                        writer.write_scores(last.frame, scores)
                    if outputs.video and not own:
                        spool.add(last.frame, mask if self.tints else None)
            # Files can be read again with --salvage. What came before a stream's error would be lost for good.
            if stream.source.can_reread:
                stream.deliver(None)
            self._close(last, folder)
            recorder.finish(asdict(stream.run) | {"made_from": self.made_from}, spool.plates())
        stream.deliver(FolderResult(output))

    @abstractmethod
    def _contents(self, result: Any) -> tuple[Sequence[Any], Mask | None, Floats | None]:
        """A frame's rows, mask and scores."""

    def _open(self, folder: ResultFolder, own: range | None) -> Callable[[Any], None]:
        """What writes the rest of a frame's result."""
        return lambda _: None

    def _close(self, last: Any, folder: ResultFolder) -> None:  # noqa: B027 - most have nothing more to write.
        pass


class DetectOrder(Order):
    tints = False

    @classmethod
    def resolve(cls, options: DetectOptions | None, keywords: Mapping[str, Any]) -> Self:
        outputs = pick(DetectOutputs, keywords)
        plan = DetectPlan.resolve(options, keywords, images=("mask",) * outputs.masks + ("scores",) * outputs.scores)
        return cls(plan, outputs, pick(Query, keywords), pick(FolderOptions, keywords), Detection._fields)

    def _contents(self, result: FrameDetections) -> tuple[Sequence[Any], Mask | None, Floats | None]:
        return result.detections, result.images.get("mask"), result.images.get("scores")

    def _open(self, folder: ResultFolder, own: range | None) -> Callable[[FrameDetections], None]:
        table = folder.table(SET_ASIDE, SetAside._fields)

        def write(result: FrameDetections) -> None:
            for each in result.set_aside:
                first, last = each.first_frame, each.last_frame
                if own:
                    first, last = max(first, own[0]), min(last, own[-1])
                if first <= last:
                    table.write(each._replace(first_frame=first, last_frame=last))

        return write


class SegmentOrder(Order):
    tints = True
    outputs: SegmentOutputs

    @classmethod
    def resolve(cls, options: SegmentOptions | None, keywords: Mapping[str, Any], model: Model | None) -> Self:
        outputs, query = pick(SegmentOutputs, keywords), pick(Query, keywords)
        plan = SegmentPlan.resolve(options, keywords, model=model, tracks=True)
        asks_about_objects = query.record() or changes(pick(Extras, keywords)) or "max_speed" in changes(plan.options)
        tracks = bool(outputs.objects or not outputs.masks or asks_about_objects)
        header = ForegroundObject._fields if tracks else None
        return cls(replace(plan, tracks=tracks), outputs, query, pick(FolderOptions, keywords), header)

    def _contents(self, result: FrameSegmentation) -> tuple[Sequence[Any], Mask | None, Floats | None]:
        return result.objects() if self.header else [], result.mask, None

    def _close(self, last: FrameSegmentation, folder: ResultFolder) -> None:
        if not self.outputs.background:
            return
        if last.model:
            last.model.save(folder.file("background.npz"))
        image = last.clean_background()
        if image.dtype.kind == "f":
            import tifffile

            tifffile.imwrite(folder.file("background.tif"), image)
        else:
            folder.file("background.png").write_bytes(encode_png(image))
