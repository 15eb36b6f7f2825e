"""A table's raw cells, before they are parsed, and the layout of the file that they came from."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl

from rulegen.errors import TableError
from rulegen.interpreter.arrays import Array, Column
from rulegen.text import did_you_mean, quoted


@dataclass(frozen=True)
class Layout:
    """A file's format and header."""

    header: tuple[str, ...]  # the column names as they were typed
    header_row: int = 0  # 0 where the names are not in a row, as in Parquet and JSON
    is_typed: bool = False  # whether text is known to be text, and never a number or a date
    separator: str = ","  # also where there is none, as in a workbook
    has_bom: bool = False
    is_sheet: bool = False
    decimal: str | None = None  # the decimal mark of the first rows, if they agree on one
    notes: tuple[str, ...] = ()

    @cached_property
    def is_padded(self) -> bool:
        """If the names have spaces around them, those around the cells are padding too."""
        return bool(self.header_row) and any(name != name.strip() for name in self.header)


class LazyColumns(Mapping[str, Column]):
    """Converts each column on first use, so that unused columns cost nothing."""

    def __init__(self, names: Iterable[str], convert: Callable[[str], Column]) -> None:
        self._names, self._convert = dict.fromkeys(names), convert
        self._converted: dict[str, Column] = {}

    def __getitem__(self, name: str) -> Column:
        if name not in self._names:
            raise KeyError(name)
        if name not in self._converted:
            self._converted[name] = self._convert(name)
        return self._converted[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


@dataclass(frozen=True)
class Cells:
    """A table, or a batch of its rows. `rows` holds the row numbers for messages.

    Without a `layout` the table was in memory or in a database, and its cells are taken as they are.
    """

    name: str
    columns: Mapping[str, Column]
    rows: range | Array
    layout: Layout | None = None

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def is_typed(self) -> bool:
        return self.layout is None or self.layout.is_typed

    def series(self, name: str) -> pl.Series:
        """A column, unnamed, since polars would take a name such as `*` or `^a$` for a pattern."""
        column = self.columns[name]
        return column.alias("") if isinstance(column, pl.Series) else pl.Series(column)

    def find(self, name: str) -> str:
        """A column's name as this table spells it."""
        found = matching(name, self.columns)
        if len(found) == 1:
            return found[0]
        if found:
            raise TableError(f"{self.name}: {name!r} could be column {quoted(found, 'or')}. Rename one.")
        hint = did_you_mean(name, self.columns) or f" Its columns are {quoted(self.columns)}."
        if self.layout and self.layout.header_row and not hint.endswith("?"):
            hint += f" If row {self.layout.header_row} does not hold the names, give --header-row."
            hint = " ".join([hint, *self.layout.notes])
        raise TableError(f"{self.name} has no column {name!r}.{hint}")

    def without(self, dropped: Array) -> "Cells":
        """These cells without the rows that the mask selects."""
        if not dropped.any():
            return self
        kept = pl.Series(~dropped)
        columns = LazyColumns(list(self.columns), lambda name: self.series(name).filter(kept))
        return replace(self, columns=columns, rows=_as_array(self.rows)[~dropped])

    def among(self, whole: "Cells") -> Array | None:
        """A mask of the rows of `whole` that these cells still have, or None if they have all."""
        return None if self.height == whole.height else np.isin(_as_array(whole.rows), self.rows)

    def blanks(self, column: pl.Series) -> Array | None:
        """A mask of a column's blank cells, or None if it has none. In a file, a cell of spaces is blank."""
        if not is_text(column):
            return column.is_null().to_numpy() if column.has_nulls() else None
        column = column.cast(pl.String)
        if not column.has_nulls() and str(column.min()) >= "!":
            return None
        mask = ((column.str.strip_chars() if self.layout else column) == "").fill_null(True).to_numpy()
        return mask if mask.any() else None

    def empty_rows(self) -> Array:
        """A mask of the rows that have nothing in any cell."""
        empty = np.ones(self.height, np.bool_)
        for name in self.columns:
            blanks = self.blanks(self.series(name))
            empty &= False if blanks is None else blanks
            if not empty.any():
                break
        return empty


def is_text(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum)


def describe_values(column: pl.Series) -> str:
    """The type of a column's values, in words for a message."""
    if column.dtype == pl.Object:
        return "values of several types"
    return "fractions" if column.dtype.is_float() else f"values of type {column.dtype.base_type()}"


def concat_batches(batches: Iterable[Cells]) -> Cells:
    first, *others = every = list(batches)
    if not others:
        return first
    frame = pl.concat([pl.DataFrame(dict(each.columns)) for each in every], how="vertical_relaxed")
    rows = np.concatenate([_as_array(each.rows) for each in every])
    return replace(first, columns=frame.to_dict(), rows=rows)


def _as_array(rows: range | Array) -> Array:
    return np.arange(rows.start, rows.stop) if isinstance(rows, range) else rows


@lru_cache(20_000)
def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def matching(name: str, names: Mapping[str, Any]) -> list[str]:
    """The name itself, or else those that differ from it only in case, spaces or Unicode form."""
    if name in names:
        return [name]
    wanted = _folded(name)
    return [each for each in names if _folded(each) == wanted]
