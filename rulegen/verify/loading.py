"""Put rows into a scratch SQLite or DuckDB file, to run an export on them."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import polars as pl

from rulegen.exporters.sql.quoting import plain_name
from rulegen.remote.database import Database


@contextmanager
def loaded(dialect: str, frame: pl.DataFrame) -> Iterator[Database]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "scratch.db")
        (_load_sqlite if dialect == "sqlite" else _load_duckdb)(path, frame)
        yield Database(f"{dialect}:///{quote(path.as_posix())}", "cases")


def _load_sqlite(path: Path, frame: pl.DataFrame) -> None:
    columns = (column.cast(pl.String) if column.dtype == pl.Date else column for column in frame)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"CREATE TABLE cases ({', '.join(map(plain_name, frame.columns))})")
        places = ", ".join("?" * frame.width)
        connection.executemany(
            f"INSERT INTO cases VALUES ({places})", pl.DataFrame(list(columns)).iter_rows()
        )


def _load_duckdb(path: Path, frame: pl.DataFrame) -> None:
    import duckdb

    rows = path.with_suffix(".parquet")
    frame.write_parquet(rows, compression="uncompressed", statistics=False)
    with duckdb.connect(path, config={"autoinstall_known_extensions": False}) as connection:
        connection.execute("CREATE TABLE cases AS FROM READ_PARQUET(?)", [str(rows)])
