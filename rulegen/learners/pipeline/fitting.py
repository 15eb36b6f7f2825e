"""Fit one rule set: choose the goal, run the method, and assemble and count its rules."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pkgutil import resolve_name

import numpy as np

from rulegen.evaluation.regression import NumericPerformance
from rulegen.evaluation.tally import Tally, with_tally
from rulegen.evaluation.weights import are_frequencies
from rulegen.interpreter.columns import Evaluation
from rulegen.learners.common.problem import Array, Hypothesis, Problem
from rulegen.learners.common.programs import assemble
from rulegen.learners.methods import METHODS
from rulegen.learners.options import Options
from rulegen.learners.pipeline.column_filters import varies
from rulegen.learners.pipeline.cutoffs import with_best_choice, with_cutoff, with_relay
from rulegen.learners.pipeline.directions import with_claim
from rulegen.learners.pipeline.features import renumbered, without_absent_levels
from rulegen.learners.pipeline.fixed_rules import with_fixed_rules
from rulegen.learners.pipeline.holdout import Split, splits, with_copies_grouped
from rulegen.learners.pipeline.operating_point import fallback_label, flag_limits
from rulegen.learners.pipeline.outliers import learn_robustly
from rulegen.learners.pipeline.period_effects import without_period_effects
from rulegen.learners.pipeline.point_cutoff import CutoffSetter
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.model import Label, Literal, Policy, Program, Rule, tests_in
from rulegen.progress import status

_LOW_RECALL = 0.2  # a list that finds less than this share of one of two classes all but ignores it
_RARE_SHARE = 0.2  # the summary has the figures of a class that is this rare
_MINOR_SHARE = 0.4  # with costs or balance, the rules describe a class that is this rare
_CHECK_FOLDS, _CHECK_ROWS = 3, 20_000  # from this many rows, one split is enough to check a signal
_SIGNIFICANT = 2.5  # standard errors


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """`program` has no counts yet. Its decision `name` gives the target."""

    program: Program
    name: str
    hypothesis: Hypothesis
    options: Options  # with the goal and the positive class that were chosen
    period_dates: tuple[str, ...]  # the dates whose period effects were kept from the method
    stage: str | None  # the decision of the learned additive rules, if `name` is a list that reads it

    @property
    def rules(self) -> tuple[Rule, ...]:
        names = filter(None, (self.name, self.stage))
        return tuple(rule for name in names for rule in self.program.decisions[name].rules)

    @property
    def conditions(self) -> int:
        """Each comparison is one, and so is each `let`."""
        tests = sum(1 for rule in self.rules for _ in tests_in(rule.normal))
        return tests + len(self.program.only(self.name).lets)

    def evaluation(self, rows: TrainingData) -> Evaluation:
        return rows.evaluation(self.program.only(self.name))


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberFit(Fit):
    performance: NumericPerformance  # on the training rows

    @property
    def unexplained(self) -> float:
        return 1 - (self.performance.r2 or 0)


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassFit(Fit):
    tally: Tally  # of the training rows
    most_accurate: "ClassFit | None" = None  # what `auto` gave up for this one
    held_out: Array | None = None  # the confusion on the rows by which an operating point was checked

    def evaluation(self, rows: TrainingData) -> Evaluation:
        """With the training rows' counts, from which a list has its probabilities."""
        return rows.evaluation(with_tally(self.program, self.name, self.tally, rows.table).only(self.name))

    @cached_property
    def confusion(self) -> Array:
        return self.tally.confusion(self.program.decisions[self.name])

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def unexplained(self) -> float:
        return 1 - self.accuracy

    @property
    def recalls(self) -> Array:
        return self.confusion.diagonal() / np.maximum(self.confusion.sum(axis=1), 1e-300)  # type: ignore[no-any-return]


def fit(data: TrainingData, is_part: bool = False) -> ClassFit | NumberFit:
    return fit_classes(data, is_part) if data.problem.amounts is None else fit_number(data, is_part)


