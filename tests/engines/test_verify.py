import errno
import json
import tempfile
from dataclasses import replace
from datetime import date

import polars as pl
import pytest
from engine_checks import RULES, assert_verified
from generate import generate_program

import rulegen
from rulegen.exporters.sql import running
from rulegen.exporters.sql.dialects import DIALECTS
from rulegen.verify.boundary_rows import made_rows

UTIL = 'input util: number\ninput home: category {"RENT", "OWN"}\ndecide y\n'
UTIL += '  if util > 90 or home = "RENT" then "high"\n  else "low"\n'


def on_table(result):
    return {trial.engine: trial for trial in result.trials if trial.table != "rows made from the rules"}


def test_runs_each_export_on_made_rows_and_on_the_table(cli, write):
    rules, table = write("a.rules", str(RULES)), write("a.csv", "x,kind\n0.1,a\n,a\n0.2,\n")
    result = json.loads(cli("verify", rules, table, "--json").stdout)
    assert result["ok"] and result["compared"] == ["label", "rule"]
    on_table = [(each["engine"], each["rows"]) for each in result["trials"] if each["table"] == "a.csv"]
    assert on_table[:3] == [("Python", 3), ("SQLite", 3), ("DuckDB", 3)]


def test_a_table_with_no_rows_proves_nothing(cli, write, sqlite):
    rules, table = write("a.rules", str(RULES)), write("a.csv", "x,kind\n")
    assert "a.csv has no rows" in cli("verify", rules, table, exit_code=1).stderr
    with pytest.raises(rulegen.TableError, match="no rows"):
        RULES.verify(sqlite.load({"x": "double", "kind": "text"}, []))


def test_the_whole_language_and_the_least_of_it(policy):
    program = generate_program(2, wide=True, rules=2)
    assert rulegen.RuleSet(program).verify(decision=list(program.decisions), dialect="duckdb").ok
    assert policy.verify().ok
    assert rulegen.parse("decide y else true").verify([{"x": 1}]).ok


def test_made_rows_reach_a_narrow_rule_and_both_sides_of_a_formula():
    rules = rulegen.parse(
        "input a: number input b: number input c: category input paid: date input due: date let r = a / b "
        'decide y if a = 17 and b = 19 and c = "z" then 1 if r <= 0.37 then 2 '
        "if paid - due > 30 then 4 else 3"
    )
    rows = made_rows(rules.program)
    assert any((row["a"], row["b"], row["c"]) == (17, 19, "z") for row in rows)
    near = [row for row in rows if row["a"] and row["b"] and abs(row["a"] / row["b"] - 0.37) < 1e-15]
    assert {rules.predict_one(row) == 2 for row in near} == {True, False}
    assert {30, 31} <= {(row["paid"] - row["due"]).days for row in rows if row["paid"] and row["due"]}


def test_a_faulty_export_is_caught(cli, write, monkeypatch):
    monkeypatch.setitem(DIALECTS, "duckdb", replace(DIALECTS["duckdb"], number="CAST({0} AS FLOAT)"))
    output = cli("verify", write("a.rules", str(RULES)), exit_code=1).stdout
    assert "SQLite on rows made from the rules: 5" in output
    assert 'The interpreter gives "high" by else, and DuckDB gives "low" by rule a.' in output
    assert "The engine reads 'x' as 0.10000000149011612, and the interpreter as 0.10000000000000002" in output


def test_a_row_that_agrees_only_after_cleaning_differs(cli, write):
    table = write("a.csv", 'util,home\n5,Own\n"$1,200.50",OWN\n5,RENT\t\n')
    trials = on_table(rulegen.parse(UTIL).verify(table))
    trials.pop("JavaScript", None)  # it runs only where there is Node
    assert {name: [row.row for row in each.differences] for name, each in trials.items()} == {
        "Python": [3],
        "SQLite": [3, 4],
        "DuckDB": [3, 4],
    }
    money, tab = trials["DuckDB"].differences
    assert money.why == "In column 'util', rulegen reads '$1,200.50' as 1200.5, and the exports do not."
    assert money.cure == "Store such cells plainly, as 1200.5." and 'Store the cell as "RENT"' in tab.cure
    assert "an error (column 'util' holds" in cli("verify", write("a.rules", UTIL), table, exit_code=1).stdout


@pytest.mark.parametrize(
    ("cell", "options", "cure", "declared"),
    [
        ("95%", {}, "Add percent to that input.", "percent"),
        ("999", {"missing": ["999"]}, 'Add missing {"999"} to that input.', 'missing {"999"}'),
    ],
)
def test_the_cure_that_is_named_works(write, cell, options, cure, declared):
    table = write("a.csv", f"util,home\n{cell},OWN\n")
    assert on_table(rulegen.parse(UTIL).verify(table, **options))["DuckDB"].differences[0].cure == cure
    assert_verified(rulegen.parse(UTIL.replace("number", f"number {declared}")), table, **options)


def test_a_column_in_another_spelling_stops_the_exports_that_cannot_find_it(write):
    rules = rulegen.parse(
        "input age: number input `due day`: number decide y if age > `due day` then 1 else 0"
    )
    trials = on_table(rules.verify(write("a.csv", "Age,due day\n1,2\n")))
    assert (
        trials["Python"].differences[0].why == "The table has a column 'Age', and the exports ask for 'age'."
    )
    assert not trials["SQLite"].differing
    assert "no such column" in on_table(rules.verify(write("b.csv", "age,due  day\n1,2\n")))["SQLite"].failure


