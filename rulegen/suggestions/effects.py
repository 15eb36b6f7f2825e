"""What a change to one rule would do to each training row's loss, without running the other rules again."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import cast

import numpy as np

from rulegen.interpreter.arrays import Array
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.degrees import degree_of
from rulegen.model import Arithmetic, Formula, Label, Literal, Normal, Rule
from rulegen.model.rounding import shortest_between
from rulegen.suggestions.objectives import EditLoss, LabelCost, PointsLogLoss
from rulegen.suggestions.rows import OutcomeRows

_NEWTON_STEPS = 4
_LONGEST_STEP = 2.0  # in log odds
_RIDGE = 1.0  # in rows of evidence, so that a rule on a few rows of one class gets finite points
_ROUNDING = 0.05  # a fitted amount is the shortest number within this share of the best


class RuleEffects(ABC):
    """All losses are weighted, so that a gain is a plain sum."""

    def __init__(self, evaluation: Evaluation, rows: OutcomeRows, loss: EditLoss) -> None:
        self.evaluation, self.rows, self.loss = evaluation, rows, loss
        self.program, self.decision = evaluation.program, evaluation.decision
        self.predictions = loss.predictions(evaluation)
        self.losses = self.losses_of(self.predictions)
        self.total = float(self.losses.sum())
        self._blocks = list(evaluation.blocks())

    @abstractmethod
    def as_function_of(self, at: int) -> Callable[[Array], Array]:
        """From a rule's degree in each row to that row's loss."""

    def losses_of(self, predictions: Array) -> Array:
        return self.loss.losses(predictions, self.rows.outcomes) * self.rows.weights

    def degree(self, condition: Normal) -> Array:
        degree = degree_of(condition, self.program)
        found = np.concatenate([degree(block) for block in self._blocks], axis=-1)
        return found if found.dtype == np.bool_ else np.atleast_2d(np.fmax(found, 0)).mean(axis=0)

    def numbers(self, formula: Formula) -> Array:
        return np.concatenate([block[formula] for block in self._blocks])


class ListEffects(RuleEffects):
    """Where a rule stops holding, the next one that holds decides."""

    def __init__(self, evaluation: Evaluation, rows: OutcomeRows, loss: EditLoss) -> None:
        super().__init__(evaluation, rows, loss)
        self.first = evaluation.branches()

    def as_function_of(self, at: int) -> Callable[[Array], Array]:
        own = self.losses_if(self.decision.rules[at].outcome)
        holding = np.where(self.first >= at, own, self.losses)
        failing = np.where(self.first == at, self._next_losses, self.losses)
        return lambda degree: np.where(degree, holding, failing)

    def losses_if(self, outcome: object) -> Array:
        """Each row's loss if it were given this label or formula."""
        if isinstance(outcome, Formula):
            return self.losses_of(self.numbers(outcome))
        return self.losses_of(np.array(self.rows.classes.index(cast(Label, outcome))))

    def best_outcome(self, rule: Rule, mask: Array) -> Label | Formula:
        """The best label for some rows, or else the rule's formula moved by their mean error."""
        outcomes, weights = self.rows.outcomes[mask], self.rows.weights[mask]
        if isinstance(self.loss, LabelCost):
            costs = np.bincount(outcomes, weights, len(self.rows.classes)) @ self.loss.costs
            return self.labels[int(costs[: len(self.labels)].argmin())]
        errors = outcomes - self.numbers(rule.formula)[mask]
        known = np.isfinite(errors)
        mean = np.average(errors[known], weights=weights[known]) if known.any() else 0.0
        return shifted(rule.formula, float(mean))

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """Those that a rule may give. A heading that lists none admits any outcome of the right type."""
        labels, further = self.decision.labels, self.rows.classes[len(self.decision.labels) :]
        is_open = not self.decision.declared_labels and all(type(x) is type(labels[0]) for x in further)
        return cast(tuple[Label, ...], self.rows.classes) if is_open else labels

    @cached_property
    def _next_losses(self) -> Array:
        rules = self.decision.rules
        second = np.full(self.rows.height, len(rules))
        for at in reversed(range(len(rules))):
            second[self.degree(rules[at].normal) & (self.first < at)] = at
        outcomes = [rule.outcome for rule in self.decision.branches]
        distinct = {outcome: at for at, outcome in enumerate(dict.fromkeys(outcomes))}
        given, losses = np.array([distinct[each] for each in outcomes])[second], np.empty(len(second))
        for outcome, at in distinct.items():
            np.copyto(losses, self.losses_if(outcome), where=given == at)
        return losses


