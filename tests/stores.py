"""Put generated rows into real engines, in awkward column types, and count where the SQL differs."""

import math
import random
import re
import sqlite3
from contextlib import closing
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from unicodedata import is_normalized

import numpy as np
from generate import NAMES, generate_program, generate_rows, specified

from rulegen import Database, ExportError, TableError
from rulegen.exporters.sql import to_sql
from rulegen.exporters.sql.dialects import DIALECTS
from rulegen.interpreter.inputs import bind_row
from rulegen.interpreter.row import Case
from rulegen.model import Compare, HasText, Literal, Policy, Type
from rulegen.remote.spark import SparkTable

# Its columns cannot hold most punctuation.
BIGQUERY_NAMES = [*dict.fromkeys(re.sub(DIALECTS["bigquery"].bad_column, "_", name) for name in NAMES)]


def finite(convert):
    return lambda x: convert(x) if math.isfinite(x) else None


# How a value changes when it is stored, for each way to store each type.
STORAGE = {
    Type.NUMBER: {
        "double": float,
        "single": lambda x: float(np.float32(x)),
        "decimal": finite(lambda x: Decimal(f"{x:.10f}")),
        "bigint": finite(lambda x: int(x) + (x == 2**53)),
    },
    Type.INTEGER: {"bigint": int, "double": float},
    Type.TEXT: {"text": str, "lenient": str},
    Type.BOOLEAN: {"boolean": bool, "bigint": int, "decimal": lambda truth: Decimal(int(truth)), "text": str},
    Type.DATE: {
        "date": lambda day: day,
        "timestamp": lambda day: datetime.combine(day, time(23, 30)),
        "text": lambda day: f"{day} 23:30:00" if day.day % 2 else str(day),
    },
    Type.DATETIME: {
        "timestamp": lambda moment: moment,
        "text": lambda moment: moment.isoformat("T", "auto" if moment.second else "minutes"),
    },
    Type.TIME: {
        "time": lambda clock: clock,
        "timestamp": lambda clock: datetime.combine(date(2024, 1, 31), clock),
        "text": lambda clock: str(clock) if clock.second else f"{clock.hour}:{clock:%M}",
    },
}
TYPES = {
    "double": "DOUBLE PRECISION",
    "single": "REAL",
    "decimal": "DECIMAL(30, 10)",
    "bigint": "BIGINT",
    "text": "TEXT",
    "lenient": "TEXT COLLATE NOCASE",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "timestamp": "TIMESTAMP",
    "time": "TIME",
}


class Store:
    """`load` makes a table from {column: a key of TYPES} and rows, and returns it as rulegen's source."""

    def __init__(self, dialect, url, connect, mark="?", **types):
        self.dialect, self.url, self.connect, self.mark = dialect, url, connect, mark
        self.types = TYPES | types

    def cell(self, value):
        if self.dialect == "mysql" and isinstance(value, float) and not math.isfinite(value):
            return None
        if self.dialect == "sqlite" and isinstance(value, Decimal | date | time):
            return float(value) if isinstance(value, Decimal) else str(value)
        return value

    def columns(self, kinds):
        return ", ".join(
            f"{DIALECTS[self.dialect].identifier(name)} {self.types[kinds[name]]}" for name in kinds
        )

    def execute(self, *statements, rows=()):
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            for start in range(0, len(rows), 500):
                batch = rows[start : start + 500]
                marks = ", ".join([f"({', '.join([self.mark] * len(rows[0]))})"] * len(batch))
                cursor.execute(
                    f"INSERT INTO cases VALUES {marks}", [self.cell(c) for row in batch for c in row]
                )
            connection.commit()

    def load(self, kinds, rows):
        dropping = "DROP VIEW IF EXISTS scored", "DROP TABLE IF EXISTS cases"
        self.execute(*dropping, f"CREATE TABLE cases ({self.columns(kinds)})", rows=rows)
        return Database(self.url, "cases")


class SparkStore(Store):
    def __init__(self, session):
        types = {"double": "DOUBLE", "text": "STRING", "lenient": "STRING COLLATE UNICODE_CI_AI"}
        super().__init__("spark", None, None, timestamp="TIMESTAMP_NTZ", time="STRING", **types)
        self.session = session

    def execute(self, statement):
        self.session.sql(statement.replace("CREATE VIEW", "CREATE TEMPORARY VIEW"))

    def load(self, kinds, rows):
        rows = [tuple(str(cell) if isinstance(cell, time) else cell for cell in row) for row in rows]
        frame = self.session.createDataFrame(rows, self.columns(kinds))
        frame.createOrReplaceTempView("cases")
        return SparkTable(frame)


