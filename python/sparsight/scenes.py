"""Generated footage with known truth, for the demo, the tests and the benchmarks.

Things are placed on the ground, whose coordinates are those of a camera at rest. Values are 8-bit grey levels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from sparsight.base.arrays import Array, Floats, Mask
from sparsight.base.lazy import lazy
from sparsight.motion.geometry import transform_points, translation, warp

Point = tuple[float, float]


@dataclass(frozen=True)
class Mover:
    start: Point  # At frame `first`.
    velocity: Point  # Pixels a frame.
    first: int = 0
    last: int | None = None

    def position(self, frame: int) -> Point | None:
        if frame < self.first or (self.last is not None and frame > self.last):
            return None
        elapsed = frame - self.first
        return self.start[0] + elapsed * self.velocity[0], self.start[1] + elapsed * self.velocity[1]


@dataclass(frozen=True)
class PointTarget(Mover):
    """A Gaussian spot, dark if its peak is negative."""

    peak: float = 40
    sigma: float = 0.9


@dataclass(frozen=True)
class SolidObject(Mover):
    """An opaque ellipse with a faint pattern of its own."""

    size: Point = (30, 18)
    colour: tuple[float, float, float] = (220, 200, 60)


@dataclass(frozen=True)
class Camera:
    pan: Point = (0, 0)  # Pixels a frame.
    shake: float = 0  # The standard deviation of a new offset in each frame.
    turn: float = 0  # Degrees a frame.
    zoom: float = 0  # The relative change of scale in each frame.


@dataclass(frozen=True)
class Scene:
    """Iterating gives the frames. Any frame can be rendered alone, and always comes out the same."""

    frames: int = 100
    shape: tuple[int, int] = (192, 256)  # Height, width.
    camera: Camera = field(default_factory=Camera)
    targets: Sequence[PointTarget] = ()
    objects: Sequence[SolidObject] = ()
    texture: float = 25  # The standard deviation of the ground; 0 is a featureless sky.
    noise: float = 1.5
    stuck_pixels: int = 0
    colour: bool = False
    seed: int = 0

    def __len__(self) -> int:
        return self.frames

    def __iter__(self) -> Iterator[Array]:
        return map(self.render, range(self.frames))

    def to_ground(self, frame: int) -> Floats:
        """The true transform from a frame's pixels to the ground."""
        camera, centre = self.camera, (np.array(self.shape[::-1]) - 1) / 2
        offset = np.multiply(camera.pan, frame) + self._random(1, frame).normal(0, camera.shake, 2)
        turn = np.eye(3)
        turn[:2] = cv2.getRotationMatrix2D(tuple(centre), camera.turn * frame, (1 + camera.zoom) ** -frame)
        return np.asarray(translation(*offset) @ turn)

    def render(self, frame: int) -> Array:
        image = self.background(frame)
        for solid, region, cover, pattern in self._solids(frame):
            shade = np.array(solid.colour) if self.colour else np.mean(solid.colour, keepdims=True)
            patch = np.atleast_3d(image)[region]
            patch += cover[..., None] * (shade + pattern[..., None] - patch)
        for target, (x, y) in self._in_frame(self.targets, frame):
            add_spot(image, x, y, target.peak, target.sigma)
        image += self.noise * self._random(2, frame).standard_normal(image.shape, np.float32)
        image[self.stuck[:, 1], self.stuck[:, 0]] = 250
        return np.clip(np.rint(image), 0, 255).astype(np.uint8)

    def background(self, frame: int) -> Floats:
        """The ground alone, without noise."""
        to_ground = self.to_ground(frame)
        # The ground repeats. Moving by whole periods keeps a pan of any length on it.
        period = len(self._ground) // 2
        to_ground[:2, 2] = (to_ground[:2, 2] + period // 2) % period + period // 2
        return warp(self._ground, to_ground, self.shape, interpolation=cv2.INTER_LANCZOS4)

    def points(self, frame: int) -> Floats:
        """The (x, y) of the point targets in view."""
        points = np.array([point for _, point in self._in_frame(self.targets, frame)]).reshape(-1, 2)
        return points.compress(((points >= 0) & (points <= np.array(self.shape[::-1]) - 1)).all(axis=1), axis=0)

    def labels(self) -> Floats:
        """Rows of frame, x, y for all point targets in view."""
        return np.array([(frame, *point) for frame in range(self.frames) for point in self.points(frame)]).reshape(
            -1, 3
        )

    def mask(self, frame: int) -> Mask:
        """Where the solid objects are."""
        mask = np.zeros(self.shape, bool)
        for _, region, cover, _ in self._solids(frame):
            mask[region] |= cover > 0.5
        return mask

    @lazy
    def stuck(self) -> Array:
        """The (x, y) of the stuck pixels, which are fixed on the sensor."""
        return self._random(3, 0).integers(0, self.shape[::-1], (self.stuck_pixels, 2))

    @lazy
    def _ground(self) -> Floats:
        size = 256 * (3 * max(self.shape) // 256 + 1)
        frequency = np.hypot(np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size))
        # Detail at every scale, as in terrain, softened as by a lens.
        amplitude = np.exp(-((frequency / 0.25) ** 2)) / (frequency + 0.01) ** 1.3
        noise = self._random(0, 0).standard_normal((3 if self.colour else 1, size, size), np.float32)
        layers = np.moveaxis(np.fft.irfft2(np.fft.rfft2(noise) * amplitude.astype(np.float32)), 0, 2)
        ground = layers[..., :1] + 0.3 * layers if self.colour else layers[..., 0]
        tiled: Floats = np.tile(110 + ground * np.float32(self.texture / ground.std()), (2, 2, 1)[: ground.ndim])
        return tiled

    def _random(self, purpose: int, frame: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose, frame])

    def _in_frame[Moving: Mover](self, movers: Sequence[Moving], frame: int) -> Iterator[tuple[Moving, Floats]]:
        to_frame = np.linalg.inv(self.to_ground(frame))
        for mover in movers:
            if position := mover.position(frame):
                yield mover, transform_points(to_frame, position)

    def _solids(self, frame: int) -> Iterator[tuple[SolidObject, tuple[slice, slice], Floats, Floats]]:
        for solid, (x, y) in self._in_frame(self.objects, frame):
            region, dx, dy = _around(self.shape, x, y, max(solid.size) / 2 + 2)
            radius = np.hypot(dx / solid.size[0], dy / solid.size[1]) * 2
            cover = np.clip((1 - radius) * min(solid.size) / 2 + 0.5, 0, 1)
            yield solid, region, cover, 10 * np.sin(dx / 2) * np.cos(dy / 3)


def add_spot(image: Floats, x: float, y: float, peak: float, sigma: float) -> None:
    """Adds a Gaussian spot to a float image, in place."""
    region, dx, dy = _around(image.shape, x, y, 4 * sigma)
    np.atleast_3d(image)[region] += (peak * np.exp(-(dx**2 + dy**2) / (2 * sigma**2)))[..., None]


def _around(shape: tuple[int, ...], x: float, y: float, reach: float) -> tuple[tuple[slice, slice], Floats, Floats]:
    """The pixels near a point, and their offsets from it."""
    rows, cols = (
        slice(min(max(int(centre - reach), 0), size), min(max(int(centre + reach) + 2, 0), size))
        for centre, size in ((y, shape[0]), (x, shape[1]))
    )
    return (rows, cols), np.arange(cols.start, cols.stop) - x, np.arange(rows.start, rows.stop)[:, None] - y
