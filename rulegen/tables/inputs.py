"""Read a table for rules: each column is parsed as its `input` line declares, whatever its cells hold."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import polars as pl

from rulegen.errors import TableError
from rulegen.interpreter.arrays import Array, Column
from rulegen.interpreter.binding import bind_text
from rulegen.interpreter.cells import READERS
from rulegen.interpreter.dictionary import dictionary_encode
from rulegen.interpreter.inputs import CellReader, cell_readers
from rulegen.interpreter.texts import is_mostly_distinct
from rulegen.model import Input, Label, Program, Type, Value
from rulegen.read_options import DEFAULTS, ReadOptions
from rulegen.tables.parsing import ColumnParser
from rulegen.tables.percent import PercentReader
from rulegen.tables.raw import Cells, is_text
from rulegen.tables.sources import read_cells
from rulegen.tables.spellings import group_spellings, known_as
from rulegen.tables.table import Table
from rulegen.tables.training import read_target
from rulegen.text import brief, counted, listed

_SHOWN = 5  # this many of a column's unknown values are named in a note


@dataclass(frozen=True)
class Outcomes:
    """A target column. `classes` index `labels`: the decision's own, then any others in the column."""

    name: str
    labels: tuple[Value, ...]
    classes: Array


class InputReader:
    """Reads the columns that rules need, batch after batch. A Program also gives the values they name."""

    def __init__(self, inputs: Program | Iterable[Input], options: ReadOptions | None = None) -> None:
        self.program = inputs if isinstance(inputs, Program) else Program(tuple(inputs))
        self.parser = ColumnParser(options or DEFAULTS)
        self._percents = PercentReader(self.program, self.parser)
        self._empty_rows = 0
        self._respelled: dict[str, dict[str, object]] = {}
        self._unseen: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def cases(self, cells: Cells) -> Cells:
        """Without a file's empty rows. If it has only inputs, such a row is a case with all of them blank."""
        if not cells.layout or not cells.layout.first_row or len(cells.columns) <= len(self.program.inputs):
            return cells
        empty = cells.empty_rows()
        self._empty_rows += int(empty.sum())
        return cells.without(empty)

    def columns(self, cells: Cells) -> dict[str, Column]:
        return {name: self._column(cells, declared) for name, declared in self.program.inputs.items()}

    def table(self, cells: Cells, whole: Cells) -> Table:
        return Table(cells.name, self.columns(cells), cells.height, self.notes(cells), cells.among(whole))

    def notes(self, cells: Cells) -> tuple[str, ...]:
        notes = list(self.parser.notes(cells))
        if self._empty_rows:
            notes.append(f"Left out {counted(self._empty_rows, 'empty row')}.")
        for name, values in self._respelled.items():
            pairs = (f"{text!r} as {value!r}" for text, value in values.items())
            notes.append(f"In column {name!r}, read {listed(pairs, most=_SHOWN)}.")
        for name, texts in filter(itemgetter(1), self._unseen.items()):
            shown = [brief(text) for text in texts][:_SHOWN] + ["others"] * (len(texts) > _SHOWN)
            notes.append(f"Column {name!r} has values that the rules do not know: {listed(shown)}.")
        return tuple(notes)

    def _column(self, cells: Cells, declared: Input) -> Column:
        name, options = cells.find(declared.name), self.parser.options
        if name != declared.name and name in self.program.inputs:
            raise TableError(f"{cells.name} has a column for input {name!r}, but no {declared.name!r}.")
        if not (cells.layout or options.missing or options.decimal or options.dates):
            column = cells.columns[name]
            return cells.series(name) if isinstance(column, pl.Series) else column
        read, kind = cell_readers(self.program)[declared.name], declared.type.as_operand
        if kind is Type.TEXT:
            return self._text(cells, name, read)
        if kind is Type.NUMBER and cells.layout:
            return self._percents.numbers(cells, name, read)
        return self.parser.declared(cells, name, kind, read.marks)

    def _text(self, cells: Cells, name: str, read: CellReader) -> pl.Series:
        """Text as the values that it spells. Further spellings and unknown values are noted."""
        text = self.parser.stored(cells, name)
        if not is_text(text):
            with suppress(TableError):  # which takes true for "yes", and 1 for "01", where it can
                text = bind_text(read, text)
            text = text if is_text(text) or not cells.layout else self.parser.text(cells, name)
        if not read.named or not is_text(text):
            return text
        if not read.declared.known and is_mostly_distinct(text):
            return bind_text(read, text)
        indices, found = dictionary_encode(text)
        texts = [each or "" for each in found]
        values = list(map(read, texts))
        known = set(read.named)
        for each, value in sorted(zip(texts, values, strict=True), key=itemgetter(0)):
            if value in known and value != each:
                self._respelled.setdefault(name, {})[each] = value
            elif value and value not in known and read.declared.known and len(self._unseen[name]) <= _SHOWN:
                self._unseen[name][each] = None
        # The interpreter need not hash an Enum again.
        levels = pl.Enum(sorted({str(value) for value in values if value}))
        return pl.Series(values, dtype=levels).gather(indices)


