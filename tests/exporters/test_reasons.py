import subprocess
import sys

import pytest
from generate import frame_of, generate_program, generate_rows

import rulegen

CARD = """
input arrears: boolean
input years: number
input debt: number
decide score: number by sum
  start 600
  rule late: if arrears then -50 because "It's late"
  if debt > 10 then 0 - debt
  if years > 5 then 50
decide status: {"bad", "good"} by points
  odds double every 20 points
  start -30 for "bad"
  rule new_job: if years < 3 then 20 for "bad"
  rule late: if arrears then 45 for "bad" because "Arrears on record"
  rule settled: if years > 5 then -20 for "bad"
  rule no_debt: if debt = 0 then -20 for "bad"
"""
TABLE = "arrears,years,debt\ntrue,2,60\nfalse,9,0\ntrue,9,50\nfalse,4,\n"


@pytest.mark.parametrize("seed", [0, 1, 2, 5])
def test_each_export_gives_the_reasons_of_run(seed, monkeypatch):
    program = generate_program(seed + 1, wide=seed % 3 > 0, rules=4)
    monkeypatch.setattr("rulegen.verify.boundary_rows._MOST_ROWS", 1)
    rows = frame_of(program, generate_rows(program, seed, 40))
    result = rulegen.RuleSet(program).verify(rows, decision=list(program.decisions), reasons=4)
    assert result.ok and "reasons" in result.compared, str(result)


def test_the_script_writes_what_run_does(cli, write):
    rules, table = write("card.rules", CARD), write("in.csv", TABLE)
    options = "--decision", "score", "--decision", "status", "--reasons", 5
    cli("export", rules, "--to", "python", "-o", "card.py", *options)
    written = subprocess.check_output([sys.executable, "-I", "-S", "card.py", table], text=True)
    assert written == cli("run", rules, table, *options).stdout
    assert "late: Arrears on record,new_job: years < 3,,," in written


def test_verify_compares_the_reasons_that_a_file_of_sql_has(write):
    rules, table = rulegen.parse(CARD), write("in.csv", TABLE)
    sql = rules.to_sql("sqlite", table="cases", decision="status", reasons=2)
    assert "reasons" in rules.verify(table, sql=sql, decision="status").compared
    result = rules.verify(table, sql=sql.replace("years < 3'", "x'"), decision="status")
    assert 'gives reason_2 = "new_job: years < 3", and SQLite gives reason_2 = "new_job: x"' in str(result)


@pytest.mark.parametrize("to", ["python", "sql", "javascript"])
def test_a_bad_count_is_refused(to):
    options = {"table": "t"} if to == "sql" else {}
    with pytest.raises(rulegen.OptionError, match="up to 100, not -1"):
        rulegen.parse(CARD).export(to, decision="score", reasons=-1, **options)


def test_an_expression_has_no_reasons():
    with pytest.raises(rulegen.OptionError, match="--reasons needs a whole SELECT"):
        rulegen.parse(CARD).to_sql(decision="score", reasons=2)
