"""The commands' options, in groups. Their names, meanings and defaults come from the classes of options."""

from collections.abc import Callable
from dataclasses import Field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import click

Groups = dict[str, list[click.Option]]

PATH = click.Path(path_type=Path, readable=False)  # The job itself says what is wrong with a path.
_TYPES: dict[object, type] = {int: int, float: float, int | None: int, float | None: float}


class DiscreetGroup(click.Group):
    """Click repeats an argument that it does not expect, and that may be an address with a password."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            from sparsight.io.addresses import without_secrets

            if (message := without_secrets(error.format_message())) == error.format_message():
                raise
            raise click.UsageError(message, error.ctx) from None


class GroupedCommand(click.Command):
    """Its options are made when it is called for, so that the other commands start without the jobs' libraries."""

    def __init__(self, *arguments: Any, groups: Callable[[], Groups], **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._make_groups = groups

    @cached_property
    def _groups(self) -> Groups:
        return self._make_groups()

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*super().get_params(ctx), *(each for group in self._groups.values() for each in group)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        own = [each for each in super().get_params(ctx) if isinstance(each, click.Option)]
        for title, options in (self._groups | {"Other": own}).items():
            with formatter.section(title):
                formatter.write_dl([record for each in options if (record := each.get_help_record(ctx))])


def plain(*names: str, meaning: str, shown: str, **settings: Any) -> click.Option:
    return click.Option(names, help=f"{meaning} [default: {shown}]", **settings)


def options_of(*kinds: Any) -> list[click.Option]:
    """Each is None unless it is given, so that the preset decides."""
    return [_option(each) for kind in kinds for each in fields(kind) if each.metadata["about"].flag is not None]


def _option(field: Field[Any]) -> click.Option:
    about, default = field.metadata["about"], field.default
    flag, _, value = (about.flag or f"--{field.name.replace('_', '-')}").partition(" ")
    settings: dict[str, Any] = {"type": _TYPES.get(field.type, str), "metavar": value or None}
    shown = about.unset if default in (None, ()) else f"{default:g}" if isinstance(default, float) else str(default)
    if isinstance(default, bool):
        flag, shown = f"{flag}/--no-{flag[2:]}" if default else flag, "on" if default else "off"
        settings = {"is_flag": True, "default": None}
    elif value:
        settings |= {"multiple": True, "callback": lambda _context, _option, values: list(values) or None}
    elif about.choices and isinstance(default, str):
        settings["metavar"] = f"[{'|'.join(about.choices)}]"
    return plain(flag, field.name, meaning=about.meaning, shown=shown, **settings)


def output_option(**settings: Any) -> click.Option:
    return click.Option(["--output", "-o"], type=PATH, help="The folder for the result.", **settings)


def job_groups(job: str) -> Groups:
    from sparsight.counting.query import Query
    from sparsight.detection.options import DetectOptions
    from sparsight.io.frames import Reading
    from sparsight.runs.outputs import DetectOutputs, FolderOptions, SegmentOutputs
    from sparsight.runs.plan import PlanOptions
    from sparsight.segmentation.options import SegmentOptions

    outputs, method = (DetectOutputs, DetectOptions) if job == "detect" else (SegmentOutputs, SegmentOptions)
    model = plain("--model", type=PATH, meaning="Use this background.npz, frozen.", shown="fit one")
    chosen = [*options_of(PlanOptions, method), *[model] * (job == "segment")]
    machine = [each for each in chosen if each.name in ("threads", "memory")]
    return {
        "Output": [output_option(required=True), *options_of(outputs)],
        "Input": options_of(Reading),
        "Method": [each for each in chosen if each not in machine],
        "Counting": options_of(Query),
        "Running": [*options_of(FolderOptions), *machine],
    }


def batch_groups(job: str) -> Groups:
    return job_groups(job) | {
        "Workers": [
            plain(
                "--workers",
                type=int,
                meaning="Local processes, of one thread unless --threads is given.",
                shown="one for each core",
            ),
            plain("--scheduler", metavar="ADDRESS", meaning="Of a Dask scheduler.", shown="none"),
        ]
    }


def watch_groups(job: str) -> Groups:
    from sparsight.counting.query import Query
    from sparsight.runs.detection import LiveDetectPlan
    from sparsight.runs.outputs import WatchOutputs
    from sparsight.runs.segmentation import LiveSegmentPlan

    plan = (LiveDetectPlan if job == "detect" else LiveSegmentPlan).resolve(None, {})
    model = plain("--model", type=PATH, meaning="Start from this background.npz.", shown="the first frame")
    mqtt = plain("--mqtt", metavar="URL", meaning="Also publish to mqtt[s]://HOST[:PORT][/TOPIC].", shown="none")
    method = [each for each in options_of(type(plan.options)) if each.name in plan.acting() - {"method"}]
    return {
        "Output": [
            mqtt,
            plain("--output", "-o", type=PATH, meaning="Keep a result here.", shown="none"),
            *options_of(WatchOutputs),
        ],
        "Method": [*method, *[model] * (job == "segment")],
        "Counting": options_of(Query),
    }


def count_groups() -> Groups:
    from sparsight.counting.query import Query
    from sparsight.runs.outputs import Extras

    return {"Counting": options_of(Query), "Output": options_of(Extras)}
