"""Read a data frame, array or other table in memory, without copying its numbers."""

import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from rulegen.errors import TableError
from rulegen.forks import refuse_forked_process
from rulegen.interpreter.arrays import Column
from rulegen.interpreter.cells import is_blank
from rulegen.tables.layout import refuse_duplicates
from rulegen.tables.raw import Cells, LazyColumns, categorical

NAME = "table"


def read_frame(table: Any) -> Cells:
    keys, convert, height = _describe(table)
    by_name = dict(zip(map(str, keys), keys, strict=True))
    if len(by_name) < len(keys):
        refuse_duplicates(NAME, list(map(str, keys)))
    return Cells(NAME, LazyColumns(by_name, lambda name: convert(by_name[name])), range(1, height + 1))


def _describe(table: Any) -> tuple[Sequence[Any], Callable[[Any], Column], int]:
    """A table's column keys, a function from a key to its column, and its height."""
    if isinstance(table, pl.DataFrame):
        return table.columns, table.get_column, table.height
    if isinstance(table, pl.LazyFrame):
        refuse_forked_process()
        return _describe(table.collect())
    if _is_pandas(table, "DataFrame"):
        return table.columns.tolist(), lambda key: _from_pandas(table[key]), len(table)
    if isinstance(table, np.ndarray) and table.dtype.names:
        return table.dtype.names, lambda key: _column(table[key]), len(table)
    if isinstance(table, np.ndarray) and table.ndim == 2:
        names = [f"x{at}" for at in range(table.shape[1])]
        return names, lambda key: _column(table[:, int(key[1:])]), len(table)
    if isinstance(table, Mapping):
        if not all(hasattr(each, "__len__") and not isinstance(each, str) for each in table.values()):
            raise TableError("A table maps each name to a list of cells. For one row, use predict_one.")
        heights = {len(each) for each in table.values()}
        if len(heights) > 1:
            raise TableError(f"The columns differ in length, from {min(heights)} to {max(heights)}.")
        return list(table), lambda key: _column(table[key]), max(heights, default=0)
    if isinstance(table, list | tuple) and all(isinstance(row, Mapping) for row in table):
        names = list({name: None for row in table for name in row})
        return names, lambda key: _column([row.get(key) for row in table]), len(table)
    if hasattr(table, "column_names") and hasattr(table, "num_rows"):  # Arrow's tables and batches
        return table.column_names, lambda key: _from_arrow(table[key]), table.num_rows
    if hasattr(table, "__arrow_c_stream__") and not hasattr(table, "dtype"):  # a series has one
        return _describe(pl.DataFrame(table))
    shape = f" of shape {table.shape}" if isinstance(table, np.ndarray) else ""
    raise TableError(
        f"A {type(table).__name__}{shape} is not a table. Give a path, a pandas, polars or Arrow table, "
        "a 2-D NumPy array, a dict of columns or a list of dicts."
    )


def _is_pandas(thing: Any, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(thing, getattr(sys.modules["pandas"], kind))


def _from_pandas(column: Any) -> Column:
    """Convert a pandas column by hand, since polars' own conversion needs pyarrow."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _column(column.to_numpy())
    refuse_forked_process()
    if getattr(dtype, "storage", None) == "pyarrow":
        return _from_arrow(column.array.__arrow_array__())
    if dtype.name == "category":
        codes = pl.Series(column.array.codes)
        levels = _from_pandas(dtype.categories.to_series())
        if isinstance(levels, pl.Series) and levels.dtype == pl.String:
            levels = categorical(levels, levels.to_list() if dtype.ordered else None)
        return pl.Series(levels).gather(codes.set(codes < 0, None))
    if dtype.name.startswith("period"):
        return _from_pandas(column.dt.to_timestamp())
    if dtype.kind == "M":
        return _from_pandas(column.dt.tz_localize(None))
    if dtype.kind in "iufb":
        filled = pl.Series(column.to_numpy(dtype.type, na_value=dtype.type(0)))
        return filled.set(pl.Series(column.isna().to_numpy()), None)
    return _column(np.asarray(column.array))


def _from_arrow(column: Any) -> pl.Series:
    refuse_forked_process()
    cells = pl.Series(column)
    if cells.dtype == pl.Categorical and getattr(column.type, "ordered", False):
        chunks = getattr(column, "chunks", [column])
        return categorical(cells, [level for chunk in chunks for level in chunk.dictionary.to_pylist()])
    return cells


def _column(cells: Any) -> Column:
    if isinstance(cells, pl.Series):
        return cells
    if _is_pandas(cells, "Series"):
        return _from_pandas(cells)
    if isinstance(cells, np.ma.MaskedArray):
        return _from_objects(cells.tolist())
    if isinstance(cells, np.ndarray) and cells.ndim == 1 and cells.dtype.kind in "iufbUMm":
        if cells.dtype.kind in "Mm":
            return pl.Series(cells.astype(f"{cells.dtype.kind}8[us]"))
        return cells if cells.dtype.kind in "iuf" else pl.Series(cells)
    return _from_objects(cells.tolist() if isinstance(cells, np.ndarray) else list(cells))


def _from_objects(cells: list[Any]) -> pl.Series:
    """A typed column if the cells share a type. Mixed cells stay objects, to be parsed one by one."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds != {str}:
        cells = [None if type(cell) is not str and is_blank(cell) else _plain(cell) for cell in cells]
        kinds = set(map(type, cells)) - {type(None)}
    if len(kinds) == 1 and _is_pandas(next(cell for cell in cells if cell is not None), "Interval"):
        texts = {interval: str(interval) for interval in sorted(set(cells) - {None})}
        return categorical(pl.Series(map(texts.get, cells), dtype=pl.String), list(texts.values()))
    try:
        if len(kinds) <= 1 or kinds == {int, float}:
            return pl.Series(cells, dtype=pl.Float64 if float in kinds else None)
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        pass
    return pl.Series(cells, dtype=pl.Object)


def _plain(cell: Any) -> Any:
    if isinstance(cell, datetime):
        return cell.replace(tzinfo=None)  # the time as it is written, where polars would move it to UTC
    return cell.item() if isinstance(cell, np.number | np.bool_ | np.str_) else cell
