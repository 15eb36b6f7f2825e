"""Read a table to learn from: each column's type comes from its cells."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import polars as pl

from rulegen.errors import OptionError, TableError
from rulegen.limits import MAX_INTEGER
from rulegen.model import Type
from rulegen.tables.cells import Cells
from rulegen.tables.coding import code_texts
from rulegen.tables.layout import unnamed
from rulegen.tables.options import DEFAULTS, ReadOptions
from rulegen.tables.sources import read_cells
from rulegen.tables.table import Table
from rulegen.tables.typist import Typist, held, is_text
from rulegen.text import counted, quoted

# In a table taller than this, so many rows show whether a column of text is worth hashing.
_GLANCE = 100_000
_READY = frozenset({pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.String, pl.Boolean, pl.Date})


def read_table(
    source: Any,
    options: ReadOptions | None = None,
    *,
    target: str | None = None,
    categorical: Collection[str] = (),
    ignore: Collection[str] = (),
    numeric: Collection[str] = (),
) -> Table:
    """Columns of numbers, text, booleans or dates, with null (or NaN) for a blank.

    Rows with no `target` are left out. A target or a `categorical` column of whole numbers is of integers.
    """
    typist = Typist(options or DEFAULTS)
    cells = whole = read_cells(source, options)
    if cells.layout:
        cells = cells.without(cells.empty_rows())
    if not cells.height:
        raise TableError(f"{cells.name} has no rows.")
    target = None if target is None else cells.find(target)
    ignored, categories, numbers = (
        {cells.find(name) for name in each} for each in (ignore, categorical, numeric)
    )
    if target in ignored:
        raise OptionError(f"{target!r} is the target, so it cannot be ignored.")
    columns: dict[str, pl.Series] = {}
    if target is not None:
        cells, columns[target] = read_target(cells, target, typist)
        if target in categories and columns[target].dtype.is_float():
            cells, columns[target] = read_target(cells, target, typist, as_text=True)
    for at, name in enumerate(cells.columns):
        if name in ignored or name == target:
            continue
        if name in categories:
            columns[name] = _category(cells, name, typist)
        elif name in numbers:
            columns[name] = _usable(typist.declared(cells, name, Type.NUMBER))
        elif cells.layout and name == unnamed(at):
            if cells.series(name).count():
                typist.note(f"Left out column {at + 1}, which has no name.")
        elif (column := _feature(cells, name, typist)) is not None:
            columns[name] = column
    ordered = {name: columns[name] for name in cells.columns if name in columns}
    return _with_codes(
        Table(cells.name, ordered, cells.height, (), cells.among(whole), target), cells, typist
    )


def read_target(cells: Cells, name: str, typist: Typist, as_text: bool = False) -> tuple[Cells, pl.Series]:
    """The rows that have a target, and its column in them."""
    column = _whole(_usable(typist.inferred(cells, name, as_labels=True)))
    if column.dtype == pl.Date or (as_text and not is_text(column)):
        column = (column if cells.is_typed else typist.text(cells, name)).cast(pl.String)
    if not _is_usable(column):
        raise TableError(f"{cells.name}: the target {name!r} holds {held(column)}, which cannot be labels.")
    blanks = cells.blanks(column)
    if blanks is None:
        return cells, column
    if blanks.all():
        raise TableError(f"{cells.name}: the target {name!r} is blank in every row.")
    typist.note(f"Left out {counted(blanks.sum(), 'row')} with no {name!r}.")
    return cells.without(blanks), column.filter(~blanks)


def _feature(cells: Cells, name: str, typist: Typist) -> pl.Series | None:
    column = _usable(typist.inferred(cells, name))
    if not _is_usable(column):
        typist.note(f"Left out column {name!r}, which holds {held(column)}.")
    elif cells.height > _GLANCE and is_text(column) and column.head(_GLANCE).n_unique() > 0.99 * _GLANCE:
        typist.note(f"Left out column {name!r}: nearly every row has its own text, as an ID would.")
    else:
        return column
    return None


def _category(cells: Cells, name: str, typist: Typist) -> pl.Series:
    column = _whole(_usable(typist.inferred(cells, name, as_labels=True)))
    if column.dtype.is_integer() or column.dtype == pl.Boolean or is_text(column):
        return column
    if cells.is_typed:
        raise TableError(
            f"{cells.name}: column {name!r} holds {held(column)}, and a category holds text or whole numbers."
        )
    return typist.text(cells, name)


def _usable(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if type(dtype) in _READY:
        return column
    if isinstance(dtype, pl.Datetime):
        return column.dt.date()
    if dtype.is_decimal():
        return column.cast(pl.String).cast(pl.Float64)  # through text, it rounds once
    return column.cast(pl.Float64) if dtype in (pl.Null, pl.Float16, pl.Int128, pl.UInt128) else column


def _is_usable(column: pl.Series) -> bool:
    return type(column.dtype) in _READY or column.dtype.is_integer() or is_text(column)


def _whole(column: pl.Series) -> pl.Series:
    """Floats as integers, if they are all whole."""
    if not column.dtype.is_float():
        return column
    column = column.fill_nan(None)
    return (
        column.cast(pl.Int64)
        if ((column == column.floor()) & (column.abs() <= MAX_INTEGER)).all()
        else column
    )


def _with_codes(table: Table, cells: Cells, typist: Typist) -> Table:
    columns, coded, spellings = dict(table.columns), {}, {}
    texts = {name: each for name, each in columns.items() if isinstance(each, pl.Series) and is_text(each)}
    merge = not typist.options.exact_text
    for name, own, merged, changed in code_texts(texts, table.height, merge, merge and bool(cells.layout)):
        coded[name] = own
        if changed:
            columns[name] = pl.Series([*own.levels, None], dtype=pl.String).gather(own.codes)
        if merged:
            spellings[name] = merged
            first, *others = merged.values()
            more = f", and likewise for {counted(len(others), 'more value')}" if others else ""
            typist.note(f"In column {name!r}, took {quoted(first)} for one value{more}.")
        if cells.layout and (slip := _slip(own.levels)):
            typist.note(f"In column {name!r}, {slip[:-1]!r} and {slip!r} are two values. Is one a slip?")
    return replace(table, columns=columns, coded=coded, spellings=spellings, notes=typist.notes(cells))


def _slip(levels: tuple[str, ...]) -> str | None:
    """A value that is another with a mark of punctuation after it."""
    marked = [level for level in levels if level[-1] in ".,;"]
    known = set(levels) if marked else ()
    return next((level for level in marked if level[:-1] in known), None)
