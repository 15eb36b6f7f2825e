"""Count which rows reach which rule, in the engine and through the exported SQL."""

from dataclasses import replace

import polars as pl

from rulegen.errors import TableError
from rulegen.exporters.sql.statements import select
from rulegen.interpreter.cells import BLANK_MARKS
from rulegen.interpreter.inputs import read_cell
from rulegen.model import Input, Program, Type
from rulegen.progress import status
from rulegen.remote.fetching import series_of
from rulegen.remote.table import Remote


def tally(remote: Remote, program: Program, target: str, weight: str | None) -> pl.DataFrame:
    status(f"Counting in {remote.syntax.dialect.title}")
    syntax, answer = remote.syntax, program.decision()
    # Without their names, rules go by their positions, which no collation confuses.
    numbered = replace(answer, rules=tuple(replace(rule, name=None) for rule in answer.rules))
    target, inputs = remote.find(target), list(program.inputs.values())
    _require_types(remote, program)
    amount = "1" if weight is None else remote.prepared(weight, Type.NUMBER)
    columns = [
        *(f"{remote.column(remote.find(each.name))} AS {syntax.name(each.name)}" for each in inputs),
        f"{remote.fetched(target)} AS rg__truth",
        f"{remote.prepared(target, Type.CATEGORY)} AS rg__class",
        f"{amount} AS rg__weight",
        f"{_stray(remote, inputs)} AS rg__stray",
    ]
    source = f"(SELECT {', '.join(columns)} FROM {remote.source} AS t)"
    scored = select(program.replacing(numbered), syntax, source, prefix="rg__")
    groups = f"{syntax.name('rg__rule')}, rg__truth, rg__class"
    figures = "COUNT(*), SUM(rg__weight), COUNT(rg__weight), MIN(rg__weight), MAX(rg__stray)"
    query = f"SELECT {groups}, {figures} FROM (\n{scored}) AS scored GROUP BY {groups}"
    found = list(remote.rows(query, bounded=True))
    rules, truths, _, rows, weights, weighed, lightest, strays = (
        zip(*found, strict=True) if found else [()] * 8
    )
    if stray := max(filter(None, strays), default=None):
        _refuse(remote, inputs[stray - 1])
    if rows != weighed or any(each < 0 for each in lightest):
        raise TableError(
            f"A weight is a number of 0 or more, but {weight!r} has one that is blank or below 0."
        )
    branches = [len(answer.rules) if rule == "else" else int(rule) - 1 for rule in rules]
    frame = {
        "branch": series_of("", branches, pl.Int64()),
        "truth": series_of("", truths),
        "rows": series_of("", rows, pl.Int64()),
        "weight": series_of("", weights, pl.Float64()),
    }
    return pl.DataFrame(frame).sort("branch", "truth")


def _require_types(remote: Remote, program: Program) -> None:
    """SQL reads any column as text, so the first rows show one whose type the interpreter refuses."""
    # In SQLite, a column whose first rows are numbers may yet be one of text.
    if program.inputs and not remote.syntax.dialect.loosely_typed:
        columns = ", ".join(remote.fetched(remote.find(name)) for name in program.inputs)
        if rows := remote.first_rows(f"SELECT {columns} FROM {remote.source} AS t", 100):
            for declared, cells in zip(program.inputs.values(), zip(*rows, strict=True), strict=True):
                for cell in cells:
                    read_cell(declared, cell)


def _unreadable(remote: Remote, declared: Input) -> str:
    """SQL takes a cell of the wrong type for a blank, where the interpreter stops."""
    column = remote.column(remote.find(declared.name))
    marks = ", ".join(map(remote.syntax.value, sorted(BLANK_MARKS)))
    word = f"LOWER(TRIM(CAST({column} AS {remote.syntax.dialect.text_type})))"
    return f"{remote.prepared(declared.name, declared.type)} IS NULL AND {word} NOT IN ({marks})"


def _stray(remote: Remote, inputs: list[Input]) -> str:
    """The position, from 1, of an input whose cell is of the wrong type, or else 0."""
    arms = [
        f"WHEN {_unreadable(remote, each)} THEN {at}"
        for at, each in enumerate(inputs, 1)
        if each.type not in (Type.TEXT, Type.CATEGORY)
    ]
    return f"CASE {' '.join(arms)} ELSE 0 END" if arms else "0"


def _refuse(remote: Remote, declared: Input) -> None:
    cells = f"SELECT {remote.fetched(remote.find(declared.name))} FROM {remote.source} AS t"
    for (cell,) in remote.first_rows(f"{cells} WHERE {_unreadable(remote, declared)}", 1):
        if read_cell(declared, cell) is not None:
            engine = remote.syntax.dialect.title
            raise TableError(
                f"Column {declared.name!r}: {engine} cannot read {cell!r:.80} as a {declared.type}."
            )
