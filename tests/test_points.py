import pytest

import sparsight
from sparsight.evaluation.target_truth import read_labels


def test_scores_worked_by_hand():
    labels = [(0, 10, 10), (1, 10, 10), (2, 10, 10), (2, 30, 30)]
    detections = [
        (0, 12, 10, 7),  # The label's second nearest: false.
        (0, 10, 11, 2),
        (1, 13, 10, 3),  # Exactly 3 away: false.
        (2, 30, 32.9, 1),
        (3, 10, 10, 5),  # No label in this frame: false.
    ]
    scores = sparsight.score_points(detections, labels, (5, 40, 50))
    assert (scores.hits, scores.false_detections, scores.pd, scores.false_per_frame) == (2, 3, 0.5, 0.6)
    assert scores.fa == 15 / 10_000


def test_pairing_finds_as_many_hits_as_there_can_be():
    assert sparsight.score_points([(0, 11, 0, 1), (0, 8, 0, 1)], [(0, 10, 0), (0, 13, 0)], (1, 20, 20)).hits == 2


def test_pd_is_undefined_without_targets():
    assert sparsight.score_points([], [], (3, 20, 20)).pd is None


def test_labels_past_the_last_frame_are_refused():
    with pytest.raises(sparsight.InputError, match="frame 3"):
        sparsight.score_points([], [(3, 1, 1)], (3, 20, 20))


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y\n0,1.5,2\n1,3,4.25\n",
        "\ufeffFrame;X;Y\r\n0;1,5;2\r\n;;\r\n1;3;4,25\r\n",
        'Labels, night 3\n\n y , note, x ,frame\n2,"a, b",1.5,0\n4.25,,3,1.0\n,,,2\n',
        "frame\tx\ty\r0\t1.5\t2\r1\t3\t4.25",
        'frame,x,y,\n0,"1,5",2,\n1,3,"4,25",\n',
    ],
)
def test_labels_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "labels.csv").write_bytes(text.encode())
    assert read_labels(tmp_path).tolist() == [[0, 1.5, 2], [1, 3, 4.25]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1,2\n", "no header"),
        ("frame,x,y\n0,1,2\n1,one,2\n", "line 3: x is 'one'"),
        ("frame,x,y\n0,1\n", "line 2: y is ''"),
        ("frame,x,y\n0,1,5,2,5\n", "more cells"),
        ('frame,x,y\n"1,234",1,2\n', "two ways"),
        ("frame,x,x,y\n", "two columns"),
    ],
)
def test_bad_labels_are_named(tmp_path, text, message):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(sparsight.InputError, match=message):
        read_labels(tmp_path)
