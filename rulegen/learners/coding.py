"""Turn a column once into small integer codes, on whose counts the learners search."""

from collections.abc import Iterable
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
