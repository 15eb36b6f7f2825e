"""Divide a table's rows into groups by one column: by its values, its periods or its quantiles."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rulegen.errors import OptionError, TableError
from rulegen.evaluation.counting_table import CountingTable
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.grouping import groups
from rulegen.limits import MAX_GROUPS
from rulegen.model import number_text
from rulegen.tables import Cells, ReadOptions, Table, matching, read_cells, read_table
from rulegen.text import quoted

BLANK_GROUP = "(blank)"
# Each period's length as polars names it, and how its first day is shown.
PERIODS = {
    "day": ("1d", "%Y-%m-%d"),
    "week": ("1w", "%G-W%V"),
    "month": ("1mo", "%Y-%m"),
    "quarter": ("1q", "%Y-Q%q"),
    "year": ("1y", "%Y"),
}
_FEW_PERIODS = 13
_FEW_NUMBERS, _BANDS = 24, 5


def read_needed(table: Any, names: Iterable[str | None], options: ReadOptions) -> Cells:
    """A table's cells. From a database or Spark, only those of these columns that it has."""
    if not isinstance(table, CountingTable):
        return read_cells(table, options)
    columns = dict.fromkeys(table.columns)
    present = [name for name in dict.fromkeys(names) if name and matching(name, columns)]
    return replace(read_cells(table.read_columns(present or table.columns[:1])), name=table.name)


def group_rows(
    cells: Cells, column: str, options: ReadOptions, period: str | None = None
) -> dict[str, Array]:
    """Each group's name and its places among the cells' rows, in order. Rows with no value come last.

    Dates fall into periods, by default the shortest of which there are few.
    """
    if period is not None and period not in PERIODS:
        raise OptionError(f"--period is {quoted(PERIODS, 'or')}, not {period!r}.")
    name = cells.find(column)
    table = read_table(cells, options, ignore=[each for each in cells.columns if each != name])
    if name not in table.columns:
        raise TableError(
            f"Column {name!r} has nearly a value for each row, so it does not divide them into groups."
        )
    values = pl.Series("value", table.columns[name])
    if period is not None and not isinstance(values.dtype, pl.Date | pl.Datetime):
        raise OptionError(f"--period needs dates, and column {name!r} does not hold them.")
    keys, names = _keys(values.fill_nan(None) if values.dtype.is_float() else values, period)
    if len(names) > MAX_GROUPS:
        raise TableError(f"Column {name!r} makes {len(names):,} groups, and the limit is {MAX_GROUPS:,}.")
    places = np.arange(cells.height) if table.kept_rows is None else np.flatnonzero(table.kept_rows)
    ranks = (keys.rank("dense") - 1).fill_null(len(names)).to_numpy()
    return {[*names, BLANK_GROUP][rank]: places[rows] for rank, rows in groups(ranks)}


def _keys(values: pl.Series, period: str | None) -> tuple[pl.Series, list[str]]:
    """For each row, a key that sorts as its group does, and the names of the distinct keys in that order."""
    if isinstance(values.dtype, pl.Date | pl.Datetime):
        days = values.dt.date()
        distinct = days.drop_nulls().unique()
        few = (
            name
            for name, (span, _) in PERIODS.items()
            if distinct.dt.truncate(span).n_unique() <= _FEW_PERIODS
        )
        span, form = PERIODS[period or next(few, "year")]
        starts = days.dt.truncate(span)
        return starts, starts.drop_nulls().unique().sort().dt.strftime(form).to_list()
    if values.dtype.is_numeric() and values.drop_nulls().n_unique() > _FEW_NUMBERS:
        numbers = values.cast(pl.Float64)
        edges = np.quantile(numbers.drop_nulls().to_numpy(), np.arange(1, _BANDS) / _BANDS, method="lower")
        bands = pl.Series(np.searchsorted(edges, numbers.to_numpy())).set(numbers.is_null(), None)
        within = (numbers.filter(bands == band) for band in bands.drop_nulls().unique().sort())
        return bands, [" to ".join(dict.fromkeys(map(_shown, (each.min(), each.max())))) for each in within]
    values = values.cast(pl.String) if isinstance(values.dtype, pl.Categorical) else values
    return values.to_physical(), list(map(_shown, values.drop_nulls().unique().sort()))


def _shown(value: object) -> str:
    return (
        number_text(value)
        if isinstance(value, float)
        else str(value).lower()
        if isinstance(value, bool)
        else str(value)
    )


def rows_among(places: Array, table: Table) -> Array:
    """The rows of a table that stand at these places among the cells that it was read from."""
    if table.kept_rows is None:
        return places
    return np.asarray((np.cumsum(table.kept_rows) - 1)[places[table.kept_rows[places]]])
