"""Decide bateaux.

Written by rulegen. To change the rules, edit the .rules file and export it again.

A row maps column names to values, typed or as csv.DictReader gives them. None, NaN
and empty text are missing, and only a test for a missing value holds on one.
As a script, this adds the answers to a CSV file: python THIS.py in.csv > out.csv
"""

import argparse
import csv
import sys
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

Row = Mapping[str, Any]
T = TypeVar("T")

COLUMNS: list[str] = ["ciel", "humid", "vent"]
LABELS = ["non", "oui"]


def decide_bateaux(
    ciel: str | None,
    humid: str | None,
    vent: str | None,
) -> tuple[str, str]:
    """The label and the name of the first rule that holds."""
    if ciel == "couvert":
        return "oui", "r1"
    if ciel == "pluie" and vent == "non":
        return "oui", "r2"
    if ciel == "pluie" and vent == "oui":
        return "non", "r3"
    if ciel == "soleil" and humid == "haute":
        return "non", "r4"
    if ciel == "soleil" and humid == "normal":
        return "oui", "r5"
    return "oui", "else"


def _decide(row: Row) -> tuple[str, str]:
    ciel = _text(row, "ciel")
    humid = _text(row, "humid")
    vent = _text(row, "vent")
    return decide_bateaux(ciel, humid, vent)


def predict(row: Row) -> str:
    """The row's label."""
    return _decide(row)[0]


def predict_proba(row: Row) -> dict[str, float]:
    """The row's probability for each label."""
    rule = _decide(row)[1]
    return dict(PROBABILITIES["bateaux"][rule])


def explain(row: Row) -> dict[str, Any]:
    """The row's label, the rule that gave it, and the values that were read."""
    label, rule = _decide(row)
    return {
        **_describe("bateaux", label, rule),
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
    "bateaux": {
        "r1": ('if ciel = "couvert" then "oui"', None),
        "r2": ('if ciel = "pluie" and vent = "non" then "oui"', None),
        "r3": ('if ciel = "pluie" and vent = "oui" then "non"', None),
        "r4": ('if ciel = "soleil" and humid = "haute" then "non"', None),
        "r5": ('if ciel = "soleil" and humid = "normal" then "oui"', None),
        "else": ('else "oui"', None),
    },
}

# From each rule's counts, as (n + 1) / (N + labels).
PROBABILITIES: dict[str, dict[str, dict[Any, float]]] = {
    "bateaux": {
        "r1": {"non": 0.16666666666666666, "oui": 0.8333333333333334},
        "r2": {"non": 0.2, "oui": 0.8},
        "r3": {"non": 0.75, "oui": 0.25},
        "r4": {"non": 0.8, "oui": 0.2},
        "r5": {"non": 0.25, "oui": 0.75},
        "else": {"non": 0.5, "oui": 0.5},
    },
}


def _text(row: Row, column: str) -> str | None:
    cell = row[column]
    return cell if type(cell) is str and cell else _read(read_text, cell, column)


def _read(reader: Callable[[object], T], cell: object, column: str) -> T:
    try:
        return reader(cell)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"column {column!r} holds {cell!r:.80}: {error}") from None


def is_blank(cell: object) -> bool:
    """None, empty text, and the NaN, NA and NaT of NumPy and pandas."""
    if isinstance(cell, str):
        return not cell
    return cell is None or str(cell).lower() in ("nan", "<na>", "nat")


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
