"""Generated footage of the things that make segmentation hard, for the tests and the benchmarks."""

from dataclasses import replace

import cv2
import numpy as np

from sparsight import warp
from sparsight.scenes import Camera, Scene, SolidObject

MOVERS = [
    SolidObject((-20, 30), (1.5, 0.1), size=(34, 22), colour=(240, 220, 90)),
    SolidObject((180, 90), (-1.3, 0), size=(20, 32), colour=(10, 20, 90)),
]
STILL_CAMERA = Scene(120, (120, 160), objects=MOVERS, texture=18, colour=True)
_Y, _X = np.mgrid[:120, :160]


def _plain(**changes):
    scene = replace(STILL_CAMERA, **changes)
    return scene, np.array(list(scene))


def _lit(gain_at):
    scene, frames = _plain()
    lit = [frame * np.atleast_3d(gain_at(scene, index)) for index, frame in enumerate(frames)]
    return scene, np.clip(lit, 0, 255).round().astype(np.uint8)


def _shadow(scene, index):
    cast = cv2.GaussianBlur(np.roll(scene.mask(index), 14, axis=0).astype(np.float32), (0, 0), 4)
    return np.where(scene.mask(index), 1, 1 - 0.28 * cast)


def _crowd():
    random = np.random.default_rng(0)
    return [
        SolidObject(random.uniform(0, (160, 120)), (0, 0), index, index, (70, 60), random.choice([15, 235], 3))
        for index in range(120)
        for _ in range(9 if index % 6 else 1)
    ]


SITUATIONS = {
    "shake": lambda: _plain(camera=Camera(shake=2)),
    "lights dim": lambda: _lit(lambda _, index: 1 if index < 70 else 0.5),
    "lamp": lambda: _lit(lambda _, index: 1 + (index > 90) * 0.8 * np.exp(-((_X - 40) ** 2 + (_Y - 50) ** 2) / 5000)),
    "soft shadow": lambda: _lit(_shadow),
    "leaves": lambda: _plain(
        objects=[replace(MOVERS[0], start=(60, 60), velocity=(0, 0), last=74), replace(MOVERS[1], start=(230, 95))]
    ),
    "stops": lambda: _plain(objects=[replace(MOVERS[0], start=(60, 60), velocity=(0, 0), first=25)]),
    "crowd": lambda: _plain(objects=_crowd()),
}


def through_a_window(frames, labels, pace=1):
    """Both, as a camera sees them that pans to and fro, and zooms between a half and three quarters of the view."""
    (height, width), shape, views = labels[0].shape, (180, 240), []
    for t in pace * np.arange(len(frames)):
        share = 0.62 + 0.13 * np.sin(t / 170)
        left, top = (1 - share) * np.array([width, height]) * (1 + np.sin([t / 90, t / 140 + 1])) / 2
        views.append(np.array([[share * width / shape[1], 0, left], [0, share * height / shape[0], top], [0, 0, 1]]))
    return tuple(
        np.array([warp(image, view, shape, interpolation=kind) for image, view in zip(images, views, strict=True)])
        for images, kind in ((frames, cv2.INTER_LINEAR), (labels, cv2.INTER_NEAREST))
    )
