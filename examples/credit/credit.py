"""Decide Status.

Written by rulegen. To change the rules, edit the .rules file and export it again.

A row maps column names to values, typed or as csv.DictReader gives them. None, NaN
and empty text are missing, and only a test for a missing value holds on one.
As a script, this adds the answers to a CSV file: python THIS.py in.csv > out.csv
"""

import argparse
import csv
import sys
from collections.abc import Callable, Mapping
from decimal import Decimal
from math import isfinite, isnan, nan
from numbers import Real
from typing import Any, TypeVar

Row = Mapping[str, Any]
T = TypeVar("T")

COLUMNS: list[str] = [
    "Seniority",
    "Home",
    "Time",
    "Records",
    "Job",
    "Expenses",
    "Income",
    "Assets",
    "Amount",
]
LABELS = ["bad", "good"]


def decide_status(
    home: str | None,
    time: float,
    records: str | None,
    job: str | None,
    expenses: float,
    income: float,
    assets: float,
    seniority_per_amount: float,
) -> tuple[str, str]:
    """The label and the name of the first rule that holds."""
    if assets > 3700.0 and seniority_per_amount > 0.00236:
        return "good", "r1"
    if seniority_per_amount <= 0.00874 and records == "yes":
        return "bad", "r2"
    if time <= 27.0 and home not in {"rent", None}:
        return "good", "r3"
    if assets > 7000.0:
        return "good", "r4"
    if job == "partime":
        return "bad", "r5"
    if income <= 49.0 or isnan(income):
        return "bad", "r6"
    if income <= 101.0 and expenses > 68.0:
        return "bad", "r7"
    return "good", "else"


def _decide(row: Row) -> tuple[str, str]:
    seniority = _number(row, "Seniority")
    home = _text(row, "Home")
    time = _number(row, "Time")
    records = _text(row, "Records")
    job = _text(row, "Job")
    expenses = _number(row, "Expenses")
    income = _number(row, "Income")
    assets = _number(row, "Assets")
    amount = _number(row, "Amount")
    seniority_per_amount = _divide(seniority, amount)
    return decide_status(
        home,
        time,
        records,
        job,
        expenses,
        income,
        assets,
        seniority_per_amount,
    )


def predict(row: Row) -> str:
    """The row's label."""
    return _decide(row)[0]


def predict_proba(row: Row) -> dict[str, float]:
    """The row's probability for each label."""
    rule = _decide(row)[1]
    return dict(PROBABILITIES["Status"][rule])


def explain(row: Row) -> dict[str, Any]:
    """The row's label, the rule that gave it, and the values that were read."""
    label, rule = _decide(row)
    return {
        **_describe("Status", label, rule),
        "values": {column: row[column] for column in COLUMNS},
    }


def _describe(decision: str, label: object, rule: str) -> dict[str, Any]:
    text, reason = RULES[decision][rule]
    return {
        "decision": decision,
        "label": label,
        "rule": rule,
        "text": text,
        "reason": reason,
    }


# Each rule as it is written, and its reason.
RULES: dict[str, dict[str, tuple[str, str | None]]] = {
    "Status": {
        "r1": ('if Assets > 3700 and seniority_per_amount > 0.00236 then "good"', None),
        "r2": (
            'if seniority_per_amount <= 0.00874 and Records = "yes" then "bad"',
            None,
        ),
        "r3": ('if Time <= 27 and Home != "rent" then "good"', None),
        "r4": ('if Assets > 7000 then "good"', None),
        "r5": ('if Job = "partime" then "bad"', None),
        "r6": ('if Income <= 49 or Income is missing then "bad"', None),
        "r7": ('if Income <= 101 and Expenses > 68 then "bad"', None),
        "else": ('else "good"', None),
    },
}

# From each rule's counts, as (n + 1) / (N + labels).
PROBABILITIES: dict[str, dict[str, dict[Any, float]]] = {
    "Status": {
        "r1": {"bad": 0.11788617886178862, "good": 0.8821138211382114},
        "r2": {"bad": 0.7457212713936431, "good": 0.254278728606357},
        "r3": {"bad": 0.1557377049180328, "good": 0.8442622950819673},
        "r4": {"bad": 0.2582781456953642, "good": 0.7417218543046358},
        "r5": {"bad": 0.6666666666666666, "good": 0.3333333333333333},
        "r6": {"bad": 0.6683937823834197, "good": 0.3316062176165803},
        "r7": {"bad": 0.6442307692307693, "good": 0.3557692307692308},
        "else": {"bad": 0.19371069182389938, "good": 0.8062893081761007},
    },
}


def _finite(number: float) -> float:
    """A result that is not finite is missing."""
    return number if isfinite(number) else nan


def _divide(a: float, b: float) -> float:
    return _finite(a / b) if b else nan


def _number(row: Row, column: str) -> float:
    """A missing number is NaN, which fails every comparison."""
    cell = row[column]
    if type(cell) is float:
        return cell
    if type(cell) is int:
        return float(cell)
    number = _read(read_number, cell, column)
    return nan if number is None else number


def _text(row: Row, column: str) -> str | None:
    cell = row[column]
    return cell if type(cell) is str and cell else _read(read_text, cell, column)


def _read(reader: Callable[[object], T], cell: object, column: str) -> T:
    try:
        return reader(cell)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"column {column!r} holds {cell!r:.80}: {error}") from None


# Text that stands for a blank in any column but one of text, in lower case.
BLANK_MARKS = frozenset({"", "na", "n/a", "nan", "null", "?", "-"})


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


def read_text(cell: object) -> str | None:
    if is_blank(cell):
        return None
    if isinstance(cell, str):
        return cell
    raise ValueError("not text")


def main() -> None:
    """Add a prediction and a rule to each row of a CSV file, on standard output."""
    parser = argparse.ArgumentParser(description=main.__doc__)
    parser.add_argument("table", nargs="?", help="by default, standard input")
    table = parser.parse_args().table or sys.stdin.fileno()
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
            if {"prediction", "rule"} & set(header):
                raise ValueError("it already has a column 'prediction' or 'rule'")
            writer.writerow([*header, "prediction", "rule"])
            # An empty line is a row only where the table has a single column.
            lines = (cells or [""] for cells in rows if cells or len(header) == 1)
            for number, cells in enumerate(lines, 1):
                place = f"Row {number}"
                if len(cells) != len(header):
                    raise ValueError(f"{len(cells)} cells for {len(header)} columns")
                row = dict(zip(header, cells, strict=True))
                label, rule = _decide(row)
                writer.writerow([*cells, label, rule])
    except (OSError, ValueError, csv.Error) as error:
        sys.exit(f"{place}: {error}.")


if __name__ == "__main__":
    main()
