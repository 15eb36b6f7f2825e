"""The objective of a list that predicts a number: each branch gives its mean, and errors count squared."""

import math
from dataclasses import replace
from typing import Self

import numpy as np

from rulegen.learners.common.measures import mean_and_sd
from rulegen.learners.common.problem import Array, Problem
from rulegen.learners.cover.objective import Objective, PenaltyWeights
from rulegen.learners.options import Options
from rulegen.model import Literal, Policy
from rulegen.model.rounding import shortest_between

# A new segment is sought as if its mean were this many of its branch's standard deviations from the branch's.
_SHIFTS = (0.7, -0.7)
_PRIOR_ROWS = 4.0  # that pull a branch's payoffs to the overall mean, so that a few outliers earn no rule
_OUTLIER = 4.0  # in standard deviations; the search sees no amount beyond this, though the means do
_ROUNDING = 0.2  # a mean may be rounded by this many of its standard errors


class SquaredErrorObjective(Objective):
    """On standardised amounts y, a branch's statistics are the weighted sums of 1, y and y², with y
    winsorised, and of what that cut off.
    """

    has_exact_gains, min_gain, max_utility, policy = False, 0.0, 0.0, Policy.FORMULA
    width, best_payoffs = 4, np.zeros(4)
    _PENALTIES = ((0.5, 1.6, 0.08, 0.4), (0.05, 1.3, 0.005, 0.1), (0, 1.05, 0, 0.05))  # by detail

    def __init__(self, problem: Problem, options: Options, scale: tuple[float, float] | None = None) -> None:
        assert problem.amounts is not None
        self._problem, self._options = problem, options
        self._mean, self._sd = scale or mean_and_sd(problem.amounts, problem.weights)
        amounts, weights = (problem.amounts - self._mean) / self._sd, problem.weights
        clipped = amounts.clip(-_OUTLIER, _OUTLIER)
        self.amounts = weights * np.array([np.ones_like(amounts), clipped, clipped**2, amounts - clipped])
        self.places = np.arange(self.width, dtype=np.int32)[:, None].repeat(problem.height, axis=1)
        self.penalty = PenaltyWeights(*self._PENALTIES[("low", "normal", "high").index(options.detail)])
        are_counts = np.array_equal(weights, weights.round())
        self.unit = 1.0 if are_counts else float(np.square(weights).sum() / weights.sum())
        self.rows, self.directions = float(weights.sum()) / self.unit, list(range(len(_SHIFTS)))

    def payoffs(self, statistics: Array) -> Array:
        return _payoffs(statistics[:, 1] / (statistics[:, 0] + _PRIOR_ROWS * self.unit))

    def outputs(self, statistics: Array) -> list[Literal]:
        found = []
        for each in statistics:
            mean, sd = _mean_and_sd(each)
            mean = self._mean + self._sd * (mean + each[3] / (each[0] or 1))
            error = self._sd * sd / math.sqrt(max(each[0] / self.unit, 1))
            room = _ROUNDING * error + 1e-9 * (self._sd + abs(mean) / 1000)
            found.append(Literal(shortest_between(mean - room, mean + room)))
        return found

    def new_payoffs(self, direction: int, statistics: Array) -> Array:
        mean, sd = _mean_and_sd(statistics)
        return _payoffs(np.array(mean + _SHIFTS[direction] * sd))

    def branch_losses(self, direction: int, statistics: Array, payoffs: Array) -> Array:
        return -(statistics * payoffs).sum(axis=1) / 2  # type: ignore[no-any-return]

    def without(self, rows: Array) -> Self:
        weights = self._problem.weights.copy()
        weights[rows] = 0.0
        return type(self)(replace(self._problem, weights=weights), self._options, (self._mean, self._sd))

    def evidence(self, statistics: Array) -> float:
        left = -float((statistics * self.payoffs(statistics)).sum()) * 2 / statistics[:, 0].sum()
        return -self.rows / 2 * math.log(max(left, 1e-12))


def _payoffs(means: Array) -> Array:
    """Those by which a row's utility is -(y - mean)² / 2."""
    return np.stack([-(means**2) / 2, means, np.full_like(means, -0.5), np.zeros_like(means)], axis=-1)


def _mean_and_sd(statistics: Array) -> tuple[float, float]:
    weight, total, squares, _ = statistics.tolist()
    mean = total / (weight or 1)
    return mean, math.sqrt(max(squares / (weight or 1) - mean**2, 0))
