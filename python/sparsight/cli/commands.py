"""The commands. Each imports what it needs when it runs, so that --help is instant."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sparsight.cli.printing import print_json, print_run, print_scores, print_warnings, progress_bar
from sparsight.methods import parse_assignments

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

Input = Annotated[str, Argument(metavar="INPUT", help="A video, a folder or quoted glob of images, or a stack.")]
Output = Annotated[Path, Option("--output", "-o", help="The folder for the result.")]
Preset = Annotated[str, Option(help="'default' or 'paper'.")]
Threads = Annotated[int | None, Option(help="By default, all cores.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier result in the folder.")]
Parameters = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="A parameter of the method.")]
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
    method: Annotated[str | None, Option(help="tophat, lcm, mpcm, ipi, pstnn, tcf, stlcf or mslstipt.")] = None,
    parameters: Parameters = None,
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
    threshold: Annotated[
        float | None, Option(help="Paper preset and other methods: a share of each frame's maximum.")
    ] = None,
) -> None:
    """Find point-like moving targets in infrared footage."""
    arguments = {**locals(), "parameters": parse_assignments(parameters or [])}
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
    method: Annotated[str | None, Option(help="pcp, godec, mog2 or knn.")] = None,
    parameters: Parameters = None,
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
    arguments = {**locals(), "parameters": parse_assignments(parameters or [])}
    from sparsight.segmentation.job import segment_to_folder

    with progress_bar() as progress:
        run = segment_to_folder(**arguments, progress=progress)
    print_run(run, output)


@app.command()
def evaluate(
    result: Annotated[Path, Argument(metavar="OUT", help="A result folder.")],
    truth: Annotated[Path, Argument(metavar="TRUTH", help="Labels, a folder of masks, or a sequence's folder.")],
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score a result against the truth."""
    from sparsight.evaluation.folder import evaluate

    scores = evaluate(result, truth)
    if as_json:
        print_json(scores)
    else:
        print_scores(scores)


@app.command()
def compare(
    dataset: Annotated[Path, Argument(metavar="DATASET", help="A labelled sequence, or a tree of them.")],
    output: Output,
    methods: Annotated[str | None, Option(metavar="A,B,...", help="Such as default,paper,tophat,ipi:step=20.")] = None,
    results: Annotated[
        list[str] | None, Option(metavar="NAME=FOLDER", help="Another tool's score maps or masks.")
    ] = None,
    every: Annotated[int, Option(help="Score every Nth frame only.")] = 1,
    threads: Threads = None,
    overwrite: Overwrite = False,
) -> None:
    """Run methods over labelled footage, and write tables, curves and a page."""
    from sparsight.evaluation.entrants import Entry
    from sparsight.evaluation.report import compare_to_folder, summary_tables

    entries: dict[str, Entry] = {name.strip(): name.strip() for name in (methods or "").split(",") if name.strip()}
    entries |= {name: Path(folder) for name, folder in parse_assignments(results or []).items()}
    with progress_bar("runs") as progress:
        comparison = compare_to_folder(
            dataset, output, entries or None, overwrite=overwrite, every=every, threads=threads, progress=progress
        )
    print_warnings(comparison.warnings)
    print(*(table.markdown() for table in summary_tables(comparison)), f"See {output / 'report.html'}", sep="")
