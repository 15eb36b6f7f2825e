"""The objective of a rule list: the utility of its rows, and the weights of its complexity penalty.

The search knows the target only through `Objective`. A branch (a rule, or `else`) has `statistics`, which are
sums over its rows, and `payoffs`, which follow from them. Its utility is their dot product.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.problem import Array
from rulegen.model import Label, Literal, Policy

NO_BRANCH = -1


class PenaltyWeights(NamedTuple):
    """Of the complexity penalty's three terms. docs/algorithms/cover.md has the formula."""

    size: float
    noise: float
    readability: float
    floor: float  # the least penalty for a condition, in rows; a search below it only fits noise


class Objective(ABC):
    policy = Policy.FIRST
    penalty: PenaltyWeights
    unit: float  # the utility that is as much evidence as one row
    rows: float  # the effective number
    max_utility: float  # of a perfect list
    best_payoffs: Array  # that give each row its highest utility
    min_gain: float  # the least that a row can gain or lose; 0 unless `has_exact_gains`
    has_exact_gains: bool  # whether the rows' gains under a new rule are all that it changes
    directions: list[int]  # the kinds of rule to seek, in order: for classes, the class that each favours
    width: int  # the number of a branch's statistics
    # A row has one term or several. Each adds `amounts[term, row]` to the statistic `places[term, row]`.
    places: Array
    amounts: Array

    def statistics(self, branches: Array, count: int) -> Array:
        """Of each of `count` branches, given each row's branch."""
        totals = np.zeros((count, self.width))
        _add_terms(branches, self.places, self.amounts, totals)
        return totals

    def row_utilities(self, payoffs: Array, routes: Array, skipped: int, out: Array) -> None:
        """Apply to each row the payoffs of its first branch, or of its second if the first is `skipped`."""
        _apply_payoffs(payoffs, routes, skipped, self.places, self.amounts, out)

    def row_losses(self, payoffs: Array, routes: Array) -> Array:
        """How far each row falls short of the best that it could have."""
        losses = np.empty(routes.shape[1])
        self.row_utilities(self.best_payoffs - payoffs, routes, NO_BRANCH, losses)
        return losses

    @abstractmethod
    def payoffs(self, statistics: Array) -> Array: ...

    @abstractmethod
    def outputs(self, statistics: Array) -> Sequence[Label | Literal]:
        """What each branch predicts."""

    @abstractmethod
    def new_payoffs(self, direction: int, statistics: Array) -> Array:
        """Of a new rule that would take its rows from a branch with these statistics."""

    @abstractmethod
    def branch_losses(self, direction: int, statistics: Array, payoffs: Array) -> Array:
        """The most that rules of one direction could gain in each branch."""

    @abstractmethod
    def without(self, rows: Array) -> Self:
        """The objective if these rows had no weight."""

    @abstractmethod
    def evidence(self, statistics: Array) -> float:
        """The log likelihood ratio, in nats, of these branches against one branch with all their rows."""

    def noise(self, utility: float) -> float:
        """The variance, in rows, of what a search can gain by chance on a list with this utility."""
        return self.loss(utility)

    def positions(self, statistics: Array, direction: int, branch: int) -> range:
        """The branches before which a new rule of this direction, or else the rule `branch`, may stand."""
        return range(len(statistics))

    def ranked(self, statistics: Array) -> int:
        """How many of the first rules give one label, and are to stand in the order of their `risk`."""
        return 0

    def risk(self, statistics: Array) -> float:
        return 0.0

    def unconstrained(self) -> Self:
        """The objective if any branch could predict anything."""
        return self

    def loss(self, utility: float) -> float:
        """In rows."""
        return max(self.max_utility - utility, 0.0) / self.unit


@lean_kernel
def _add_terms(branches: Array, places: Array, amounts: Array, totals: Array) -> None:
    for term in range(len(places)):
        for row in range(len(branches)):
            totals[branches[row], np.uint32(places[term, row])] += amounts[term, row]


@lean_kernel
def _apply_payoffs(
    payoffs: Array, routes: Array, skipped: int, places: Array, amounts: Array, out: Array
) -> None:
    for term in range(len(places)):
        for row in range(len(out)):
            branch = routes[np.uint64(routes[0, row] == skipped), row]
            utility = payoffs[branch, np.uint32(places[term, row])] * amounts[term, row]
            out[row] = out[row] + utility if term else utility
