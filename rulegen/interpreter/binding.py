"""Bind whole columns to a program's inputs: text as codes, and the rest as numbers with NaN for a blank.

polars reads the cells that are plainly of their type, and the reader of single cells all the others.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from rulegen.errors import TableError
from rulegen.interpreter.arrays import BLANK, UNNAMED, Array, Codes, Column
from rulegen.interpreter.cells import BOOLEAN_WORDS, spelling_key
from rulegen.interpreter.dictionary import dictionary_encode
from rulegen.interpreter.inputs import CellReader
from rulegen.interpreter.numbering import SECONDS_A_DAY, as_number
from rulegen.interpreter.texts import ASCII_SPACES, is_beyond_ascii, is_mostly_distinct
from rulegen.model import Input, Type, Value

# Up to this many values, comparing a column with each is quicker than hashing it.
_FEW_VALUES = 6
# Up to this many rows, a loop in Python is done before polars has planned its query.
_FEW_ROWS = 1_000
_NUMPY_NUMBERS = {pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.Int16, pl.Int8}
_DAY = "[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
_CLOCK = "[0-2][0-9]:[0-5][0-9]:[0-5][0-9]"
# A reader takes longer to make than a small table takes to read.
_reader_of = lru_cache(256)(CellReader)


def bind_column(declared: Input, column: Column, codes: Codes | None, first_row: int = 1) -> Array:
    """`first_row` is the number by which a message calls the column's first row."""
    if codes is not None:
        read = _reader_of(declared, tuple(map(str, codes)))
        return _coded(_as_text(read, column, first_row), codes, read)
    numbers = _bound_numbers(declared, column, first_row)
    if declared.missing:
        read = CellReader(declared)
        for value in map(read.marker_value, read.marks):
            if value is not None:
                numbers = np.where(numbers.astype(np.float64) == as_number(value), np.nan, numbers)
    return numbers


def bind_text(read: CellReader, column: Column, first_row: int = 1) -> pl.Series:
    """A column's values as text, with null for a blank, for the tests that codes cannot answer."""
    texts = _as_text(read, column, first_row).cast(pl.String)
    respelled = {text: value for text in other_spellings(texts, read) if (value := read(text)) != text}
    return texts.replace(respelled) if respelled else texts


def _as_text(read: CellReader, column: Column, first_row: int = 1) -> pl.Series:
    """A column as text, categorical or not. Cells of another type are read, and others left as they are."""
    series = _series(column)
    if isinstance(series.dtype, pl.String | pl.Categorical | pl.Enum):
        return series
    if series.dtype.is_nested() or series.dtype == pl.Object or len(series) <= _FEW_ROWS:
        return pl.Series(_read_cells(read, series, first_row), dtype=pl.String)
    firsts = series.arg_unique()
    texts = pl.Series(_read_cells(read, series, first_row, firsts), dtype=pl.String)
    return series.replace_strict(series.gather(firsts), texts, return_dtype=pl.String)


def _series(column: Column) -> pl.Series:
    if isinstance(column, np.ndarray):
        plain = column.dtype.kind in "iufbU"
        column = pl.Series(column) if plain else pl.Series(list(column), dtype=pl.Object)
    return column.alias("cells")  # polars takes a name such as ^x$ for a pattern


def _bound_numbers(declared: Input, column: Column, first_row: int) -> Array:
    if declared.type in (Type.NUMBER, Type.INTEGER):
        if isinstance(column, np.ndarray) and column.dtype.kind in "iuf":
            return column
        if isinstance(column, pl.Series) and type(column.dtype) in _NUMPY_NUMBERS:
            return column.to_numpy()
    series = _series(column)
    numbers = _plain_numbers(declared.type, series)
    if numbers.null_count() == series.null_count():
        return numbers.to_numpy()
    unread = (numbers.is_null() & series.is_not_null()).arg_true()
    result = numbers.cast(pl.Float64).to_numpy(writable=True)
    cells = _read_cells(CellReader(declared), series, first_row, unread)
    result[unread.to_numpy()] = [np.nan if cell is None else as_number(cell) for cell in cells]
    return result


