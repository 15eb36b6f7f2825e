"""Uncover an exception at either end of a column, such as every amount over a limit, or a stand-in -999.

The first and last bins hold many rows, so they can hide a short run of one class from the search.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rulegen.learners.compiling import lean_kernel
from rulegen.learners.cover.goals import Goal
from rulegen.learners.cover.grid import CODES, Column
from rulegen.learners.cover.lists import RuleList
from rulegen.learners.problem import Array, Problem

_TABLES = 1_000  # luck alone gives such a run in one table of so many


def split_ends(
    problem: Problem, columns: Sequence[Column], goal: Goal, found: RuleList, price: float
) -> list[Column]:
    """The columns, with a bin of its own for each such run on which `found` loses more than `price`."""
    luck, rows = math.log(_TABLES * 2 * len(columns)), np.empty(problem.height, np.uint32)
    result = list(columns)
    for at, column in enumerate(columns):
        if column.feature.is_ordered:
            values = column.feature.values.astype(np.float64)
            for code, sign in ((0, 1.0), (column.size - 1, -1.0)):
                if count := _outermost_run(values, column.codes, code, sign, problem.classes, luck, rows):
                    run, label = rows[:count], problem.classes[rows[0]]
                    losses = goal.most[label] - found.earnings[found.routes[0, run], label]
                    if (losses * problem.weights[run]).sum() > price:
                        result[at] = _split(result[at], run, is_first=sign > 0)
    return result


def _split(column: Column, run: Array, is_first: bool) -> Column:
    """If a byte has no room for another code, the rest of the run's bin joins the bin beside it."""
    codes, size = column.codes.copy(), min(column.size + 1, CODES - 1)
    if size > column.size:
        codes[codes >= (0 if is_first else column.size)] += 1
    end, beside = (0, 1) if is_first else (size - 1, size - 2)
    codes[codes == end] = beside
    codes[run] = end
    return replace(column, codes=codes, size=size)


@lean_kernel
def _outermost_run(
    values: Array, codes: Array, code: int, sign: float, classes: Array, luck: float, rows: Array
) -> int:
    """Put in `rows` the bin's outermost run of one class, and return its length, or 0 if it is no surprise.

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
    return run if alike < count and run * math.log((count - run + 2) / (alike - run + 1)) > luck else 0
