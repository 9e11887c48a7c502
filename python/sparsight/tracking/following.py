"""Follows the objects of masks from frame to frame: in pieces, and where they touch or hide each other."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sparsight._native import core
from sparsight.base.arrays import Array, Floats, Mask
from sparsight.tracking.bodies import Body
from sparsight.tracking.boxes import Patch, covered
from sparsight.tracking.holdings import Holdings, patch_of
from sparsight.tracking.pairing import pair_off
from sparsight.tracking.perspective import Perspective

_STARVED = 0.7  # With less of its area than this among rivals, a body may really be elsewhere.
_LONGEST_WAIT, _SHORTEST_WAIT = 20, 2  # Steps that a body is looked for unseen; and one that is new or has left.
_MOST_UNKNOWN, _PIECES = 60, 3  # Parts of a mask that are followed: in any case, and for each track.
_SMALLEST = 12  # Pixels.
PLAIN_RUN = 3  # Sightings after a meeting, by which a look is the body's own again.


class Parts(NamedTuple):
    total: int  # With the background.
    labels: Array


class Follower:
    def __init__(self, max_speed: float, shape: tuple[int, ...]) -> None:
        self.bodies: list[Body] = []
        self._max_speed, self._shape, self._perspective = max_speed, shape, Perspective(shape)

    def parts_of(self, mask: Mask) -> tuple[Parts, list[Patch]]:
        """Water or noise may break a mask into thousands of parts. Only the larger are followed, not these specks."""
        most = _MOST_UNKNOWN + _PIECES * sum(bool(body.track) for body in self.bodies)
        image = np.ascontiguousarray(mask).view(np.uint8)
        if (whole := Parts(*cv2.connectedComponents(image))).total <= most:
            return whole, []
        _, parts, boxes, centroids = cv2.connectedComponentsWithStats(image)
        order = np.argsort(-boxes[1:, cv2.CC_STAT_AREA], kind="stable") + 1
        sizes = boxes[order, cv2.CC_STAT_AREA]
        small = order[most:][sizes[most:] < max(sizes[most // 2] / 2, _SMALLEST)]  # A crowd is all of a size.
        corners, areas = boxes[small, :2], boxes[small, cv2.CC_STAT_AREA :]
        ends: Array = corners + boxes[small, 2:4]
        sums: Array = (centroids[small] * areas).round().astype(int)
        table = np.hstack([areas, corners, ends, sums])
        return Parts(*cv2.connectedComponents(image & ~np.isin(parts, small))), [Patch(*row) for row in table.tolist()]

    def advance(self, pixels: Array, found: Parts, camera: Floats | None, frames: int, step: int) -> dict[Body, Patch]:
        """`pixels` are bytes. Every pixel of the parts goes to one of the bodies that come back."""
        for body in self.bodies:
            body.predict(camera, frames)
            if body.track:
                body.grow(self._perspective.growth(body.centre - frames * body.velocity, body.centre))
        self.bodies = [body for body in self.bodies if self._is_looked_for(body, step)]
        count, parts = found
        if count == 1:
            return {}
        # The lowest in the frame are the nearest, and choose first.
        self.bodies.sort(key=lambda body: (body.unseen, -body.centre.imag - body.size.imag / 2))
        fitted, table = core.share_out(pixels, parts, count, *_figures(self.bodies))
        places = {body: complex(*place) for body, place in zip(self.bodies, fitted, strict=True)}
        holdings = Holdings(table, self.bodies, step, self._shape)
        for rider in holdings.drop_riders(places):
            self.bodies.remove(rider)
        if holdings.newborn:
            _learn_looks(pixels, parts, holdings, dict.fromkeys(holdings.newborn, 1))
            self._rescue(holdings, places)
        patches = {body: patch_of(shares) for body, shares in (holdings.held | holdings.newborn).items()}
        _learn_looks(pixels, parts, holdings, self._see(holdings, patches, places, step))
        for body in holdings.held:
            if body.plain_run > PLAIN_RUN or body.plain_run == body.sightings - 1:
                body.remember_colours()
        self.bodies += holdings.newborn
        return patches

    def _is_looked_for(self, body: Body, step: int) -> bool:
        wait = _SHORTEST_WAIT if body.sightings <= PLAIN_RUN or body.is_at_edge else _LONGEST_WAIT
        frame = complex(self._shape[1], self._shape[0])
        return step - body.last_seen <= wait and covered(body.centre, body.size, frame / 2, frame) > 0

    def _rescue(self, holdings: Holdings, places: dict[Body, complex]) -> None:
        """A body that has lost its place may be one that seems new."""
        for body in holdings.newborn:
            body.remember_colours()
        held = holdings.held
        starved = [
            body
            for body in self.bodies
            if body not in held or (patch_of(held[body]).area < _STARVED * body.area and holdings.rivals(body))
        ]
        for body, newborn in pair_off(starved, list(holdings.newborn), self._max_speed):
            if body not in held or holdings.rivals(body):
                holdings.take_over(body, newborn)
                places[body], body.parted = newborn.centre, 0

    def _see(
        self, holdings: Holdings, patches: Mapping[Body, Patch], places: Mapping[Body, complex], step: int
    ) -> dict[Body, float]:
        """Returns the rates at which their looks should be learned."""
        firm, rates = {body for body in holdings.held if body.is_firm(patches[body])}, {}
        for body, shares in holdings.held.items():
            if body not in firm:
                body.centre, body.plain_run = places[body], 0
                continue
            is_alone, is_cut = firm.isdisjoint(holdings.rivals(body)), len({share.part for share in shares}) > 1
            rates[body] = body.see(places[body], patches[body], is_alone, is_cut, step)
            if body.track and body.plain_run and not body.is_at_edge:
                self._perspective.learn(body)
        return rates


def _figures(bodies: Sequence[Body]) -> tuple[Floats, Floats]:
    boxes = np.array([body.figure() for body in bodies]).reshape(-1, 5)
    return boxes, np.array([body.look for body in bodies], np.float32)


def _learn_looks(pixels: Array, shares: Array, holdings: Holdings, rates: Mapping[Body, float]) -> None:
    everyone = holdings.held | holdings.newborn
    holders = {share.number: at for at, own in enumerate(everyone.values()) for share in own}
    boxes, looks = _figures(list(everyone))
    in_order = [holders[number] for number in range(len(holders))]
    core.learn_looks(pixels, shares, in_order, boxes, [rates.get(body, 0) for body in everyone], looks)
    for body, look in zip(everyone, looks, strict=True):
        body.look[:] = look
