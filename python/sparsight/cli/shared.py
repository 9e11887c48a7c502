"""Options that several commands take."""

from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from typing import Any, TypeVar

import click
from click import option

Command = TypeVar("Command", bound=Callable[..., Any])


def _as_list(_context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    return list(values) or None


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    return lambda command: reduce(lambda made, add: add(made), reversed(options), command)


PATH = click.Path(path_type=Path, readable=False)  # The job itself says what is wrong with a path.
flag = partial(option, is_flag=True)
number, whole = partial(option, type=float), partial(option, type=int)
repeated = partial(option, multiple=True, callback=_as_list)

inputs = click.argument("source", metavar="INPUT...", nargs=-1, required=True, callback=_as_list)
result_folder = click.argument("result", metavar="OUT", type=PATH)
output_folder = partial(option, "--output", "-o", type=PATH, help="The folder for the result.")
threads_option = whole("--threads", help="By default, all cores.")
overwrite_option = flag("--overwrite", help="Replace an earlier result in the folder.")

job_options = _together(
    inputs,
    output_folder(required=True),
    option("--preset", default="default", help="'default' or 'paper'."),
    repeated("--set", "parameters", metavar="NAME=VALUE", help="A parameter of the method."),
    threads_option,
    flag("--video", help="Write overlay.mp4."),
    overwrite_option,
    flag("--resume", help="Go on with a run that was interrupted."),
    whole("--part", help="A long recording is taken in parts of about this many frames."),
    flag("--salvage", help="Use what can be read of damaged footage."),
    number("--memory", help="The limit, in gigabytes."),
    number("--fps", help="The frame rate, in place of any timestamps."),
    option("--start", help="Seconds (90), a time (1:30) or a frame (2700f)."),
    option("--end", help="The same; the frame there is left out."),
)

query_options = _together(
    repeated("--line", "lines", metavar="X1,Y1,X2,Y2", help="Count what crosses this line."),
    repeated("--zone", "zones", metavar="AREA", help="Count what enters and leaves it."),
    repeated("--include", metavar="AREA", help="Two corners, a polygon X1,Y1,X2,Y2,... or a mask image."),
    repeated("--exclude", metavar="AREA", help="Leave this out."),
    number("--min-area", help="Of a track, in pixels."),
    number("--max-area"),
    number("--slowest", help="A track's mean speed, in pixels a frame."),
    number("--fastest"),
    number("--min-duration", help="In seconds; in frames if the input has no times."),
    number("--max-duration"),
    number("--interval", help="Of the totals, in the same unit."),
    option("--clock", help="When the recording began: '2027-06-01 21:30'."),
    flag("--report", help="Write report.html."),
    flag("--clips", help="Write a short video of each event."),
    flag("--mot", help="Write the tracks in the MOTChallenge format."),
)

detect_options = _together(
    job_options,
    option("--method", help="tophat, lcm, mpcm, ipi, pstnn, tcf, stlcf or mslstipt."),
    flag("--masks", help="Write the detections' pixels to masks/."),
    flag("--scores", help="Write float score maps to scores/."),
    number("--sensitivity", help="2 finds targets of half the score."),
    option("--polarity", help="'both', 'bright' or 'dark'."),
    number("--max-speed", help="In pixels a frame over the ground."),
    whole("--span", help="The most frames that a background is drawn from."),
    whole("--window", help="Frames in one tensor."),
    whole("--band", help="Image rows in one tensor."),
    option("--motion", help="'auto', 'translation', 'affine' or 'homography'."),
    whole("--sift-every", help="Match every Nth frame by SIFT."),
    number("--threshold", help="Paper preset and other methods: a share of each frame's maximum."),
    query_options,
)

segment_options = _together(
    job_options,
    option("--method", help="pcp, godec, mog2 or knn."),
    option("--masks/--no-masks", default=True, help="Write one mask for each frame to masks/, as by default."),
    flag("--objects", help="Write objects.csv and tracks.csv."),
    flag("--background", help="Write the clean background and its model."),
    option("--model", type=PATH, help="Use this background.npz, frozen."),
    number("--sensitivity", help="2 finds objects of half the contrast."),
    number("--max-speed", help="For linking objects, in pixels a frame."),
    whole("--span", help="The frames that one background is drawn from."),
    whole("--rank", help="Basis images in the background."),
    option("--motion", help="'none', 'translation', 'affine' or 'homography'."),
    option("--norm", help="Of the tree's groups: 'l2' or 'max'."),
    option("--shadows/--no-shadows", default=None, help="Take soft shadows for background."),
    query_options,
)

batch_options = _together(
    option("--scheduler", metavar="ADDRESS", help="Of a Dask scheduler."),
    whole("--workers", help="Local processes. By default, one for each core."),
)
