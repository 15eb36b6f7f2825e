"""Estimate how rules will do on new rows, by learning them again without the rows that then judge them."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from rulegen.analysis.counting import with_tally
from rulegen.analysis.metrics import Scores, auc, confusion_of, log_loss, ranking_of
from rulegen.analysis.metrics_text import score_lines
from rulegen.errors import TableError
from rulegen.learners.fitting import fit, tally_of
from rulegen.learners.folds import deal
from rulegen.learners.preparation import Study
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


def cross_validate(study: Study, folds: int | None) -> Estimate:
    problem, labels = study.problem, study.problem.labels
    folds = folds or (FOLDS if problem.height < LARGE_ROWS else 1)
    status("Dealing the rows into folds")
    dealt, copies = deal(problem, FOLDS if folds == 1 else folds)
    if not dealt.any():
        raise TableError("There is only one distinct row, so none can be held out.")
    folds = min(folds, int(dealt.max()) + 1)
    confusions, areas, losses = [], [], []
    for fold in range(folds):
        status(f"Estimating on held-out rows, fold {fold + 1} of {folds}")
        fitted = fit(study.take(np.flatnonzero(dealt != fold)), is_part=True)
        program = with_tally(fitted.program, fitted.name, fitted.tally, study.table).only(fitted.name)
        tally = tally_of(program, fitted.name, study.take(np.flatnonzero(dealt == fold)), ranked=True)
        confusions.append(confusion_of(program.decision(), tally.weights))
        # Each fold's rules have probabilities of their own, so ranking all folds' rows as one would mislead.
        if ranking := ranking_of(program, tally):
            areas.append(auc(ranking))
            losses.append(log_loss(ranking) if program.decision().policy is Policy.FIRST else None)
    return Estimate(
        rows=int(np.count_nonzero(dealt < folds)),
        labels=labels,
        outcomes=labels,
        confusion=tuple(map(tuple, np.sum(confusions, axis=0).tolist())),
        auc=_mean(areas),
        log_loss=_mean(losses),
        notes=_notes(study, copies),
        folds=folds,
        accuracies=tuple(float(each.trace() / each.sum()) for each in confusions),
    )


def _mean(figures: list[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return fmean(known) if known else None


def _notes(study: Study, copies: int) -> tuple[str, ...]:
    problem, notes = study.problem, []
    if copies >= problem.height / 20:
        notes.append(
            f"{copies:,} rows repeat another exactly, and each was held out together with its copies."
        )
    sizes = np.bincount(problem.classes, minlength=len(problem.labels))
    if rare := [repr(label) for label, size in zip(problem.labels, sizes, strict=True) if 0 < size < FOLDS]:
        notes.append(f"Fewer than {FOLDS} rows are {' or '.join(rare[:5])}, too few to judge the rules on.")
    if study.kept is not None:
        notes.append(
            "The kept rules are in every fold. If they came from these rows, the estimate is too high."
        )
    return tuple(notes)
