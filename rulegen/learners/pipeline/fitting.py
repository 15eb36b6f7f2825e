"""Fit one rule set: choose the goal, run the method, and count its rules' rows."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pkgutil import resolve_name

import numpy as np

from rulegen.evaluation.tally import Tally
from rulegen.evaluation.weights import are_frequencies
from rulegen.learners.common.problem import Hypothesis, Problem
from rulegen.learners.methods import METHODS
from rulegen.learners.options import Options
from rulegen.learners.pipeline.assembly import assemble_fit
from rulegen.learners.pipeline.column_filters import varies
from rulegen.learners.pipeline.features import renumbered, without_absent_levels
from rulegen.learners.pipeline.fit_results import ClassFit, Fit, NumberFit
from rulegen.learners.pipeline.fixed_rules import FixedRules
from rulegen.learners.pipeline.holdout import check_splits
from rulegen.learners.pipeline.operating_point import fallback_label, flag_limits
from rulegen.learners.pipeline.outliers import learn_robustly
from rulegen.learners.pipeline.period_effects import without_period_effects
from rulegen.learners.pipeline.target import constant_answer, rare_label
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.model import Literal, Policy
from rulegen.progress import status

_LOW_RECALL = 0.2  # a list that finds less than this share of one of two classes all but ignores it
_MINOR_SHARE = 0.4  # with costs or balance, the rules describe a class that is this rare
_SIGNIFICANT = 2.5  # standard errors


def fit(data: TrainingData, is_part: bool = False) -> ClassFit | NumberFit:
    return fit_classes(data, is_part) if data.problem.amounts is None else fit_number(data, is_part)


def fit_number(data: TrainingData, is_part: bool = False) -> NumberFit:
    return _with_errors(data, _learn(data, "accuracy", is_part))


def _with_errors(data: TrainingData, found: Fit) -> NumberFit:
    return NumberFit(**vars(found), performance=data.errors(found.program.only(found.name)))


def fit_classes(data: TrainingData, is_part: bool = False) -> ClassFit:
    """`is_part` says that the data has only some of its table's rows, so labels and levels may be absent."""
    options, method = data.options, METHODS[data.options.method]
    fitted = _fit_for(data, "accuracy" if options.goal == "auto" else options.goal, is_part)
    has_cutoff = data.kept and data.kept.decision.cutoff
    may_balance = options.goal == "auto" and not (
        options.costs or options.point_flags or method.as_taught or has_cutoff
    )
    has_two_classes = len(data.problem.labels) == 2 and not data.has_one_class
    if not (may_balance and has_two_classes and fitted.recalls.min() < _LOW_RECALL):
        return fitted
    if method.is_additive:  # only the cutoff moves, and the rules have passed their own test against chance
        chosen = replace(fitted.options, goal="balanced")
        balanced = _with_tally(data, assemble_fit(data, fitted.hypothesis, chosen, fitted.period_dates))
    else:
        status("Learning again, with the classes balanced")
        balanced = _fit_for(data, "balanced", is_part)
    if balanced.recalls.min() > fitted.recalls.min() and (method.is_additive or _balance_holds(data)):
        return replace(balanced, most_accurate=fitted)
    return fitted


def refit_for(
    data: TrainingData, fitted: ClassFit | None, options: Options, is_part: bool = False
) -> ClassFit:
    """At another operating point. Additive rules that are already `fitted` only need another cutoff."""
    data = replace(data, options=options)
    if fitted and fitted.hypothesis.policy.is_additive:
        chosen = replace(options, goal="accuracy")
        return _with_tally(data, assemble_fit(data, fitted.hypothesis, chosen, fitted.period_dates))
    return fit_classes(data, is_part)


def with_hypothesis(
    data: TrainingData, fitted: ClassFit | NumberFit, hypothesis: Hypothesis
) -> ClassFit | NumberFit:
    """With its rules in another order, or fewer of them."""
    found = assemble_fit(data, hypothesis, fitted.options, fitted.period_dates)
    if isinstance(fitted, NumberFit):
        return _with_errors(data, found)
    held_out = fitted.held_out if len(hypothesis.rules) == len(fitted.hypothesis.rules) else None
    return replace(_with_tally(data, found), most_accurate=fitted.most_accurate, held_out=held_out)


def run_method(problem: Problem, options: Options) -> Hypothesis:
    return _learner(options.method)(problem, options)


@cache
def _learner(method: str) -> Callable[[Problem, Options], Hypothesis]:
    return resolve_name(f"rulegen.learners.{METHODS[method].function}")  # type: ignore[no-any-return]


