import json
import subprocess
import sys

import pytest
from generate import frame_of, generate_program, generate_rows, specified

import rulegen
from rulegen.explain.single_row import explain
from rulegen.explain.whole_table import explain_rows
from rulegen.language.phrases import branch_text

LIST = """\
input age: number
input plan: category {"basic", "pro"}
decide churn
  rule young: if age < 30 and plan = "basic" then "yes" because "Students leave"  [8 of 10]
  if age > 70 or plan = "pro" then "maybe"
  else "no"
"""
APPLICANT = {"income": 31000, "debt": 15500, "late payments": 0, "owner": True, "opened": "2020-01-01"}


def test_the_deciding_rule_comes_with_its_values_reason_and_counts():
    assert str(rulegen.parse(LIST).explain({"age": "29", "plan": "basic"})) == (
        'churn = "yes", by rule young (line 4)\n'
        '  if      age < 30 and plan = "basic"\n'
        '  with    age = 29, plan = "basic"\n'
        '  because "Students leave"\n'
        '  counts  "yes" in 8 of its 10 rows (80.0%)'
    )


def test_each_earlier_rule_names_the_test_that_failed():
    first, second = rulegen.parse(LIST).explain({"age": 30, "plan": "basic"}).steps[0].others
    assert (first.failed, first.values) == (("age < 30",), {"age": 30})
    assert second.failed == ("age > 70", 'plan = "pro"')


def test_a_blank_is_blamed_only_where_nothing_else_failed():
    rules = rulegen.parse(LIST)
    assert rules.explain({"age": None, "plan": "basic"}).notes == (
        'rule young of churn, which gives "yes", was skipped only because age is missing.',
        'rule 2 of churn, which gives "maybe", was skipped only because age is missing.',
    )
    explanation = rules.explain({"age": None, "plan": "pro"})
    assert (explanation.notes, explanation.steps[0].others[0].failed) == ((), ('plan = "basic"',))


def test_a_rule_for_blanks_decides_in_the_explanation_too():
    rules = rulegen.parse("input bmi: number decide y if bmi is missing then 1 if bmi > 30 then 2 else 3")
    assert (rules.explain({"bmi": ""}).rule, rules.predict_one({"bmi": ""})) == ("1", 1)


def test_an_unseen_value_gets_a_label_and_a_note():
    explanation = rulegen.parse(LIST).explain({"age": 40, "plan": "proo"})
    assert explanation.label == "no"
    assert explanation.notes == (
        'plan = "proo" is a value that the rules have never seen. Did you mean "pro"?',
    )


def test_stale_counts_are_left_out():
    explanation = rulegen.parse(LIST + 'counted on "t" seal "00000000"').explain({"age": 20, "plan": "basic"})
    assert explanation.steps[0].rule.counts is None
    assert "edited after they were counted" in explanation.notes[0]


def test_an_absent_input_is_an_error():
    with pytest.raises(rulegen.TableError, match="no column 'age'"):
        rulegen.parse(LIST).explain({"plan": "pro"})


def test_the_chain_shows_lets_memberships_degrees_and_scores(policy):
    explanation = policy.explain(APPLICANT)
    loan, risk = explanation.steps
    assert (loan.label, risk.label, explanation.lets[0].value) == ("decline", "high", 0.5)
    assert [(each.term, each.degree) for each in risk.memberships] == [("low", (0.6, 0.6))]
    assert [each.degree[0] for each in (risk.rule, *risk.others)] == [0.6, 0, 0.4]
    assert [each.score for each in risk.scores] == pytest.approx([0.6, 0.32])
    assert 'rule 3  "normal"  0.4 x 0.8  if income is not low' in str(explanation)


@pytest.mark.parametrize(("x", "ambiguous"), [(5.5, True), (8, False)])
def test_type_2_intervals_that_overlap_are_ambiguous(x, ambiguous):
    rules = rulegen.parse(
        "input x: number term x is high: rises 0..2 to 8..10 "
        'decide y by strongest if x is high then "a" if x is not high then "b" else "b"'
    )
    explanation = rules.explain({"x": x})
    assert explanation.steps[0].scores[0].bounds == ((x - 2) / 8, x / 8)
    assert explanation.steps[0].ambiguous == ("ambiguous" in str(explanation)) == ambiguous


