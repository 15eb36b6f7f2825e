"""Explain why an export reads a cell differently from rulegen, and how to correct that."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rulegen.errors import TableError
from rulegen.exporters.pmml.inputs import is_unlisted_blank
from rulegen.interpreter.inputs import CellReader, cell_readers
from rulegen.language.spelling import value_text
from rulegen.model import Program, Type, Value
from rulegen.text import brief

Diagnosis = tuple[str, str]  # a cause and its cure
_UNREADABLE = object()


class RowEvidence(NamedTuple):
    """One row, each by input. The last two come from an engine, and may lack some inputs."""

    columns: Mapping[str, str]  # the names that the table has for them
    raw: Mapping[str, Any]
    read: Mapping[str, Any]  # after rulegen's reader of tables
    loaded: Mapping[str, Any]
    readings: Mapping[str, Any]  # what the export makes of those


def diagnose(program: Program, engine: str, row: RowEvidence) -> Diagnosis:
    readers = cell_readers(program)
    meant = {name: read(row.read[name]) for name, read in readers.items()}
    for name, column in row.columns.items():
        if name != column and not row.loaded:
            return misspelt_column(name, column)
    for name, read in readers.items():
        if not is_read_as(read, row.raw[name], meant[name]):
            return needs_cleaning(read, row.raw[name], meant[name])
    for name, read in readers.items() if engine == "JPMML" else ():
        if is_unlisted_blank(read, row.raw[name]):
            cause = f"In column {name!r}, JPMML does not take {brief(row.raw[name])} for a blank."
            return cause, "Leave such cells empty."
    for name in row.loaded.keys() & readers.keys():
        if not is_read_as(readers[name], row.loaded[name], meant[name]):
            made = f"{brief(row.loaded[name])} of {brief(row.raw[name])}"
            return f"In column {name!r}, the engine's loader makes {made}.", "Load that column as text."
    for name, theirs in row.readings.items():
        read, ours = readers[name], meant[name]
        is_text = read.declared.type.as_operand is Type.TEXT
        if not is_text:
            theirs = _plain_value(read, theirs)
        if ours == theirs or (is_text and None not in (ours, theirs) and _is_same_text(read, ours, theirs)):
            continue
        cause = f"The engine reads {name!r} as {_text(theirs)}, and the interpreter as {_text(ours)}."
        return cause, _storing(ours, is_text) if isinstance(row.raw[name], str) else ""
    cure = (
        "Export for its own --dialect, which sets a column's collation aside."
        if "standard" in engine.lower()
        else ""
    )
    return "No input is seen to be read differently, so the export itself may be at fault.", cure


def is_read_as(read: CellReader, cell: object, meant: Value | None) -> bool:
    """Whether the exports give this meaning to a cell as it stands. No test sees spaces around other text."""
    value = _plain_value(read, cell)
    is_padded = (
        isinstance(value, str)
        and not read.declared.exact
        and meant not in read.named
        and value.strip() == meant
    )
    return value == meant or is_padded


def _plain_value(read: CellReader, cell: object) -> object:
    """What the exports make of a cell as it stands, which is no value at all if they refuse it."""
    try:
        return read(cell)
    except TableError:
        return _UNREADABLE


def misspelt_column(name: str, column: str) -> Diagnosis:
    cause = f"The table has a column {column!r}, and the exports ask for {name!r}."
    return cause, "Spell the input as the table does."


def needs_cleaning(read: CellReader, cell: object, meant: Value | None) -> Diagnosis:
    """For a cell that only rulegen's reader of tables understands."""
    name = read.declared.name
    cause = f"In column {name!r}, rulegen reads {brief(cell)} as {_text(meant)}, and the exports do not."
    if meant is None:
        return cause, f"Add missing {{{value_text(str(cell).strip()):.60}}} to that input."
    if str(cell).strip().endswith("%") and not read.declared.percent:
        return cause, "Add percent to that input."
    return cause, f"Store such cells plainly, as {value_text(meant):.60}."


def beyond_sql(name: str, cell: str, meant: Value | None) -> Diagnosis:
    cause = f"In column {name!r}, rulegen reads {brief(cell)} as {_text(meant)}, and SQL may not."
    return cause, _storing(meant, is_text=True)


def _storing(meant: Value | None, is_text: bool) -> str:
    limit = "SQL trims only spaces, and folds only some letters. " * is_text
    return f"{limit}Store the cell as {'NULL' if meant is None else value_text(meant):.60}."


def _is_same_text(read: CellReader, ours: Any, theirs: Any) -> bool:
    """SQL leaves a value that no rule tests much as it stands."""
    return ours not in read.named or (
        str(theirs).isascii() and str(theirs).strip(" ").lower() == ours.lower()
    )


def _text(value: Any) -> str:
    return "a blank" if value is None else "no value" if value is _UNREADABLE else f"{value_text(value):.60}"
