"""A table or a query in a database."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any

import polars as pl

from rulegen.errors import OptionError
from rulegen.exporters.sql.dialects import DIALECTS
from rulegen.exporters.sql.stored import Storage
from rulegen.exporters.sql.syntax import Syntax, name_parts
from rulegen.model import Program
from rulegen.remote.column_types import DECIMAL_DIGITS, field_of
from rulegen.remote.connections import Connector
from rulegen.remote.fetching import dtype_of
from rulegen.remote.source import Field, Rows
from rulegen.remote.table import Remote

_SQLITE_KINDS = {"integer": 0, "real": 0.0, "text": "", "blob": b"", "null": None}
_TOKENS = re.compile(r"""--.*|/\*[\s\S]*?\*/|'[^']*'|"[^"]*"|\[[^\]]*\]|[()]|\w+""")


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
        self.dialect = self._connector.dialect
        self.path = self._connector.path  # its file, if it is one, which no output may replace
        self.syntax = Syntax(DIALECTS[self.dialect])
        self._with, self._query = "", query and re.sub(r";[;\s]*(--[^\n']*\s*)*\Z", "", query.strip())
        if self._query and self.dialect == "sqlserver":
            self._with, self._query = for_derived_table(self._query)
        self.name = "query" if table is None else ".".join(name_parts(table))
        self.source = f"(\n{self._query}\n)" if table is None else self.syntax.path(table)

    def __repr__(self) -> str:
        return f"<Database {self.name} in {self.syntax.dialect.title}>"

    def rows(self, sql: str, bounded: bool = False) -> Rows:
        with self._connector.executing(self._with + sql) as (_, cursor):
            while rows := cursor.fetchmany(1_000):
                yield from rows

    def describe(self, source: str) -> list[Field]:
        no_rows = f"{self._with}SELECT * FROM {source} AS t WHERE 1 = 0"
        with self._connector.executing(no_rows) as (columns, _):
            return [field_of(self.dialect, *tuple(column)[:6]) for column in columns]

    def everything(self) -> str:
        if self._query is None:
            return super().everything()
        if all(field.form == "{0}" for field in self.fields.values()):
            return self._query
        # MariaDB drops the ORDER BY of a subquery that has no LIMIT.
        limit = "" if re.search(r"(?i)\b(limit|fetch)\b", self._query) else f"LIMIT {2**63 - 1}"
        return f"SELECT {self.selecting(self.columns)} FROM (\n{self._query}\n{limit}) AS t"

    def storages(self, names: Collection[str]) -> dict[str, Storage]:
        """SQLite does not enforce a declared type, so there the types of the cells are used."""
        if not self.syntax.dialect.loosely_typed:
            return super().storages(names)
        return {name: _sqlite_storage(kinds - {"null"}) for name, kinds in self._sqlite_kinds(names).items()}

    def dtypes(self, first: dict[str, Sequence[Any]]) -> list[pl.DataType]:
        if self.syntax.dialect.loosely_typed:
            examples = (
                [_SQLITE_KINDS[kind] for kind in kinds] for kinds in self._sqlite_kinds(first).values()
            )
            return [dtype_of(cells) or pl.String() for cells in examples]
        plain = [name for name in first if self.dialect == "postgres" and self._is_plain_numeric(name)]
        exact = dict(zip(plain, self._decimal_types(plain), strict=True))
        return [exact.get(name, dtype) for name, dtype in zip(first, super().dtypes(first), strict=True)]

    def _is_plain_numeric(self, name: str) -> bool:
        return self.fields[name].storage is Storage.OTHER_NUMBER and self.fields[name].dtype is None

    def _decimal_types(self, names: Sequence[str]) -> list[pl.DataType]:
        """A NUMERIC of no stated size gets one that holds all its cells, and floats only if there is none."""
        sizes = ", ".join(f"MAX(SCALE({c})), MAX(ABS(NULLIF({c}, 'NaN')))" for c in map(self.column, names))
        [found] = self.rows(f"SELECT {sizes} FROM {self.source} AS t") if names else [()]
        return [
            pl.Decimal(DECIMAL_DIGITS, scale or 0)
            if (largest or 0) < Decimal(10) ** (DECIMAL_DIGITS - (scale or 0))
            and (scale or 0) <= DECIMAL_DIGITS
            else pl.Float64()
            for scale, largest in zip(found[::2], found[1::2], strict=True)
        ]

    def _sqlite_kinds(self, names: Collection[str]) -> dict[str, set[str]]:
        kinds = ", ".join(f"GROUP_CONCAT(DISTINCT TYPEOF({self.column(name)}))" for name in names)
        [found] = self.rows(f"SELECT {kinds} FROM {self.source} AS t") if names else [()]
        return {name: set((each or "null").split(",")) for name, each in zip(names, found, strict=True)}


def _sqlite_storage(kinds: set[str]) -> Storage:
    if kinds and kinds <= {"integer", "real"}:
        return Storage.INTEGER  # SQLite's floats are never NaN
    return Storage.TEXT if kinds == {"text"} else Storage.UNKNOWN


def export_options(url: Any, program: Program, options: dict[str, Any]) -> dict[str, Any]:
    """The options of an export to SQL, with the dialect and the columns of its table in this database."""
    if options.get("table") is None:
        raise OptionError("--db reads the types of a table's columns. Name the table with --table.")
    table, dialect = Database(url, options["table"]), options.get("dialect")
    if dialect not in (None, "standard", table.dialect):
        raise OptionError(
            f"--db names a database of {table.syntax.dialect.title}, so leave out --dialect {dialect}."
        )
    needed = program.needed_by(program.chosen(options.get("decision")))
    return options | {"dialect": dialect or table.dialect, "stored": table.stored_columns(needed)}


def for_derived_table(query: str) -> tuple[str, str]:
    """For SQL Server, where WITH must lead the whole statement, and an inner ORDER BY needs an OFFSET."""
    depth, words = 0, dict[str, int]()
    for token in _TOKENS.finditer(query):
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth:
            words.setdefault(token[0].upper(), token.start())
    start = words.get("SELECT", 0)
    needs_offset = "ORDER" in words and not words.keys() & {"TOP", "OFFSET"}
    return query[:start], query[start:] + "\nOFFSET 0 ROWS" * needs_offset
