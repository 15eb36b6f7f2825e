"""The dbt export: its files, its refusals, and a build by dbt itself."""

import json
import os
import subprocess

import duckdb
import jinja2
import pytest
import yaml

import rulegen

AWKWARD = r"""
input `it's {{ x }}`: text
input kind: category {1, 2}
input share: number
decide `my label`
  if `it's {{ x }}` = "{% if %}{{{ 1 }} {# c" then "{{ 7 * 7 }} it's" because "{{ env_var('HOME') }}"
  if `it's {{ x }}` = "a\r\nb\\" then "007\n"
  if kind = 2 then "no"
  else "é: #1 😀"
decide cost: number by sum start 0.1 if share > 0.1 then 0.2

example `it's {{ x }}` = "{% if %}{{{ 1 }} {# c" gives `my label` = "{{ 7 * 7 }} it's"
example `it's {{ x }}` = "a\r\nb\\" gives `my label` = "007\n"
example kind = 2, share = 0.1 gives `my label` = "no", cost = 0.1
example kind = missing gives `my label` = "é: #1 😀"
example share = 0.10000000000000002 gives cost = 0.3
"""
SIMPLE = """input x: number decide y if x > 1 then "a" else "b"
example x = 2 gives y = "a" example x = 1 gives y = "b"
"""


def test_the_model_is_the_sql_export_with_a_ref(tmp_path):
    rules, options = rulegen.parse(AWKWARD), {"dialect": "standard", "reasons": 2, "decision": "my label"}
    rules.to_dbt(model := tmp_path / "scored.sql", table="cases", **options)
    template = jinja2.Template(model.read_text("utf-8"), keep_trailing_newline=True)
    assert template.render(ref='"{}"'.format) == rules.to_sql(table="cases", **options)


def test_the_examples_stand_beside_the_model(cli, write):
    arguments = [
        "export",
        write("a.rules", SIMPLE),
        "--to",
        "dbt",
        "--table",
        "raw.cases",
        "-o",
        "scored.sql",
    ]
    assert "scored_unit_tests.yml" in cli(*arguments, "--dialect", "duckdb", "--prefix", "p_").stderr
    tests = arguments[1].with_name("scored_unit_tests.yml")
    [test] = yaml.safe_load(tests.read_text())["unit_tests"]
    assert test["given"][0]["input"] == "source('raw', 'cases')"
    assert duckdb.sql(test["given"][0]["rows"]).fetchall() == [(1, 2.0), (2, 1.0)]
    assert test["expect"]["rows"] == [
        {"rulegen_example": 1, "p_prediction": "a"},
        {"rulegen_example": 2, "p_prediction": "b"},
    ]
    write("a.rules", SIMPLE.partition("example")[0])
    cli(*arguments)
    assert not tests.exists()


def test_examples_of_other_decisions_are_named(cli, write):
    arguments = ["export", write("a.rules", AWKWARD), "--to", "dbt", "--table", "t", "-o", "m.sql"]
    assert "expect of `my label` is not tested" in cli(*arguments, "--decision", "cost").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--table t", "Name it with -o"),
        ("-o m.sql", "Name the model to select from with --table"),
        ("--table t') -o m.sql", "Name the model to select from with --table"),
        ("--table m -o m.sql", "needs a different name"),
        ("--table t -o m.yml", "such as loan_decisions.sql"),
        ("--table t -o m.sql --view v", "--view is an option of --to sql"),
        ("--table t -o mine.sql", "mine_unit_tests.yml exists, and rulegen did not write it"),
        ("--table t -o absent/m.sql", "Cannot write"),
    ],
)
def test_a_refusal_writes_nothing(cli, write, tmp_path, options, message):
    files = {write("a.rules", SIMPLE), write("mine_unit_tests.yml", "unit_tests: []")}
    code = 1 if "write" in message else 2
    assert message in cli("export", "a.rules", "--to", "dbt", *options.split(), exit_code=code).stderr
    assert set(tmp_path.iterdir()) == files


@pytest.mark.tools
def test_dbt_builds_the_models_and_runs_the_examples(write, tmp_path, examples):
    write("dbt_project.yml", "{name: bank, profile: bank}")
    write("profiles.yml", "bank: {target: dev, outputs: {dev: {type: duckdb, path: bank.duckdb}}}")
    (models := tmp_path / "models").mkdir()
    cases = {"orders": examples / "orders" / "orders.csv", "credit": examples / "credit" / "credit.csv"}
    for name, path in cases.items():
        write(f"models/{name}.sql", f"SELECT * FROM read_csv('{path}')")
    write("models/odd.sql", """SELECT 'a' AS "it's {{ '{{' }} x }}", 1 AS kind, 1 AS share, 1 AS x""")
    loan, orders = (rulegen.load(examples / name / f"{name}.rules") for name in ("loan", "orders"))
    awkward, both = rulegen.parse(AWKWARD), ["my label", "cost"]
    loan.to_dbt(models / "loans.sql", table="credit")
    orders.to_dbt(models / "actions.sql", table="orders", dialect="duckdb", decision=["action", "deposit"])
    awkward.to_dbt(models / "awkward.sql", table="odd", dialect="duckdb", decision=both, reason=True)
    rulegen.parse(SIMPLE.replace("x > 1", "x < 2")).to_dbt(models / "swapped.sql", table="odd")

    done = subprocess.run(
        ["dbt", "build", "--no-partial-parse"],
        env=os.environ | {"DO_NOT_TRACK": "1"},
        capture_output=True,
        text=True,
    )
    report = tmp_path / "target" / "run_results.json"
    assert report.exists(), done.stdout
    results = {x["unique_id"].split(".")[-1]: x["status"] for x in json.loads(report.read_text())["results"]}
    assert (results.pop("swapped_examples"), results.pop("swapped")) == ("fail", "skipped")
    assert set(results.values()) == {"success", "pass"}, done.stdout
    assert {"loans_examples", "actions_examples", "awkward_examples_3"} <= results.keys()
    with duckdb.connect("bank.duckdb") as database:
        for rules, table, decision, query in [
            (loan, "credit", "loan", "prediction FROM loans"),
            (orders, "orders", "action", "action_prediction FROM actions"),
            (orders, "orders", "deposit", "deposit_prediction FROM actions"),
        ]:
            found = [cell for (cell,) in database.sql(f"SELECT {query}").fetchall()]
            assert found == list(rules.predict(cases[table], decision=decision))
