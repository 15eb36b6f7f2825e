"""Evaluate decisions on a table that is read once and held in memory."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from rulegen.errors import CountsError, TableError
from rulegen.evaluation.outcome_reading import (
    LabelledRows,
    read_labelled,
    read_numeric_outcomes,
    weight_inputs,
    weights_in,
)
from rulegen.evaluation.source_rows import source_rows
from rulegen.model import Decision, Policy, ProbabilitySource, Program, Value
from rulegen.model.counts import branch_probabilities
from rulegen.pages.decision_run import DecisionRun, EvaluationRows
from rulegen.tables import Outcomes, ReadOptions, matching, read_cells

_MOST_CACHED = 32  # readings of a table, one for each decision and target


class EvaluationTable:
    """`target` is the answer's column of outcomes. Any other decision's is the column of its own name."""

    def __init__(self, source: Any, target: str | None, weights: str | None, options: ReadOptions) -> None:
        self.cells = read_cells(source, options)
        self.name, self.target, self.weights, self.options = self.cells.name, target, weights, options
        stem = self.name.partition(".")[0] if isinstance(source, str | PathLike) else ""
        self.sql_name = stem or self.name
        self._cache: dict[object, tuple[object, EvaluationRows]] = {}
        for column in filter(None, (target, weights)):
            self.cells.find(column)

    def run(self, program: Program, name: str, answer: str, positive: Value | None = None) -> DecisionRun:
        """`positive` is the outcome to watch, if not this table's rarer one."""
        rows = self.rows(program, name, answer)
        if rows.amounts is None and rows.positive is not None and positive in rows.outcomes_by_size:
            rows = replace(rows, positive=positive)
        return DecisionRun(program, name, rows)

    def every_row(self, program: Program, name: str, answer: str) -> EvaluationRows:
        """Like `rows`, but with the rows that have no outcome too."""
        rows = self.rows(program, name, answer)
        return rows if rows.table.height == self.cells.height else self.read(program.only(name), None)

    def rows(self, program: Program, name: str, answer: str) -> EvaluationRows:
        needed = program.only(name)
        target = self.target_of(program, name, answer)
        if target is None and self.target and needed.decision().policy is Policy.SUM:
            # A score that a policy builds on is judged by how it ranks the policy's outcomes.
            with suppress(TableError):
                if (rows := self.read(needed, self.target)).outcomes:
                    return rows
        return self.read(needed, target)

    def target_of(self, program: Program, name: str, answer: str) -> str | None:
        """For actions such as "approve", which no column holds, it is an earlier decision's column."""
        decision = program.decisions[name]
        if name == answer and self.target:
            return self.target
        columns = [self._column_of(decision)]
        if name == answer and decision.labels and not columns[0]:
            earlier = reversed(program.only(name).decisions.values())
            columns += (self._column_of(each) for each in earlier if self._has_other_outcomes(each, decision))
        return next(filter(None, columns), None)

    def recounted(self, program: Program, name: str, answer: str) -> Program:
        """The program with this table's counts on one decision, if the table has its outcomes."""
        decision = program.decisions[name]
        if not self.target_of(program, name, answer) or _is_relied_on(program, name):
            return program
        # Actions get counts only against a column that the user or the file has named for them.
        is_named = (name == answer and self.target) or self._column_of(decision)
        return self.run(program, name, answer).recounted(program, against_other_outcomes=bool(is_named))

    def _column_of(self, decision: Decision) -> str | None:
        return decision.target if matching(decision.target, self.cells.columns) else None

    @staticmethod
    def _has_other_outcomes(earlier: Decision, answer: Decision) -> bool:
        if earlier.labels:
            return set(earlier.labels).isdisjoint(answer.labels)
        return bool(earlier.default.outcome_counts and earlier.default.outcome_counts.rows)

    def read(self, needed: Program, target: str | None) -> EvaluationRows:
        """Typing the cells takes longer than running the rules, and few edits change what it depends on."""
        decision = needed.decision()
        key = (needed.inputs, needed.named_values, repr(decision.labels))
        cached = self._cache.get((decision.name, target))
        if cached is None or cached[0] != key:
            if len(self._cache) > _MOST_CACHED:
                self._cache.clear()
            cached = self._cache[decision.name, target] = key, self._read(needed, target)
        return cached[1]

    def _read(self, needed: Program, target: str | None) -> EvaluationRows:
        amounts = None
        if target is None or needed.decision().labels:
            rows = read_labelled(self.cells, needed, target, self.weights, self.options)
        else:
            extra = weight_inputs(self.weights)
            table, amounts, classes = read_numeric_outcomes(self.cells, needed, target, self.options, extra)
            if not classes and set(np.unique(amounts[np.isfinite(amounts)])) == {0, 1}:
                classes = (0, 1)
            outcomes = Outcomes(target, classes, (amounts == 1).astype(np.int32)) if classes else None
            rows = LabelledRows(table, outcomes, weights_in(table, self.weights))
        table = rows.table
        if not table.height:
            raise TableError(f"{self.name} has no rows.")
        target = target and self.cells.find(target)
        found = EvaluationRows(table, rows.outcomes, rows.weights, source_rows(table) + 1, target, amounts)
        if amounts is not None and not np.isfinite(amounts).all():
            found = found.where(np.isfinite(amounts))
        return replace(found, positive=_positive(found))


def rarer_of(outcomes: Iterable[Value], sizes: Iterable[float]) -> Value | None:
    """The rarer outcome, if just two occur. Of two equally common ones, the later."""
    present = [(size, outcome) for outcome, size in zip(outcomes, sizes, strict=True) if size]
    return min(reversed(present), key=lambda each: each[0])[1] if len(present) == 2 else None


def _positive(rows: EvaluationRows) -> Value | None:
    if (outcomes := rows.outcomes) is None:
        return None
    if rows.amounts is not None:
        return outcomes.labels[1]
    return rarer_of(outcomes.labels, np.bincount(outcomes.classes, rows.weights, len(outcomes.labels)))


def _is_relied_on(program: Program, name: str) -> bool:
    """Whether `chance` reads this decision's counts and they are current. New ones would change answers."""
    source = program.decisions[name].policy.probabilities
    if name not in program.chanced or source is not ProbabilitySource.COUNTS:
        return False
    try:
        return bool(branch_probabilities(program, name))
    except CountsError:
        return False
