"""Finds the labelled sequences in a folder, or in a tree of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sparsight.base.errors import require
from sparsight.evaluation.target_truth import find_labels
from sparsight.evaluation.truth import child, is_truth_name
from sparsight.io.frames import VIDEO_SUFFIXES, open_frames
from sparsight.io.images import ImageSequence, image_files
from sparsight.io.source import FrameSource

_FILE_SUFFIXES = {*VIDEO_SUFFIXES, ".npy"}


@dataclass(frozen=True)
class Sequence:
    name: str  # Its path within the data set.
    folder: Path
    job: str
    are_unrelated: bool  # Single images, which only single-frame methods can take.
    annotations: Path | None = None  # Where the truth lies apart from the frames, as in DAVIS.

    @property
    def truth(self) -> Path:
        return self.annotations or self.folder

    @property
    def category(self) -> str:
        return self.name.rpartition("/")[0]

    def open(self) -> FrameSource:
        if inner := child(self.folder, "frames", "input", "in", "images"):
            return open_frames(inner)
        files = [path for path in self.folder.iterdir() if path.suffix.lower() in _FILE_SUFFIXES]
        require(len(files) <= 1, f"{self.folder} holds {len(files)} recordings; give each a folder with its labels")
        if files:
            return open_frames(files[0])
        return ImageSequence(str(self.folder), [path for path in self.folder.iterdir() if not is_truth_name(path)])


def find_sequences(dataset: Path) -> list[Sequence]:
    require(dataset.is_dir(), f"{dataset} is not a folder")
    dataset = dataset.resolve()
    found = list(_walk(dataset, dataset))
    require(found, f"{dataset} holds no labelled sequence: none has labels.csv, masks/ or groundtruth/")
    return found


def _walk(folder: Path, root: Path) -> Iterator[Sequence]:
    name = folder.name if folder == root else folder.relative_to(root).as_posix()
    if find_labels(folder) or (child(folder, "masks") and child(folder, "images", "frames")):
        yield Sequence(name, folder, "detect", child(folder, "images") is not None and not find_labels(folder))
    elif child(folder, "groundtruth", "gt") or any(map(is_truth_name, image_files(folder.iterdir()))):
        yield Sequence(name, folder, "segment", False)
    elif (images := child(folder, "jpegimages")) and (annotations := child(folder, "annotations")):
        # It comes in two sizes, and results are published for the smaller.
        images, annotations = (child(each, "480p") or each for each in (images, annotations))
        for own in sorted(each for each in annotations.iterdir() if (images / each.name).is_dir()):
            yield Sequence(
                own.name if folder == root else f"{name}/{own.name}", images / own.name, "segment", False, own
            )
    else:
        for inner in sorted(folder.iterdir()):
            if inner.is_dir() and not inner.name.startswith(".") and not root.is_relative_to(inner.resolve()):
                yield from _walk(inner, root)
