"""What the estimates for classes and for numbers share: the splits, and their clustered errors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from rulegen.errors import OptionError, TableError
from rulegen.evaluation.weights import are_frequencies, effective_rows
from rulegen.learners.common.problem import Array
from rulegen.learners.pipeline.fit_results import Fit
from rulegen.learners.pipeline.holdout import PARTS, Split, splits, with_copies_grouped
from rulegen.learners.pipeline.period_effects import event_dates
from rulegen.learners.pipeline.training_data import RowKey, TrainingData
from rulegen.progress import status
from rulegen.text import counted, shell_quoted

LARGE_ROWS = 50_000  # from here on a fifth of the rows gives accuracy to within a point: one split is enough
_MOST_UNDATED = 0.05  # a date that more rows lack, such as that of a repayment, does not tell the rows' order
_TIME_BLOCKS = 10  # neighbouring rows in time are not independent, so the interval goes by blocks of them


@dataclass(frozen=True, kw_only=True)
class HeldOut:
    """How `rows` rows were held out. One fold is one split, with a fifth held out."""

    rows: int
    folds: int
    group: str | None = None  # the columns by which rows were held out
    time: str | None = None

    @property
    def basis(self) -> str:
        groups = "" if self.group is None else f", with whole groups of {self.group!r} held out"
        if self.time is not None:
            latest = f"the latest {self.rows:,} rows by {self.time!r}"
            return f"Estimated on {latest}, by learning from earlier ones{groups}"
        if self.folds == 1:
            return f"Estimated on {self.rows:,} held-out rows, by learning again without them{groups}"
        return f"Estimated on held-out rows, by {self.folds}-fold cross-validation{groups}"


class Validation:
    """Iterate over the splits first. `finals` are the fits on all the rows that are to be judged."""

    def __init__(self, data: TrainingData, finals: Sequence[Fit], folds: int | None) -> None:
        if folds is not None and not (isinstance(folds, Integral) and folds > 0):
            raise OptionError(f"folds is a whole number of 1 or more, not {folds!r}.")
        # Where an event's date matters, only later rows can tell how the rules will do.
        names = {
            name for each in finals for name in (*each.period_dates, *each.program.only(each.name).inputs)
        }
        dates = (
            RowKey(each.name, each.values)
            for each in event_dates(data.problem, ())
            if each.name in names and each.blanks.mean() <= _MOST_UNDATED
        )
        self._data = data = replace(data, times=data.times or next(dates, None))
        status("Assigning the rows to folds")
        self._folds = folds or (1 if data.times or data.problem.height >= LARGE_ROWS else PARTS)
        self._grouped, self._parts = with_copies_grouped(data), list[TrainingData]()
        self.group = data.groups.name if data.groups and (data.options.group or not data.times) else None
        self.time = data.times.name if data.times else None

    def __iter__(self) -> Iterator[Split]:
        for fold, (seen, held) in enumerate(splits(self._grouped, self._folds, "folds"), 1):
            status(f"Estimating on held-out rows, fold {fold}")
            self._parts.append(replace(held, problem=replace(held.problem, features=())))
            yield seen, held
        if not self._parts:
            key = self._data.times or self._data.groups
            unit = "row" if key is None else repr(key.name)
            raise TableError(f"There is only one distinct {unit}, so none can be held out.")

    @property
    def weights(self) -> Array:
        """The weights of the held-out rows, fold after fold."""
        return np.concatenate([each.row_weights for each in self._parts])

    @property
    def effective_rows(self) -> float:
        """The effective sample size of the held-out rows, if they are independent."""
        weights = self.weights
        total = float(weights.sum())
        return total if are_frequencies(weights) else effective_rows(total, float(weights @ weights))

    def variance(self, influence: Array) -> float:
        """The variance of a figure, from each held-out row's influence on it."""
        independent = float(np.average(influence**2, weights=self.weights)) / self.effective_rows
        return max([independent, *(each for each, _ in self.clustered_variances(influence))])

    def clustered_variances(self, deviations: Array) -> Iterator[tuple[float, int]]:
        """For each way in which rows depend on one another, the variance of their mean, and the clusters."""
        weights = self.weights
        for clusters in self._clusterings():
            sums = np.bincount(clusters, weights * deviations) / weights.sum()
            count = len(np.unique(clusters))
            # Few clusters give a rough variance. The last factor widens the interval as Student's t does.
            freedom = max(count - 1, 1)
            yield float(sums @ sums) * count / freedom * (1 + 2.5 / freedom), count

    def notes(self) -> Iterator[str]:
        data, groups = self._data, self._grouped.groups
        copies = 0 if data.groups or not groups else data.problem.height - len(np.unique(groups.values))
        if copies >= data.problem.height / 20:
            yield f"{copies:,} rows repeat another exactly, and each was held out together with its copies."
        if data.times and (undated := int(np.isnan(data.times.values).sum())):
            yield f"The estimate does not judge the {counted(undated, 'row')} with no {data.times.name!r}."
        if data.kept is not None:
            yield "The kept rules are in every fold. If they came from these rows, the estimate is too high."

    def below_baseline_note(self, answer: str) -> str:
        note = f"On the held-out rows, rules learned in this way did worse than always giving {answer}."
        if self.time is None:
            return note
        return f"{note} To see what changes with time, run `evaluate` with --by {shell_quoted(self.time)}."

    def _clusterings(self) -> Iterator[Array]:
        if groups := [each.groups.values for each in self._parts if each.groups]:
            yield np.unique(np.concatenate(groups), return_inverse=True)[1]
        if pieces := [each.times.values for each in self._parts if each.times]:
            times = np.concatenate(pieces)
            blocks = np.sort(times).searchsorted(times) * _TIME_BLOCKS // len(times)
            yield from [blocks] if blocks.any() else []
