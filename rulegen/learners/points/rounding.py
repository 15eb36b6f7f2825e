"""The final fit: shrink the less certain points, and round all to the coarsest unit that does no harm."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rulegen.learners.common.problem import Array, Hypothesis
from rulegen.learners.points.newton import AdditiveScore, in_turn
from rulegen.learners.points.targets import ClassTarget, NumberTarget
from rulegen.model import Literal, OddsScale, Points, Policy

_SHRINKAGE = 2.5  # a rule with the Wald statistic z² loses about this over z² of its points
_ROUNDS = 3  # of block coordinate descent, for each fit of more than two classes
_SCALES = [OddsScale(doubling) for doubling in (2.0, 5.0, 10.0, 20.0)]
_MOST_DIGITS = 7
_MOST_R2 = 0.005  # that rounding may cost
_PINNED = 1e12  # a ridge that holds at 0 a coefficient which would break a direction


def final_fit(scores: Sequence[AdditiveScore], ridge: float, dispersion: float) -> None:
    """A rule was chosen for doing well on these rows, so its points are too large: the winner's curse."""
    ridges = [np.append(1e-6, np.full(len(score.slots) - 1, ridge)) for score in scores]
    for turn in range(2 if len(scores) == 1 else 1 + _ROUNDS):
        for at in in_turn(scores):
            score = scores[at]
            score.refit(ridges[at], 0.01 * dispersion)
            if not turn:
                variances = score.solution.variances
                ridges[at][1:] += (_SHRINKAGE / (score.coefficients**2 / dispersion + variances))[1:]
    for at in in_turn(scores):
        score = scores[at]
        while (is_wrong := (score.coefficients * score.signs < 0) & (ridges[at] < _PINNED)).any():
            ridges[at][is_wrong] = _PINNED
            score.refit(ridges[at], 0.01 * dispersion)


def with_amounts(
    draft: Hypothesis, target: NumberTarget, scores: Sequence[AdditiveScore], allowance: float
) -> Hypothesis:
    """The draft as a sum, whose numbers are multiples of 1 or 5 times a power of ten."""
    top = math.floor(math.log10(target.sd))
    units = [(digit, power) for power in range(top, top - _MOST_DIGITS, -1) for digit in (5, 1)]
    sizes = [float(f"{digit}e{power}") / target.sd for digit, power in units]
    allowance = min(allowance, _MOST_R2 * target.rows / 2)  # on a tiny table, half a nat is much of the fit
    at, [multiples] = _rounded(scores, sizes, allowance, target.mean / target.sd)
    digit, power = units[at]
    start, *amounts = (Literal(float(f"{each * digit}e{power}")) for each in multiples)
    rules = (
        replace(rule, outcome=each) for rule, each in zip(draft.rules, amounts, strict=True) if each.value
    )
    return replace(draft, rules=tuple(rules), default=start)


def with_points(
    draft: Hypothesis, target: ClassTarget, scores: Sequence[AdditiveScore], allowance: float
) -> Hypothesis:
    """The draft as a scorecard of whole points."""
    baseline = target.problem.baseline
    scales = [baseline.scale] if baseline and baseline.scale else _SCALES
    at, points = _rounded(scores, [math.log(2) / each.doubling for each in scales], allowance)
    by_label = list(zip((target.problem.labels[each] for each in target.scored), points, strict=True))
    awards = (Points(((label, float(each)),)) for label, own in by_label for each in own[1:])
    rules = (replace(rule, outcome=each) for rule, each in zip(draft.rules, awards, strict=True))
    start = Points(tuple((label, float(own[0])) for label, own in by_label))
    kept = tuple(rule for rule in rules if rule.points)
    return replace(draft, rules=kept, default=start, policy=Policy.POINTS, scale=scales[at])


def _rounded(
    scores: Sequence[AdditiveScore], units: Sequence[float], allowance: float, shift: float = 0.0
) -> tuple[int, list[list[int]]]:
    """The first unit whose multiples add at most `allowance` to the loss, or else the last; and those.

    `shift` is added to the intercepts.
    """
    for unit in units:
        results = [_whole(score, unit, shift) for score in scores]
        if sum(cost for _, cost in results) <= allowance:
            break
    return units.index(unit), [multiples for multiples, _ in results]


def _whole(score: AdditiveScore, unit: float, shift: float) -> tuple[list[int], float]:
    """Babai's rounding: one coefficient at a time, with the others refitted to make up for it."""
    root: Array = score.solution.root
    coefficients, points, cost = score.coefficients.copy(), [], 0.0
    coefficients[0] += shift
    for at in reversed(range(len(root))):
        points.append(round(coefficients[at] / unit) if coefficients[at] * score.signs[at] >= 0 else 0)
        error = (points[-1] * unit - coefficients[at]) / root[at, at]
        coefficients += error * root[at]
        cost += error * error / 2
    return points[::-1], cost
