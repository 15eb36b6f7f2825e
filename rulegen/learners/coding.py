"""Turn a column once into small integer codes, on whose counts the learners search."""

from dataclasses import dataclass

import numpy as np

from rulegen.learners.problem import BLANK, Array, Feature


@dataclass(frozen=True, eq=False)
class Ranks:
    """An exact coding: `codes` (int32) lie in range(size), and a blank has the code `size`.

    For an ordered column, code i stands for `distinct[i]`, in rising order. For any other, for `levels[i]`.
    """

    codes: Array
    size: int
    distinct: Array


def rank(feature: Feature) -> Ranks:
    if not feature.is_ordered:
        size = len(feature.levels)
        return Ranks(
            np.where(feature.values == BLANK, size, feature.values).astype(np.int32), size, np.empty(0)
        )
    # NaN sorts last and counts as one value, which gives it the code after the last number.
    distinct, codes = np.unique(feature.values.astype(np.float64, copy=False), return_inverse=True)
    distinct = distinct[~np.isnan(distinct)]
    return Ranks(codes.astype(np.int32), len(distinct), distinct)
