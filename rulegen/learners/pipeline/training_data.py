"""Read a table once into the training data that the fit and every fold share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from rulegen.errors import OptionError
from rulegen.evaluation.tally import checked_weights
from rulegen.interpreter.inputs import cell_readers
from rulegen.language.spelling import name_text
from rulegen.learners.common.problem import Array, Problem
from rulegen.learners.options import PRUNED, Options
from rulegen.learners.pipeline.column_filters import screen
from rulegen.learners.pipeline.features import declared_feature, feature_of, without_absent_levels
from rulegen.learners.pipeline.fixed_rules import FixedRules, decision_to_keep
from rulegen.learners.pipeline.target import (
    at_effective_size,
    cost_matrix,
    find_label,
    labelled,
    weight_unit,
    with_utility,
)
from rulegen.model import Program
from rulegen.tables import (
    Cells,
    ColumnFacts,
    ReadOptions,
    Table,
    matching,
    read_cells,
    read_outcomes,
    read_table,
)
from rulegen.text import counted


@dataclass(frozen=True, eq=False)
class TrainingData:
    """`problem` has the user's own weights, and no goal in its utility yet."""

    table: str
    problem: Problem
    options: Options
    costs: Array
    facts: Mapping[str, ColumnFacts]
    notes: tuple[str, ...]
    weight_unit: float | None = None  # None if the rows have no weights
    kept: FixedRules | None = None

    def take(self, rows: Array) -> "TrainingData":
        return replace(self, problem=self.problem.take(rows), kept=self.kept and self.kept.take(rows))

    def problem_for(self, goal: str) -> Problem:
        """The problem as a learner needs it: with the goal in its utility, and weights in rows."""
        problem = with_utility(self.problem, self.costs, goal == "balanced")
        if self.options.method in PRUNED:
            problem = at_effective_size(problem)
        return replace(problem, weights=problem.weights / self.weight_unit) if self.weight_unit else problem

    @property
    def has_one_class(self) -> bool:
        return not np.ptp(self.problem.classes)


def problem_of(source: Any, target: str, options: Options | None = None) -> Problem:
    """What a learner is given for this table, short of the goal `auto` and of kept rules."""
    data = prepare(read_cells(source), target, options or Options())
    return data.problem_for(data.options.goal)


def prepare(
    cells: Cells,
    target: str,
    options: Options,
    reading: ReadOptions | None = None,
    keep: Program | None = None,
    boost: Array | None = None,
) -> TrainingData:
    """`boost` multiplies the rows' weights, to undo the way in which they were sampled."""
    weighed = [cells.find(options.weights)] if isinstance(options.weights, str) else []
    categorical, include = cells.find_all(options.categorical), cells.find_all(options.include)
    ignore = cells.find_all(options.ignore).difference(weighed)
    if both := ignore & include:
        raise OptionError(f"{min(both)!r} is in both --ignore and --include.")
    if cells.find(target) in weighed:
        raise OptionError(f"{target!r} is the target, so it cannot be the weights too.")
    table = read_table(
        cells, reading, target=target, categorical=categorical - {*weighed}, ignore=ignore, numeric=weighed
    )
    target = cast(str, table.target)
    name_text(target)  # refuses a name that could not be written, before the work and not after it
    data = _data(table, target, options, categorical, weighed)
    if keep is not None:
        data = _keeping(data, keep, cells, reading)
    given = table.cells.series(weighed[0]).to_numpy() if weighed else _in_kept_rows(options.weights, table)
    if given is not None or boost is not None:
        data = _weighed(data, given, _in_kept_rows(boost, table))
    useful, notes = screen(
        data.problem.features,
        include | categorical | {name for name, each in table.facts.items() if each.numeric},
    )
    return replace(data, problem=replace(data.problem, features=tuple(useful)), notes=(*data.notes, *notes))


def _data(
    table: Table, target: str, options: Options, categorical: set[str], weighed: list[str]
) -> TrainingData:
    labels, classes = labelled(feature_of(table, target, categorical=True), insisted=target in categorical)
    names = (name for name in table.columns if name != target and name not in weighed)
    features = tuple(feature_of(table, name, name in categorical) for name in names)
    origins = None if table.kept_rows is None else np.flatnonzero(table.kept_rows)
    problem = Problem(target, labels, classes, np.ones(table.height), np.eye(len(labels)), features, origins)
    if options.positive is not None:
        options = replace(options, positive=find_label(options.positive, labels, "--positive"))
    return TrainingData(
        table.name, problem, options, cost_matrix(options.costs or {}, labels), table.facts, table.notes
    )


def _keeping(data: TrainingData, program: Program, cells: Cells, reading: ReadOptions | None) -> TrainingData:
    """A column that the user's file declares takes its name, type and spellings from there."""
    problem = data.problem
    decision = decision_to_keep(program, problem.target, problem.labels, data.options.max_rules)
    present = [each for name, each in program.inputs.items() if matching(name, cells.columns)]
    table, _ = read_outcomes(cells, program.only(decision.name), problem.target, reading, extra=present)
    columns, readers = {each.name: table.columns[each.name] for each in present}, cell_readers(program)
    declared = {cells.find(name): declared_feature(readers[name], each) for name, each in columns.items()}
    taken = {each.name for each in problem.features if each.name in program.types} - {*declared}
    notes = [f"Left out {name!r}: the kept file gives that name to something else." for name in sorted(taken)]
    features = tuple(declared.get(each.name, each) for each in problem.features if each.name not in taken)
    return replace(
        data,
        problem=replace(problem, features=features),
        facts={name: each for name, each in data.facts.items() if name not in declared},
        notes=(*data.notes, *notes),
        kept=FixedRules(program, decision, columns),
    )


def _in_kept_rows(weights: Any, table: Table) -> Array | None:
    """Weights for each row of the source, less those of the rows that the reader left out."""
    if weights is None:
        return None
    rows = table.height if table.kept_rows is None else len(table.kept_rows)
    try:
        array = np.asarray(weights, np.float64).reshape(rows)
    except (TypeError, ValueError):
        raise OptionError(f"weights is a column's name, or a number for each of the {rows:,} rows.") from None
    return array if table.kept_rows is None else array[table.kept_rows]


def _weighed(data: TrainingData, given: Array | None, boost: Array | None) -> TrainingData:
    """Rows of no weight are left out, since they count for nothing."""
    name = data.options.weights if isinstance(data.options.weights, str) else ""
    problem = data.problem
    if given is not None:
        problem = replace(problem, weights=checked_weights(given, repr(name) if name else "the weights"))
    rows = np.flatnonzero(problem.weights)
    data = replace(data, problem=problem)
    if dropped := problem.height - len(rows):
        data = replace(
            data.take(rows), notes=(*data.notes, f"Left out {counted(dropped, 'row')} of weight 0.")
        )
        problem = replace(data.problem, features=tuple(map(without_absent_levels, data.problem.features)))
    unit = weight_unit(problem, name)
    if boost is not None:
        problem = replace(problem, weights=problem.weights * boost[rows])
    return replace(data, problem=problem, weight_unit=unit)
