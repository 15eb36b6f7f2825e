"""Quantised fuzzy rules give the row interpreter's label, or leave the row undecided."""

import math
import random

import polars as pl
import pytest
from generate import specified

import rulegen
from rulegen.interpreter import columns
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.quantisation import UNDECIDED, quantised_rules

HEAD = """
input x: number
input z: number
input w: number
input kind: category
let twice = 2 * z
term x is low: falls 0 to 1
term x is high: rises 0 to 1
term twice is high: rises 0.5 to 2
term w is high: rises 0 to 1
decide size
  if w > 0.5 then "big"
  else "small"
decide y: {"a", "b", "unused", "c"} by strongest
"""
TESTS = [
    "x is low",
    "x is high",
    "x is not high",
    "twice is high",
    "twice is not high",
    "w is high",
    "(w is not high or x is high)",
    'kind = "p"',
    'kind contains "q"',
    'size = "big"',
]
WEIGHTS = {
    "spread": lambda chance: round(chance.uniform(0.2, 1), 3),
    "equal": lambda chance: 1,
    "close": lambda chance: 1 + chance.randrange(9) * chance.choice([2**-52, 5e-4]),
    "tiny": lambda chance: chance.choice([5e-324, 1e-323]),
    "far apart": lambda chance: chance.choice([5e-324, 1e-300, 1e-7, 1e-4, 1, 1e6]),
}


def some_rules(chance, weight, count=60):
    lines = (
        f'rule r{at}: if {" and ".join(chance.sample(TESTS, 3))} then "{chance.choice("abc")}" '
        f"weight {weight(chance)!r} [1 of 1]"
        for at in range(count)
    )
    return HEAD + "\n".join([*lines, 'else "b" [1 of 1]'])


def some_rows(chance):
    edges = [None, 0, 1, 1e-300, 1e-7, math.exp(-16), 1 - 2**-53, 0.5, 0.5 + 2**-53, -math.inf]
    return [
        {name: chance.choice(edges) if chance.random() < 0.3 else chance.random() for name in "xzw"}
        | {"kind": chance.choice(["p", "q", "pq", None])}
        for _ in range(300)
    ]


def evaluation(program, rows):
    frame = pl.DataFrame(rows, schema_overrides=dict.fromkeys("xzw", pl.Float64))
    return Evaluation(program, frame.to_dict(), frame.height)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("weights", WEIGHTS)
def test_they_agree_with_rows(seed, weights, monkeypatch):
    monkeypatch.setattr(columns, "_QUANTISED_ROWS", 1)
    monkeypatch.setattr(columns, "BLOCK_ROWS", 70)
    chance = random.Random(seed)
    program, rows = rulegen.parse(some_rules(chance, WEIGHTS[weights])).program, some_rows(chance)
    assert quantised_rules(program, program.decision())
    assert [*evaluation(program, rows).predictions()] == [specified(program, row, "y")[0] for row in rows]


def test_few_rows_are_left_undecided():
    chance = random.Random(0)
    program = rulegen.parse(some_rules(chance, WEIGHTS["spread"])).program
    [block] = evaluation(program, some_rows(chance)).blocks()
    answers = quantised_rules(program, program.decision()).answers(block, block.height)
    assert 0 < (answers == UNDECIDED).mean() < 0.2


def test_a_few_rules_are_not_quantised():
    program = rulegen.parse(some_rules(random.Random(0), WEIGHTS["spread"], 5)).program
    assert quantised_rules(program, program.decision()) is None
