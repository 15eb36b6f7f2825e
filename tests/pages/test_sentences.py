import pytest

import rulegen
from rulegen.pages.sentences import Sentences

INPUTS = """input x: number input job: category input day: date input owner: boolean input flag: number
input at: datetime input memo: text input ltv: number percent input due: date
input grade: category {"A" < "B" < "C" < "D" < "E"} input limit: category {"A" < "B" < "C" < "D" < "E"}
decide risk if x > 1 then "bad" else "good"
"""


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
        ("flag > 0", "flag is 1"),
        ("ltv > 80", "ltv is above 80%"),
        ("x > (ltv + 1) * 2 - x / 3", "x is above (ltv + 1) × 2 − x ÷ 3"),
        ("day - due > 30", "the number of days from due to day is above 30"),
        ("day > due + 7", "day is after 7 days after due"),
        ("at <= 2024-01-31T18:00", "at is no later than 2024-01-31 18:00"),
        ("hour(at) + 1 < 6", "(the hour of at) + 1 is below 6"),
        ("weekday(at) >= 6", "the weekday of at is one of Saturday, Sunday"),
        ("month(day) <= 6", "the month of day is from January to June"),
        ("coalesce(x, ltv, 0) > 5", "x (or, if missing, ltv, or else 0) is above 5"),
        ("min(x, 2) > max(x, ltv, 3)", "the lower of x and 2 is above the highest of x, ltv and 3"),
        (
            "round(x, 2) = floor(abs(x))",
            "x rounded to 2 decimals is the same as (x without its sign) rounded down",
        ),
        ('chance(risk, "bad") > 0.5', "the chance that risk is bad is above 0.5"),
        (
            'memo contains "a" and not (memo starts with "b")',
            "memo contains a and memo does not start with b",
        ),
        (
            "date(at) - coalesce(day, due) > 1",
            "the number of days from day (or, if missing, due) to the date of at is above 1",
        ),
        ("job != memo", "job is different from memo"),
        ('grade >= "D"', "grade is one of D, E"),
        ('grade > "A"', "grade is from B to E"),
        ("not (grade <= limit)", "grade is ranked after limit"),
    ],
)
def test_a_condition_reads_as_english(condition, words, read):
    rules = rulegen.parse(f"{INPUTS} decide y if {condition} then 1 else 0")
    said = Sentences(rules.program, binary={"flag"}).condition(rules.program.decision("y").rules[0].condition)
    assert read(said).text == words
