"""The loss that an edit must lower: the cost of wrong labels, a scorecard's log loss, or squared error."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, cast

import numpy as np

from rulegen.errors import OptionError
from rulegen.evaluation.metrics import rarest_class
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.columns import Evaluation
from rulegen.learners.pipeline.target import cost_matrix
from rulegen.model import Label
from rulegen.suggestions.rows import OutcomeRows

GOALS = ("auto", "accuracy", "balanced")
_RARE_SHARE, _LOW_RECALL = 0.2, 0.2
_UNEVEN = 0.8  # classes are uneven if the rarest has less than this part of an equal share


class EditLoss(ABC):
    metric: str

    @abstractmethod
    def predictions(self, evaluation: Evaluation) -> Array:
        """What the loss is a function of. Its last axis is the rows."""

    @abstractmethod
    def losses(self, predictions: Array, outcomes: Array) -> Array: ...

    def on(self, rows: OutcomeRows) -> "EditLoss":
        """The same loss for other rows."""
        return self

    def figure(self, predictions: Array, rows: OutcomeRows) -> float:
        """The value of `metric`."""
        return float(np.average(self.losses(predictions, rows.outcomes), weights=rows.weights))


class LabelCost(EditLoss):
    """`costs[actual, predicted]` is what an error counts for. Balance goes by the classes of `rows`."""

    def __init__(self, metric: str, costs: Array, is_balanced: bool, rows: OutcomeRows) -> None:
        self.metric, self.costs, self._plain_costs, self._is_balanced = metric, costs, costs, is_balanced
        if is_balanced:
            totals = np.bincount(rows.outcomes, rows.weights, len(costs))
            shares = np.where(totals > 0, totals / totals.sum(), 1) * np.count_nonzero(totals)
            self.costs = costs / shares[:, None]

    def on(self, rows: OutcomeRows) -> "LabelCost":
        return LabelCost(self.metric, self._plain_costs, self._is_balanced, rows)

    def predictions(self, evaluation: Evaluation) -> Array:
        return evaluation.label_indices()

    def losses(self, predictions: Array, outcomes: Array) -> Array:
        return cast(Array, self.costs.take(outcomes * len(self.costs) + predictions))

    def figure(self, predictions: Array, rows: OutcomeRows) -> float:
        mean = super().figure(predictions, rows)
        return mean if self.metric == "cost" else 1 - mean


class PointsLogLoss(EditLoss):
    """The predictions are each label's total of points, and `nats` is what one point adds to the log odds."""

    metric = "log loss"

    def __init__(self, doubling: float) -> None:
        self.nats = math.log(2) / doubling

    def predictions(self, evaluation: Evaluation) -> Array:
        return np.ascontiguousarray(evaluation.scores().T)

    def losses(self, predictions: Array, outcomes: Array) -> Array:
        if len(predictions) == 2:
            against = (predictions[1] - predictions[0]) * (self.nats - 2 * self.nats * outcomes)
            return cast(Array, np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against))))
        scores = (predictions - predictions.max(axis=0)) * self.nats
        return cast(Array, np.log(np.exp(scores).sum(axis=0)) - scores[outcomes, np.arange(len(outcomes))])

    def chances(self, predictions: Array, label: int) -> Array:
        odds = np.exp((predictions - predictions.max(axis=0)) * self.nats)
        return cast(Array, odds[label] / odds.sum(axis=0))


class SquaredError(EditLoss):
    """A missing answer counts as the `mean` outcome, so that no edit gains by leaving rows unanswered."""

    metric = "RMSE"

    def __init__(self, mean: float) -> None:
        self.mean = mean

    def predictions(self, evaluation: Evaluation) -> Array:
        return evaluation.predictions()[None]

    def losses(self, predictions: Array, outcomes: Array) -> Array:
        errors = np.where(np.isfinite(predictions), predictions, self.mean) - outcomes
        return cast(Array, np.square(errors).reshape(-1))

    def figure(self, predictions: Array, rows: OutcomeRows) -> float:
        return math.sqrt(super().figure(predictions, rows))


def edit_loss(evaluation: Evaluation, rows: OutcomeRows, goal: str, costs: Mapping[Any, float]) -> EditLoss:
    decision = evaluation.decision
    if decision.policy.gives_number:
        return SquaredError(float(np.average(rows.outcomes, weights=rows.weights)))
    if decision.scale:
        if (strays := rows.classes[len(decision.labels) :]) or len(decision.labels) < 2:
            raise OptionError(
                f"The outcome is also {(*strays, 'something else')[0]!r}. Add that to the scorecard's labels."
            )
        return PointsLogLoss(decision.scale.doubling)
    matrix = cost_matrix(costs, cast(tuple[Label, ...], rows.classes))
    if goal == "auto":
        goal = "balanced" if not costs and _aims_at_balance(evaluation, rows) else "accuracy"
    metric = "cost" if costs else "balanced accuracy" if goal == "balanced" else "accuracy"
    return LabelCost(metric, matrix, goal == "balanced", rows)


def _aims_at_balance(evaluation: Evaluation, rows: OutcomeRows) -> bool:
    """Whether the list finds little of a rare class, or its labels suit balanced accuracy far better.

    A rule that flags a rare class at 20% loses accuracy on purpose, and no suggestion should undo that.
    """
    decision, size = evaluation.decision, len(rows.classes)
    cells = evaluation.branches() * size + rows.outcomes
    counts = np.bincount(cells, rows.weights, len(decision.branches) * size).reshape(-1, size)
    given = np.array([decision.labels.index(rule.label) for rule in decision.branches])
    totals = counts.sum(axis=0)
    present = np.flatnonzero(totals)
    rarest = rarest_class(totals)
    share = totals[rarest] / totals.sum()
    if share * len(present) >= _UNEVEN:
        return False
    is_missed = counts[given == rarest, rarest].sum() < _LOW_RECALL * totals[rarest]
    if len(present) == 2 and share < _RARE_SHARE and is_missed:
        return True
    plain, balanced = (
        (each.max(axis=1) - each[np.arange(len(given)), given]).sum() / each.sum()
        for each in (counts, counts / np.maximum(totals, 1e-300))
    )
    return bool(balanced < plain / 2)
