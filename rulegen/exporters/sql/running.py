"""Run SQL that is freshly exported, or as `export` once wrote it, in one query that also shows its inputs."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from rulegen.errors import ExportError, OptionError
from rulegen.exporters.engine_io import engine_error, raise_if_interrupted
from rulegen.exporters.lowering.program import LoweredProgram
from rulegen.exporters.running import ExportJob, ExportRow, ExportRun, RawTable
from rulegen.exporters.sql import FOR_ONE_TABLE, added_columns
from rulegen.exporters.sql.dialect import Dialect
from rulegen.exporters.sql.dialects import DIALECTS, STANDARD, dialect_named
from rulegen.exporters.sql.inputs import read_column
from rulegen.exporters.sql.statements import SqlWriter
from rulegen.exporters.sql.stored import StoredColumn
from rulegen.exporters.sql.syntax import Syntax
from rulegen.model.outputs import OutputKind

# To explain a difference, the query also returns the engine's reading of up to this many inputs.
_TRACED = 300
_PREFIX = "rg__"
_COMMENTS = re.compile(r"\ufeff?(\s*--.*\n)*\s*")
_VIEW = re.compile(r"CREATE VIEW .* AS\s*\n")
_SOURCE = re.compile(r"(?m)(^ *| )FROM (?!rg_step\d)([\"`\[].*[\"`\]]) AS t\r?$")


@dataclass(frozen=True)
class SqlEngine:
    """A table in an engine. `shown` has the SQL for each cell to give back, and `order` that of the rows."""

    syntax: Syntax
    source: str
    rows: Callable[[str], Iterable[Sequence[Any]]]
    columns_of: Callable[[str], list[str]]
    spelled: Mapping[str, str]  # the table's name for each input
    shown: Mapping[str, str]
    order: str = ""


def written_dialect(job: ExportJob) -> Dialect | None:
    """The dialect that the job asks for, or that the first line of its SQL names."""
    if job.dialect is not None:
        return dialect_named(job.dialect)
    title = (job.written or "").partition("\n")[0]
    return next(
        (each for each in (STANDARD, *DIALECTS.values()) if re.search(f", in {each.title}[,.]", title)), None
    )


def run_embedded(job: ExportJob, table: RawTable) -> Iterator[ExportRun]:
    """Run on SQLite and DuckDB, each in its own dialect. If the job has one, skip an engine that lacks it."""
    from rulegen.exporters.sql.loading import ROW, TABLE, duckdb_with, sqlite_with

    asked = written_dialect(job) or (STANDARD if job.written else None)
    if asked and asked not in (STANDARD, DIALECTS["sqlite"], DIALECTS["duckdb"]):
        raise OptionError(f"SQL for {asked.title} needs that database. Name it with --db and --table.")
    if FOR_ONE_TABLE in (job.written or "").partition("\n")[0]:
        raise OptionError("This SQL was written for the types of one table. Name that with --db and --table.")
    spelled = table.names
    for name, loaded in (("sqlite", sqlite_with), ("duckdb", duckdb_with)):
        syntax = Syntax(DIALECTS[name])
        if asked not in (None, STANDARD, syntax.dialect):
            continue
        if name == "duckdb" and not find_spec("duckdb"):
            yield ExportRun(syntax.dialect.title, untried="Install it with: pip install duckdb")
            continue
        try:
            syntax.require_distinct(spelled.values(), "Rename one.")
            columns = {key: f"t.{syntax.name(own)}" for key, own in spelled.items()}
        except ExportError as error:
            yield ExportRun(syntax.dialect.title, untried=str(error))
            continue
        with loaded(table) as connection:
            embedded = _Embedded(connection)
            for key, kind in zip(columns, embedded.describe(f"SELECT * FROM {TABLE}")[1:], strict=True):
                if "TIME ZONE" in str(kind[1]):  # to fetch this as it is, DuckDB needs pytz
                    columns[key] = f"CAST({columns[key]} AS TIMESTAMP)"
            yield run_in(
                SqlEngine(syntax, TABLE, embedded.rows, embedded.columns_of, spelled, columns, ROW),
                job,
                asked,
            )


def run_in(engine: SqlEngine, job: ExportJob, dialect: Dialect | None = None) -> ExportRun:
    """Both the SELECT and the expression, unless the job has SQL of its own."""
    own, syntax = engine.syntax.dialect, Syntax(dialect or engine.syntax.dialect)
    title = own.title if syntax.dialect is own else f"{own.title} with {syntax.dialect.title}"
    try:
        select, results = _fresh(engine, job, syntax) if job.written is None else _written(engine, job)
        room = min(_TRACED, own.max_columns - len(results) - len(engine.shown))
        traced = [
            read_column(job.program, name, syntax, StoredColumn(column))
            for name, column in engine.spelled.items()
        ][:room]
    except ExportError as error:
        return ExportRun(title, untried=str(error))
    columns = [*engine.shown.values(), *traced, *(code for _, code in results)]
    listed = ", ".join(f"{column} AS {_PREFIX}{at}" for at, column in enumerate(columns))
    query = f"SELECT {listed} FROM (\n{select}\n) AS t{f' ORDER BY t.{engine.order}' if engine.order else ''}"
    first, second = len(engine.shown), len(engine.shown) + len(traced)

    def rows() -> Iterator[ExportRow]:
        for row in engine.rows(query):
            yield ExportRow(tuple(row[second:]), row[:first], row[first:second])

    return ExportRun(title, [place for place, _ in results], rows(), columns=list(engine.shown))


def _fresh(engine: SqlEngine, job: ExportJob, syntax: Syntax) -> tuple[str, list[tuple[int, str]]]:
    """The SELECT, and for each answer the index of its output and the SQL that gives it."""
    writer = SqlWriter(job.program.remember("lowered", lambda: LoweredProgram(job.program)), syntax)
    proba = any(each.kind is OutputKind.PROBABILITY for each in job.outputs)
    columns = added_columns(writer, job.decisions, proba, prefix=_PREFIX, reasons=job.reason_count)
    owners = [each.decision.name for each in job.columns]
    places = [at for each in job.decisions for at, owner in enumerate(owners) if owner == each.name]
    results = [(at, f"t.{engine.syntax.name(name)}") for at, name in zip(places, columns, strict=True)]
    select = writer.select(engine.source, columns)
    if len(job.decisions) == 1:
        qualifier = "t." if "t" in map(str.lower, job.program.inputs) else ""  # else BigQuery reads the row
        with suppress(ExportError):
            expression = writer.expression(writer.lowered.variables[job.decisions[0].name], qualifier)
            results.append((0, f"(\n{expression})"))
    return select, results


def _written(engine: SqlEngine, job: ExportJob) -> tuple[str, list[tuple[int, str]]]:
    """The same for a file that `export` wrote, which is made to read the engine's table."""
    sql = _COMMENTS.sub("", job.written or "", count=1)
    sql = re.sub(r";\s*\Z", "", sql[view.end() :] if (view := _VIEW.match(sql)) else sql)
    everything = f"SELECT * FROM {engine.source} AS t"
    if not re.match(r"(?i)(SELECT|WITH)\b", sql):
        if job.decisions[1:]:
            raise OptionError("This SQL is one expression, so it gives one decision. Name only that one.")
        return everything, [(0, f"(\n{sql}\n)")]
    sql = _SOURCE.sub(lambda found: f"{found[1]}FROM {engine.source} AS t", sql)
    added = engine.columns_of(sql)[len(engine.columns_of(everything)) :]
    if not added or not added[0].endswith(job.outputs[0].name):
        raise OptionError(f"This SQL does not add the column {job.outputs[0].name!r} to the table's own.")
    prefix, results = added[0].removesuffix(job.outputs[0].name), []
    for at, output in enumerate(job.columns):
        if prefix + output.name in added:
            results.append((at, f"t.{engine.syntax.name(prefix + output.name)}"))
    return sql, results


class _Embedded:
    def __init__(self, connection: Any) -> None:
        self.connection = connection

    def rows(self, sql: str) -> Iterator[Sequence[Any]]:
        try:
            cursor = self.connection.execute(sql)
            while rows := cursor.fetchmany(1_000):
                yield from rows
        except Exception as error:  # each driver has errors of its own
            raise_if_interrupted(error)
            raise engine_error("The database", str(error)) from None

    def describe(self, select: str) -> list[Sequence[Any]]:
        empty = f"SELECT * FROM (\n{select}\n) AS t WHERE 1 = 0"
        list(self.rows(empty))  # raises a TableError if the query is invalid
        return list(self.connection.execute(empty).description)

    def columns_of(self, select: str) -> list[str]:
        return [column[0] for column in self.describe(select)]
