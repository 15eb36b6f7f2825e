"""The same raw cells get the same answer by every route. `engine_checks` does this for each server."""

import csv
import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import polars as pl
import pytest
from raw_cells import raw_case

import rulegen
from rulegen.exporters.python import compile_python
from rulegen.verify.cleaning import cleaning_notes


@pytest.mark.parametrize("seed", range(10))
def test_every_route_gives_one_answer(seed, tmp_path):
    rules, rows, expected = raw_case(seed)
    names, path = list(expected), tmp_path / "cases.csv"
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([rows[0], *(row.values() for row in rows)])
    with closing(sqlite3.connect(tmp_path / "cases.db")) as sqlite, sqlite, duckdb.connect() as duck:
        pd.DataFrame(rows).to_sql("cases", sqlite, index=False)
        duck.execute(f"CREATE TABLE cases AS FROM '{path}'")  # with the types that its sniffer finds
        stored = rulegen.Database(f"sqlite:///{tmp_path}/cases.db", "cases")
        for table in (path, rows, pl.DataFrame(rows), pd.DataFrame(rows), stored, duck.table("cases").pl()):
            assert {k: v.tolist() for k, v in rules.predict(table, decision=names).items()} == expected, table
        module = compile_python(rules.program, names)
        for predict in (module.predict, lambda row: rules.predict_one(row, decision=names)):
            assert [list(predict(row).values()) for row in rows] == list(
                map(list, zip(*expected.values(), strict=True))
            )
        for engine, dialect in [(sqlite, "sqlite"), (sqlite, None), (duck, "duckdb")]:
            listed = ", ".join(rules.to_sql(dialect, decision=name) for name in names)
            found = engine.execute(f"SELECT {listed} FROM cases").fetchall()
            assert dict(zip(names, map(list, zip(*found, strict=True)), strict=True)) == expected, dialect
    assert cleaning_notes(rules.program, path) == []


@pytest.mark.parametrize("dialect", [None, "duckdb"])
def test_the_credit_example_on_the_file_as_duckdb_loads_it(examples, dialect):
    rules, path = rulegen.load(examples / "credit/credit.rules"), examples / "credit/credit.csv"
    found = (
        duckdb.connect().execute(f"SELECT TYPEOF(Records), {rules.to_sql(dialect)} FROM '{path}'").fetchall()
    )
    assert found == [("BOOLEAN", label) for label in rules.predict(path)]
