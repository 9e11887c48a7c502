"""A plan: a job's options, resolved once from the preset and the keywords, and the stages that they call for."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Self

from sparsight.base.arrays import Array
from sparsight.base.errors import require, require_choice
from sparsight.base.options import (
    MemoryOptions,
    Options,
    changes,
    given_for,
    names_of,
    option,
    parse_parameters,
    pick,
    with_parameters,
)
from sparsight.base.stage import Stage, Workshop
from sparsight.base.threads import resolve_threads
from sparsight.io.frames import Reading, open_frames
from sparsight.io.source import FrameSource

Stages = list[Stage[Any, Any]]

_LIBRARY_BYTES = 0.25e9


@dataclass(frozen=True, kw_only=True)
class PlanOptions(Options):
    preset: str = option("default", "Paper is the method as it was published.", choices=("default", "paper"))
    parameters: Mapping[str, Any] | None = option(
        None, "Any option by name, or a parameter of a comparison method.", flag="--set NAME=VALUE"
    )
    threads: int | None = option(None, "The most threads. Results do not depend on it.", unset="all cores")


@dataclass(frozen=True)
class Plan[JobOptions: MemoryOptions](ABC):
    options: JobOptions
    preset: str = "default"
    method: Any = None  # A comparison method, with its parameters.
    threads: int = 1
    reading: Reading = Reading()  # noqa: RUF009 - it is frozen.

    job: ClassVar[str]
    presets: ClassVar[Mapping[str, Any]]
    methods: ClassVar[Mapping[str, Any]]
    is_grey: ClassVar[bool]
    working_bytes: ClassVar[tuple[int, int]]  # For each value of a frame, outside the store: in all, and in a thread.

    @abstractmethod
    def stages(self, source: FrameSource, shop: Workshop) -> Stages: ...

    @classmethod
    def resolve(cls, options: JobOptions | None, keywords: Mapping[str, Any], **more: Any) -> Self:
        """The preset, changed by the `options`, then by the keywords, and then by their `parameters`."""
        chosen = pick(PlanOptions, keywords)
        preset, parameters, method = cls.presets[chosen.preset], dict(chosen.parameters or {}), None
        kind = type(preset)
        require(options is None or isinstance(options, kind), f"options must be {kind.__name__}, not {options!r}")
        given = (changes(options) if options else {}) | given_for(kind, keywords)
        name = given["method"] = parameters.pop("method", given.get("method", preset.method))
        require_choice("method", name, (preset.method, *cls.methods))
        if name == preset.method:
            given |= parse_parameters(preset, parameters, name)
        else:
            require(chosen.preset == "default", f"{name} has no {chosen.preset} preset; give one or the other")
            method = with_parameters(cls.methods[name], parameters, name)
        resolved, threads = replace(preset, **given), resolve_threads(chosen.threads)
        plan = cls(resolved, chosen.preset, method, threads, pick(Reading, keywords), **more)
        idle = sorted(changes(resolved, preset).keys() - (plan.acting() - resolved.idle()))
        require(
            not idle,
            f"{', '.join(idle)} would do nothing in {plan.describe()}; leave {'them' if idle[1:] else 'it'} out",
        )
        return plan

    def acting(self) -> set[str]:
        """The options that the plan or one of its stages reads."""
        stages = self.stages(open_frames([]), Workshop())
        return names_of(MemoryOptions, *(kind for stage in stages for kind in stage.reads)) | {"method"}

    def describe(self) -> str:
        return f"{self.job} with " + (vars(self.options)["method"] if self.method else f"the {self.preset} preset")

    def record(self) -> dict[str, Any]:
        """For run.json."""
        parameters = {"parameters": asdict(self.method)} if self.method else {}
        return {"preset": self.preset, "threads": self.threads, **asdict(self.options), **parameters}

    def equip(self, shop: Workshop, pixels: Array) -> None:
        """Shares the memory out between the threads and the store, once the frames' size is known."""
        (common, each), limit = (size * pixels.size for size in self.working_bytes), self.options.memory
        room, (height, width) = limit * 1e9 - _LIBRARY_BYTES - common - each, pixels.shape[:2]
        require(
            room >= 0,
            f"frames of {width}x{height} need {limit - room / 1e9 + 0.05:.1f} GB, not {limit:g}; raise --memory",
        )
        # At least half the room stays with the store.
        shop.workers.threads = min(self.threads, 1 + int(room / 2 // each))
        shop.store.room = room - (shop.workers.threads - 1) * each