def fit_number(data: TrainingData, is_part: bool = False) -> NumberFit:
    return _measured(data, _found(data, "accuracy", is_part))


def _measured(data: TrainingData, found: Fit) -> NumberFit:
    return NumberFit(**vars(found), performance=data.errors(found.program.only(found.name)))


def fit_classes(data: TrainingData, is_part: bool = False) -> ClassFit:
    """`is_part` says that the data has only some of its table's rows, so labels and levels may be absent."""
    options, method = data.options, METHODS[data.options.method]
    fitted = _fit_for(data, "accuracy" if options.goal == "auto" else options.goal, is_part)
    has_cutoff = data.kept and data.kept.decision.cutoff
    may_balance = options.goal == "auto" and not (
        options.costs or options.point_flags or method.as_taught or has_cutoff
    )
    if (
        not may_balance
        or len(data.problem.labels) != 2
        or data.has_one_class
        or fitted.recalls.min() >= _LOW_RECALL
    ):
        return fitted
    if method.is_additive:  # only the cutoff moves, and the rules have passed their own test against chance
        chosen = replace(fitted.options, goal="balanced")
        balanced = _tallied(data, _assembled(data, fitted.hypothesis, chosen, fitted.period_dates))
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
        return _tallied(
            data, _assembled(data, fitted.hypothesis, replace(options, goal="accuracy"), fitted.period_dates)
        )
    return fit_classes(data, is_part)


def with_hypothesis(
    data: TrainingData, fitted: ClassFit | NumberFit, hypothesis: Hypothesis
) -> ClassFit | NumberFit:
    """With its rules in another order, or fewer of them."""
    found = _assembled(data, hypothesis, fitted.options, fitted.period_dates)
    if isinstance(fitted, NumberFit):
        return _measured(data, found)
    held_out = fitted.held_out if len(hypothesis.rules) == len(fitted.hypothesis.rules) else None
    return replace(_tallied(data, found), most_accurate=fitted.most_accurate, held_out=held_out)


def check_splits(data: TrainingData, purpose: str) -> Iterator[Split]:
    """Those by which a fit checks a choice of its own."""
    return splits(
        with_copies_grouped(data), _CHECK_FOLDS if data.problem.height < _CHECK_ROWS else 1, purpose
    )


def rare_label(problem: Problem, share: float = _RARE_SHARE) -> Label | None:
    totals = problem.class_totals
    return (
        problem.labels[totals.argmin()]
        if len(totals) == 2 and 0 < totals.min() < share * totals.sum()
        else None
    )


def constant_answer(problem: Problem) -> float:
    """The best answer for all rows alike: the mean, or a label's index."""
    if problem.amounts is None:
        return int((problem.class_totals @ problem.utility).argmax())
    return float(np.average(problem.amounts, weights=problem.weights))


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


def _fit_for(data: TrainingData, goal: str, is_part: bool) -> ClassFit:
    return _tallied(data, _found(data, goal, is_part))


def _tallied(data: TrainingData, found: Fit) -> ClassFit:
    counts, labels = found.hypothesis.counts, data.problem.labels
    # The method's own counts will do if it saw the rows and the labels just as they are.
    if counts is not None and not data.kept and data.weights is None and counts.shape[1] == len(labels):
        tally = Tally(labels, counts.round(), counts.round().sum(axis=1).astype(np.int64))
    else:
        tally = data.tally(found.program.only(found.name))
    return ClassFit(**vars(found), tally=tally)


