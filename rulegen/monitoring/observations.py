"""Read a table once, and note for each row the rules that fired, the inputs' values and any outcomes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from rulegen.errors import TableError
from rulegen.evaluation.outcome_reading import labels_program, read_labelled, read_numeric_outcomes
from rulegen.evaluation.source_rows import by_source_row, rows_among, source_rows
from rulegen.evaluation.tally import fired_rows
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.columns import Evaluation
from rulegen.model import Decision, Policy, Program, Reference, Type, Value
from rulegen.tables import Cells, ReadOptions, Table, matching, read_outcomes


@dataclass(frozen=True, eq=False)
class KnownOutcomes:
    """A column of outcomes: numbers, or indices into `classes`. NaN stands where none is known yet."""

    column: str
    values: Array
    classes: tuple[Value, ...] = ()


class Observations:
    """`program` holds just what its answer needs. `target` is the answer's column of outcomes."""

    def __init__(
        self, program: Program, cells: Cells, options: ReadOptions, target: str | None, weights: str | None
    ) -> None:
        self.program, self.cells = program, cells
        read = read_labelled(cells, program, None, weights, options)
        self.table = table = read.table
        if not table.height:
            raise TableError(f"{table.name} has no rows.")
        self.weights = np.ones(table.height) if read.weights is None else read.weights
        answer = Evaluation(program, table.columns, table.height)
        self.inputs: dict[str, Array | pl.Series] = {
            name: answer.texts(Reference(name)) if each.type.as_operand is Type.TEXT else answer.numbers(name)
            for name, each in program.inputs.items()
        }
        self.answers = answer.label_indices() if answer.decision.labels else answer.predictions()
        # A scorecard's risk can move while its labels stay.
        self.scores = answer.probabilities()[:, 0] if answer.decision.policy is Policy.POINTS else None
        self.fired: dict[str, list[Array]] = {}
        self.outcomes: dict[str, KnownOutcomes] = {}
        for name, decision in program.decisions.items():
            is_answer = decision is answer.decision
            evaluation = answer if is_answer else Evaluation(program, table.columns, table.height, name)
            self.fired[name] = list(fired_rows(evaluation))
            if found := self._outcomes(decision, target if is_answer else None, options):
                self.outcomes[name] = found

    def among(self, places: Array) -> Array:
        """A mask of the rows that stand at these places among the cells."""
        mask = np.zeros(self.table.height, np.bool_)
        mask[rows_among(places, self.table)] = True
        return mask

    def _outcomes(self, decision: Decision, target: str | None, options: ReadOptions) -> KnownOutcomes | None:
        column = target or decision.target
        if target is None and not matching(column, self.cells.columns):
            return None
        blanks = self.cells.blanks(self.cells.series(self.cells.find(column)))
        if blanks is not None and blanks.all():
            return None
        if decision.policy.gives_number:
            rows, values, classes = read_numeric_outcomes(self.cells, Program(()), column, options)
            return KnownOutcomes(column, self._aligned(rows, values), classes)
        rows, outcomes = read_outcomes(self.cells, labels_program(decision), column, options)
        return KnownOutcomes(column, self._aligned(rows, outcomes.classes), outcomes.labels)

    def _aligned(self, read: Table, values: Array) -> Array:
        """Values that were read for some of the cells' rows, for the rows of this table."""
        return np.asarray(by_source_row(values.astype(np.float64), read, np.nan)[source_rows(self.table)])
