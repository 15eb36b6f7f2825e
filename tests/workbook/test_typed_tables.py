"""Decision tables that a person has typed, with no other sheet."""

from datetime import date, time

import pytest

import rulegen

TABLE = ["Age | Home | Decision", "< 21 | - | decline", "21..65 | rent, own | approve", "| | review"]
RULES = rulegen.parse("""input Age: number input Home: category decide Decision
    if Age < 21 then "decline" if 21 <= Age <= 65 and Home in {"rent", "own"} then "approve"
    else "review" """)


def column(*cells):
    return ["x | y", *([cell, "a"] for cell in cells), "| b"]


def refusal(path, **options):
    with pytest.raises(rulegen.RulegenError) as error:
        rulegen.import_rules(path, **options)
    return str(error.value)


@pytest.mark.parametrize(
    "rows",
    [
        TABLE,
        ["Loan policy", "", *TABLE],
        ["Loan policy", "Version: | 3", *TABLE, "", "Approved on 3 May."],
        ["Owner | Ann", "", *TABLE[:2], "", *TABLE[2:]],
        ["", *(f"| | {row}" for row in TABLE)],
        ["IF | | THEN", *TABLE[:3], "otherwise | any | review"],
        [f"{number} | {row}" for number, row in zip(["No.", 1, 2, 3], TABLE, strict=True)],
        [f"{TABLE[0]} | Notes", f"{TABLE[1]} | too young", *TABLE[2:]],
        ["Decision | Age | Home", "decline | <21", "approve | 21 to 65 | rent; own", "review"],
    ],
)
def test_layouts(typed, rows):
    assert rulegen.import_rules(typed(rows)) == RULES


def test_the_title_and_the_types_are_reported(typed):
    rules = rulegen.import_rules(typed(["Loan policy", *TABLE]))
    assert "# Loan policy\ndecide Decision\n" in str(rules)
    assert rules.notes == ("Took the types from the cells: Age: number and Home: category.",)


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("number", {"≥21": "x >= 21", "18 – 25": "18 <= x <= 25", "-5--1": "-5 <= x <= -1", 3: "x = 3"}),
        ("number", {"under 21": "x < 21", "65+": "x >= 65", "5 or less": "x <= 5", "<> .5": "x != 0.5"}),
        ("number", {"Between 1 and 5": "1 <= x <= 5", "[1..5)": "1 <= x < 5", "1,2,3": "x in {1, 2, 3}"}),
        ("number", {"< 25,000": "x < 25000", "> 2,500": "x > 2500", "$1,200-$1,300": "1200 <= x <= 1300"}),
        ("number", {"< 5 or blank": "x < 5 or x is missing", "not (1..5)": "not (1 <= x <= 5)"}),
        ("number", {("= 5", "@"): "x = 5", "> 25 000": "x > 25000", ">1 and <2": "x > 1 and x < 2"}),
        ("number percent", {"> 40%": "x > 40", (0.125, "0.0%"): "x = 12.5", 0: "x = 0"}),
        ("category", {"not rent": 'x != "rent"', "not Rent, own": 'x not in {"rent", "own"}'}),
        ("category", {"a\nb c": 'x in {"a", "b c"}', "'d'": 'x = "d"', "a or e": 'x = "a" or x = "e"'}),
        ("category", {"car (new)": 'x = "car (new)"', "R&D, a/b": 'x in {"R&D", "a/b"}', 360: 'x = "360"'}),
        ("category", {"007": 'x = "007"', (12, "000"): 'x = "012"', 501: 'x = "501"'}),
        ("category", {'"1-5"': 'x = "1-5"', "6-9": 'x = "6-9"', "not missing": "x is not missing"}),
        ("category", {"yes": 'x = "yes"', "No": 'x = "No"'}),
        ("text", {"contains gift card": 'x contains "gift card"'}),
        ("boolean", {True: "x", "false": "not x", "yes": "x"}),
        ("date", {date(2024, 1, 5): "x = 2024-01-05", "before 2024-02-01": "x < 2024-02-01"}),
        ("datetime", {">= 2024-01-05 6:00": "x >= 2024-01-05T06:00"}),
        ("time", {"9:00-17:30": "09:00 <= x <= 17:30", time(6): "x = 06:00"}),
    ],
)
def test_cells_and_their_types(typed, conditions, kind, cells):
    rules = rulegen.import_rules(typed(column(*cells)))
    assert list(conditions(rules).values()) == list(cells.values())
    assert f"input x: {kind}\n" in str(rules)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["< 21", "young"], "'young' is not a number"),
        (["< 21", "> 65 years"], "unexpected 'years'"),
        (["< 21", (date(2025, 1, 5), "m/d/yy")], "into the date or time 2025-01-05"),
        (["> 40%", "> 0.5"], "other cells of this column are in per cent"),
        (["1,5"], "the comma in 1,5 could mean several things"),
        (["> 1,500"], "write a number as 1500 or 1.5"),
        (["> 25.000"], "write 25000 or 25"),
        (["01/02/2024"], "write year-month-day"),
        (["65..21"], "this range runs backwards"),
        (["(1..5)"], "whether this range holds its ends"),
        (["> 5, < 10"], "could mean and, or or"),
        (["not rent or own"], "how far this not reaches"),
        (["not rent, not own"], "how far this not reaches"),
        (["rent and own"], "list values with commas"),
        (["rent,"], "a value is missing"),
        (["rent", "n/a"], "leave the cell empty for any value"),
        (["rent", '"'], "has no partner"),
        (["(" * 300 + "1" + ")" * 300], "nested more than 100 deep"),
    ],
)
def test_an_unclear_cell(typed, cells, message):
    found = refusal(typed(column(*cells)))
    assert f"sheet 'Sheet1', cell A{len(cells) + 1}: " in found and message in found


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([True, "false"], [True, False]),
        ([1, "2"], [1, 2]),
        ([0.5, "1,000"], [0.5, 1000.0]),
        ([(0.07, "0%"), 0], [0.07, 0.0]),
        (["Approve", "approve "], ["Approve", "Approve"]),
        (["007", 12], ["007", "12"]),
        (["<=50K", 'a, "b"'], ["<=50K", 'a, "b"']),
    ],
)
def test_answers_and_their_types(typed, answers, expected):
    rules = rulegen.import_rules(typed(["x | y", ["> 1", answers[0]], [None, answers[1]]]))
    found = [rules.predict_one({"x": x}) for x in (2, 0)]
    assert [(each, type(each)) for each in found] == [(each, type(each)) for each in expected]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["x | y | z", "> 1 | a |", "> 2 | b |"], "cell C2: this rule has no answer"),
        (["x | y", "> 1 | -", "| -"], "cell B2: this rule has no answer"),
        (TABLE[:3], "cell C4: the table has no answer for the cases that no rule covers"),
        ([TABLE[0], TABLE[3], TABLE[1]], "cell A3: row 2 has no conditions"),
        ([*TABLE, TABLE[3]], "cell A4: this row has no conditions, and neither has row 5"),
        (["Age | | Decision", *TABLE[1:]], "cell B1: this column has no heading"),
        (TABLE[1:], "cell A1: the heading '< 21' looks like a test"),
        (
            ["x | y | rate", "> 1 | a | 2", "| b | 3"],
            "if several columns hold answers, write THEN above each",
        ),
        (["x | Notes | y", "> 1 | why | a", "| | b"], "cell B1: 'Notes' could head notes or conditions"),
        (["IF | THEN", "x | y | Owner", "> 1 | a | Ann", "| b"], "cell C2: it is unclear what the column"),
        (["x | Points", "> 1 | 10", "| 0"], "cell B1: it is unclear whether one row counts or all that hold"),
        (["x | y", "> 1 | 5", "| refer"], "cell B3: this answer is not a number, and that in B2 is"),
        (["x | x", "> 1 | 5", "| 6"], "unknown name x"),
        (["Only a title"], "this sheet has no decision table"),
        ([], "has no decision table"),
    ],
)
def test_an_unclear_table(typed, rows, message):
    assert message in refusal(typed(rows))


