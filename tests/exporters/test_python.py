import ast
import csv
import math
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from generate import generate_program, generate_rows, specified

import rulegen
from rulegen.exporters.python import compile_python, to_python

LOANS = """
input age: number
input city: category
decide loan: {"no", "yes"}
  rule young: if age <= 30 then "no" because "Policy 1"  [3 of 4]
  if city != "Oslo" then "no"  [1 of 2]
  else "yes"  [8 of 8]
"""
SCORECARD = """
input Records: category
input Seniority: number
term Seniority is short: falls 0 to 8
decide Status: {"bad", "good"} by points
  odds double every 20 points
  start -50 for "bad"
  rule arrears: if Records = "yes" then 45 for "bad"
  rule new_job: if Seniority is short then 30 for "bad"
"""


def module_of(text):
    return compile_python(rulegen.parse(text).program)


def answers(module, row):
    told = module.explain(row)
    assert module.predict(row) == told["label"]
    return told["label"], told["rule"], list(module.predict_proba(row).values()) if module.LABELS else []


@pytest.mark.parametrize("seed", range(60))
def test_agrees_with_the_interpreter_on_typed_rows_and_on_text(seed):
    program = generate_program(seed, wide=seed % 4 > 0, rules=150 if seed in (20, 21) else 6)
    rows = generate_rows(program, seed, 20)
    name = list(program.decisions)[-1]
    module, expected = compile_python(program, name), [specified(program, row, name) for row in rows]
    assert [answers(module, row) for row in rows] == expected
    texts = [{column: "" if cell is None else str(cell) for column, cell in row.items()} for row in rows]
    assert [answers(module, row) for row in texts] == expected


