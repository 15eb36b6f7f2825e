"""The description length (MDL cost) of a test, in units of one typical condition.

The more tests there were to choose from, the likelier it is that the best one only fits noise.
"""

import math

import numpy as np

from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.problem import Array

BITS_PER_CONDITION = 10
_BASE_BITS = 3
_DERIVED_BITS = 3
_THRESHOLD_DISCOUNT = 0.7  # neighbouring thresholds are much alike, so they count for less than levels do
# This share of the prior over the columns follows each one's own association with the classes. The rest is
# uniform, since a column may matter only together with others.
_INFORMED_PRIOR = 0.7
_COARSE_BINS = 6


def column_costs(by_column: Array, classes: Array, sizes: Array, levels: Array, derived: int) -> Array:
    """The cost of a plain test on each column. The last `derived` columns are differences and ratios."""
    scores, ordered = np.empty(len(sizes)), levels == 0
    bins = np.where(ordered, np.minimum(sizes + 1, _COARSE_BINS), sizes + 1)
    shares = np.bincount(classes) / len(classes)
    _chi_squares(by_column, classes, shares, sizes + 1, bins, np.empty((bins.max(), len(shares))), scores)
    prior = 1 - _INFORMED_PRIOR + _INFORMED_PRIOR * scores / scores.mean()
    surprise = -np.log2(prior)
    column_bits = np.log2(len(sizes) - derived) + surprise - (surprise * prior).mean()
    threshold_bits = _THRESHOLD_DISCOUNT * np.log2(sizes)
    bits = _BASE_BITS + column_bits + np.where(ordered, threshold_bits, np.log2(levels + ordered))
    bits[len(sizes) - derived :] += _DERIVED_BITS
    return np.maximum(bits, _BASE_BITS) / BITS_PER_CONDITION  # type: ignore[no-any-return]


@lean_kernel
def set_cost(values: int, levels: int) -> float:
    """The cost of a set beyond its first value. The larger the set, the fewer bits each member takes."""
    bits = 0.5 + 0.8 * math.log2(levels * 8 / (values if values > 8 else 8))
    return (values - 1) * bits / BITS_PER_CONDITION


@lean_kernel
def _chi_squares(
    by_column: Array, classes: Array, shares: Array, codes: Array, bins: Array, counts: Array, scores: Array
) -> None:
    """Each column's chi-square with the classes, less its degrees of freedom, on codes merged into bins."""
    for column in range(len(scores)):
        for at in range(bins[column]):
            for label in range(len(shares)):
                counts[at, label] = 0.0
        scale = (bins[column] << 16) // codes[column] + 1
        for row in range(len(classes)):
            counts[np.uint64(by_column[column, row] * scale >> 16), np.uint32(classes[row])] += 1.0
        excess = len(shares) - 1.0
        for at in range(bins[column]):
            rows = 0.0
            for label in range(len(shares)):
                rows += counts[at, label]
            for label in range(len(shares) if rows else 0):
                gap = counts[at, label] - rows * shares[label]
                excess += gap * gap / (rows * shares[label] + 1e-9) - (label > 0)
        scores[column] = excess if excess > 1e-9 else 1e-9
