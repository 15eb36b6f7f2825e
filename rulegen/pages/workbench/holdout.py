"""The workbench's table, divided into training rows and rows that are held out."""

from dataclasses import replace
from typing import Any

import numpy as np

from rulegen.errors import TableError
from rulegen.evaluation.held_out_rows import DEFAULT_SHARE, holdout_share, training_mask
from rulegen.interpreter.arrays import Array
from rulegen.model import Program
from rulegen.pages.decision_run import EvaluationRows
from rulegen.pages.table_evaluation import EvaluationTable
from rulegen.pages.workbench.column_profiles import ColumnProfiles
from rulegen.tables import Cells
from rulegen.text import counted

# The header of rules that were learned on the training rows has this before the table's name.
TRAINING_PART = "the training rows of "
FEWEST_ROWS = 200  # in a smaller table, held-out figures would be mostly noise


class TablePart(EvaluationTable):
    """Some rows of a table. Its cells are read with the whole table's, so that they mean the same."""

    def __init__(self, whole: EvaluationTable, mask: Array) -> None:
        super().__init__(whole.cells, whole.target, whole.weights, whole.options)
        self._whole, self._mask = whole, mask

    def _read(self, needed: Program, target: str | None) -> EvaluationRows:
        rows = self._whole.read(needed, target)
        part = rows.where(self._mask[rows.numbers - 1])
        if not part.table.height or (part.weights is not None and not part.weights.any()):
            raise TableError(f"{self.name} has too few rows with an outcome to divide. Give --holdout 0.")
        return part if part.positive in part.outcomes_by_size else replace(part, positive=None)


class WorkbenchTables:
    """`holdout` is a share of the rows, or a second table. By default it is a quarter of any large table."""

    def __init__(self, whole: EvaluationTable, holdout: Any = None) -> None:
        self.whole, self.training, height = whole, whole, whole.cells.height
        self.held_out: EvaluationTable | None = None
        self.is_training = np.ones(height, np.bool_)
        share = DEFAULT_SHARE * (height >= FEWEST_ROWS) if holdout is None else holdout_share(holdout)
        self.holdout: float | Cells = share or 0.0  # the share, or the second table as it was read
        if share is None:
            self.held_out = EvaluationTable(holdout, whole.target, whole.weights, whole.options)
            self.holdout = self.held_out.cells
        elif share:
            self.is_training = training_mask(whole.cells, share)
            self.training, self.held_out = (
                TablePart(whole, mask) for mask in (self.is_training, ~self.is_training)
            )
        self.profiles = ColumnProfiles(whole.cells, whole.options)

    def with_target(self, target: str) -> "WorkbenchTables":
        whole = self.whole
        named = EvaluationTable(whole.cells, target, whole.weights, whole.options)
        named.sql_name = whole.sql_name
        return WorkbenchTables(named, self.holdout)

    def is_origin_of(self, text: str, training: EvaluationRows) -> bool:
        """Whether a file's header says that it was learned from just these rows. Its counts may be of all."""
        return (
            f"learned from {TRAINING_PART}{self.whole.name} ({counted(training.table.height, 'row')})" in text
        )

    @property
    def held_out_source(self) -> EvaluationTable | None:
        """The whole table from which the held-out rows come."""
        return self.whole if isinstance(self.held_out, TablePart) else self.held_out
