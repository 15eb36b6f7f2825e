"""What `learn` says at the end: the size of the rules, how they do, and which columns matter."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rulegen.evaluation.metrics import share_of
from rulegen.language.phrases import class_text
from rulegen.language.spelling import name_text
from rulegen.learners.common.problem import Array
from rulegen.learners.pipeline.cross_validation import Estimate
from rulegen.learners.pipeline.fit_results import ClassFit, NumberFit
from rulegen.learners.pipeline.numeric_estimate import NumericEstimate
from rulegen.learners.pipeline.point_summary import PointSummary, measured_step
from rulegen.model import Label, Program
from rulegen.results import Result, plain
from rulegen.text import aligned, amount, counted, percent, significant

_MOST_COLUMNS, _MOST_RULES = 8, 20  # that are listed


@dataclass(frozen=True)
class OperatingPoint:
    """What the rules of one goal do for the positive class."""

    goal: str
    flagged: float  # the share of the rows that are given its label
    precision: float | None
    recall: float | None
    accuracy: float


@dataclass(frozen=True)
class RuleRate:
    name: str
    rows: float
    rate: float | None  # of the positive class


@dataclass(frozen=True, kw_only=True)
class Outline:
    """What the summaries of classes and of numbers share."""

    rows: int
    rules: int
    conditions: int
    importance: Mapping[str, float]

    def _outline_lines(self) -> Iterator[str]:
        size = f"{counted(self.rules, 'rule')} with {counted(self.conditions, 'condition')}"
        yield f"Learned {size} from {counted(self.rows, 'row')}."
        if ranked := [f"{name_text(name)} {share:.0%}" for name, share in self.importance.items()]:
            yield f"Importance: {', '.join(ranked[:_MOST_COLUMNS])}{', ...' * (len(ranked) > _MOST_COLUMNS)}"


@dataclass(frozen=True, kw_only=True)
class NumericSummary(Outline, Result):
    training_r2: float | None
    training_mae: float | None
    estimate: NumericEstimate | None = None

    def __str__(self) -> str:
        r2 = "-" if self.training_r2 is None else f"{self.training_r2:.3f}"
        figures = f"Training R²: {r2}, and mean absolute error {significant(self.training_mae)}"
        lines = [*self._outline_lines(), f"{figures}, on the rows that they were learned from."]
        held_out = [str(self.estimate), *self.estimate.stability.lines()] if self.estimate else []
        return "\n".join([*lines, *held_out])

    def with_estimate(self, estimate: NumericEstimate) -> "NumericSummary":
        return replace(self, estimate=estimate)


@dataclass(frozen=True, kw_only=True)
class Summary(Outline):
    goal: str
    training_accuracy: float
    overrides: float | None = None  # the rows that the rules get wrong, if the table looks like their log
    positive: Label | None = None  # the class that was asked for, or else the rare one of two
    rates: tuple[RuleRate, ...] = ()
    # These rules, and then the most accurate if `auto` gave those up. With an estimate, on its held-out rows.
    operating_points: tuple[OperatingPoint, ...] = ()
    point: PointSummary | None = None  # if an operating point was asked for
    estimate: Estimate | None = field(default=None, repr=False)

    def __str__(self) -> str:
        figure = f"Training accuracy: {percent(self.training_accuracy)}"
        lines = [*self._outline_lines(), f"{figure}, on the rows that they were learned from."]
        held_out = [str(self.estimate), *self.estimate.stability.lines()] if self.estimate else []
        return "\n".join([*lines, *self._override_lines(), *held_out, *self._positive_lines()])

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self)) | {"estimate": self.estimate and self.estimate.to_dict()}

    def with_estimate(self, estimate: Estimate) -> "Summary":
        confusions = estimate.confusion, estimate.accuracy_goal_confusion or estimate.confusion
        points = tuple(
            _operating_point(each.goal, np.array(confusion), estimate.labels.index(self.positive))
            for each, confusion in zip(self.operating_points, confusions, strict=False)
        )
        point = self.point and self.point.on_held_out(estimate, self.positive)
        return replace(self, estimate=estimate, operating_points=points, point=point)

    def _override_lines(self) -> Iterator[str]:
        if self.overrides:
            rows = f"{amount(self.overrides)} row{'s' * (self.overrides != 1)}"
            yield f"Overrides: {rows} that no short rule explains. `evaluate --errors FILE` lists them."

    def _positive_lines(self) -> Iterator[str]:
        if self.positive is None or not (self.rules or self.point):
            return
        label = class_text(self.positive)
        if 1 < len(self.rates) <= _MOST_RULES + 1:
            yield f"The rate of {label} in each rule's training rows:"
            rates = [(each.name, percent(each.rate), f"of {amount(each.rows)}") for each in self.rates]
            yield from (f"  {line}" for line in aligned(rates, slice(1, 2)))
        if self.point:
            yield from self.point.lines(self.positive)
            return
        yield f"Finding {label}, on {'held-out' if self.estimate else 'training'} rows:"
        table = [
            (
                f"--goal {each.goal}" + " (these rules)" * (at == 0),
                *map(percent, (each.flagged, each.precision, each.recall, each.accuracy)),
            )
            for at, each in enumerate(self.operating_points)
        ]
        yield from (
            f"  {line}"
            for line in aligned([("", "flagged", "precision", "recall", "accuracy"), *table], slice(1, None))
        )


def summarise(
    program: Program,
    fitted: ClassFit | NumberFit,
    positive: Label | None,
    importance: Mapping[str, float],
    point: PointSummary | None,
) -> Summary | NumericSummary:
    """`program` is `only` the learned decision."""
    decision = program.decision()
    height = fitted.performance.rows if isinstance(fitted, NumberFit) else fitted.tally.height
    outline = vars(
        Outline(rows=height, rules=len(fitted.rules), conditions=fitted.conditions, importance=importance)
    )
    if isinstance(fitted, NumberFit):
        return NumericSummary(
            **outline, training_r2=fitted.performance.r2, training_mae=fitted.performance.mae
        )
    summary = Summary(**outline, goal=fitted.options.goal, training_accuracy=fitted.accuracy)
    if fitted.hypothesis.is_policy:
        summary = replace(
            summary, overrides=float(fitted.confusion[~np.eye(*fitted.confusion.shape, dtype=np.bool_)].sum())
        )
    if positive is None:
        return summary
    at, fits = decision.labels.index(positive), filter(None, (fitted, fitted.most_accurate))
    rows = zip(decision.branch_names, fitted.tally.weights.tolist(), strict=True)
    rates = tuple(RuleRate(name, sum(each), share_of(each[at], sum(each))) for name, each in rows)
    rates = () if decision.policy.is_additive else rates  # such rules share their rows
    points = tuple(_operating_point(each.options.goal, each.confusion, at) for each in fits)
    return replace(summary, positive=positive, rates=rates, operating_points=points, point=point)


def _operating_point(goal: str, confusion: Array, at: int) -> OperatingPoint:
    step, accuracy = measured_step(goal, confusion, at), float(confusion.trace() / confusion.sum())
    return OperatingPoint(goal, step.flagged, step.precision, step.recall, accuracy)