@pytest.mark.parametrize("seed", range(12))
def test_both_forms_agree_with_the_interpreter(seed):
    whole = generate_program(seed, wide=seed > 3, rules=3)
    program = whole.only(list(whole.decisions)[-1])
    rows = generate_rows(whole, seed, 25)
    lines = explain_rows(program, frame_of(whole, rows).to_dict(), len(rows))
    for row, line in zip(rows, lines, strict=True):
        explanation = explain(program, row)
        assert (explanation.label, explanation.rule) == specified(program, row)[:2]
        assert json.dumps(explanation.to_dict(), allow_nan=False) and str(explanation)
        is_sum = explanation.steps[0].policy.is_additive
        assert (
            line.startswith("total " if is_sum else f"{branch_text(explanation.rule)}: ") and "\n" not in line
        )
        assert line.count("; unseen value") == sum("never seen" in note for note in explanation.notes)
        lists = [step for step in explanation.steps if step.policy.is_ordered]
        skipped = sum(any(rule.blanks for rule in step.others) for step in lists)
        assert line.count("only because of a blank") == skipped


def test_run_explains_each_row_in_a_line(cli, write):
    output = cli(
        "run", write("a.rules", LIST), write("t.csv", "age,plan\n20,basic\n,trial\n"), "--explain"
    ).stdout
    assert '(age = 20, plan = ""basic"") because ""Students leave"" [8 of 10]' in output
    assert (
        'no rule holds; rule 2 was skipped only because of a blank; unseen value plan = ""trial""' in output
    )


def test_inputs_left_out_are_missing_and_said_to_be(cli, write):
    result = cli("explain", write("a.rules", LIST), "plan=pro", "--json")
    assert json.loads(result.stdout)["inputs"] == {"age": None, "plan": "pro"}
    assert result.stderr == "Taken as missing, since no value was given: age.\n"


def test_values_may_be_spelled_as_in_a_rule(cli, write):
    path = write(
        "a.rules", 'input `a=b`: category input c: boolean decide y if `a=b` = "x" and c then 1 else 0'
    )
    for settings, inputs in [
        (["a=b=x", "c=yes"], {"a=b": "x", "c": True}),
        (['`a=b`="missing"', "c=missing"], {"a=b": "missing", "c": None}),
    ]:
        assert json.loads(cli("explain", path, *settings, "--json").stdout)["inputs"] == inputs


def test_a_row_of_a_table_can_be_changed(cli, write):
    call = [
        "explain",
        write("a.rules", LIST),
        "--table",
        write("t.csv", "age,plan\n50,pro\n20,basic\n"),
        "--row",
    ]
    assert cli(*call, 2).stdout.startswith('churn = "yes"')
    assert cli(*call, 2, "age=80").stdout.startswith('churn = "maybe"')
    assert "Its last is row 2" in cli(*call, 3, exit_code=1).stderr


@pytest.mark.parametrize(
    ("arguments", "exit_code", "message"),
    [
        (["aeg=3"], 1, "Did you mean 'age'?"),
        (["churn=no"], 1, "compute it"),
        (["age=old"], 1, "'old' is not a number"),
        (["age"], 2, "is not NAME=VALUE"),
        (["age=1", "age=2"], 2, "given twice"),
        (["--row", "1"], 2, "go together"),
        (["--fixed", "age"], 2, "goes with --why-not"),
        (["--why-not", "yse"], 2, "Did you mean 'yes'?"),
        (["--why-not", "yes", "--fixed", "aeg"], 2, "Did you mean 'age'?"),
    ],
)
def test_bad_calls_name_the_cause(cli, write, arguments, exit_code, message):
    assert message in cli("explain", write("a.rules", LIST), *arguments, exit_code=exit_code).stderr


