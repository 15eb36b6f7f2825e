"""Find the cells that rulegen cleans when it reads them and the exports do not, without running an export."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from rulegen.errors import TableError
from rulegen.exporters.spellings import spelling_tables
from rulegen.exporters.sql.dialect import ascii_lower
from rulegen.interpreter.binding import bind_column
from rulegen.interpreter.inputs import CellReader, cell_readers
from rulegen.model import Program, Type
from rulegen.read_options import DEFAULTS, ReadOptions
from rulegen.text import counted
from rulegen.verify.cases import table_cases
from rulegen.verify.diagnosis import Diagnosis, beyond_sql, is_read_as, misspelt_column, needs_cleaning


def cleaning_notes(
    program: Program, table: Any, options: ReadOptions | None = None, sql: bool = True
) -> list[str]:
    """For each column that an export would read otherwise than `run`: the cause, an example and the cure.

    `table` is any table, or its `Cells`. Without `sql`, what only SQL cannot fold is left out.
    """
    cases, notes = table_cases(program, table, options or DEFAULTS), []
    for name, read in cell_readers(program).items():
        if cases.raw.names[name] != name:
            notes.append(" ".join(misspelt_column(name, cases.raw.names[name])))
        if found := list(_differing_cells(read, cases.raw.columns[name], cases.read[name], sql)):
            (cause, cure), rows = found[0][0], sum(count for _, count in found)
            notes.append(f"{cause} The column has {counted(rows, 'such cell')}. {cure}")
    return notes


def _differing_cells(
    read: CellReader, raw: pl.Series, cleaned: pl.Series, sql: bool
) -> Iterator[tuple[Diagnosis, int]]:
    """Each distinct cell that differs, with its number of rows."""
    declared, is_text = read.declared, read.declared.type.as_operand is Type.TEXT
    if raw.dtype == pl.Object or raw.dtype.is_nested():
        return
    if not is_text:
        with suppress(TableError):  # most columns are plain, and whole columns show that quickly
            plain, meant = (bind_column(declared, each, None).astype(float) for each in (raw, cleaned))
            if np.array_equal(plain, meant, equal_nan=True):
                return
    tables = spelling_tables(read, [*read.named, *read.marks, ""], [ascii_lower]) if is_text and sql else None
    firsts, named = raw.arg_unique(), {None, *read.named}
    counts = raw.rename("cell").value_counts(name="rows")
    rows = dict(zip(map(str, counts["cell"]), counts["rows"], strict=True))
    for cell, clean in zip(raw.gather(firsts), cleaned.gather(firsts), strict=True):
        value = read(clean)
        if not is_read_as(read, cell, value):
            yield needs_cleaning(read, cell, value), rows[str(cell)]
        elif tables and isinstance(cell, str) and value in named and tables.read(cell, ascii_lower) != value:
            yield beyond_sql(declared.name, cell, value), rows[cell]
