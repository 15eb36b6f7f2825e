"""Find the number columns that act as categories, such as a month or a region's code.

Such a column is offered a second time, as a category, so that one test can say `month in {6, 7, 12}`.
"""

from dataclasses import replace
from typing import cast

import numpy as np

from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.problem import Array, Feature, Problem, whole_category
from rulegen.learners.common.sampling import sample_rows
from rulegen.model import Type

_MIN_ROWS = 1_000  # fewer cannot tell a set of values from noise
_SAMPLE_ROWS = 20_000
_LARGEST = 31  # the values are whole numbers from 0 to this
_WHOLE = frozenset(range(_LARGEST + 1))
# A set of values must have this many times the chi-square of the best threshold.
_MARGIN = 1.5


def integer_categories(problem: Problem) -> list[Feature]:
    if problem.height < _MIN_ROWS:
        return []
    rows = sample_rows(problem, _SAMPLE_ROWS, "codes")
    classes, found = problem.classes[rows], []
    for feature in problem.features:
        if feature.type is Type.NUMBER:
            counts = np.zeros((_LARGEST + 1, len(problem.labels)))
            if _count(feature.values[rows].astype(np.float64), classes, counts) and _has_no_order(counts):
                found.append(_as_category(feature))
    return [feature for feature in found if feature is not None]


def _has_no_order(counts: Array) -> bool:
    """`counts` is values by classes. Each class is set against the rest, by chi-square."""
    sizes, totals = counts.sum(axis=1), counts.sum(axis=0)
    if np.count_nonzero(sizes) < 3 or np.count_nonzero(totals) < 2:
        return False
    counts, shares = counts[sizes > 0][:, totals > 0], totals[totals > 0] / totals.sum()
    sizes = sizes[sizes > 0]

    def best_split(order: Array) -> float:
        below = np.take_along_axis(counts, order, 0).cumsum(axis=0)[:-1]
        rows = sizes[order].cumsum(axis=0)[:-1]
        spread = shares * (1 - shares) * rows * (1 - rows / sizes.sum())
        return float(((below - rows * shares) ** 2 / (spread + 1)).max())

    by_value, by_rate = np.arange(len(sizes))[:, None], (counts / sizes[:, None]).argsort(0, "stable")
    return best_split(by_rate) > _MARGIN * best_split(by_value) + 2 * len(sizes)


def _as_category(feature: Feature) -> Feature | None:
    """None if a row outside the sample is no small whole number. Tests on a number name floats."""
    category = whole_category(feature.name, feature.values)
    if category is None or not _WHOLE.issuperset(category.levels):
        return None
    return replace(category, levels=tuple(float(cast(int, level)) for level in category.levels))


@lean_kernel
def _count(values: Array, classes: Array, counts: Array) -> bool:
    """Count the rows by value and class, unless some value is no small whole number."""
    for row in range(len(values)):
        if 0 <= values[row] <= _LARGEST and values[row] == int(values[row]):
            counts[int(values[row]), classes[row]] += 1
        elif values[row] == values[row]:
            return False
    return True