def _plain_numbers(kind: Type, column: pl.Series) -> pl.Series:
    """The cells that are plainly of this type, as numbers, and null for the rest."""
    if isinstance(column.dtype, pl.Categorical | pl.Enum):
        column = column.cast(pl.String)
    is_text, is_numeric = column.dtype == pl.String, column.dtype.is_float() or column.dtype.is_integer()
    if kind.is_temporal:
        if (moments := _plain_moments(kind, _parsed_moments(column) if is_text else column)) is not None:
            return moments
    elif kind is Type.BOOLEAN:
        if column.dtype == pl.Boolean:
            return column.cast(pl.Float32)
        if is_text:
            words = {word: float(truth) for word, truth in BOOLEAN_WORDS.items()} | {"1": 1.0, "0": 0.0}
            return column.str.to_lowercase().replace_strict(words, default=None, return_dtype=pl.Float32)
        if is_numeric:
            column = column.cast(pl.Float64)
            return column.set(~((column == 0) | (column == 1) | column.is_nan()).fill_null(True), None)
    elif is_text or column.dtype.is_decimal():
        return column.cast(pl.String).cast(pl.Float64, strict=False)  # through text, a decimal rounds once
    elif is_numeric:
        return column.cast(pl.Float64)
    return pl.repeat(None, len(column), dtype=pl.Float64, eager=True)


def _parsed_moments(texts: pl.Series) -> pl.Series:
    """The cells that are in the same ISO form as the first."""
    first = str(texts.drop_nulls().first())
    if first[2:3] == ":":
        padded = texts + ":00" if len(first) == 5 else texts
        return _matching(padded, _CLOCK).str.to_time("%H:%M:%S", strict=False)
    if (joint := first[10:11]) not in ("T", " "):
        return _matching(texts, _DAY).str.to_date("%Y-%m-%d", strict=False)
    padded = texts + ":00" if len(first) == 16 else texts
    plain = _matching(padded, rf"{_DAY}{joint}{_CLOCK}(\.[0-9]{{1,6}})?Z?").str.head(19)
    return plain.str.to_datetime(f"%Y-%m-%d{joint}%H:%M:%S", time_unit="ms", strict=False)


def _matching(texts: pl.Series, pattern: str) -> pl.Series:
    return texts.set(~texts.str.contains(f"^{pattern}$").fill_null(False), None)


def _plain_moments(kind: Type, column: pl.Series) -> pl.Series | None:
    """Days or seconds, as the clock of the column's own time zone shows them."""
    if isinstance(column.dtype, pl.Datetime):
        if kind is Type.DATE:
            return column.dt.date().cast(pl.Int32)
        ticks = {"ms": 10**3, "us": 10**6, "ns": 10**9}[column.dtype.time_unit]
        local = column.dt.replace_time_zone(None) if column.dtype.time_zone else column
        seconds = local.to_physical() // ticks
        return seconds % SECONDS_A_DAY if kind is Type.TIME else seconds
    if column.dtype == pl.Date and kind is not Type.TIME:
        return column.cast(pl.Int32) if kind is Type.DATE else column.cast(pl.Int64) * SECONDS_A_DAY
    return column.to_physical() // 10**9 if column.dtype == pl.Time and kind is Type.TIME else None


def _read_cells(
    read: CellReader, column: pl.Series, first_row: int, rows: pl.Series | None = None
) -> list[Value | None]:
    numbers: Sequence[int] = range(len(column)) if rows is None else rows.to_list()
    try:
        cells = (column if rows is None else column.gather(rows)).to_list()
    except (OverflowError, ValueError) as error:
        raise TableError(f"Column {read.declared.name!r} cannot be read: {error}.") from error
    if column.dtype != pl.String:
        return [read(cell, row + first_row) for row, cell in zip(numbers, cells, strict=True)]
    seen: dict[str, Value | None] = {}
    for row, cell in zip(numbers, cells, strict=True):
        if cell not in seen:
            seen[cell] = read(cell, row + first_row)
    return [seen[cell] for cell in cells]


