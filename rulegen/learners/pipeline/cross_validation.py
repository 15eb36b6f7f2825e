"""Estimate how rules for classes will do on new rows, by cross-validation of the whole pipeline."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from rulegen.evaluation.metrics import Scores, auc, log_loss, ranking_of
from rulegen.evaluation.metrics_text import score_lines
from rulegen.evaluation.tally import tally_rows
from rulegen.learners.common.problem import Array
from rulegen.learners.pipeline.fit_results import ClassFit
from rulegen.learners.pipeline.fitting import fit_classes, refit_for
from rulegen.learners.pipeline.holdout import PARTS
from rulegen.learners.pipeline.stability import Stability, StabilityMeter
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.learners.pipeline.validation import HeldOut, Validation
from rulegen.model import ProbabilitySource
from rulegen.results import plain
from rulegen.text import quoted


@dataclass(frozen=True, kw_only=True)
class Estimate(HeldOut, Scores):
    """Figures on held-out rows."""

    accuracies: tuple[float, ...]  # of each fold
    stability: Stability
    # The confusion under --goal accuracy, if `auto` balanced the classes.
    accuracy_goal_confusion: tuple[tuple[float, ...], ...] | None = None
    # For the trade-off around an operating point, the confusion under each of some values of --max-flagged.
    budget_confusions: Mapping[float, Array] = field(default_factory=dict, repr=False, compare=False)
    independent_rows: float = field(default=0.0, repr=False)  # that are as much evidence as the held-out ones

    def __str__(self) -> str:
        return "\n".join([f"{self.basis}:", *(f"  {line}" for line in score_lines(self))])

    def to_dict(self) -> dict[str, Any]:
        names = "folds", "accuracies", "group", "time", "stability"
        return {name: plain(getattr(self, name)) for name in names} | super().to_dict()


class _FoldResult(NamedTuple):
    rows: int
    confusion: Array
    auc: float | None
    log_loss: float | None
    is_right: Array  # for each row
    training_accuracy: float


def cross_validate(
    data: TrainingData, final: ClassFit, folds: int | None, budgets: Sequence[float] = ()
) -> Estimate:
    """`final` is the fit on all the rows, whose accuracy on new rows the interval is to hold."""
    validation, results, alternatives = Validation(data, [final], folds), [], []
    stability, by_budget = StabilityMeter(data, final), {share: np.zeros((2, 2)) for share in budgets}
    for seen, held in validation:
        fitted = _refit(final, seen)
        stability.add(fitted)
        results.append(_judge(fitted, held))
        for share, confusion in by_budget.items():
            options = replace(final.options, max_flagged=share, min_precision=None, min_recall=None)
            confusion += held.confusion(refit_for(seen, fitted, options, is_part=True).program, final.name)
        if final.most_accurate:
            alternatives.append(_judge(_refit(final.most_accurate, seen), held).confusion)
    # The folds' rules are not the final ones. How far they differ shows in their training accuracy.
    instability = fmean((each.training_accuracy - final.accuracy) ** 2 for each in results)
    is_right = np.concatenate([each.is_right for each in results])
    estimate = Estimate(
        rows=sum(each.rows for each in results),
        effective_rows=_effective_rows(validation, is_right, instability),
        independent_rows=_effective_rows(validation, is_right, 0.0),
        budget_confusions=by_budget,
        labels=data.problem.labels,
        outcomes=data.problem.labels,
        confusion=_summed([each.confusion for each in results]),
        # Each fold's rules have probabilities of their own, so ranking all folds' rows as one would mislead.
        auc=_mean([each.auc for each in results]),
        log_loss=_mean([each.log_loss for each in results]),
        notes=(*validation.notes(), *_rare_class_notes(data)),
        folds=len(results),
        accuracies=tuple(float(each.confusion.trace() / each.confusion.sum()) for each in results),
        stability=stability.result(),
        group=validation.group,
        time=validation.time,
        accuracy_goal_confusion=_summed(alternatives) if alternatives else None,
    )
    options = final.options
    aims_at_accuracy = options.goal == "accuracy" and not (options.costs or options.point_flags)
    if final.rules and aims_at_accuracy and (estimate.accuracy or 0) < (estimate.baseline or 0):
        note = validation.below_baseline_note(repr(estimate.commonest))
        return replace(estimate, notes=(*estimate.notes, note))
    return estimate


def _refit(final: ClassFit, seen: TrainingData) -> ClassFit:
    """Fit a fold for the final rules' goal. One that chose its own goal would say nothing of them."""
    return fit_classes(replace(seen, options=replace(final.options, trace=False, tree=False)), is_part=True)


def _judge(fitted: ClassFit, held: TrainingData) -> _FoldResult:
    evaluation, classes = fitted.evaluation(held), held.problem.classes
    program, decision = evaluation.program, evaluation.decision
    tally = tally_rows(evaluation, held.problem.labels, classes, held.weights)
    ranking = ranking_of(program, tally)
    has_loss = decision.policy.probabilities is not ProbabilitySource.SHARES
    area, loss = auc(ranking) if ranking else None, log_loss(ranking) if ranking and has_loss else None
    is_right = evaluation.label_indices() == classes
    return _FoldResult(tally.height, tally.confusion(decision), area, loss, is_right, fitted.accuracy)


def _effective_rows(validation: Validation, is_right: Array, instability: float) -> float:
    """The number of independent rows that would give accuracy the same variance, which is cluster-robust."""
    rows, accuracy = validation.effective_rows, float(np.average(is_right, weights=validation.weights))
    spread = accuracy * (1 - accuracy)
    for variance, count in validation.clustered_variances(is_right - accuracy):
        rows = min(rows, spread / variance if variance > 1e-18 else count)
    return rows / (1 + rows * instability / spread) if spread else rows


def _summed(confusions: list[Array]) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, np.sum(confusions, axis=0).tolist()))


def _mean(figures: list[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return fmean(known) if known else None


def _rare_class_notes(data: TrainingData) -> Iterator[str]:
    problem = data.problem
    sizes = np.bincount(
        problem.classes, data.weights if data.options.frequency is not None else None, len(problem.labels)
    )
    if rare := [str(label) for label, size in zip(problem.labels, sizes, strict=True) if 0 < size < PARTS]:
        yield f"Fewer than {PARTS} rows are {quoted(rare, 'or', 5)}, too few to judge the rules on."