def read_inputs(source: Any, inputs: Program | Iterable[Input], options: ReadOptions | None = None) -> Table:
    """The columns that rules need, under the inputs' names."""
    reader = InputReader(inputs, options)
    whole = read_cells(source, options)
    return reader.table(reader.cases(whole), whole)


def read_outcomes(
    source: Any,
    program: Program,
    target: str | None = None,
    options: ReadOptions | None = None,
    *,
    extra: Collection[Input] = (),
) -> tuple[Table, Outcomes]:
    """The inputs, with any `extra` ones, and the target, in the rows that have one.

    The target is the column of the decision's name unless it is given.
    """
    decision, whole = program.decision(), read_cells(source, options)
    further = (each for each in extra if each.name not in program.inputs)
    needed = replace(program, statements=(*further, *program.statements)) if extra else program
    name = whole.find(decision.name if target is None else target)
    reader = InputReader(needed, options)
    cells = reader.cases(whole)
    if not cells.height:
        raise TableError(f"{cells.name} has no rows.")
    kind = program.types[decision.name]
    if "NA" in decision.labels and cells.layout:
        cells = replace(cells, layout=replace(cells.layout, quoted_columns=()))
    cells, column = read_target(cells, name, reader.parser, as_text=kind is Type.TEXT)
    outcomes = _matched(name, column, decision.labels, kind, reader.parser.options.exact_text)
    return reader.table(cells, whole), outcomes


def _matched(name: str, column: pl.Series, labels: tuple[Label, ...], kind: Type, exact: bool) -> Outcomes:
    column = column.cast(pl.String) if is_text(column) else column
    distinct, rows = column.rename("cell").value_counts().sort("cell").get_columns()
    cells = distinct.to_list()
    meant: dict[Any, Any] = {}
    if kind is not Type.TEXT:
        meant = {cell: _label(cell, labels, kind) for cell in cells}
    elif not exact:
        merged = group_spellings(cells, rows.to_list(), trim=False)
        meant = {spelling: value for value, spellings in merged.items() for spelling in spellings}
        meant |= {label: label for label in labels} | known_as(cells, list(map(str, labels)))
    values = [meant.get(cell, cell) for cell in cells]
    places = {label: at for at, label in enumerate(dict.fromkeys([*labels, *values]))}
    classes = column.replace_strict(distinct, [places[value] for value in values], return_dtype=pl.Int32)
    return Outcomes(name, tuple(places), classes.to_numpy())


def _label(cell: Value, labels: tuple[Label, ...], kind: Type) -> Value:
    """The label that a cell stands for, or else the cell."""
    try:
        return labels[labels.index(READERS[kind](cell))]
    except ValueError:
        return cell
