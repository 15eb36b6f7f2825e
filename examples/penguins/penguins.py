"""Decide species.

Written by rulegen. To change the rules, edit the .rules file and export it again.

A row maps column names to values, typed or as csv.DictReader gives them. None, NaN
and empty text are missing, and only a test for a missing value holds on one.
As a script, this adds the answers to a CSV file: python THIS.py in.csv > out.csv
"""

import argparse
import csv
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, time
from decimal import Decimal
from math import isfinite, isnan, nan
from numbers import Real
from typing import Any, TypeVar
from unicodedata import normalize

Row = Mapping[str, Any]
# A decision's answer, the name of its rule, and any scores or contributions.
Verdict = tuple[Any, ...]

COLUMNS: list[str] = ["island", "bill_length_mm", "bill_depth_mm"]
LABELS = ["Adelie", "Chinstrap", "Gentoo"]


def decide_species(island: str | None, bill_depth_per_length: float) -> tuple[str, str]:
    """The label and the name of the first rule that holds."""
    if island == "Dream" and bill_depth_per_length <= 0.417:
        return "Chinstrap", "r1"
    if bill_depth_per_length <= 0.4:
        return "Gentoo", "r2"
    return "Adelie", "else"


def _decide(row: Row) -> dict[str, Verdict]:
    island = read_island(row)
    bill_length_mm = _number(row, "bill_length_mm")
    bill_depth_mm = _number(row, "bill_depth_mm")
    verdicts: dict[str, Verdict] = {}
    bill_depth_per_length = _finite(bill_depth_mm / (bill_length_mm or nan))
    verdicts["species"] = decide_species(island, bill_depth_per_length)
    return verdicts


def predict(row: Row) -> str:
    """The row's label."""
    label: str = _decide(row)["species"][0]
    return label


def predict_proba(row: Row) -> dict[str, float]:
    """The row's probability for each label."""
    return species_probabilities(_decide(row)["species"])


def explain(row: Row) -> dict[str, Any]:
    """The row's answer, the rule that gave it, and the values that were read."""
    return _explain("species", _decide(row), row)


def _explain(decision: str, verdicts: dict[str, Verdict], row: Row) -> dict[str, Any]:
    return {
        **_describe(decision, verdicts[decision]),
        "values": {column: row[column] for column in COLUMNS},
    }


def _describe(decision: str, verdict: Verdict) -> dict[str, Any]:
    text, reason = RULES[decision][verdict[1]]
    return {
        "decision": decision,
        "label": verdict[0],
        "rule": verdict[1],
        "text": text,
        "reason": reason,
        **dict(*verdict[2:]),
    }


def species_probabilities(verdict: Verdict) -> dict[Any, float]:
    return dict(PROBABILITIES["species"][verdict[1]])


# Each rule as it is written, and its reason.
RULES: dict[str, dict[str, tuple[str, str | None]]] = {
    "species": {
        "r1": (
            (
                'if island = "Dream" and bill_depth_per_length <= 0.417 then '
                '"Chinstrap"'
            ),
            None,
        ),
        "r2": ('if bill_depth_per_length <= 0.4 then "Gentoo"', None),
        "else": ('else "Adelie"', None),
    },
}

# From each rule's counts, as (n + 1) / (N + labels).
PROBABILITIES: dict[str, dict[str, dict[Any, float]]] = {
    "species": {
        "r1": {
            "Adelie": 0.014285714285714285,
            "Chinstrap": 0.9714285714285714,
            "Gentoo": 0.014285714285714285,
        },
        "r2": {
            "Adelie": 0.007936507936507936,
            "Chinstrap": 0.007936507936507936,
            "Gentoo": 0.9841269841269841,
        },
        "else": {
            "Adelie": 0.9745222929936306,
            "Chinstrap": 0.012738853503184714,
            "Gentoo": 0.012738853503184714,
        },
    },
}

T = TypeVar("T")

# Text that stands for a blank in any column but one of text, in lower case.
BLANK_MARKS = frozenset({"", "na", "n/a", "nan", "null", "?", "-"})

