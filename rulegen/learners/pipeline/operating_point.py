"""Check the options of an operating point, and turn them into limits on the training rows."""

from dataclasses import replace

import numpy as np

from rulegen.errors import OptionError
from rulegen.learners.common.flag_limits import FlagLimits
from rulegen.learners.common.problem import Array
from rulegen.learners.common.programs import evaluation_of
from rulegen.learners.options import Options
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.model import Label


def checked_point(data: TrainingData) -> TrainingData:
    """With the class to flag, which is the rarer unless it was named."""
    problem, options, kept = data.problem, data.options, data.kept
    if not options.point_flags:
        return data
    flag = options.point_flags[0]
    if (count := len(problem.labels)) > 2:
        raise OptionError(
            f"{flag} needs a target of two classes, and {problem.target!r} holds {count} classes. "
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
    weights, positives = data.problem.weights, is_positive(data)
    flagged = kept_answers(data)[1]
    return FlagLimits(
        options.max_flagged,
        options.min_precision,
        options.min_recall,
        *(float(weights.sum(where=each)) for each in (True, positives, flagged, flagged & positives)),
    )


def fallback_label(data: TrainingData, limits: FlagLimits) -> Label:
    """With no learned rule, the label of all the rows that no kept rule decides."""
    weights, rest = data.problem.weights, ~kept_answers(data)[0]
    everything = weights.sum(where=rest & is_positive(data)), weights.sum(where=rest)
    flags_all = limits.excess(*everything) <= 0 if limits.caps_flags else limits.excess(0, 0) > 0
    return next(each for each in data.problem.labels if (each == data.options.positive) == flags_all)


def is_positive(data: TrainingData) -> Array:
    return np.asarray(data.problem.classes == data.problem.labels.index(data.options.positive))


def kept_answers(data: TrainingData) -> tuple[Array, Array]:
    """Whether a kept list decides each row, and whether it flags it."""
    kept, height = data.kept, data.problem.height
    if not kept or not kept.decision.policy.is_ordered:
        return np.zeros(height, np.bool_), np.zeros(height, np.bool_)
    rules = kept.decision.rules
    branches = evaluation_of(kept.program, kept.columns, height, kept.decision.name).branches()
    flags = np.array([*(rule.label == data.options.positive for rule in rules), False])
    return branches < len(rules), flags[branches]
