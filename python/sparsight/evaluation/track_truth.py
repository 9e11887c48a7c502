"""MOTChallenge's truth, and a result's tracks held against it."""

from pathlib import Path

import numpy as np

from sparsight.base.arrays import Array, Floats
from sparsight.counting.observations import mot_rows
from sparsight.evaluation.identities import TrackScores, box_overlaps, matching, score_tracks
from sparsight.evaluation.points import rows_by_frame
from sparsight.evaluation.truth import child
from sparsight.io.tables import is_bare_table, read_bare_table
from sparsight.numerics.assignment import best_pairs

_BOX, _FLAG, _CLASS = 6, 6, 7  # The columns up to the box, and the two after it.
_DISTRACTORS = 2, 7, 8, 12  # A rider, one who stands still, a likeness, a reflection.


def find_track_truth(path: Path) -> Path | None:
    """The file itself, or a sequence's gt.txt."""
    if path.is_dir():
        inner = child(path, "gt")
        return child(inner if inner and inner.is_dir() else path, "gt.txt")
    return path if path.is_file() and (path.name.casefold() == "gt.txt" or is_bare_table(path, _BOX)) else None


def score_against(rows: Array, frames: range, path: Path) -> TrackScores:
    """Truth outside the frames that were analysed is left out. What matches a distractor counts for nothing."""
    found, table = mot_rows(rows)[:, :_BOX], read_bare_table(path, _BOX)
    table = table[(table[:, 0] > frames.start) & (table[:, 0] <= frames.stop)]
    if table.shape[1] > _CLASS:
        found = _without_distractors(found, table)
    return score_tracks(found, table[table[:, _FLAG] != 0 if table.shape[1] > _FLAG else slice(None), :_BOX])


def _without_distractors(found: Floats, table: Floats) -> Floats:
    is_distractor = (table[:, _FLAG] == 0) & np.isin(table[:, _CLASS], _DISTRACTORS)
    ours, true, dropped = rows_by_frame(found), rows_by_frame(table), []
    for frame in ours.keys() & set(table[is_distractor, 0].astype(int).tolist()):
        pairs = best_pairs(matching(box_overlaps(table[true[frame], 2:_BOX], found[ours[frame], 2:])))
        dropped += [ours[frame][j] for i, j in pairs if is_distractor[true[frame][i]]]
    return np.delete(found, dropped, axis=0)
