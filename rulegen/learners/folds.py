"""Deal rows into folds, so that each is like the whole table and none holds a copy of another's row."""

import math
from dataclasses import replace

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
    if problem.height * math.prod(map(_chance_of_a_match, problem.features)) > 0.1:
        return np.arange(problem.height), np.arange(problem.height)
    digests = problem.classes.astype(np.uint64)
    for feature in problem.features:
        bits = np.nan_to_num(feature.values.astype(np.float64), copy=False, nan=-np.inf).view(np.uint64)
        digests = (digests ^ bits) * np.uint64(0x9E3779B97F4A7C15)
        digests ^= digests >> np.uint64(32)
    _, originals, groups = np.unique(digests, return_index=True, return_inverse=True)
    return originals, groups


def _chance_of_a_match(feature: Feature) -> float:
    codes = rank(replace(feature, values=feature.values[:: 1 + len(feature.values) // _SAMPLE])).codes
    return float(np.sum((np.bincount(codes) / len(codes)) ** 2))
