"""Decide species.

Written by rulegen. To change the rules, edit the .rules file and export it again.

A row maps column names to values, typed or as csv.DictReader gives them. None, NaN
and empty text are missing, and only a test for a missing value holds on one.
As a script, this adds the answers to a CSV file: python THIS.py in.csv > out.csv
"""

import argparse
import csv
import sys
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from functools import reduce
from math import isnan, nan
from numbers import Real
from operator import add
from typing import Any, TypeVar

Row = Mapping[str, Any]
T = TypeVar("T")

COLUMNS: list[str] = ["island", "bill_length_mm", "flipper_length_mm"]
LABELS = ["Adelie", "Chinstrap", "Gentoo"]


def decide_species(
    island: str | None,
    bill_length_mm: float,
    flipper_length_mm: float,
) -> tuple[str, str, dict[str, float]]:
    """Each label scores the strength of its strongest rule."""
    flipper_length_mm_is_short_lower = _falls(flipper_length_mm, 201.5, 207.4)
    flipper_length_mm_is_short_upper = _falls(flipper_length_mm, 204.5, 208.6)
    bill_length_mm_is_short_lower = _falls(bill_length_mm, 42.0, 42.3)
    bill_length_mm_is_short_upper = _falls(bill_length_mm, 42.4, 42.7)
    bill_length_mm_is_long_lower = _rises(bill_length_mm, 42.4, 42.7)
    bill_length_mm_is_long_upper = _rises(bill_length_mm, 42.0, 42.3)
    flipper_length_mm_is_long_lower = _rises(flipper_length_mm, 204.5, 208.6)
    flipper_length_mm_is_long_upper = _rises(flipper_length_mm, 201.5, 207.4)
    return _best_interval(
        {
            "Adelie": {
                "r1": (
                    0.98 * min(
                        float(island not in {"Dream", None}),
                        flipper_length_mm_is_short_lower,
                    ),
                    0.98 * min(
                        float(island not in {"Dream", None}),
                        flipper_length_mm_is_short_upper,
                    ),
                ),
                "r2": (
                    0.96 * bill_length_mm_is_short_lower,
                    0.96 * bill_length_mm_is_short_upper,
                ),
            },
            "Chinstrap": {
                "r3": (
                    0.94 * min(float(island == "Dream"), bill_length_mm_is_long_lower),
                    0.94 * min(float(island == "Dream"), bill_length_mm_is_long_upper),
                ),
            },
            "Gentoo": {
                "r4": (
                    0.99 * min(
                        float(island == "Biscoe"),
                        max(
                            float(isnan(flipper_length_mm)),
                            flipper_length_mm_is_long_lower,
                        ),
                    ),
                    0.99 * min(
                        float(island == "Biscoe"),
                        max(
                            float(isnan(flipper_length_mm)),
                            flipper_length_mm_is_long_upper,
                        ),
                    ),
                ),
            },
        },
        join=max,
        otherwise="Adelie",
    )


def _decide(row: Row) -> tuple[str, str, dict[str, float]]:
    island = _text(row, "island")
    bill_length_mm = _number(row, "bill_length_mm")
    flipper_length_mm = _number(row, "flipper_length_mm")
    return decide_species(island, bill_length_mm, flipper_length_mm)


def predict(row: Row) -> str:
    """The row's label."""
    return _decide(row)[0]


def predict_proba(row: Row) -> dict[str, float]:
    """The row's probability for each label."""
    label, _, scores = _decide(row)
    return _shares(scores, label)


def explain(row: Row) -> dict[str, Any]:
    """The row's label, the rule that gave it, and the values that were read."""
    label, rule, scores = _decide(row)
    return {
        **_describe("species", label, rule),
        "scores": scores,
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
    "species": {
        "r1": (
            (
                'if flipper_length_mm is short and island != "Dream" then "Adelie" '
                "weight 0.98"
            ),
            None,
        ),
        "r2": ('if bill_length_mm is short then "Adelie" weight 0.96', None),
        "r3": (
            (
                'if island = "Dream" and bill_length_mm is long then "Chinstrap" '
                "weight 0.94"
            ),
            None,
        ),
        "r4": (
            (
                "if (flipper_length_mm is long or flipper_length_mm is missing) "
                'and island = "Biscoe" then "Gentoo" weight 0.99'
            ),
            None,
        ),
        "else": ('else "Adelie"', None),
    },
}


def _rises(x: float, a: float, b: float) -> float:
    return 1.0 if x >= b else (x - a) / (b - a) if x > a else 0.0


def _falls(x: float, a: float, b: float) -> float:
    return 1.0 if x <= a else (b - x) / (b - a) if x < b else 0.0


def _add(numbers: Iterable[float]) -> float:
    """Add left to right in blocks, as the SQL does. sum() may round otherwise."""
    terms = list(numbers)
    total = 0.0
    for start in range(0, len(terms), 100):
        total += reduce(add, terms[start : start + 100])
    return total


def _best_interval(
    strengths: dict[T, dict[str, tuple[float, float]]],
    join: Callable[[Iterable[float]], float],
    otherwise: T,
) -> tuple[T, str, dict[T, float]]:
    """The best label, its strongest rule and all scores. Ties go to the earlier.

    Lower and upper strengths are joined separately, and a label scores the midpoint.
    """
    scores = {}
    for label, own in strengths.items():
        lower, upper = zip(*(own.values() or [(0.0, 0.0)]), strict=True)
        scores[label] = (join(lower) + join(upper)) / 2
    best = max(scores, key=scores.__getitem__)
    if scores[best] == 0:
        return otherwise, "else", scores
    own = strengths[best]
    return best, max(own, key=lambda rule: own[rule][0] + own[rule][1]), scores


def _shares(scores: dict[T, float], winner: T) -> dict[T, float]:
    """Each score's share of their sum. Where all are 0, `else` has the whole."""
    if total := _add(scores.values()):
        return {label: score / total for label, score in scores.items()}
    return {label: float(label == winner) for label in scores}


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
                label, rule, _ = _decide(row)
                writer.writerow([*cells, label, rule])
    except (OSError, ValueError, csv.Error) as error:
        sys.exit(f"{place}: {error}.")


if __name__ == "__main__":
    main()
