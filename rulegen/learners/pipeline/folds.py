"""Assign rows to stratified folds, with the copies of a row in one fold."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from rulegen.learners.common.binning import exact_bins
from rulegen.learners.common.problem import Array, Feature, Problem

_SAMPLE = 10_000


def assign_folds(problem: Problem, folds: int) -> tuple[Array, int]:
    """Each row's fold, and how many rows are copies that went to the fold of their original."""
    originals, groups = _copies(problem)
    shuffled = np.random.default_rng(0).permutation(len(originals))
    # Dealing goes on from one class to the next, so that rare classes do not pile up in the first fold.
    order = shuffled[np.argsort(problem.classes[originals[shuffled]].astype(np.int16), kind="stable")]
    assigned = np.empty(len(originals), np.int32)
    assigned[order] = np.arange(len(originals)) % folds
    return assigned[groups], problem.height - len(originals)


def split_counts(counts: Array, folds: int) -> Iterator[Array]:
    """For each fold, its part of each row's count: its cases are assigned one by one."""
    random, left = np.random.default_rng(0), counts.astype(np.int64)
    for fold in range(folds):
        part = random.binomial(left, 1 / (folds - fold))
        left -= part
        yield part.astype(np.float64)


def match_by_chance(problem: Problem, distinct: int) -> bool:
    """With few columns of few values, equal rows are different cases, and new ones will equal them too."""
    sample = np.arange(0, problem.height, 1 + problem.height // _SAMPLE)
    return distinct * math.prod(_chance_of_a_match(feature, sample) for feature in problem.features) > 0.1


def _copies(problem: Problem) -> tuple[Array, Array]:
    """One row of each group of copies, and each row's group."""
    digests = row_digests(problem.features, problem.classes)
    distinct = count_distinct(digests)
    if distinct == problem.height or match_by_chance(problem, distinct):
        return (np.arange(problem.height, dtype=np.int32),) * 2
    _, originals, groups = np.unique(digests, return_index=True, return_inverse=True)
    # In the table's order, so that the folds do not depend on how the values are coded.
    order = originals.argsort()
    return originals[order], order.argsort()[groups]


def _chance_of_a_match(feature: Feature, rows: Array) -> float:
    codes = exact_bins(feature.take(rows)).codes
    return float(np.sum((np.bincount(codes) / len(codes)) ** 2))


def row_digests(features: Iterable[Feature], start: Array) -> Array:
    """A number for each row that is the same where `start` and every value are, and else all but never."""
    digests = start.astype(np.uint64)
    for feature in features:
        numbers = np.fmax(feature.values, -np.inf, dtype=np.float64)  # one form for every NaN
        digests ^= numbers.view(np.uint64)
        digests *= np.uint64(0x9E3779B97F4A7C15)
        digests ^= digests >> np.uint64(32)
    return digests


def count_distinct(values: Array) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(values))))
