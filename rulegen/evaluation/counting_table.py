"""A table that counts its own rows, as one in a database or in Spark does. `remote` implements it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

import polars as pl

from rulegen.model import Program
from rulegen.tables import Cells, ReadOptions, matching, read_cells


@runtime_checkable
class CountingTable(Protocol):
    """Each method is about the one answer of `program`. `weight` names a column."""

    name: str

    @property
    def columns(self) -> list[str]: ...

    def tally(self, program: Program, target: str, weight: str | None, ranked: bool) -> pl.DataFrame:
        """Groups of rows with one `truth`: `rows`, those `weighted` above 0, `weight` and its `squares`.

        A group is that of a `branch`. Under an additive policy the branches overlap, and there are also
        groups by `label`. If `ranked`, a scoring policy may add groups by their probabilities `p0`, `p1`, ...
        """

    def error_sums(self, program: Program, target: str, weight: str | None) -> pl.DataFrame | None:
        """Weighted sums for a numeric answer, or None if the target has so few values that it may be classes.

        Each `branch` has a group for each `gap`: 0, or 1 with no outcome, or 2 with no prediction. A group
        has its `rows`, `weighted` and `weight`, and sums of the `prediction`, of the `absolute_error` and
        `squared_error`, and of the `deviation`, `absolute_deviation` and `squared_deviation` from the `mean`.
        """

    def read_columns(self, names: Iterable[str]) -> pl.DataFrame:
        """Every row, of these columns alone."""


def counting_table_or_cells(table: Any, options: ReadOptions) -> CountingTable | Cells:
    return table if isinstance(table, CountingTable) else read_cells(table, options)


def read_needed(table: Any, names: Iterable[str | None], options: ReadOptions) -> Cells:
    """A table's cells. From a database or Spark, only those of these columns that it has."""
    if not isinstance(table, CountingTable):
        return read_cells(table, options)
    columns = dict.fromkeys(table.columns)
    present = [name for name in dict.fromkeys(names) if name and matching(name, columns)]
    return replace(read_cells(table.read_columns(present or table.columns[:1])), name=table.name)
