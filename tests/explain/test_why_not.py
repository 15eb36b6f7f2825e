import json
import random
from datetime import date, time

import numpy as np
import pytest

import rulegen

INPUTS = 'input x: number input y: number input day: date input job: category {"a", "b"} let ratio = x / y '
ROW = {"x": 10, "y": 20, "day": "2024-02-28", "job": "a"}


def ways(condition, fixed=(), **row):
    rules = rulegen.parse(f"{INPUTS} decide ok if {condition} then true else false")
    result = rules.why_not(ROW | row, "true", fixed=fixed)
    return [{change.name: change.new for change in way.changes} for way in result.ways]


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("x >= 30", [{"x": 30}]),
        ("x > 30", [{"x": 31}]),
        ("x < 0.25", [{"x": 0.24}]),
        ("30 < x < 31", [{"x": 30.1}]),
        ("x < 0", [{"x": -1}]),
        ("x <= 3 or x >= 12", [{"x": 12}]),
        ("day > 2024-02-28", [{"day": date(2024, 2, 29)}]),
        ('job != "a"', [{"job": "b"}]),
        ('job not in {"a", "b"}', [{"job": "other"}]),
        ("x is missing", [{"x": None}]),
        ("x is missing or y > 90", [{"y": 91}]),
        ("(x = 11 and y = 21) or x = 1000", [{"x": 1000}]),
        ('(x = 11 and y = 21) or job = "b"', [{"job": "b"}, {"x": 11, "y": 21}]),
        ("ratio <= 0.25", [{"x": 5}, {"y": 40}]),
        ("ratio = 0.37", [{"x": 7.4}]),
    ],
)
def test_the_change_is_the_smallest_that_reads_plainly(condition, expected):
    assert ways(condition)[: len(expected)] == expected


def test_fixed_inputs_stay():
    assert ways("ratio <= 0.25", fixed=["x"]) == [{"y": 40}]


def test_an_amount_in_a_ratio_does_not_turn_negative():
    assert all(new >= 0 for way in ways("ratio < 0.0001", fixed=["x"]) for new in way.values())


def test_a_blank_is_filled_in():
    assert ways("x > 5", x=None) == [{"x": 6}]


def test_no_way_is_told_from_none_found(monkeypatch):
    monkeypatch.setattr("rulegen.solver.counterfactuals._STEPS", 200_000)
    monkeypatch.setattr("rulegen.solver.counterfactuals._FALLBACK_STEPS", 50_000)
    rules = rulegen.parse(
        f'{INPUTS} decide v if ratio > 1 and x < 5 and y > 9 then "a" if x > 50 then "b" else "c"'
    )
    assert str(rules.why_not(ROW, "b", fixed=["x"])).endswith(
        'No change of the inputs leads to "b" with x fixed.'
    )
    assert str(rules.why_not(ROW, "a")).endswith('No change of the inputs leads to "a".')
    assert "Unknown" in str(
        rulegen.parse(f"{INPUTS} decide v if x * y > y * x then 1 else 0").why_not(ROW, 1)
    )
    assert "Nothing needs to change" in str(rules.why_not(ROW, "c"))


def test_a_fuzzy_rule_is_outweighed_just_past_the_crossing(policy):
    row = {"income": 20000, "debt": 19000, "late payments": 0, "owner": True, "opened": None}
    (way,) = policy.why_not(row, "approve", fixed=["debt"]).ways
    assert str(way) == "change income from 20000 to 33334 (then else decides)"


def test_the_command_takes_a_list_of_fixed_inputs(cli, write):
    path = write("a.rules", f'{INPUTS} decide n if x > 30 or y > 30 or job = "b" then 1 else 0')
    result = cli("explain", path, "x=1", "y=1", "job=a", "--why-not", 1, "--fixed", "x,job", "--json")
    assert json.loads(result.stdout)["ways"] == [
        {"changes": [{"name": "y", "old": 1, "new": 31}], "rule": "1"}
    ]


