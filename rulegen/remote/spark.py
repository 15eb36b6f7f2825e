"""Run rules on a Spark DataFrame, as Spark's own expressions. Nothing here imports Spark."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from rulegen.errors import TableError
from rulegen.exporters.sql.dialects import DIALECTS
from rulegen.exporters.sql.statements import result_names, select
from rulegen.exporters.sql.syntax import Syntax
from rulegen.language.scope import DESCRIPTIONS
from rulegen.model import Program, Type
from rulegen.remote.table import Field, Remote, Rows

_NUMBERS = {"byte", "short", "integer", "long", "float", "double", "decimal"}
_TEXTS = {"string", "varchar", "char", "void"}
_READABLE = {
    Type.NUMBER: _NUMBERS | _TEXTS,
    Type.INTEGER: _NUMBERS | _TEXTS,
    Type.TEXT: _TEXTS,
    Type.BOOLEAN: {"boolean"} | _NUMBERS | _TEXTS,
    Type.DATE: {"date", "timestamp", "timestamp_ntz"} | _TEXTS,
}


def is_spark(source: Any) -> bool:
    return any(
        kind.__module__.startswith("pyspark.sql") and kind.__name__ == "DataFrame"
        for kind in type(source).__mro__
    )


def predict(
    program: Program, frame: Any, *, decision: str | None = None, proba: bool = False, prefix: str = ""
) -> Any:
    """The DataFrame with `prediction`, `rule` and, if `proba`, a column for each label. No job runs."""
    program, table = program.only(decision), SparkTable(frame)
    table.require_types(program)
    added = result_names(table.syntax, program.decision(), prefix, proba)
    table.syntax.require_distinct([*table.columns, *added], "Give the added columns a prefix.")
    return table.query(select(program, table.syntax, table.source, proba=proba, prefix=prefix))


class SparkTable(Remote):
    name = "Spark DataFrame"
    syntax = Syntax(DIALECTS["spark"])
    source = "\0"  # a place for the DataFrame, which no SQL that is written here can hold otherwise

    def __init__(self, frame: Any) -> None:
        self.frame = frame

    def query(self, sql: str) -> Any:
        text = sql.replace("{", "{{").replace("}", "}}").replace(self.source, "{frame}")
        with _explaining():
            # Spark drops the view that it makes of a DataFrame, which would uncache the user's own.
            return self.frame.sparkSession.sql(text, frame=self.frame.where("TRUE"))

    def rows(self, sql: str, bounded: bool = False) -> Rows:
        with _explaining():
            # The iterator runs one partition at a time, and so leaves a cluster idle.
            yield from self.query(sql).collect() if bounded else self.query(sql).toLocalIterator()

    def describe(self) -> list[Field]:
        return [_field(each.name, each.dataType) for each in self.frame.schema.fields]

    def require_types(self, program: Program) -> None:
        for declared in program.inputs.values():
            stored = self.frame.schema[self.find(declared.name)].dataType
            if stored.typeName() not in _READABLE.get(declared.type, [stored.typeName()]):
                found, wanted = stored.simpleString(), DESCRIPTIONS[declared.type]
                raise TableError(
                    f"Column {declared.name!r} holds {found}, but the rules test it as {wanted}."
                )


def _field(name: str, kind: Any) -> Field:
    match kind.typeName():
        case "float":
            return Field(name, pl.Float32())
        case "decimal":
            return Field(name, pl.Decimal(38, kind.scale))
        case "timestamp":  # Python would move it from the session's time zone into its own
            return Field(name, form="CAST({0} AS TIMESTAMP_NTZ)")
    return Field(name)


@contextmanager
def _explaining() -> Iterator[None]:
    from pyspark.errors import PySparkException

    try:
        yield
    except PySparkException as error:
        raise TableError(f"Spark says: {str(error).strip().splitlines()[0]:.400}") from error
