"""What a run writes besides its tables. None of it changes what is computed."""

from dataclasses import dataclass

from sparsight.base.errors import require
from sparsight.base.options import Options, option


@dataclass(frozen=True, kw_only=True)
class Extras(Options):
    report: bool = option(False, "Write report.html.")
    clips: bool = option(False, "Write a short video of each event.")
    mot: bool = option(False, "Write the tracks in the MOTChallenge format.")
    video: bool = option(False, "Write overlay.mp4, with boxes, lines and running counts.")
    title: str | None = option(None, "Of the report.", unset="from the input's name")

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.report or self.title is None, "a title would do nothing without the report; add --report")


@dataclass(frozen=True, kw_only=True)
class Outputs(Extras):
    masks: bool = option(False, "Write one mask for each frame to masks/.")


@dataclass(frozen=True, kw_only=True)
class DetectOutputs(Outputs):
    scores: bool = option(False, "Write float score maps to scores/.")


@dataclass(frozen=True, kw_only=True)
class SegmentOutputs(Outputs):
    masks: bool = option(True, "Write one mask for each frame to masks/.")
    objects: bool = option(False, "Write objects.csv and tracks.csv.")
    background: bool = option(False, "Write the clean background and its model.")


@dataclass(frozen=True, kw_only=True)
class FolderOptions(Options):
    overwrite: bool = option(False, "Replace an earlier result in the folder.")
    resume: bool = option(False, "Go on with a run that was interrupted.")
    part: int = option(9000, "A long recording is taken in parts of about this many frames.", least=100)


@dataclass(frozen=True, kw_only=True)
class WatchOutputs(Options):
    fps: float | None = option(None, "The frame rate, in place of any timestamps.", unset="the source's own")
    clips: bool = option(False, "Keep a video of each event, from three seconds before it.")
    keep: float | None = option(None, "The most gigabytes in the folder. The oldest go.", most=10**6, unset="no limit")
    overwrite: bool = option(False, "Replace an earlier result in the folder.")
    resume: bool = option(False, "Go on with the live run in the folder, if there is one.")
