"""How strongly each binned column alone is associated with the classes, by chi-square."""

import numpy as np

from rulegen.evaluation.random_streams import random_stream
from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.problem import Array

_COARSE_BINS = 6  # that an ordered column's codes are merged into
_PERMUTATIONS = 99


def associations(by_column: Array, classes: Array, sizes: Array, levels: Array) -> Array:
    """Each column's chi-square beyond its degrees of freedom, which is always above 0."""
    scores, shares = np.empty(len(sizes)), np.bincount(classes) / len(classes)
    bins = np.where(levels == 0, np.minimum(sizes + 1, _COARSE_BINS), sizes + 1)
    _chi_squares(by_column, classes, shares, sizes + 1, bins, np.empty((bins.max(), len(shares))), scores)
    return scores


def is_associated(by_column: Array, classes: Array, sizes: Array, levels: Array) -> bool:
    """A permutation test, at the level of 1%, of whether the columns together say anything of the classes."""
    random, spread = random_stream("permutation test"), np.sqrt(np.maximum(levels, _COARSE_BINS))

    def statistic(classes: Array) -> float:
        return float(np.sum((associations(by_column, classes, sizes, levels) / spread) ** 2))

    observed = statistic(classes)
    return all(statistic(random.permutation(classes)) < observed for _ in range(_PERMUTATIONS))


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