def sqlite_store(folder):
    path = folder / "cases.sqlite"

    def connect():
        connection = sqlite3.connect(path)
        connection.execute("PRAGMA synchronous = OFF")
        return connection

    return Store("sqlite", f"sqlite:///{path}", connect)


def duckdb_store(folder):
    import duckdb

    path = folder / "cases.duckdb"
    return Store("duckdb", f"duckdb:///{path}", lambda: duckdb.connect(path))


def server_store(url):
    import sqlalchemy

    connect = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).raw_connection
    if url.startswith("mysql"):
        lenient = "TEXT COLLATE utf8mb4_unicode_ci"
        moments = {"timestamp": "DATETIME(6)", "time": "TIME(6)"}
        return Store("mysql", url, connect, "%s", single="FLOAT", lenient=lenient, **moments)
    store = Store("postgres", url, connect, "%s", lenient="TEXT COLLATE lenient")
    store.execute(
        "CREATE COLLATION IF NOT EXISTS lenient "
        "(provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
    )
    return store


def stored_rows(store, program, seed, count, standard=False):
    """Generated rows as the table holds them, each with its `id`, and that table."""
    choice = random.Random(seed).choice
    kinds = {name: choice(list(STORAGE[each.type])) for name, each in program.inputs.items()}
    keep = {name: STORAGE[each.type][kinds[name]] for name, each in program.inputs.items()}
    rows = [
        {"id": at} | {name: None if cell is None else keep[name](cell) for name, cell in row.items()}
        for at, row in enumerate(generate_rows(program, seed, count))
    ]
    if standard:  # which has no way to name a collation
        kinds = {name: kind.replace("lenient", "text") for name, kind in kinds.items()}
    return rows, store.load({"id": "bigint"} | kinds, [tuple(row.values()) for row in rows])


def is_beyond_sql(program, row):
    """Whether a search, or a test of two texts, meets a decomposed letter. Few engines fold it."""
    case = Case(program, bind_row(program, row))
    for test in (test for decision in program.decisions.values() for test in decision.tests):
        if isinstance(test, HasText) or (isinstance(test, Compare) and not isinstance(test.other, Literal)):
            sides = map(case.compute, [test.subject, *([test.other] if isinstance(test, Compare) else [])])
            if any(isinstance(side, str) and not is_normalized("NFC", side) for side in sides):
                return True
    return False


def mismatches(store, seed, count=60, standard=False, **options):
    """The rows on which some SQL differs from the row interpreter, and the rule-row pairs that were run.

    That SQL is the expression, and the SELECT: for any table or, with an odd seed, for this one's types.
    """
    program = generate_program(seed, **options)
    rows, table = stored_rows(store, program, seed, count, standard)
    name, dialect = list(program.decisions)[-1], None if standard else store.dialect
    needed, decision = program.only(name), program.decisions[name]
    rows = [row for row in rows if dialect == "duckdb" or not is_beyond_sql(needed, row)]
    expected = {row["id"]: specified(program, row, name) for row in rows}
    width, size, wrong = 1 + len(program.inputs), len(decision.labels), []
    proba = bool(size) and seed % 3 > 0
    select = partial(to_sql, program, dialect, table="cases", decision=name, proba=proba)
    found = list(table.rows(select(stored=table.stored_columns(needed) if seed % 2 else None)))
    assert len(found) == count
    for row in (row for row in found if row[0] in expected):
        answer = (row[width], row[width + 1], list(row[-size:]) if proba else [])
        if answer != (*expected[row[0]][:2], expected[row[0]][2] if proba else []):
            wrong.append((row[0], expected[row[0]], answer))
    if decision.policy is Policy.POINTS:
        totals = {row["id"]: Case(needed, bind_row(needed, row)).verdicts[name].scores for row in rows}
        own = [at for at, label in enumerate(decision.labels) if decision.scored_label in (None, label)]
        for row in (row for row in found if row[0] in expected):
            if list(row[width + 2 :][: len(own)]) != [totals[row[0]][at] for at in own]:
                wrong.append((row[0], totals[row[0]], row[width + 2 :]))
    try:
        labels = dict(
            map(tuple, table.rows(f"SELECT id, {to_sql(program, dialect, decision=name)} FROM cases"))
        )
    except ExportError as error:
        assert "--table" in str(error)
    except TableError as error:  # standard SQL is not held to SQLite's limit on nesting
        assert standard and "parser stack overflow" in str(error), error
    else:
        wrong += [(at, each[0], labels[at]) for at, each in expected.items() if labels[at] != each[0]]
    return wrong, len(rows) * sum(len(each.rules) for each in needed.decisions.values())
