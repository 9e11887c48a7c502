"""Objects keep their identities and their boxes; and the measures of that agree with MOTChallenge's own."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from trackeval.metrics import CLEAR, HOTA, Identity

import sparsight
from sparsight.numerics.assignment import best_pairs
from sparsight.scenes import PointTarget, Scene
from sparsight.tracking.pace import Pace

GROUND = Scene(1, (120, 160), texture=12).background(0)
Y, X = np.mgrid[:120, :160]


def box(x, y, width, height):
    return (np.abs(X - x) < width / 2) & (np.abs(Y - y) < height / 2)


def film(count, layers):
    """`layers` gives a frame's masks with their levels, from the back to the front."""
    frames = np.tile(GROUND, (count, 1, 1))
    for t, frame in enumerate(frames):
        for mask, level in layers(t):
            frame[mask] = level
    return (frames + np.random.default_rng(0).normal(0, 1.5, frames.shape)).round().clip(0, 255).astype(np.uint8)


def counts_at(result, *xs):
    """Leftwards and rightwards, for each upright line."""
    return np.reshape(list(result.count(lines=[(x, 0, x, 119) for x in xs]).counts.values()), (-1, 2)).tolist()


@pytest.mark.parametrize("post", [7, 30, 70])
def test_a_car_keeps_its_track_and_its_box_behind_a_post(post):
    def layers(t):
        return (box(-30 + 2 * (t % 115), 60, 44, 20), 235), (box(80, 60, post, 200), 70)

    result = sparsight.segment(film(230, layers))
    assert len(result.tracks) == 2
    assert counts_at(result, 50, 72, 80, 88, 110) == [[0, 2]] * 5
    behind = next(each for each in result.objects if each.frame == 55 and each.track == 1)
    assert behind.x == pytest.approx(80, abs=8)
    if post < 44:
        assert (behind.width, behind.height) == pytest.approx((43, 19), abs=5)


@pytest.mark.parametrize("gap", [8, 0])
def test_objects_abreast_count_apart(gap):
    def layers(t):
        return (box(-20 + 2 * t, 40, 36, 21), 235), (box(-45 + 2.5 * t, 61 + gap, 36, 21), 25)

    assert counts_at(sparsight.segment(film(130, layers)), 80) == [[0, 2]]


def test_objects_that_pass_each_other_go_on_as_they_came():
    def layers(t):
        return (box(170 - 1.5 * (t % 125), 72, 14, 34), 25), (box(-10 + 1.5 * (t % 125), 60, 14, 34), 235)

    result = sparsight.segment(film(250, layers))
    assert counts_at(result, 40, 70, 80, 90, 120) == [[2, 2]] * 5
    assert [round(track.last_y - track.first_y) for track in result.tracks] == [0] * 4


def test_a_figure_in_pieces_is_one_object():
    def layers(t):
        x = -10 + 1.5 * t
        return (box(x, 35, 10, 10), 235), (box(x, 56, 16, 22), 25), (box(x, 82, 12, 20), 235)

    result = sparsight.segment(film(125, layers))
    assert counts_at(result, 80) == [[0, 1]]
    assert [each.height for each in result.objects if each.frame == 60] == pytest.approx([61], abs=3)


def test_a_flat_object_on_a_flat_post_leaves_no_outline_in_the_background():
    result = sparsight.segment(
        film(230, lambda t: [(box(-30 + 2 * (t % 115), 60, 44, 20), 235), (box(80, 60, 30, 200), 70)])
    )
    assert np.abs(result.background - np.where(box(80, 60, 30, 200), 70, GROUND)).max() < 8


def test_an_object_that_stops_keeps_its_track():
    result = sparsight.segment(film(300, lambda t: [(box(-20 + 2 * (t - np.clip(t - 50, 0, 60)), 60, 24, 16), 235)]))
    assert (len(result.tracks), counts_at(result, 80)) == (1, [[0, 1]])


def test_what_an_animal_leaves_behind_is_no_track():
    def place(t):
        return 80 + 55 * np.sin(t / 31), 60 + 40 * np.sin(t / 47)

    def layers(t):
        return *((box(*place(since), 12, 10), 60) for since in (100, 200) if t >= since), (box(*place(t), 24, 14), 15)

    assert len(sparsight.segment(film(350, layers)).tracks) == 1


def test_an_object_is_followed_among_a_thousand_specks_and_each_has_its_row():
    random, frames = np.random.default_rng(0), film(40, lambda t: [(box(20 + 3 * t, 60, 21, 15), 235)])
    masks = [
        (random.random(X.shape) < 0.05) & ~box(20 + 3 * t, 60, 25, 19) | box(20 + 3 * t, 60, 21, 15) for t in range(40)
    ]
    for t, each in enumerate(sparsight.track_objects(zip(sparsight.open_frames(frames), masks, strict=True))):
        assert (each.objects[0].track, each.objects[0].x) == (1, pytest.approx(20 + 3 * t, abs=2))
        assert sum(row.area for row in each.objects if not row.bridged) == each.mask.sum()


def test_a_crowd_that_is_all_there_at_once_is_all_followed():
    masks = [((X - t) % 10 < 4) & (Y % 10 > 5) & (t + 10 <= X) & (t + 120 > X) for t in range(25)]
    tracked = sparsight.track_objects(
        zip(sparsight.open_frames(film(25, lambda t: [(masks[t], 235)])), masks, strict=True)
    )
    assert len({row.track for row in list(tracked)[12].objects} - {-1}) == 11 * 12


