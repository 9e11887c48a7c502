"""A tree of ours in the form that SPAMS's proximalTree takes."""

import numpy as np
import scipy.sparse
import spams


def spams_problem(values, parents, owners, weights, norm):
    """Returns the call that solves it. SPAMS wants groups in depth-first order, and items in their groups' order."""
    children = [[] for _ in parents]
    for group, parent in enumerate(parents[1:], 1):
        children[parent].append(group)
    order, stack = [], [0]
    while stack:
        order.append(stack.pop())
        stack += children[order[-1]]
    rank = np.argsort(order)
    items = np.argsort(rank[owners], kind="stable")
    own = np.bincount(rank[owners], minlength=len(order))
    links = np.ones(len(order) - 1, bool), (rank[1:], rank[parents[1:]])
    tree = {
        "eta_g": np.asarray(weights, float)[order],
        "groups": scipy.sparse.csc_matrix(links, shape=(len(order),) * 2),
        "own_variables": (np.cumsum(own) - own).astype(np.int32),
        "N_own_variables": own.astype(np.int32),
    }
    column = np.asfortranarray(values[items, None], float)
    regul, back = {"l2": "tree-l2", "max": "tree-linf"}[norm], np.argsort(items)
    return lambda: spams.proximalTree(column, tree, False, lambda1=1.0, regul=regul, numThreads=1)[back, 0]
