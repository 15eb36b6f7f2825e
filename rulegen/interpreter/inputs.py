"""Bind a row's cells to a program's inputs, by name."""

from collections.abc import Iterable, Mapping
from typing import Any

from rulegen.errors import TableError
from rulegen.interpreter.cells import READERS
from rulegen.model import Input, Program, Type, Value
from rulegen.text import did_you_mean, quoted

Values = dict[str, Value | None]

_WANTED = {
    Type.NUMBER: "a number",
    Type.INTEGER: "a number",
    Type.TEXT: "text",
    Type.BOOLEAN: "true or false (or 1 or 0)",
    Type.DATE: "a date such as 2024-01-31",
}


def require_columns(needed: Iterable[str], present: Iterable[object]) -> None:
    spare = dict.fromkeys(map(str, present), True)
    absent = [name for name in needed if not spare.pop(name, False)]
    if absent:
        also = f" Also absent: {quoted(absent[1:])}." if absent[1:] else ""
        raise TableError(f"There is no column {absent[0]!r}.{did_you_mean(absent[0], spare)}{also}")


def read_cell(declared: Input, cell: object, row: int | None = None) -> Value | None:
    """`row` counts from 1, and is only for the message."""
    try:
        return READERS[declared.type](cell)
    except (ValueError, OverflowError):
        place = "Column" if row is None else f"Row {row}, column"
        shown = "this integer" if isinstance(cell, int) and cell.bit_length() > 256 else f"{cell!r:.80}"
        raise TableError(f"{place} {declared.name!r}: {shown} is not {_WANTED[declared.type]}.") from None


def bind_row(program: Program, row: Mapping[str, Any]) -> Values:
    if not hasattr(row, "keys") or hasattr(row, "columns"):
        raise TableError(
            f"A row maps column names to values, as a dict does. This is a {type(row).__name__}."
        )
    require_columns(program.inputs, row.keys())
    return {name: read_cell(declared, row[name]) for name, declared in program.inputs.items()}
