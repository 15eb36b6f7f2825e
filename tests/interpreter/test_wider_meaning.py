"""Formulas, text, order and sums: cases worked by hand, each put to both interpreters."""

from datetime import date, datetime, time

import pandas as pd
import polars as pl
import pytest
from generate import frame_of, specified

import rulegen
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.inputs import bind_row
from rulegen.interpreter.row import Case
from rulegen.model.seal import seal_of

INPUTS = """
input x: number  input z: number  input paid: date  input due: date  input placed: datetime  input opens: time
input billed: category  input shipped: category  input memo: text  input code: text exact
input grade: category {"C" < "A" < "B"}  input before: category {"C" < "A" < "B"}
term x is short: falls 0 to 8
"""
POINTS = """decide y: {"bad", "good"} by points odds double every 20 points %s start -20 for "bad"
    rule big: if x > 5 then 40 for "bad"  rule new: if x is short then -8 for "bad"
    rule z: if z > 0 then 20 for "bad"
"""


def decide(rules, **cells):
    """The answer, the rule and the probabilities."""
    program = rulegen.parse(f"{INPUTS} {rules}").program.only()
    row = dict.fromkeys(program.inputs) | cells
    table, answer = Evaluation(program, frame_of(program, [row]).to_dict(), 1), specified(program, row)
    [value], [branch] = table.predictions().tolist(), table.branches()
    chances = table.probabilities()[0].tolist() if table.decision.labels else []
    found = value if value == value else None, table.decision.branch_names[branch], chances
    assert found == answer
    return found


def holds(condition, **cells):
    return decide(f"decide y if {condition} then true [1 of 1] else false [1 of 1]", **cells)[0]


@pytest.mark.parametrize(
    ("formula", "cells", "value"),
    [
        ("2 + x * 3 - z / 2 * 4", {"x": 1, "z": 1}, 3),
        ("min(0.2, x, 5)", {"x": 0.1}, 0.1),
        ("max(x, 5)", {}, None),
        ("coalesce(x, z, 7)", {}, 7),
        ("abs(x) + floor(x)", {"x": -1.5}, -0.5),
        *(
            ("round(x)", {"x": x}, value)
            for x, value in [(0.5, 1), (2.5, 3), (-2.5, -3), (0.49999999999999994, 0)]
        ),
        ("round(x)", {"x": 2.0**52 + 1}, 2.0**52 + 1),
        ("round(x, 1) + round(z, -2)", {"x": 0.25, "z": 1250}, 1300.3),
        ("paid - due", {"paid": date(2024, 3, 1), "due": date(2024, 2, 28)}, 2),
        ("day(due + 1)", {"due": date(2024, 2, 28)}, 29),
        ("day(due + x)", {"due": date(2024, 2, 28), "x": 0.5}, None),
        ("year(due + 1)", {"due": date.max}, None),
        ("year(due) * 100 + month(due)", {"due": date(1969, 12, 31)}, 196912),
        ("weekday(due) * 10 + weekday(paid)", {"due": date(2024, 1, 1), "paid": date(1969, 12, 28)}, 17),
        ("hour(placed) + hour(opens)", {"placed": datetime(1969, 7, 20, 20, 17), "opens": time(5, 59)}, 25),
        ("placed - 2024-01-01T00:00", {"placed": datetime(2024, 1, 2, 6, 0, 0, 900)}, 1.25),
        ("date(placed) - due", {"placed": datetime(2024, 1, 2, 23), "due": date(2024, 1, 2)}, 0),
    ],
)
def test_formulas(formula, cells, value):
    assert decide(f"decide y: number else {formula}", **cells)[0] == value


@pytest.mark.parametrize(
    ("condition", "cells", "truth"),
    [
        ("x > 0.5 * z", {"x": 2, "z": 3}, True),
        ("5 < x", {"x": 6}, True),
        ("x != z", {"x": 2}, False),
        ("not (x = z)", {"x": 2}, False),
        ("due < paid <= due + 30", {"due": date(2024, 1, 31), "paid": date(2024, 3, 1)}, True),
        (
            "placed >= 2024-01-31T18:00 and opens < 6:00",
            {"placed": datetime(2024, 1, 31, 18), "opens": time(5)},
            True,
        ),
        ("billed != shipped", {"billed": "US", "shipped": "us "}, False),
        ("billed != shipped", {"billed": "US", "shipped": "FR"}, True),
        ("billed != shipped", {"billed": "US", "shipped": " "}, False),
        ("billed = code", {"billed": "US", "code": "us"}, False),
        ('coalesce(billed, shipped) = "US"', {"shipped": "us"}, True),
        ('memo contains "gift card"', {"memo": "A GIFT CARD!"}, True),
        ('memo contains "straße"', {"memo": "HAUPTSTRASSE"}, True),
        ('memo contains "5_%"', {"memo": "50 %"}, False),
        ('memo starts with "a" and memo ends with "z"', {"memo": " A to Z "}, True),
        ('memo does not contain "a"', {}, False),
        ('code contains "a"', {"code": "A"}, False),
        ('grade >= "A"', {"grade": "B"}, True),
        ('grade >= "A"', {"grade": "C"}, False),
        ('grade >= "A" or not (grade >= "A")', {"grade": "Z"}, False),
        ('grade < "C"', {"grade": "C"}, False),
        ('"C" < grade <= "A"', {"grade": "A"}, True),
        ("grade > before", {"grade": "A", "before": "C"}, True),
    ],
)
def test_tests(condition, cells, truth):
    assert holds(condition, **cells) is truth


