"""Estimate how rules will do on new rows, by cross-validation of the whole pipeline."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from rulegen.errors import TableError
from rulegen.evaluation.metrics import Scores, auc, log_loss, ranking_of
from rulegen.evaluation.metrics_text import score_lines
from rulegen.evaluation.tally import tally_rows, with_tally
from rulegen.evaluation.weights import are_frequencies
from rulegen.learners.common.problem import Array
from rulegen.learners.pipeline.fitting import Fit, fit
from rulegen.learners.pipeline.holdout import PARTS, splits, with_copies_grouped
from rulegen.learners.pipeline.period_effects import event_dates
from rulegen.learners.pipeline.training_data import RowKey, TrainingData
from rulegen.model import ProbabilitySource
from rulegen.progress import status
from rulegen.text import quoted

LARGE_ROWS = (
    50_000  # from here on a fifth of the rows gives accuracy to within a point, so one split is enough
)
_TIME_BLOCKS = 10  # neighbouring rows in time are not independent, so the interval goes by blocks of them


@dataclass(frozen=True)
class Estimate(Scores):
    """Figures on held-out rows, which `rows` counts. One fold is one split, with a fifth held out."""

    folds: int
    accuracies: tuple[float, ...]  # of each fold
    group: str | None = None  # the columns by which rows were held out
    time: str | None = None
    # The confusion under --goal accuracy, if `auto` balanced the classes.
    accuracy_goal_confusion: tuple[tuple[float, ...], ...] | None = None

    @property
    def basis(self) -> str:
        groups = "" if self.group is None else f", with whole groups of {self.group!r} held out"
        if self.time is not None:
            latest = f"the latest {self.rows:,} rows by {self.time!r}"
            return f"Estimated on {latest}, by learning from earlier ones{groups}"
        if self.folds == 1:
            return f"Estimated on {self.rows:,} held-out rows, by learning again without them{groups}"
        return f"Estimated on held-out rows, by {self.folds}-fold cross-validation{groups}"

    def __str__(self) -> str:
        return "\n".join([f"{self.basis}:", *(f"  {line}" for line in score_lines(self))])

    def to_dict(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("folds", "accuracies", "group", "time")
        } | super().to_dict()


class _FoldResult(NamedTuple):
    rows: int
    confusion: Array
    auc: float | None
    log_loss: float | None
    is_right: Array  # for each row
    training_accuracy: float


def cross_validate(data: TrainingData, final: Fit, folds: int | None) -> Estimate:
    """`final` is the fit on all the rows, whose accuracy on new rows the interval is to hold."""
    data = _timed(data, final)
    status("Assigning the rows to folds")
    folds = folds or (1 if data.times or data.problem.height >= LARGE_ROWS else PARTS)
    grouped, results, alternatives, parts = with_copies_grouped(data), [], [], []
    for fold, (seen, held) in enumerate(splits(grouped, folds, "folds"), 1):
        status(f"Estimating on held-out rows, fold {fold}")
        results.append(_judge(_refit(final, seen), held))
        if final.most_accurate:
            alternatives.append(_judge(_refit(final.most_accurate, seen), held).confusion)
        parts.append(replace(held, problem=replace(held.problem, features=())))
    if not results:
        key = data.times or data.groups
        raise TableError(
            f"There is only one distinct {'row' if key is None else repr(key.name)}, so none can be held out."
        )
    # The folds' rules are not the final ones. How far they differ shows in their training accuracy.
    instability = fmean((each.training_accuracy - final.accuracy) ** 2 for each in results)
    return Estimate(
        rows=sum(each.rows for each in results),
        effective_rows=_effective_rows(
            parts, np.concatenate([each.is_right for each in results]), instability
        ),
        labels=data.problem.labels,
        outcomes=data.problem.labels,
        confusion=_summed([each.confusion for each in results]),
        # Each fold's rules have probabilities of their own, so ranking all folds' rows as one would mislead.
        auc=_mean([each.auc for each in results]),
        log_loss=_mean([each.log_loss for each in results]),
        notes=tuple(_notes(data, grouped)),
        folds=len(results),
        accuracies=tuple(float(each.confusion.trace() / each.confusion.sum()) for each in results),
        group=data.groups.name if data.groups and (data.options.group or not data.times) else None,
        time=data.times.name if data.times else None,
        accuracy_goal_confusion=_summed(alternatives) if alternatives else None,
    )


def _timed(data: TrainingData, final: Fit) -> TrainingData:
    """Where an event's date matters, only later rows can tell how the rules will do."""
    names = {*final.period_dates, *final.program.only(final.name).inputs}
    dates = (RowKey(each.name, each.values) for each in event_dates(data.problem, ()) if each.name in names)
    return replace(data, times=data.times or next(dates, None))


