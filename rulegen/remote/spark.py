"""Run rules on a Spark DataFrame, as Spark's own expressions. Nothing here imports Spark."""

from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager
from typing import Any

import polars as pl

from rulegen.errors import TableError
from rulegen.exporters.engine_io import engine_error
from rulegen.exporters.lowering.program import LoweredProgram
from rulegen.exporters.sql import added_columns
from rulegen.exporters.sql.dialects import DIALECTS
from rulegen.exporters.sql.statements import SqlWriter
from rulegen.exporters.sql.stored import NUMBERS, Storage
from rulegen.exporters.sql.syntax import Syntax
from rulegen.interpreter.cells import loaded_as
from rulegen.language.scope import DESCRIPTIONS
from rulegen.model import Program, Type
from rulegen.remote.column_types import DECIMAL_DIGITS
from rulegen.remote.source import Field, Rows
from rulegen.remote.table import Remote

_STORAGES = {
    **dict.fromkeys(("byte", "short", "integer", "long"), Storage.INTEGER),
    **dict.fromkeys(("float", "decimal"), Storage.OTHER_NUMBER),
    **dict.fromkeys(("string", "varchar", "char"), Storage.TEXT),
    **dict.fromkeys(("timestamp", "timestamp_ntz"), Storage.TIMESTAMP),
    "double": Storage.DOUBLE,
    "boolean": Storage.BOOLEAN,
    "date": Storage.DATE,
}
_MOMENTS = {Storage.DATE, Storage.TIMESTAMP}
# The column types that each type of input can be read from, besides text.
_READABLE: dict[Type, Set[Storage]] = {
    Type.NUMBER: NUMBERS,
    Type.INTEGER: NUMBERS,
    Type.BOOLEAN: {Storage.BOOLEAN, *NUMBERS},
    Type.DATE: _MOMENTS,
    Type.DATETIME: _MOMENTS,
    Type.TIME: {Storage.TIMESTAMP},
}


def is_spark(source: Any) -> bool:
    return any(
        kind.__module__.startswith("pyspark.sql") and kind.__name__ == "DataFrame"
        for kind in type(source).__mro__
    )


def as_remote(source: Any) -> Remote | None:
    """A database as it is, a Spark DataFrame as a table that is read where it lives, or else nothing."""
    return SparkTable(source) if is_spark(source) else source if isinstance(source, Remote) else None


def predict(
    program: Program,
    frame: Any,
    *,
    decision: str | Iterable[str] | None = None,
    proba: bool = False,
    prefix: str = "",
    exact_text: bool = False,
) -> Any:
    """The DataFrame with the columns that `run` adds. No job runs."""
    answers, table = program.chosen(decision), SparkTable(frame)
    program = (program.with_exact_text() if exact_text else program).needed_by(answers)
    table.require_types(program)
    writer = SqlWriter(LoweredProgram(program), table.syntax, table.stored_columns(program))
    return table.query(writer.select(table.source, added_columns(writer, answers, proba, prefix=prefix)))


class SparkTable(Remote):
    name = "Spark DataFrame"
    syntax = Syntax(DIALECTS["spark"])
    source = "\0"  # a placeholder for the DataFrame, since generated SQL never holds a NUL

    def __init__(self, frame: Any) -> None:
        self.frame = frame

    def query(self, sql: str) -> Any:
        text = sql.replace("{", "{{").replace("}", "}}").replace(self.source, "{frame}")
        with _as_table_errors():
            # Spark drops the view that it makes of a DataFrame, which would uncache the user's own.
            return self.frame.sparkSession.sql(text, frame=self.frame.where("TRUE"))

    def rows(self, sql: str, bounded: bool = False) -> Rows:
        with _as_table_errors():
            # The iterator runs one partition at a time, and so leaves a cluster idle.
            yield from self.query(sql).collect() if bounded else self.query(sql).toLocalIterator()

    def describe(self, source: str) -> list[Field]:
        frame = self.frame if source == self.source else self.query(f"SELECT * FROM {source} AS t")
        return [_field(each.name, each.dataType) for each in frame.schema.fields]

    def require_types(self, program: Program) -> None:
        for name, declared in program.inputs.items():
            column = self.find(name)
            storage, stored = self.fields[column].storage, self.frame.schema[column].dataType
            readable = _READABLE.get(declared.type) or _loadable(program.named_values[name])
            is_any = storage is Storage.TEXT or declared.type is Type.CATEGORY or stored.typeName() == "void"
            if not is_any and storage not in readable:
                found, wanted = stored.simpleString(), DESCRIPTIONS[declared.type]
                raise TableError(f"Column {name!r} holds {found}, but the rules test it as {wanted}.")


def _loadable(values: Iterable[str]) -> set[Storage]:
    """The types that a loader may have given to a column of these texts."""
    kinds = {typed[0] for typed in map(loaded_as, values) if typed} if values else {float}
    return set().union(
        *({Storage.BOOLEAN} if x is bool else NUMBERS if x is float else _MOMENTS for x in kinds)
    )


def _field(name: str, kind: Any) -> Field:
    storage = _STORAGES.get(kind.typeName(), Storage.UNKNOWN)
    match kind.typeName():
        case "float":
            return Field(name, pl.Float32(), storage=storage)
        case "decimal":
            return Field(name, pl.Decimal(DECIMAL_DIGITS, kind.scale), storage=storage)
        case "timestamp":  # Python would move it from the session's time zone into its own
            return Field(name, form="CAST({0} AS TIMESTAMP_NTZ)", storage=storage)
        case own if "interval" in own:  # Python has no type for some of these
            return Field(name, pl.String(), "CAST({0} AS STRING)")
    return Field(name, storage=storage)


@contextmanager
def _as_table_errors() -> Iterator[None]:
    from pyspark.errors import PySparkException

    try:
        yield
    except PySparkException as error:
        raise engine_error("Spark", str(error)) from error
