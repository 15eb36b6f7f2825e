"""Read a table of training data, inferring each column's type from its cells."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import polars as pl

from rulegen.errors import OptionError, TableError
from rulegen.limits import MAX_INTEGER
from rulegen.model import Type
from rulegen.read_options import DEFAULTS, ReadOptions
from rulegen.tables.categories import EncodedText, encode_texts
from rulegen.tables.dates import dates_if_midnight
from rulegen.tables.layout import unnamed
from rulegen.tables.parallel import map_columns
from rulegen.tables.parsing import ColumnParser
from rulegen.tables.raw import Cells, describe_values, is_text, missing_hint
from rulegen.tables.sources import read_cells
from rulegen.tables.spellings import known_as
from rulegen.tables.table import Table
from rulegen.tables.type_inference import infer_column
from rulegen.text import counted, quoted, shell_quoted

# In a longer table, this many rows decide whether a column of text is an ID and not worth encoding.
_ID_SAMPLE_ROWS = 100_000
_USABLE = frozenset({pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.String, pl.Boolean, pl.Date, pl.Time})


def read_table(
    source: Any,
    options: ReadOptions | None = None,
    *,
    target: str | None = None,
    categorical: Collection[str] = (),
    ignore: Collection[str] = (),
    numeric: Collection[str] = (),
) -> Table:
    """Columns of numbers, text, booleans, dates, timestamps or times, with null (or NaN) for a blank.

    Rows with no `target` are left out. A target or a `categorical` column of whole numbers is of integers.
    """
    parser = ColumnParser(options or DEFAULTS)
    cells = whole = read_cells(source, options)
    if cells.layout:
        cells = cells.without(cells.empty_rows())
    if cells.layout and cells.layout.header_is_data:
        raise TableError(f"{cells.name}: {cells.layout.header_hint}")
    if not cells.height:
        raise TableError(f"{cells.name} has no rows.")
    target = None if target is None else cells.find(target)
    ignored, categories, numbers = (
        cells.find_all(each) for each in (ignore, categorical, [*numeric, *parser.options.numeric])
    )
    orders = {cells.find(name): order for name, order in dict(parser.options.ordered).items()}
    if both := numbers & {*categories, *orders}:
        raise OptionError(f"{min(both)!r} cannot be both --numeric and a category.")
    for name in numbers:
        parser.facts[name].numeric = True
    if target in ignored:
        raise OptionError(f"{target!r} is the target, so it cannot be ignored.")
    if target is not None:
        cells, labels = read_target(cells, target, parser, as_text=target in orders)
        if target in categories and labels.dtype.is_float():
            cells, labels = read_target(cells, target, parser, as_text=True)
    unnamed_columns = set(map(unnamed, range(len(cells.columns)))) if cells.layout else ()

    def read(name: str) -> pl.Series | None:
        if name == target:
            return labels
        if name in orders:
            return _as_text(cells, name, parser)
        if name in categories:
            return _category(cells, name, parser)
        if name in numbers:
            return _normalised(parser.declared(cells, name, Type.NUMBER))
        if name not in unnamed_columns:
            return _feature(cells, name, parser)
        if cells.series(name).count():
            parser.note(f"Left out {name}.")
        return None

    names = [name for name in cells.columns if name not in ignored]
    found = zip(names, map_columns(read, names, 0 if cells.is_typed else cells.height), strict=True)
    columns = {name: column for name, column in found if column is not None}
    orders = {name: order for name, column in columns.items() if (order := _order_of(column))} | orders
    coded = _merge_spellings(columns, cells, parser)
    for name in orders.keys() & coded.keys():
        coded[name], parser.facts[name].order = _in_order(cells, name, coded[name], orders[name])
    facts = {name: parser.facts[name] for name in columns}
    for name in (name for name in columns if facts[name].percent):
        parser.note(f"Read column {name!r} in per cent: 12% is 12.")
    if target in coded and cells.layout and "NA" in coded[target].levels:
        hint = f"--missing {shell_quoted(f'{target}=NA')}"
        parser.note(f"Took 'NA' in {target!r} for a label. If it marks a row with no outcome, give {hint}.")
    notes, kept_rows = parser.notes(cells), cells.among(whole)
    return Table(cells.name, columns, cells.height, notes, kept_rows, target, coded, facts)


def read_target(
    cells: Cells, name: str, parser: ColumnParser, as_text: bool = False
) -> tuple[Cells, pl.Series]:
    """The rows that have a target, and its column in them."""
    if name in cells.find_all(parser.options.numeric):
        column = _as_integers(_normalised(parser.declared(cells, name, Type.NUMBER)))
    else:
        column = _as_integers(_inferred(cells, name, parser, as_labels=True))
    if column.dtype in (pl.Date, pl.Datetime, pl.Time) or (as_text and not is_text(column)):
        column = (column if cells.is_typed else parser.text(cells, name)).cast(pl.String)
    if not _is_usable(column):
        raise TableError(
            f"{cells.name}: the target {name!r} holds {describe_values(column)}, which cannot be labels."
        )
    blanks = cells.blanks(column)
    if blanks is None:
        return cells, column
    if blanks.all():
        raise TableError(f"{cells.name}: the target {name!r} is blank in every row.")
    parser.note(f"Left out {counted(blanks.sum(), 'row')} with no {name!r}.")
    return cells.without(blanks), column.filter(~blanks)


def _feature(cells: Cells, name: str, parser: ColumnParser) -> pl.Series | None:
    column = _inferred(cells, name, parser)
    if not _is_usable(column):
        parser.note(f"Left out column {name!r}, which holds {describe_values(column)}.")
    elif (
        cells.height > _ID_SAMPLE_ROWS
        and is_text(column)
        and column.head(_ID_SAMPLE_ROWS).n_unique() > 0.99 * _ID_SAMPLE_ROWS
    ):
        parser.note(f"Left out column {name!r}: nearly every row has its own text, as an ID would.")
    else:
        return column
    return None


def _category(cells: Cells, name: str, parser: ColumnParser) -> pl.Series:
    column = _as_integers(_inferred(cells, name, parser, as_labels=True))
    if column.dtype.is_integer() or column.dtype == pl.Boolean or is_text(column):
        return column
    if cells.is_typed:
        raise TableError(
            f"{cells.name}: column {name!r} holds {describe_values(column)}, not text or whole numbers."
        )
    return parser.text(cells, name)


def _as_text(cells: Cells, name: str, parser: ColumnParser) -> pl.Series:
    column = parser.stored(cells, name)
    text = _as_integers(column).cast(pl.String) if column.dtype.is_float() else parser.text(cells, name)
    return _without_bare_na(cells, name, text, parser)


def _inferred(cells: Cells, name: str, parser: ColumnParser, as_labels: bool = False) -> pl.Series:
    return _without_bare_na(cells, name, _normalised(infer_column(parser, cells, name, as_labels)), parser)


def _without_bare_na(cells: Cells, name: str, column: pl.Series, parser: ColumnParser) -> pl.Series:
    is_quoted = cells.layout and name in cells.layout.quoted_columns and is_text(column)
    return parser.without_marks(name, column, ["NA"]) if is_quoted and (column == "NA").any() else column


def _order_of(column: pl.Series) -> tuple[str, ...]:
    return tuple(column.dtype.categories) if isinstance(column.dtype, pl.Enum) else ()


def _in_order(
    cells: Cells, name: str, text: EncodedText, order: Sequence[str]
) -> tuple[EncodedText, tuple[str, ...]]:
    """The column with its levels in this order, and the order as the column spells it."""
    listed = {level: level for level in text.levels} | known_as(text.levels, order)
    places = {value: at for at, value in enumerate(order)}
    if unlisted := [level for level, value in listed.items() if value not in places]:
        raise TableError(
            f"{cells.name}: column {name!r} also has {quoted(unlisted)}, which --ordered does not list."
            f"{missing_hint(unlisted)}"
        )
    by_place = np.argsort([places[listed[level]] for level in text.levels])
    ranks = np.append(by_place.argsort(), -1).astype(text.codes.dtype)
    spelled = {value: level for level, value in listed.items()}
    order = tuple(spelled.get(each, each) for each in order if each)
    return EncodedText(ranks[text.codes], tuple(text.levels[at] for at in by_place)), order


def _normalised(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if type(dtype) in _USABLE:
        return column
    if isinstance(dtype, pl.Datetime):
        return dates_if_midnight(column.dt.replace_time_zone(None).dt.truncate("1s").dt.cast_time_unit("ms"))
    if dtype.is_decimal():
        return column.cast(pl.String).cast(pl.Float64)  # through text, it rounds once
    return column.cast(pl.Float64) if dtype in (pl.Null, pl.Float16, pl.Int128, pl.UInt128) else column


def _is_usable(column: pl.Series) -> bool:
    return type(column.dtype) in (*_USABLE, pl.Datetime) or column.dtype.is_integer() or is_text(column)


def _as_integers(column: pl.Series) -> pl.Series:
    """Floats as integers, if they are all whole."""
    if not column.dtype.is_float():
        return column
    column = column.fill_nan(None)
    is_whole = (column == column.floor()) & (column.abs() <= MAX_INTEGER)
    return column.cast(pl.Int64) if is_whole.all() else column


def _merge_spellings(
    columns: dict[str, pl.Series], cells: Cells, parser: ColumnParser
) -> dict[str, EncodedText]:
    """Encode the columns of text, and replace those in which spellings were merged."""
    texts = {name: column for name, column in columns.items() if is_text(column)}
    merge = not parser.options.exact_text
    found = encode_texts(texts, cells.height, merge, trim=merge and bool(cells.layout))
    for name, ((codes, levels), merged, changed) in found.items():
        if changed:
            columns[name] = pl.Series([*levels, None], dtype=pl.String).gather(codes)
        if merged:
            first, *others = merged.values()
            more = f", and likewise for {counted(len(others), 'more value')}" if others else ""
            parser.note(f"In column {name!r}, took {quoted(first)} for one value{more}.")
        if cells.layout and (typos := {each[:-1] for each in levels if each[-1] == "."}.intersection(levels)):
            parser.note(f"In column {name!r}, {min(typos)!r} also occurs with a full stop. Is that a typo?")
    return {name: coded for name, (coded, _, _) in found.items()}
