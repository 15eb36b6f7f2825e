"""Decide loan.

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
    "Records",
    "Job",
    "Expenses",
    "Income",
    "Assets",
    "Age",
    "Amount",
    "Time",
]
LABELS = ["decline", "review", "approve"]


def decide_status(
    seniority: float,
    home: str | None,
    records: str | None,
    job: str | None,
    income: float,
    assets: float,
    income_minus_expenses: float,
) -> tuple[str, str]:
    """The label and the name of the first rule that holds."""
    if records == "yes" and seniority <= 4.0 and home not in {"owner", "parents", None}:
        return "bad", "r1"
    if (
        assets <= 3500.0
        and (income_minus_expenses <= -11.0 or isnan(income_minus_expenses))
    ):
        return "bad", "r2"
    if job == "partime" and assets <= 7000.0:
        return "bad", "r3"
    if records == "yes":
        return "good", "r4"
    if seniority > 5.0 and income_minus_expenses > 24.0:
        return "good", "r5"
    if income > 88.0 and home in {"owner", "parents"}:
        return "good", "r6"
    return "good", "else"


def decide_loan(age: float, burden: float, risk: float) -> tuple[str, str]:
    """The label and the name of the first rule that holds."""
    # Because: Policy 1: we lend from the age of 21
    if age < 21.0:
        return "decline", "too_young"
    # Because: Policy 2: no guessing
    if isnan(age) or isnan(burden):
        return "review", "no_figures"
    # Because: Policy 3: at most half of the income
    if burden > 0.5:
        return "decline", "unaffordable"
    if risk > 0.5:
        return "decline", "high_risk"
    if risk > 0.25 or burden > 0.3:
        return "review", "doubtful"
    return "approve", "else"


def _decide(
    row: Row,
    earlier: list[tuple[str, object, str]],
) -> tuple[str, str]:
    """Take a row through the decisions, and note in `earlier` all but the last."""
    seniority = _number(row, "Seniority")
    home = _text(row, "Home")
    records = _text(row, "Records")
    job = _text(row, "Job")
    expenses = _number(row, "Expenses")
    income = _number(row, "Income")
    assets = _number(row, "Assets")
    age = _number(row, "Age")
    amount = _number(row, "Amount")
    time = _number(row, "Time")
    income_minus_expenses = _finite(income - expenses)
    status, status_rule = decide_status(
        seniority,
        home,
        records,
        job,
        income,
        assets,
        income_minus_expenses,
    )
    earlier.append(("Status", status, status_rule))
    burden = _divide(_divide(amount, time), income)
    risk = PROBABILITIES["Status"][status_rule]["bad"]
    return decide_loan(age, burden, risk)


def predict(row: Row) -> str:
    """The row's label."""
    return _decide(row, [])[0]


def predict_proba(row: Row) -> dict[str, float]:
    """The row's probability for each label."""
    raise ValueError(
        "Probabilities of 'loan' need counts on every rule, and rule "
        "too_young has none. Recount with: rulegen evaluate RULES TABLE "
        "--update"
    )


def explain(row: Row) -> dict[str, Any]:
    """The row's label, the rule that gave it, and the values that were read."""
    earlier: list[tuple[str, object, str]] = []
    label, rule = _decide(row, earlier)
    return {
        **_describe("loan", label, rule),
        "earlier": [_describe(*step) for step in earlier],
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
        "r1": (
            (
                'if Records = "yes" and Seniority <= 4 and Home not in {"owner", '
                '"parents"} then "bad"'
            ),
            None,
        ),
        "r2": (
            (
                "if Assets <= 3500 and (income_minus_expenses <= -11 or "
                'income_minus_expenses is missing) then "bad"'
            ),
            None,
        ),
        "r3": ('if Job = "partime" and Assets <= 7000 then "bad"', None),
        "r4": ('if Records = "yes" then "good"', None),
        "r5": ('if Seniority > 5 and income_minus_expenses > 24 then "good"', None),
        "r6": ('if Income > 88 and Home in {"owner", "parents"} then "good"', None),
        "else": ('else "good"', None),
    },
    "loan": {
        "too_young": (
            'if Age < 21 then "decline"',
            "Policy 1: we lend from the age of 21",
        ),
        "no_figures": (
            'if Age is missing or burden is missing then "review"',
            "Policy 2: no guessing",
        ),
        "unaffordable": (
            'if burden > 0.5 then "decline"',
            "Policy 3: at most half of the income",
        ),
        "high_risk": ('if risk > 0.5 then "decline"', None),
        "doubtful": ('if risk > 0.25 or burden > 0.3 then "review"', None),
        "else": ('else "approve"', None),
    },
}

# From each rule's counts, as (n + 1) / (N + labels).
PROBABILITIES: dict[str, dict[str, dict[Any, float]]] = {
    "Status": {
        "r1": {"bad": 0.8511904761904762, "good": 0.1488095238095238},
        "r2": {"bad": 0.7377777777777778, "good": 0.26222222222222225},
        "r3": {"bad": 0.6005361930294906, "good": 0.39946380697050937},
        "r4": {"bad": 0.43357933579335795, "good": 0.566420664206642},
        "r5": {"bad": 0.060124395300621976, "good": 0.939875604699378},
        "r6": {"bad": 0.1276595744680851, "good": 0.8723404255319149},
        "else": {"bad": 0.3052132701421801, "good": 0.6947867298578199},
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
                label, rule = _decide(row, [])
                writer.writerow([*cells, label, rule])
    except (OSError, ValueError, csv.Error) as error:
        sys.exit(f"{place}: {error}.")


if __name__ == "__main__":
    main()
