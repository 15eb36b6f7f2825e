"""Fuzzy partitions by fuzzy c-means: the centres of a column's clusters are the peaks of its fuzzy sets."""

from itertools import pairwise

import numpy as np

from rulegen.learners.common.binning import BinnedColumn
from rulegen.learners.common.predicates import Span
from rulegen.learners.common.problem import Array
from rulegen.learners.fuzzy.partitions import MAX_SPANS

_ROUNDS = 50
_SETTLED = 1e-4


def spans(column: BinnedColumn, counts: Array) -> list[Span]:
    """The ramps from each centre to the next. The classes play no part."""
    rows = counts[:-1].sum(axis=1)
    peaks = centres(column.centres[rows > 0], rows[rows > 0], MAX_SPANS + 1)
    return [Span(start, end) for start, end in pairwise(peaks.tolist())]


def centres(values: Array, weights: Array, clusters: int) -> Array:
    """Bezdek's iteration with the usual exponent of 2, on distinct values in rising order."""
    if len(values) <= clusters:
        return values
    found = values[(2 * np.arange(clusters) + 1) * len(values) // (2 * clusters)]
    spread = found[-1] - found[0]
    for _ in range(_ROUNDS if spread else 0):
        closeness = 1 / np.abs(np.subtract.outer(found, values) / spread).clip(1e-9, 1e9) ** 2
        pull = (closeness / closeness.sum(axis=0)) ** 2 * weights
        before, found = found, pull / pull.sum(axis=1, keepdims=True) @ values
        if np.abs(found - before).max() < _SETTLED * spread:
            break
    return np.unique(found)
