"""Cases worked by hand, each put to both interpreters."""

import math
from datetime import date

import pytest
from generate import frame_of, specified

import rulegen
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.row import Case

INPUTS = """
input x: number  input z: number  input city: category  input code: category {3}
input owner: boolean  input opened: date
term x is low: falls 10 to 20
term x is high: rises 30 to 40
term x is middling: rises 10 to 20, falls 30 to 50
term x is vague: falls 8..12 to 16..20
term z is big: rises 0 to 10
"""


def decide(rules, **cells):
    """The label, the rule and the probabilities."""
    program = rulegen.parse(f"{INPUTS} {rules}").program.only()
    row = dict.fromkeys(program.inputs) | cells
    table = Evaluation(program, frame_of(program, [row]).to_dict(), 1)
    answer = specified(program, row)
    rule = table.decision.branch_names[table.branches()[0]]
    assert (table.predictions()[0], rule, table.probabilities()[0].tolist()) == answer
    return answer


def holds(condition, lets="", **cells):
    return decide(f"{lets} decide y if {condition} then true [1 of 1] else false [1 of 1]", **cells)[0]


def degree(condition, **cells):
    """Read off the shares of a label that scores the degree and one that scores 1."""
    rules = f'decide y by strongest if {condition} then "a" if owner then "b" else "b"'
    a, b = decide(rules, owner=True, **cells)[2]
    return pytest.approx(a / b)


def test_a_row_on_a_threshold():
    assert [holds("x <= 30", x=x) for x in (29, 30, 31)] == [True, True, False]
    assert [holds("10 < x <= 40", x=x) for x in (10, 11, 40, 41)] == [False, True, True, False]
    assert [holds("opened >= 2024-01-01", opened=day) for day in (date(2023, 12, 31), date(2024, 1, 1))] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    "test",
    ['city != "Oslo"', 'city not in {"Oslo"}', "x > 50", "x != 1", "1 < x < 5", "owner", "code in {3}",
     "opened < 2024-01-01", "x > 1 and z > 1"],
)  # fmt: skip
def test_a_test_on_a_blank_fails_negated_or_not(test):
    for blanks in ({}, {"x": math.nan, "city": ""}):
        assert not holds(test, **blanks)
        assert not holds(f"not ({test})", **blanks)


def test_only_is_missing_matches_a_blank():
    assert holds("x <= 50 or x is missing")
    assert holds("not (x is not missing)")
    assert holds("city is missing", city="")
    assert not holds('city = ""', city="")
    assert holds("not (x > 1 and z > 1)", z=0)


def test_text_matches_in_any_case_and_an_unseen_value_is_ordinary():
    assert [holds('city = "Oslo"', city=city) for city in ("Oslo", "oslo", "Os lo")] == [True, True, False]
    tests = ['city = "a"', 'city in {"a"}', 'city != "a"', 'city not in {"a"}']
    assert [holds(test, city="trial") for test in tests] == [False, False, True, True]
    assert holds("code = 3.0", code=3)


def test_not_binds_tighter_than_and_and_that_than_or():
    assert holds("x = 1 or x = 2 and z = 3", x=1, z=0)
    assert not holds("not x = 1 and z = 3", x=1, z=0)


@pytest.mark.parametrize(
    ("formula", "value"),
    [("x + z * 2", 12), ("(x + z) * 2", 18), ("x - z - 1", 2), ("x / z / 2", 1), ("-x + 1", -5), ("x -1", 5),
     ("2 - -z", 5), ("7", 7)],
)  # fmt: skip
def test_arithmetic(formula, value):
    assert holds(f"r = {value}", f"let r = {formula}", x=6, z=3)


@pytest.mark.parametrize(
    ("formula", "x"), [("1 / x", 0), ("x / x", 0), ("x * x", 1e200), ("1 / (x * x)", 1e200), ("x * 0", None)]
)
def test_a_result_that_is_not_finite_is_missing(formula, x):
    assert holds("r is missing", f"let r = {formula}", x=x)


def test_first_takes_the_first_rule_and_its_counts_whatever_they_favour():
    rules = """decide y: {"ok", "flag"}
        if x is missing then "flag" [1 of 8]  rule big: if x > 30 or x is missing then "flag" [0 of 0]
        else "ok" [97 of 98]"""
    assert decide(rules) == ("flag", "1", [0.8, 0.2])
    assert decide(rules, x=31) == ("flag", "big", [0.5, 0.5])
    assert decide(rules, x=30) == ("ok", "else", [0.98, 0.02])


