"""Give a bin of its own to a run of one class at either end of a column, such as every amount over a limit.

The first and last bins hold many rows, so they can hide such a run from the search.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rulegen.learners.common.binning import MAX_BINS, BinnedColumn
from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.problem import Array, Problem

_SIGNIFICANCE = 0.001


def split_tails(
    problem: Problem, columns: Sequence[BinnedColumn], losses: Array, penalty: float
) -> list[BinnedColumn]:
    """The columns, with a new bin for each such run whose rows' `losses` add up to more than `penalty`."""
    least_nats, rows = math.log(2 * len(columns) / _SIGNIFICANCE), np.empty(problem.height, np.uint32)
    result = list(columns)
    for at, column in enumerate(columns):
        if column.feature.is_ordered:
            values = column.feature.values.astype(np.float64)
            for code, sign in ((0, 1.0), (column.size - 1, -1.0)):
                count = _outermost_run(values, column.codes, code, sign, problem.classes, least_nats, rows)
                if count and losses[rows[:count]].sum() > penalty:
                    result[at] = _split(result[at], rows[:count], is_first=sign > 0)
    return result


def _split(column: BinnedColumn, run: Array, is_first: bool) -> BinnedColumn:
    """If a byte has no room for another code, the rest of the run's bin joins the bin beside it."""
    codes, size = column.codes.copy(), min(column.size + 1, MAX_BINS)
    if size > column.size:
        codes[codes >= (0 if is_first else column.size)] += 1
    end, beside = (0, 1) if is_first else (size - 1, size - 2)
    codes[codes == end] = beside
    codes[run] = end
    return replace(column, codes=codes, size=size)


@lean_kernel
def _outermost_run(
    values: Array, codes: Array, code: int, sign: float, classes: Array, least_nats: float, rows: Array
) -> int:
    """Put in `rows` the bin's outermost run of one class. Returns its length if significant, or else 0.

    `sign * value` rises inwards from the column's end.
    """
    count, outermost, label = 0, np.inf, -1
    for row in range(len(codes)):
        if codes[row] == code:
            rows[count] = row
            count += 1
            if sign * values[row] < outermost:
                outermost, label = sign * values[row], classes[row]
    limit, alike, run = np.inf, 0, 0  # the limit is where the other classes begin
    for at in range(count):
        alike += classes[rows[at]] == label
        if classes[rows[at]] != label and sign * values[rows[at]] < limit:
            limit = sign * values[rows[at]]
    for at in range(count):
        if sign * values[rows[at]] < limit:
            rows[run] = rows[at]
            run += 1
    return run if alike < count and run * math.log((count - run + 2) / (alike - run + 1)) > least_nats else 0
