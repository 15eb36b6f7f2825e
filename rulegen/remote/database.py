"""A table or a query in a database."""

import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from rulegen.errors import OptionError
from rulegen.exporters.sql.dialects import DIALECTS
from rulegen.exporters.sql.syntax import Syntax, name_parts
from rulegen.remote.connections import Connector
from rulegen.remote.fetching import dtype_of
from rulegen.remote.table import Field, Remote, Rows

# By the drivers' type codes. They give a float32 0.1 as 0.1, which is not what the engine compares.
_SPECIAL = {
    ("postgres", "700"): (pl.Float32(), "CAST({0} AS FLOAT8)"),
    ("mysql", "4"): (pl.Float32(), "CAST({0} AS DOUBLE)"),
    ("mysql", "16"): (pl.Int64(), "CAST({0} AS UNSIGNED)"),  # BIT
    ("duckdb", "FLOAT"): (pl.Float32(), "{0}"),
    ("duckdb", "TIMESTAMP WITH TIME ZONE"): (None, "CAST({0} AS TIMESTAMP)"),
}
# PostgreSQL's other types come as its own text. The driver would make Python objects of JSON and arrays.
_POSTGRES_PLAIN = {"16", "20", "21", "23", "25", "700", "701", "1042", "1043", "1082", "1114", "1184", "1700"}
_DECIMALS = {"postgres": "1700", "mysql": "246"}
_SQLITE_KINDS = {"integer": 0, "real": 0.0, "text": "", "blob": b"", "null": None}


class Database(Remote):
    """A table, a view or a query at a SQLAlchemy URL, to pass in place of any table. It is only read.

    >>> rulegen.learn(rulegen.Database("postgresql://ann@host/bank", table="loans"), target="status")
    """

    def __init__(self, url: Any, table: str | None = None, query: str | None = None) -> None:
        if (table is None) == (query is None):
            raise OptionError("A database takes either --table NAME or --query SQL.")
        if table is not None and "://" in table:  # not repeated, for it may hold a password
            raise OptionError("--table takes a table's name. The URL goes with --db.")
        self._connector = Connector(url)
        self.path = self._connector.path  # its file, if it is one, which no output may replace
        self.syntax = Syntax(DIALECTS[self._connector.dialect])
        self._query = query and re.sub(r";[;\s]*(--[^\n']*\s*)*\Z", "", query.strip())
        self.name = "query" if table is None else ".".join(name_parts(table))
        self.source = f"(\n{self._query}\n)" if table is None else self.syntax.path(table)

    def __repr__(self) -> str:
        return f"<Database {self.name} in {self.syntax.dialect.title}>"

    def rows(self, sql: str, bounded: bool = False) -> Rows:
        with self._connector.executing(sql) as (_, cursor):
            while rows := cursor.fetchmany(10_000):
                yield from rows

    def describe(self) -> list[Field]:
        with self._connector.executing(f"SELECT * FROM {self.source} AS t WHERE 1 = 0") as (columns, _):
            return [self._field(*tuple(column)[:6]) for column in columns]

    def everything(self) -> str:
        if self._query is None:
            return super().everything()
        if all(field.form == "{0}" for field in self.fields.values()):
            return self._query
        # MariaDB drops the ORDER BY of a subquery that has no LIMIT.
        limit = "" if re.search(r"(?i)\b(limit|fetch)\b", self._query) else f"LIMIT {2**63 - 1}"
        return f"SELECT {self.all_fetched} FROM (\n{self._query}\n{limit}) AS t"

    def dtypes(self, first: Sequence[Sequence[Any]]) -> list[pl.DataType]:
        if not self.syntax.dialect.loosely_typed:
            return super().dtypes(first)
        kinds = ", ".join(f"GROUP_CONCAT(DISTINCT TYPEOF({self.column(name)}))" for name in self.fields)
        [found] = self.rows(f"SELECT {kinds} FROM {self.source} AS t")
        examples = ([_SQLITE_KINDS[kind] for kind in (each or "null").split(",")] for each in found)
        return [dtype_of(cells) or pl.String() for cells in examples]

    def _field(self, name: str, code: Any, _shown: Any, _size: Any, digits: Any, scale: Any) -> Field:
        dialect, code = self._connector.dialect, str(code)
        if dialect == "postgres" and code not in _POSTGRES_PLAIN:
            return Field(name, pl.String(), "CASE WHEN {0} IS NOT NULL THEN CONCAT({0}) END")
        if code.startswith("DECIMAL("):
            digits, scale = map(int, code.strip("DECIMAL()").split(","))
        elif code != _DECIMALS.get(dialect):
            return Field(name, *_SPECIAL.get((dialect, code), ()))
        return Field(name, pl.Decimal(38, scale) if digits and 0 <= scale <= digits <= 38 else None)
