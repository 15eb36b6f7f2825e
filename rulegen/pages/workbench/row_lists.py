"""The rows that an edit gives another answer, and the rows that the rules get wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from rulegen.evaluation.changed_rows import Move, Shift, moves_of, shifts_of
from rulegen.interpreter.arrays import Array
from rulegen.language.spelling import value_text
from rulegen.model import Value
from rulegen.pages.decision_run import DecisionRun, EvaluationRows
from rulegen.pages.markup import cell
from rulegen.pages.workbench.drafts import RulesDraft
from rulegen.tables import Outcomes

PAGE_ROWS = 20


@dataclass(frozen=True, eq=False)
class RowValues:
    """A value for each row of the table: an index into `labels` or -1, or with no labels a number or NaN."""

    labels: Sequence[Value]
    array: Array

    @classmethod
    def of(cls, labels: Sequence[Value], values: Array, rows: EvaluationRows, height: int) -> "RowValues":
        array = np.full(height, -1 if labels else np.nan, np.int32 if labels else np.float64)
        array[rows.numbers - 1] = values
        return cls(labels, array)

    def __getitem__(self, row: int) -> Value | None:
        value = self.array[row]
        if self.labels:
            return None if value < 0 else self.labels[value]
        return None if np.isnan(value) else float(value)

    def has(self, label: Value) -> Array:
        return np.asarray(self.array == list(map(value_text, self.labels)).index(value_text(label)))

    def series(self, rows: Array) -> pl.Series:
        if self.labels:
            return pl.Series([*map(cell, self.labels), None]).gather(self.array[rows])
        return pl.Series(self.array[rows], nan_to_null=True)


@dataclass(frozen=True, eq=False)
class RowList:
    """The rows in which `now` differs from `before`, which is the saved file's answer or the outcome."""

    before: RowValues
    now: RowValues
    actual: RowValues | None  # if that is not `before`
    total: int  # of rows that were compared

    @cached_property
    def moves(self) -> tuple[Move, ...]:
        if not self.now.labels:
            return ()
        actual = self.actual
        outcomes = Outcomes("", tuple(actual.labels), actual.array) if actual and actual.labels else None
        return moves_of(self.before.labels, self.before.array, self.now.labels, self.now.array, outcomes)  # type: ignore[arg-type]

    @cached_property
    def shifts(self) -> tuple[Shift, ...]:
        return () if self.now.labels else shifts_of(self.before.array, self.now.array)

    @property
    def size(self) -> int:
        return sum(each.rows for each in self.moves) + sum(each.rows for each in self.shifts)

    def rows(self, move: int | None = None) -> Array:
        """The rows of one move or of all, from 0. For a number, those that differ most come first."""
        before, now = self.before, self.now
        if not now.labels:
            rows = np.flatnonzero(
                (before.array != now.array) & ~(np.isnan(before.array) & np.isnan(now.array))
            )
            return rows[np.argsort(-np.abs(now.array - before.array)[rows], kind="stable")]
        if move is not None and move < len(self.moves):
            return np.flatnonzero(before.has(self.moves[move].old) & now.has(self.moves[move].new))
        old, new = (np.array(list(map(value_text, each.labels))) for each in (before, now))
        differs = (old[:, None] != new)[before.array, now.array]
        return np.flatnonzero(differs & (before.array >= 0) & (now.array >= 0))


def moved_rows(saved: RulesDraft, now: RulesDraft, name: str) -> RowList | None:
    """Of the whole table, held-out rows and those with no outcome included."""
    old = saved.run(
        saved.answer if name == now.answer and name not in saved.parsed.decisions else name, "whole"
    )
    new = now.run(name, "whole")
    if (
        now.tables is None
        or old is None
        or new is None
        or bool(old.decision.labels) != bool(new.decision.labels)
    ):
        return None
    whole = now.tables.whole
    actual = _outcomes(whole.rows(now.runnable, name, now.answer), whole.cells.height)
    return RowList(
        _answers(old, whole.cells.height), _answers(new, whole.cells.height), actual, len(new.answers)
    )


def wrong_rows(draft: RulesDraft, name: str) -> RowList | None:
    """Of the training rows alone, since to study a held-out row is to train on it."""
    run = draft.run(name)
    if draft.tables is None or run is None or not run.has_own_outcomes:
        return None
    height = draft.tables.whole.cells.height
    actual = _outcomes(run.rows, height)
    assert actual is not None
    return RowList(actual, _answers(run, height), None, len(run.answers))


def _answers(run: DecisionRun, height: int) -> RowValues:
    return RowValues.of(run.decision.labels, run.answers, run.rows, height)


def _outcomes(rows: EvaluationRows, height: int) -> RowValues | None:
    if rows.outcomes:
        return RowValues.of(rows.outcomes.labels, rows.outcomes.classes, rows, height)
    return None if rows.amounts is None else RowValues.of((), rows.amounts, rows, height)
