"""Bind whole columns to a program's inputs, as the arrays of numbers that the column interpreter tests.

Numbers, booleans and dates (in days) become numbers with NaN for a blank. Text becomes codes.
"""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.errors import TableError
from rulegen.interpreter.inputs import read_cell
from rulegen.model import Input, Program, Type, Value, values_in

Array = NDArray[Any]
Column = pl.Series | Array
Codes = Mapping[Value, int]

BLANK, UNNAMED = 0, 1  # the codes of missing text, and of all text that no test names
_EPOCH = date(1970, 1, 1).toordinal()
# Up to this many values, comparing a column with each is quicker than hashing it.
_FEW_VALUES = 6
# Up to this many rows, a loop in Python is done before polars has planned its query.
_FEW_ROWS = 1_000
_NUMPY_NUMBERS = {pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.Int16, pl.Int8}


def as_number(value: Value) -> float:
    return value.toordinal() - _EPOCH if isinstance(value, date) else float(value)


def as_date(days: float) -> date:
    """The day that `as_number` numbers so, or the nearest that there is."""
    return date.fromordinal(min(max(round(days) + _EPOCH, 1), date.max.toordinal()))


def text_codes(program: Program) -> dict[str, dict[Value, int]]:
    """For each name of text, a code for each value that a test names."""
    return program.remember("codes", lambda: _text_codes(program))


def _text_codes(program: Program) -> dict[str, dict[Value, int]]:
    codes: dict[str, dict[Value, int]] = {
        name: {} for name, kind in program.types.items() if kind in (Type.TEXT, Type.CATEGORY)
    }
    for decision in program.decisions.values():
        for test in decision.tests:
            for value in values_in(test) if test.name in codes else ():
                codes[test.name].setdefault(value, len(codes[test.name]) + UNNAMED + 1)
    return codes


def bind_column(declared: Input, column: Column, codes: Codes | None, first_row: int = 1) -> Array:
    """`first_row` is the number by which a message calls the column's first row."""
    is_numeric = declared.type in (Type.NUMBER, Type.INTEGER)
    if isinstance(column, np.ndarray):
        if is_numeric and column.dtype.kind in "iuf":
            return column
        plain = column.dtype.kind in "iufbU"
        column = pl.Series(column) if plain else pl.Series(list(column), dtype=pl.Object)
    elif is_numeric and type(column.dtype) in _NUMPY_NUMBERS:
        return column.to_numpy()
    column = column.alias("cells")  # polars takes a name such as ^x$ for a pattern
    if codes is not None:
        is_text = isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum)
        texts = column if is_text else pl.Series(_cells(declared, column, first_row), dtype=pl.String)
        return _coded(texts, codes)
    numbers = _numbers(declared.type, column)
    if numbers.null_count() == column.null_count():
        return numbers.to_numpy()
    # What polars could not read is left to the reader of single cells, which decides and explains.
    unread = (numbers.is_null() & column.is_not_null()).arg_true()
    result = numbers.cast(pl.Float64).to_numpy(writable=True)
    cells = _cells(declared, column, first_row, unread)
    result[unread.to_numpy()] = [np.nan if cell is None else as_number(cell) for cell in cells]
    return result


def _numbers(kind: Type, column: pl.Series) -> pl.Series:
    """The cells that are plainly of this type, as numbers, and null for the rest."""
    if isinstance(column.dtype, pl.Categorical | pl.Enum):
        column = column.cast(pl.String)
    is_text, is_numeric = column.dtype == pl.String, column.dtype.is_float() or column.dtype.is_integer()
    if kind is Type.DATE:
        if is_text:
            plain = column.str.contains(r"^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}$")
            column = column.set(~plain.fill_null(False), None).str.to_date("%Y-%m-%d", strict=False)
        if isinstance(column.dtype, pl.Date | pl.Datetime):
            return column.dt.date().cast(pl.Int32)
    elif kind is Type.BOOLEAN:
        if column.dtype == pl.Boolean:
            return column.cast(pl.Float32)
        if is_text:
            words = {"true": 1.0, "false": 0.0, "1": 1.0, "0": 0.0}
            return column.str.to_lowercase().replace_strict(words, default=None, return_dtype=pl.Float32)
        if is_numeric:
            column = column.cast(pl.Float64)
            return column.set(~((column == 0) | (column == 1) | column.is_nan()).fill_null(True), None)
    elif is_text or column.dtype.is_decimal():
        return column.cast(pl.String).cast(pl.Float64, strict=False)  # through text, a decimal rounds once
    elif is_numeric:
        return column.cast(pl.Float64)
    return pl.repeat(None, len(column), dtype=pl.Float64, eager=True)


def _cells(
    declared: Input, column: pl.Series, first_row: int, rows: pl.Series | None = None
) -> list[Value | None]:
    numbers: Sequence[int] = range(len(column)) if rows is None else rows.to_list()
    try:
        cells = (column if rows is None else column.gather(rows)).to_list()
    except (OverflowError, ValueError) as error:
        raise TableError(f"Column {declared.name!r} cannot be read: {error}.") from error
    if column.dtype != pl.String:
        return [read_cell(declared, cell, row + first_row) for row, cell in zip(numbers, cells, strict=True)]
    read: dict[str, Value | None] = {}
    for row, cell in zip(numbers, cells, strict=True):
        if cell not in read:
            read[cell] = read_cell(declared, cell, row + first_row)
    return [read[cell] for cell in cells]


def _coded(texts: pl.Series, codes: Codes) -> Array:
    dtype = np.min_scalar_type(len(codes) + UNNAMED)
    if len(texts) <= _FEW_ROWS:
        return np.array([codes.get(text, UNNAMED) if text else BLANK for text in texts.to_list()], dtype)
    if isinstance(texts.dtype, pl.Enum) and len(levels := texts.dtype.categories) < len(texts):
        return _looked_up(texts, _coded(levels, codes), BLANK)
    named = {str(value): code for value, code in codes.items() if value}
    if len(named) <= _FEW_VALUES and not isinstance(texts.dtype, pl.Enum):
        result = _mask((texts != "").fill_null(False)).astype(dtype)  # BLANK or UNNAMED
        for value, code in named.items():
            result += _mask(texts.eq_missing(value)) * dtype.type(code - UNNAMED)
        return result
    known = texts.cast(pl.Enum(["", *named]), strict=False)
    result = _looked_up(known, np.array([BLANK, *named.values()], dtype), UNNAMED)
    return result * _mask(texts.is_not_null()) if texts.null_count() else result


def _looked_up(enum: pl.Series, lookup: Array, for_null: int) -> Array:
    places = enum.to_physical()
    if enum.null_count():
        places = places.cast(pl.UInt32).fill_null(len(lookup))
    return np.append(lookup, lookup.dtype.type(for_null)).take(places.to_numpy())


def _mask(flags: pl.Series) -> Array:
    return flags.to_numpy().view(np.uint8)
