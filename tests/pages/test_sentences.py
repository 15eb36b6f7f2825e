import pytest

import rulegen
from rulegen.pages.sentences import sentence

INPUTS = "input x: number input job: category input day: date input owner: boolean"


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("x <= 0.000002", "x is at most 0.000002"),
        ("10 < x <= 40", "x is above 10 and at most 40"),
        ("not (x > 5)", "x is at most 5"),
        ('(x < 5 or x is missing) and job != "a"', "(x is below 5 or missing) and job is not a"),
        ('job in {"a", "b"} or job is missing', "job is one of a, b or job is missing"),
        ('job not in {"a", "b"}', "job is none of a, b"),
        ('job not in {"a"}', "job is not a"),
        ('job = "a "', 'job is "a "'),
        (r'job = "a\u202eb"', r'job is "a\u202eb"'),
        ("day >= 2024-01-31", "day is on or after 2024-01-31"),
        ("not owner and x is not missing", "owner is false and x is not missing"),
    ],
)
def test_a_condition_reads_as_english(condition, words, read):
    rules = rulegen.parse(f"{INPUTS} decide y if {condition} then 1 else 0")
    assert read(sentence(rules.program.decision().rules[0].normal)).text == words