def _found(data: TrainingData, goal: str, is_part: bool) -> Fit:
    problem, chosen, kept = data.problem_for(goal), replace(data.options, goal=goal), data.kept
    is_additive = METHODS[chosen.method].is_additive
    is_tilted = goal == "balanced" or (goal == "accuracy" and chosen.costs)
    if is_tilted and chosen.positive is None and chosen.method == "cover":
        chosen = replace(chosen, positive=rare_label(problem, _MINOR_SHARE))
    problem, period_dates = without_period_effects(problem, data.included)
    problem, options = kept.remainder(problem, chosen) if kept else (problem, chosen)
    if kept or data.weights is not None or is_part:
        problem = _narrowed(problem, keeps_labels=is_additive)
    limits = flag_limits(data, chosen)
    problem = replace(problem, limits=limits)
    has_choice = len(problem.labels) > 1 or problem.amounts is not None
    if has_choice and (is_additive or (problem.features and len(problem.labels) > 1)):
        is_absent = options.positive is not None and options.positive not in problem.labels
        learn = partial(run_method, options=replace(options, positive=None) if is_absent else options)
        is_robust = problem.amounts is not None and problem.target not in data.included
        hypothesis = learn_robustly(problem, learn) if is_robust else learn(problem)
    else:
        hypothesis = _constant(problem)
    if kept and kept.decision.policy.is_ordered and not hypothesis.rules and is_additive:
        hypothesis = _constant(problem)
    if limits and not hypothesis.rules and hypothesis.policy.is_ordered:
        hypothesis = replace(hypothesis, default=fallback_label(data, limits), counts=None)
    return _assembled(data, hypothesis, chosen, tuple(period_dates))


def _constant(problem: Problem) -> Hypothesis:
    answer = constant_answer(problem)
    if problem.amounts is None:
        return Hypothesis((), problem.labels[int(answer)])
    return Hypothesis((), Literal(float(f"{answer:.9g}")), Policy.FORMULA)


def _assembled(
    data: TrainingData,
    hypothesis: Hypothesis,
    options: Options,
    dates: tuple[str, ...],
    tie_breaker: Rule | None = None,
) -> Fit:
    """Additive rules join kept ones of their kind. Behind a kept list, they are a decision of their own."""
    problem, kept, policy = data.problem, data.kept, hypothesis.policy
    is_behind_list = kept is not None and kept.decision.policy.is_ordered
    name, branches = (kept.decision.name, kept.decision.branch_names) if kept else (problem.target, ())
    whole = replace(hypothesis, rules=(*hypothesis.rules, tie_breaker)) if tie_breaker else hypothesis
    program = assemble(problem, whole, () if is_behind_list and policy.is_additive else branches)
    if kept and not is_behind_list:
        program, branches = with_fixed_rules(kept, program), ()
    own, decisions = problem.target if is_behind_list else name, set(program.decisions)
    taken = {*program.types, *(kept.program.types if kept else ()), *(each.name for each in problem.features)}
    if policy is Policy.POINTS:
        utility = data.problem_for(options.goal).utility
        if limits := flag_limits(data, options):
            setter = CutoffSetter(data, program, own, limits)
            count = len(hypothesis.rules) + len(kept.decision.rules if kept else ())
            if not tie_breaker and count != options.max_rules and (rule := setter.tie_breaker()):
                return _assembled(data, hypothesis, options, dates, rule)
            program = setter.with_cutoff()
        elif len(problem.labels) == 2:
            program = with_cutoff(program, own, utility)
        elif not np.allclose(utility, np.eye(len(utility))):
            program = with_best_choice(program, own, utility, taken, branches)
    if is_behind_list and program.decisions[own].policy.is_additive:
        program = with_relay(program, own, taken, branches)
    stage = next((each for each in program.decisions if each not in decisions), None)
    program = with_fixed_rules(kept, program) if kept and is_behind_list else program
    program = with_claim(program, name, problem)
    return Fit(
        program=program, name=name, hypothesis=hypothesis, options=options, period_dates=dates, stage=stage
    )


def _narrowed(problem: Problem, keeps_labels: bool) -> Problem:
    """The problem as it would be had the table held only its rows."""
    problem = replace(problem, features=tuple(filter(varies, map(without_absent_levels, problem.features))))
    if keeps_labels:
        return problem
    classes, present = renumbered(problem.classes, len(problem.labels))
    labels, utility = tuple(problem.labels[at] for at in present), problem.utility[np.ix_(present, present)]
    monotone = problem.monotone if problem.monotone and problem.monotone.label in (*labels, None) else None
    return replace(problem, labels=labels, classes=classes, utility=utility, monotone=monotone)