def test_nothing_heavy_is_imported_without_a_table():
    code = (
        "import sys, rulegen.cli.check, rulegen.cli.consult, rulegen.cli.explain, rulegen.check.diff;"
        "print({'numpy', 'polars', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


CARD = """\
input late: boolean
input years: number
input grade: category {"A" < "B" < "C"}
term years is short: falls 0 to 3
decide status: {"bad", "good"} by points
  odds double every 20 points
  cutoff 10
  start -50 for "bad"
  rule arrears: if late then 45 for "bad" because "Arrears"
  rule new_job: if years is short then 35 for "bad"
  rule weak: if grade >= "B" then 8 for "bad"
"""


def test_a_scorecard_lists_its_points_with_the_probability_and_the_cutoff():
    explanation = rulegen.parse(CARD).explain({"late": True, "years": 1, "grade": "A"})
    assert str(explanation) == (
        'status = "bad", by points\n'
        '  Points for "bad":\n'
        "       -50  start\n"
        '       +45  rule arrears  if late, with late = true, because "Arrears"\n'
        "    +23.33  rule new_job  if years is short, to the degree 0.6667, with years = 1\n"
        '     18.33  total         a probability of 65.4%; "bad" takes at least 10, the cutoff\n'
        "  Memberships:\n"
        "    years is short  0.6667  years = 1\n"
        "  Rules that do not hold:\n"
        '    rule weak  needs grade >= "B", but grade = "A"'
    )
    step = explanation.to_dict()["steps"][0]
    assert sum(each["amount"] for each in step["contributions"]) == pytest.approx(step["total"])
    assert (step["cutoff"], step["probability"]) == (10, pytest.approx(1 / (1 + 2 ** (-step["total"] / 20))))


def test_run_lists_a_scorecards_points_in_a_line():
    table = rulegen.parse(CARD).run({"late": [True], "years": [None], "grade": ["C"]}, explain=True).table
    assert table["explanation"][0] == (
        'total 3 for "bad" (probability 0.52597, cutoff 10): start -50, rule arrears +45, rule weak +8; '
        "status is scored without years"
    )


def test_rounded_parts_still_add_up():
    text = "input x: number term x is t: rises 0 to 3 decide s by sum start 0 " + "if x is t then 1 " * 3
    lines = str(rulegen.parse(text).explain({"x": 1})).splitlines()
    assert [line.split()[0] for line in lines[2:7]] == ["+0.334", "+0.333", "+0.333", "0", "1"]


def test_no_rounded_number_seems_to_contradict_its_test():
    just_under = rulegen.parse(CARD).explain({"late": True, "years": 1.7143, "grade": "A"})
    assert just_under.label == "good" and "9.9998  total" in str(just_under)
    rules = rulegen.parse("input x: number let half = x / 2 decide v if half > 0.5 then 1 else 0")
    explanation = rules.explain({"x": 1.00000246})
    assert (explanation.rounded(explanation.lets[0].value), explanation.rounded(1 / 3)) == (0.500001, 0.3333)
    rules = rulegen.parse(
        "input x: number term x is t: rises 0 to 1 "
        "decide v by vote if x is t then 1 if x is not t then 0 else 0"
    )
    assert "1  0.50001  50.001%" in str(rules.explain({"x": 0.50001}))


@pytest.mark.parametrize("labels", [("true", "false"), ("1", "2")])
def test_a_label_that_equals_a_threshold_does_not_hide_it_from_rounding(labels):
    rules = rulegen.parse(
        f"input x: number decide ok if x > 0 then {labels[0]} else {labels[1]} "
        "decide s: number by sum start 0.5 if x > 0 then 0.500001 "
        f'decide y if ok = {labels[0]} and s > 1 then "a" else "b"'
    )
    assert "1.000001  total" in str(rules.explain({"x": 2}))


def test_a_formula_is_shown_with_its_value():
    rules = rulegen.parse(
        "input paid: date input due: date input n: number let grace = due + 7 "
        "decide fee: number if paid - grace > 30 then 50 if 1 / n > 2 then 1 else 2 * n"
    )
    text = str(rules.explain({"paid": "2024-03-01", "due": "2024-02-01", "n": 0}))
    assert text.startswith("fee = 0, by else (line 1)\n  gives   2 * n\n  with    n = 0\n")
    assert "needs paid - grace > 30, but paid - grace = 22, paid = 2024-03-01, grace = 2024-02-08" in text
    assert "was skipped only because 1 / n is missing" in text


def test_an_argument_means_what_a_cell_does(cli, write):
    path = write(
        "a.rules",
        'input home: category input n: number percent missing {"-"} input m: number missing {-9} '
        'decide v if home = "rent" and n > 90 and m is missing then 1 else 0',
    )
    result = json.loads(cli("explain", path, "home= RENT", "n=95%", "m=-9", "--json").stdout)
    assert (result["label"], result["inputs"]) == (1, {"home": "rent", "n": 95, "m": None})