def test_passes_ruff_and_strict_mypy(tmp_path, policy):
    programs = [generate_program(seed, wide=seed > 1, rules=3) for seed in range(8)]
    programs += [policy.program, rulegen.parse(LOANS).program, rulegen.parse("decide y else true").program]
    settled = 'input b: boolean decide c if b then true if b then false because "a " else false'
    programs.append(rulegen.parse(f"{settled} decide y if c not in {{true}} then 1 else 0").program)
    for at, program in enumerate([*programs, rulegen.parse(SCORECARD).program]):
        names = list(program.decisions)[0 if at % 3 == 1 and at < 8 else -1 :]
        (tmp_path / f"rules_{at}.py").write_text(to_python(program, names), "utf-8")
    ruff = ["ruff", "check", "--isolated", "--extend-select=E4,E7,F,W,I,B,N,UP,SIM,C4,RET,PIE", "."]
    ruff.append("--per-file-ignores=rules_[0-7].py:PLR0124,rules_[0-7].py:RUF034")  # x = x, or 0 points
    layout = ["ruff", "format", "--isolated", "--check", *(f"rules_{at}.py" for at in (8, 9, 10, 12))]
    for command in (ruff, layout, ["mypy", "--strict", "--no-site-packages", "."]):
        done = subprocess.run([sys.executable, "-m", *command], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_carries_only_the_standard_library_and_the_readers_it_needs():
    tree = ast.parse(rulegen.parse(LOANS).to_python())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert {
        getattr(node, "module", node.names[0].name).split(".")[0] for node in imports
    } <= sys.stdlib_module_names
    functions = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    assert "read_number" in functions and not {"read_boolean", "_add_days", "_highest"} & functions


@pytest.mark.parametrize(
    ("age", "label"),
    [
        (29, "no"),
        (30.0, "no"),
        (31, "yes"),
        (" 30 ", "no"),
        (Decimal("30.01"), "yes"),
        (np.float32(30), "no"),
    ],
)
def test_a_row_on_a_threshold_keeps_its_side(age, label):
    assert module_of(LOANS).predict({"age": age, "city": "Oslo"}) == label


@pytest.mark.parametrize("blank", [None, math.nan, "", pd.NA, pd.NaT])
def test_blanks_go_to_else(blank):
    assert module_of(LOANS).explain({"age": blank, "city": blank})["rule"] == "else"


def test_a_timestamp_counts_as_its_written_date():
    module = module_of("input day: date decide late if day > 2024-01-05 then true else false")
    days = [date(2024, 1, 6), datetime(2024, 1, 5, 23, 59), "2024-01-05T23:00:00-08:00"]
    assert [module.predict({"day": day}) for day in days] == [True, False, False]


def test_a_bad_row_fails_whichever_rule_would_fire():
    with pytest.raises(KeyError, match="city"):
        module_of(LOANS).predict({"age": 20})
    with pytest.raises(ValueError, match="column 'city' holds 7: not text"):
        module_of(LOANS).predict({"age": 20, "city": 7})


def test_explains_a_chain(policy):
    row = {"income": 20000, "debt": 10000, "late payments": 0, "owner": True, "opened": None}
    told = compile_python(policy.program).explain(row)
    assert (told["label"], told["text"]) == ("decline", 'if risk = "high" then "decline"')
    assert [(step["decision"], step["label"]) for step in told["earlier"]] == [("risk", "high")]


def test_stale_counts_give_labels_but_no_probabilities():
    module = module_of(LOANS + 'counted on "t.csv" seal "00000000"')
    assert module.predict({"age": 20, "city": "Oslo"}) == "no"
    with pytest.raises(ValueError, match=r"stale.*--update"):
        module.predict_proba({"age": 20, "city": "Oslo"})


def test_names_and_reasons_stay_text():
    names = ["row", "min", "class", "a b", "a_b", "_number", "isnan", "decide_y", "LABELS", "ﬁ", "fi"]
    text = "".join(f"input `{name}`: number\n" for name in names) + 'decide `y"""\\`\n'
    text += "".join(
        f'if `{name}` > 0 then {at} because "\\nraise \\u2028"\n' for at, name in enumerate(names)
    )
    module = module_of(text + "else -1")
    assert [module.predict({each: float(each == name) for each in names}) for name in names] == [*range(11)]


def test_any_name_serves_for_a_decision():
    names = ["decide", "rule", "verdicts", "main", "probabilities", "read"]
    steps = (f"decide {b} if {a} = 1 then 1 else 0" for a, b in pairwise(["x", *names]))
    assert rulegen.parse(f"input x: number {' '.join(steps)}").predict_one({"x": 1}) == 1


def test_a_scorecard_reads_as_one_and_explains_its_points():
    rules = rulegen.parse(SCORECARD)
    assert '    arrears = 45.0 if records == "yes" else 0.0\n' in rules.to_python()
    assert "    points_bad = -50.0 + arrears + new_job\n" in rules.to_python()
    told = module_of(SCORECARD).explain({"Records": "Yes ", "Seniority": 4})
    assert (told["label"], told["rule"], told["scores"]) == ("bad", "arrears", {"bad": 10, "good": 0})
    assert told["contributions"] == {"arrears": 45, "new_job": 15}


def test_several_decisions_come_by_name_and_the_script_writes_what_run_does(write):
    rules = rulegen.parse(SCORECARD + 'decide rate: number if Status = "bad" then 1 / Seniority else 0.5')
    names, table = ["Status", "rate"], write("in.csv", "Records,Seniority\nyes,0\nno,4\nyes,2\n")
    module = compile_python(rules.program, names)
    assert module.predict({"Records": "yes", "Seniority": 0}) == {"Status": "bad", "rate": None}
    assert list(module.predict_proba({"Records": "yes", "Seniority": 0})) == ["Status"]
    rules.run(table, out := table.with_name("out.csv"), decision=names)
    command = [sys.executable, "-I", "-S", write("rules.py", rules.to_python(decision=names)), table]
    assert subprocess.check_output(command, text=True).split() == out.read_text().split()


def test_a_chain_of_a_thousand_lets_and_five_hundred_decisions_runs():
    lets = "".join(f"let x{at + 1} = x{at} + 1\n" for at in range(1000))
    steps = "".join(f"decide d{at + 1} if d{at} = 1 then 1 else 0\n" for at in range(499))
    rules = rulegen.parse(f"input x0: number\n{lets}decide d0 if x1000 > 1000 then 1 else 0\n{steps}")
    assert [rules.predict_one({"x0": x}) for x in (0, 1)] == [0, 1]


def test_many_labels_keep_their_probabilities_in_a_short_table():
    rules = "".join(f"if x <= {at} then {at} [5 of 6, {at + 1} 1]\n" for at in range(30))
    rules = rulegen.parse(f"input x: number decide y {rules} else 30 [0 of 0]")
    module = compile_python(rules.program)
    assert len(module.PROBABILITIES["y"]["1"]) == 3
    for x in (2, 99):
        assert list(module.predict_proba({"x": x}).values()) == rules.predict_proba({"x": [x]})[0].tolist()


def test_the_deepest_rules_compile():
    formula, condition = "x", "x > 0"
    for depth in range(49):
        formula, condition = f"x / (1 + {formula})", f"x > {depth} and (x < 0 or {condition})"
    rules = rulegen.parse(
        f"input x: number let y = {formula} decide z if {condition} then 1 if y > 0 then 2 else 3"
    )
    module = compile_python(rules.program)
    assert [module.predict({"x": x}) for x in (60, 5, None)] == [1, 2, 3]


def run_script(write, table):
    write("rules.py", rulegen.parse(LOANS).to_python())
    command = [sys.executable, "-I", "-S", "rules.py", write("in.csv", table)]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def test_runs_as_a_script_from_csv_to_csv(write):
    done = run_script(write, '\ufeffid,age,city\r\n007,30,Oslo\r\n\r\n008,,"Tromsø, N"\r\n')
    assert list(csv.reader(done.stdout.splitlines())) == [
        ["id", "age", "city", "prediction", "rule"],
        ["007", "30", "Oslo", "no", "young"],
        ["008", "", "Tromsø, N", "no", "2"],
    ]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("age,city\n1,a\nold,b\n", "Row 2: column 'age' holds 'old'"),
        ("age,city\n1\n", "Row 1: 1 cells for 2 columns."),
        ("age;city\n1;a\n", "one column 'age', not ['age;city']"),
        ("age,city,rule\n", "already has a column"),
    ],
)
def test_the_script_names_what_is_wrong(write, table, message):
    done = run_script(write, table)
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr
