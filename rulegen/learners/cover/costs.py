"""What a test on each column costs, in conditions.

It costs in step with the bits that name it, ten to a condition: the more tests there were to choose from,
the likelier it is that the best one is a fluke.
"""

import math

import numpy as np

from rulegen.learners.compiling import lean_kernel
from rulegen.learners.problem import Array

BITS = 10
_BASE_BITS = 3
_DERIVED_BITS = 3
# This share of the belief in the columns follows what each says on its own. The rest is spread evenly,
# since a column may matter only together with others.
_TRUST = 0.7
_COARSE_BINS = 6


def costs_of_tests(by_column: Array, classes: Array, sizes: Array, levels: Array, derived: int) -> Array:
    """`by_column` and `classes` may be a sample. The last `derived` columns are differences and ratios."""
    told, ordered = np.empty(len(sizes)), levels == 0
    bins = np.where(ordered, np.minimum(sizes + 1, _COARSE_BINS), sizes + 1)
    _associate(
        by_column,
        classes,
        np.bincount(classes) / len(classes),
        sizes + 1,
        bins,
        np.empty((bins.max(), classes.max() + 1)),
        told,
    )
    belief = 1 - _TRUST + _TRUST * told / told.mean()
    surprise = -np.log2(belief)
    column_bits = np.log2(len(sizes) - derived) + surprise - (surprise * belief).mean()
    # Neighbouring thresholds are much alike, so they count for less than levels do.
    bits = (
        _BASE_BITS
        + column_bits
        + np.where(ordered, 0.7 * np.log2(np.minimum(sizes, 64)), np.log2(levels + ordered))
    )
    bits[len(sizes) - derived :] += _DERIVED_BITS
    return np.maximum(bits, _BASE_BITS) / BITS  # type: ignore[no-any-return]


@lean_kernel
def cost_of_set(values: int, levels: int) -> float:
    """Beyond that of one value. The larger a set, the fewer bits it takes to name each further member."""
    return (values - 1) * (0.5 + 0.8 * math.log2(levels * 8 / (values if values > 8 else 8))) / BITS


@lean_kernel
def _associate(
    by_column: Array, classes: Array, shares: Array, codes: Array, bins: Array, counts: Array, told: Array
) -> None:
    """Each column's chi-square with the classes, beyond what luck gives, with its codes merged into bins."""
    for column in range(len(told)):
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
        told[column] = excess if excess > 1e-9 else 1e-9
