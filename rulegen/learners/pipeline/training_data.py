"""The training data that the fit and every fold share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rulegen.evaluation.regression import NumericPerformance, measure_number
from rulegen.evaluation.tally import Tally, tally_rows
from rulegen.evaluation.weights import are_frequencies
from rulegen.interpreter.columns import Evaluation
from rulegen.learners.common.problem import Array, Problem
from rulegen.learners.common.programs import evaluation_of
from rulegen.learners.options import PRUNED, Options
from rulegen.learners.pipeline.fixed_rules import FixedRules
from rulegen.learners.pipeline.target import at_effective_size, with_utility
from rulegen.model import Program
from rulegen.tables import ColumnFacts


@dataclass(frozen=True, eq=False)
class RowKey:
    """A value for each row that says how to hold it out: its group's index, or its time."""

    name: str
    values: Array


@dataclass(frozen=True, eq=False)
class TrainingData:
    """`problem` has no goal in its utility yet. `weights` are as a tally takes them, if there are any."""

    table: str
    problem: Problem
    options: Options
    costs: Array
    facts: Mapping[str, ColumnFacts]
    notes: tuple[str, ...]
    included: Collection[str] = ()  # the columns of --include
    weights: Array | None = None
    kept: FixedRules | None = None
    groups: RowKey | None = None
    times: RowKey | None = None

    @property
    def has_one_class(self) -> bool:
        return not np.ptp(self.problem.classes)

    @property
    def row_weights(self) -> Array:
        """`weights`, or 1 for each row if there are none."""
        return np.ones(self.problem.height) if self.weights is None else self.weights

    def take(self, rows: Array) -> "TrainingData":
        groups, times = (key and RowKey(key.name, key.values[rows]) for key in (self.groups, self.times))
        problem, weights = self.problem.take(rows), None if self.weights is None else self.weights[rows]
        kept = self.kept and self.kept.take(rows)
        return replace(self, problem=problem, weights=weights, kept=kept, groups=groups, times=times)

    def weighted(self, weights: Array) -> "TrainingData":
        """Rows of weight 0 are left out. A method gets weights that sum to the effective rows."""
        evidence = weights.astype(np.float64)
        if not are_frequencies(weights):
            # Single precision drops the rounding by which the weights' scale could change a tie.
            scale = evidence.sum() / (evidence @ evidence)
            evidence = (evidence * scale).astype(np.float32).astype(np.float64)
        data = replace(self, problem=replace(self.problem, weights=evidence), weights=weights)
        return data if evidence.all() else data.take(np.flatnonzero(evidence))

    def problem_for(self, goal: str) -> Problem:
        if self.problem.amounts is not None:
            return self.problem
        problem = with_utility(self.problem, self.costs, goal == "balanced")
        return at_effective_size(problem) if self.options.method in PRUNED else problem

    def columns_of(self, program: Program) -> dict[str, Any]:
        columns = {each.name: each for each in self.problem.features}
        kept = self.kept.columns if self.kept else {}
        return {name: kept[name] if name in kept else columns[name] for name in program.inputs}

    def evaluation(self, program: Program) -> Evaluation:
        """`program` is `only` one decision."""
        return evaluation_of(program, self.columns_of(program), self.problem.height)

    def tally(self, program: Program) -> Tally:
        problem = self.problem
        return tally_rows(
            self.evaluation(program), problem.labels, problem.classes, self.weights, ranked=False
        )

    def confusion(self, program: Program, name: str) -> Array:
        """Outcomes by labels, of one decision."""
        return self.tally(program.only(name)).confusion(program.decisions[name])

    def errors(self, program: Program) -> NumericPerformance:
        amounts, target = self.problem.amounts, self.problem.target
        assert amounts is not None
        return measure_number(self.evaluation(program), amounts, self.weights, self.table, target)
