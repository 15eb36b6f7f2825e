import random
import sqlite3

import pytest
import sqlglot
from generate import generate_program

import rulegen
from rulegen import ExportError, OptionError
from rulegen.exporters.sql import to_sql
from rulegen.exporters.sql.dialects import DIALECTS
from rulegen.exporters.sql.quoting import sqlite_number

LOANS = rulegen.parse("""
input age: number
input city: category
decide loan: {"no", "yes"}
  rule young: if age <= 30 and city in {"Oslo", "Bergen"} then "no" because "Policy 1"  [3 of 4]
  if age > 70.5 then "no"  [1 of 2]
  else "yes"  [8 of 8]
""")


def rule_on(name, test="> 1"):
    kind = "category" if '"' in test else "number"
    return rulegen.parse(f"input `{name}`: {kind} decide y if `{name}` {test} then 1 else 0")


@pytest.fixture
def loans():
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE loans (id, age, city)")
    rows = [(1, 30, "Oslo"), (2, 31, "Oslo"), (3, None, None), (4, 71, "")]
    connection.executemany("INSERT INTO loans VALUES (?, ?, ?)", rows)
    yield connection
    connection.close()


def test_the_standard_expression_reads_like_the_rules():
    assert LOANS.to_sql().splitlines() == [
        "CASE",
        """  WHEN "age" <= CAST(30 AS DOUBLE PRECISION) AND "city" IN ('Oslo', 'Bergen')""",
        "    THEN 'no'  -- rule young: Policy 1",
        """  WHEN NULLIF(CAST("age" AS DOUBLE PRECISION), 'NaN') > 70.5e0 THEN 'no'  -- rule 2""",
        "  ELSE 'yes'",
        "END",
    ]


@pytest.mark.parametrize("dialect", [None, "sqlite"])
def test_a_view_adds_only_the_columns_that_were_asked_for(loans, dialect):
    loans.execute(LOANS.to_sql(dialect, table="main.loans", view="scored", proba=True, reason=True))
    cursor = loans.execute("SELECT * FROM scored")
    names = ["id", "age", "city", "prediction", "rule", "p_no", "p_yes", "reason"]
    assert [column[0] for column in cursor.description] == names
    assert [row[3:] for row in cursor] == [
        ("no", "young", 4 / 6, 2 / 6, "Policy 1"),
        ("yes", "else", 0.1, 0.9, None),
        ("yes", "else", 0.1, 0.9, None),
        ("no", "2", 0.5, 0.5, None),
    ]


def test_a_plain_list_is_a_case_of_labels_with_no_json():
    sql = LOANS.to_sql("sqlite", table="loans")
    assert "WHEN rg_age > 70.5 THEN 'no'  -- rule 2" in sql and "JSON" not in sql


@pytest.mark.parametrize("dialect", [None, "sqlite"])
def test_layout_leaves_a_line_break_in_a_literal_alone(loans, dialect):
    rules = rulegen.parse('input age: number decide y by vote if age > 1 then "a\\nb" else "c"')
    assert loans.execute(rules.to_sql(dialect, table="loans")).fetchone()[3] == "a\nb"


def test_an_inlined_let_keeps_its_brackets_and_its_fractions(loans):
    rules = rulegen.parse(
        "input age: number let a = age + 1 let b = 62 - a + 1 / 2 decide y if b = 31.5 then 1 else 0"
    )
    assert loans.execute(f"SELECT id FROM loans WHERE {rules.to_sql()} = 1").fetchall() == [(1,)]


@pytest.mark.parametrize(("dialect", "read"), [("sqlserver", "tsql"), ("bigquery",) * 2, ("snowflake",) * 2])
def test_the_dialects_that_are_not_run_parse(dialect, read):
    for seed in range(4):
        program = generate_program(seed, whole=seed > 0, rules=1)
        sql = to_sql(
            program, dialect, table="a.b", view="v", decision=list(program.decisions)[-1], proba=True
        )
        [statement] = sqlglot.parse(sql, read)
        assert statement.key == "create"
    assert sqlglot.parse_one(LOANS.to_sql(dialect), read).key == "case"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_no_text_breaks_out_of_its_quotes(dialect):
    text = "\\'\"`]; DROP TABLE t; -- /* \\"
    value = '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    name = "`" + text.replace("`", "``") + "`"
    rules = rulegen.parse(
        f'input {name}: category decide y if {name} = "a" then {value} because "\\n; x\\\\" else "b"'
    )
    [parsed] = sqlglot.parse(f"SELECT {rules.to_sql(dialect)}", "tsql" if dialect == "sqlserver" else dialect)
    assert [column.name for column in parsed.find_all(sqlglot.exp.Column)] == [text]


