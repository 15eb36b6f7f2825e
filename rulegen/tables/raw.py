"""A table's raw cells, before they are parsed, and the layout of the file that they came from."""

import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from rulegen.errors import TableError
from rulegen.forks import refuse_forked_process
from rulegen.interpreter.arrays import Array, Column
from rulegen.text import did_you_mean, quoted, shell_quoted

_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)


@dataclass(frozen=True)
class Layout:
    """A file's format and header."""

    header: tuple[str, ...]  # the column names as they were typed
    header_row: int = 0  # 0 if no row holds the names
    first_row: int = 0  # of the data; 0 unless the file is delimited text or a sheet
    header_is_data: bool = False  # whether the header looks like a row of data
    is_typed: bool = False  # whether text is known to be text, and never a number or a date
    is_sheet: bool = False
    is_json: bool = False
    is_padded: bool = False  # whether spaces around the cells are only layout
    separator: str = ","  # also where there is none, as in a workbook
    has_bom: bool = False
    decimal: str | None = None  # the decimal mark of the first rows, if they agree on one
    quoted_columns: Collection[str] = ()  # in these a bare NA is a blank, as R writes it
    percent_columns: Collection[str] = ()  # in which a sheet stores 0.95, and the cell has become 95%
    hides_percent: bool = False  # whether a cell that shows 95% arrives as a plain 0.95
    unsaved_formulas: Mapping[str, int] = field(default_factory=dict)  # by column, the first such row
    notes: tuple[str, ...] = ()

    @property
    def header_hint(self) -> str:
        if self.header_is_data:
            return (
                f"Row {self.header_row} looks like data, not column names. Give --no-header to call the "
                f"columns x0, x1 and so on, or --header-row {self.header_row} if it does hold the names."
            )
        if len(self.header) == 1 and " " in self.header[0].strip() and not self.is_sheet:
            return "If spaces separate its cells, give --separator space."
        return f"If row {self.header_row} does not hold the names, give --header-row or --no-header."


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
    lines: pl.Series | None = None  # each row as it stands in the file, where that is known
    numbers: Mapping[str, pl.Series] = field(default_factory=dict)  # columns whose text is all plain numbers

    @property
    def height(self) -> int:
        return len(self.rows)

    @property
    def is_typed(self) -> bool:
        return self.layout is None or self.layout.is_typed

    def series(self, name: str) -> pl.Series:
        """A column, unnamed, since polars would take a name such as `*` or `^a$` for a pattern."""
        refuse_forked_process()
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
        if self.layout and self.layout.header_row and (self.layout.header_is_data or hint[-1] != "?"):
            hint = " ".join([hint, self.layout.header_hint, *self.layout.notes])
        raise TableError(f"{self.name} has no column {name!r}.{hint}")

    def find_all(self, names: Iterable[str]) -> set[str]:
        """Commas separate several names, unless a column has that very name."""
        lists = ([name] if matching(name, self.columns) else name.split(",") for name in names)
        return {self.find(name) for each in lists for name in each}

    def without(self, dropped: Array) -> "Cells":
        """These cells without the rows that the mask selects."""
        if not dropped.any():
            return self
        kept = pl.Series(~dropped)
        columns = LazyColumns(list(self.columns), lambda name: self.series(name).filter(kept))
        lines = None if self.lines is None else self.lines.filter(kept)
        numbers = {name: column.filter(kept) for name, column in self.numbers.items()}
        return replace(
            self, columns=columns, rows=_as_array(self.rows)[~dropped], lines=lines, numbers=numbers
        )

    def last_row(self) -> dict[str, Any]:
        return {
            name: (self.numbers[name] if name in self.numbers else self.series(name))[-1]
            for name in self.columns
        }

    def among(self, whole: "Cells") -> Array | None:
        """A mask of the rows of `whole` that these cells still have, or None if they have all."""
        return None if self.height == whole.height else np.isin(_as_array(whole.rows), self.rows)

    def blanks(self, column: pl.Series) -> Array | None:
        """A mask of a column's blank cells, or None if it has none. In a file, a cell of spaces is blank."""
        if not is_text(column):
            return column.is_null().to_numpy() if column.has_nulls() else None
        column = column.cast(pl.String)
        if not column.has_nulls() and not (column < "!").any():
            return None
        mask = ((column.str.strip_chars() if self.layout else column) == "").fill_null(True).to_numpy()
        return mask if mask.any() else None

    def empty_rows(self) -> Array:
        """A mask of the rows that have nothing in any cell."""
        empty = np.ones(self.height, np.bool_)
        for column in self.numbers.values():
            empty &= column.is_null().to_numpy() if column.has_nulls() else False
            if not empty.any():
                return empty
        for name in sorted(self.columns, key=self.numbers.__contains__):
            blanks = self.blanks(self.series(name))
            empty &= False if blanks is None else blanks
            if not empty.any():
                break
        return empty


def is_text(column: pl.Series) -> bool:
    return isinstance(column.dtype, _TEXT_TYPES)


def describe_values(column: pl.Series) -> str:
    """The type of a column's values, in words for a message."""
    if column.dtype == pl.Object:
        return "values of several types"
    return "fractions" if column.dtype.is_float() else f"values of type {column.dtype.base_type()}"


def missing_hint(words: Sequence[str]) -> str:
    """A sentence to append to a message, with options that can be pasted. Nothing if they cannot."""
    marks = list(dict.fromkeys(word.strip() for word in words))
    if len(marks) > 8 or not all(len(mark) <= 200 and mark.isprintable() for mark in marks):
        return ""
    options = " ".join(f"--missing {shell_quoted(mark)}" for mark in marks)
    return f" If {'these are blanks' if marks[1:] else 'it is a blank'}, give {options}."


def categorical(text: pl.Series, order: Sequence[str] | None) -> pl.Series:
    """An Enum column has an order, and a Categorical one has none."""
    return text.cast(pl.Enum([*dict.fromkeys(order)]) if order else pl.Categorical(pl.Categories.random()))


def narrowed(column: pl.Series) -> pl.Series:
    """Whole numbers as integers, from a format that stores every number as a float."""
    if column.dtype != pl.Float64:
        return column
    whole = column.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(column).all() else column


def numbered(name: str, frames: Iterable[pl.DataFrame], layout: Layout | None = None) -> Iterator[Cells]:
    first_row = 1
    for frame in frames:
        yield Cells(name, frame.to_dict(), range(first_row, first_row + frame.height), layout)
        first_row += frame.height


def concat_batches(batches: Iterable[Cells]) -> Cells:
    *others, last = every = list(batches)
    if not others:
        return last
    rows: range | Array = (
        range(int(every[0].rows[0]), int(last.rows[-1]) + 1) if every[0].height and last.height else range(0)
    )
    if len(rows) != sum(each.height for each in every):
        rows = np.concatenate([_as_array(each.rows) for each in every])

    def column(name: str) -> pl.Series:
        frames = [each.series(name).to_frame() for each in every]
        return pl.concat(frames, how="vertical_relaxed").to_series()

    plain = (name for name in last.numbers if all(name in each.numbers for each in others))
    numbers = {name: pl.concat(each.numbers[name] for each in every).alias("") for name in plain}
    columns = LazyColumns(last.columns, column) if numbers else {name: column(name) for name in last.columns}
    return replace(
        last, columns=columns, rows=rows, lines=None, numbers=numbers
    )  # its layout has all the notes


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
