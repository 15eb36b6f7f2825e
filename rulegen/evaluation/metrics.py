"""The figures that follow from a tally. Shares run from 0 to 1, and are None where they are undefined."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rulegen.errors import CountsError
from rulegen.evaluation.tally import Ranking, Tally
from rulegen.interpreter.arrays import Array
from rulegen.model import Counts, Decision, Label, Policy, Program, Value
from rulegen.model.counts import COUNT_TOLERANCE, branch_probabilities
from rulegen.model.seal import is_stale

Interval = tuple[float, float]
_Z = 1.959964  # 95% of a normal distribution lies within this many deviations


@dataclass(frozen=True)
class ClassFigures:
    label: Value
    rows: float  # that have this outcome
    said: float  # that were given this label
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class RuleFigures:
    """`rate` is the share of the rule's rows with `outcome`: its label or, in a cross-table, the rarest."""

    name: str
    label: Label
    outcome: Value
    rows: float
    by_outcome: tuple[float, ...]
    rate: float | None
    interval: Interval | None
    lift: float | None
    counts: Counts | None  # as the file has them

    def to_dict(self) -> dict[str, Any]:
        counts = self.counts and {"hits": self.counts.hits, "total": self.counts.total}
        return vars(self) | {"counts": counts}


@dataclass(frozen=True)
class Scores:
    """`confusion[outcome][label]` weighs rows. Outside a cross-table, the outcomes start with the labels."""

    rows: int
    labels: tuple[Label, ...]
    outcomes: tuple[Value, ...]
    confusion: tuple[tuple[float, ...], ...]
    auc: float | None
    log_loss: float | None
    notes: tuple[str, ...]

    @cached_property
    def is_cross(self) -> bool:
        """Whether the rules give actions and the table has outcomes, so that no answer is right or wrong."""
        return self.outcomes[: len(self.labels)] != self.labels

    @cached_property
    def total(self) -> float:
        return math.fsum(self._sizes)

    @cached_property
    def commonest(self) -> Value:
        return self.outcomes[self._sizes.index(max(self._sizes))]

    @cached_property
    def baseline(self) -> float | None:
        return None if self.is_cross else max(self._sizes) / self.total

    @cached_property
    def accuracy(self) -> float | None:
        return None if self.is_cross else min(1.0, float(np.trace(self.confusion)) / self.total)

    @cached_property
    def accuracy_interval(self) -> Interval | None:
        return None if self.accuracy is None else wilson(self.accuracy, self.rows)

    @cached_property
    def balanced_accuracy(self) -> float | None:
        recalls = [each.recall for each in self.classes if each.recall is not None]
        return sum(recalls) / len(recalls) if recalls else None

    @cached_property
    def classes(self) -> tuple[ClassFigures, ...]:
        if self.is_cross:
            return ()
        square = np.pad(self.confusion, [(0, 0), (0, len(self.outcomes) - len(self.labels))])
        columns = zip(self._sizes, square.sum(axis=0).tolist(), square.diagonal().tolist(), strict=True)
        return tuple(
            ClassFigures(label, rows, said, _share(right, said), _share(right, rows))
            for label, (rows, said, right) in zip(self.outcomes, columns, strict=True)
        )

    def to_dict(self) -> dict[str, Any]:
        derived = ("total", "accuracy", "accuracy_interval", "baseline", "commonest", "balanced_accuracy")
        names = ("rows", *derived, "auc", "log_loss", "is_cross", "labels", "outcomes", "confusion", "notes")
        return {name: getattr(self, name) for name in names} | {"classes": list(map(asdict, self.classes))}

    @cached_property
    def _sizes(self) -> list[float]:
        return [math.fsum(row) for row in self.confusion]


@dataclass(frozen=True)
class Performance(Scores):
    """How one decision fares on one table, as a whole and rule by rule."""

    decision: str
    target: str
    table: str
    rules: tuple[RuleFigures, ...]
    stale: bool
    is_training: bool  # the file's counts are those of this very table, so it was likely learned from it

    def __str__(self) -> str:
        from rulegen.evaluation.metrics_text import performance_text

        return performance_text(self)

    def to_dict(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("decision", "target", "table", "stale", "is_training")}
        return own | super().to_dict() | {"rules": [rule.to_dict() for rule in self.rules]}


