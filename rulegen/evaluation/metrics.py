"""The metrics of classification. Shares run from 0 to 1, and are None where they are undefined."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rulegen.evaluation.tally import Ranking, Tally
from rulegen.interpreter.arrays import Array
from rulegen.model import Label, ProbabilitySource, Program, Value
from rulegen.model.counts import branch_probabilities
from rulegen.results import plain
from rulegen.text import nearest

Interval = tuple[float, float]
TRAINING_WARNING = (
    "The file was counted on these rows. If it was learned from them, these are training figures."
)
Z_95 = 1.959964  # 95% of a normal distribution lies within this many deviations


@dataclass(frozen=True)
class ClassFigures:
    label: Value
    rows: float  # that have this outcome
    said: float  # that were given this label
    precision: float | None
    recall: float | None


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
    effective_rows: float  # the intervals go by these, which unequal weights make fewer than `rows`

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
        return None if self.accuracy is None else wilson(self.accuracy, self.effective_rows)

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
            ClassFigures(label, rows, said, share_of(right, said), share_of(right, rows))
            for label, (rows, said, right) in zip(self.outcomes, columns, strict=True)
        )

    def to_dict(self) -> dict[str, Any]:
        derived = ("total", "accuracy", "accuracy_interval", "baseline", "commonest", "balanced_accuracy")
        names = ("rows", *derived, "auc", "log_loss", "is_cross", "labels", "outcomes", "confusion", "notes")
        return dict(plain({name: getattr(self, name) for name in (*names, "effective_rows", "classes")}))

    @cached_property
    def _sizes(self) -> list[float]:
        return [math.fsum(row) for row in self.confusion]


def ranking_of(program: Program, tally: Tally) -> Ranking | None:
    """Under `by first`, the rows of a branch share its probabilities, which must not be stale."""
    if program.decision().policy.probabilities is not ProbabilitySource.COUNTS:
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
        inside, weights = ranking.classes == label, ranking.weights
        if weights[inside].any() and weights[~inside].any():
            shares = placements(ranking.probabilities[ranking.groups, label], inside, weights)
            areas.append(float(np.average(shares[inside], weights=weights[inside])))
    return sum(areas) / len(areas) if areas else None


def placements(scores: Array, inside: Array, weights: Array) -> Array:
    """DeLong's placement values: the share of the other class that each row is ranked rightly against."""
    places = np.unique(scores, return_inverse=True)[1]
    own, other = (np.bincount(places, weights * side) for side in (inside, ~inside))
    own_below, other_below = ((np.cumsum(each) - each / 2) / each.sum() for each in (own, other))
    return np.asarray(np.where(inside, other_below[places], 1 - own_below[places]))


def log_loss(ranking: Ranking) -> float | None:
    if ranking.classes.max() >= ranking.probabilities.shape[1]:
        return None
    chances = ranking.probabilities[ranking.groups, ranking.classes]
    return float(np.average(-np.log(chances.clip(1e-300)), weights=ranking.weights))


def log_odds(share: float, rows: float) -> float:
    """With half a row added to each side (the Haldane correction), so that the result is finite."""
    return math.log((share * rows + 0.5) / ((1 - share) * rows + 0.5))


def wilson(rate: float, rows: float) -> Interval:
    """Wilson's 95% interval, which keeps its coverage on few rows and at rates of 0 and 1."""
    middle = rate + Z_95**2 / (2 * rows)
    reach = Z_95 * math.sqrt(rate * (1 - rate) / rows + (Z_95 / (2 * rows)) ** 2)
    scale = 1 + Z_95**2 / rows
    return max(0.0, min(rate, (middle - reach) / scale)), min(1.0, max(rate, (middle + reach) / scale))


def stray_notes(outcomes: Sequence[Value], size: int, target: str) -> list[str]:
    """`outcomes` start with the decision's `size` labels."""
    strays = ", ".join(map(repr, outcomes[size : size + 5]))
    note = f"{target!r} has values that the rules never give ({strays}). Those rows count as errors."
    return [note, *near_match_notes(outcomes, size, target)] if strays else []


def near_match_notes(outcomes: Sequence[Value], size: int, target: str) -> list[str]:
    """Name an outcome that looks like a misspelling of one of the `size` labels."""
    labels = [label for label in outcomes[:size] if isinstance(label, str)]
    for outcome in outcomes[size : size + 20]:
        if isinstance(outcome, str) and (label := nearest(outcome, labels)) is not None:
            return [
                f"{target!r} holds {outcome!r}, and the rules give {label!r}. If these are one, respell it."
            ]
    return []


def rarest_class(sizes: Array) -> int:
    """The index of the smallest class that occurs. Of several, the first."""
    return int(np.where(sizes > 0, sizes, np.inf).argmin())


def share_of(part: float, whole: float) -> float | None:
    return part / whole if whole else None
