"""Deal rows into folds, so that each is like the whole table and none holds a copy of another's row."""

import math

import numpy as np

from rulegen.learners.coding import rank
from rulegen.learners.problem import Array, Feature, Problem

_SAMPLE = 10_000


def deal(problem: Problem, folds: int) -> tuple[Array, int]:
    """Each row's fold, and how many rows are copies that went to the fold of their original."""
    originals, groups = _copies(problem)
    shuffled = np.random.default_rng(0).permutation(len(originals))
    # Dealing goes on from one class to the next, so that rare classes do not pile up in the first fold.
    order = shuffled[np.argsort(problem.classes[originals[shuffled]].astype(np.int16), kind="stable")]
    dealt = np.empty(len(originals), np.int32)
    dealt[order] = np.arange(len(originals)) % folds
    return dealt[groups], problem.height - len(originals)


def _copies(problem: Problem) -> tuple[Array, Array]:
    """One row of each group of copies, and each row's group.

    With a few columns of a few values, equal rows are different cases, and new cases will equal them too.
    Rows are copies only where chance would seldom make two alike.
    """
    digests = problem.classes.astype(np.uint64)
    for feature in problem.features:
        digests ^= np.fmax(feature.values, -np.inf, dtype=np.float64).view(
            np.uint64
        )  # one form for every NaN
        digests *= np.uint64(0x9E3779B97F4A7C15)
        digests ^= digests >> np.uint64(32)
    distinct = 1 + np.count_nonzero(np.diff(np.sort(digests)))
    sample = np.arange(0, problem.height, 1 + problem.height // _SAMPLE)
    chances = (_chance_of_a_match(feature, sample) for feature in problem.features)
    if distinct == problem.height or distinct * math.prod(chances) > 0.1:
        return (np.arange(problem.height, dtype=np.int32),) * 2
    _, originals, groups = np.unique(digests, return_index=True, return_inverse=True)
    # In the table's order, so that the folds do not depend on how the values are coded.
    order = originals.argsort()
    return originals[order], order.argsort()[groups]


def _chance_of_a_match(feature: Feature, rows: Array) -> float:
    codes = rank(feature.take(rows)).codes
    return float(np.sum((np.bincount(codes) / len(codes)) ** 2))
