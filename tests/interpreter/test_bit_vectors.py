"""Bit vectors find the rule and the vote that the row interpreter finds."""

import math
import random
import re
from datetime import date

import polars as pl
import pytest
from generate import specified

import rulegen
from rulegen.interpreter import blocks
from rulegen.interpreter.bit_vectors import bit_vectors
from rulegen.interpreter.columns import Evaluation

SPREAD = [-3, 0, 0.5, 1, 2, 40]
CROWDED = [-1.7976931348623157e308, 0, 1e-300, 1, 1 + 2**-52, 2, 3, 1e308]
HEAD = """
input x: number
input z: number
input kind: category
input day: date
input flag: boolean
let twice = 2 * z
decide y: {"a", "b", "c", "unused"} by vote
"""


def some_test(chance, numbers):
    op, number = chance.choice(["<", "<=", ">", ">=", "=", "!="]), chance.choice(numbers)
    return chance.choice(
        [
            f"x {op} {number!r}",
            f"(x {op} {number!r} or x is missing)",
            f"x not in {{{number!r}, 7}}",
            f"twice {op} {chance.choice(SPREAD)}",
            f"day {op} 2020-01-0{chance.randint(1, 5)}",
            'kind in {"p", "q"}',
            'kind != "p"',
            "kind is missing",
            "not flag",
        ]
    )


def some_rules(chance, numbers, count):
    """Weights such as 0.1 + 0.2 and 0.3 tie but for their rounding, which depends on the order of adding."""
    lines = (
        f"rule r{at}: if {' and '.join(some_test(chance, numbers) for _ in range(5))} "
        f'then "{chance.choice("abc")}" weight {chance.choice([0.1, 0.2, 0.3])} [1 of 1]'
        for at in range(count)
    )
    return HEAD + "\n".join([*lines, 'else "b" [1 of 1]'])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("policy", ["vote", "first"])
def test_they_agree_with_rows(seed, policy, monkeypatch):
    monkeypatch.setattr(blocks, "_VECTOR_ROWS", 1)
    chance, numbers = random.Random(seed), CROWDED if seed % 2 else SPREAD
    text = some_rules(chance, numbers, 400 if seed < 2 and policy == "vote" else 64)
    rules = rulegen.parse(text if policy == "vote" else re.sub(r" by vote| weight 0.\d", "", text))
    assert bit_vectors(rules.program, rules.program.decision())
    near = [math.nextafter(each, way) for each in numbers for way in (-math.inf, each, math.inf)]
    cells = {
        "x": [*near, 7, math.inf, -math.inf],
        "z": [each / 2 for each in SPREAD],
        "kind": ["p", "q", "r", " P"],
        "day": [date(2020, 1, day) for day in range(1, 7)],
        "flag": [True, False],
    }
    rows = [{name: chance.choice([*own, None]) for name, own in cells.items()} for _ in range(200)]
    frame = pl.DataFrame(rows, schema_overrides={"x": pl.Float64})
    table = Evaluation(rules.program, frame.to_dict(), frame.height)
    names = [table.decision.branch_names[at] for at in table.branches()]
    assert [*zip(table.predictions(), names, strict=True)] == [
        specified(rules.program, row, "y")[:2] for row in rows
    ]


@pytest.mark.parametrize("test", ["x < z", "(x < 1 or z < 1)", 'kind contains "p"'])
def test_rules_that_do_not_set_one_column_against_literals_have_none(test):
    text = some_rules(random.Random(0), SPREAD, 100).replace("r0: if", f"r0: if {test} and")
    program = rulegen.parse(text).program
    assert bit_vectors(program, program.decision()) is None