def measure(
    program: Program, tally: Tally, table: str, target: str, notes: Sequence[str] = ()
) -> Performance:
    """`program` is `only` the decision that was tallied."""
    decision = program.decision()
    size = len(decision.labels)
    is_cross = not tally.weights[:, :size].any()
    shown = slice(size if is_cross else 0, None)
    outcomes, weights = tally.outcomes[shown], tally.weights[:, shown]
    notes, ranking = list(notes), None
    if not is_cross:
        notes += stray_notes(tally.outcomes, size, target)
        try:
            ranking = ranking_of(program, tally)
        except CountsError:
            notes.append("There is no AUC, since that needs current counts on every rule. --update recounts.")
    rules = _rule_figures(decision, outcomes, weights, tally.rows, is_cross)
    return Performance(
        rows=int(tally.rows.sum()),
        labels=decision.labels,
        outcomes=outcomes,
        confusion=tuple(map(tuple, confusion_of(decision, weights).tolist())),
        auc=auc(ranking) if ranking else None,
        log_loss=log_loss(ranking) if ranking and decision.policy is Policy.FIRST else None,
        notes=tuple(notes),
        decision=decision.name,
        target=target,
        table=table,
        rules=rules,
        stale=is_stale(program, decision.name),
        is_training=not is_cross and all(map(_agrees_with_file, rules)),
    )


def confusion_of(decision: Decision, weights: Array) -> Array:
    """From branches by outcomes to outcomes by labels."""
    places = {label: place for place, label in enumerate(decision.labels)}
    confusion = np.zeros((len(places), weights.shape[1]))
    np.add.at(confusion, [places[rule.label] for rule in decision.branches], weights)
    return confusion.T


def ranking_of(program: Program, tally: Tally) -> Ranking | None:
    """Under `by first`, the rows of a branch share its probabilities, which must not be stale."""
    if program.decision().policy is not Policy.FIRST:
        return tally.ranking
    branches, classes = np.nonzero(tally.weights)
    return Ranking(
        np.array(branch_probabilities(program)), classes, tally.weights[branches, classes], branches
    )


def auc(ranking: Ranking) -> float | None:
    """The chance that a row of a class outranks one of another, as a mean over the classes. Ties are half."""
    areas = []
    labels = ranking.probabilities.shape[1]
    for label in range(1 if labels == 2 and ranking.classes.max() < 2 else labels):
        places = np.unique(ranking.probabilities[:, label], return_inverse=True)[1][ranking.groups]
        inside = ranking.classes == label
        own, other = (np.bincount(places, ranking.weights * side) for side in (inside, ~inside))
        if own.any() and other.any():
            areas.append(float(own / own.sum() @ (np.cumsum(other) - other / 2) / other.sum()))
    return sum(areas) / len(areas) if areas else None


def log_loss(ranking: Ranking) -> float | None:
    if ranking.classes.max() >= ranking.probabilities.shape[1]:
        return None
    chances = ranking.probabilities[ranking.groups, ranking.classes]
    return float(np.average(-np.log(chances), weights=ranking.weights))


def wilson(rate: float, rows: float) -> Interval:
    """Wilson's 95% interval, which stays honest on few rows and at rates of 0 and 1."""
    middle = rate + _Z**2 / (2 * rows)
    reach = _Z * math.sqrt(rate * (1 - rate) / rows + (_Z / (2 * rows)) ** 2)
    scale = 1 + _Z**2 / rows
    return max(0.0, min(rate, (middle - reach) / scale)), min(1.0, max(rate, (middle + reach) / scale))


def _rule_figures(
    decision: Decision, outcomes: Sequence[Value], weights: Array, rows: Array, is_cross: bool
) -> tuple[RuleFigures, ...]:
    shares = weights.sum(axis=0) / weights.sum()
    rarest = int(np.where(shares > 0, shares, np.inf).argmin())
    places = {outcome: place for place, outcome in enumerate(outcomes)}
    figures = []
    for at, (name, rule) in enumerate(zip(decision.branch_names, decision.branches, strict=True)):
        place = rarest if is_cross else places[rule.label]
        by_outcome = tuple(weights[at].tolist())
        total = math.fsum(by_outcome)
        rate = _share(by_outcome[place], total)
        interval = None if rate is None else wilson(rate, int(rows[at]))
        lift = None if rate is None else _share(rate, float(shares[place]))
        figures.append(
            RuleFigures(
                name, rule.label, outcomes[place], total, by_outcome, rate, interval, lift, rule.counts
            )
        )
    return tuple(figures)


def _agrees_with_file(rule: RuleFigures) -> bool:
    if rule.counts is None:
        return False
    pairs = ((rule.counts.total, rule.rows), (rule.counts.hits, (rule.rate or 0.0) * rule.rows))
    return all(math.isclose(written, found, rel_tol=COUNT_TOLERANCE) for written, found in pairs)


def stray_notes(outcomes: Sequence[Value], size: int, target: str) -> list[str]:
    """`outcomes` start with the decision's `size` labels."""
    strays = ", ".join(map(repr, outcomes[size : size + 5]))
    return [
        f"{target!r} has values that the rules never give ({strays}). Those rows count as errors."
    ] * bool(strays)


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
