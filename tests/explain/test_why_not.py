import json
from datetime import date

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


def test_no_way_is_told_from_none_found():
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
