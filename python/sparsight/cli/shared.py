"""Options that several commands take."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Inputs = Annotated[
    list[str], Argument(metavar="INPUT...", help="A video, a folder or glob of images, or a stack. Several are joined.")
]
Output = Annotated[Path, Option("--output", "-o", help="The folder for the result.")]
Threads = Annotated[int | None, Option(help="By default, all cores.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier result in the folder.")]
_Number = float | None
_Texts = list[str] | None


def job_options(
    preset: Annotated[str, Option(help="'default' or 'paper'.")] = "default",
    parameters: Annotated[_Texts, Option("--set", metavar="NAME=VALUE", help="A parameter of the method.")] = None,
    threads: Threads = None,
    video: Annotated[bool, Option("--video", help="Write overlay.mp4.")] = False,
    overwrite: Overwrite = False,
    resume: Annotated[bool, Option("--resume", help="Go on with a run that was interrupted.")] = False,
    part: Annotated[int | None, Option(help="A long recording is taken in parts of about this many frames.")] = None,
    salvage: Annotated[bool, Option("--salvage", help="Use what can be read of damaged footage.")] = False,
    memory: Annotated[_Number, Option(help="The limit, in gigabytes.")] = None,
    fps: Annotated[_Number, Option(help="The frame rate, in place of any timestamps.")] = None,
    start: Annotated[str | None, Option(help="Seconds (90), a time (1:30) or a frame (2700f).")] = None,
    end: Annotated[str | None, Option(help="The same; the frame there is left out.")] = None,
) -> None: ...


def query_options(
    lines: Annotated[_Texts, Option("--line", metavar="X1,Y1,X2,Y2", help="Count what crosses this line.")] = None,
    zones: Annotated[_Texts, Option("--zone", metavar="AREA", help="Count what enters and leaves it.")] = None,
    include: Annotated[
        _Texts, Option(metavar="AREA", help="Two corners, a polygon X1,Y1,X2,Y2,... or a mask image.")
    ] = None,
    exclude: Annotated[_Texts, Option(metavar="AREA", help="Leave this out.")] = None,
    min_area: Annotated[_Number, Option(help="Of a track, in pixels.")] = None,
    max_area: _Number = None,
    slowest: Annotated[_Number, Option(help="A track's mean speed, in pixels a frame.")] = None,
    fastest: _Number = None,
    min_duration: Annotated[_Number, Option(help="In seconds; in frames if the input has no times.")] = None,
    max_duration: _Number = None,
    interval: Annotated[_Number, Option(help="Of the totals, in the same unit.")] = None,
    clock: Annotated[str | None, Option(help="When the recording began: '2027-06-01 21:30'.")] = None,
    report: Annotated[bool, Option("--report", help="Write report.html.")] = False,
    clips: Annotated[bool, Option("--clips", help="Write a short video of each event.")] = False,
    mot: Annotated[bool, Option("--mot", help="Write the tracks in the MOTChallenge format.")] = False,
) -> None: ...


def taking(*groups: Callable[..., None]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Shows Typer the groups' parameters in the place of a command's **options."""

    def extend(command: Any) -> Any:
        own = [each for each in inspect.signature(command).parameters.values() if each.kind != each.VAR_KEYWORD]
        added = [each for group in groups for each in inspect.signature(group).parameters.values()]
        command.__signature__ = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in own + added])
        command.__annotations__ = {each.name: each.annotation for each in own + added}
        return command

    return extend


def detect_options(
    method: Annotated[str | None, Option(help="tophat, lcm, mpcm, ipi, pstnn, tcf, stlcf or mslstipt.")] = None,
    masks: Annotated[bool, Option("--masks", help="Write the detections' pixels to masks/.")] = False,
    scores: Annotated[bool, Option("--scores", help="Write float score maps to scores/.")] = False,
    sensitivity: Annotated[float | None, Option(help="2 finds targets of half the score.")] = None,
    polarity: Annotated[str | None, Option(help="'both', 'bright' or 'dark'.")] = None,
    max_speed: Annotated[float | None, Option(help="In pixels a frame over the ground.")] = None,
    span: Annotated[int | None, Option(help="The most frames that a background is drawn from.")] = None,
    window: Annotated[int | None, Option(help="Frames in one tensor.")] = None,
    band: Annotated[int | None, Option(help="Image rows in one tensor.")] = None,
    motion: Annotated[str | None, Option(help="'auto', 'translation', 'affine' or 'homography'.")] = None,
    sift_every: Annotated[int | None, Option(help="Match every Nth frame by SIFT.")] = None,
    threshold: Annotated[
        float | None, Option(help="Paper preset and other methods: a share of each frame's maximum.")
    ] = None,
) -> None: ...


def segment_options(
    method: Annotated[str | None, Option(help="pcp, godec, mog2 or knn.")] = None,
    masks: Annotated[bool, Option(help="Write one mask for each frame to masks/.")] = True,
    objects: Annotated[bool, Option("--objects", help="Write objects.csv and tracks.csv.")] = False,
    background: Annotated[bool, Option("--background", help="Write the clean background and its model.")] = False,
    model: Annotated[Path | None, Option(help="Use this background.npz, frozen.")] = None,
    sensitivity: Annotated[float | None, Option(help="2 finds objects of half the contrast.")] = None,
    max_speed: Annotated[float | None, Option(help="For linking objects, in pixels a frame.")] = None,
    span: Annotated[int | None, Option(help="The frames that one background is drawn from.")] = None,
    rank: Annotated[int | None, Option(help="Basis images in the background.")] = None,
    motion: Annotated[str | None, Option(help="'none', 'translation', 'affine' or 'homography'.")] = None,
    norm: Annotated[str | None, Option(help="Of the tree's groups: 'l2' or 'max'.")] = None,
    shadows: Annotated[bool | None, Option(help="Take soft shadows for background.")] = None,
) -> None: ...


def batch_options(
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Of a Dask scheduler.")] = None,
    workers: Annotated[int | None, Option(help="Local processes. By default, one for each core.")] = None,
) -> None: ...
