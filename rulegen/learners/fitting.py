"""The steps that every method shares: settle the goal, run the learner, assemble its rules and count them."""

from dataclasses import dataclass, replace

import numpy as np

from rulegen.evaluation.metrics import confusion_of
from rulegen.evaluation.tally import Tally, tally_rows
from rulegen.interpreter.columns import Evaluation
from rulegen.learners.assembly import assemble
from rulegen.learners.features import bind_feature, renumbered, without_absent_levels
from rulegen.learners.methods import METHODS
from rulegen.learners.options import Options
from rulegen.learners.preparation import Study
from rulegen.learners.problem import Array, Draft, Problem
from rulegen.learners.screening import varies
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
    draft: Draft
    goal: str
    notes: tuple[str, ...] = ()

    @property
    def recalls(self) -> Array:
        confusion = confusion_of(self.program.decisions[self.name], self.tally.weights)
        return confusion.diagonal() / confusion.sum(axis=1)  # type: ignore[no-any-return]


def fit(study: Study, is_part: bool = False) -> Fit:
    """`is_part` says that the study has only some of its table's rows, so labels and levels may be absent."""
    options, problem = study.options, study.problem
    if options.goal != "auto":
        return _fit_for(study, options.goal, is_part)
    plain = _fit_for(study, "accuracy", is_part)
    may_balance = len(problem.labels) == 2 and not options.costs and not METHODS[options.method].as_taught
    if not may_balance or study.has_one_class or plain.recalls.min() >= _IGNORED_BELOW:
        return plain
    status("Learning again, with the classes balanced")
    balanced = _fit_for(study, "balanced", is_part)
    if balanced.recalls.min() <= plain.recalls.min():
        return plain
    ignored = problem.labels[plain.recalls.argmin()]
    note = (
        f"The most accurate rules find {plain.recalls.min():.0%} of the {ignored!r} rows, "
        "so both classes were given equal weight. For accuracy alone, pass --goal accuracy."
    )
    return replace(balanced, notes=(note,))


def tally_of(program: Program, name: str, study: Study, ranked: bool = False) -> Tally:
    problem = study.problem
    columns = {each.name: each for each in problem.features} | dict(study.kept.columns if study.kept else {})
    evaluation = Evaluation(program, columns, problem.height, name, bind=bind_feature)
    weights = None if study.weight_unit is None else problem.weights
    return tally_rows(evaluation, problem.labels, problem.classes, weights, ranked=ranked)


def _fit_for(study: Study, goal: str, is_part: bool) -> Fit:
    problem, options, kept = study.posed(goal), replace(study.options, goal=goal), study.kept
    if kept is not None:
        rest = kept.undecided(problem.height)
        room = options.max_rules and options.max_rules - len(kept.decision.rules)
        options = replace(options, max_rules=room)
        # With no row left, the `else` is the label that serves the whole table best.
        problem = problem.take(rest) if len(rest) else replace(problem, features=())
    draft = _draft(_narrowed(problem) if is_part or kept or study.weight_unit else problem, options)
    program = assemble(study.problem, draft, kept)
    name = kept.decision.name if kept else problem.target
    return Fit(program, name, _known_tally(draft, study) or tally_of(program, name, study), draft, goal)


def _known_tally(draft: Draft, study: Study) -> Tally | None:
    """The learner's own counts, if it saw the study's rows and labels just as they are."""
    labels = study.problem.labels
    if draft.counts is None or study.kept or study.weight_unit or draft.counts.shape[1] < len(labels):
        return None
    counts = draft.counts.round()
    return Tally(labels, counts, counts.sum(axis=1).astype(np.int64))


def _draft(problem: Problem, options: Options) -> Draft:
    if len(problem.labels) > 1 and problem.features and options.max_rules != 0:
        if options.positive not in problem.labels:
            options = replace(options, positive=None)
        return METHODS[options.method].learn(problem, options)
    totals = np.bincount(problem.classes, problem.weights, len(problem.labels))
    return Draft((), problem.labels[int((totals @ problem.reward).argmax())])


def _narrowed(problem: Problem) -> Problem:
    """The problem as it would be had the table held only its rows."""
    classes, present = renumbered(problem.classes, len(problem.labels))
    return replace(
        problem,
        labels=tuple(problem.labels[at] for at in present),
        classes=classes,
        reward=problem.reward[np.ix_(present, present)],
        features=tuple(filter(varies, map(without_absent_levels, problem.features))),
    )