@pytest.mark.parametrize("dialect", [None, "sqlite"])
def test_rules_with_only_a_default_have_no_empty_case(loans, dialect):
    rules = rulegen.parse('decide y else "yes"')
    assert rules.to_sql(dialect) == "'yes'\n"
    assert loans.execute(rules.to_sql(dialect, table="loans")).fetchone()[3:] == ("yes", "else")


def test_sqlite_reads_every_number_exactly(loans):
    chance = random.Random(0)
    numbers = [0.319244, *(round(chance.random() * 100, chance.randint(1, 15)) for _ in range(3000))]
    assert [loans.execute(f"SELECT {sqlite_number(each)}").fetchone()[0] for each in numbers] == numbers
    assert sqlite_number(0.1) == "0.1"


def test_sqlite_takes_no_misspelt_column_for_text(loans):
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        loans.execute(f"SELECT {rule_on('aeg').to_sql('sqlite')} FROM loans")


def test_sqlite_runs_the_deepest_rule_that_is_not_refused(loans):
    terms, condition = "input age: number term age is low: falls 1 to 99", "age is low"
    with pytest.raises(ExportError, match="levels of brackets"):
        for _ in range(20):
            condition = f"age is not low or (age is low and ({condition}))"
            text = f"{terms} decide y by vote if {condition} then 1 else 0"
            assert len(loans.execute(rulegen.parse(text).to_sql("sqlite", table="loans")).fetchall()) == 4


@pytest.mark.parametrize(
    ("rules", "dialect", "reason"),
    [
        (rule_on("x" * 64), "postgres", "cannot take the name"),
        (rule_on("x "), "mysql", "cannot take the name"),
        (rule_on("${x}"), "spark", "cannot take the name"),
        (rule_on("x", '= "\\u0000"'), "duckdb", "NUL"),
        (rule_on("x", "> 1e-300"), "sqlite", "as small as"),
        (rule_on("Rule"), "duckdb", "--prefix"),
        (
            rulegen.parse("input a: number input A: number decide y if a > 1 or A > 1 then 1 else 0"),
            "spark",
            "one column",
        ),
    ],
)
def test_what_an_engine_cannot_take_is_refused(rules, dialect, reason):
    with pytest.raises(ExportError, match=reason):
        rules.to_sql(dialect, table="t")


def test_a_long_chain_needs_a_table(loans):
    lets = "".join(f"let x{at + 1} = x{at} + x{at}\n" for at in range(70))
    rules = rulegen.parse(f"input age: number let x0 = age\n{lets} decide y if x70 > 3.6e22 then 1 else 0")
    with pytest.raises(ExportError, match="--table"):
        rules.to_sql("sqlite")
    with pytest.raises(ExportError, match="71 steps, and MariaDB takes 60"):
        rules.to_sql("mysql", table="loans")
    assert [row[3] for row in loans.execute(rules.to_sql("sqlite", table="loans"))] == [0, 1, 0, 1]


def test_labels_that_make_no_column_names_go_by_position(loans):
    rules = rulegen.parse('input age: number decide y by vote if age > 1 then "a" else "A"')
    cursor = loans.execute(rules.to_sql("sqlite", table="loans", proba=True, prefix="new_"))
    assert [column[0] for column in cursor.description[3:]] == [
        "new_prediction",
        "new_rule",
        "new_p_1",
        "new_p_2",
    ]


def test_probabilities_need_counts_and_labels_do_not():
    assert "CASE" in rule_on("x").to_sql("postgres", table="t")
    with pytest.raises(rulegen.CountsError, match="--update"):
        rule_on("x").to_sql("postgres", table="t", proba=True)


@pytest.mark.parametrize(
    "options",
    [{"dialect": "postgre"}, {"view": "v"}, {"proba": True}, {"table": "a..b"}, {"table": "t", "view": "T"}],
)
def test_wrong_options_are_refused(options):
    with pytest.raises(OptionError):
        LOANS.to_sql(**options)
