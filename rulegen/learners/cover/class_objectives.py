"""The objectives of a list that predicts classes. A branch's statistics are the weight of each class."""

import math
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from rulegen.learners.common.measures import entropy
from rulegen.learners.common.problem import Array, Problem
from rulegen.learners.cover.objective import NO_BRANCH, Objective, PenaltyWeights
from rulegen.learners.options import Options
from rulegen.model import Label

_RARE_CLASS_POWER = 0.08  # a class ten times rarer counts a fifth more against the cost of its rules
# Between these numbers of rows, the noise term at normal detail falls to this share of its weight.
_NOISE_ROWS, _LARGE_NOISE = (1_500, 4_000), 0.85
_ODDS_STEP = 1.4  # a new segment is sought as if it raised a class's odds this much, which finds broad ones


class AccuracyObjective(Objective):
    """A row's utility is that of its branch's label. The rules for a positive class stand first."""

    has_exact_gains = True
    _PENALTIES = ((1.0, 2.2, 0.06, 1.0), (0.4, 2.0, 0.008, 0.5), (0.5, 1.6, 0, 0.35))  # by detail

    def __init__(self, problem: Problem, options: Options) -> None:
        self._problem, self._options = problem, options
        utility, totals = problem.utility, problem.class_totals
        self.width, self.places, self.amounts = len(totals), problem.classes[None], problem.weights[None]
        self.penalty = PenaltyWeights(*self._PENALTIES[("low", "normal", "high").index(options.detail)])
        self._is_diagonal = np.count_nonzero(utility) == np.count_nonzero(utility.diagonal())
        self._by_label = np.ascontiguousarray(utility.T)
        if options.goal == "accuracy" and np.array_equal(utility, np.eye(len(totals))):
            # Rare classes are the first to lose their rules. Labels still go by the plain count.
            boost = np.maximum(totals, 1e-9 * totals.sum()) ** -_RARE_CLASS_POWER
            self._by_label = np.diag(boost * totals.sum() / (boost @ totals))
        self.best_payoffs, ranges = self._best_and_range()
        self.max_utility = float(totals @ self.best_payoffs)
        # Kish's formula lets weights and costs come in any unit. Whole weights count rows.
        weights = problem.weights
        are_counts = np.array_equal(weights, weights.round())
        squares = totals if are_counts else np.bincount(problem.classes, weights**2, len(totals))
        self.unit = float(squares @ ranges**2 / (totals @ ranges))
        self.rows = float(totals @ ranges) / self.unit
        if options.detail == "normal":
            share = float(np.interp(math.log(self.rows + 1), np.log(_NOISE_ROWS), (1, _LARGE_NOISE)))
            self.penalty = self.penalty._replace(noise=share * self.penalty.noise)
        least_weight = weights.min(where=weights > 0, initial=np.inf)
        self.min_gain = float(least_weight * ranges.min()) if self.has_exact_gains else 0.0
        self._row_weight = float(squares.sum() / totals.sum())
        self.directions = totals.argsort(kind="stable").tolist()
        self._positive = None if options.positive is None else problem.labels.index(options.positive)
        if self._positive is not None:
            others = [at for at in self.directions if at != self._positive]
            self.directions = [self._positive, *(others if len(others) > 1 and self.has_exact_gains else [])]

    def payoffs(self, statistics: Array) -> Array:
        return self._by_label.take(self._predicted(statistics), axis=0)

    def outputs(self, statistics: Array) -> list[Label]:
        return [self._problem.labels[at] for at in self._predicted(statistics)]

    def new_payoffs(self, direction: int, statistics: Array) -> Array:
        return self._by_label[direction]  # type: ignore[no-any-return]

    def branch_losses(self, direction: int, statistics: Array, payoffs: Array) -> Array:
        return statistics[:, direction] * (self.best_payoffs[direction] - payoffs[:, direction])  # type: ignore[no-any-return]

    def without(self, rows: Array) -> Self:
        weights = self._problem.weights.copy()
        weights[rows] = 0.0
        other = copy(self)
        AccuracyObjective.__init__(other, replace(self._problem, weights=weights), self._options)
        return other

    def evidence(self, statistics: Array) -> float:
        bits = statistics.sum() * entropy(statistics.sum(axis=0)) - statistics.sum(axis=1) @ entropy(
            statistics
        )
        return float(bits) * math.log(2) / self._row_weight

    def noise(self, utility: float) -> float:
        """With very many classes few rows are right, and a chance gain is as small as their number."""
        return (
            min(self.loss(utility), 3 * utility / self.unit) if self.has_exact_gains else self.loss(utility)
        )

    def positions(self, statistics: Array, direction: int, branch: int) -> range:
        if self._positive is None or len(self.directions) == 1:
            return range(len(statistics))
        count = self.ranked(statistics)
        is_positive = direction == self._positive if branch == NO_BRANCH else branch < count
        return range(count + 1) if is_positive else range(count, len(statistics))

    def ranked(self, statistics: Array) -> int:
        """Even with no positive class, the rules of a two-class list may all be for the rarer."""
        is_first = self._predicted(statistics)[:-1] == self.directions[0]
        return (
            int(is_first.sum()) if self._positive is not None or (self.width == 2 and is_first.all()) else 0
        )

    def risk(self, statistics: Array) -> float:
        return float(statistics[self.directions[0]] / (statistics.sum() or 1))

    def unconstrained(self) -> Self:
        free = copy(self)
        free._positive = None
        return free

    def _predicted(self, statistics: Array) -> Array:
        utility, positive = self._problem.utility, self._positive
        # Without costs, the product of two large matrices is not needed.
        totals: Array = statistics * utility.diagonal() if self._is_diagonal else statistics.dot(utility)
        if positive is None:
            return totals.argmax(axis=1)  # type: ignore[no-any-return]
        own, totals[:, positive] = totals[:-1, positive].copy(), -np.inf
        predicted: Array = totals.argmax(axis=1)
        count = len(own)
        if len(self.directions) > 1:  # as many of the first rules as gain by it
            count = int(np.append(0, (own - totals[:-1].max(axis=1)).cumsum()).argmax())
        predicted[:count] = positive
        return predicted

    def _best_and_range(self) -> tuple[Array, Array]:
        """For a row of each class, its highest utility, and how far that can fall."""
        return self._by_label.max(axis=0), np.ptp(self._by_label, axis=0)


