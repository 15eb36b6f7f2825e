import numpy as np
import pytest

import rulegen
from rulegen.evaluation.importance import importance
from rulegen.interpreter.columns import Evaluation

RANDOM = np.random.default_rng(0)
TABLE = {
    "a": RANDOM.random(2000),
    "b": RANDOM.random(2000),
    "memo": RANDOM.choice(["late fee", "paid"], 2000),
}


def shares(text, weights=None):
    program = rulegen.parse(f"input a: number input b: number input memo: text {text}").program
    return importance(Evaluation(program, TABLE, 2000), weights)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # A swap changes a test that holds for a share p of the rows with the chance 2p(1 - p).
        ('decide y if a > 0.5 then "x" if b > 0.5 then "z" else "w"', {"a": 2 / 3, "b": 1 / 3}),
        ("decide y: number else 3 * a + b", {"a": 0.75, "b": 0.25}),
        ("decide y: number by sum start 0 if a > 0.5 then 1 if b > 0.5 then -4", {"b": 0.8, "a": 0.2}),
        (
            "let c = 2 * a decide r if c > 1 then 1 else 0 "
            'decide y if r = 1 and memo contains "late" then 1 else 0',
            {"a": 0.5, "memo": 0.5},
        ),
        ('decide y if a > 2 and b > 0.5 then "x" else "z"', {}),
    ],
)
def test_shares_are_those_worked_out_on_paper(text, expected):
    assert shares(text) == pytest.approx(expected, abs=0.03)


def test_an_input_that_sets_only_the_risk_matters():
    assert shares('decide y: {"bad", "good"} if a > 0.5 then "good" [60 of 100] else "good" [95 of 100]') == {
        "a": 1
    }


def test_rows_count_by_their_weights():
    assert shares("decide y if a > 0.5 then 1 if b > 0.5 then 2 else 3", 1.0 * (TABLE["a"] < 0.5)) == {"b": 1}
