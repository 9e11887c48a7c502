"""The background of one view: a few basis images, and the noise about them."""

import os
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.errors import InputError, require
from sparsight.base.lazy import lazy
from sparsight.base.levels import Levels, Picture
from sparsight.motion.geometry import Box
from sparsight.motion.pyramid import Pyramid

FORMAT_VERSION = 1
# Compression and the lens leave this much doubt, in luma and the two chromas, however still the pixel.
NOISE_FLOOR = np.array([4, 3, 3], np.float32)[:, None, None]
LIGHT_CELLS = 160  # Along the longer side.
LATTICE = 3  # Pixels between the points at which a frame is first tried.
_PROBES = 2000
_UNKNOWN = 1e4  # The variance of a place that too few samples show.
# How much the gain and the offset of the light usually change. They scale the fit's prior.
_USUAL_GAIN, _USUAL_OFFSET = 0.1, 10.0
_LARGEST_FIT_ERROR = 3.0


Part = tuple[slice, slice]  # Rows and columns.
WHOLE: Part = slice(None), slice(None)


class Lighting(NamedTuple):
    """One frame's background is weights . basis, plus the offset on its luma, times a coarse field of gain."""

    weights: Floats
    offset: float
    field: Array | None = None

    def on(self, basis: Floats, part: Part = WHOLE) -> Floats:
        rows, columns = range(basis.shape[2])[part[0]], range(basis.shape[3])[part[1]]
        light = self.weights.tolist(), self.offset, self.field
        return core.light_background(basis, *light, rows.start, columns.start, len(rows), len(columns))


def shrunk(planes: Floats, cells: int) -> Floats:
    """The luma, with at most so many cells along the longer side."""
    return core.shrink(
        planes[0], *(max(round(side * min(cells / max(planes.shape), 1)), 1) for side in planes.shape[1:])
    )


