"""The objective of a rule list: the utility of its rows, and the weights of its complexity penalty.

The search knows the target only through `Objective`. A branch (a rule, or `else`) has `statistics`, which are
sums over its rows, and `payoffs`, which follow from them. Its utility is their dot product.
"""

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.problem import Array, Problem
from rulegen.learners.options import Options
from rulegen.model import Label

NO_BRANCH = -1
_RARE_CLASS_POWER = 0.06  # a class ten times rarer counts a seventh more against the cost of its rules
_ODDS_STEP = 1.4  # a new segment is sought as if it raised a class's odds this much, which finds broad ones


class PenaltyWeights(NamedTuple):
    """The weights of the complexity penalty's three terms. docs/learner.md has the formula."""

    size: float
    noise: float
    readability: float
    floor: float  # the least penalty for a condition, in rows; a search below it only fits noise


class Objective(ABC):
    penalty: PenaltyWeights
    unit: float  # the utility that is as much evidence as one row
    rows: float  # the effective number
    max_utility: float  # of a perfect list
    min_gain: float  # the least that a row can gain or lose; 0 unless `has_exact_gains`
    has_exact_gains: bool  # whether the rows' gains under a new rule are all that it changes
    directions: list[int]  # the kinds of rule to seek, in order: for classes, the class that each favours

    @abstractmethod
    def statistics(self, branches: Array, count: int) -> Array:
        """Of each of `count` branches, given each row's branch."""

    @abstractmethod
    def payoffs(self, statistics: Array) -> Array: ...

    @abstractmethod
    def outputs(self, statistics: Array) -> list[Label]:
        """What each branch predicts."""

    @abstractmethod
    def new_payoffs(self, direction: int, statistics: Array) -> Array:
        """Of a new rule that would take its rows from a branch with these statistics."""

    @abstractmethod
    def row_utilities(self, payoffs: Array, routes: Array, skipped: int, out: Array) -> None:
        """Apply to each row the payoffs of its first branch, or of its second if the first is `skipped`."""

    @abstractmethod
    def row_losses(self, payoffs: Array, routes: Array) -> Array:
        """How far each row falls short of the best that it could have."""

    @abstractmethod
    def branch_losses(self, direction: int, statistics: Array, payoffs: Array) -> Array:
        """The most that rules of one direction could gain in each branch."""

    @abstractmethod
    def without(self, rows: Array) -> Self:
        """The objective if these rows had no weight."""

    def unconstrained(self) -> Self:
        """The objective if any branch could predict anything."""
        return self

    def loss(self, utility: float) -> float:
        """In rows."""
        return max(self.max_utility - utility, 0.0) / self.unit


