"""Fit one rule set: choose the goal, run the method, and assemble and count its rules."""

from dataclasses import dataclass, replace
from pkgutil import resolve_name

import numpy as np

from rulegen.evaluation.tally import Tally, tally_rows
from rulegen.learners.common.problem import Array, Hypothesis, Problem
from rulegen.learners.common.programs import assemble, evaluation_of
from rulegen.learners.methods import METHODS
from rulegen.learners.options import Options
from rulegen.learners.pipeline.column_filters import varies
from rulegen.learners.pipeline.features import renumbered, without_absent_levels
from rulegen.learners.pipeline.fixed_rules import with_fixed_rules
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.model import Program
from rulegen.progress import status

# A list that finds less than this share of one of two classes all but ignores it.
_IGNORED_BELOW = 0.2


@dataclass(frozen=True, eq=False)
class Fit:
    """`program` has no counts yet. `tally` is of its decision `name` on the training rows."""

    program: Program
    name: str
    tally: Tally
    hypothesis: Hypothesis
    goal: str
    notes: tuple[str, ...] = ()

    @property
    def recalls(self) -> Array:
        confusion = self.tally.confusion(self.program.decisions[self.name])
        return confusion.diagonal() / confusion.sum(axis=1)  # type: ignore[no-any-return]


def fit(data: TrainingData, is_part: bool = False) -> Fit:
    """`is_part` says that the data has only some of its table's rows, so labels and levels may be absent."""
    options, problem = data.options, data.problem
    if options.goal != "auto":
        return _fit_for(data, options.goal, is_part)
    plain = _fit_for(data, "accuracy", is_part)
    may_balance = len(problem.labels) == 2 and not options.costs and not METHODS[options.method].as_taught
    if not may_balance or data.has_one_class or plain.recalls.min() >= _IGNORED_BELOW:
        return plain
    status("Learning again, with the classes balanced")
    balanced = _fit_for(data, "balanced", is_part)
    if balanced.recalls.min() <= plain.recalls.min():
        return plain
    ignored = problem.labels[plain.recalls.argmin()]
    note = (
        f"The most accurate rules find {plain.recalls.min():.0%} of the {ignored!r} rows, "
        "so both classes were given equal weight. For accuracy alone, pass --goal accuracy."
    )
    return replace(balanced, notes=(note,))


def tally_of(program: Program, name: str, data: TrainingData, ranked: bool = False) -> Tally:
    problem = data.problem
    columns = {each.name: each for each in problem.features} | dict(data.kept.columns if data.kept else {})
    evaluation = evaluation_of(program, columns, problem.height, name)
    weights = None if data.weight_unit is None else problem.weights
    return tally_rows(evaluation, problem.labels, problem.classes, weights, ranked=ranked)


def _fit_for(data: TrainingData, goal: str, is_part: bool) -> Fit:
    problem, options, kept = data.problem_for(goal), replace(data.options, goal=goal), data.kept
    if kept is not None:
        rest = kept.undecided(problem.height)
        room = options.max_rules and options.max_rules - len(kept.decision.rules)
        options = replace(options, max_rules=room or None)
        # With no row left, the `else` is the label that serves the whole table best.
        problem = problem.take(rest) if len(rest) else problem
        problem = problem if len(rest) and room != 0 else replace(problem, features=())
    hypothesis = _hypothesis(_narrowed(problem) if is_part or kept or data.weight_unit else problem, options)
    program = assemble(data.problem, hypothesis, kept.decision.branch_names if kept else ())
    program = with_fixed_rules(kept, program) if kept else program
    name = kept.decision.name if kept else problem.target
    return Fit(
        program, name, _known_tally(hypothesis, data) or tally_of(program, name, data), hypothesis, goal
    )


def _known_tally(hypothesis: Hypothesis, data: TrainingData) -> Tally | None:
    """The learner's own counts, if it saw the data's rows and labels just as they are."""
    labels = data.problem.labels
    if hypothesis.counts is None or data.kept or data.weight_unit or hypothesis.counts.shape[1] < len(labels):
        return None
    counts = hypothesis.counts.round()
    return Tally(labels, counts, counts.sum(axis=1).astype(np.int64))


def _hypothesis(problem: Problem, options: Options) -> Hypothesis:
    if len(problem.labels) > 1 and problem.features:
        if options.positive not in problem.labels:
            options = replace(options, positive=None)
        return run_method(problem, options)
    return Hypothesis((), problem.labels[int((problem.class_totals @ problem.utility).argmax())])


def run_method(problem: Problem, options: Options) -> Hypothesis:
    return resolve_name(f"rulegen.learners.{METHODS[options.method].function}")(problem, options)  # type: ignore[no-any-return]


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
