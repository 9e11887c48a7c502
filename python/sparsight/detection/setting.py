"""What the stages of one run of `detect` share."""

from collections.abc import Collection
from dataclasses import dataclass

from sparsight.detection.options import DetectOptions
from sparsight.run import Stopwatch
from sparsight.threads import Workers


@dataclass(frozen=True)
class Setting:
    options: DetectOptions
    images: Collection[str]
    workers: Workers
    stopwatch: Stopwatch
    warnings: list[str]

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
