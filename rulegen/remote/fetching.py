"""Turn the Python values that a driver gives into typed columns."""

from collections.abc import Collection, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import polars as pl

from rulegen.interpreter.cells import BLANK_MARKS, BOOLEAN_WORDS
from rulegen.tables.dates import parse_iso_dates

_PLAIN: dict[type, pl.DataType] = {
    bool: pl.Boolean(),
    int: pl.Int64(),
    float: pl.Float64(),
    Decimal: pl.Float64(),
    date: pl.Date(),
    time: pl.Time(),
}
_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]+)?$"


def dtype_of(cells: Collection[Any]) -> pl.DataType | None:
    """The type that holds all these cells, which is text if no other does. None if all are NULL."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {int, float}:
        return pl.Float64()
    if len(kinds) != 1:
        return pl.String() if kinds else None
    if kinds == {datetime}:
        return pl.Series([next(filter(None, cells))]).dtype
    return _PLAIN.get(kinds.pop(), pl.String())


def series_of(name: str, cells: Sequence[Any], dtype: pl.DataType | None = None) -> pl.Series:
    dtype = dtype or dtype_of(cells) or pl.String()
    kinds = set(map(type, cells)) - {type(None)}
    if dtype == pl.String and kinds - {str}:
        cells = [cell if cell is None else _text(cell) for cell in cells]
    elif dtype.is_float() and kinds - {float}:
        cells = [cell if cell is None else float(cell) for cell in cells]
    elif dtype.is_decimal():
        cells = [None if cell is None or cell.is_nan() else cell for cell in cells]
    elif dtype.is_temporal() and str in kinds:  # MariaDB's zero date
        cells = [None if isinstance(cell, str) else cell for cell in cells]
    elif dtype.is_integer() and max(filter(None, cells), default=0) >= 2**63:
        dtype = pl.Int128()
    return pl.Series(cells, dtype=dtype).alias(name)  # polars may take a name such as ^x$ for a pattern


def with_inferred_type(column: pl.Series) -> pl.Series:
    """A column of text as numbers, dates or booleans, if every cell is plainly one and SQL can read it so."""
    if column.dtype != pl.String:
        return column
    words = column.str.to_lowercase()
    text = column.set(words.is_in(list(BLANK_MARKS)).fill_null(False), None)
    if not text.count():
        return column
    if text.str.contains(_NUMBER).all():
        return text.cast(pl.Float64)
    if words.filter(text.is_not_null()).is_in(list(BOOLEAN_WORDS)).all():
        return text.str.to_lowercase().replace_strict(BOOLEAN_WORDS, return_dtype=pl.Boolean)
    moments = parse_iso_dates(text, with_time=True)
    return column if moments is None else moments.alias(column.name)


def _text(cell: Any) -> str:
    return bytes(cell).hex() if isinstance(cell, bytes | bytearray | memoryview) else str(cell)
