"""Load a table into SQLite or DuckDB, in memory, with the types that the engine's own loader would give."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import polars as pl

from rulegen.exporters.running import RawTable, scratch_file
from rulegen.exporters.sql.quoting import plain_name

TABLE, ROW = "cases", "rg__row"


@contextmanager
def sqlite_with(table: RawTable) -> Iterator[Any]:
    """`.import` keeps a text file's cells as text, and a blank as empty text."""

    def stored(column: pl.Series) -> pl.Series:
        if table.is_text:
            return column.fill_null("")
        if column.dtype.is_decimal():
            return column.cast(pl.String).cast(pl.Float64)
        is_plain = column.dtype.is_float() or column.dtype.is_signed_integer() or column.dtype == pl.Boolean
        return (
            column
            if is_plain
            else column.dt.to_string()
            if column.dtype.is_temporal()
            else column.cast(pl.String)
        )

    columns = _columns(table)
    with closing(sqlite3.connect(":memory:")) as connection:
        kind = " TEXT" if table.is_text else ""
        names = [ROW, *(plain_name(each.name) + kind for each in table.columns.values())]
        connection.execute(f"CREATE TABLE {TABLE} ({', '.join(names)})")
        rows = pl.DataFrame([columns[0], *map(stored, columns[1:])]).iter_rows()
        connection.executemany(f"INSERT INTO {TABLE} VALUES ({', '.join('?' * len(names))})", rows)
        yield connection


@contextmanager
def duckdb_with(table: RawTable) -> Iterator[Any]:
    """A text file goes through the sniffer, which takes yes and no for booleans and 01 for a number."""
    import duckdb

    frame, settings = (
        pl.DataFrame(_columns(table)),
        {"autoinstall_known_extensions": False, "temp_directory": ""},
    )
    names = [ROW, *(plain_name(each.name) for each in table.columns.values())]
    listed = ", ".join(f"{own} AS {name}" for own, name in zip(frame.columns, names, strict=True))
    with duckdb.connect(config=settings) as connection:  # type: ignore[arg-type]
        connection.execute("SET enable_progress_bar = FALSE")
        with scratch_file(TABLE) as path:
            with path.open("wb") as stream:
                frame.write_csv(stream) if table.is_text else frame.write_parquet(
                    stream, compression="uncompressed"
                )
            sniffing = (
                "READ_CSV(?, header = TRUE, delim = ',', quote = '\"', escape = '\"', sample_size = -1)"
            )
            loader = sniffing if table.is_text else "READ_PARQUET(?)"
            connection.execute(f"CREATE TABLE {TABLE} AS SELECT {listed} FROM {loader}", [str(path)])
        yield connection


def _columns(table: RawTable) -> list[pl.Series]:
    """The rows' numbers, and then the columns under plain names. Values of several types become text."""
    columns = [pl.int_range(table.height, eager=True)]
    for column in table.columns.values():
        if column.dtype == pl.Object:
            column = pl.Series([None if cell is None else str(cell) for cell in column], dtype=pl.String)
        columns.append(column)
    return [column.alias(f"c{at}") for at, column in enumerate(columns)]
