"""The held-out figure by which rules are compared, with each row's influence on it.

A figure's error is about the mean influence of its rows. So the same rows give its variance, and that of the
difference between two sets of rules, whatever the figure is.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rulegen.evaluation.metrics import placements
from rulegen.learners.common.problem import Array
from rulegen.learners.pipeline.point_summary import limits_of
from rulegen.learners.pipeline.training_data import TrainingData


class FoldAnswers(NamedTuple):
    """For each held-out row. Outcomes and answers are indices of labels, or numbers."""

    outcomes: Array
    answers: Array
    weights: Array
    probabilities: Array | None  # only where AUC is wanted


class Quality(NamedTuple):
    value: float
    influence: Array


class Metric(NamedTuple):
    name: str
    measure: Callable[[Sequence[FoldAnswers]], Quality]
    is_share: bool = False
    sign: int = 1  # -1 if less is better


def metric_for(data: TrainingData) -> Metric:
    """The figure that the options' goal, which is not `auto`, aims at."""
    options = data.options
    if data.problem.amounts is not None:
        return Metric("R²", r_squared)
    if options.point_flags:
        at = data.problem.labels.index(options.positive)
        name = "recall" if options.max_flagged or options.min_precision else "precision"
        return Metric(name, lambda folds: _share_of_hits(folds, at, name), is_share=True)
    if options.goal == "probability":
        return Metric("AUC", area_under_curve)
    if options.costs:
        return Metric("mean cost", lambda folds: _mean_payoff(folds, data.costs, options.goal), sign=-1)
    name, right = "accuracy" if options.goal == "accuracy" else "balanced accuracy", np.eye(len(data.costs))
    return Metric(name, lambda folds: _mean_payoff(folds, right, options.goal), is_share=True)


def r_squared(folds: Sequence[FoldAnswers]) -> Quality:
    outcomes, answers, weights = _pooled(folds)
    spreads = (outcomes - np.average(outcomes, weights=weights)) ** 2
    errors = np.where(np.isfinite(answers), (outcomes - answers) ** 2, spreads)
    left, influence = _ratio(errors, spreads, weights)
    return Quality(1 - left, -influence)


def area_under_curve(folds: Sequence[FoldAnswers]) -> Quality:
    """The mean over the folds, each of which has probabilities of its own, and over the classes (DeLong)."""
    areas, influences = [], []
    for outcomes, _, weights, probabilities in folds:
        assert probabilities is not None
        parts = []
        for label in range(1 if probabilities.shape[1] == 2 else probabilities.shape[1]):
            if (inside := outcomes == label).any() and not inside.all():
                shares = placements(probabilities[:, label], inside, weights)
                own, other = (_ratio(shares * side, side, weights) for side in (inside, ~inside))
                parts.append(Quality(own.value, own.influence + other.influence))
        areas += [float(np.mean([each.value for each in parts]))] if parts else []
        influences.append(np.mean([each.influence for each in parts] or [0 * weights], axis=0))
    return Quality(float(np.mean(areas or [0.5])), np.concatenate(influences))


def meets_point(data: TrainingData, folds: Sequence[FoldAnswers], effective_rows: float) -> bool:
    """Whether the limits of the operating point, if there is one, are met within sampling error."""
    if not (limits := limits_of(data.options)):
        return True
    outcomes, answers, weights = _pooled(folds)
    confusion = np.bincount(2 * outcomes + answers, weights, 4).reshape(2, 2)
    at, evidence = data.problem.labels.index(data.options.positive), effective_rows / weights.sum()
    return all(each.measured(confusion, at, evidence).is_met for each in limits)


def _share_of_hits(folds: Sequence[FoldAnswers], at: int, name: str) -> Quality:
    outcomes, answers, weights = _pooled(folds)
    return _ratio(
        (outcomes == at) & (answers == at), (outcomes if name == "recall" else answers) == at, weights
    )


def _mean_payoff(folds: Sequence[FoldAnswers], payoffs: Array, goal: str) -> Quality:
    outcomes, answers, weights = _pooled(folds)
    strata = outcomes if goal == "balanced" else np.zeros_like(outcomes)
    gains, totals = payoffs[outcomes, answers], np.bincount(strata, weights)
    means = np.bincount(strata, weights * gains) / np.maximum(totals, 1e-300)
    present = np.count_nonzero(totals)
    influence = (gains - means[strata]) * totals.sum() / totals[strata] / present
    return Quality(float(means.sum() / present), influence)


def _ratio(parts: Array, wholes: Array, weights: Array) -> Quality:
    whole = max(float(np.average(wholes, weights=weights)), 1e-300)
    value = float(np.average(parts, weights=weights)) / whole
    return Quality(value, (parts - value * wholes) / whole)


def _pooled(folds: Sequence[FoldAnswers]) -> list[Array]:
    return [np.concatenate(column) for column in zip(*(fold[:3] for fold in folds), strict=True)]