@pytest.mark.parametrize("part", ["year", "month", "day", "weekday"])
def test_parts_of_dates_in_any_century(part):
    days = pl.Series([date(1969, 12, 28), None, date(1970, 1, 1), date.min, date.max, date(2400, 2, 29)])
    found = rulegen.parse(f"input d: date decide y: number else {part}(d)").predict({"d": days})
    assert pl.Series(found, nan_to_null=True).to_list() == getattr(days.dt, part)().to_list()


def test_a_sum_adds_each_number_times_its_degree():
    rules = "decide y: number by sum start 600 rule a: if z > 0 then -20 rule b: if x is short then -40"
    assert decide(rules, x=2, z=1) == (550, "b", [])
    assert decide(rules) == (600, "start", [])


def test_only_a_rule_that_holds_makes_a_sum_missing():
    rules = "decide y by sum start 1 if x > 0 then z"
    assert [decide(rules, x=x)[0] for x in (0, 1)] == [1, None]


def test_later_statements_read_numbers_and_integer_labels():
    rules = "decide a: number if x > 0 then x * 2 else 0"
    rules += " decide b if a > 5 then 3 else 1  decide y: number else a / b"
    assert decide(rules, x=3)[0] == 2


def test_points_give_odds_and_a_cutoff_moves_only_the_answer():
    assert decide(POINTS % "", x=8) == ("bad", "big", pytest.approx([2 / 3, 1 / 3]))
    assert decide(POINTS % "cutoff 21", x=8) == ("good", "start", pytest.approx([2 / 3, 1 / 3]))
    assert decide(POINTS % "cutoff 20", x=8)[0] == "bad"
    assert decide(POINTS % "", x=4)[:2] == ("good", "new")
    assert decide(POINTS % "", z=1) == ("bad", "z", [0.5, 0.5])


def test_of_three_labels_the_highest_total_wins():
    rules = """decide y: {1, 2, 3} by points odds double every 10 points start -20 for 1, -10 for 2, -10 for 3
        if x > 0 then 20 for 1"""
    assert decide(rules) == (2, "start", pytest.approx([0.2, 0.4, 0.4]))
    assert decide(rules, x=1) == (1, "1", pytest.approx([0.5, 0.25, 0.25]))


def answers(declaration, condition, cells):
    """Whether each cell passes, which a row, a short column and a long one must agree on."""
    rules = rulegen.parse(
        f'input v: {declaration} decide y if v is missing then "-" if {condition} then "Y" else "n"'
    )
    found = "".join(Case(rules.program, bind_row(rules.program, {"v": cell})).values["y"] for cell in cells)
    for times in (1, 1500):
        assert "".join(rules.predict(pl.DataFrame({"v": cells * times}))) == found * times
        assert "".join(rules.predict(pd.DataFrame({"v": cells * times}))) == found * times
    return found


def test_one_meaning_of_a_cell():
    spellings = ["RENT", "Rent", " RENT\t", "ＲＥＮＴ", "rents", " ", None]
    assert answers("category", 'v = "RENT"', spellings) == "YYYYn--"
    assert answers("category exact", 'v = "RENT"', spellings) == "Ynnnnn-"
    assert answers('category {"AA", "Aa"}', 'v = "Aa"', ["AA", "Aa", "Aa ", "aa"]) == "nYYn"
    assert answers("category", 'v = "A"', ["A ", "a"]) == "Yn"
    assert answers('category missing {"none", -9}', 'v != "a"', ["None", "-9", "b"]) == "--Y"
    assert answers("number missing {-999}", "v < 0", [-999, -1]) == "-Y"
    assert answers('number missing {"-999", "n.a."}', "v < 0", ["-999.0", "N.A.", "-1"]) == "--Y"
    assert answers("number percent", "v > 90", ["95%", "95", "9.5 %"]) == "YYn"


def test_text_that_a_loader_has_typed_keeps_its_meaning():
    assert answers("category", 'v = "yes"', [True, False]) == "Yn"
    assert answers("category", 'v = "00501"', [501, 502, None]) == "Yn-"
    assert answers("category", 'v = "1.50"', [1.5, 2.0]) == "Yn"
    assert answers("category", 'v = "2024-01-31"', [date(2024, 1, 31), date(2024, 2, 1)]) == "Yn"
    with pytest.raises(rulegen.TableError, match="is not text"):
        answers('category {"1.50", "1.500"}', 'v = "1.50"', [1.5])


def test_a_cell_means_one_thing_to_every_decision_of_a_file():
    rules = rulegen.parse(
        'input v: category decide a if v = "AA" then 1 else 0 decide b if v = "Aa" then 1 else 0'
    )
    assert [rules.predict({"v": ["AA"]}, decision=name)[0] for name in "ab"] == [1, 0]


def test_the_seal_tells_a_name_from_its_text_and_covers_what_changes_a_cell():
    texts = [f"input a: category {more} input b: category decide y if a = {b} then 1 else 0"
             for more, b in [("", "b"), ("", '"b"'), ('missing {"c"}', '"b"')]]  # fmt: skip
    assert len({seal_of(rulegen.parse(text).program) for text in texts}) == 3


def test_integer_and_boolean_labels_are_unequal():
    assert rulegen.parse("decide y else 1") != rulegen.parse("decide y else true")
