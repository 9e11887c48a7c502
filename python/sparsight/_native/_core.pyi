from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.floating[Any]]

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
