"""Put an operating point to a method, and set a scorecard's cutoff by it."""

from dataclasses import replace

import numpy as np

from rulegen.errors import OptionError
from rulegen.evaluation.tradeoff import tradeoff_of
from rulegen.learners.common.flag_limits import FlagLimits
from rulegen.learners.common.problem import Array
from rulegen.learners.common.programs import evaluation_of
from rulegen.learners.options import Options
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.model import Cutoff, Label, Program
from rulegen.model.rounding import shortest_between

_MARGIN = 1e-6  # of points, between a cutoff and a total that is not whole, which engines may round apart


def checked_point(data: TrainingData) -> TrainingData:
    """With the class to flag, which is the rarer unless it was named."""
    problem, options, kept = data.problem, data.options, data.kept
    if not options.point_flags:
        return data
    flag = options.point_flags[0]
    if problem.amounts is not None or len(problem.labels) > 2:
        holds = "a number" if problem.amounts is not None else f"{len(problem.labels)} classes"
        raise OptionError(
            f"{flag} needs a target of two classes, and {problem.target!r} holds {holds}. "
            "Add a column that says whether a row is one to flag, and learn that."
        )
    scored = kept.decision.scored_label if kept else None
    if scored is not None and options.positive not in (None, scored):
        raise OptionError(
            f"{flag}: the kept scorecard gives its points to {scored!r}, so it flags only that."
        )
    positive = next(each for each in (options.positive, scored, problem.rarest_label) if each is not None)
    return replace(data, options=replace(options, positive=positive))


def flag_limits(data: TrainingData, options: Options) -> FlagLimits | None:
    if not options.point_flags or len(data.problem.labels) != 2:
        return None
    weights, is_positive = data.problem.weights, _is_positive(data)
    flagged = _kept_answers(data)[1]
    return FlagLimits(
        options.max_flagged,
        options.min_precision,
        options.min_recall,
        *(float(weights.sum(where=each)) for each in (True, is_positive, flagged, flagged & is_positive)),
    )


def fallback_label(data: TrainingData, limits: FlagLimits) -> Label:
    """With no learned rule, the label of all the rows that no kept rule decides."""
    weights, rest = data.problem.weights, ~_kept_answers(data)[0]
    everything = weights.sum(where=rest & _is_positive(data)), weights.sum(where=rest)
    flags_all = limits.excess(*everything) <= 0 if limits.caps_flags else limits.excess(0, 0) > 0
    return next(each for each in data.problem.labels if (each == data.options.positive) == flags_all)


def with_point_cutoff(data: TrainingData, program: Program, name: str, limits: FlagLimits) -> Program:
    """The scorecard `name` with the best cutoff within the limits, on the rows that no kept rule decides."""
    decision, rows = program.decisions[name], ~_kept_answers(data)[0]
    if not rows.any():
        return program
    weights, is_positive = data.problem.weights[rows], _is_positive(data)[rows]
    curve = tradeoff_of(risks(data, program, name)[rows], weights * is_positive, weights)
    flagged, hits = (
        np.append(0, each) * weights.sum() for each in (curve.flagged, curve.flagged * curve.precision)
    )
    is_within = limits.excess(hits, flagged) <= 0
    if limits.caps_flags:
        count = int(np.where(is_within, hits.round(9), -1).argmax())
    else:
        count = int(is_within.argmax()) if is_within.any() else len(hits) - 1
    # Flagging all or none of these rows should do the same to new ones.
    own = [abs(rule.points) for rule in decision.rules]
    reach = sum(own) + abs(decision.default.points) + 1
    above, below = [2 * reach, *curve.scores, -2 * reach][count : count + 2]
    above, below = min(above, -reach) if count == len(curve.scores) else above, below if count else reach
    return program.replacing(replace(decision, cutoff=Cutoff(cutoff_between(above, below))))


def cutoff_between(above: float, below: float) -> float:
    """The roundest that one total reaches and a lower one does not."""
    margin = min(_MARGIN, (above - below) / 4)
    return 0.0 - shortest_between(-above + margin * (above % 1 > 0), -below - margin)


def risks(data: TrainingData, program: Program, name: str) -> Array:
    """Each row's total in a scorecard of two labels."""
    decision = program.decisions[name]
    return data.evaluation(program.only(name)).scores()[:, decision.labels.index(decision.default.label)]


def _is_positive(data: TrainingData) -> Array:
    return np.asarray(data.problem.classes == data.problem.labels.index(data.options.positive))


def _kept_answers(data: TrainingData) -> tuple[Array, Array]:
    """Whether a kept list decides each row, and whether it flags it."""
    kept, height = data.kept, data.problem.height
    if not kept or not kept.decision.policy.is_ordered:
        return np.zeros(height, np.bool_), np.zeros(height, np.bool_)
    rules, branches = (
        kept.decision.rules,
        evaluation_of(kept.program, kept.columns, height, kept.decision.name).branches(),
    )
    flags = np.array([*(rule.label == data.options.positive for rule in rules), False])
    return branches < len(rules), flags[branches]