@dataclass(frozen=True, eq=False, repr=False)
class BackgroundModel:
    """The background of one view. `fit_background` makes it, and `save` and `load` keep it.

    Attributes:
        basis: (vectors, planes, H, W). The first is the background in its usual light.
        variance: (planes, H, W), about the basis.
        levels: The map from the footage's values to the planes.
        dtype: Of the footage.
        usual_quality: How well a frame that is in place matches the first basis image.
        shadow: The log of how much darker the scene's shadows make it. 0 if it has none, and None if that is not known.
        frame: Where one frame lies, if the images are of more ground than that. `framed` cuts them to it.
    """

    basis: Floats
    variance: Floats
    levels: Levels
    dtype: np.dtype
    usual_quality: float
    shadow: float | None = None
    frame: Box | None = None

    def __repr__(self) -> str:
        return f"<BackgroundModel of {self.shape[1]}x{self.shape[0]} {self.dtype}, {len(self.basis)} basis images>"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.basis.shape[2:]

    def image(self) -> Array:
        """The clean background, grey or RGB, in the footage's type."""
        return self.levels.to_pixels(self.basis[0], self.dtype)

    def on_canvas(self, frame: Box, is_known: Mask) -> BackgroundModel:
        return replace(self, frame=frame, variance=np.where(is_known, self.variance, np.float32(_UNKNOWN)))

    @property
    def framed(self) -> BackgroundModel:
        """Of a model on a canvas, the part that one frame shows."""
        return self._cut or self

    @lazy
    def _cut(self) -> BackgroundModel | None:
        """Never itself, as that cycle would keep it in memory."""
        if self.frame is None:
            return None
        part = ..., slice(self.frame.top, self.frame.bottom), slice(self.frame.left, self.frame.right)
        return replace(self, basis=self.basis[part].copy(), variance=self.variance[part].copy(), frame=None)

    def require_fits(self, pixels: Array, name: str) -> None:
        if (pixels.shape[:2], pixels.dtype) != (self.shape, self.dtype):
            given, own = (f"{each.shape[1]}x{each.shape[0]} {each.dtype}" for each in (pixels, self))
            raise InputError(f"{name} is {given}, but the background is of {own} footage; fit a new one")

    @lazy
    def noise(self) -> Floats:
        # Half from the neighbours, as a few dozen samples give a rough variance.
        noise = np.empty_like(self.variance)
        for plane, floor, out in zip(self.variance, NOISE_FLOOR.flat, noise, strict=False):
            cv2.GaussianBlur(plane, (0, 0), 2, out)
            cv2.sqrt(cv2.addWeighted(plane, 0.5, out, 0.5, float(floor) ** 2, out), out)
        return noise

    @lazy
    def reference(self) -> Pyramid:
        return Pyramid(self.basis[0, 0])

    @lazy
    def probes(self) -> Array:
        """The pixels on which a frame's light is fitted, spread evenly by the golden ratio."""
        size = self.basis[0, 0].size
        return np.unique((np.arange(_PROBES) * 0.6180339887498949 % 1 * size).astype(int))

    def at_probes(self, planes: Array) -> Array:
        return planes.reshape(*planes.shape[:-2], -1).take(self.probes, axis=-1)

    @lazy
    def probed_basis(self) -> Floats:
        return self.at_probes(self.basis)

    @lazy
    def _design(self) -> tuple[Floats, Floats, Floats]:
        basis, noise = self.probed_basis, self.at_probes(self.noise)
        offset = np.zeros_like(basis[:1])
        offset[0, 0] = _USUAL_OFFSET
        return np.concatenate([basis[:1] * np.float32(_USUAL_GAIN), basis[1:], offset]) / noise, basis[0], noise

    def usual_lighting(self) -> Lighting:
        return Lighting(np.eye(len(self.basis), dtype=np.float32)[0], 0.0)

    def fit_lighting(self, planes: Floats | Picture, seen: Mask | None) -> Lighting:
        """With the foreground as missing. If too little of the background shows, the light is taken to be as usual."""
        design, base, noise = self._design
        picture = planes if isinstance(planes, Picture) else Picture(planes)
        target = (picture.at(self.probes) - base) / noise
        if seen is not None and (visible := self.at_probes(seen)).any():
            design, target = design.compress(visible, axis=2), target.compress(visible, axis=1)
        values, error = core.fit_coefficients(design, target)
        if abs(values[-1]) > 1:
            # Less gain and more offset also flatten a background in patchy light, and so fit it a little better.
            plain, plain_error = core.fit_coefficients(design[:-1], target)
            values, error = (
                (values, error) if 2 * error < plain_error else (np.append(plain, np.float32(0)), plain_error)
            )
        values[0] = 1 + _USUAL_GAIN * values[0]
        if error > _LARGEST_FIT_ERROR or not values[0] > -_USUAL_GAIN:
            return self.usual_lighting()
        return Lighting(values[:-1], _USUAL_OFFSET * float(values[-1]))

    @lazy
    def on_lattice(self) -> tuple[Floats, Floats]:
        """The basis and the noise."""
        return self.basis[..., ::LATTICE, ::LATTICE].copy(), self.noise[..., ::LATTICE, ::LATTICE].copy()

    @lazy
    def coarse(self) -> tuple[Floats, Floats]:
        """The luma of the basis and of the noise, in the cells in which a local light is measured."""
        return np.array([[shrunk(each, LIGHT_CELLS)] for each in self.basis]), shrunk(self.noise, LIGHT_CELLS)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes an .npz file of plain arrays at `path`. One that is there is replaced only with `overwrite`."""
        require(overwrite or not Path(path).exists(), f"{path} exists; choose another name, or pass overwrite=True")
        unfinished = Path(f"{path}.{os.getpid()}.unfinished")
        try:
            with unfinished.open("wb") as file:
                np.savez_compressed(
                    file,
                    sparsight_background=FORMAT_VERSION,
                    basis=self.basis,
                    variance=self.variance,
                    gain=self.levels.gain,
                    offset=self.levels.offset,
                    dtype=self.dtype.name,
                    usual_quality=self.usual_quality,
                    shadow=np.array([] if self.shadow is None else [self.shadow]),
                )
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> BackgroundModel:
        """Reads what `save` wrote at `path`."""
        damaged = f"{path} is not a saved Sparsight background, or is damaged"
        try:
            with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
                version = int(stored["sparsight_background"])
                require(version <= FORMAT_VERSION, f"{path} was saved by a later Sparsight; upgrade to read it")
                basis, variance = stored["basis"].astype(np.float32), stored["variance"].astype(np.float32)
                levels = Levels(len(variance), float(stored["gain"]), float(stored["offset"]))
                model = BackgroundModel(
                    basis,
                    variance,
                    levels,
                    np.dtype(str(stored["dtype"])),
                    float(stored["usual_quality"]),
                    *stored.get("shadow", np.zeros(0))[:1].tolist(),
                )
        except InputError:
            raise
        except zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError:
            raise InputError(damaged) from None
        require(
            basis.ndim == 4 and basis.size and basis.shape[1:] == variance.shape and levels.planes in (1, 3), damaged
        )
        numbers = basis, variance, levels.gain, levels.offset, model.usual_quality
        require(all(np.isfinite(each).all() for each in numbers) and levels.gain > 0 and (variance >= 0).all(), damaged)
        return model