class AccuracyObjective(Objective):
    """A row's utility is that of its branch's label. The statistics are the weight of each class."""

    has_exact_gains = True
    _PENALTIES = ((1.0, 2.2, 0.06, 1.0), (0.4, 2.0, 0.008, 0.5), (0.5, 1.6, 0, 0.35))  # by detail

    def __init__(self, problem: Problem, options: Options) -> None:
        self._problem, self._options = problem, options
        utility, totals = problem.utility, problem.class_totals
        self.penalty = PenaltyWeights(*self._PENALTIES[("low", "normal", "high").index(options.detail)])
        self._is_diagonal = np.count_nonzero(utility) == np.count_nonzero(utility.diagonal())
        self._by_label = np.ascontiguousarray(utility.T)
        if options.goal == "accuracy" and np.array_equal(utility, np.eye(len(totals))):
            # Rare classes are the first to lose their rules. Labels still go by the plain count.
            boost = np.maximum(totals, 1e-9 * totals.sum()) ** -_RARE_CLASS_POWER
            self._by_label = np.diag(boost * totals.sum() / (boost @ totals))
        self._best, ranges = self._best_and_range()
        self.max_utility = float(totals @ self._best)
        # Kish's formula lets weights and costs come in any unit. Whole weights count rows.
        weights = problem.weights
        are_counts = np.array_equal(weights, weights.round())
        squares = totals if are_counts else np.bincount(problem.classes, weights**2, len(totals))
        self.unit = float(squares @ ranges**2 / (totals @ ranges))
        self.rows = float(totals @ ranges) / self.unit
        least_weight = weights.min(where=weights > 0, initial=np.inf)
        self.min_gain = float(least_weight * ranges.min()) if self.has_exact_gains else 0.0
        self.directions = totals.argsort(kind="stable").tolist()
        self._positive = None
        if options.positive is not None and len(totals) == 2:
            self._positive = problem.labels.index(options.positive)
            self.directions = [self._positive]

    def statistics(self, branches: Array, count: int) -> Array:
        totals = np.zeros((count, len(self._best)))
        _add_weights(branches, self._problem.classes, self._problem.weights, totals)
        return totals

    def payoffs(self, statistics: Array) -> Array:
        return self._by_label.take(self._predicted(statistics), axis=0)

    def outputs(self, statistics: Array) -> list[Label]:
        return [self._problem.labels[at] for at in self._predicted(statistics)]

    def new_payoffs(self, direction: int, statistics: Array) -> Array:
        return self._by_label[direction]  # type: ignore[no-any-return]

    def row_utilities(self, payoffs: Array, routes: Array, skipped: int, out: Array) -> None:
        _look_up(payoffs, routes, skipped, self._problem.classes, self._problem.weights, out)

    def row_losses(self, payoffs: Array, routes: Array) -> Array:
        losses = np.empty(routes.shape[1])
        self.row_utilities(self._best - payoffs, routes, NO_BRANCH, losses)
        return losses

    def branch_losses(self, direction: int, statistics: Array, payoffs: Array) -> Array:
        return statistics[:, direction] * (self._best[direction] - payoffs[:, direction])  # type: ignore[no-any-return]

    def without(self, rows: Array) -> Self:
        weights = self._problem.weights.copy()
        weights[rows] = 0.0
        return type(self)(replace(self._problem, weights=weights), self._options)

    def unconstrained(self) -> Self:
        free = copy(self)
        free._positive = None
        return free

    def _predicted(self, statistics: Array) -> Array:
        if self._positive is not None and self.has_exact_gains:
            return np.array([self._positive] * (len(statistics) - 1) + [1 - self._positive])
        utility = self._problem.utility  # without costs, the product of two large matrices is not needed
        totals: Array = statistics * utility.diagonal() if self._is_diagonal else statistics.dot(utility)
        return totals.argmax(axis=1)  # type: ignore[no-any-return]

    def _best_and_range(self) -> tuple[Array, Array]:
        """For a row of each class, its highest utility, and how far that can fall."""
        return self._by_label.max(axis=0), np.ptp(self._by_label, axis=0)


class LikelihoodObjective(AccuracyObjective):
    """A row's utility is the log of the Laplace-smoothed probability that its branch gives to its class."""

    has_exact_gains = False
    _PENALTIES = ((7, 0, 0.02, 5), (5, 0, 0.002, 3), (4, 0, 0, 2.5))

    def payoffs(self, statistics: Array) -> Array:
        rows = statistics + self.unit
        return np.log(rows / rows.sum(axis=1, keepdims=True))  # type: ignore[no-any-return]

    def new_payoffs(self, direction: int, statistics: Array) -> Array:
        rows = statistics + self.unit
        rows[direction] *= _ODDS_STEP
        return np.log(rows / rows.sum())  # type: ignore[no-any-return]

    def _best_and_range(self) -> tuple[Array, Array]:
        return np.zeros(len(self._by_label)), np.ones(len(self._by_label))


def objective_of(problem: Problem, options: Options) -> Objective:
    return (LikelihoodObjective if options.goal == "probability" else AccuracyObjective)(problem, options)


@lean_kernel
def _add_weights(branches: Array, classes: Array, weights: Array, totals: Array) -> None:
    for row in range(len(classes)):
        totals[branches[row], np.uint32(classes[row])] += weights[row]


@lean_kernel
def _look_up(payoffs: Array, routes: Array, skipped: int, classes: Array, weights: Array, out: Array) -> None:
    for row in range(len(classes)):
        branch = routes[np.uint64(routes[0, row] == skipped), row]
        out[row] = payoffs[branch, np.uint32(classes[row])] * weights[row]
