"""DECOLOR (Zhou, Yang and Yu 2013): a low-rank fit outside the mask, and a minimum cut for the mask, in turn."""

from dataclasses import dataclass

import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Floats, Mask
from sparsight.base.threads import Workers
from sparsight.baselines.batched import Batched, centred
from sparsight.numerics.tensor import psvt

_ROUNDS, _TOLERANCE = 20, 1e-4
_FOREGROUND, _PAIR = 10, 50  # Whole costs for the cut. The objective is those times beta / 10.
_TRIMMED, _SAMPLES = 0.005, 100_000


@dataclass(frozen=True)
class Decolor(Batched):
    frames: int = 40
    shrink: int = 2

    def separate(self, images: Floats, workers: Workers) -> tuple[Floats, Mask]:
        data, restore = centred(images)
        spread, mask, background = float(data[0].std()), np.zeros(data.shape, bool), data
        alpha, beta, sigma, energy = float(_singular_values(data)[:2][-1]), spread**2 / 2, 0.0, np.inf
        for _ in range(_ROUNDS * (spread > 0)):
            background, alpha, nuclear = _fit(data, mask, background, alpha, workers.threads)
            errors, was_empty = data - background, np.count_nonzero(mask) < data[0].size / 1e4
            if abs((now := _trimmed_deviation(errors, mask)) - sigma) > 0.01 * sigma:
                sigma = now
            beta = beta / 2 if was_empty else min(beta, max(beta / 2, 4.5 * sigma**2, (0.15 * spread) ** 2 / 2))
            costs = np.square(errors, out=errors)
            costs *= _FOREGROUND / 2 / beta
            # Past the cost of all its neighbours, more changes nothing.
            leans = np.minimum(costs, _FOREGROUND + 4 * _PAIR + 1).astype(np.int32) - _FOREGROUND
            mask = np.array(list(workers.map(lambda lean: core.cut_grid(lean, _PAIR), list(leans)))).view(bool)
            pairs = sum(np.count_nonzero(np.diff(mask, axis=axis)) for axis in (1, 2))
            costs[mask] = _FOREGROUND
            last, energy = energy, beta / _FOREGROUND * (float(costs.sum()) + _PAIR * pairs) + nuclear
            if np.count_nonzero(mask) > data[0].size / 1e4 and abs(energy - last) < _TOLERANCE * energy:
                break
        return restore(background), mask


def _fit(data: Floats, mask: Mask, background: Floats, alpha: float, threads: int) -> tuple[Floats, float, float]:
    """Alpha falls until the rank passes the root of the frames. It also returns alpha times the nuclear norm."""
    filled, hidden = data.reshape(len(data), -1).copy(), np.flatnonzero(mask)
    while True:
        last = np.inf
        for _ in range(_ROUNDS):
            filled.ravel()[hidden] = background.ravel()[hidden]
            background = np.ascontiguousarray(psvt(filled.T, alpha, threads=threads).T)
            rest = (filled - background).ravel()
            nuclear = float(background.ravel() @ rest)  # As each singular value has lost alpha.
            rest[hidden] = 0
            objective = nuclear + float(rest @ rest) ** 0.5 / 2
            if abs(objective - last) < _TOLERANCE * last or not len(hidden):
                break
            last = objective
        if np.count_nonzero(_singular_values(filled) > alpha) > len(data) ** 0.5 or alpha <= 1e-3:
            return background.reshape(data.shape), alpha, nuclear
        alpha *= 0.707


def _singular_values(images: Floats) -> Floats:
    rows = images.reshape(len(images), -1)
    return np.asarray(np.sqrt(np.linalg.eigvalsh((rows @ rows.T).astype(float))[::-1].clip(0)))


def _trimmed_deviation(errors: Floats, mask: Mask) -> float:
    step = (errors.size // _SAMPLES) | 1
    values = np.sort(errors.ravel()[::step][~mask.ravel()[::step]])
    cut = int(_TRIMMED * len(values))
    return float(values[cut : len(values) - cut].std()) if len(values) else 0
