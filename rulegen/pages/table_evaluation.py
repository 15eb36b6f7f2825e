"""Evaluate decisions on a table that is read once and held in memory."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from rulegen.errors import CountsError, TableError
from rulegen.evaluation.classification import Performance, measure
from rulegen.evaluation.recount import with_cross_counts
from rulegen.evaluation.regression import (
    NumericPerformance,
    measure_number,
    read_numeric_outcomes,
    with_moments,
)
from rulegen.evaluation.tally import (
    LabelledRows,
    Reading,
    Tally,
    fired_rows,
    read_labelled,
    tally_rows,
    weight_inputs,
    weights_in,
    with_tally,
)
from rulegen.evaluation.weights import are_frequencies
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.columns import Evaluation
from rulegen.model import Decision, Policy, ProbabilitySource, Program, Value
from rulegen.model.counts import COUNT_TOLERANCE, branch_probabilities
from rulegen.model.seal import is_stale
from rulegen.tables import Outcomes, ReadOptions, matching, read_cells

AnyPerformance = Performance | NumericPerformance
_MOST_KEPT = 32  # readings of a table, one for each decision and target


@dataclass(frozen=True)
class EvaluationRows(LabelledRows):
    """The rows for one decision. A numeric decision's outcomes are `amounts`, and may be two classes too."""

    numbers: Array  # each row's number, as `explain --row` counts them
    target: str | None = None
    amounts: Array | None = None
    positive: Value | None = None  # of just two outcomes, the rarer

    @cached_property
    def counts(self) -> Array:
        """How many rows each stands for: 1, unless the weights are frequencies."""
        is_counted = self.weights is not None and are_frequencies(self.weights)
        return cast(Array, self.weights) if is_counted else np.ones(self.table.height, np.int64)

    @cached_property
    def size(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def is_positive(self) -> Array:
        assert self.outcomes is not None
        return np.asarray(self.outcomes.classes == self.outcomes.labels.index(self.positive))

    @cached_property
    def usual_first(self) -> list[Value]:
        """The outcomes that occur, from the commonest down."""
        if self.outcomes is None:
            return []
        sizes = np.bincount(self.outcomes.classes)
        return [self.outcomes.labels[at] for at in np.argsort(-sizes, kind="stable") if sizes[at]]

    def where(self, mask: Array) -> "EvaluationRows":
        places = np.flatnonzero(mask)
        columns = {name: column[places] for name, column in self.table.columns.items()}
        return replace(
            self,
            table=replace(self.table, columns=columns, height=len(places), kept_rows=None),
            outcomes=self.outcomes and replace(self.outcomes, classes=self.outcomes.classes[places]),
            weights=None if self.weights is None else self.weights[places],
            amounts=None if self.amounts is None else self.amounts[places],
            numbers=self.numbers[places],
        )


class DecisionRun:
    """One decision on some rows. Its `performance` takes probabilities from the counts in `program`."""

    def __init__(self, program: Program, name: str, rows: EvaluationRows) -> None:
        self.program, self.rows = program, rows
        self.evaluation = Evaluation(program, rows.table.columns, rows.table.height, name)
        self.decision = self.evaluation.decision

    @cached_property
    def answers(self) -> Array:
        """Each row's number, or its label as an index into the decision's labels."""
        return self.evaluation.label_indices() if self.decision.labels else self.evaluation.predictions()

    @cached_property
    def totals(self) -> Array:
        """Each row's total of points on a scorecard with two labels."""
        return self.evaluation.scores()[:, self.decision.labels.index(self.decision.default.label)]

    @cached_property
    def branch_rows(self) -> list[int]:
        """How many rows each branch decides or, if the policy is additive, holds in."""
        if self.decision.labels and self.rows.outcomes:
            return list(map(int, self._tally.rows))
        return [int(self.rows.counts[rows].sum()) for rows in fired_rows(self.evaluation)]

    @cached_property
    def performance(self) -> AnyPerformance | None:
        rows = self.rows
        if rows.target is None:
            return None
        if rows.amounts is None:
            return measure(self.program.only(self.decision.name), self._tally, rows.table.name, rows.target)
        classes = rows.outcomes.labels if rows.outcomes else ()
        return measure_number(
            self.evaluation, rows.amounts, rows.weights, rows.table.name, rows.target, (), classes
        )

    @property
    def has_own_outcomes(self) -> bool:
        """Whether the outcomes are of the answers' own kind, so that an answer can be right or wrong."""
        if not self.decision.labels:
            return self.rows.amounts is not None and self.rows.outcomes is None
        return self.rows.outcomes is not None and bool(self._tally.totals[: len(self.decision.labels)].any())

    @property
    def is_on_counted_rows(self) -> bool:
        """Whether the file was counted on these rows. After an edit, its table's name or size must tell."""
        decision, rows = self.decision, self.rows
        if self.performance and self.performance.is_training:
            return True
        branches = [decision.default] if decision.policy.is_additive else decision.branches
        total = sum(counts.total for rule in branches if (counts := rule.counts or rule.outcome_counts))
        same_size = math.isclose(total, rows.size, rel_tol=COUNT_TOLERANCE)
        same_name = decision.counted is not None and decision.counted.table == rows.table.name
        return (
            (same_size or same_name) if is_stale(self.program, decision.name) else (same_size and same_name)
        )

    def recounted(self, program: Program, against_other_outcomes: bool = False) -> Program:
        """`program` with these rows' counts on the decision, if their outcomes allow that."""
        rows, name = self.rows, self.decision.name
        if rows.target is None or not (self.has_own_outcomes or against_other_outcomes):
            return program
        if not self.decision.labels:
            assert isinstance(self.performance, NumericPerformance)
            return with_moments(program, self.performance)
        if self._tally.outcomes == self.decision.labels:
            return with_tally(program, name, self._tally, rows.table.name)
        with suppress(TableError):
            return with_cross_counts(program, name, Reading(self._tally, rows.table.name, rows.target, ()))
        return program

    @cached_property
    def _tally(self) -> Tally:
        outcomes = self.rows.outcomes
        assert outcomes is not None
        return tally_rows(self.evaluation, outcomes.labels, outcomes.classes, self.rows.weights)


class EvaluationTable:
    """`target` is the answer's column of outcomes. Any other decision's is the column of its own name."""

    def __init__(self, source: Any, target: str | None, weights: str | None, options: ReadOptions) -> None:
        self.cells = read_cells(source, options)
        self.name, self.target, self.weights, self.options = self.cells.name, target, weights, options
        self._kept: dict[object, tuple[object, EvaluationRows]] = {}
        for column in filter(None, (target, weights)):
            self.cells.find(column)

    def run(self, program: Program, name: str, answer: str, positive: Value | None = None) -> DecisionRun:
        """`positive` is the outcome to watch, if not this table's rarer one."""
        rows = self.rows(program, name, answer)
        if rows.amounts is None and rows.positive is not None and positive in rows.usual_first:
            rows = replace(rows, positive=positive)
        return DecisionRun(program, name, rows)

    def every_row(self, program: Program, name: str, answer: str) -> EvaluationRows:
        """Those with no outcome too."""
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
        name = (decision.counted and decision.counted.target) or decision.name
        return name if matching(name, self.cells.columns) else None

    @staticmethod
    def _has_other_outcomes(earlier: Decision, answer: Decision) -> bool:
        if earlier.labels:
            return set(earlier.labels).isdisjoint(answer.labels)
        return bool(earlier.default.outcome_counts and earlier.default.outcome_counts.rows)

    def read(self, needed: Program, target: str | None) -> EvaluationRows:
        """Typing the cells takes longer than running the rules, and few edits change what it depends on."""
        decision = needed.decision()
        key = (needed.inputs, needed.named_values, repr(decision.labels))
        kept = self._kept.get((decision.name, target))
        if kept is None or kept[0] != key:
            if len(self._kept) > _MOST_KEPT:
                self._kept.clear()
            kept = self._kept[decision.name, target] = key, self._read(needed, target)
        return kept[1]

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
        numbers = 1 + (
            np.arange(table.height) if table.kept_rows is None else np.flatnonzero(table.kept_rows)
        )
        target = target and self.cells.find(target)
        found = EvaluationRows(table, rows.outcomes, rows.weights, numbers, target, amounts)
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
