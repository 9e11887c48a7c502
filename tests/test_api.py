"""What an editor, `help` and a notebook show, and that every option acts or is refused."""

import doctest
import inspect
import json
import pickle
import re
from dataclasses import fields, is_dataclass
from typing import get_args, get_type_hints

import matplotlib.figure
import numpy as np
import pytest

import sparsight
from situations import STILL_CAMERA
from sparsight import DetectOptions, InputError, SegmentOptions
from sparsight.scenes import PointTarget, Scene

matplotlib.use("agg")
PUBLIC = {name: getattr(sparsight, name) for name in sparsight.__all__ if name != "__version__"}
CALLS = {name: each for name, each in PUBLIC.items() if inspect.isfunction(each)}
CALLS |= {"subtractor": sparsight.BackgroundSubtractor.__init__, "result.count": sparsight.DetectionResult.count}
SCENE = Scene(40, (64, 96), targets=[PointTarget((10, 20), (2, 0)), PointTarget((10, 44), (2, 0), peak=-40)])
FRAMES = np.array(list(SCENE))


@pytest.fixture(scope="module")
def found():
    return sparsight.detect(FRAMES)


@pytest.mark.parametrize("name", CALLS)
def test_help_and_a_type_checker_see_the_same_keywords(name):
    shown, written = inspect.signature(CALLS[name]), inspect.getfullargspec(inspect.unwrap(CALLS[name]))
    for each in shown.parameters.values():
        assert each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
        assert each.name == "self" or each.annotation is not each.empty
        assert each.kind != each.KEYWORD_ONLY or each.default is not each.empty
    hints = get_type_hints(get_args(written.annotations[written.varkw])[0]) if written.varkw else {}
    added = {
        key: each.annotation for key, each in shown.parameters.items() if key not in written.args + written.kwonlyargs
    }
    assert added == hints


@pytest.mark.parametrize(("job", "options"), [(sparsight.detect, DetectOptions), (sparsight.segment, SegmentOptions)])
def test_every_option_is_a_keyword_with_its_default(job, options):
    shown = inspect.signature(job).parameters
    assert {each.name: shown[each.name].default for each in fields(options)} == vars(options())


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_name_documents_its_parameters_and_its_result(name):
    each = PUBLIC[name]
    if inspect.isfunction(each):
        assert "Returns:" in each.__doc__
        text, names = each.__doc__, inspect.signature(each).parameters
    else:
        text = "\n".join(filter(None, [*(kind.__doc__ for kind in each.__mro__), each.__init__.__doc__]))
        names = [field.name for field in fields(each)] if is_dataclass(each) else getattr(each, "_fields", ())
    assert [name for name in names if name[0] != "_" and not re.search(rf"^\s+{name}: \S", text, re.MULTILINE)] == []


@pytest.mark.parametrize("name", [name for name, each in PUBLIC.items() if ">>>" in each.__doc__])
def test_the_examples_in_the_docstrings(name):
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0


@pytest.mark.parametrize("command", ["detect", "segment", "count", "batch detect", "compare", "evaluate", "demo"])
def test_help_gives_each_option_a_meaning_and_its_default(cli, command):
    text = cli(*command.split(), "--help")
    entries = [" ".join(each.split()) for each in re.split(r"\n(?=  -|\S|\n)", text) if each.startswith("  -")]
    assert len(entries) > 1
    assert [each for each in entries if not re.search(r"\S\. \[(default: .+|required)\]$|^--help", each)] == []
    assert "detect" not in command or {"Output:", "Input:", "Method:", "Counting:"} < set(text.split())


