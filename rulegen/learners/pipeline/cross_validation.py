"""Estimate how rules will do on new rows, by cross-validation of the whole pipeline."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from rulegen.errors import TableError
from rulegen.evaluation.metrics import Scores, auc, log_loss, ranking_of
from rulegen.evaluation.metrics_text import score_lines
from rulegen.evaluation.tally import with_tally
from rulegen.learners.common.problem import Array
from rulegen.learners.pipeline.fitting import fit, tally_of
from rulegen.learners.pipeline.folds import assign_folds, match_by_chance, split_counts
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.limits import MAX_INTEGER
from rulegen.model import Policy
from rulegen.progress import status

FOLDS = 5
# From here on a fifth of the rows pins accuracy down to within a point, so one split is enough.
LARGE_ROWS = 50_000


@dataclass(frozen=True)
class Estimate(Scores):
    """Figures on held-out rows, which `rows` counts. One fold is one split, with a fifth held out."""

    folds: int
    accuracies: tuple[float, ...]  # of each fold

    @property
    def basis(self) -> str:
        if self.folds == 1:
            return f"Estimated on {self.rows:,} held-out rows, by learning again without them"
        return f"Estimated on held-out rows, by {self.folds}-fold cross-validation"

    def __str__(self) -> str:
        return "\n".join([f"{self.basis}:", *(f"  {line}" for line in score_lines(self))])

    def to_dict(self) -> dict[str, Any]:
        return {"folds": self.folds, "accuracies": self.accuracies} | super().to_dict()


class _Split(NamedTuple):
    seen: TrainingData
    held: TrainingData
    cases: int  # that are held out


def cross_validate(data: TrainingData, folds: int | None) -> Estimate:
    problem, labels = data.problem, data.problem.labels
    folds = folds or (FOLDS if problem.height < LARGE_ROWS else 1)
    parts, counts, copies = FOLDS if folds == 1 else folds, _counts_of_cases(data), 0
    status("Assigning the rows to folds")
    if counts is None:
        assigned, copies = assign_folds(problem, parts)
        splits = _splits_of_rows(data, assigned)
    else:
        splits = _splits_of_counts(data, parts)
    confusions, areas, losses, rows = [], [], [], 0
    for fold, (seen, held, cases) in enumerate(islice(splits, folds), 1):
        status(f"Estimating on held-out rows, fold {fold} of {folds}")
        fitted = fit(seen, is_part=True)
        program = with_tally(fitted.program, fitted.name, fitted.tally, data.table).only(fitted.name)
        tally = tally_of(program, fitted.name, held, ranked=True)
        confusions.append(tally.confusion(program.decision()))
        rows += cases
        # Each fold's rules have probabilities of their own, so ranking all folds' rows as one would mislead.
        if ranking := ranking_of(program, tally):
            areas.append(auc(ranking))
            losses.append(log_loss(ranking) if program.decision().policy is Policy.FIRST else None)
    if not confusions:
        raise TableError("There is only one distinct row, so none can be held out.")
    return Estimate(
        rows=rows,
        labels=labels,
        outcomes=labels,
        confusion=tuple(map(tuple, np.sum(confusions, axis=0).tolist())),
        auc=_mean(areas),
        log_loss=_mean(losses),
        notes=_notes(data, counts, copies),
        folds=len(confusions),
        accuracies=tuple(float(each.trace() / each.sum()) for each in confusions),
    )


def _counts_of_cases(data: TrainingData) -> Array | None:
    """The weights, if each counts separate cases. To hold out such a row whole would hide all of its kind."""
    problem, weights = data.problem, data.problem.weights
    are_counts = data.weight_unit == 1 and 1 < weights.max() < MAX_INTEGER and not (weights % 1).any()
    return weights if are_counts and match_by_chance(problem, problem.height) else None


def _splits_of_rows(data: TrainingData, assigned: Array) -> Iterator[_Split]:
    for fold in range(assigned.max() + 1 if assigned.any() else 0):
        held = np.flatnonzero(assigned == fold)
        yield _Split(data.take(np.flatnonzero(assigned != fold)), data.take(held), len(held))


def _splits_of_counts(data: TrainingData, folds: int) -> Iterator[_Split]:
    def weighing(counts: Array) -> TrainingData:
        return replace(data, problem=replace(data.problem, weights=counts)).take(np.flatnonzero(counts))

    for held in split_counts(data.problem.weights, folds):
        seen = data.problem.weights - held
        if seen.any() and held.any():
            yield _Split(weighing(seen), weighing(held), int(held.sum()))


def _mean(figures: list[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return fmean(known) if known else None


def _notes(data: TrainingData, counts: Array | None, copies: int) -> tuple[str, ...]:
    problem, notes = data.problem, []
    if copies >= problem.height / 20:
        notes.append(
            f"{copies:,} rows repeat another exactly, and each was held out together with its copies."
        )
    sizes = np.bincount(problem.classes, counts, len(problem.labels))
    if rare := [repr(label) for label, size in zip(problem.labels, sizes, strict=True) if 0 < size < FOLDS]:
        notes.append(f"Fewer than {FOLDS} rows are {' or '.join(rare[:5])}, too few to judge the rules on.")
    if data.kept is not None:
        notes.append(
            "The kept rules are in every fold. If they came from these rows, the estimate is too high."
        )
    return tuple(notes)
