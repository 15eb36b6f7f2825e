"""The targets of additive scores: a number, the log odds of a class, or one total for each class."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from rulegen.learners.common.measures import mean_and_sd
from rulegen.learners.common.problem import Array, Problem
from rulegen.learners.points.losses import LogisticLoss, Loss, SquaredLoss
from rulegen.learners.points.newton import AdditiveScore, all_totals

_CLASS_RIDGE, _LEAST_RIDGE = 0.4, 0.01  # the former is for the share of the log loss that is left
_NUMBER_RIDGE = 3.0  # times the noise's variance over that of the coefficients
_SURE = 30.0  # log odds beyond which kept rules can be no surer


class ScoreTarget(ABC):
    """Each score has a loss, a part that kept rules fix, and an intercept to start from."""

    losses: list[Loss]
    fixed: Array
    starts: list[float]

    def __init__(self, problem: Problem, scores: int) -> None:
        self.problem, self.weights = problem, problem.weights.astype(np.float32)
        self.rows, self.fixed = float(problem.weights.sum()), np.zeros((scores, problem.height), np.float32)

    def score(self, at: int, coefficients: Sequence[float], degrees: Iterator[Array]) -> AdditiveScore:
        """The first coefficient is the intercept. Each other one takes its term from `degrees`."""
        terms = np.ones((len(coefficients), self.problem.height), np.float32)
        for term in terms[1:]:
            term[:] = next(degrees)
        score = AdditiveScore(self.losses[at], self.fixed[at], terms, np.array(coefficients))
        score.polarity = self.polarity(at)
        return score

    def polarity(self, at: int) -> int:
        return 1

    def loss(self, scores: Sequence[AdditiveScore]) -> float:
        rows = np.empty((4, self.problem.height), np.float32)
        scores[0].totals(rows[0])
        return scores[0].loss.derivatives(rows)

    @abstractmethod
    def dispersion(self, loss: float, size: int) -> float:
        """The loss that is one nat of evidence, for rules of this loss and size."""

    @abstractmethod
    def ridge(self, loss: float, scores: Sequence[AdditiveScore]) -> float:
        """The noisier the target, the more the points are shrunk."""


class NumberTarget(ScoreTarget):
    """The score is in standard deviations from the mean."""

    def __init__(self, problem: Problem, amounts: Array) -> None:
        super().__init__(problem, 1)
        amounts = amounts - problem.baseline.totals if problem.baseline else amounts
        self.mean, self.sd = mean_and_sd(amounts, problem.weights)
        self.losses, self.starts = [SquaredLoss((amounts - self.mean) / self.sd, self.weights)], [0.0]

    def dispersion(self, loss: float, size: int) -> float:
        return max(2 * loss / max(self.rows - 2 * size, self.rows / 4), 1e-9)

    def ridge(self, loss: float, scores: Sequence[AdditiveScore]) -> float:
        points = scores[0].coefficients[1:]
        spread = (1 + float(np.square(points).sum())) / (1 + len(points))
        return _NUMBER_RIDGE * self.dispersion(loss, len(points)) / spread


class ClassTarget(ScoreTarget):
    """`scored` has the class of each score: one of two, or else all."""

    def __init__(self, problem: Problem, scored: Sequence[int]) -> None:
        super().__init__(problem, len(scored))
        shares, self.scored = np.maximum(problem.class_totals / self.rows, 1e-9), scored
        self._entropy = -float(shares @ np.log(shares)) * self.rows
        signs = (2 * (problem.classes == at).view(np.int8) - 1 for at in scored)
        self.losses = [LogisticLoss(each, self.weights) for each in signs]
        self.starts = [math.log(shares[at] / (shares[1 - at] if len(scored) == 1 else 1)) for at in scored]
        if problem.baseline and (scale := problem.baseline.scale):
            totals = problem.baseline.totals * (math.log(2) / scale.doubling)
            totals -= totals.max(axis=1, keepdims=True) if len(scored) > 1 else 0
            self.fixed[:], self.starts = totals.T[list(scored)].clip(-_SURE, _SURE), [0.0] * len(scored)

    def loss(self, scores: Sequence[AdditiveScore]) -> float:
        if len(scores) == 1:
            return super().loss(scores)
        totals = all_totals(scores)
        totals -= totals.max(axis=0)
        own = totals[self.problem.classes, np.arange(self.problem.height)]
        return float((self.problem.weights * (np.log(np.exp(totals.clip(-60)).sum(axis=0)) - own)).sum())

    def polarity(self, at: int) -> int:
        monotone = self.problem.monotone
        return -1 if monotone and monotone.label != self.problem.labels[self.scored[at]] else 1

    def dispersion(self, loss: float, size: int) -> float:
        return 1.0

    def ridge(self, loss: float, scores: Sequence[AdditiveScore]) -> float:
        return max(_LEAST_RIDGE, _CLASS_RIDGE * min(loss / self._entropy, 1))
