import random
import re
import sqlite3

import pytest
import sqlglot
from credit_rules import CREDIT
from generate import generate_program
from stores import BIGQUERY_NAMES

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
CHAIN = rulegen.parse(
    "input x0: number "
    + "".join(f"let x{at + 1} = x{at} + 1\n" for at in range(400))
    + "decide y if x400 > 0 then 1 else 0"
)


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
        """  WHEN "age" <= CAST(30 AS DOUBLE PRECISION) AND LOWER(TRIM(CAST("city" AS VARCHAR))) """
        "IN ('oslo', 'bergen') THEN 'no'  -- rule young: Policy 1",
        """  WHEN NULLIF(CAST("age" AS DOUBLE PRECISION), 'NaN') > 70.5 THEN 'no'  -- rule 2""",
        "  ELSE 'yes'",
        "END",
    ]


@pytest.mark.parametrize("dialect", [None, *DIALECTS])
def test_five_rules_and_a_ratio_are_short_and_state_each_condition_once(dialect):
    select, expression = CREDIT.to_sql(dialect, table="credit"), CREDIT.to_sql(dialect)
    assert len(select.splitlines()) <= 35 and len(expression.splitlines()) <= 15
    assert [len(re.findall(rf"{text}\b", select)) for text in ("50", "92", "3500", r"1\.119")] == [1] * 4
    for sql in (select, expression):
        numbers = re.findall(r"\b[0-9][0-9.e]*\b", re.sub(r"'.*?'", "", sql))
        assert set(numbers) <= {"50", "92", "1", "9", "3500", "1.119", "0", "0e0"}


def test_a_scorecard_reads_as_one():
    rules = rulegen.parse(
        'input age: number decide y: {"bad", "good"} by points odds double every 20 points cutoff 5 '
        'start -10 for "bad" rule young: if age < 25 then 15 for "bad" '
        'rule old: if age > 60 then -5 for "bad"'
    )
    sql = rules.to_sql("duckdb", table="t", proba=True)
    assert "CASE WHEN rg_age < 25 THEN 15 ELSE 0 END AS rg_young" in sql
    assert "-10 + rg_young + rg_old AS rg_points_bad" in sql
    assert "CASE WHEN rg_points_bad >= 5 THEN 'bad' ELSE 'good' END" in sql
    assert '1 / (1 + POWER(2, rg_points_bad / -20e0)) AS "p_bad"' in sql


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


@pytest.mark.parametrize("dialect", [None, "sqlite"])
def test_sqlite_looks_the_rule_up_and_so_decides_a_row_once(loans, dialect):
    plan = loans.execute(f"EXPLAIN QUERY PLAN {LOANS.to_sql(dialect, table='loans')}").fetchall()
    assert any("rg_rules USING AUTOMATIC" in row[3] for row in plan)


def test_a_plain_list_is_one_case_and_a_table_of_its_rules():
    sql = LOANS.to_sql("sqlite", table="loans")
    assert (
        """WHEN rg_age > 70.5 THEN '2'  -- gives "no\"""" in sql
        and "('no', '2')" in sql
        and "JSON" not in sql
    )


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
        program = generate_program(seed, wide=seed > 0, rules=1, names=BIGQUERY_NAMES)
        proba = any(each.labels for each in program.decisions.values())
        sql = to_sql(program, dialect, table="a.b", view="v", decision=list(program.decisions), proba=proba)
        [statement] = sqlglot.parse(sql, read)
        assert statement.key == "create"
    assert sqlglot.parse_one(LOANS.to_sql(dialect), read).key == "case"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_no_text_breaks_out_of_its_quotes(dialect):
    text = "\\'\"`]; DROP TABLE t; -- /* \\"
    value = '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    text = re.sub(DIALECTS[dialect].bad_column or "^$", "", text)
    name = "`" + text.replace("`", "``") + "`"
    rules = rulegen.parse(
        f'input {name}: category decide y if {name} = "a" then {value} because "\\n; x\\\\" else "b"'
    )
    [parsed] = sqlglot.parse(f"SELECT {rules.to_sql(dialect)}", "tsql" if dialect == "sqlserver" else dialect)
    assert {column.name for column in parsed.find_all(sqlglot.exp.Column)} == {text}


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


