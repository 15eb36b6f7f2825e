"""One-byte codes of all the columns, laid out for the kernels that build histograms and filter rows."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from rulegen.learners.common.association import associations, is_associated
from rulegen.learners.common.binning import BINNING_ROWS, BinnedColumn
from rulegen.learners.common.condition_costs import column_costs
from rulegen.learners.common.problem import Array, Problem
from rulegen.learners.common.sampling import sample_rows
from rulegen.learners.common.virtual_features import ColumnComparison


class BinMatrix(NamedTuple):
    by_row: Array  # rows by the columns in use, for histograms...
    row_starts: Array  # ...and the `starts` of those columns
    by_column: Array  # columns by rows, for filters
    starts: Array  # where each column's codes begin in a histogram, and where the last one's end
    levels: Array  # the number of levels of each category; 0 for an ordered column
    members: Array  # for each place in a histogram, the number of levels that share its code
    costs: Array  # of a plain test on each column, in conditions
    names_blanks: Array  # whether a test on each column may name its blanks
    sides: Array  # for each column, 1 if a test may pass only its high codes, -1 its low ones, and 0 any

    def without(self, barred: Collection[int]) -> "BinMatrix":
        """With some derived columns closed to tests."""
        costs = self.costs.copy()
        costs[list(barred)] = np.inf
        columns = np.flatnonzero(costs < np.inf)
        return self._replace(
            by_row=self.by_column[columns].T.copy(), row_starts=self.starts[columns], costs=costs
        )


def bin_matrix(problem: Problem, columns: Sequence[BinnedColumn], derived: Sequence[float]) -> BinMatrix:
    """The last columns are derived, and a test on each takes the further bits in `derived`."""
    by_column = np.array([column.codes for column in columns])
    sizes = np.array([column.size for column in columns])
    levels = np.array([len(column.feature.levels) for column in columns])
    starts = np.concatenate([[0], np.cumsum(sizes + 1)]).astype(np.uint32)
    members = np.ones(starts[-1], np.int64)
    for start, column in zip(starts, columns, strict=False):
        if column.level_codes is not None:
            members[start : start + column.size] = np.bincount(column.level_codes)
    costs = column_costs(associations(*_sampled(problem, by_column), sizes, levels), sizes, levels, derived)
    names_blanks = np.array([not isinstance(column.feature, ColumnComparison) for column in columns])
    sides = np.zeros(len(columns), np.int64)
    return BinMatrix(
        by_column.T.copy(), starts[:-1], by_column, starts, levels, members, costs, names_blanks, sides
    )


def has_association(problem: Problem, matrix: BinMatrix, derived: int) -> bool:
    """The last `derived` columns play no part, since they were chosen for their association."""
    own = slice(len(matrix.levels) - derived)
    sizes = np.diff(matrix.starts).astype(np.int64) - 1
    return is_associated(*_sampled(problem, matrix.by_column[own]), sizes[own], matrix.levels[own])


def _sampled(problem: Problem, by_column: Array) -> tuple[Array, Array]:
    sample = sample_rows(problem, BINNING_ROWS, "costs")
    return by_column[:, sample].copy(), problem.classes[sample]
