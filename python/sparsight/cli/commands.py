"""The commands. Each imports what it needs when it runs, so that --help is instant."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from sparsight.cli.printing import print_counts, print_json, print_run, print_scores, print_warnings, progress_bar
from sparsight.cli.shared import (
    Inputs,
    Output,
    Overwrite,
    Threads,
    batch_options,
    detect_options,
    job_options,
    query_options,
    segment_options,
    taking,
)
from sparsight.errors import require
from sparsight.methods import parse_assignments

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


batch_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Run a job on many recordings.")
app.add_typer(batch_app, name="batch")
Recordings = Annotated[list[str], Argument(metavar="INPUT...", help="Each is a recording of its own.")]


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
@taking(job_options, detect_options, query_options)
def detect(source: Inputs, output: Output, **options: Any) -> None:
    """Find point-like moving targets in infrared footage."""
    from sparsight.detection.job import detect_to_folder

    _run_job(detect_to_folder, source, output, options)


@app.command()
@taking(job_options, segment_options, query_options)
def segment(source: Inputs, output: Output, **options: Any) -> None:
    """Find the foreground in ordinary or thermal video."""
    from sparsight.segmentation.job import segment_to_folder

    _run_job(segment_to_folder, source, output, options)


def _run_job(job: Callable[..., dict[str, Any]], source: list[str], output: Path, options: dict[str, Any]) -> None:
    options["parameters"] = parse_assignments(options["parameters"] or [])
    with progress_bar() as progress:
        record = job(source, output, progress=progress, **options)
    print_run(record, output)


@app.command()
@taking(query_options)
def count(result: Annotated[Path, Argument(metavar="OUT", help="A result folder.")], **options: Any) -> None:
    """Count again, with other lines or filters, from a finished result."""
    from sparsight.io.results import read_record
    from sparsight.tracking.folder import count

    count(result, **{name: value for name, value in options.items() if value is not None})
    print_counts(read_record(result))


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


@batch_app.command("detect")
@taking(batch_options, job_options, detect_options, query_options)
def batch_detect(inputs: Recordings, output: Output, **options: Any) -> None:
    """Run detect on each recording."""
    _run_batch("detect", inputs, output, options)


@batch_app.command("segment")
@taking(batch_options, job_options, segment_options, query_options)
def batch_segment(inputs: Recordings, output: Output, **options: Any) -> None:
    """Run segment on each recording."""
    _run_batch("segment", inputs, output, options)


def _run_batch(job: str, inputs: list[str], output: Path, options: dict[str, Any]) -> None:
    from sparsight.batches import batch

    options["parameters"] = parse_assignments(options["parameters"] or [])
    with progress_bar("parts") as progress:
        failed = [row for row in batch(job, inputs, output, progress=progress, **options) if row.status != "done"]
    print_warnings(row.message for row in failed)
    require(not failed, f"{len(failed)} of {len(inputs)} recordings failed; see {output / 'batch.csv'}")
    print(f"{len(inputs)} recordings are done; see {output / 'batch.csv'}")
