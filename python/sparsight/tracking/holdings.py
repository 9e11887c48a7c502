"""Settles which body has which pixels of one mask, from the shares that the core proposes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sparsight.base.arrays import Array
from sparsight.tracking.bodies import Body
from sparsight.tracking.boxes import Patch, are_apart, are_two, covered, is_abreast, united

# Shares of a body's area.
_FULL = 0.9  # With so much, none of it is hidden.
_NEWCOMER = 0.7  # So much beyond its box is another object.
_FRAGMENT, _ONE_BODY = 0.25, 1.2
_WITHIN = 0.6  # Of a box.
_LONGEST_RIDE = 2  # Lengths.
_SETTLED = 5  # Sightings.


class Share(NamedTuple):
    number: int  # Among the frame's.
    part: int  # The connected part of the mask that it is of.
    is_beyond: bool  # It lies well outside its body's box.
    patch: Patch


def patch_of(shares: Sequence[Share]) -> Patch:
    return shares[0].patch if len(shares) == 1 else united(share.patch for share in shares)


class Holdings:
    def __init__(self, table: Array, bodies: Sequence[Body], step: int, shape: tuple[int, ...]) -> None:
        self.held: dict[Body, list[Share]] = {}
        self.newborn: dict[Body, list[Share]] = {}
        self._step, self._shape = step, shape
        for number, (figure, part, is_beyond, *numbers) in enumerate(table.tolist()):
            share = Share(number, part, bool(is_beyond), Patch(*numbers))
            if figure < 0:
                self._bear([share], None)
            else:
                self.held.setdefault(bodies[figure], []).append(share)
        for body, shares in self.held.items():
            if len(shares) > 1:
                self._break_up(body, shares)
        self._holders: dict[int, dict[Body, None]] = defaultdict(dict)  # By part. Ordered, as a set is not.
        for body, shares in self.held.items():
            self._hold(body, shares)

    def rivals(self, body: Body) -> list[Body]:
        """The others in its parts."""
        holders = {other: None for share in self.held.get(body, ()) for other in self._holders[share.part]}
        return [other for other in holders if other is not body]

    def take_over(self, body: Body, newborn: Body) -> None:
        """What it had goes to its rivals."""
        if body in self.held:
            self._hand_over(body, self.rivals(body))
        self.held[body] = self.newborn.pop(newborn)
        self._hold(body, self.held[body])

    def drop_riders(self, places: Mapping[Body, complex]) -> list[Body]:
        """A fragment that lies on a larger body is part of it. So is a track that has long travelled there."""
        dropped = []
        for body in sorted(self.held, key=lambda body: body.area):
            if not (host := self._host(body, places)):
                body.ridden = max(body.ridden - _LONGEST_RIDE / 10, 0)
                continue
            body.rides_since = body.rides_since if body.ridden else self._step
            body.ridden += abs(body.velocity) / host.length + 1e-6
            if not body.track or body.ridden > _LONGEST_RIDE:
                self._hand_over(body, [host])
                body.last_seen = min(body.last_seen, body.rides_since)
                dropped.append(body)
        return dropped

    def _host(self, body: Body, places: Mapping[Body, complex]) -> Body | None:
        rivals = self.rivals(body)
        for other in (each for each in rivals if each.area > body.area):
            is_fragment = not body.track and not body.is_at_edge and body.area < _FRAGMENT * other.area
            if is_fragment or covered(places[body], body.size, places[other], other.size) > _WITHIN:
                return other
            both = patch_of(self.held[body] + self.held[other]).area
            if len(rivals) == 1 and both < _ONE_BODY * max(body.plain_area, other.plain_area):
                return other
        return None

    def _hold(self, body: Body, shares: Sequence[Share]) -> None:
        for share in shares:
            self._holders[share.part][body] = None

    def _hand_over(self, body: Body, heirs: Sequence[Body]) -> None:
        for share in self.held.pop(body):
            self._holders[share.part].pop(body, None)
            heir = next((each for each in heirs if each in self._holders[share.part]), heirs[0])
            self.held[heir].append(share)
            self._hold(heir, [share])

    def _bear(self, shares: list[Share], parent: Body | None) -> None:
        self.newborn[Body(patch_of(shares), self._step, self._shape, parent)] = shares

    def _break_up(self, body: Body, shares: list[Share]) -> None:
        """Takes what is another object out of `shares`."""
        by_part = defaultdict(list)
        for share in shares:
            by_part[share.part].append(share)
        main, *others = sorted(by_part.values(), key=lambda own: -sum(s.patch.area for s in own if not s.is_beyond))
        area, first = patch_of(shares).area, patch_of(main)
        gone = [
            own
            for own in others
            if any(share.is_beyond for share in own) or (area > _FULL * body.area and are_apart(first, patch_of(own)))
        ]
        twin = next((own for own in others if own not in gone and are_two(first, patch_of(own))), None)
        body.parted *= bool(twin)
        if twin and body.stays_parted(first, patch_of(twin)):
            gone.append(twin)
        was_several = bool(gone) and _NEWCOMER * body.area < area < _ONE_BODY * body.area
        if len(main) > 1 and body.sightings > _SETTLED:
            gone += [[share] for share in main if share.is_beyond and self._is_newcomer(share.patch, body)]
        shares[:] = [share for share in shares if not any(share in own for own in gone)]
        if was_several and patch_of(shares).area < 0.85 * area:
            body.reshape(patch_of(shares))
        for own in gone:
            self._bear(own, body)

    def _is_newcomer(self, patch: Patch, body: Body) -> bool:
        """Of what has come to a body all at once. One that is still entering grows, but along its way."""
        if patch.touches_edge(self._shape) and is_abreast(patch.centre - body.centre, body.velocity, body.size):
            return True
        return bool(body.track) and not body.is_at_edge and patch.area > _NEWCOMER * body.area
