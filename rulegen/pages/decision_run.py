"""One decision on the rows of a table: its answers, its figures and its counts."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from rulegen.errors import TableError
from rulegen.evaluation.by_group import AnyPerformance
from rulegen.evaluation.classification import measure
from rulegen.evaluation.outcome_reading import LabelledRows
from rulegen.evaluation.recount import with_cross_counts
from rulegen.evaluation.regression import NumericPerformance, measure_number, with_moments
from rulegen.evaluation.table_tally import TableTally
from rulegen.evaluation.tally import Tally, fired_rows, tally_rows, with_tally
from rulegen.evaluation.weights import are_frequencies
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.columns import Evaluation
from rulegen.model import Program, Value
from rulegen.model.counts import COUNT_TOLERANCE
from rulegen.model.seal import is_stale
from rulegen.monitoring.warning_signs import WarningSigns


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
    def outcomes_by_size(self) -> list[Value]:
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
        total = sum(counts.total for rule in branches if (counts := rule.any_counts))
        same_size = math.isclose(total, rows.size, rel_tol=COUNT_TOLERANCE)
        same_name = decision.counted is not None and decision.counted.table == rows.table.name
        return (
            (same_size or same_name) if is_stale(self.program, decision.name) else (same_size and same_name)
        )

    @cached_property
    def warning_signs(self) -> list[str]:
        """Inputs that are mostly blank, and rules that fire far more or less often than in their counts."""
        if self.rows.weights is not None and self.is_on_counted_rows:
            return []  # the signs go by unweighted rows, which would seem unlike their own weighted counts
        signs = WarningSigns(self.program, self.decision)
        signs.add(self.evaluation, self.evaluation.branches())
        return [note.replace("`", "") for note in signs.notes()]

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
            return with_cross_counts(program, name, TableTally(self._tally, rows.table.name, rows.target, ()))
        return program

    @cached_property
    def _tally(self) -> Tally:
        outcomes = self.rows.outcomes
        assert outcomes is not None
        return tally_rows(self.evaluation, outcomes.labels, outcomes.classes, self.rows.weights)
