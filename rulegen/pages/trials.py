"""Try decisions on a table that is read once and held in memory."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rulegen.errors import CountsError, TableError
from rulegen.evaluation.classification import Performance, measure
from rulegen.evaluation.tally import Tally, checked_weights, tally_rows, with_tally
from rulegen.interpreter.arrays import Array, text_codes
from rulegen.interpreter.binding import bind_column
from rulegen.interpreter.columns import Evaluation
from rulegen.model import Input, Policy, Program, Type
from rulegen.model.counts import branch_probabilities
from rulegen.pages.plots import Spread
from rulegen.tables import Outcomes, ReadOptions, Table, matching, read_cells, read_outcomes


@dataclass(frozen=True)
class Rows:
    """The columns that one decision needs. `numbers` count the rows as `explain --row` does."""

    table: Table
    outcomes: Outcomes | None
    weights: Array | None
    numbers: Array


@dataclass(frozen=True)
class Trial:
    """One decision on the table. Without outcomes, its tally has one column, of all rows."""

    rows: Rows
    evaluation: Evaluation
    tally: Tally

    @property
    def is_countable(self) -> bool:
        """Whether the table's outcomes are the decision's own labels."""
        return self.rows.outcomes is not None and self.tally.outcomes == self.evaluation.decision.labels

    @cached_property
    def labels(self) -> Array:
        return self.evaluation.label_indices()

    def performance(self, program: Program) -> Performance | None:
        """`program` has the rules that were tried, and the counts that give their probabilities."""
        if self.rows.outcomes is None:
            return None
        needed = program.only(self.evaluation.decision.name)
        return measure(needed, self.tally, self.rows.table.name, self.rows.outcomes.name)


class Sample:
    """`target` is the answer's column of outcomes. Any other decision's is the column of its own name."""

    def __init__(self, source: Any, target: str | None, weights: str | None, options: ReadOptions) -> None:
        self.cells = read_cells(source, options)
        self.name, self.target, self.weights, self.options = self.cells.name, target, weights, options
        self._kept: dict[str, tuple[object, Rows]] = {}
        for column in filter(None, (target, weights)):
            self.cells.find(column)

    def trial(self, program: Program, name: str, is_answer: bool, ranked: bool = False) -> Trial:
        needed = program.only(name)
        rows = self._rows(needed, (self.target or self._outcomes_behind(needed)) if is_answer else None)
        evaluation = Evaluation(needed, rows.table.columns, rows.table.height)
        outcomes = rows.outcomes or Outcomes("", ("",), np.zeros(rows.table.height, np.int32))
        tally = tally_rows(evaluation, outcomes.labels, outcomes.classes, rows.weights, ranked=ranked)
        return Trial(rows, evaluation, tally)

    def recounted(self, program: Program, answer: str) -> tuple[Program, dict[str, Trial]]:
        """Count, in file order since `chance` reads counts, each decision whose outcomes the table has."""
        trials = {}
        for name in program.only(answer).decisions:
            trials[name] = trial = self.trial(program, name, name == answer)
            if trial.is_countable and not _is_relied_on(program, name):
                program = with_tally(program, name, trial.tally, self.name)
        return program, trials

    def _outcomes_behind(self, needed: Program) -> str | None:
        """For actions such as "approve", which no column holds, that of an earlier decision's outcomes."""
        *earlier, answer = needed.decisions.values()
        if matching(answer.name, self.cells.columns):
            return None
        others = (each.name for each in reversed(earlier) if set(each.labels).isdisjoint(answer.labels))
        return next((name for name in others if matching(name, self.cells.columns)), None)

    def _rows(self, needed: Program, target: str | None) -> Rows:
        """Typing the cells takes longer than running the rules, and few edits change what it depends on."""
        decision = needed.decision()
        key = (needed.inputs, text_codes(needed), repr(decision.labels), target)
        kept = self._kept.get(decision.name)
        if kept is None or kept[0] != key:
            kept = self._kept[decision.name] = key, self._read(needed, target)
        return kept[1]

    def _read(self, needed: Program, target: str | None) -> Rows:
        extra = [] if self.weights is None else [Input(self.weights, Type.NUMBER)]
        table, outcomes = read_outcomes(self.cells, needed, target, self.options, extra=extra, required=False)
        weights = None
        for column in extra:
            weights = checked_weights(
                bind_column(column, table.columns[column.name], None), repr(column.name)
            )
        if not table.height:
            raise TableError(f"{self.name} has no rows.")
        kept = np.arange(table.height) if table.kept_rows is None else np.flatnonzero(table.kept_rows)
        return Rows(table, outcomes, weights, kept + 1)


def spread_of(name: str, trials: Iterable[Trial]) -> Spread | None:
    """A number's values, from a trial that computed them and, if any did, one that knows the outcomes."""
    having = (each for each in trials if name in each.evaluation.program.types)
    trial = max(having, key=lambda each: each.rows.outcomes is not None, default=None)
    if trial is None:
        return None
    values, outcomes = trial.evaluation.numbers(name), trial.rows.outcomes
    return Spread(values, outcomes.classes, outcomes.labels) if outcomes else Spread(values)


def _is_relied_on(program: Program, name: str) -> bool:
    """Whether `chance` reads this decision's counts and they are current. New ones would change answers."""
    if name not in program.chanced or program.decisions[name].policy is not Policy.FIRST:
        return False
    try:
        return bool(branch_probabilities(program, name))
    except CountsError:
        return False
