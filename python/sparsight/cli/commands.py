"""The commands. Each imports what it needs when it runs, so that `sparsight --help` is instant."""

import threading
from functools import partial
from pathlib import Path
from typing import Any

import click

from sparsight.base.errors import require
from sparsight.base.options import parse_assignments
from sparsight.cli.options import (
    PATH,
    DiscreetGroup,
    GroupedCommand,
    batch_groups,
    count_groups,
    job_groups,
    watch_groups,
)
from sparsight.cli.printing import print_counts, print_json, print_run, print_scores, print_warnings, progress_bar

_INPUT = "INPUT is a video, a folder or glob of images, or a stack."
_SOURCE = "SOURCE is an RTSP or HTTP address, a camera device, a named pipe, -, or a file to play at its own rate."
_AREA = "An AREA is two corners, a polygon X1,Y1,X2,Y2,X3,Y3,... or a mask image. Lines and areas may be repeated."

_inputs = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
_result = click.argument("result", metavar="OUT", type=PATH)
_output = partial(click.option, "--output", "-o", type=PATH, help="The folder for the result.")
_overwrite = click.option("--overwrite", is_flag=True, help="Replace an earlier result in the folder. [default: off]")


def _print_version(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from sparsight.base.version import build_info

        print("sparsight {} (transform: {}, instructions: {})".format(*build_info()))
        context.exit()


def _keywords(options: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value is not None}
    return given | ({"parameters": parse_assignments(given["parameters"])} if "parameters" in given else {})


@click.group(cls=DiscreetGroup)
@click.option(
    "--version",
    is_flag=True,
    callback=_print_version,
    is_eager=True,
    expose_value=False,
    help="Show the version and the build.",
)
def app() -> None:
    """Finds what moves in a video, with no training and no tuning."""


@app.command()
@_output(default="sparsight-demo", show_default=True)
@_overwrite
def demo(output: Path, overwrite: bool) -> None:
    """Run on generated footage, and leave a picture and a video."""
    from sparsight.runs.demo import run_demo

    with progress_bar() as progress:
        scores = run_demo(output, overwrite, progress)
    for job, score in scores.items():
        print(f"{job}: see {output / job}.png and {output / job}.mp4")
        print_scores(score)


@app.command(cls=GroupedCommand, groups=partial(job_groups, "detect"), epilog=f"{_INPUT} Several are joined. {_AREA}")
@_inputs
def detect(inputs: list[str], output: Path, **options: Any) -> None:
    """Find point-like moving targets in infrared footage."""
    from sparsight.api import detect_to_folder

    with progress_bar() as progress:
        result = detect_to_folder(inputs, output, progress=progress, **_keywords(options))
    print_run(result, output)


@app.command(cls=GroupedCommand, groups=partial(job_groups, "segment"), epilog=f"{_INPUT} Several are joined. {_AREA}")
@_inputs
def segment(inputs: list[str], output: Path, **options: Any) -> None:
    """Find the foreground in ordinary or thermal video."""
    from sparsight.api import segment_to_folder

    with progress_bar() as progress:
        result = segment_to_folder(inputs, output, progress=progress, **_keywords(options))
    print_run(result, output)


@app.command(cls=GroupedCommand, groups=count_groups, epilog=_AREA)
@_result
def count(result: Path, **options: Any) -> None:
    """Count again, with other lines or filters, from a finished result."""
    from sparsight.api import FolderResult, count

    count(result, **_keywords(options))
    print_counts(FolderResult(result))


@app.command()
@_result
@click.option("--footage", multiple=True, metavar="INPUT", help="Where it is now. [default: where it was]")
@click.option("--port", default=0, type=click.IntRange(0, 65535), help="On 127.0.0.1. [default: any free one]")
@click.option("--browser/--no-browser", default=True, help="Open the page. [default: on]")
def review(result: Path, footage: list[str], port: int, browser: bool) -> None:
    """Check and correct a result in a browser, and draw its lines."""
    from sparsight.api import FolderResult
    from sparsight.runs.reviewing import serve_review

    def announce(address: str, warnings: list[str]) -> None:
        print_warnings(warnings)
        print(f"The review is at {address}\nEach change is saved at once. Ctrl-C ends it.", flush=True)
        if browser:
            threading.Thread(target=click.launch, args=[address], daemon=True).start()

    serve_review(result, footage, port, announce)
    print_counts(FolderResult(result))


@app.command()
@_result
@click.argument("truth", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object. [default: off]")
def evaluate(result: Path, truth: Path, as_json: bool) -> None:
    """Score a result against the truth.

    TRUTH is a file of labels, MOTChallenge's gt.txt, a folder of masks, or a sequence's folder.
    """
    from sparsight.evaluation.evaluate import evaluate

    (print_json if as_json else print_scores)(evaluate(result, truth))


@app.command()
@click.argument("dataset", type=PATH)
@_output(required=True)
@click.option("--methods", metavar="A,B,...", help="Such as paper,ipi:step=20. [default: all but ipi and mslstipt]")
@click.option("--results", multiple=True, metavar="NAME=FOLDER", help="Another tool's results. [default: none]")
@click.option(
    "--decide", multiple=True, metavar="NAME=RULE", help="A share, above:LEVEL, best or tracks. [default: its own]"
)
@click.option("--every", default=1, show_default=True, help="Score every Nth frame only.")
@click.option("--threads", type=int, help="The most threads. [default: all cores]")
@_overwrite
def compare(
    dataset: Path, output: Path, methods: str | None, results: list[str], decide: list[str], **options: Any
) -> None:
    """Run methods over labelled footage.

    DATASET is a sequence, or a tree of them. The result is tables, curves and a page.
    """
    from sparsight.evaluation.report import summary_tables
    from sparsight.runs.compare import compare_to_folder
    from sparsight.runs.entrants import Entry

    entries: dict[str, Entry] = {name.strip(): name.strip() for name in (methods or "").split(",") if name.strip()}
    entries |= {name: Path(folder) for name, folder in parse_assignments(results).items()}
    with progress_bar("runs") as progress:
        comparison = compare_to_folder(
            dataset, output, entries or None, decide=parse_assignments(decide), progress=progress, **options
        )
    print_warnings(comparison.warnings)
    print(*(table.markdown() for table in summary_tables(comparison)), f"See {output / 'report.html'}", sep="")


@app.group("batch")
def batch_app() -> None:
    """Run a job on many recordings, one for each INPUT."""


def _run_batch(job: str, inputs: list[str], output: Path, **options: Any) -> None:
    from sparsight.api import batch

    with progress_bar("parts") as progress:
        rows = batch(job, inputs, output, progress=progress, **_keywords(options))
    failed = [row for row in rows if row.status != "done"]
    print_warnings(row.message for row in failed)
    require(not failed, f"{len(failed)} of {len(inputs)} recordings failed; see {output / 'batch.csv'}")
    print(f"{len(inputs)} recordings are done; see {output / 'batch.csv'}")


@app.group("watch")
def watch_app() -> None:
    """Run a job on a live camera, and print each event as a line of JSON."""


def _run_watch(job: str, source: str, output: Path | None, mqtt: str | None, **options: Any) -> None:
    from sparsight.cli.watching import print_events

    print_events(job, source, output, mqtt, _keywords(options))


for _job in ("detect", "segment"):
    watch_app.command(
        _job,
        GroupedCommand,
        groups=partial(watch_groups, _job),
        help=f"Run {_job} from past frames alone, until Ctrl-C.",
        epilog=f"{_SOURCE} {_AREA}",
    )(click.argument("source")(partial(_run_watch, _job)))
    batch_app.command(
        _job,
        GroupedCommand,
        groups=partial(batch_groups, _job),
        help=f"Run {_job} on each recording.",
        epilog=f"{_INPUT} {_AREA}",
    )(_inputs(partial(_run_batch, _job)))