SCORE = """input a: number input b: number input grade: category {"A" < "B" < "C" < "D"}
term a is high: rises 0 to 100 term b is high: rises 0 to 100
decide score by sum start 500 if a is high then 100 if b is high then 50 if grade <= "B" then 30
"""


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        (">= 530", [{"a": 30}, {"grade": "B"}, {"b": 60}]),
        ("> 530", [{"a": 31}, {"b": 61}]),
        (540, [{"a": 40}, {"b": 80}]),
        (">=620", [{"a": 100, "b": 40}, {"a": 90, "grade": "B"}]),
        (">= 680", [{"a": 100, "b": 100, "grade": "B"}]),
        ("> 680", []),
    ],
)
def test_a_score_takes_a_bound_and_moves_along_its_ramps(wanted, expected):
    result = rulegen.parse(SCORE).why_not({"a": 0, "b": 0, "grade": "D"}, wanted)
    found = [{change.name: change.new for change in way.changes} for way in result.ways]
    assert result.complete and all(each in found for each in expected)
    assert bool(found) == bool(expected) and found[:1] in ([], *([each] for each in expected))


def test_a_bound_is_shown_with_the_number_that_it_leads_to():
    rules, row = rulegen.parse(SCORE), {"a": 0, "b": 0, "grade": "D"}
    assert str(rules.why_not(row, ">= 530", most=1)) == (
        "score = 500\n\nTo get score >= 530:\n  1. change a from 0 to 30 (then score = 530)"
    )
    assert "Nothing needs to change" in str(rules.why_not(row, "< 530"))
    with pytest.raises(rulegen.OptionError, match="give a bound"):
        rules.why_not(row, "high")


@pytest.mark.parametrize("seed", range(6))
def test_no_row_of_a_scorecard_is_nearer(seed):
    chance, terms, rules = random.Random(seed), [], []
    for at in range(7):
        low, name = chance.randint(0, 9), chance.choice("abc")
        terms.append(f"term {name} is t{at}: {chance.choice(['rises', 'falls'])} {low} to {low + 10}")
        joint = f" and {chance.choice(terms).split(':')[0][5:]}" * (seed % 2 and at % 2)
        rules.append(f"if {name} is t{at}{joint} then {chance.randint(5, 30)}")
    wide = " ".join(f"if {name} > 20 then 0" for name in "abc")  # so that a move counts the same in each
    card = rulegen.parse(
        f"input a: number input b: number input c: number {' '.join(terms)} "
        f"decide s by sum start 0 {wide} {' '.join(rules)}"
    )
    grid = dict(zip("abc", np.mgrid[0:21, 0:21, 0:21].reshape(3, -1), strict=True))
    totals = card.predict(grid)
    row = {name: int(values[totals.argmin()]) for name, values in grid.items()}
    for bound in np.quantile(totals, [0.5, 0.9, 0.99]).round() - 0.25:
        moves = np.array([abs(grid[name] - row[name])[totals >= bound] for name in row])
        fewest, least = min(zip((moves > 0).sum(axis=0), moves.sum(axis=0), strict=True))
        result = card.why_not(row, f">= {bound}")
        changes = result.ways[0].changes
        assert result.complete and len(changes) == fewest
        assert sum(abs(each.new - each.old) for each in changes) <= least + (fewest > 1)


def test_a_probability_is_crossed_through_a_scorecard():
    rules = rulegen.parse("""
        input a: number term a is high: rises 0 to 100
        decide s: {"bad", "good"} by points odds double every 20 points
        start 0 for "bad" if a is high then -100 for "bad"
        decide loan if chance(s, "bad") < 0.2 then "yes" else "no"
    """)
    assert str(rules.why_not({"a": 0}, "YES").ways[0]) == "change a from 0 to 41 (then rule 1 decides)"
    assert str(rules.why_not({"a": 0}, "good", decision="s").ways[0]).endswith(
        '(then it has -1 points for "bad")'
    )


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("paid - due <= 30", [{"paid": date(2024, 3, 1)}, {"due": date(2024, 2, 14)}]),
        ("weekday(paid) = 1", [{"paid": date(2024, 3, 18)}]),
        ("hour(at) >= 6", [{"at": time(6)}]),
        ("billed = shipped", [{"billed": "FR"}, {"shipped": "DE"}]),
        ('billed starts with "x"', [{"billed": "x"}]),
        ("n > 5", [{"n": 5.1}]),
    ],
)
def test_dates_times_text_and_marks(condition, expected):
    inputs = "input paid: date input due: date input at: time input billed: text input shipped: text"
    rules = rulegen.parse(f"{inputs} input n: number missing {{6}} decide v if {condition} then 1 else 0")
    row = {"paid": "2024-03-15", "due": "2024-01-31", "at": "03:30", "billed": "DE", "shipped": "FR", "n": 0}
    found = [{change.name: change.new for change in way.changes} for way in rules.why_not(row, 1).ways]
    assert sorted(found, key=str) == sorted(expected, key=str)
