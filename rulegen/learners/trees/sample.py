"""A problem as the trees and the textbook learner see it: exact codes, and one weight for each row."""

from dataclasses import replace

import numpy as np

from rulegen.learners.coding import rank
from rulegen.learners.problem import Array, Problem
from rulegen.learners.trees.branches import Columns


class Sample:
    """`codes` has a line for each column. Every array is ours, and so of the one type that kernels take."""

    def __init__(self, problem: Problem) -> None:
        self.labels, self.height, self.row_numbers = problem.labels, problem.height, problem.row_numbers
        self.codes = np.empty((len(problem.features), problem.height), np.int32)
        ranks = []
        for line, feature in zip(self.codes, problem.features, strict=True):
            ranked = rank(feature)
            line[:] = ranked.codes
            ranks.append(replace(ranked, codes=line))
        self.columns = Columns(problem.features, ranks)
        self.classes = problem.classes.astype(np.uint32)  # unsigned indices spare the kernels a test
        self.weights = problem.stakes
        # What a unit of those weights earns, by its class and the class that is said.
        self.payoff = problem.reward / np.ptp(problem.reward, axis=1, keepdims=True)

    def tally(self, rows: Array | slice = slice(None)) -> Array:
        """The weight of each class among these rows."""
        return np.bincount(self.classes[rows], self.weights[rows], len(self.labels))

    def best_class(self, counts: Array) -> Array:
        """The commonest class of each tally or, where errors differ in cost, the cheapest to say."""
        best: Array = (counts @ self.payoff).round(9).argmax(axis=-1)
        return best