def test_merged_cells(typed, conditions):
    def merge(sheet):
        for span in ("A1:C1", "A3:A4", "A5:B5"):
            sheet.merge_cells(span)

    rows = ["Title", "a | b | y", "rent | < 2 | p", "| > 5 | q", "Otherwise | | r"]
    rules = rulegen.import_rules(typed(rows, merge))
    assert list(conditions(rules).values()) == ['a = "rent" and b < 2', 'a = "rent" and b > 5']


def test_two_answers_two_sheets_and_a_scorecard(typed):
    band = ["IF | THEN | THEN", "score | band | rate", ">= 15 | high | 0.1", "| low | 0.05"]
    card = ["Scorecard: score", "Hit policy | sum", "| | THEN", "Input | Condition | Points"]
    rules = rulegen.import_rules(typed(band, Card=[*card, "age | > 60 | 10", "home | rent | 5"]))
    row = {"age": 70, "home": "rent"}
    assert rules.predict_one(row, decision=["score", "band", "rate"]) == {
        "score": 15,
        "band": "high",
        "rate": 0.1,
    }


def test_the_choice_of_sheet(typed):
    assert rulegen.import_rules(typed(["Read me"], Rules=TABLE)) == RULES
    path = typed(column("> 1"), Rules=TABLE)
    assert "Name one with --sheet" in refusal(path)
    assert rulegen.import_rules(path, sheet="rules") == RULES
    assert "Did you mean 'Rules'?" in refusal(path, sheet="Rulez")


@pytest.mark.parametrize("directions", ['x up for "a"', 'x up for "a",', ', x up for "a"'])
def test_a_stray_comma_among_the_directions_is_passed_over(typed, directions):
    rules = rulegen.import_rules(typed([["Monotone:", directions], *column("> 1")]))
    assert 'monotone x up for "a"\n' in str(rules)


def test_directions_that_name_no_input_are_refused_at_their_cell(typed):
    message = refusal(typed([["Monotone:", ","], *column("> 1")]))
    assert "B1" in message and "names no input" in message
