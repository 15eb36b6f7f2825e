import json

import pytest

import rulegen
from rulegen.explain.consult import Consultation

RULES = """\
input age: number ask "How old?"
input job: category {"fixed", "freelance", "none"}
input owner: boolean
decide loan
  if age < 18 then "no" because "Minor"
  if job = "fixed" and owner then "yes"
  if owner then "yes"
  if job = "none" then "no"
  else "review"
"""


@pytest.fixture
def consult(cli, write):
    return lambda answers, *more, **options: cli(
        "consult", write("a.rules", RULES), *more, input=answers, **options
    )


def asked(rules, row):
    consultation, names = Consultation(rules.program), []
    while question := consultation.question():
        names.append(question.name)
        consultation.answer(question.name, row[question.name])
    return names, consultation.explanation()


def test_it_stops_once_the_answer_is_settled(consult):
    result = consult("17\n")
    assert result.stderr.count("? [") == 1 and "How old? [a number] 17" in result.stderr
    assert result.stdout.startswith('loan = "no", by rule 1')
    assert "job and owner could not change the answer" in result.stdout


def test_an_input_that_cannot_change_the_label_is_neither_asked_nor_called_a_blank(consult):
    result = consult("", "age=30", "owner=yes")
    assert result.stderr == ""
    assert "job was not asked" in result.stdout and "skipped" not in result.stdout


def test_why_shows_the_rule_and_asks_again(consult):
    assert (
        'rule 1 is being tried: if age < 18 then "no" because "Minor"\nHow old?' in consult("WHY\n5\n").stderr
    )


def test_bad_answers_are_asked_again(consult):
    result = consult("old\n\n40\nf\nboss\nFR\nperhaps\nn\n", "--json")
    for complaint in ["not a number", "Give a value", "could be", "not one of the choices", "not yes or no"]:
        assert complaint in result.stderr
    assert "job? [fixed, freelance, none]" in result.stderr
    assert json.loads(result.stdout)["inputs"] == {"age": 40, "job": "freelance", "owner": False}


def test_unknown_is_missing_and_quotes_allow_an_unseen_value(consult):
    explanation = json.loads(consult('unknown\n"boss"\nno\n', "--json").stdout)
    assert explanation["inputs"] == {"age": None, "job": "boss", "owner": False}
    assert "only because age is missing" in explanation["notes"][0]


def test_answers_that_end_too_soon_give_no_verdict(consult):
    result = consult("40\n", exit_code=1)
    assert (result.stdout, "ended before 'job'" in result.stderr) == ("", True)


def test_a_let_that_is_already_missing_needs_no_more(policy):
    names, explanation = asked(policy, {"debt": None})
    assert (names, explanation.label, explanation.lets[0].value) == (["debt"], "review", None)


def test_a_fuzzy_rule_that_cannot_win_is_not_pursued():
    rules = rulegen.parse(
        "input x: number input z: number term x is high: rises 0 to 10 "
        'decide y by strongest if x is high then "a" if x is not high and z > 1 then "b" else "b"'
    )
    assert asked(rules, {"x": 7})[0] == ["x"]
    assert asked(rules, {"x": 3, "z": 2})[0] == ["x", "z"]


def test_a_chance_that_the_answers_settle_is_shown(examples):
    row = {"Age": 35, "Amount": 900, "Time": 36, "Income": 130, "Records": "no", "Assets": 0, "Expenses": 200}
    names, explanation = asked(rulegen.load(examples / "loan" / "loan.rules"), row)
    assert sorted(names) == sorted(row)
    assert explanation.steps[0].rule.values == {"risk": 166 / 225}


def test_there_is_no_explanation_while_a_question_is_open():
    with pytest.raises(rulegen.RulegenError, match="still hangs on 'age'"):
        Consultation(rulegen.parse(RULES).program).explanation()


def test_a_scorecard_asks_for_the_most_points_first_and_stops_when_the_rest_cannot_tip_it():
    rules = rulegen.parse("""
        input a: boolean input b: boolean input c: boolean
        decide v: {1, 0} by points odds double every 20 points start -25 for 1
          if a then 5 for 1 if b then 30 for 1 if c then 20 for 1
    """)
    assert asked(rules, {"b": True})[0] == ["b"]
    names, explanation = asked(rules, {"b": False, "c": False})
    assert (names, explanation.label) == (["b", "c"], 0)
    assert "take what was not asked as blank" in explanation.notes[0]


def test_a_number_needs_the_inputs_of_its_formula_alone():
    rules = rulegen.parse(
        "input a: boolean input x: number input y: number decide v: number if a then 2 * x else y"
    )
    names, explanation = asked(rules, {"a": True, "x": 4})
    assert (names, explanation.label) == (["a", "x"], 8)


def test_an_answer_means_what_a_cell_does(cli, write):
    path = write(
        "a.rules",
        'input c: category {"none at all", "some"} missing {"none"} input home: text input at: time '
        'decide v if c is missing and home = "rent" and at < 06:00 then 1 else 0',
    )
    result = cli("consult", path, "--json", input="NONE\nRent\n5:30\n")
    assert json.loads(result.stdout)["inputs"] == {"c": None, "home": "rent", "at": "05:30:00"}
    assert "at? [HH:MM]" in result.stderr
