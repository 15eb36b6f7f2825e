"""Load a table into SQLite or DuckDB, in memory, with the types that the engine's own loader would give."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import polars as pl

from rulegen.exporters.engine_io import raise_if_interrupted, scratch_file
from rulegen.exporters.running import RawTable
from rulegen.exporters.sql.quoting import plain_name

TABLE, ROW = "cases", "rg__row"
_SNIFFING = """READ_CSV(?, header = TRUE, delim = ',', quote = '"', escape = '"', sample_size = -1)"""


@contextmanager
def sqlite_with(table: RawTable) -> Iterator[Any]:
    """`.import` keeps a text file's cells as text, and a blank as empty text."""
    numbers, *columns = _columns(table)
    stored = (column.fill_null("") if table.is_text else _for_sqlite(column) for column in columns)
    names = [ROW, *(plain_name(name) + " TEXT" * table.is_text for name in table.names.values())]
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE {TABLE} ({', '.join(names)})")
        rows = pl.DataFrame([numbers, *stored]).iter_rows()
        connection.executemany(f"INSERT INTO {TABLE} VALUES ({', '.join('?' * len(names))})", rows)
        yield connection


@contextmanager
def duckdb_with(table: RawTable) -> Iterator[Any]:
    """A text file goes through the sniffer, which takes yes and no for booleans and 1.50 for a number."""
    import duckdb

    frame, names = pl.DataFrame(_columns(table)), [ROW, *map(plain_name, table.names.values())]
    listed = ", ".join(f"{own} AS {name}" for own, name in zip(frame.columns, names, strict=True))
    write = frame.write_csv if table.is_text else frame.write_parquet
    loader = _SNIFFING if table.is_text else "READ_PARQUET(?)"
    with duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""}) as connection:
        connection.execute("SET enable_progress_bar = FALSE")
        with scratch_file(TABLE) as path:
            with path.open("wb") as stream:
                write(stream)
            try:
                connection.execute(f"CREATE TABLE {TABLE} AS SELECT {listed} FROM {loader}", [str(path)])
            except RuntimeError as error:
                raise_if_interrupted(error)
                raise
        yield connection


def _for_sqlite(column: pl.Series) -> pl.Series:
    """SQLite holds only 64-bit numbers and text."""
    kind = column.dtype
    if kind.is_float() or (kind.is_integer() and kind not in (pl.UInt64, pl.Int128)) or kind == pl.Boolean:
        return column
    text = column.dt.to_string() if kind.is_temporal() else column.cast(pl.String)
    return text.cast(pl.Float64) if kind.is_numeric() else text


def _columns(table: RawTable) -> list[pl.Series]:
    """The rows' numbers, and then the columns under plain names. Values of several types become text."""
    columns = [pl.int_range(table.height, eager=True)]
    for column in table.columns.values():
        if column.dtype == pl.Object:
            column = pl.Series([None if cell is None else str(cell) for cell in column], dtype=pl.String)
        columns.append(column)
    return [column.alias(f"c{at}") for at, column in enumerate(columns)]