def test_a_track_goes_on_over_dropped_frames():
    scene = Scene(70, (64, 260), targets=[PointTarget((8, 30), (3.5, 0))], texture=8)
    kept = [t for t in range(70) if not 30 <= t < 38]

    class Dropping(type(sparsight.open_frames(scene))):
        def pending(self, grey):
            return (each._replace(time_s=kept[each.position] / 25) for each in super().pending(grey))

    result = sparsight.detect(Dropping(np.array(list(scene))[kept], False))
    assert len(result.tracks) == 1
    assert result.count(lines=["125,0,125,63"]).counts["line 1", "right"] == 1


def test_the_pace_counts_dropped_frames_and_not_jitter():
    pace, times = Pace(), [0, 0.04, 0.085, 0.12, 0.32, 0.36]
    assert [pace.tick(sparsight.Frame(at, "", time, GROUND)) for at, time in enumerate(times)] == [0, 1, 2, 3, 8, 9]


def made_up_tracks(seed):
    """The truth, and a copy with misses, false boxes, shifts and changes of identity."""
    random, truth, found = np.random.default_rng(seed), [], []
    for track in range(6):
        start, step = random.uniform(0, 60, 2), random.normal(0, 2, 2)
        for frame in range(random.integers(0, 10), random.integers(12, 30)):
            truth.append([frame, track, *(start + frame * step), 20, 30])
            for name, share in ((track + 6 * (frame > 4 * track), 0.85), (20 + track, 0.2)):
                if random.random() < share:
                    found.append([frame, name, *(truth[-1][2:] + random.normal(0, 2.5, 4))])
    return np.array(found), np.array(truth)


def by_trackeval(found, truth):
    from trackeval.datasets._base_dataset import _BaseDataset

    data = {"num_timesteps": 30}
    for name, rows in (("gt", truth), ("tracker", found)):
        names, numbers = np.unique(rows[:, 1], return_inverse=True)
        data |= {f"num_{name}_ids": len(names), f"num_{name}_dets": len(rows)}
        data[f"{name}_ids"] = [numbers[rows[:, 0] == t] for t in range(30)]
    data["similarity_scores"] = [
        _BaseDataset._calculate_box_ious(truth[truth[:, 0] == t, 2:], found[found[:, 0] == t, 2:]) for t in range(30)
    ]
    return {
        k: v for kind in (HOTA, CLEAR, Identity) for k, v in kind({"PRINT_CONFIG": False}).eval_sequence(data).items()
    }


@given(st.integers(0, 10_000))
def test_the_measures_agree_with_trackeval(seed):
    ours, theirs = sparsight.score_tracks(*made_up_tracks(seed)), by_trackeval(*made_up_tracks(seed))
    names = "HOTA", "DetA", "AssA", "IDF1", "MOTA", "CLR_FN", "CLR_FP", "IDSW"
    assert list(vars(ours).values())[:8] == pytest.approx([np.mean(theirs[name]) for name in names])


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_evaluate_reads_motchallenge_truth(cli, tmp_path, separator):
    def layers(t):
        return (box(20 + 2 * t, 30, 21, 15), 235), (box(140 - 2 * t, 90, 21, 15), 25)

    sparsight.segment_to_folder(film(60, layers), tmp_path / "out", masks=False)
    rows = [[t + 1, 7, 11 + 2 * t, 24, 21, 15, 1, 1, 1] for t in range(80)]
    rows += [[t + 1, 8, 131 - 2 * t, 84, 21, 15, 0, 12, 1] for t in range(60)]  # A reflection.
    (tmp_path / "gt").mkdir()
    np.savetxt(tmp_path / "gt/gt.txt", rows, "%d", separator)
    scores = json.loads(cli("evaluate", tmp_path / "out", tmp_path, "--json"))
    assert [scores[name] for name in ("idf1", "mota", "tracks", "true_tracks")] == [1, 1, 1, 1]
    assert scores["hota"] > 0.9
    assert "IDF1           1.0000" in cli("evaluate", tmp_path / "out", tmp_path / "gt/gt.txt")


def test_a_fault_in_the_first_row_of_the_truth_is_named(tmp_path):
    (tmp_path / "gt.txt").write_text("frame,id,left,top,width,height\nn/a,1,5,5,9,9\n2,1,5,5,9,9\n")
    with pytest.raises(sparsight.InputError, match="line 2: cell 1 is 'n/a'"):
        sparsight.evaluate(sparsight.segment(film(5, lambda t: [])), tmp_path)


@pytest.mark.slow
def test_real_people_keep_their_identities(data):
    folder = data / "wild/crowds/people"
    assert sparsight.evaluate(sparsight.segment(folder / "video.mp4"), folder).idf1 > 0.75


def test_the_best_pairs_have_the_greatest_sum():
    random = np.random.default_rng(0)
    for _ in range(300):
        shape = random.integers(0, 5, 2)
        gains = random.random(shape) * (random.random(shape) < 0.5)
        pairs = best_pairs(gains)
        assert len({i for i, _ in pairs}) == len({j for _, j in pairs}) == len(pairs)
        assert sum(gains[each] for each in pairs) == pytest.approx(gains[linear_sum_assignment(-gains)].sum())
