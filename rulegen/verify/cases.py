"""The rows that exports are tried on, both as they stand and as rulegen reads them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from rulegen.exporters.running import RawTable
from rulegen.interpreter.arrays import Array, Column
from rulegen.model import Program, Type
from rulegen.tables import ReadOptions, read_cells, read_inputs
from rulegen.verify.boundary_rows import made_rows

_DTYPES = {
    Type.NUMBER: pl.Float64,
    Type.INTEGER: pl.Float64,
    Type.BOOLEAN: pl.Boolean,
    Type.DATE: pl.Date,
    Type.DATETIME: pl.Datetime,
    Type.TIME: pl.Time,
}


@dataclass(frozen=True)
class Cases:
    """`raw` is what the exports get, and `read` what the interpreter gets. `numbers` are the rows'."""

    name: str
    raw: RawTable
    read: Mapping[str, pl.Series]
    numbers: range | Array
    notes: tuple[str, ...] = ()


def _unnamed(column: Column) -> pl.Series:
    """polars takes a name such as ^x$ for a pattern."""
    if isinstance(column, pl.Series):
        return column.alias("")
    return pl.Series(list(column), dtype=pl.Object) if column.dtype == object else pl.Series(column)


def made_cases(program: Program) -> Cases:
    rows = made_rows(program)
    columns = {
        name: pl.Series([row[name] for row in rows], dtype=_DTYPES.get(declared.type, pl.String))
        for name, declared in program.inputs.items()
    }
    raw = RawTable({name: name for name in columns}, columns, len(rows))
    return Cases("rows made from the rules", raw, columns, range(1, len(rows) + 1))


def table_cases(program: Program, source: Any, options: ReadOptions) -> Cases:
    """The rows that `run` answers. Titles, totals and empty rows are a matter for whoever loads the table."""
    cells = read_cells(source, options)
    table = read_inputs(cells, program, options)
    if table.kept_rows is not None:
        cells = cells.without(~table.kept_rows)
    names = {name: cells.find(name) for name in program.inputs}
    raw = {name: _unnamed(cells.columns[own]) for name, own in names.items()}
    is_text = not cells.is_typed and all(column.dtype == pl.String for column in raw.values())
    read = {name: _unnamed(column) for name, column in table.columns.items()}
    return Cases(table.name, RawTable(names, raw, table.height, is_text), read, cells.rows, table.notes)