@pytest.mark.parametrize("options", [{}, {"table": "loans"}, {"table": "loans", "proba": True}])
def test_sqlite_runs_the_deepest_rule_that_is_not_refused(loans, options):
    condition = 'city = "3"'
    with pytest.raises(ExportError, match="levels of brackets"):
        for _ in range(20):
            condition = f"round(age) + 1 > 9 and (age < 1 or ({condition}))"
            text = f"input age: number input city: category decide y by vote if {condition} then 1 else 0"
            sql = rulegen.parse(text).to_sql("sqlite", **options)
            assert len(loans.execute(sql if options else f"SELECT {sql} FROM loans").fetchall()) == 4


@pytest.mark.parametrize(
    ("rules", "dialect", "reason"),
    [
        (rule_on("x" * 64), "postgres", "cannot take the name"),
        (rule_on("x "), "mysql", "cannot take the name"),
        (rule_on("${x}"), "spark", "cannot take the name"),
        (rule_on("x", '= "\\u0000"'), "duckdb", "NUL"),
        (rule_on("x", "> 1e-300"), "sqlite", "as small as"),
        (rule_on("n/a"), "bigquery", "cannot take the name"),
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


def test_spark_takes_a_smaller_expression_than_other_engines():
    program = generate_program(1032, wide=True)  # Spark cannot plan its expression in 2 GB
    rules, name = rulegen.RuleSet(program), list(program.decisions)[-1]
    with pytest.raises(ExportError, match=r"too large.*--table"):
        rules.to_sql("spark", decision=name)
    assert "AS `prediction`" in rules.to_sql("spark", table="t", decision=name)
    assert rules.to_sql("duckdb", decision=name).startswith("CASE")


def test_a_long_chain_needs_a_table(loans):
    lets = "".join(f"let x{at + 1} = x{at} + x{at}\n" for at in range(70))
    rules = rulegen.parse(f"input age: number let x0 = age\n{lets} decide y if x70 > 3.6e22 then 1 else 0")
    with pytest.raises(ExportError, match="--table"):
        rules.to_sql("duckdb")
    with pytest.raises(ExportError, match="72 steps, and MySQL takes 60"):
        rules.to_sql("mysql", table="loans")
    assert [row[3] for row in loans.execute(rules.to_sql("sqlite", table="loans"))] == [0, 1, 0, 1]


@pytest.mark.parametrize("dialect", [None, *DIALECTS])
def test_a_very_long_chain_is_refused_and_never_overflows_the_stack(dialect):
    for table in (None, "t"):
        with pytest.raises(ExportError, match=r"steps|--table"):
            CHAIN.to_sql(dialect, table=table)


def test_bigquery_gets_column_names_and_views_that_it_can_hold():
    rules = rulegen.parse('input x: number decide y by vote if x > 1 then "n/a" else "b"')
    assert "AS `p_1`" in rules.to_sql("bigquery", table="t", proba=True)
    long = rulegen.parse(f'input x: number decide y if x > 1 then "{"a" * 300_000}" else "b"')
    assert long.to_sql("bigquery", table="t")
    with pytest.raises(ExportError, match="256,000 in a view"):
        long.to_sql("bigquery", table="t", view="v")


def test_sql_server_and_snowflake_look_at_a_cell_before_they_cast_it():
    assert "IIF(CONCAT([x], '') LIKE '%[0-9]%', TRY_CAST([x] AS FLOAT), NULL)" in rule_on("x").to_sql(
        "sqlserver"
    )
    assert 'IFF(TRY_TO_DOUBLE(TO_CHAR("x"))' in rule_on("x").to_sql("snowflake")


def test_more_probabilities_than_a_function_of_sqlite_takes_arguments(loans):
    votes = " ".join(f"if age > {at} then {at}" for at in range(130))
    rules = rulegen.parse(f"input age: number decide y by vote {votes} else 0")
    first = loans.execute(rules.to_sql("sqlite", table="loans", proba=True)).fetchone()
    assert list(first[5:]) == rules.predict_proba({"age": [30]})[0].tolist()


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
