"""The commands. Each imports what it needs when it runs, so that --help is instant."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sparsight.cli.printing import print_run, print_scores, progress_bar

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

Input = Annotated[str, Argument(metavar="INPUT", help="A video, a folder or quoted glob of images, or a stack.")]
Output = Annotated[Path, Option("--output", "-o", help="The folder for the result.")]
Preset = Annotated[str, Option(help="'default' or 'paper'.")]
Threads = Annotated[int | None, Option(help="By default, all cores.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier result in the folder.")]
Video = Annotated[bool, Option("--video", help="Write overlay.mp4.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        from sparsight.version import build_info

        print("sparsight {} (transform: {}, instructions: {})".format(*build_info()))
        raise typer.Exit


@app.callback()
def _sparsight(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version and the build.")
    ] = False,
) -> None:
    """Finds what moves in a video, with no training and no tuning."""


@app.command()
def demo(output: Output = Path("sparsight-demo"), overwrite: Overwrite = False) -> None:
    """Run on generated footage, and leave a picture and a video."""
    from sparsight.demo import run_demo

    with progress_bar() as progress:
        scores = run_demo(output, overwrite, progress)
    for job, score in scores.items():
        print(f"{job}: see {output / job}.png and {output / job}.mp4")
        print_scores(score)


@app.command()
def detect(
    source: Input,
    output: Output,
    preset: Preset = "default",
    threads: Threads = None,
    video: Video = False,
    masks: Annotated[bool, Option("--masks", help="Write the detections' pixels to masks/.")] = False,
    overwrite: Overwrite = False,
    scores: Annotated[bool, Option("--scores", help="Write float score maps to scores/.")] = False,
    sensitivity: Annotated[float | None, Option(help="2 finds targets of half the score.")] = None,
    polarity: Annotated[str | None, Option(help="'both', 'bright' or 'dark'.")] = None,
    max_speed: Annotated[float | None, Option(help="In pixels a frame over the ground.")] = None,
    span: Annotated[int | None, Option(help="The most frames that a background is drawn from.")] = None,
    window: Annotated[int | None, Option(help="Frames in one tensor.")] = None,
    band: Annotated[int | None, Option(help="Image rows in one tensor.")] = None,
    motion: Annotated[str | None, Option(help="'auto', 'translation', 'affine' or 'homography'.")] = None,
    sift_every: Annotated[int | None, Option(help="Match every Nth frame by SIFT.")] = None,
    threshold: Annotated[float | None, Option(help="Paper preset: a share of each frame's maximum.")] = None,
) -> None:
    """Find point-like moving targets in infrared footage."""
    arguments = dict(locals())
    from sparsight.detection.job import detect_to_folder

    with progress_bar() as progress:
        run = detect_to_folder(**arguments, progress=progress)
    print_run(run, output)


@app.command()
def segment(
    source: Input,
    output: Output,
    preset: Preset = "default",
    threads: Threads = None,
    video: Video = False,
    masks: Annotated[bool, Option(help="Write one mask for each frame to masks/.")] = True,
    objects: Annotated[bool, Option("--objects", help="Write objects.csv.")] = False,
    background: Annotated[bool, Option("--background", help="Write the clean background and its model.")] = False,
    overwrite: Overwrite = False,
    model: Annotated[Path | None, Option(help="Use this background.npz, frozen.")] = None,
    sensitivity: Annotated[float | None, Option(help="2 finds objects of half the contrast.")] = None,
    span: Annotated[int | None, Option(help="The frames that one background is drawn from.")] = None,
    rank: Annotated[int | None, Option(help="Basis images in the background.")] = None,
    motion: Annotated[str | None, Option(help="'none', 'translation', 'affine' or 'homography'.")] = None,
    norm: Annotated[str | None, Option(help="Of the tree's groups: 'l2' or 'max'.")] = None,
    shadows: Annotated[bool | None, Option(help="Take soft shadows for background.")] = None,
) -> None:
    """Find the foreground in ordinary or thermal video."""
    arguments = dict(locals())
    from sparsight.segmentation.job import segment_to_folder

    with progress_bar() as progress:
        run = segment_to_folder(**arguments, progress=progress)
    print_run(run, output)


@app.command()
def evaluate(
    result: Annotated[Path, Argument(metavar="OUT", help="A result folder.")],
    truth: Annotated[Path, Argument(metavar="TRUTH", help="A table of frame, x, y, or a folder with groundtruth/.")],
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score a result against the truth."""
    from sparsight.evaluation.folder import evaluate

    scores = evaluate(result, truth)
    if as_json:
        print(json.dumps(asdict(scores)))
    else:
        print_scores(scores)
