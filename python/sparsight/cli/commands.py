"""The commands. Each imports what it needs when it runs, so that --help is instant."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sparsight.cli import shared
from sparsight.cli.printing import print_counts, print_json, print_run, print_scores, print_warnings, progress_bar
from sparsight.errors import require
from sparsight.methods import parse_assignments

_INPUT_HELP = "INPUT is a video, a folder or glob of images, or a stack. Several are joined."


def _print_version(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from sparsight.version import build_info

        print("sparsight {} (transform: {}, instructions: {})".format(*build_info()))
        context.exit()


@click.group()
@shared.flag(
    "--version", callback=_print_version, is_eager=True, expose_value=False, help="Show the version and the build."
)
def app() -> None:
    """Finds what moves in a video, with no training and no tuning."""


@app.command()
@shared.output_folder(default="sparsight-demo", show_default=True)
@shared.overwrite_option
def demo(output: Path, overwrite: bool) -> None:
    """Run on generated footage, and leave a picture and a video."""
    from sparsight.demo import run_demo

    with progress_bar() as progress:
        scores = run_demo(output, overwrite, progress)
    for job, score in scores.items():
        print(f"{job}: see {output / job}.png and {output / job}.mp4")
        print_scores(score)


@app.command(epilog=_INPUT_HELP)
@shared.detect_options
def detect(source: list[str], output: Path, **options: Any) -> None:
    """Find point-like moving targets in infrared footage."""
    from sparsight.detection.job import detect_to_folder

    _run_job(detect_to_folder, source, output, options)


@app.command(epilog=_INPUT_HELP)
@shared.segment_options
def segment(source: list[str], output: Path, **options: Any) -> None:
    """Find the foreground in ordinary or thermal video."""
    from sparsight.segmentation.job import segment_to_folder

    _run_job(segment_to_folder, source, output, options)


def _run_job(job: Callable[..., dict[str, Any]], source: list[str], output: Path, options: dict[str, Any]) -> None:
    options["parameters"] = parse_assignments(options["parameters"] or [])
    with progress_bar() as progress:
        record = job(source, output, progress=progress, **options)
    print_run(record, output)


@app.command()
@shared.result_folder
@shared.query_options
def count(result: Path, **options: Any) -> None:
    """Count again, with other lines or filters, from a finished result."""
    from sparsight.io.results import read_record
    from sparsight.tracking.folder import count

    count(result, **{name: value for name, value in options.items() if value is not None})
    print_counts(read_record(result))


@app.command()
@shared.result_folder
@click.argument("truth", type=shared.PATH)
@shared.flag("--json", "as_json", help="Print one JSON object.")
def evaluate(result: Path, truth: Path, as_json: bool) -> None:
    """Score a result against the truth.

    TRUTH is a file of labels, a folder of masks, or a sequence's folder.
    """
    from sparsight.evaluation.folder import evaluate

    scores = evaluate(result, truth)
    if as_json:
        print_json(scores)
    else:
        print_scores(scores)


@app.command()
@click.argument("dataset", type=shared.PATH)
@shared.output_folder(required=True)
@click.option("--methods", metavar="A,B,...", help="Such as default,paper,tophat,ipi:step=20.")
@shared.repeated("--results", metavar="NAME=FOLDER", help="Another tool's score maps or masks.")
@shared.whole("--every", default=1, help="Score every Nth frame only.")
@shared.threads_option
@shared.overwrite_option
def compare(
    dataset: Path,
    output: Path,
    methods: str | None,
    results: list[str] | None,
    every: int,
    threads: int | None,
    overwrite: bool,
) -> None:
    """Run methods over labelled footage.

    DATASET is a sequence, or a tree of them. The result is tables, curves and a page.
    """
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


@app.group("batch")
def batch_app() -> None:
    """Run a job on many recordings, one for each INPUT."""


@batch_app.command("detect")
@shared.batch_options
@shared.detect_options
def batch_detect(source: list[str], output: Path, **options: Any) -> None:
    """Run detect on each recording."""
    _run_batch("detect", source, output, options)


@batch_app.command("segment")
@shared.batch_options
@shared.segment_options
def batch_segment(source: list[str], output: Path, **options: Any) -> None:
    """Run segment on each recording."""
    _run_batch("segment", source, output, options)


def _run_batch(job: str, inputs: list[str], output: Path, options: dict[str, Any]) -> None:
    from sparsight.batches import batch

    options["parameters"] = parse_assignments(options["parameters"] or [])
    with progress_bar("parts") as progress:
        failed = [row for row in batch(job, inputs, output, progress=progress, **options) if row.status != "done"]
    print_warnings(row.message for row in failed)
    require(not failed, f"{len(failed)} of {len(inputs)} recordings failed; see {output / 'batch.csv'}")
    print(f"{len(inputs)} recordings are done; see {output / 'batch.csv'}")