class SumEffects(RuleEffects):
    """The predictions are totals: one row of them for each label, or a single one for a number."""

    def as_function_of(self, at: int) -> Callable[[Array], Array]:
        rule = self.decision.rules[at]
        amount = rule.points if self.decision.scale else np.nan_to_num(self.numbers(rule.formula))
        score, old = self.score_of(rule), self.degree(rule.normal)

        def losses(degree: Array) -> Array:
            rows = np.flatnonzero(degree != old)
            totals = self.predictions[:, rows]
            totals[score] += (np.subtract(degree, old, dtype=float) * amount)[rows]
            found = self.losses.copy()
            found[rows] = self.loss.losses(totals, self.rows.outcomes[rows]) * self.rows.weights[rows]
            return found

        return losses

    def score_of(self, rule: Rule) -> int:
        return self.decision.labels.index(rule.label) if self.decision.scale else 0

    def gain_of(self, score: int, added: Array | float) -> float:
        return self.total - float(self.losses_of(self._plus(score, added)).sum())

    def best_start(self, score: int) -> float:
        """What to add to every row's total."""
        return self._fitted(score, np.ones(self.rows.height))

    def best_amounts(self, score: int, degree: Array) -> tuple[float, float]:
        """What a rule of this degree should add, and the change of `start` that keeps the general level."""
        curvature = self._derivatives(score, 0.0)[1]
        mean = float(curvature @ degree / max(curvature.sum(), 1e-300))
        amount = self._fitted(score, degree - mean)
        return amount, self._rounded(-amount * mean, _ROUNDING * abs(amount))

    def _fitted(self, score: int, term: Array) -> float:
        """The best multiple of a term, by Newton's method."""
        is_logistic = isinstance(self.loss, PointsLogLoss)
        amount, squares = 0.0, term * term
        unit = self.loss.nats if isinstance(self.loss, PointsLogLoss) else 1.0
        ridge = _RIDGE * float(self.rows.weights.mean()) * is_logistic + 1e-300
        for _ in range(_NEWTON_STEPS if is_logistic else 1):
            slope, curvature = self._derivatives(score, term * (amount / unit))
            step = float((slope @ term - ridge * amount) / (curvature @ squares + ridge))
            amount += min(max(step, -_LONGEST_STEP), _LONGEST_STEP) if is_logistic else step
            if abs(step) < _ROUNDING:
                break
        return self._rounded(amount / unit, _ROUNDING * abs(amount / unit))

    def _derivatives(self, score: int, added: Array | float) -> tuple[Array, Array]:
        """The loss's descent and curvature in each row."""
        totals, rows = self._plus(score, added), self.rows
        if isinstance(self.loss, PointsLogLoss):
            chances = self.loss.chances(totals, score)
            return ((rows.outcomes == score) - chances) * rows.weights, chances * (1 - chances) * rows.weights
        return np.nan_to_num(rows.outcomes - totals[0]) * rows.weights, np.isfinite(totals[0]) * rows.weights

    def _plus(self, score: int, added: Array | float) -> Array:
        totals = self.predictions.copy()
        totals[score] += added
        return totals

    def _rounded(self, amount: float, slack: float) -> float:
        """A scorecard of whole points stays one."""
        rules = self.decision.branches if self.decision.scale else ()
        if rules and all(points % 1 == 0 for rule in rules for _, points in rule.awards):
            return float(round(amount))
        return shortest_between(amount - slack, amount + slack) if slack else 0.0


def shifted(formula: Formula, amount: float, slack: float = _ROUNDING) -> Formula:
    """The formula plus about this amount. `slack` is the share of it to give up for a round number."""
    if not amount:
        return formula
    old = float(cast(float, formula.value)) if isinstance(formula, Literal) else 0.0
    room = slack * abs(amount)
    new = shortest_between(old + amount - room, old + amount + room) if room else exact_sum(old, amount)
    if isinstance(formula, Literal):
        return Literal(new)
    return Arithmetic("+" if new > 0 else "-", formula, Literal(abs(new)))


def exact_sum(first: float, second: float) -> float:
    """0.1 and 0.2 make 0.3."""
    return float(f"{first + second:.15g}")
