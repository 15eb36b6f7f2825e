"""Divide a table's rows into groups by one column: by its values, its periods or its quantiles."""

import numpy as np
import polars as pl

from rulegen.errors import OptionError, TableError
from rulegen.evaluation.source_rows import source_rows
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.grouping import groups
from rulegen.language.spelling import value_text
from rulegen.limits import MAX_GROUPS
from rulegen.tables import Cells, ReadOptions, read_table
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
    if values.dtype.is_float():
        values = values.fill_nan(None)
    elif isinstance(values.dtype, pl.String | pl.Categorical | pl.Enum):
        # Pivot tables write this name for a blank, and two groups cannot share a name.
        values = pl.select(pl.when(values.cast(pl.String) != BLANK_GROUP).then(values)).to_series()
    keys, names = _keys(values, period)
    if len(names) > MAX_GROUPS:
        raise TableError(f"Column {name!r} makes {len(names):,} groups, and the limit is {MAX_GROUPS:,}.")
    places = source_rows(table)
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
    return value_text(value) if isinstance(value, float | bool) else str(value)