def test_memberships():
    assert [degree("x is low", x=x) for x in (-math.inf, 10, 12.5, 20, 99, None)] == [1, 1, 0.75, 0, 0, 0]
    assert [degree("x is not low", x=x) for x in (5, 12.5, 99, None)] == [0, 0.25, 1, 0]
    assert [degree("x is middling", x=x) for x in (10, 15, 25, 45, 50)] == [0, 0.5, 1, 0.25, 0]


def test_and_is_the_minimum_and_or_the_maximum():
    assert degree("x is low and z is big", x=12, z=3) == 0.3
    assert degree("x is low or z is big", x=12, z=3) == 0.8
    assert degree("not (x is low and z is big)", x=12, z=3) == 0.7
    assert degree("x is low or z is big", z=3) == 0.3
    assert degree("x is low and z > 0", x=12, z=3) == 0.8


RULES = """ if owner then "A" weight 0.25  if x is low then "B"  if z is big then "A" weight 0.5  else "C" """


def test_strongest_and_vote():
    row = {"owner": True, "x": 14, "z": 10}
    assert decide(f"decide y by strongest {RULES}", **row) == ("B", "2", [0.5 / 1.1, 0.6 / 1.1, 0])
    assert decide(f"decide y by vote {RULES}", **row) == ("A", "3", [0.75 / 1.35, 0.6 / 1.35, 0])


@pytest.mark.parametrize("policy", ["strongest", "vote"])
def test_else_has_the_whole_share_where_nothing_scores(policy):
    rules = f'decide y by {policy} if x is low then "A" if x is high then "B" else "C"'
    assert decide(rules, x=25) == decide(rules) == ("C", "else", [0, 0, 1])


@pytest.mark.parametrize("policy", ["strongest", "vote"])
def test_ties_go_to_the_earlier_label_and_its_earliest_rule(policy):
    rules = f'by {policy} if owner then "A" if owner then "B" if owner then "B" if owner then "A" else "A"'
    assert decide(f"decide y {rules}", owner=True)[:2] == ("A", "1")
    assert decide(f'decide y: {{"B", "A"}} {rules}', owner=True)[:2] == ("B", "2")


def test_rules_of_one_label_do_not_overwrite_each_other():
    rules = ['if owner then "A" weight 0.9', 'if owner then "B" weight 0.5', 'if owner then "A" weight 0.1']
    for order in (rules, rules[::-1], [*rules[1:], rules[0]]):
        assert decide(f'decide y by strongest {" ".join(order)} else "B"', owner=True)[0] == "A"


def test_votes_are_added_in_blocks_of_100():
    # One at a time, each 1 would be lost beside 2**53. The second block keeps its two.
    votes = f'if owner then "A" weight {2**53}' + ' if owner then "A"' * 101
    rules = f'decide y by vote if owner then "B" weight {2**53} {votes} else "B"'
    assert decide(rules, owner=True)[0] == "A"


def test_type_2_terms_score_the_midpoint_of_their_bounds():
    def bounds(condition):
        program = rulegen.parse(f'{INPUTS} decide y by vote if {condition} then "a" else "a"').program.only()
        return Case(program, {"x": 14.0, "z": 5.0}).verdicts["y"].bounds[0]

    assert bounds("x is vague") == (0.25, 0.75)
    assert bounds("x is vague and z is big") == (0.25, 0.5)
    assert bounds("x is not vague or z is big") == (0.5, 0.75)
    assert degree("x is vague and z is big", x=14, z=5) == 0.375
    assert degree("x is not vague", x=18) == 0.875
    assert degree("x is not vague") == 0


def test_decisions_chain_through_labels_and_chances():
    rules = """
        decide risk if x > 0 then "bad" [5 of 8] else "good" [9 of 10]
        let loss = chance(risk, "bad") * z
        decide loan if risk = "bad" and loss >= 6 then 0 [1 of 1] else 1 [1 of 1]"""
    assert [decide(rules, x=x, z=z)[0] for x, z in [(1, 10), (1, 9), (0, 99), (1, None)]] == [0, 1, 1, 1]