def test_what_a_loader_loses_is_named(write):
    rules = rulegen.parse(
        'input code: category decide y if code = "1.10" then 1 if code = "1.1" then 2 else 0'
    )
    [difference] = on_table(rules.verify(write("a.csv", "code\n1.10\n1.1\n")))["DuckDB"].differences
    assert "loader makes 1.1 of '1.10'" in difference.why and difference.cure == "Load that column as text."


def test_a_typed_table_keeps_its_types():
    rules = rulegen.parse("input d: date input b: boolean decide y if b and d > 2024-01-01 then 1 else 0")
    assert_verified(rules, pl.DataFrame({"d": [date(2024, 1, 2), None], "b": [True, False]}))


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--table", "bank.loans", "--prefix", "new_"],
        ["--dialect", "duckdb", "--table", "t", "--view", "v"],
    ],
)
def test_runs_the_very_sql_that_export_wrote(cli, write, options):
    rules, table = write("a.rules", UTIL), write("a.csv", "util,home\n90,OWN\n91,OWN\n")
    sql = cli("export", rules, "--to", "sql", *options).stdout
    output = cli(
        "verify", rules, table, "--sql", write("a.sql", f"\ufeff{sql};".replace("\n", "\r\n"))
    ).stdout
    assert ("SQLite with standard SQL on a.csv" in output) == (
        "duckdb" not in options
    ) and "Python" not in output
    edited = write("a.sql", sql.replace("> 90", ">= 90"))
    assert "a.csv: 1 of 2 rows differ" in cli("verify", rules, table, "--sql", edited, exit_code=1).stdout


def test_standard_sql_is_tried_on_the_collation_of_the_table(sqlite):
    rules = rulegen.parse('input kind: category exact decide y if kind = "Aa" then 1 else 0')
    table = sqlite.load({"kind": "lenient"}, [("Aa",), ("AA",)])
    assert rules.verify(table).ok
    for options in ({"dialect": "standard"}, {"sql": rules.to_sql(table="cases")}):
        [difference] = rules.verify(table, **options).trials[0].differences
        assert difference.row == 2 and "--dialect" in difference.cure


def test_sql_for_another_engine_is_refused(sqlite):
    sql = RULES.to_sql("postgres", table="cases")
    with pytest.raises(rulegen.OptionError, match="--db"):
        RULES.verify(sql=sql)
    sqlite.load({"x": "double", "kind": "text"}, [])
    with pytest.raises(rulegen.OptionError, match="types of one table"):
        RULES.verify(sql=RULES.to_sql(db=sqlite.url, table="cases"))
    with pytest.raises(rulegen.OptionError, match="is for PostgreSQL, and the database is SQLite"):
        RULES.verify(sqlite.load({"x": "double", "kind": "text"}, [(1.0, "a")]), sql=sql)


def test_shows_the_stored_rows_that_differ_and_why(cli, write, sqlite):
    sqlite.load({"id": "bigint", "x": "double", "kind": "text"}, [(7, 1, "a"), *[(8, "1,5", "a")] * 12])
    arguments = "verify", write("a.rules", str(RULES)), "--db", sqlite.url, "--table", "cases"
    lines = cli(*arguments, exit_code=1).stdout.splitlines()
    assert lines[:4] == [
        "SQLite on cases: 12 of 13 rows differ",
        "  row 2: {'x': '1,5', 'kind': 'a', 'id': 8}",
        '    The interpreter gives an error, and SQLite gives "Low" by rule A.',
        "    Column 'x': '1,5' is not a number. SQL takes such a cell for a blank.",
    ]
    assert lines[-2] == "  and 2 more"


def test_says_what_it_could_not_run(monkeypatch):
    monkeypatch.setattr(running, "find_spec", lambda name: None)
    monkeypatch.setenv("PATH", "")
    result = rulegen.parse("input x: number decide y if x > 1e-300 then 1 else 0").verify()
    assert [trial.engine for trial in result.trials] == ["Python"]
    assert "SQLite was not run" in str(result) and "pip install duckdb" in str(result)
    assert result.ok and "JavaScript was not run. It needs Node" in str(result)


def test_a_full_scratch_folder_is_named_and_left_empty(cli, write, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr(pl.DataFrame, "write_parquet", fail)
    message = cli("verify", write("a.rules", str(RULES)), exit_code=1).stderr
    assert "No space left" in message and "TMPDIR" in message and not list(scratch.iterdir())


def test_many_labels_are_verified_without_their_probabilities():
    votes = " ".join(f"if x = {at} then {at}" for at in range(101))
    result = rulegen.parse(f"input x: number decide y by vote {votes} else 0").verify(dialect="sqlite")
    assert result.ok and result.compared == ("label", "rule")


def test_a_name_is_never_taken_for_a_pattern(write):
    rules = rulegen.parse(
        'input `^x$`: datetime input `*`: category decide y if hour(`^x$`) > 6 and `*` = "a" then 1 else 0'
    )
    assert_verified(rules, write("a.csv", "^x$,*\n2024-01-31 07:00,A \n,\n"))
