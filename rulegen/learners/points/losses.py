"""The loss of one additive score: squared error for a number, and log loss for a class.

A loss works on `rows`: each row's score, negative gradient and curvature, and a spare, all of 32 bits.
"""

import math
from abc import ABC, abstractmethod

import numpy as np

from rulegen.learners.common.kernels import vector_kernel
from rulegen.learners.common.problem import Array

_SMALL_CHANGE = 1.5  # in log odds; up to here, the log loss is about quadratic


class Loss(ABC):
    is_quadratic: bool
    optimism: float  # a new rule may gain this many times what the quadratic model predicts
    reach: float  # and the rest of a fit this many times

    def __init__(self, targets: Array, weights: Array) -> None:
        self.targets, self.weights = targets.astype(np.float32), weights.astype(np.float32, copy=False)

    @abstractmethod
    def derivatives(self, rows: Array) -> float:
        """From the scores, fill in the negative gradients and the curvatures. Returns the loss."""

    @abstractmethod
    def row_losses(self, chosen: Array, scores: Array) -> Array:
        """Of the chosen rows, if they had these scores."""

    def secants(self, rows: Array, old: Array, coefficient: float) -> Array:
        """The curvatures that are exact if each row should enter or leave a rule that has `old` degrees."""
        return rows[2]  # type: ignore[no-any-return]


class SquaredLoss(Loss):
    is_quadratic, optimism, reach = True, 1.0, 1.0

    def derivatives(self, rows: Array) -> float:
        errors = np.subtract(self.targets, rows[0], out=rows[3])
        np.multiply(errors, self.weights, out=rows[1])
        rows[2] = self.weights
        return float(np.multiply(errors, rows[1], out=errors).sum(dtype=np.float64)) / 2

    def row_losses(self, chosen: Array, scores: Array) -> Array:
        return self.weights[chosen] * (self.targets[chosen] - scores) ** 2 / 2


class LogisticLoss(Loss):
    """The targets are 1 in the class and -1 outside it."""

    is_quadratic, optimism, reach = False, 1.4, 2.0

    def derivatives(self, rows: Array) -> float:
        _, odds, curvatures, losses = rows
        _margins(self.targets, rows[0], odds)
        np.exp(odds, out=odds)  # NumPy's exp and log use vector instructions, and Numba's do not
        np.log(np.add(odds, 1, out=losses), out=losses)
        return _logistic(self.targets, self.weights, losses, odds, curvatures)

    def row_losses(self, chosen: Array, scores: Array) -> Array:
        return self.weights[chosen] * np.logaddexp(0, -self.targets[chosen] * scores)

    def secants(self, rows: Array, old: Array, coefficient: float) -> Array:
        if abs(coefficient) < _SMALL_CHANGE:
            return rows[2]  # type: ignore[no-any-return]
        _secants(self.weights, rows[1], old, max(-20.0, min(coefficient, 20.0)), rows[3])
        return rows[3]  # type: ignore[no-any-return]


@vector_kernel
def _margins(targets: Array, scores: Array, against: Array) -> None:
    """Each row's log odds of the wrong answer, within the range in which 32 bits are exact and quick."""
    for row in range(len(targets)):
        margin = -targets[row] * scores[row]
        margin = margin if margin < 80 else np.float32(80)
        against[row] = margin if margin > -30 else np.float32(-30)


@vector_kernel
def _logistic(targets: Array, weights: Array, losses: Array, gradients: Array, curvatures: Array) -> float:
    """`gradients` comes with each row's odds of the wrong answer."""
    loss = 0.0
    for row in range(len(targets)):
        right = np.float32(1) / (np.float32(1) + gradients[row])
        wrong = weights[row] * (gradients[row] * right)
        gradients[row], curvatures[row] = targets[row] * wrong, wrong * right
        loss += weights[row] * losses[row]
    return loss


@vector_kernel
def _secants(weights: Array, gradients: Array, old: Array, coefficient: float, curvatures: Array) -> None:
    one, size, factor = np.float32(1), np.float32(abs(coefficient)), np.float32(math.exp(abs(coefficient)))
    for row in range(len(weights)):
        wrong = abs(gradients[row]) / weights[row]
        worsens = ((gradients[row] > 0) == (coefficient > 0)) == (old[row] > 0)
        root = math.sqrt(one + wrong * ((factor if worsens else one / factor) - one))
        # Borchardt's approximation of the logarithm of the root's square, which the compiler can vectorise.
        rise = np.float32(12) * (root - one) / (root + one + np.float32(4) * math.sqrt(root))
        rise -= wrong * (size if worsens else -size)
        curvatures[row] = weights[row] * (rise + abs(rise)) / (size * size)
