"""Decide severity.

Written by rulegen. To change the rules, edit the .rules file and export it again.

A row maps column names to values, typed or as csv.DictReader gives them. None, NaN
and empty text are missing, and only a test for a missing value holds on one.
As a script, this adds the answers to a CSV file: python THIS.py in.csv > out.csv
"""

# A rule may test a boolean that an earlier test has settled.
# mypy: disable-error-code="comparison-overlap"

import argparse
import csv
import sys
from collections.abc import Callable, Mapping
from decimal import Decimal
from math import isfinite, isnan, nan
from numbers import Real
from operator import itemgetter
from typing import Any, TypeVar

Row = Mapping[str, Any]
# A decision's answer, the name of its rule, and any scores or contributions.
Verdict = tuple[Any, ...]

COLUMNS: list[str] = ["confused", "urea", "breaths", "systolic", "diastolic", "age"]
LABELS = ["low", "moderate", "high", "incomplete"]


def decide_score(
    confused: bool | None,
    urea: float,
    breaths: float,
    systolic: float,
    diastolic: float,
    age: float,
) -> tuple[float, str, dict[str, Any]]:
    """Each rule adds to the total. The one that adds or takes the most is named."""
    # Because: New confusion
    confusion = 1.0 if confused is True else 0.0
    # Because: Raised urea
    urea_2 = 1.0 if urea > 7.0 else 0.0
    # Because: Fast breathing
    breathing = 1.0 if breaths >= 30.0 else 0.0
    # Because: Low blood pressure
    pressure = 1.0 if systolic < 90.0 or diastolic <= 60.0 else 0.0
    # Because: Aged 65 or over
    age_2 = 1.0 if age >= 65.0 else 0.0
    score = _finite(0.0 + confusion + urea_2 + breathing + pressure + age_2)
    rule = _highest(
        (0.0, "start"),
        (confusion, "confusion"),
        (urea_2, "urea"),
        (breathing, "breathing"),
        (pressure, "pressure"),
        (age_2, "age"),
    )
    return (
        score,
        rule,
        {
            "contributions": {
                "confusion": confusion,
                "urea": urea_2,
                "breathing": breathing,
                "pressure": pressure,
                "age": age_2,
            },
        },
    )


def decide_severity(
    confused: bool | None,
    urea: float,
    breaths: float,
    systolic: float,
    diastolic: float,
    age: float,
    score: float,
) -> tuple[str, str]:
    """The label and the name of the first rule that holds."""
    if score >= 3.0:
        return "high", "high"
    if (
        confused is None
        or isnan(urea)
        or isnan(breaths)
        or isnan(systolic)
        or isnan(diastolic)
        or isnan(age)
    ):
        return "incomplete", "incomplete"
    if score == 2.0:
        return "moderate", "moderate"
    return "low", "else"


def _decide(row: Row) -> dict[str, Verdict]:
    confused = _read(row, "confused", read_boolean)
    urea = _number(row, "urea")
    breaths = _number(row, "breaths")
    systolic = _number(row, "systolic")
    diastolic = _number(row, "diastolic")
    age = _number(row, "age")
    verdicts: dict[str, Verdict] = {}
    verdicts["score"] = decide_score(confused, urea, breaths, systolic, diastolic, age)
    score = verdicts["score"][0]
    verdicts["severity"] = decide_severity(
        confused,
        urea,
        breaths,
        systolic,
        diastolic,
        age,
        score,
    )
    return verdicts


def predict(row: Row) -> str:
    """The row's label."""
    label: str = _decide(row)["severity"][0]
    return label


def predict_proba(row: Row) -> dict[str, float]:
    """The row's probability for each label."""
    return severity_probabilities(_decide(row)["severity"])


def explain(row: Row) -> dict[str, Any]:
    """The row's answer, the rule that gave it, and the values that were read."""
    return _explain("severity", _decide(row), row)


def _explain(decision: str, verdicts: dict[str, Verdict], row: Row) -> dict[str, Any]:
    earlier = list(verdicts)[: list(verdicts).index(decision)]
    return {
        **_describe(decision, verdicts[decision]),
        "earlier": [_describe(name, verdicts[name]) for name in earlier],
        "values": {column: row[column] for column in COLUMNS},
    }


def _describe(decision: str, verdict: Verdict) -> dict[str, Any]:
    text, reason = RULES[decision][verdict[1]]
    return {
        "decision": decision,
        "label": _answer(verdict),
        "rule": verdict[1],
        "text": text,
        "reason": reason,
        **dict(*verdict[2:]),
    }


def _answer(verdict: Verdict) -> Any:
    """None in place of NaN."""
    answer = verdict[0]
    return None if isinstance(answer, float) and isnan(answer) else answer


