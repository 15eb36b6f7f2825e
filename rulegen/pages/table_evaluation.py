"""Evaluate decisions on a table that is read once and held in memory."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rulegen.errors import CountsError, TableError
from rulegen.evaluation.classification import Performance, measure
from rulegen.evaluation.tally import LabelledRows, Tally, read_labelled, tally_rows, with_tally
from rulegen.interpreter.arrays import Array, text_codes
from rulegen.interpreter.columns import Evaluation
from rulegen.model import ProbabilitySource, Program
from rulegen.model.counts import branch_probabilities
from rulegen.pages.plots import Distribution
from rulegen.tables import Outcomes, ReadOptions, matching, read_cells


@dataclass(frozen=True)
class DecisionRun:
    """One decision on the table. Without outcomes, its tally has one column, of all rows."""

    rows: LabelledRows
    evaluation: Evaluation
    tally: Tally

    @property
    def is_countable(self) -> bool:
        """Whether the table's outcomes are the decision's own labels."""
        return self.rows.outcomes is not None and self.tally.outcomes == self.evaluation.decision.labels

    @cached_property
    def numbers(self) -> Array:
        """Each row's number, as `explain --row` counts them."""
        table = self.rows.table
        return 1 + (np.arange(table.height) if table.kept_rows is None else np.flatnonzero(table.kept_rows))

    @cached_property
    def labels(self) -> Array:
        return self.evaluation.label_indices()

    def performance(self, program: Program) -> Performance | None:
        """`program` has the rules that were tried, and the counts that give their probabilities."""
        if self.rows.outcomes is None:
            return None
        needed = program.only(self.evaluation.decision.name)
        return measure(needed, self.tally, self.rows.table.name, self.rows.outcomes.name)


class EvaluationTable:
    """`target` is the answer's column of outcomes. Any other decision's is the column of its own name."""

    def __init__(self, source: Any, target: str | None, weights: str | None, options: ReadOptions) -> None:
        self.cells = read_cells(source, options)
        self.name, self.target, self.weights, self.options = self.cells.name, target, weights, options
        self._kept: dict[str, tuple[object, LabelledRows]] = {}
        for column in filter(None, (target, weights)):
            self.cells.find(column)

    def run(self, program: Program, name: str, is_answer: bool, ranked: bool = False) -> DecisionRun:
        needed = program.only(name)
        rows = self._rows(needed, (self.target or self._outcomes_behind(needed)) if is_answer else None)
        evaluation = Evaluation(needed, rows.table.columns, rows.table.height)
        outcomes = rows.outcomes or Outcomes("", ("",), np.zeros(rows.table.height, np.int32))
        tally = tally_rows(evaluation, outcomes.labels, outcomes.classes, rows.weights, ranked=ranked)
        return DecisionRun(rows, evaluation, tally)

    def recounted(self, program: Program, answer: str) -> tuple[Program, dict[str, DecisionRun]]:
        """Count, in file order since `chance` reads counts, each decision whose outcomes the table has."""
        runs = {}
        for name in program.only(answer).decisions:
            runs[name] = run = self.run(program, name, name == answer)
            if run.is_countable and not _is_relied_on(program, name):
                program = with_tally(program, name, run.tally, self.name)
        return program, runs

    def _outcomes_behind(self, needed: Program) -> str | None:
        """For actions such as "approve", which no column holds, that of an earlier decision's outcomes."""
        *earlier, answer = needed.decisions.values()
        if matching(answer.name, self.cells.columns):
            return None
        others = (each.name for each in reversed(earlier) if set(each.labels).isdisjoint(answer.labels))
        return next((name for name in others if matching(name, self.cells.columns)), None)

    def _rows(self, needed: Program, target: str | None) -> LabelledRows:
        """Typing the cells takes longer than running the rules, and few edits change what it depends on."""
        decision = needed.decision()
        key = (needed.inputs, text_codes(needed), repr(decision.labels), target)
        kept = self._kept.get(decision.name)
        if kept is None or kept[0] != key:
            kept = self._kept[decision.name] = key, self._read(needed, target)
        return kept[1]

    def _read(self, needed: Program, target: str | None) -> LabelledRows:
        name = needed.decision().name
        if target is None and matching(name, self.cells.columns):
            target = name
        rows = read_labelled(self.cells, needed, target, self.weights, self.options)
        if not rows.table.height:
            raise TableError(f"{self.name} has no rows.")
        return rows


def distribution_of(name: str, runs: Iterable[DecisionRun]) -> Distribution | None:
    """A number's values, from a run that computed them and, if any did, one that knows the outcomes."""
    having = (each for each in runs if name in each.evaluation.program.types)
    run = max(having, key=lambda each: each.rows.outcomes is not None, default=None)
    if run is None:
        return None
    values, outcomes = run.evaluation.numbers(name), run.rows.outcomes
    return Distribution(values, outcomes.classes, outcomes.labels) if outcomes else Distribution(values)


def _is_relied_on(program: Program, name: str) -> bool:
    """Whether `chance` reads this decision's counts and they are current. New ones would change answers."""
    source = program.decisions[name].policy.probabilities
    if name not in program.chanced or source is not ProbabilitySource.COUNTS:
        return False
    try:
        return bool(branch_probabilities(program, name))
    except CountsError:
        return False
