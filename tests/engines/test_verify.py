import json
from dataclasses import replace

import pytest
from engine_checks import RULES
from generate import generate_program

import rulegen
from rulegen.exporters.sql.dialects import DIALECTS
from rulegen.verify import verify
from rulegen.verify.boundary_rows import made_rows


def test_runs_each_export_on_made_rows_and_on_the_table(cli, write):
    rules, table = write("a.rules", str(RULES)), write("a.csv", "x,kind\n0.1,a\n,a\n0.2,\n")
    result = json.loads(cli("verify", rules, table, "--json").stdout)
    assert result["ok"] and result["compared"] == ["label", "rule"]
    on_table = [(each["engine"], each["rows"]) for each in result["trials"] if each["table"] == "a.csv"]
    assert on_table == [("Python", 3), ("SQLite", 3), ("DuckDB", 3)]


def test_a_table_with_no_rows_proves_nothing(cli, write):
    rules, table = write("a.rules", str(RULES)), write("a.csv", "x,kind\n")
    assert "a.csv has no rows" in cli("verify", rules, table, exit_code=1).stderr


def test_the_whole_language_and_the_least_of_it(policy):
    program = generate_program(5, rules=2)
    assert verify.verify(program, decision=list(program.decisions)[-1]).ok
    assert policy.verify().ok
    assert rulegen.parse("decide y else true").verify([{"x": 1}]).ok


def test_made_rows_reach_a_narrow_rule_and_both_sides_of_a_let():
    rules = rulegen.parse(
        "input a: number input b: number input c: category let r = a / b "
        'decide y if a = 17 and b = 19 and c = "z" then 1 if r <= 0.37 then 2 else 3'
    )
    rows = made_rows(rules.program)
    assert {"a": 17, "b": 19, "c": "z"} in rows
    near = [row for row in rows if row["a"] and row["b"] and abs(row["a"] / row["b"] - 0.37) < 1e-15]
    assert {rules.predict_one(row) for row in near} == {2, 3}


def test_a_faulty_export_is_caught(cli, write, monkeypatch):
    monkeypatch.setitem(DIALECTS, "duckdb", replace(DIALECTS["duckdb"], number="CAST({0} AS FLOAT)"))
    output = cli("verify", write("a.rules", str(RULES)), exit_code=1).stdout
    assert "SQLite on rows made from the rules: 5" in output
    assert 'The interpreter gives "low" by rule a, and DuckDB gives' in output
    assert "The engine reads 'x' as 0.10000000149011612, and the interpreter as 0.1." in output


def test_shows_the_stored_rows_that_differ_and_why(cli, write, sqlite):
    sqlite.load({"id": "bigint", "x": "double", "kind": "text"}, [(7, 1, "a"), *[(8, "1,5", "a")] * 12])
    arguments = "verify", write("a.rules", str(RULES)), "--db", sqlite.url, "--table", "cases"
    lines = cli(*arguments, exit_code=1).stdout.splitlines()
    assert lines[:4] == [
        "SQLite on cases: 12 of 13 rows differ",
        "  row 2: {'x': '1,5', 'kind': 'a', 'id': 8}",
        '    The interpreter gives an error, and SQLite gives "Low" by rule A.',
        "    Column 'x': '1,5' is not a number.",
    ]
    assert lines[-2] == "  and 2 more"


def test_says_what_it_could_not_run(monkeypatch):
    monkeypatch.setattr(verify, "find_spec", lambda name: None)
    result = rulegen.parse("input x: number decide y if x > 1e-300 then 1 else 0").verify()
    assert [trial.engine for trial in result.trials] == ["Python"]
    assert "SQLite was not run" in str(result) and "pip install duckdb" in str(result)


def test_an_empty_table_proves_nothing(sqlite):
    with pytest.raises(rulegen.TableError, match="no rows"):
        RULES.verify(sqlite.load({"x": "double", "kind": "text"}, []))