def severity_probabilities(verdict: Verdict) -> dict[Any, float]:
    raise ValueError(
        "Probabilities of 'severity' need counts on every rule, and rule "
        "high has none. Recount with: rulegen evaluate RULES TABLE --update"
    )


# Each rule as it is written, and its reason.
RULES: dict[str, dict[str, tuple[str, str | None]]] = {
    "score": {
        "confusion": ("if confused then 1", "New confusion"),
        "urea": ("if urea > 7 then 1", "Raised urea"),
        "breathing": ("if breaths >= 30 then 1", "Fast breathing"),
        "pressure": (
            "if systolic < 90 or diastolic <= 60 then 1",
            "Low blood pressure",
        ),
        "age": ("if age >= 65 then 1", "Aged 65 or over"),
        "start": ("start 0", None),
    },
    "severity": {
        "high": ('if score >= 3 then "high"', None),
        "incomplete": (
            (
                "if confused is missing or urea is missing or breaths is missing "
                "or systolic is missing or diastolic is missing or age is missing "
                'then "incomplete"'
            ),
            None,
        ),
        "moderate": ('if score = 2 then "moderate"', None),
        "else": ('else "low"', None),
    },
}

T = TypeVar("T")

# Text that stands for a blank in any column but one of text, in lower case.
BLANK_MARKS = frozenset({"", "na", "n/a", "nan", "null", "?", "-"})

# The text of a boolean input, in lower case.
BOOLEAN_WORDS = {"true": True, "false": False}


def _read(row: Row, column: str, reader: Callable[[object], T]) -> T:
    cell = row[column]
    try:
        return reader(cell)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"column {column!r} holds {cell!r:.80}: {error}") from None


def _number(row: Row, column: str) -> float:
    cell = row[column]
    if type(cell) is float:
        return cell
    if type(cell) is int:
        return float(cell)
    return _or_nan(_read(row, column, read_number))


def _or_nan(number: float | None) -> float:
    """A missing number is NaN, which fails every comparison."""
    return nan if number is None else number


def _finite(number: float) -> float:
    """A result that is not finite is missing."""
    return number if isfinite(number) else nan


def _highest(*scored: tuple[float, T]) -> T:
    """What goes with the highest score. A tie goes to the earlier."""
    return max(scored, key=itemgetter(0))[1]


def is_blank(cell: object) -> bool:
    """None, empty text, and the NaN, NA and NaT of NumPy and pandas."""
    if isinstance(cell, str):
        return not cell
    return cell is None or str(cell).lower() in ("nan", "<na>", "nat")


def read_number(cell: object) -> float | None:
    if isinstance(cell, str):
        if cell.strip().lower() in BLANK_MARKS:
            return None
        if "_" in cell:  # float() would take 1_000
            raise ValueError("not a number")
    elif isinstance(cell, bool) or not isinstance(cell, (float, int, Decimal, Real)):
        if is_blank(cell):
            return None
        raise ValueError("not a number")
    number = float(cell)
    return None if isnan(number) else number


def read_boolean(cell: object) -> bool | None:
    word = str(cell).strip().lower()
    if word in BOOLEAN_WORDS:
        return BOOLEAN_WORDS[word]
    number = read_number(cell)
    if number not in (None, 0, 1):
        raise ValueError("not true or false")
    return None if number is None else number == 1


def _added_cells(row: Row) -> list[object]:
    verdicts = _decide(row)
    return [verdicts["severity"][0], verdicts["severity"][1]]


def main() -> None:
    """Add a prediction and a rule to each row of a CSV file, on standard output."""
    parser = argparse.ArgumentParser(description=main.__doc__)
    parser.add_argument("table", nargs="?", help="by default, standard input")
    table = parser.parse_args().table or sys.stdin.fileno()
    added = ["prediction", "rule"]
    place = "Cannot read the table"
    try:
        with (
            open(table, encoding="utf-8-sig", newline="") as source,
            open(sys.stdout.fileno(), "w", encoding="utf-8", newline="") as target,
        ):
            rows = csv.reader(source, strict=True)
            writer = csv.writer(target)
            header = next(rows, [])
            for column in COLUMNS:
                if header.count(column) != 1:
                    raise ValueError(f"it needs one column {column!r}, not {header}")
            if taken := [column for column in added if column in header]:
                raise ValueError(f"it already has a column {taken[0]!r}")
            writer.writerow([*header, *added])
            # An empty line is a row only where the table has a single column.
            lines = (cells or [""] for cells in rows if cells or len(header) == 1)
            for number, cells in enumerate(lines, 1):
                place = f"Row {number}"
                if len(cells) != len(header):
                    raise ValueError(f"{len(cells)} cells for {len(header)} columns")
                row = dict(zip(header, cells, strict=True))
                writer.writerow([*cells, *_added_cells(row)])
    except (OSError, ValueError, csv.Error) as error:
        sys.exit(f"{place}: {error}.")


if __name__ == "__main__":
    main()
