import re

import duckdb
import pytest

import rulegen
from rulegen.exporters.registry import TARGETS

RULES = 'input age: number\ndecide y\n  if age > 1 then "é"\n  else "b"\n'


def test_prints_or_writes_what_the_api_gives(cli, write):
    path, rules = write("a.rules", RULES), rulegen.parse(RULES)
    assert cli("export", path, "--to", "python").stdout == rules.to_python()
    cli("export", path, "--to", "sql", "--dialect", "mysql", "--table", "t", "--view", "v", "-o", "a.sql")
    assert path.with_suffix(".sql").read_text("utf-8") == rules.to_sql("mysql", table="t", view="v")


def test_standard_sql_says_what_it_takes_for_granted(cli, write):
    result = cli("export", write("a.rules", RULES), "--to", "sql")
    assert result.stdout.startswith("CASE") and "--dialect" in result.stderr


def test_wrong_calls(cli, write):
    path = write("a.rules", RULES)
    assert "--to sql" in cli("export", path, "--to", "python", "--table", "t", exit_code=2).stderr
    assert "--table" in cli("export", path, "--to", "sql", "--proba", exit_code=2).stderr
    assert "also an input" in cli("export", path, "--to", "sql", "-o", path, exit_code=1).stderr
    assert path.read_text("utf-8") == RULES


def test_an_expression_that_repeats_itself_points_to_table(cli, write, policy):
    arguments = "export", write("a.rules", str(policy)), "--to", "sql", "--dialect", "duckdb"
    assert "--table" in cli(*arguments).stderr and not cli(*arguments, "--table", "t").stderr


def test_several_decisions_are_all_answered(cli, write, policy):
    arguments = "export", write("a.rules", str(policy)), "--decision", "risk", "--decision", "loan", "--to"
    sql = cli(*arguments, "sql", "--table", "t").stdout
    assert all(f'"{name}_{column}"' in sql for name in ("risk", "loan") for column in ("prediction", "rule"))
    assert cli(*arguments, "python").stdout == policy.to_python(decision=["risk", "loan"])
    assert "--table" in cli(*arguments, "sql", exit_code=2).stderr


def test_says_what_the_table_needs_that_the_export_lacks(cli, write):
    rules = "input age: number input pay: number input job: category "
    rules += 'decide y if age > pay or job = "a b" then 1 else 0'
    arguments = (
        "export",
        write("a.rules", rules),
        write("a.csv", "Age,pay,job\n1,$5,A B\t\n2,$5,x\n3,$6,x\n"),
        "--to",
    )
    assert cli(*arguments, "python").stderr.splitlines() == [
        "The table has a column 'Age', and the exports ask for 'age'. Spell the input as the table does.",
        "In column 'pay', rulegen reads '$5' as 5, and the exports do not. The column has 3 such cells. "
        "Store such cells plainly, as 5.",
    ]
    assert "reads 'A B\\t' as \"a b\", and SQL may not" in cli(*arguments, "sql").stderr
    assert not cli(
        *arguments[:2], write("b.csv", "age, pay, job\n1, 2, A B \n1, 2, x\n"), "--to", "python"
    ).stderr


def test_with_db_only_the_casts_that_the_columns_need(cli, write, tmp_path):
    with duckdb.connect(tmp_path / "bank.duckdb") as bank:
        bank.execute(
            "CREATE TABLE loans (Age INTEGER, rate DOUBLE, pay DECIMAL(9, 2), due DATE, owner BOOLEAN)"
        )
    rules = write(
        "a.rules",
        "input age: number input rate: number input pay: number input due: date input owner: boolean "
        "decide y if age > 30 and rate <= 0.1 and pay < 9 and due < 2024-01-31 and owner then 1 else 0",
    )
    arguments = "export", rules, "--to", "sql", "--db", "duckdb:///bank.duckdb"
    sql = cli(*arguments, "--table", "loans").stdout
    assert 't."Age" > 30 AND t."rate" <= 0.1' in sql and re.findall(r"CAST\(.*?\)", sql) == [
        'CAST(t."pay" AS DOUBLE)'
    ]
    assert "--table" in cli(*arguments, exit_code=2).stderr
    assert "DuckDB" in cli(*arguments, "--table", "loans", "--dialect", "mysql", exit_code=2).stderr


@pytest.mark.parametrize("name", TARGETS)
def test_each_target_is_offered_and_refuses_text_that_it_cannot_hold(cli, write, name):
    target, rules = TARGETS[name], rulegen.parse(RULES)
    assert cli("export", write("a.rules", RULES), "--to", name).stdout == target.render(rules.program)
    with_nul = rulegen.parse(RULES.replace("é", "\\u0000")).program
    if name in ("python", "javascript"):
        assert re.search(r"\\(x|u00)00", target.render(with_nul))
    else:
        with pytest.raises(rulegen.ExportError, match="cannot hold"):
            target.render(with_nul)
