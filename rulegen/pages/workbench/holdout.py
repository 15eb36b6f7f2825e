"""The workbench's table, divided into training rows and rows that are held out."""

from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from rulegen.errors import OptionError, TableError
from rulegen.evaluation.random_streams import random_stream
from rulegen.interpreter.arrays import Array
from rulegen.model import Program
from rulegen.pages.decision_run import EvaluationRows
from rulegen.pages.table_evaluation import EvaluationTable
from rulegen.pages.workbench.column_profiles import ColumnProfiles

DEFAULT_SHARE = 0.25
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
        return part if part.positive in part.usual_first else replace(part, positive=None)


class WorkbenchTables:
    """`holdout` is a share of the rows, or a second table. By default it is a quarter of any large table."""

    def __init__(self, whole: EvaluationTable, holdout: Any = None) -> None:
        self.whole, self.training, height = whole, whole, whole.cells.height
        self.held_out: EvaluationTable | None = None
        self.is_training = np.ones(height, np.bool_)
        share = DEFAULT_SHARE * (height >= FEWEST_ROWS) if holdout is None else _as_share(holdout)
        if share is None:
            self.held_out = EvaluationTable(holdout, whole.target, whole.weights, whole.options)
        elif share:
            self.is_training = random_stream("workbench holdout").permutation(height) >= share * height
            self.training, self.held_out = (
                TablePart(whole, mask) for mask in (self.is_training, ~self.is_training)
            )
        self.profiles = ColumnProfiles(whole.cells, whole.options)

    @property
    def held_out_source(self) -> EvaluationTable | None:
        """The whole table from which the held-out rows come."""
        return self.whole if isinstance(self.held_out, TablePart) else self.held_out


def _as_share(holdout: Any) -> float | None:
    """None if it is a table."""
    share = float(holdout) if isinstance(holdout, Real) else None
    if isinstance(holdout, str):
        with suppress(ValueError):
            share = float(holdout.removesuffix("%")) / (100 if holdout.endswith("%") else 1)
    if share is not None and not 0 <= share < 1:
        raise OptionError(
            f"--holdout takes a share below 1, such as 0.25 or 25%, or a table. It got {holdout}."
        )
    return share