def _refit(final: Fit, seen: TrainingData) -> Fit:
    """For the goal that the final rules have. A fold that chose another would say nothing of them."""
    return fit(replace(seen, options=replace(final.options, trace=False, tree=False)), is_part=True)


def _judge(fitted: Fit, held: TrainingData) -> _FoldResult:
    program = with_tally(fitted.program, fitted.name, fitted.tally, held.table).only(fitted.name)
    decision, evaluation, classes = program.decision(), held.evaluation(program), held.problem.classes
    tally = tally_rows(evaluation, held.problem.labels, classes, held.weights)
    ranking, has_loss = (
        ranking_of(program, tally),
        decision.policy.probabilities is not ProbabilitySource.SHARES,
    )
    area, loss = auc(ranking) if ranking else None, log_loss(ranking) if ranking and has_loss else None
    return _FoldResult(
        tally.height,
        tally.confusion(decision),
        area,
        loss,
        evaluation.label_indices() == classes,
        fitted.accuracy,
    )


def _effective_rows(parts: list[TrainingData], is_right: Array, instability: float) -> float:
    """The number of independent rows that would give accuracy the same variance, which is cluster-robust."""
    weights = np.concatenate(
        [np.ones(each.problem.height) if each.weights is None else each.weights for each in parts]
    )
    total = float(weights.sum())
    rows = total if are_frequencies(weights) else total**2 / float(weights @ weights)
    accuracy = float(np.average(is_right, weights=weights))
    for clusters in _clusterings(parts):
        sums = np.bincount(clusters, weights * (is_right - accuracy))
        count = len(np.unique(clusters))
        # Few clusters give a rough variance. The last factor widens the interval about as Student's t does.
        variance = float(sums @ sums) / total**2 * count / max(count - 1, 1) * (1 + 2.5 / max(count - 1, 1))
        rows = min(rows, accuracy * (1 - accuracy) / variance if variance > 1e-18 else count)
    spread = accuracy * (1 - accuracy)
    return rows / (1 + rows * instability / spread) if spread else rows


def _clusterings(parts: list[TrainingData]) -> Iterator[Array]:
    if groups := [each.groups.values for each in parts if each.groups]:
        yield np.unique(np.concatenate(groups), return_inverse=True)[1]
    if pieces := [each.times.values for each in parts if each.times]:
        times = np.concatenate(pieces)
        blocks = np.sort(times).searchsorted(times) * _TIME_BLOCKS // len(times)
        yield from [blocks] if blocks.any() else []


def _summed(confusions: list[Array]) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, np.sum(confusions, axis=0).tolist()))


def _mean(figures: list[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return fmean(known) if known else None


def _notes(data: TrainingData, grouped: TrainingData) -> Iterator[str]:
    problem = data.problem
    copies = (
        0 if data.groups or not grouped.groups else problem.height - len(np.unique(grouped.groups.values))
    )
    if copies >= problem.height / 20:
        yield f"{copies:,} rows repeat another exactly, and each was held out together with its copies."
    sizes = np.bincount(
        problem.classes, data.weights if data.options.frequency is not None else None, len(problem.labels)
    )
    if rare := [str(label) for label, size in zip(problem.labels, sizes, strict=True) if 0 < size < PARTS]:
        yield f"Fewer than {PARTS} rows are {quoted(rare, 'or', 5)}, too few to judge the rules on."
    if data.kept is not None:
        yield "The kept rules are in every fold. If they came from these rows, the estimate is too high."
