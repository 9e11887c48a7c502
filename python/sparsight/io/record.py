"""What every job records about a run."""

from dataclasses import dataclass, field
from typing import Any

from sparsight.base.version import build_info


@dataclass
class RunRecord:
    """What run.json says of any run.

    Attributes:
        job: "detect", "segment", "compare", "batch" or "demo".
        input: The footage's name.
        options: Every option, resolved from the preset and the keywords.
        frames: How many were analysed.
        width: Of a frame, in pixels.
        height: The same.
        timings: Seconds of wall time by stage.
        warnings: What the user should know.
        paths: The input, absolute, if it is files.
        reading: The keywords that it was opened with.
        stages: The names of the stages that ran, in order.
        version: Of Sparsight.
        transform: As `build_info` gives it.
        instruction_level: The same.
    """

    job: str
    input: str
    options: dict[str, Any]
    frames: int = 0
    width: int = 0
    height: int = 0
    timings: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    reading: dict[str, Any] = field(default_factory=dict)
    stages: list[str] = field(default_factory=list)
    version: str = field(default_factory=lambda: build_info().version)
    transform: str = field(default_factory=lambda: build_info().transform)
    instruction_level: str = field(default_factory=lambda: build_info().instruction_level)
