"""Fit the coefficients of additive scores by Newton's method, with a ridge."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rulegen.learners.common.kernels import lean_kernel, vector_kernel
from rulegen.learners.common.problem import Array
from rulegen.learners.points.losses import Loss

_BLOCK = 1024  # rows that stay in the cache, and whose sums are exact enough in 32 bits
_MAX_STEPS = 25
_LONGEST_STEP = 5.0  # in log odds; the quadratic model says little about what lies further


@dataclass(slots=True)
class Solution:
    """The quadratic model of the penalised loss. Its `rows` are those of the point one `step` short."""

    coefficients: Array
    step: Array
    value: float
    root: Array  # the inverse of the Hessian's Cholesky factor
    rows: Array

    @property
    def variances(self) -> Array:
        return np.einsum("ij,ij->j", self.root, self.root)  # type: ignore[no-any-return]


class AdditiveScore:
    """A sum of terms, whose first is the intercept. Term `j` has the rows' degrees `degrees[slots[j]]`.

    `fixed` is a part of the score that is not fitted. `offset` also sets a class against all the others.
    """

    solution: Solution
    polarity = 1  # -1 if the label that has the directions falls as this score rises

    def __init__(self, loss: Loss, fixed: Array, degrees: Array, coefficients: Array) -> None:
        self.loss, self.fixed, self.offset = loss, fixed, fixed
        self.degrees, self.slots, self.coefficients = degrees, np.arange(len(coefficients)), coefficients
        self.signs = np.zeros(len(coefficients))  # that the final fit must give the coefficients, or 0

    def totals(self, out: Array) -> Array:
        _add_up(self.degrees, self.slots, self.coefficients, self.fixed, out)
        return out

    def refit(self, ridges: Array, tolerance: float) -> None:
        self.adopt(self.slots, self.solve(self.slots, self.coefficients, ridges, tolerance))

    def adopt(self, slots: Array, solution: Solution) -> None:
        self.slots, self.solution, self.coefficients = slots, solution, solution.coefficients

    def solve(
        self, slots: Array, start: Array, ridges: Array, tolerance: float, bound: float = math.inf
    ) -> Solution:
        """Gives up early if the value `bound` is out of reach."""
        size, loss, point, least = len(slots), self.loss, start, math.inf
        found: Solution | None = None
        for _ in range(_MAX_STEPS):
            rows = np.empty((4, len(self.offset)), np.float32)
            _add_up(self.degrees, slots, point, self.offset, rows[0])
            value, (hessian, root) = loss.derivatives(rows), np.zeros((2, size + 1, size))
            _moments(self.degrees, slots, rows, hessian)
            penalty, decrease, longest = _newton_step(hessian, point, ridges, root)
            if found and not value + penalty < least:
                point = (point + start) / 2
                continue
            least, start = value + penalty, point
            found = Solution(point + root[size], root[size], least - decrease, root[:size], rows)
            if decrease < tolerance or least - loss.reach * decrease > bound:
                return found
            is_trusted = longest < _LONGEST_STEP or loss.is_quadratic
            point = found.coefficients if is_trusted else point + found.step * (_LONGEST_STEP / longest)
        assert found
        return Solution(start, np.zeros(size), least, found.root, found.rows)


def in_turn(scores: Sequence[AdditiveScore]) -> Iterator[int]:
    """Block coordinate descent: with the other classes held still, softmax is logistic with an offset."""
    if len(scores) == 1:
        yield 0
        return
    totals = all_totals(scores)
    top = totals.max(axis=0)
    later = np.exp(np.maximum(totals - top, -60))
    for at in range(len(scores) - 2, 0, -1):
        later[at] += later[at + 1]
    earlier = np.zeros_like(top)
    for at, score in enumerate(scores):
        score.offset = (
            score.fixed - top - np.log(earlier + later[at + 1] if at + 1 < len(scores) else earlier)
        )
        yield at
        earlier += np.exp(np.clip(score.totals(totals[at]) - top, -60, 60))


def all_totals(scores: Sequence[AdditiveScore]) -> Array:
    """Scores by rows."""
    totals = np.empty((len(scores), len(scores[0].fixed)), np.float32)
    for score, out in zip(scores, totals, strict=True):
        score.totals(out)
    return totals


@vector_kernel
def _add_up(degrees: Array, slots: Array, coefficients: Array, offset: Array, scores: Array) -> None:
    for row in range(len(scores)):
        scores[row] = offset[row]
    for at in range(len(slots)):
        term, factor = degrees[slots[at]], np.float32(coefficients[at])
        for row in range(len(scores)):
            scores[row] += factor * term[row]


@vector_kernel
def products(degrees: Array, slots: Array, count: int, start: int, factors: Array, sums: Array) -> None:
    """Add to `sums` the dot product of `factors` with each of the first terms, from the row `start` on."""
    for at in range(count):
        term, total = degrees[slots[at]][start:], np.float32(0)
        for row in range(len(factors)):
            total += term[row] * factors[row]
        sums[at] += total


@lean_kernel
def _moments(degrees: Array, slots: Array, rows: Array, hessian: Array) -> None:
    """The Hessian's lower triangle, and in its last row the negative gradient."""
    for start in range(0, rows.shape[1], _BLOCK):
        curvatures = rows[2][start : start + _BLOCK]
        weighted = rows[3][: len(curvatures)]
        products(degrees, slots, len(slots), start, rows[1][start : start + _BLOCK], hessian[len(slots)])
        for at in range(len(slots)):
            term = degrees[slots[at]][start:]
            for row in range(len(weighted)):
                weighted[row] = term[row] * curvatures[row]
            products(degrees, slots, at + 1, start, weighted, hessian[at])


@lean_kernel
def _newton_step(hessian: Array, point: Array, ridges: Array, root: Array) -> tuple[float, float, float]:
    """Fill `root` with the inverse of the Cholesky factor, and its last row with the step.

    Returns the ridge's penalty, the decrease that the step should bring, and its largest part.
    """
    size, penalty, decrease, longest = len(point), 0.0, 0.0, 0.0
    for at in range(size):
        pivot = hessian[at, at] * (1 + 1e-6) + ridges[at]  # a little more than the rounding of 32 bits
        hessian[size, at] -= ridges[at] * point[at]
        penalty += ridges[at] * point[at] * point[at] / 2
        root[at, at] = 1.0
        for other in range(at):
            cross = 0.0
            for term in range(other + 1):
                cross += root[other, term] * hessian[at, term]
            pivot -= cross * cross
            for term in range(other + 1):
                root[at, term] -= cross * root[other, term]
        scale, slope = 1 / math.sqrt(pivot if pivot > 1e-9 else 1e-9), 0.0
        for term in range(at + 1):
            root[at, term] *= scale
            slope += root[at, term] * hessian[size, term]
        for term in range(at + 1):
            root[size, term] += slope * root[at, term]
        decrease += slope * slope / 2
    for at in range(size):
        longest = abs(root[size, at]) if abs(root[size, at]) > longest else longest
    return penalty, decrease, longest