def _balance_holds(data: TrainingData) -> bool:
    """Whether, on held-out rows, balanced rules flag one class significantly more often than the other."""
    status("Checking the balanced rules on held-out rows")
    evidence, variance = 0.0, 0.0
    for seen, held in check_splits(data, "balance check"):
        fitted = _fit_for(seen, "balanced", is_part=True)
        flagged = fitted.evaluation(held).label_indices()
        weights = held.row_weights
        centred = [each - np.average(each, weights=weights) for each in (flagged, held.problem.classes)]
        terms = weights * centred[0] * centred[1]  # of the covariance of prediction and label
        evidence += terms.sum()
        if held.groups:  # whose rows are not independent
            variance += np.sum(np.bincount(np.unique(held.groups.values, return_inverse=True)[1], terms) ** 2)
        else:
            spread = np.prod([np.average(each**2, weights=weights) for each in centred])
            variance += spread * (weights.sum() if are_frequencies(weights) else weights @ weights)
    return bool(evidence > _SIGNIFICANT * math.sqrt(variance))


def _fit_for(data: TrainingData, goal: str, is_part: bool) -> ClassFit:
    return _with_tally(data, _learn(data, goal, is_part))


def _with_tally(data: TrainingData, found: Fit) -> ClassFit:
    counts, labels = found.hypothesis.counts, data.problem.labels
    # The method's own counts will do if it saw the rows and the labels just as they are.
    if counts is not None and not data.kept and data.weights is None and counts.shape[1] == len(labels):
        tally = Tally(labels, counts.round(), counts.round().sum(axis=1).astype(np.int64))
    else:
        tally = data.tally(found.program.only(found.name))
    return ClassFit(**vars(found), tally=tally)


def _learn(data: TrainingData, goal: str, is_part: bool) -> Fit:
    problem, chosen, kept = data.problem_for(goal), replace(data.options, goal=goal), data.kept
    weighs_classes = goal == "balanced" or (goal == "accuracy" and chosen.costs)
    if weighs_classes and chosen.positive is None and chosen.method == "cover":
        chosen = replace(chosen, positive=rare_label(problem, _MINOR_SHARE))
    problem, period_dates = without_period_effects(problem, data.included)
    problem, options = kept.remainder(problem, chosen) if kept else (problem, chosen)
    if kept or data.weights is not None or is_part:
        problem = _narrowed(problem, keeps_labels=METHODS[chosen.method].is_additive)
    limits = flag_limits(data, chosen)
    problem = replace(problem, limits=limits)
    if problem.amounts is None or problem.target in data.included:
        hypothesis = _hypothesis(problem, options, kept)
    else:
        learn = partial(_hypothesis, options=options, kept=kept)
        hypothesis = learn_robustly(problem, learn, are_counts=options.frequency is not None)
    if limits and not hypothesis.rules and hypothesis.policy.is_ordered:
        hypothesis = replace(hypothesis, default=fallback_label(data, limits), counts=None)
    return assemble_fit(data, hypothesis, chosen, tuple(period_dates))


def _hypothesis(problem: Problem, options: Options, kept: FixedRules | None) -> Hypothesis:
    """The method's rules, or a constant if it has nothing to learn."""
    is_additive, has_choice = METHODS[options.method].is_additive, len(problem.labels) > 1
    if is_additive:
        can_learn = has_choice or problem.amounts is not None
    else:
        can_learn = has_choice and bool(problem.features)
    if not can_learn:
        return _constant(problem)
    if options.positive not in (*problem.labels, None):
        options = replace(options, positive=None)
    found = run_method(problem, options)
    is_behind_list = kept is not None and kept.decision.policy.is_ordered
    return _constant(problem) if is_additive and is_behind_list and not found.rules else found


def _constant(problem: Problem) -> Hypothesis:
    answer = constant_answer(problem)
    if problem.amounts is None:
        return Hypothesis((), problem.labels[int(answer)])
    return Hypothesis((), Literal(float(f"{answer:.9g}")), Policy.FORMULA)


def _narrowed(problem: Problem, keeps_labels: bool) -> Problem:
    """The problem as it would be had the table held only its rows."""
    problem = replace(problem, features=tuple(filter(varies, map(without_absent_levels, problem.features))))
    if keeps_labels:
        return problem
    classes, present = renumbered(problem.classes, len(problem.labels))
    labels, utility = tuple(problem.labels[at] for at in present), problem.utility[np.ix_(present, present)]
    monotone = problem.monotone if problem.monotone and problem.monotone.label in (*labels, None) else None
    return replace(problem, labels=labels, classes=classes, utility=utility, monotone=monotone)
