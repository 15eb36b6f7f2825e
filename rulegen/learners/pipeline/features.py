"""Turn a table's columns into the features that learners search."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
import polars as pl

from rulegen.errors import TableError
from rulegen.interpreter.arrays import Column
from rulegen.interpreter.binding import bind_column, bind_text
from rulegen.interpreter.cells import read_date
from rulegen.interpreter.inputs import CellReader
from rulegen.interpreter.numbering import as_number
from rulegen.learners.common.problem import LONG_ROWS, NO_LEVEL, Array, Feature, LongFeature, whole_category
from rulegen.model import Type
from rulegen.tables import Table

_TWO_WORDS = re.compile(r"\w\w\W+\w")
# For each temporal dtype: its type, and its ticks in a day or a second.
_TEMPORAL: dict[type, tuple[Type, int]] = {
    pl.Date: (Type.DATE, 1), pl.Datetime: (Type.DATETIME, 10**3), pl.Time: (Type.TIME, 10**9)
}  # fmt: skip


def feature_of(table: Table, name: str, categorical: bool = False) -> Feature:
    """`categorical` says that numbers are codes and not amounts."""
    if name in table.coded:
        codes, levels = table.coded[name]
        days = None if categorical else _days(levels)
        if days is not None:
            return Feature(name, Type.DATE, days[codes])
        facts = table.facts[name]
        order = tuple(each for each in facts.order if each not in facts.missing)
        return Feature(name, Type.TEXT, codes, levels, order if len(order) > 1 else (), facts.exact)
    column = cast(pl.Series, table.columns[name])
    kind = type(column.dtype)
    if kind in _TEMPORAL:
        return _ordered(name, _TEMPORAL[kind][0], column.to_physical() // _TEMPORAL[kind][1])
    if kind is pl.Boolean:
        return Feature(name, Type.BOOLEAN, column.cast(pl.Int8).fill_null(NO_LEVEL).to_numpy(), (False, True))
    category = whole_category(name, column.to_numpy()) if categorical else None
    return category or _ordered(name, Type.NUMBER, column)


def _days(levels: Sequence[str]) -> Array | None:
    """The day of each text and then NaN, if all are ISO dates. Frames often hold their dates as text."""
    if not levels or levels[0][4:5] != "-":
        return None
    try:
        dates = [*map(read_date, levels), None]
    except ValueError:
        return None
    return np.array([np.nan if each is None else as_number(each) for each in dates], np.float32)


def _ordered(name: str, kind: Type, cells: pl.Series) -> Feature:
    return (
        LongFeature(name, kind, cells) if len(cells) >= LONG_ROWS else Feature(name, kind, cells.to_numpy())
    )


def declared_feature(read: CellReader, column: Column) -> Feature:
    """A column as the rules that declare it would read it."""
    declared, name = read.declared, read.declared.name
    if declared.type in (Type.TEXT, Type.CATEGORY):
        texts = bind_text(read, column)
        codes = (texts.rank("dense").cast(pl.Int32) - 1).fill_null(NO_LEVEL).to_numpy()
        return Feature(
            name,
            Type.TEXT,
            codes,
            tuple(texts.drop_nulls().unique().sort()),
            declared.known if declared.ordered else (),
        )
    numbers = bind_column(declared, column, None)
    if declared.type is Type.BOOLEAN:
        return Feature(
            name, Type.BOOLEAN, np.nan_to_num(numbers, nan=NO_LEVEL).astype(np.int8), (False, True)
        )
    if declared.type is not Type.INTEGER:
        return Feature(name, declared.type, numbers)
    if feature := whole_category(name, numbers):
        return feature
    raise TableError(f"The rules declare {name!r} a category of integers, but it holds other numbers.")


def with_words(feature: Feature) -> Feature:
    """Mark text for a search of its words, if some value has several."""
    is_text = feature.type is Type.TEXT and not feature.order
    return (
        replace(feature, has_words=True)
        if is_text and any(map(_TWO_WORDS.search, map(str, feature.levels)))
        else feature
    )


def without_absent_levels(feature: Feature) -> Feature:
    """The feature as it would be had the table held only its rows."""
    if feature.is_ordered or feature.type is Type.BOOLEAN:
        return feature
    codes, present = renumbered(feature.values, len(feature.levels))
    return replace(feature, values=codes, levels=tuple(feature.levels[at] for at in present))


def renumbered(codes: Array, size: int) -> tuple[Array, list[int]]:
    """Close the gaps that absent codes leave in range(size). Also gives the old code of each new one."""
    occurs = np.zeros(size + 1, np.bool_)
    occurs[codes] = True
    present = np.flatnonzero(occurs[:size])
    lookup = np.full(size + 1, NO_LEVEL, np.int32)
    lookup[present] = np.arange(len(present))
    return lookup[codes], present.tolist()
