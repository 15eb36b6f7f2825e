"""Fit one rule set: choose the goal, run the method, and assemble and count its rules."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pkgutil import resolve_name

import numpy as np

from rulegen.evaluation.tally import Tally, tally_rows
from rulegen.evaluation.weights import are_frequencies
from rulegen.learners.common.problem import Array, Hypothesis, Problem
from rulegen.learners.common.programs import assemble
from rulegen.learners.methods import METHODS
from rulegen.learners.options import Options
from rulegen.learners.pipeline.column_filters import varies
from rulegen.learners.pipeline.features import renumbered, without_absent_levels
from rulegen.learners.pipeline.fixed_rules import with_fixed_rules
from rulegen.learners.pipeline.holdout import splits, with_copies_grouped
from rulegen.learners.pipeline.period_effects import without_period_effects
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.model import Label, Program
from rulegen.progress import status

_LOW_RECALL = 0.2  # a list that finds less than this share of one of two classes all but ignores it
_RARE_SHARE = 0.2  # the summary has the figures of a class that is this rare
_MINOR_SHARE = 0.4  # with costs or balance, the rules describe a class that is this rare
_CHECK_FOLDS, _CHECK_ROWS = 3, 20_000  # from this many rows, one split is enough to check a signal
_SIGNIFICANT = 2.5  # standard errors


@dataclass(frozen=True, eq=False)
class Fit:
    """`program` has no counts yet. `tally` is of its decision `name` on the training rows."""

    program: Program
    name: str
    tally: Tally
    hypothesis: Hypothesis
    options: Options  # with the goal and the positive class that were chosen
    most_accurate: "Fit | None" = None  # what `auto` gave up for this one
    period_dates: tuple[str, ...] = ()  # the dates whose period effects were kept from the method

    @cached_property
    def confusion(self) -> Array:
        return self.tally.confusion(self.program.decisions[self.name])

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def recalls(self) -> Array:
        return self.confusion.diagonal() / np.maximum(self.confusion.sum(axis=1), 1e-300)  # type: ignore[no-any-return]


def fit(data: TrainingData, is_part: bool = False) -> Fit:
    """`is_part` says that the data has only some of its table's rows, so labels and levels may be absent."""
    options = data.options
    fitted = _fit_for(data, "accuracy" if options.goal == "auto" else options.goal, is_part)
    may_balance = options.goal == "auto" and not options.costs and not METHODS[options.method].as_taught
    if (
        not may_balance
        or len(data.problem.labels) != 2
        or data.has_one_class
        or fitted.recalls.min() >= _LOW_RECALL
    ):
        return fitted
    status("Learning again, with the classes balanced")
    balanced = _fit_for(data, "balanced", is_part)
    if balanced.recalls.min() > fitted.recalls.min() and _balance_holds(data):
        return replace(balanced, most_accurate=fitted)
    return fitted


def rare_label(problem: Problem, share: float = _RARE_SHARE) -> Label | None:
    totals = problem.class_totals
    return (
        problem.labels[totals.argmin()]
        if len(totals) == 2 and 0 < totals.min() < share * totals.sum()
        else None
    )


def run_method(problem: Problem, options: Options) -> Hypothesis:
    hypothesis: Hypothesis = resolve_name(f"rulegen.learners.{METHODS[options.method].function}")(
        problem, options
    )
    return hypothesis


def _balance_holds(data: TrainingData) -> bool:
    """Whether, on held-out rows, balanced rules flag one class significantly more often than the other."""
    status("Checking the balanced rules on held-out rows")
    folds, evidence, variance = _CHECK_FOLDS if data.problem.height < _CHECK_ROWS else 1, 0.0, 0.0
    for seen, held in splits(with_copies_grouped(data), folds, "balance check"):
        fitted = _fit_for(seen, "balanced", is_part=True)
        flagged = held.evaluation(fitted.program.only(fitted.name)).label_indices()
        weights = np.ones(len(flagged)) if held.weights is None else held.weights
        centred = [each - np.average(each, weights=weights) for each in (flagged, held.problem.classes)]
        terms = weights * centred[0] * centred[1]  # of the covariance of prediction and label
        evidence += terms.sum()
        if held.groups:  # whose rows are not independent
            variance += np.sum(np.bincount(np.unique(held.groups.values, return_inverse=True)[1], terms) ** 2)
        else:
            spread = np.prod([np.average(each**2, weights=weights) for each in centred])
            variance += spread * (weights.sum() if are_frequencies(weights) else weights @ weights)
    return bool(evidence > _SIGNIFICANT * math.sqrt(variance))


def _fit_for(data: TrainingData, goal: str, is_part: bool) -> Fit:
    problem, chosen, kept = data.problem_for(goal), replace(data.options, goal=goal), data.kept
    is_tilted = goal == "balanced" or (goal == "accuracy" and chosen.costs)
    if is_tilted and chosen.positive is None and chosen.method == "cover":
        chosen = replace(chosen, positive=rare_label(problem, _MINOR_SHARE))
    problem, period_dates = without_period_effects(problem, data.included)
    options = chosen
    if kept is not None:
        rest, room = (
            kept.undecided(problem.height),
            chosen.max_rules and chosen.max_rules - len(kept.decision.rules),
        )
        options = replace(chosen, max_rules=room or None)
        # With no row left, the `else` is the label that serves the whole table best.
        problem = problem.take(rest) if len(rest) else problem
        problem = problem if len(rest) and room != 0 else replace(problem, features=())
    is_plain = not kept and data.weights is None
    hypothesis = _hypothesis(problem if is_plain and not is_part else _narrowed(problem), options)
    program = assemble(data.problem, hypothesis, kept.decision.branch_names if kept else ())
    program, name = (
        (with_fixed_rules(kept, program), kept.decision.name) if kept else (program, problem.target)
    )
    counts, labels = hypothesis.counts, data.problem.labels
    if counts is not None and is_plain and counts.shape[1] == len(labels):  # the method's own counts will do
        tally = Tally(labels, counts.round(), counts.round().sum(axis=1).astype(np.int64))
    else:
        tally = tally_rows(
            data.evaluation(program.only(name)), labels, data.problem.classes, data.weights, ranked=False
        )
    return Fit(program, name, tally, hypothesis, chosen, period_dates=tuple(period_dates))


def _hypothesis(problem: Problem, options: Options) -> Hypothesis:
    if len(problem.labels) == 1 or not problem.features:
        return Hypothesis((), problem.labels[int((problem.class_totals @ problem.utility).argmax())])
    is_absent = options.positive is not None and options.positive not in problem.labels
    return run_method(problem, replace(options, positive=None) if is_absent else options)


def _narrowed(problem: Problem) -> Problem:
    """The problem as it would be had the table held only its rows."""
    classes, present = renumbered(problem.classes, len(problem.labels))
    return replace(
        problem,
        labels=tuple(problem.labels[at] for at in present),
        classes=classes,
        utility=problem.utility[np.ix_(present, present)],
        features=tuple(filter(varies, map(without_absent_levels, problem.features))),
    )
