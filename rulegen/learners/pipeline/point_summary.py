"""What `learn` says of an operating point: whether each limit is met, and the whole trade-off."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from rulegen.evaluation.metrics import Interval, share_of, wilson
from rulegen.evaluation.metrics_text import interval_text
from rulegen.evaluation.tradeoff import Tradeoff, tradeoff_of
from rulegen.language.phrases import class_text
from rulegen.learners.common.problem import Array
from rulegen.learners.options import POINT_OPTIONS, Options
from rulegen.learners.pipeline.cross_validation import Estimate
from rulegen.learners.pipeline.fit_results import ClassFit
from rulegen.learners.pipeline.point_cutoff import cutoff_between, totals_of
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.model import Label, number_text
from rulegen.text import aligned, percent

_SHARES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75)  # flagged, at the cutoffs shown
_USUAL_SHARE = 0.05
_LEAST_ROWS = 30  # flagged ones; with fewer, sampling error would excuse any precision
_MOST_STEPS = 12
_OTHER_LISTS = 3  # that an estimate learns, for the nearest other budgets


@dataclass(frozen=True)
class LimitCheck:
    """A limit is met if the 95% interval of its measure reaches it."""

    option: str
    limit: float
    value: float | None = None
    interval: Interval | None = None
    is_met: bool = False

    def __str__(self) -> str:
        asked, measure = f"--{self.option.replace('_', '-')} {100 * self.limit:g}%", self.option[4:]
        if self.value is None:
            return f"{asked} cannot be met: too few rows can be flagged within it."
        is_past = self.value > self.limit if self.option == "max_flagged" else self.value < self.limit
        verdict = "cannot be met" if not self.is_met else "is met" + " within sampling error" * is_past
        figure = f"{measure} {percent(self.value)}, 95% interval {interval_text(self.interval)}"
        return f"{asked} {verdict}: {figure}."

    def measured(self, confusion: Array, at: int, evidence: float) -> Self:
        """`evidence` is the number of independent rows that a weight of 1 stands for."""
        hits, flagged = float(confusion[at, at]), float(confusion[:, at].sum())
        part, whole = {
            "max_flagged": (flagged, float(confusion.sum())),
            "min_precision": (hits, flagged),
            "min_recall": (hits, float(confusion[at].sum())),
        }[self.option]
        is_unproved = self.option == "min_precision" and flagged < _LEAST_ROWS and hits < self.limit * flagged
        if not (flagged and whole) or is_unproved:
            return type(self)(self.option, self.limit)
        low, high = wilson(part / whole, whole * evidence)
        is_met = low <= self.limit if self.option == "max_flagged" else high >= self.limit
        return type(self)(self.option, self.limit, part / whole, (low, high), is_met)


@dataclass(frozen=True)
class TradeoffStep:
    """The result of flagging down to one cutoff or rule."""

    name: str
    flagged: float
    precision: float | None
    recall: float | None
    is_chosen: bool = False


@dataclass(frozen=True)
class PointSummary:
    limits: tuple[LimitCheck, ...]
    tradeoff: tuple[TradeoffStep, ...]
    has_cutoffs: bool = field(repr=False)
    # The other shares to flag that an estimate is to try, each with its name.
    budgets: Mapping[str, float] = field(repr=False)
    is_held_out: bool = False  # whether the trade-off was measured on held-out rows

    @property
    def is_met(self) -> bool:
        return all(each.is_met for each in self.limits)

    def lines(self, positive: Label) -> Iterator[str]:
        if len(self.tradeoff) > 1:
            yield f"Finding {class_text(positive)}, on {'held-out' if self.is_held_out else 'training'} rows:"
            table = [
                (
                    (each.name + " (these rules)" * each.is_chosen) if each.name else "these rules",
                    *map(percent, (each.flagged, each.precision, each.recall)),
                )
                for each in self.tradeoff
            ]
            heading = "", "flagged", "precision", "recall"
            yield from (f"  {line}" for line in aligned([heading, *table], slice(1, None)))
        yield from map(str, self.limits)

    def on_held_out(self, estimate: Estimate, positive: Label | None) -> Self:
        """The estimate has learned again under each of the `budgets`."""
        own, at = np.array(estimate.confusion), estimate.labels.index(positive)
        chosen = next((each.name for each in self.tradeoff if each.is_chosen and self.has_cutoffs), "")
        steps = [measured_step(chosen, own, at, is_chosen=True)]
        steps += [
            measured_step(name, estimate.budget_confusions[share], at) for name, share in self.budgets.items()
        ]
        steps = [each for each in steps if each.flagged]
        limits = (each.measured(own, at, estimate.independent_rows / own.sum()) for each in self.limits)
        tradeoff = tuple(sorted(steps, key=lambda each: each.flagged))
        return replace(self, limits=tuple(limits), tradeoff=tradeoff, is_held_out=True)


def limits_of(options: Options) -> list[LimitCheck]:
    return [LimitCheck(name, limit) for name in POINT_OPTIONS if (limit := getattr(options, name))]


def point_summary(data: TrainingData, fitted: ClassFit) -> PointSummary:
    """The limits are judged on the held-out rows by which the aim was set, if there were any."""
    at = data.problem.labels.index(data.options.positive)
    confusion = fitted.confusion if fitted.held_out is None else fitted.held_out
    evidence = float(data.problem.weights.sum() / fitted.confusion.sum())
    limits = tuple(each.measured(confusion, at, evidence) for each in limits_of(data.options))
    own = float(fitted.confusion[:, at].sum() / fitted.confusion.sum())
    shares = [
        each
        for each in _SHARES
        if each * data.problem.weights.sum() >= _LEAST_ROWS and abs(each - own) > each / 5
    ]
    if fitted.program.decisions[fitted.name].policy.is_additive:
        steps = tuple(_cutoff_steps(data, fitted, [each for each in shares if each > own / 12]))
        return PointSummary(
            limits, steps, True, {each.name: each.flagged for each in steps if not each.is_chosen}
        )
    nearest = sorted(shares, key=lambda each: abs(math.log(each / (own or _USUAL_SHARE))))[:_OTHER_LISTS]
    budgets = {f"--max-flagged {100 * each:g}%": each for each in nearest}
    return PointSummary(limits, tuple(_rule_steps(fitted, at)), False, budgets)


def measured_step(name: str, confusion: Array, at: int, is_chosen: bool = False) -> TradeoffStep:
    hits, flagged, positives = (
        float(each.sum()) for each in (confusion[at, at], confusion[:, at], confusion[at])
    )
    return TradeoffStep(
        name, flagged / float(confusion.sum()), share_of(hits, flagged), share_of(hits, positives), is_chosen
    )


def _cutoff_steps(data: TrainingData, fitted: ClassFit, shares: list[float]) -> Iterator[TradeoffStep]:
    """At its own cutoff, and at round ones that flag about these shares."""
    at = data.problem.labels.index(data.options.positive)
    problem, cutoff = data.problem, fitted.program.decisions[fitted.name].winning_total[1]
    totals = totals_of(data, fitted.program, fitted.name)
    curve = tradeoff_of(totals, problem.weights * (problem.classes == at), problem.weights)
    chosen = int(np.count_nonzero(curve.scores >= cutoff)) - 1
    cutoffs = {chosen: cutoff} if chosen >= 0 else {}
    for share in shares:
        first, last = curve.flagged.searchsorted([0.93 * share, 1.07 * share])
        if last + 1 < len(curve.scores):
            total = cutoff_between(curve.scores[first], curve.scores[max(last, first + 1)])
            cutoffs.setdefault(int(np.count_nonzero(curve.scores >= total)) - 1, total)
    for place, total in sorted(cutoffs.items()):
        yield _step(f"cutoff {number_text(total)}", curve, place, place == chosen)


def _rule_steps(fitted: ClassFit, at: int) -> Iterator[TradeoffStep]:
    """The branches that flag come first, and each kind runs from the highest rate down."""
    decision, weights = fitted.program.decisions[fitted.name], fitted.tally.weights
    rows = weights.sum(axis=1)
    flags = np.array([each.label == decision.labels[at] for each in decision.branches])
    order = [each for each in np.lexsort((-weights[:, at] / np.maximum(rows, 1e-300), ~flags)) if rows[each]]
    curve = tradeoff_of(-np.arange(len(order)), weights[order, at], rows[order])
    chosen = int(flags[order].sum()) - 1
    for place, branch in enumerate(order):
        if (place - chosen) % (1 + len(order) // _MOST_STEPS) == 0:
            yield _step(
                f"{'and ' * (place > 0)}{decision.branch_names[branch]}", curve, place, place == chosen
            )


def _step(name: str, curve: Tradeoff, place: int, is_chosen: bool) -> TradeoffStep:
    flagged, precision, recall = (
        float(each[place]) for each in (curve.flagged, curve.precision, curve.recall)
    )
    return TradeoffStep(name, flagged, precision, recall, is_chosen)