# Text that a loader such as DuckDB's may turn into a boolean, in lower case.
LOADED_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y"), True),
    **dict.fromkeys(("false", "f", "no", "n"), False),
}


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


def _text_column(
    column: str,
    values: Sequence[str],
    missing: Sequence[str] = (),
    exact: bool = False,
) -> Callable[[Row], str | None]:
    """Most cells spell one of the values exactly, and need no reading."""
    reader = text_reader(values, missing, exact)
    spelled = {value for value in values if reader(value) == value}

    def read(row: Row) -> str | None:
        cell = row[column]
        if type(cell) is str and cell in spelled:
            return cell
        return _read(row, column, reader)

    return read


def _or_nan(number: float | None) -> float:
    """A missing number is NaN, which fails every comparison."""
    return nan if number is None else number


def _finite(number: float) -> float:
    """A result that is not finite is missing."""
    return number if isfinite(number) else nan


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


def read_datetime(cell: object) -> datetime | None:
    """A timestamp as it is written, whatever its time zone, in whole seconds."""
    text = str(cell).strip()
    if is_blank(cell) or text.lower() in BLANK_MARKS:
        return None
    # Only newer versions of Python would take 24:00.
    if text[4:5] != "-" or text[7:8] != "-" or text[11:13] == "24":
        raise ValueError("not a date such as 2024-01-31")
    return datetime.fromisoformat(text).replace(microsecond=0, tzinfo=None)


def read_time(cell: object) -> time | None:
    """A time of day, or that of a timestamp."""
    text = str(cell).strip()
    if ":" in text[1:3]:
        cell = f"2000-01-01T{'0' * (text[1] == ':')}{text}"
    elif ":" not in text and read_datetime(cell):
        raise ValueError("not a time such as 18:00")
    moment = read_datetime(cell)
    return None if moment is None else moment.time()


def spelling_key(text: str) -> str:
    """What all spellings of a value share. A single letter keeps its case."""
    bare = normalize("NFKC", text).strip()
    return bare.casefold() if len(bare) > 1 else bare


def loaded_as(text: str) -> tuple[type, object] | None:
    """The boolean, number, timestamp or time that a loader may make of a text."""
    if (word := text.strip().lower()) in LOADED_BOOLEANS:
        return bool, LOADED_BOOLEANS[word]
    for reader in (read_number, read_datetime, read_time):
        with suppress(ValueError):
            if (value := reader(text)) is not None:
                return type(value), value
    return None


def text_reader(
    values: Sequence[str], missing: Sequence[str] = (), exact: bool = False
) -> Callable[[object], str | None]:
    """Read a cell as the one of `values` that it spells, or else as it stands.

    Unless `exact`, letter case, outer spaces and Unicode form do not count. Where a
    loader has turned "yes" or "01" into a boolean or a number, that is undone.
    """
    known: dict[str, str | None] = {value: value for value in values}
    known |= dict.fromkeys([*missing, ""])
    by_key = {spelling_key(text): known[text] for text in reversed(known)}
    loaded: dict[type, dict[object, set[str | None]]] = {}
    for text, value in known.items():
        if typed := loaded_as(text):
            loaded.setdefault(typed[0], {}).setdefault(typed[1], set()).add(value)

    def read(cell: object) -> str | None:
        if isinstance(cell, str):
            if cell in known:
                return known[cell]
            if exact:
                return cell
            return known.get(cell.strip(), by_key.get(spelling_key(cell), cell))
        if is_blank(cell):
            return None
        text = str(cell).removesuffix(".0")
        if text in known:
            return known[text]
        kind, value = loaded_as(text) or (object, None)
        if kind not in loaded and (values or kind is not float):
            raise ValueError("not text")
        meant, *others = loaded.get(kind, {}).get(value, {text})
        if others:
            raise ValueError("not text, and could be any of several values")
        return meant

    return read


read_island = _text_column("island", ["Biscoe", "Dream", "Torgersen"])


def _added_cells(row: Row) -> list[object]:
    verdicts = _decide(row)
    return [verdicts["species"][0], verdicts["species"][1]]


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