class FlagObjective(AccuracyObjective):
    """Of two classes, the hits less a `price` for each flag.

    The rules flag rows, or if they are to clear them, `else` does.
    """

    def __init__(self, problem: Problem, options: Options, price: float, clears: bool) -> None:
        at, self._totals = problem.labels.index(options.positive), problem.class_totals
        self.price, self.clears, self._flagged = price, clears, at
        label = problem.labels[1 - at if self.clears else at]
        self.rule_trend = 1 if problem.monotone and problem.monotone.label == label else -1
        utility = np.diag(np.where(np.arange(2) == at, 1 - price, price))
        super().__init__(replace(problem, utility=utility), replace(options, positive=label))

    @cached_property
    def row_amounts(self) -> Array:
        """Each row's weight if it is positive, and its weight."""
        return self._problem.weights * np.vstack(
            [self._problem.classes == self._flagged, np.ones(self._problem.height)]
        )

    def covered(self, statistics: Array) -> tuple[float, float]:
        """The positive rows that the rules decide, and all that they do."""
        return float(statistics[:-1, self._flagged].sum()), float(statistics[:-1].sum())

    def flags_if_covered(self, positives: Any, rows: Any) -> tuple[Any, Any]:
        """The hits and the flagged rows."""
        return (
            (self._totals[self._flagged] - positives, self._totals.sum() - rows)
            if self.clears
            else (positives, rows)
        )

    def flags(self, statistics: Array) -> tuple[float, float]:
        return self.flags_if_covered(*self.covered(statistics))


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
        return np.zeros(self.width), np.ones(self.width)


class FallingObjective(LikelihoodObjective):
    """The likelihood of the positive class in a falling rule list: each branch is less risky than the last.

    Rates are fitted by isotonic regression, so a rule that is out of order adds nothing.
    """

    def payoffs(self, statistics: Array) -> Array:
        pools: list[tuple[float, float, int]] = []  # positives, rows and branches
        for hits, rows in zip(
            statistics[:, self.directions[0]].tolist(), statistics.sum(axis=1).tolist(), strict=True
        ):
            pools.append((hits, rows, 1))
            while len(pools) > 1 and pools[-2][0] * pools[-1][1] <= pools[-1][0] * pools[-2][1]:
                last, before = pools.pop(), pools.pop()
                pools.append((before[0] + last[0], before[1] + last[1], before[2] + last[2]))
        rates = [
            (hits + self.unit) / (rows + 2 * self.unit) for hits, rows, count in pools for _ in range(count)
        ]
        return self._logarithms(np.array(rates)[:, None])

    def new_payoffs(self, direction: int, statistics: Array) -> Array:
        hits = _ODDS_STEP * (statistics[direction] + self.unit)
        return self._logarithms(hits / (hits + statistics.sum() - statistics[direction] + self.unit))

    def _logarithms(self, rates: Array) -> Array:
        return np.log(np.where(np.arange(self.width) == self.directions[0], rates, 1 - rates))


def objective_of(problem: Problem, options: Options) -> Objective:
    if options.goal != "probability":
        return AccuracyObjective(problem, options)
    return (LikelihoodObjective if options.positive is None else FallingObjective)(problem, options)
