"""What a person changed in a review: a list of edits, and the file that keeps it."""

import json
import os
import zlib
from collections.abc import Mapping, Sequence
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sparsight.base.arrays import Array
from sparsight.base.errors import InputError, require
from sparsight.counting.gates import DIRECTIONS, Sketch
from sparsight.io.results import CORRECTIONS
from sparsight.tracking.tracker import NO_TRACK

FORMAT_VERSION = 1
_OF_A_CROSSING = "gate", "track", "frame", "direction", "x", "y"
_FIELDS = {
    "draw": ("gate",),
    "remove": ("gate",),
    "accept": _OF_A_CROSSING,
    "reject": _OF_A_CROSSING,
    "add": _OF_A_CROSSING,
    "join": ("track", "other"),
    "split": ("track", "frame", "other"),
    "drop": ("track",),
}


class Edit(NamedTuple):
    action: str
    made: str  # When, as ISO 8601 has it.
    gate: Sketch | None = None  # Whole, so that it lasts through a count that does not ask for it.
    track: int = NO_TRACK
    other: int = NO_TRACK  # What is joined to the track, or the number of what is split from it.
    frame: int = 0
    direction: str = ""
    x: float = 0
    y: float = 0

    def record(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("action", "made", *_FIELDS[self.action])}
        return fields | ({"gate": self.gate._asdict()} if self.gate else {})

    def __str__(self) -> str:
        name = self.gate.name if self.gate else ""
        crossing = f"{name} {self.direction} in frame {self.frame}" + f", track {self.track}" * (self.track != NO_TRACK)
        return {
            "draw": f"Set {name}" + " to " * bool(self.gate and self.gate.points) + coordinates_of(self.gate),
            "remove": f"Removed {name}",
            "accept": f"Accepted {crossing}",
            "reject": f"Rejected {crossing}",
            "add": f"Added {crossing}",
            "join": f"Joined track {self.other} to track {self.track}",
            "split": f"Split track {self.track} at frame {self.frame}, into {self.other}",
            "drop": f"Dropped track {self.track}",
        }[self.action]


def coordinates_of(gate: Sketch | None) -> str:
    return ",".join(f"{value:g}" for value in (gate.points if gate else ()))


def parse_edit(given: Any) -> Edit:
    try:
        edit = Edit(given["action"], given["made"], **{name: given[name] for name in _FIELDS[given["action"]]})
        if "gate" in _FIELDS[edit.action]:
            edit = edit._replace(gate=Sketch(**given["gate"] | {"points": tuple(given["gate"]["points"])}))
        key, name, kind, points = edit.gate or Sketch("", "", "line", ())
        is_valid = (
            all(isinstance(each, str) for each in (edit.made, key, name))
            and kind in ("line", "zone")
            and all(isinstance(each, int) and abs(each) < 2**53 for each in (edit.track, edit.other, edit.frame))
            and all(map(isfinite, (edit.x, edit.y, *points)))
            and ("direction" not in _FIELDS[edit.action] or any(edit.direction in pair for pair in DIRECTIONS))
        )
    except KeyError, TypeError, OverflowError:
        is_valid = False
    require(is_valid, f"{str(given)[:200]} is not a correction")
    return edit


def drawn_gates(edits: Sequence[Edit]) -> Mapping[str, Sketch | None]:
    return {edit.gate.key: None if edit.action == "remove" else edit.gate for edit in edits if edit.gate}


def verdicts_of(edits: Sequence[Edit]) -> list[Edit]:
    """The edits of crossings, each under the number that its track has in the end."""
    verdicts: list[Edit] = []
    for edit in edits:
        if edit.direction:
            verdicts.append(edit)
        elif edit.action == "join":
            verdicts = [each._replace(track=edit.track) if each.track == edit.other else each for each in verdicts]
        elif edit.action == "split":
            verdicts = [
                each._replace(track=edit.other) if each.track == edit.track and each.frame >= edit.frame else each
                for each in verdicts
            ]
    return verdicts


def fingerprint(record: Mapping[str, Any], rows: Array) -> str:
    """Of the tracks that corrections refer to. Those of a live run grow, and never change their numbers."""
    if "live" in record:
        return str(record["live"]["id"])
    is_tracked: Array = rows["track"] != NO_TRACK
    columns: Array = np.array([rows[name][is_tracked] for name in ("frame", "track", "x", "y")]).round()
    return f"{zlib.crc32(columns[:, np.lexsort(columns[1::-1])].astype('<i8').tobytes()):08x}"


def digest(edits: Sequence[Edit]) -> str | None:
    """Tells whether the files of a result have these edits in them."""
    return f"{zlib.crc32(json.dumps([edit.record() for edit in edits]).encode()):08x}" if edits else None


def read_corrections(result: Path, record: Mapping[str, Any], rows: Array) -> list[Edit]:
    path = result / CORRECTIONS
    if not path.exists():
        return []
    try:
        whole = json.loads(path.read_bytes())
        require(whole["format"] <= FORMAT_VERSION, "it was written by a later Sparsight; upgrade to read it")
        require(
            whole["tracks"] == fingerprint(record, rows), "it corrects other tracks than this result's; move it away"
        )
        return [parse_edit(each) for each in whole["edits"]]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except KeyError, TypeError, ValueError:
        raise InputError(f"{path} is damaged; mend it, or move it away") from None


def write_corrections(result: Path, tracks: str, edits: Sequence[Edit]) -> None:
    """On the disk when this returns, and whole at every moment. `tracks` is their fingerprint."""
    path, draft = result / CORRECTIONS, result / f".{CORRECTIONS}"
    if not edits:
        return path.unlink(missing_ok=True)
    lines = ",\n".join(json.dumps(edit.record()) for edit in edits)
    with draft.open("w", encoding="utf-8") as file:
        file.write(f'{{"format": {FORMAT_VERSION}, "tracks": "{tracks}", "edits": [\n{lines}\n]}}\n')
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
