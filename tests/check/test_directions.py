import pytest

import rulegen
from rulegen.model import Monotone
from rulegen.solver.monotonicity import check_directions

INPUTS = """input x: number input y: number input day: date input grade: category {"C" < "B" < "A"}
term x is high: rises 0 to 10 term x is low: falls 0 to 10 term y is low: falls 0 to 5
"""


def holds(text, name="x", label=None, is_up=True):
    (result,) = check_directions(rulegen.parse(INPUTS + text).program, "v", Monotone(((name, is_up),), label))
    return result.holds


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("if x > 5 then 1 if y > 0 and x > 2 then 1 else 0", True),
        ("if x <= 5 then 0 if x is missing then 0 else 1", True),
        ("if x > 9 and y > 0 then 0 if x > 5 then 1 else 0", False),
        ("if x > 9 then 1 [9 of 10] if x > 5 then 1 [6 of 10] else 0 [9 of 10]", True),
        ("if x > 9 then 1 [6 of 10] if x > 5 then 1 [9 of 10] else 0 [9 of 10]", False),
        (
            "if x > 9 then 1 [6 of 10] if x > 5 then 1 [9 of 10] "
            'else 0 [9 of 10] counted on "t" seal "00000000"',
            True,
        ),
        ("if x - y > 3 then 1 if x > y then 1 else 0", True),
        ("if y - x > 3 then 1 else 0", False),
        ("if x / y > 0.4 then 1 else 0", False),
        ("if y > 0 and x / y > 0.4 then 1 else 0", True),
        ("if y <= 0 then 0 if x / y > 0.4 then 1 else 0", True),
        ("if x / max(y, 1) > 0.4 then 1 else 0", True),
        ("if x > 0 and y / x < 2 then 1 else 0", True),
        ("if abs(x) > 3 then 1 else 0", False),
        ("if coalesce(y, x) > 3 then 1 else 0", True),
    ],
)
def test_a_list(rules, expected):
    assert holds(f"decide v {rules}", label=1) is expected


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("if x is high then 30 if x is low then -5 if y > 0 then -9", True),
        ("if x is high then 30 if x is low then 10", True),
        ("if x is high then 10 if x is low then 30", False),
        ("if x < 3 then 0.1 if 3 <= x < 6 then 0.2 if x >= 6 then 0.2 if y is low then 7", True),
        ("if x < 3 then 1 if 3 < x then 2", False),
        ("if x is high then 30 if x is high and y is low then -10", True),
        ("if x < 3 and y is low then 20 if x >= 3 and y is low then 25", True),
        ("if x is high then 30 if x > 5 and y > 2 then -1", False),
        ("if y > 0 then 2 * x", True),
        ("if y > 0 then y * x if x > 3 then 1", True),
        ("if y > -1 then y * x", False),
        ("if ratio is big then 20 if x > 3 then 1", True),
    ],
)
def test_a_sum(rules, expected):
    ratio = "let ratio = x / max(y, 1) term ratio is big: rises 0.2 to 0.6 "
    assert holds(f"{ratio} decide v by sum start 0 {rules}") is expected


def test_a_scorecards_probability_and_a_policy_on_it():
    card = 'decide {}: {{"a", "b"}} by points odds double every 20 points '
    card += 'start 0 for "a" if x is high then 9 for "a" '
    assert [holds(card.format("v"), label=label) for label in "ab"] == [True, False]
    assert holds(card.format("v"), label="b", is_up=False)
    assert holds(card.format("s") + 'decide v if chance(s, "a") > 0.55 or y > 2 then 1 else 0', label=1)
    three = "decide v: {1, 2, 3} by points odds double every 20 points start 0 for 1 "
    three += "if x is high then 9 for 1 if x is high then 4 for 2 if y is low then 30 for 3"
    assert [holds(three, label=label) for label in (1, 2, 3)] == [True, False, False]


def test_votes_numbers_dates_and_grades():
    assert holds("decide v by vote if x is high then 1 if x is low or y is low then 0 else 0", label=1)
    assert holds("decide v: number if x > 5 then x + 1 else min(x, 5)")
    assert holds("decide v: number if x > 5 then x - 1 else x") is False
    assert holds("decide v if 2024-01-01 - day > 30 then 1 else 0", "day", 1, is_up=False)
    assert holds("decide v if month(day) > 6 then 1 else 0", "day", 1) is False
    assert holds('decide v if grade >= "B" then 1 else 0', "grade", 1)
    assert holds('decide v if grade = "B" then 1 else 0', "grade", 1) is False


def test_check_fails_with_two_cases(cli, write):
    text = 'input debt: number input income: number\ndecide v monotone debt up, income down for "bad"\n'
    text += 'rule rich: if income > 90 then "bad" if debt > 5 then "bad" else "good"'
    output = cli("check", write("a.rules", text).name, exit_code=1).stdout
    assert output.startswith(
        "a.rules:2: error: income down does not hold: as income goes from 90 to 91, "
        'v goes from "good" (else) '
        'to "bad" (rule rich)\n  row: debt = 5, income = 90\n  and: debt = 5, income = 91\n'
    )
    assert output.endswith("1 direction proved.\n")
    mended = rulegen.parse(text.replace("income > 90", "income < 9")).program
    assert [each.holds for each in check_directions(mended)] == [True, True]


def test_what_is_neither_proved_nor_broken_is_unknown():
    program = rulegen.parse(INPUTS + "decide v: number monotone x up else 2 * x - x + 0 * y").program
    assert [each.holds for each in check_directions(program, steps=50_000)] == [None]
