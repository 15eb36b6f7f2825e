"""The training rows and the held-out rows, read as a decision declares them, and the columns to search."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from rulegen.errors import OptionError, TableError
from rulegen.evaluation.held_out_rows import DEFAULT_SHARE, holdout_share, training_mask
from rulegen.evaluation.outcome_reading import read_labelled, read_numeric_outcomes, weight_inputs, weights_in
from rulegen.evaluation.source_rows import source_rows
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.inputs import cell_readers
from rulegen.learners.common.problem import Feature
from rulegen.learners.common.programs import evaluation_of
from rulegen.learners.pipeline.column_filters import usable_features
from rulegen.learners.pipeline.features import declared_feature, feature_of
from rulegen.model import Input, Program, Type, Value
from rulegen.tables import Cells, ColumnFacts, ReadOptions, matching, read_cells, read_table
from rulegen.text import quoted


@dataclass(frozen=True, eq=False)
class OutcomeRows:
    """Rows with an outcome. `outcomes` are amounts, or index `classes`: the labels, then any other values."""

    columns: Mapping[str, Feature]
    outcomes: Array
    weights: Array
    classes: tuple[Value, ...]
    origins: Array  # each row's index in its table

    @property
    def height(self) -> int:
        return len(self.outcomes)

    def take(self, rows: Array) -> "OutcomeRows":
        columns = {name: each.take(rows) for name, each in self.columns.items()}
        return OutcomeRows(columns, self.outcomes[rows], self.weights[rows], self.classes, self.origins[rows])

    def evaluation(self, program: Program, name: str) -> Evaluation:
        return evaluation_of(program, self.columns, self.height, name)


class SuggestionTables:
    """A table to search and rows to judge on. `holdout` is a share of the table's rows, or a second table."""

    def __init__(self, table: Any, holdout: Any, weights: str | None, options: ReadOptions) -> None:
        self.cells, self.weights, self.options = read_cells(table, options), weights, options
        self.share = DEFAULT_SHARE if holdout is None else holdout_share(holdout)
        if self.share == 0:
            raise OptionError("Each suggestion is judged on held-out rows, so --holdout must be above 0.")
        self._second = read_cells(holdout, options) if self.share is None else None
        self.facts: dict[str, ColumnFacts] = {}
        self.faults: dict[str, str] = {}  # why a column could not be read
        self._column = cache(self._read_column)

    def read(self, program: Program, name: str, target: str) -> tuple[OutcomeRows, OutcomeRows]:
        """The training rows and the held-out rows, with every input of `program` that both have."""
        tables = [self.cells] if self._second is None else [self.cells, self._second]
        needed = program.only(name)
        inputs = [
            each
            for each in program.inputs.values()
            if each.name not in needed.inputs and all(matching(each.name, one.columns) for one in tables)
        ]
        needed = replace(needed, statements=(*inputs, *needed.statements))
        parts = [self._rows(cells, needed, target) for cells in tables]
        if self.share is not None:
            is_training = training_mask(self.cells, self.share)[parts[0].origins]
            parts = [parts[0].take(np.flatnonzero(mask)) for mask in (is_training, ~is_training)]
        training, held_out = parts
        if not (training.weights.any() and held_out.weights.any()):
            raise TableError(f"{self.cells.name} has too few rows with an outcome to hold some out.")
        return training, _with_classes(held_out, training.classes)

    def further_features(
        self, rows: OutcomeRows, taken: Iterable[str], codes: Collection[str]
    ) -> list[Feature]:
        """The columns that a learner would use in these training rows, but for those that are `taken`.

        The numbers of the columns in `codes` are categories.
        """
        taken = {column for name in taken for column in matching(name, self.cells.columns)}
        names = [
            name
            for name in self.cells.columns
            if name not in taken and (self._second is None or matching(name, self._second.columns))
        ]
        read = {name: found for name in names if (found := self._column(name, name in codes))}
        trusted = {*codes, *(name for name in read if self.facts[name].numeric)}
        features = usable_features([feature for feature, _ in read.values()], trusted)[0]
        # Rows that are held out at random cannot show that a rule on a calendar date would not last.
        return [
            each.take(read[each.name][1][rows.origins])
            for each in features
            if each.type not in (Type.DATE, Type.DATETIME)
        ]

    def _read_column(self, name: str, is_code: bool) -> tuple[Feature, Array] | None:
        """Also each row's place in the feature. It is read alone, so that one bad column spoils no other."""
        others = [each for each in self.cells.columns if each != name]
        try:
            table = read_table(self.cells, self.options, ignore=others, categorical=[name] * is_code)
        except TableError as error:
            self.faults[name] = str(error)
            return None
        if name not in table.columns:
            return None
        self.facts[name] = table.facts[name]
        places = np.arange(table.height) if table.kept_rows is None else table.kept_rows.cumsum() - 1
        return feature_of(table, name, is_code), places

    def _rows(self, cells: Cells, program: Program, target: str) -> OutcomeRows:
        decision = program.decision()
        classes: tuple[Value, ...] = ()
        if decision.labels:
            found = read_labelled(cells, program, target, self.weights, self.options)
            assert found.outcomes is not None
            table, outcomes, classes = found.table, found.outcomes.classes, found.outcomes.labels
            if not (outcomes < len(decision.labels)).any():
                raise OptionError(
                    f"{decision.name!r} gives {_listed(decision.labels)}, and the column {target!r} holds "
                    f"{_listed(classes[len(decision.labels) :])}. Suggestions need a decision that predicts "
                    "the outcomes themselves, so that an answer is right or wrong. If this one builds on "
                    "such a decision, ask about that."
                )
        else:
            extra = weight_inputs(self.weights)
            table, outcomes, found_classes = read_numeric_outcomes(
                cells, program, target, self.options, extra
            )
            if found_classes:
                raise OptionError(
                    f"{decision.name!r} gives a number, and the column {target!r} holds classes. "
                    "For suggestions on a score that ranks classes, write it as a scorecard `by points`."
                )
        weights, readers = weights_in(table, self.weights), cell_readers(program)
        rows = OutcomeRows(
            {name: declared_feature(readers[name], table.columns[name]) for name in program.inputs},
            outcomes,
            np.ones(table.height) if weights is None else weights.astype(np.float64),
            classes,
            source_rows(table),
        )
        is_usable = np.isfinite(outcomes) & (rows.weights > 0)
        return rows if is_usable.all() else rows.take(np.flatnonzero(is_usable))


def with_inputs(program: Program, inputs: Iterable[Input]) -> Program:
    further = {each.name: each for each in inputs if each.name not in program.inputs}
    return replace(program, statements=(*further.values(), *program.statements))


def _with_classes(rows: OutcomeRows, classes: tuple[Value, ...]) -> OutcomeRows:
    """A second table may have further values. No edit can give those, so their rows are left out."""
    if rows.classes == classes:
        return rows
    places = np.array([classes.index(each) if each in classes else -1 for each in rows.classes])
    rows = replace(rows, outcomes=places[rows.outcomes], classes=classes)
    return rows.take(np.flatnonzero(rows.outcomes >= 0))


def _listed(values: Iterable[Value]) -> str:
    return quoted(map(str, values), most=4)