def _coded(texts: pl.Series, codes: Codes, read: CellReader) -> Array:
    dtype = np.min_scalar_type(len(codes) + UNNAMED)

    def code_of(text: str | None) -> int:
        return BLANK if (value := read(text)) is None else codes.get(value, UNNAMED)

    if len(texts) <= _FEW_ROWS:
        cells = texts.to_list()
        found = {text: code_of(text) for text in set(cells)}
        return np.array([found[text] for text in cells], dtype)
    if isinstance(texts.dtype, pl.Enum | pl.Categorical):  # each distinct text is read once
        levels = _levels(texts)
        places = levels.to_physical().to_numpy()
        lookup = np.zeros(int(places.max(initial=0)) + 1, dtype)
        lookup[places] = _coded(levels.cast(pl.String), codes, read)
        return _looked_up(texts, lookup, BLANK)
    if len(codes) > _FEW_VALUES and not is_mostly_distinct(texts):
        indices, distinct = dictionary_encode(texts)
        return np.array([*map(code_of, distinct)], dtype).take(indices)
    result = _spelled_exactly(texts, {str(value): code_of(str(value)) for value in codes if value}, dtype)
    if len(rest := np.flatnonzero(result == UNNAMED)):
        others = texts.gather(rest).cast(pl.String)
        doubtful = other_spellings(others, read)
        if respelled := {text: code for text in doubtful if (code := code_of(text)) != UNNAMED}:
            result[rest] = others.replace_strict(respelled, default=UNNAMED).to_numpy()
    return result


def _levels(texts: pl.Series) -> pl.Series:
    if isinstance(texts.dtype, pl.Enum) and len(texts.dtype.categories) < len(texts):
        return texts.dtype.categories.cast(texts.dtype)
    return texts.unique().drop_nulls()


def other_spellings(texts: pl.Series, read: CellReader) -> list[str]:
    """The distinct texts that may be read as something else. Those that plainly are not are left out."""
    if not read.named and not read.marks:  # only blanks, which start with a space of some kind
        texts = texts.filter((texts < "!") | (texts >= "\x85"))
    elif is_mostly_distinct(texts):  # free text or IDs, which are too many to read one by one
        keys = [spelling_key(text).lower() for text in ("", *read.named, *read.marks)]
        near = texts.str.strip_chars(ASCII_SPACES).str.to_lowercase().is_in(keys)
        texts = texts.filter(near | is_beyond_ascii(texts))
    return texts.drop_nulls().unique().to_list()


def _spelled_exactly(texts: pl.Series, codes: Mapping[str, int], dtype: np.dtype[Any]) -> Array:
    if len(codes) <= _FEW_VALUES:
        result = np.full(len(texts), UNNAMED, dtype)
        for value, code in codes.items():
            if code == BLANK:
                result -= _mask(texts.eq_missing(value))
            else:
                result += _mask(texts.eq_missing(value)) * dtype.type(code - UNNAMED)
    else:
        known = texts.cast(pl.Enum(list(codes)), strict=False)
        result = _looked_up(known, np.array(list(codes.values()), dtype), UNNAMED)
    return result * _mask(texts.is_not_null()) if texts.null_count() else result


def _looked_up(enum: pl.Series, lookup: Array, for_null: int) -> Array:
    places = enum.to_physical()
    if enum.null_count():
        places = places.cast(pl.UInt32).fill_null(len(lookup))
    return np.append(lookup, lookup.dtype.type(for_null)).take(places.to_numpy())


def _mask(flags: pl.Series) -> Array:
    return flags.to_numpy().view(np.uint8)
