"""The direction of imports, the stages' contract, and the store."""

import ast
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparsight
from sparsight.base.stage import Batches, Pipeline
from sparsight.base.store import FileStack, Store

PACKAGE = Path(sparsight.__file__).parent
LAYERS = ["_native", "base", "numerics", "io", "motion", "scenes", "tracking", "detection", "segmentation", "baselines"]
LAYERS += ["counting", "review", "evaluation", "runs", "api", "cli", "__main__", "__init__"]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_one_way_and_the_jobs_do_not_know_each_other():
    edges = {
        (path.relative_to(PACKAGE).parts[0].removesuffix(".py"), name.split(".")[1])
        for path in PACKAGE.rglob("*.py")
        for name in imports_of(path)
        if name.startswith("sparsight.")
    }
    assert ("runs", "detection") in edges
    assert [(user, used) for user, used in edges if LAYERS.index(used) > LAYERS.index(user)] == []
    assert ("segmentation", "detection") not in edges
    assert {path.name for path in PACKAGE.glob("*.py")} == {"__init__.py", "__main__.py", "scenes.py"}


@given(st.integers(0, 30), st.integers(1, 8))
def test_batches_answer_for_each_item_once_and_are_full(count, size):
    batches = list(Pipeline([Batches(size)]).run(range(count)))
    assert [members[at] for members, wanted in batches for at in wanted] == list(range(count))
    assert all(len(members) == min(size, count) for members, _ in batches)


@given(st.slices(7), st.integers(0, 9), st.integers(0, 12))
def test_a_stack_in_a_file_acts_as_an_array(frames, top, bottom):
    array, stack = np.arange(7 * 9 * 4, dtype=np.float32).reshape(7, 9, 4), Store(0).stack((7, 9, 4))
    assert isinstance(stack, FileStack)
    for t, image in enumerate(array):
        stack[t] = image
    for each in (array, stack):
        each[frames, top:bottom] = -each[frames][:, top:bottom]
    assert np.array_equal(stack[:, :], array)
    assert np.array_equal(stack[-1], array[-1])


def test_a_stack_is_lent_again_only_when_no_view_of_it_is_left():
    store = Store()
    view = store.stack((4, 8, 8))[1:, 2]
    address = view.base.ctypes.data
    assert not np.shares_memory(other := store.stack((4, 8, 8)), view)
    del view
    assert store.stack((4, 8, 8)).ctypes.data == address != other.ctypes.data


@pytest.mark.parametrize("room", [0, 1000, np.inf])
def test_what_is_kept_comes_back(room):
    store = Store(room)
    kept = [store.keep(np.full(100, value, np.uint8), 100) for value in range(9)]
    assert [load().tolist() for load in kept] == [[value] * 100 for value in range(9)]
