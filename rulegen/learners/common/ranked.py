"""A problem as the trees and the textbook learner search it: exact ranks, and one weight for each row."""

from dataclasses import replace

import numpy as np

from rulegen.learners.common.binning import BinnedColumn, exact_bins
from rulegen.learners.common.conditions import ConditionWriter
from rulegen.learners.common.predicates import Path, Predicate
from rulegen.learners.common.problem import Array, Problem


class RankedData:
    """`codes` is columns by rows. The arrays are fresh copies, and so have the types that kernels take."""

    def __init__(self, problem: Problem) -> None:
        self.labels, self.height, self.row_numbers = problem.labels, problem.height, problem.row_numbers
        self.codes = np.empty((len(problem.features), problem.height), np.int32)
        self.columns: list[BinnedColumn] = []
        for codes, column in zip(self.codes, map(exact_bins, problem.features), strict=True):
            codes[:] = column.codes
            self.columns.append(replace(column, codes=codes))
        self.writer = ConditionWriter(self.columns)
        self.classes = problem.classes.astype(np.uint32)  # unsigned indices save the kernels a test
        self.weights = problem.cost_weights
        self.utility = problem.utility / np.ptp(problem.utility, axis=1, keepdims=True)  # of a unit of weight

    def holds(self, predicate: Predicate, rows: Array | slice = slice(None)) -> Array:
        return predicate.holds(self.columns[predicate.column], rows)

    def comparisons(self, path: Path) -> int:
        return sum(predicate.comparisons(self.columns[column]) for column, predicate in path.items())

    def tally(self, rows: Array | slice = slice(None)) -> Array:
        """The weight of each class among these rows."""
        return np.bincount(self.classes[rows], self.weights[rows], len(self.labels))

    def best_class(self, counts: Array) -> Array:
        """The commonest class of each tally or, where errors differ in cost, the cheapest to predict."""
        return (counts @ self.utility).round(9).argmax(axis=-1)  # type: ignore[no-any-return]
