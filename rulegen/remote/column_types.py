"""Map a driver's column types to the types that are fetched and that an export may assume."""

from typing import Any

import polars as pl

from rulegen.exporters.sql.stored import Storage
from rulegen.remote.source import Field

# By the drivers' type codes, or DuckDB's names.
_STORAGES = {
    "postgres": {
        Storage.INTEGER: "20 21 23",
        Storage.DOUBLE: "701",
        Storage.OTHER_NUMBER: "700 1700",
        Storage.TEXT: "25 1043",
        Storage.BOOLEAN: "16",
        Storage.DATE: "1082",
        Storage.TIMESTAMP: "1114 1184",
    },
    "mysql": {
        Storage.INTEGER: "1 2 3 8 9 5",  # a DOUBLE is never NaN
        Storage.OTHER_NUMBER: "4 246",
        Storage.TEXT: "15 252 253 254",
    },
    "duckdb": {
        Storage.INTEGER: "TINYINT SMALLINT INTEGER BIGINT UTINYINT USMALLINT UINTEGER UBIGINT",
        Storage.DOUBLE: "DOUBLE",
        Storage.OTHER_NUMBER: "FLOAT DECIMAL",
        Storage.TEXT: "VARCHAR",
        Storage.BOOLEAN: "BOOLEAN",
        Storage.DATE: "DATE",
        Storage.TIMESTAMP: "TIMESTAMP",
    },
}
# The infinite dates of PostgreSQL become the calendar's ends, as those of DuckDB do.
_FINITE = "CASE {0} WHEN 'infinity' THEN '9999-12-31' WHEN '-infinity' THEN '0001-01-01' ELSE {0} END"
_SPECIAL = {
    # Drivers give a float32 0.1 as 0.1, which is not what the engine compares.
    ("postgres", "700"): (pl.Float32(), "CAST({0} AS FLOAT8)"),
    ("mysql", "4"): (pl.Float32(), "CAST({0} AS DOUBLE)"),
    ("duckdb", "FLOAT"): (pl.Float32(), "{0}"),
    ("mysql", "16"): (pl.Int64(), "CAST({0} AS UNSIGNED)"),  # BIT
    ("postgres", "1082"): (None, _FINITE),
    ("postgres", "1114"): (None, _FINITE),
    # A timestamp with a zone comes as the session's clock shows it, which is what SQL there reads.
    ("postgres", "1184"): (None, _FINITE.format("CAST({0} AS TIMESTAMP)")),
    ("duckdb", "TIMESTAMP WITH TIME ZONE"): (None, "CAST({0} AS TIMESTAMP)"),
}
# PostgreSQL's other types come as its own text. The driver would make Python objects of JSON and arrays.
_POSTGRES_PLAIN = {"1042", "1083", *" ".join(_STORAGES["postgres"].values()).split()}
_DECIMALS = {"postgres": "1700", "mysql": "246"}
DECIMAL_DIGITS = 38


def field_of(dialect: str, name: str, code: Any, _shown: Any, _size: Any, digits: Any, scale: Any) -> Field:
    """The arguments after the dialect are those of a DB-API description."""
    code, _, size = str(code).partition("(")
    known = (kind for kind, codes in _STORAGES.get(dialect, {}).items() if code in codes.split())
    storage = next(known, Storage.UNKNOWN)
    if dialect == "postgres" and code not in _POSTGRES_PLAIN:
        return Field(name, pl.String(), "CASE WHEN {0} IS NOT NULL THEN CONCAT({0}) END")
    if code == "DECIMAL":
        digits, scale = map(int, size.rstrip(")[]").split(","))
    elif code != _DECIMALS.get(dialect):
        return Field(name, *_SPECIAL.get((dialect, code), (None, "{0}")), storage)
    fits = digits and 0 <= scale <= digits <= DECIMAL_DIGITS
    return Field(name, pl.Decimal(DECIMAL_DIGITS, scale) if fits else None, storage=storage)
