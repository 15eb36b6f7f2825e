"""How far the rules that are learned in the folds resemble the final rules."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from rulegen.evaluation.random_streams import random_stream
from rulegen.interpreter.columns import Evaluation
from rulegen.language.phrases import class_text
from rulegen.language.spelling import name_text
from rulegen.learners.common.problem import Array
from rulegen.learners.pipeline.fit_results import Fit
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.model import Label
from rulegen.text import counted, listed

_ROWS = 10_000  # on which rules are compared
_MOST_DEGREES = 5_000_000  # of rows times additive rules
_SAME = 0.7  # two rules are alike from this correlation between their rows


@dataclass(frozen=True)
class Stability:
    """`agreement` is a mean over the folds, each against the final rules.

    With a `flagged` label, it is the share of the rows that either flags which both flag. With more labels
    it is the share of the rows with the same label, and for a number the correlation of the predictions.
    """

    folds: int
    recurrence: Mapping[str, int]  # in how many folds each rule recurs
    agreement: float | None
    flagged: Label | None
    is_number: bool

    def lines(self) -> Iterator[str]:
        if not self.recurrence:
            return
        yield f"Stability, against the rules of {counted(self.folds, 'fold')}:"
        for times in sorted({*self.recurrence.values()}, reverse=True):
            names = [name_text(name) for name, each in self.recurrence.items() if each == times]
            yield f"  found again in {times} of {self.folds}: {listed(names)}"
        if self.agreement is None:
            return
        if self.is_number:
            yield f"  The predictions correlate at {self.agreement:.2f}."
        elif self.flagged is None:
            yield f"  {self.agreement:.0%} of the rows get the same label."
        else:
            label = class_text(self.flagged)
            yield f"  {self.agreement:.0%} of the rows that either calls {label} are called so by both."


class StabilityMeter:
    """Rules are compared by their rows, since a threshold may move a little or a twin column stand in."""

    def __init__(self, data: TrainingData, final: Fit) -> None:
        height, self._decision = data.problem.height, final.program.decisions[final.stage or final.name]
        is_additive, rules = self._decision.policy.is_additive, len(self._decision.rules)
        size = min(_ROWS, _MOST_DEGREES // max(rules, 1)) if is_additive else _ROWS
        if height > size:
            data = data.take(np.sort(random_stream("stability rows").choice(height, size, replace=False)))
        self._data, self._is_number = data, data.problem.amounts is not None
        labels, self._flagged = data.problem.labels, final.options.positive
        if self._flagged is None and len(labels) == 2 and not self._is_number:
            self._flagged = labels[data.problem.class_totals.argmin()]
        own = self._rules_of(final)
        self._rows = _standard_degrees(own) if is_additive else own.branches()
        self._answers = self._answers_of(final)
        self._recurrence, self._agreements = np.zeros(rules, int), list[float | None]()

    def add(self, fitted: Fit) -> None:
        other = self._rules_of(fitted)
        if not self._decision.policy.is_additive:
            self._recurrence += self._recurring_branches(other)
        elif other.decision.policy.is_additive:  # a rule and its negation have the same effect on a total
            self._recurrence += (abs(self._rows @ _standard_degrees(other).T) >= _SAME).any(axis=1)
        self._agreements.append(self._agreement(self._answers_of(fitted)))

    def result(self) -> Stability:
        known = [each for each in self._agreements if each is not None]
        recurrence = dict(zip(self._decision.branch_names, self._recurrence.tolist(), strict=False))
        agreement = fmean(known) if known else None
        return Stability(len(self._agreements), recurrence, agreement, self._flagged, self._is_number)

    def _rules_of(self, fitted: Fit) -> Evaluation:
        return self._data.evaluation(fitted.program.only(fitted.stage or fitted.name))

    def _answers_of(self, fitted: Fit) -> Array:
        evaluation = self._data.evaluation(fitted.program.only(fitted.name))
        return evaluation.predictions() if self._is_number else evaluation.label_indices()

    def _recurring_branches(self, other: Evaluation) -> Array:
        """Whether one of the fold's branches decides much the same rows, and gives them the same label."""
        own, theirs, width = self._rows, other.branches(), len(other.decision.branches)
        pairs, shared = np.unique(own.astype(np.int64) * width + theirs, return_counts=True)
        left, right = np.divmod(pairs, width)
        p, q, both = (
            each / len(own) for each in (np.bincount(own)[left], np.bincount(theirs)[right], shared)
        )
        is_alike = both - p * q > _SAME * np.sqrt(p * (1 - p) * q * (1 - q))
        found = np.zeros(len(self._decision.branches), bool)
        for at, to in zip(left[is_alike], right[is_alike], strict=True):
            is_same = self._decision.branches[at].outcome == other.decision.branches[to].outcome
            found[at] |= is_same or self._is_number
        return found[:-1]

    def _agreement(self, answers: Array) -> float | None:
        if self._is_number:
            own, theirs = _standardised(np.nan_to_num([self._answers, answers]))
            return float(own @ theirs) if own.any() else None
        if self._flagged is None:
            return float(np.mean(self._answers == answers))
        at = self._data.problem.labels.index(self._flagged)
        own, theirs = self._answers == at, answers == at
        return float((own & theirs).sum() / (own | theirs).sum()) if (own | theirs).any() else None


def _standard_degrees(evaluation: Evaluation) -> Array:
    degrees = [evaluation.degrees(at) for at in range(len(evaluation.decision.rules))]
    return _standardised(np.reshape(degrees, (-1, evaluation.height)))


def _standardised(rows: Array) -> Array:
    """Centred and of length 1, or else 0, so that the product of two is their correlation."""
    centred = (rows - rows.mean(axis=1, keepdims=True)) * (np.ptp(rows, axis=1, keepdims=True) > 0)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-300))
