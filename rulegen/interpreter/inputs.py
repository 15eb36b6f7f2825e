"""Bind a row's cells to a program's inputs, by name."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from rulegen.errors import TableError
from rulegen.interpreter.cells import READERS, category_reader, marked_reader, read_percent, text_reader
from rulegen.language.spelling import value_text
from rulegen.model import Input, Program, Type, Value
from rulegen.text import brief, did_you_mean, quoted

Values = dict[str, Value | None]

_WANTED = {
    Type.NUMBER: "a number",
    Type.INTEGER: "a number",
    Type.TEXT: "text",
    Type.BOOLEAN: "true or false (or 1 or 0)",
    Type.DATE: "a date such as 2024-01-31",
    Type.DATETIME: "a date and time such as 2024-01-31T18:00",
    Type.TIME: "a time such as 18:00",
}


class CellReader:
    """The one meaning of an input's cells. `named` are its values of text, by default the known ones."""

    def __init__(self, declared: Input, named: Iterable[str] | None = None) -> None:
        self.declared = declared
        self.named = tuple(map(str, declared.known) if named is None else named)
        self.marks = [mark if isinstance(mark, str) else value_text(mark) for mark in declared.missing]
        self._read: Callable[[object], Value | None]
        if declared.type is Type.TEXT:
            self._read = text_reader(self.named, self.marks, declared.exact)
        elif declared.type is Type.CATEGORY:
            self._read = category_reader(self.marks, declared.exact)
        else:
            self._read = marked_reader(self._plain, self.marks) if self.marks else self._plain

    @property
    def _plain(self) -> Callable[[object], Value | None]:
        return read_percent if self.declared.percent else READERS[self.declared.type]

    def marker_value(self, marker: str) -> Value | None:
        """The number, boolean or date that a missing-value marker spells, or None if it is just a word."""
        with suppress(ValueError):
            return self._plain(marker)
        return None

    def __call__(self, cell: object, row: int | None = None) -> Value | None:
        """`row` counts from 1, and is only for the message."""
        try:
            return self._read(cell)
        except (ValueError, OverflowError):
            place = "Column" if row is None else f"Row {row}, column"
            shown = "this integer" if isinstance(cell, int) and cell.bit_length() > 256 else brief(cell)
            wanted = _WANTED[self.declared.type]
            raise TableError(f"{place} {self.declared.name!r}: {shown} is not {wanted}.") from None


def cell_readers(program: Program) -> dict[str, CellReader]:
    def readers() -> dict[str, CellReader]:
        return {
            name: CellReader(each, program.named_values.get(name)) for name, each in program.inputs.items()
        }

    return program.remember("cell readers", readers)


def require_columns(needed: Iterable[str], present: Iterable[object]) -> None:
    spare = dict.fromkeys(map(str, present), True)
    absent = [name for name in needed if not spare.pop(name, False)]
    if absent:
        also = f" Also absent: {quoted(absent[1:])}." if absent[1:] else ""
        raise TableError(f"There is no column {absent[0]!r}.{did_you_mean(absent[0], spare)}{also}")


def bind_row(program: Program, row: Mapping[str, Any]) -> Values:
    if not hasattr(row, "keys") or hasattr(row, "columns"):
        raise TableError(
            f"A row maps column names to values, as a dict does. This is a {type(row).__name__}."
        )
    require_columns(program.inputs, row.keys())
    return {name: read(row[name]) for name, read in cell_readers(program).items()}
