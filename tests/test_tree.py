import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparsight
from reference.spams_tree import spams_problem


@st.composite
def trees(draw):
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    groups, items = draw(st.integers(1, 25)), draw(st.integers(0, 60))
    reach = draw(st.sampled_from([1, 3, 100]))  # From a chain to a bush.
    parents = np.array([-1] + [random.integers(max(group - reach, 0), group) for group in range(1, groups)])
    owners = random.permutation(np.concatenate([np.arange(groups), random.integers(0, groups, items)]))
    return parents, owners, random.uniform(0.01, 1.5, groups), random


@given(trees(), st.sampled_from(["l2", "max"]), st.sampled_from([np.float32, np.float64]))
def test_the_prox_agrees_with_spams(tree, norm, dtype):
    parents, owners, weights, random = tree
    values = 3 * random.normal(size=len(owners))
    expected = spams_problem(values, parents, owners, weights, norm)()
    actual = sparsight.tree_prox(values.astype(dtype), parents, owners, weights, norm=norm)
    assert actual.dtype == dtype
    np.testing.assert_allclose(actual, expected, atol=1e-5 if dtype == np.float32 else 1e-10)


@given(trees(), st.sampled_from(["l2", "max"]), st.integers(1, 3))
def test_leaves_are_groups_of_an_items_channels(tree, norm, channels):
    parents, owners, weights, random = tree
    values, leaves = 3 * random.normal(size=(len(owners), channels)), random.uniform(0.01, 2, len(owners))
    leaf_groups = len(parents) + np.arange(len(owners)).repeat(channels)
    expected = spams_problem(values.ravel(), np.r_[parents, owners], leaf_groups, np.r_[weights, leaves], norm)()
    actual = sparsight.tree_prox(values, parents, owners, weights, leaf_weights=leaves, norm=norm)
    np.testing.assert_allclose(actual.ravel(), expected, atol=1e-10)


@pytest.mark.parametrize(("norm", "expected"), [("l2", [2.4, -3.2, 0, 7]), ("max", [3, -3, 0, 7])])
def test_a_forest_with_an_item_in_no_group(norm, expected):
    actual = sparsight.tree_prox([3, -4, 9, 7], [-1, -1], [0, 0, 1, -1], [1, np.inf], norm=norm)
    assert actual.tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [0], [0, 0]), "earlier group"),
        (([1, 2], [-1], [0, 1]), "owner"),
        (([1, 2], [-1], [0]), "one owner"),
        (([1, 2], [-1], [0.5, 0]), "indices"),
        (([1, np.nan], [-1], [0, 0]), "finite"),
        (([1, 2], [-1], [0, 0], -1), "weights"),
        (([1, 2], [-1], [0, 0], [1, 1]), "one weight"),
    ],
)
def test_a_bad_tree_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        sparsight.tree_prox(*arguments)