@pytest.mark.parametrize(
    ("call", "options", "message"),
    [
        (sparsight.detect, {"preset": "paper", "polarity": "dark"}, "polarity would do nothing"),
        (sparsight.detect, {"preset": "paper", "parameters": {"stripes": "no"}}, "stripes would do nothing"),
        (sparsight.detect, {"threshold": 0.3}, "threshold would do nothing"),
        (sparsight.detect, {"tensor": False, "band": 5}, "band would do nothing"),
        (sparsight.detect, {"method": "tophat", "window": 50}, "window would do nothing"),
        (sparsight.detect, {"method": "tophat", "preset": "paper"}, "no paper preset"),
        (sparsight.detect, {"options": DetectOptions(polarity="dark"), "preset": "paper"}, "polarity would do"),
        (sparsight.detect, {"options": SegmentOptions()}, "must be DetectOptions"),
        (sparsight.detect, {"tensor": "no"}, "tensor must be one of"),
        (sparsight.detect, {"window": 10.5}, "whole number"),
        (sparsight.segment, {"preset": "paper", "shadows": False}, "shadows would do nothing"),
        (sparsight.segment, {"method": "mog2", "sensitivity": 2}, "sensitivity would do nothing"),
        (sparsight.segment, {"depth": 0, "norm": "max"}, "norm would do nothing"),
        (sparsight.segment_stream, {"max_speed": 5}, "max_speed would do nothing"),
        (sparsight.fit_background, {"method": "mog2"}, "method would do nothing"),
        (sparsight.fit_background, {"span": 50}, "span would do nothing"),
        (sparsight.find_candidates, {"preset": "paper"}, "only the default"),
        (lambda _, **options: sparsight.BackgroundSubtractor(**options), {"method": "bogus"}, "method must be"),
        (lambda _, **options: sparsight.BackgroundSubtractor(**options), {"method": "mog2"}, "would do nothing"),
        (lambda _, **options: sparsight.BackgroundSubtractor(**options), {"rank": 5}, "rank would do nothing"),
        (lambda x, **options: sparsight.tensor_rpca(x, **options), {"rho": -1}, "rho"),
    ],
)
def test_what_cannot_act_is_refused(call, options, message):
    with pytest.raises(InputError, match=message):
        call(FRAMES, **options)


def test_a_typo_is_a_type_error():
    with pytest.raises(TypeError, match="sensitivty"):
        sparsight.detect(FRAMES, sensitivty=2)


def test_every_way_of_giving_an_option_acts():
    ways = {"polarity": "dark"}, {"options": DetectOptions(polarity="dark")}, {"parameters": {"polarity": "dark"}}
    assert [{d.polarity for d in sparsight.detect(FRAMES, **way).detections} for way in ways] == [{-1}] * 3
    by_parameter = sparsight.detect(FRAMES, parameters={"method": "tophat", "size": 5})
    assert by_parameter.detections == sparsight.detect(FRAMES, method="tophat", parameters={"size": 5}).detections
    assert "FollowCamera" not in by_parameter.run.stages


def test_the_two_steps_give_what_detect_gives(found):
    candidates = sparsight.find_candidates(FRAMES)
    assert sparsight.link(candidates).detections == found.detections
    assert len(candidates.to_dataframe()) == len(candidates) >= len(found.detections)
    assert not sparsight.link(candidates, max_speed=0.2).detections


def test_results_show_themselves(found, tmp_path):
    source = tmp_path / "<script>.npy"
    np.save(source, FRAMES)
    folder = sparsight.detect_to_folder(source, tmp_path / "out", lines=["48,0,48,63"])
    for result in (found, folder, sparsight.segment(STILL_CAMERA), sparsight.find_candidates(FRAMES)):
        assert len(repr(result)) < 150
        assert "<img" in result._repr_html_()
        assert "<script>" not in result._repr_html_()
        axes = result.plot(matplotlib.figure.Figure().subplots() if result is not found else None)
        assert axes.get_xlim() == pytest.approx((-0.5, result.run.width - 0.5), abs=0.3)
        assert {"frame", "x", "y"} < set(result.to_dataframe().columns)
    assert folder["frames"] == folder.frames == 40
    assert dict(folder) == json.loads((tmp_path / "out/run.json").read_text())
    assert sparsight.count(folder, sparsight.Query(lines=["20,0,20,30"])).counts["line 1", "right"] == 1
    assert list(sparsight.detect(FRAMES * 0).to_dataframe("tracks").columns) == list(sparsight.Track._fields)
    assert pickle.loads(pickle.dumps(found)).tracks == found.tracks


def test_the_scorers_take_results_as_they_come(found, tmp_path):
    np.savetxt(tmp_path / "labels.csv", SCENE.labels(), delimiter=",", header="frame,x,y", comments="")
    plain = sparsight.score_points(
        [(d.frame, d.x, d.y, d.area) for d in found.detections], SCENE.labels(), FRAMES.shape
    )
    assert plain.pd == 1
    assert sparsight.score_points(found, tmp_path / "labels.csv") == plain
    for rows in (found.detections, found.to_dataframe()):
        assert sparsight.score_points(rows, SCENE.labels(), FRAMES.shape) == plain
    assert sparsight.evaluate(found, tmp_path / "labels.csv").hits == plain.hits
    assert sparsight.score_points(sparsight.detect(FRAMES, start="10f"), SCENE.labels()).targets == 60
    truths, result = [STILL_CAMERA.mask(t) for t in range(120)], sparsight.segment(STILL_CAMERA)
    expected = sparsight.score_masks(result.masks, truths)
    assert sparsight.score_masks(result, truths) == expected
    assert sparsight.score_masks(sparsight.segment_stream(STILL_CAMERA), truths) == expected
