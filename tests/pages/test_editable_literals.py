from datetime import date

import pytest
from generate import generate_program

from rulegen.interpreter.numbering import as_number
from rulegen.language.parser import parse
from rulegen.language.writer import write
from rulegen.pages.editable_literals import Corner, quantities_of, with_value


def slid(text, literals, value, name="x"):
    found = quantities_of(parse(text))[name].literals
    return with_value(text, [found[at] for at in literals], value, step=0.1)


def test_a_threshold_moves_and_no_other_character():
    text = """input x: number input x5: category input `5`: date input e\u03015: boolean
    decide y rule r5: if x5 in {5, 6} # 5 "
       and `5` > 2025-05-05 and e\u03015 and x != 5 and not (-5e0 < x <=   {}) then 5 because "5" else 0"""
    assert slid(text.replace("{}", "5.0"), [1], 7.25) == text.replace("{}", "7.25")


def test_a_date_moves_by_days_and_stays_a_date():
    text = "input x: date input n: number decide y if n > 3 and 2024-01-01 < x <= {} then 1 else 0"
    before = text.format("2024-02-28")
    assert slid(before, [1], as_number(date(2024, 2, 29))) == text.format("2024-02-29")
    assert slid(before, [1], 1e9) == text.format("9999-12-31")


def test_a_threshold_is_described_as_it_acts():
    (literal,) = quantities_of(parse("input x: number decide y if not (x > 5) then 1 else 0"))["x"].literals
    assert literal.test.op == "<="


@pytest.mark.parametrize(
    ("before", "literals", "value", "after"),
    [
        ("falls 1 to 5", [0], 2, "falls 2 to 5"),
        ("falls 1 to 5", [0], 9, "falls 4.9 to 5"),
        ("falls 1 to 5", [1], -9, "falls 1 to 1.1"),
        ("falls 1 to 1.01", [0], 3, "falls 1 to 1.01"),
        ("rises 1 to 5, falls 5 to 7", [1, 2], 8, "rises 1 to 6.9, falls 6.9 to 7"),
        ("rises 1..2 to 5..6", [0], 4, "rises 1.9..2 to 5..6"),
        ("rises 1..2 to 5..6", [1], 9, "rises 1..5.9 to 5..6"),
        ("rises 1..2 to 5", [2], 0, "rises 1..2 to 2.1"),
    ],
)
def test_a_corner_stops_short_of_its_neighbours(before, literals, value, after):
    text = "input x: number term x is t: {}  # why\ndecide y by vote if x is t then 1 else 0"
    assert slid(text.format(before), literals, value) == text.format(after)


def test_a_threshold_on_a_formula_or_a_time_moves():
    text = "input t: datetime input c: time decide y if hour(t) < {} and c > {} and t < {} then 1 else 0"
    before = text.format(6, "08:00", "2024-01-01T12:00")
    assert slid(before, [0], 7, "hour(t)") == text.format(7, "08:00", "2024-01-01T12:00")
    assert slid(before, [0], 30_600, "c") == text.format(6, "08:30", "2024-01-01T12:00")
    assert slid(before, [0], 86_400, "t") == text.format(6, "08:00", "1970-01-02T00:00")


def test_a_cutoff_gets_its_line_and_then_moves(files):
    text = files.card.read_text()
    moved = slid(text, [0], -5, "status")
    assert moved == text.replace("does\n", "does\n  cutoff -5\n")
    assert slid(moved, [0], 12, "status") == moved.replace("cutoff -5", "cutoff 12")


@pytest.mark.parametrize("seed", range(12))
def test_any_move_leaves_valid_rules_and_touches_one_literal(seed):
    text = write(generate_program(seed, wide=seed % 2))
    for name, quantity in quantities_of(parse(text)).items():
        for at, literal in list(enumerate(quantity.literals))[seed % 3 :: 3]:
            moved = quantities_of(parse(with_value(text, [literal], 12.0, 0.01)))[name]
            after = [each.value for each in moved.literals]
            assert after[at] == 12 or isinstance(literal, Corner)
            assert after == [after[at] if each is literal else each.value for each in quantity.literals]
