from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.floating[Any]]
_Indices = NDArray[np.int32]
_Rows = NDArray[np.void]
_Scale = tuple[_Floats, _Floats, _Floats | None]

def transform_name() -> str: ...
def instruction_level() -> str: ...

class Sign:
    __members__: ClassVar[dict[str, Sign]]

class RpcaOptions:
    @staticmethod
    def paper() -> RpcaOptions: ...

def solve_rpca(
    x: _Floats, weights: _Floats | None, missing: NDArray[np.bool_] | None, options: RpcaOptions, threads: int
) -> tuple[_Floats, _Floats, int, bool, float]: ...
def transform_tubes(x: _Floats, inverse: bool, threads: int) -> _Floats: ...
def psvt(x: _Floats, threshold: float, protected_rank: int, threads: int) -> _Floats: ...
def t_svd(x: _Floats, threads: int) -> tuple[_Floats, _Floats, _Floats]: ...
def partial_nuclear_norm(x: _Floats, protected_rank: int, threads: int) -> float: ...

class Motion:
    __members__: ClassVar[dict[str, Motion]]

def align(
    points: _Floats, image: _Floats, motion: Motion, start: list[float], max_iterations: int
) -> tuple[list[float], float, float]: ...

class GroupNorm:
    __members__: ClassVar[dict[str, GroupNorm]]

def tree_prox(
    values: _Floats, parents: _Indices, owners: _Indices, groups: _Floats, leaves: _Floats, norm: GroupNorm, /
) -> _Floats: ...
def slic_labels(colour: _Floats, step: float, compactness: float, iterations: int, least_size: int, /) -> _Indices: ...
def slic(
    colour: _Floats, wanted: NDArray[np.bool_], step: float, compactness: float, iterations: int, /
) -> tuple[_Indices, _Indices]: ...
def divide(
    colour: _Floats,
    wanted: NDArray[np.bool_],
    pixels: _Indices,
    starts: _Indices,
    compactness: float,
    iterations: int,
    /,
) -> tuple[_Indices, _Indices, _Indices]: ...
def to_planes(pixels: NDArray[Any], count: int, gain: float, offset: float, /) -> _Floats: ...
def fit_coefficients(design: _Floats, target: _Floats, /) -> tuple[_Floats, float]: ...
def match_light(image: _Floats, base: _Floats) -> None: ...
def remove_stripes(remainder: _Floats, seen: NDArray[np.uint8], limit: float) -> None: ...
def region_strengths(
    frame: _Floats, background: _Floats, noise: _Floats, labels: NDArray[Any], count: int, /
) -> _Floats: ...
def weigh_evidence(frame: _Floats, background: _Floats, noise: _Floats, shadows: bool, outline: bool, /) -> _Floats: ...
def temporal_quantiles(
    stack: _Floats, minus: _Floats | None, shares: Sequence[float], least_count: int, magnitudes: bool, /
) -> _Floats: ...

SUM_REACH: int
CLEAR_SCORE: float
CANDIDATE: np.dtype[np.void]

class TargetJudge:
    def __init__(self, sensitivity: float, width: int, height: int, /) -> None: ...

class Tracker:
    def __init__(
        self,
        max_speed: float,
        max_gap: int,
        confirm: float,
        max_path: int,
        delay: int,
        width: int,
        height: int,
        rarity: float | None,
        /,
    ) -> None: ...
    def push(self, frame: int, candidates: _Rows, camera: list[float], slack: float, is_cut: bool, /) -> None: ...
    def is_due(self) -> bool: ...
    def release(self, judge: TargetJudge | Callable[[_Rows], tuple[bool, float, int]], /) -> _Rows: ...

def resample(source: _Floats, to_source: list[float], margin: float, result: _Floats) -> None: ...
def noise_scale(response: _Floats, noise: _Floats, /) -> float: ...
def sum_along_velocities(responses: _Floats, middle: int, noise: _Floats, /) -> _Floats: ...
def find_objects(
    remainder: _Floats, held_out: _Floats | None, scales: Sequence[_Scale], sums: _Scale | None, threshold: float, /
) -> tuple[_Rows, _Indices]: ...
