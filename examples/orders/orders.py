"""Decide deposit.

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
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from math import copysign, floor, isfinite, isnan, nan
from numbers import Real
from typing import Any, TypeVar
from unicodedata import normalize

Row = Mapping[str, Any]
# A decision's answer, the name of its rule, and any scores or contributions.
Verdict = tuple[Any, ...]

COLUMNS: list[str] = [
    "amount",
    "credit_limit",
    "billed",
    "shipped",
    "memo",
    "placed",
    "joined",
    "last_due",
    "last_paid",
    "grade",
]
LABELS: list[str] = []


def decide_action(
    amount: float,
    credit_limit: float,
    billed: str | None,
    shipped: str | None,
    memo: str | None,
    placed: float,
    grade: str | None,
    account_days: float,
    days_late: float,
) -> tuple[str, str]:
    """The label and the name of the first rule that holds."""
    billed_key = _key(billed)
    shipped_key = _key(shipped)
    memo_folded = _folded(memo)
    # Because: The order is incomplete
    if isnan(amount) or isnan(placed):
        return "review", "incomplete"
    # Because: The last invoice was over 30 days late
    if days_late > 30.0:
        return "decline", "arrears"
    # Because: It is over the limit
    if amount > _coalesce(credit_limit, 500.0):
        return "decline", "over_limit"
    # Because: A new account is sending a large order to another country
    if (
        billed_key is not None
        and shipped_key is not None
        and billed_key != shipped_key
        and amount > 200.0
        and account_days < 90.0
    ):
        return "review", "abroad"
    # Because: Gift cards were ordered while the shop is unstaffed
    if (
        memo_folded is not None
        and "gift card" in memo_folded
        and (_calendar(placed, "hour") < 6.0 or _weekday(placed) >= 6.0)
    ):
        return "review", "gift_cards"
    # Because: A weak account paid late
    if grade in {"C", "D"} and days_late > 0.0:
        return "review", "slow_payer"
    return "ship", "else"


def decide_deposit(amount: float, grade: str | None, action: str) -> tuple[float, str]:
    """The number and the name of the first rule that holds."""
    if action == "decline" or grade in {"A", "B"}:
        return 0.0, "none"
    return (
        _finite(
            _round(_finite(_least(_finite(0.125 * amount), 250.0) * 100.0)) / 100.0,
        ),
        "else",
    )


def _decide(row: Row) -> dict[str, Verdict]:
    amount = _number(row, "amount")
    credit_limit = _or_nan(_read(row, "credit_limit", read_credit_limit))
    billed = read_billed(row)
    shipped = read_shipped(row)
    memo = read_memo(row)
    placed = _seconds(_read(row, "placed", read_datetime))
    joined = _day(row, "joined")
    last_due = _day(row, "last_due")
    last_paid = _day(row, "last_paid")
    grade = read_grade(row)
    verdicts: dict[str, Verdict] = {}
    account_days = _finite(_days_between(_midnight(placed), joined))
    days_late = _finite(
        _days_between(_coalesce(last_paid, _midnight(placed)), last_due),
    )
    verdicts["action"] = decide_action(
        amount,
        credit_limit,
        billed,
        shipped,
        memo,
        placed,
        grade,
        account_days,
        days_late,
    )
    action = verdicts["action"][0]
    verdicts["deposit"] = decide_deposit(amount, grade, action)
    return verdicts


def predict(row: Row) -> float | None:
    """The row's number, or None if it is missing."""
    number: float | None = _answer(_decide(row)["deposit"])
    return number


def predict_proba(row: Row) -> dict[float, float]:
    """The row's probability for each label."""
    return deposit_probabilities(_decide(row)["deposit"])


def explain(row: Row) -> dict[str, Any]:
    """The row's answer, the rule that gave it, and the values that were read."""
    return _explain("deposit", _decide(row), row)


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


def deposit_probabilities(verdict: Verdict) -> dict[Any, float]:
    raise ValueError("'deposit' is a number, so it has no labels and no probabilities.")


# Each rule as it is written, and its reason.
RULES: dict[str, dict[str, tuple[str, str | None]]] = {
    "action": {
        "incomplete": (
            'if amount is missing or placed is missing then "review"',
            "The order is incomplete",
        ),
        "arrears": (
            'if days_late > 30 then "decline"',
            "The last invoice was over 30 days late",
        ),
        "over_limit": (
            'if amount > coalesce(credit_limit, 500) then "decline"',
            "It is over the limit",
        ),
        "abroad": (
            (
                "if billed != shipped and amount > 200 and account_days < 90 then "
                '"review"'
            ),
            "A new account is sending a large order to another country",
        ),
        "gift_cards": (
            (
                'if memo contains "gift card" and (hour(placed) < 6 or '
                'weekday(placed) >= 6) then "review"'
            ),
            "Gift cards were ordered while the shop is unstaffed",
        ),
        "slow_payer": (
            'if grade >= "C" and days_late > 0 then "review"',
            "A weak account paid late",
        ),
        "else": ('else "ship"', None),
    },
    "deposit": {
        "none": ('if action = "decline" or grade <= "B" then 0', None),
        "else": ("else round(min(0.125 * amount, 250), 2)", None),
    },
}

T = TypeVar("T")

SECONDS_A_DAY = 86_400.0

Cell = TypeVar("Cell")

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


def _seconds(moment: date | time | None) -> float:
    """A date or a time as seconds, since the year 1 or midnight. NaN is missing."""
    if isinstance(moment, datetime):
        return (moment - datetime.min).total_seconds()
    if isinstance(moment, time):
        return moment.hour * 3600.0 + moment.minute * 60 + moment.second
    return nan if moment is None else (moment.toordinal() - 1) * SECONDS_A_DAY


def _day(row: Row, column: str) -> float:
    cell = row[column]
    return _seconds(cell if type(cell) is date else _read(row, column, read_date))


def _calendar(seconds: float, part: str) -> float:
    """The year, month, day or hour."""
    if isnan(seconds):
        return nan
    return float(getattr(datetime.min + timedelta(seconds=seconds), part))


def _weekday(seconds: float) -> float:
    """Monday is 1."""
    return seconds // SECONDS_A_DAY % 7 + 1


def _midnight(seconds: float) -> float:
    return seconds // SECONDS_A_DAY * SECONDS_A_DAY


def _days_between(later: float, earlier: float) -> float:
    return (later - earlier) / SECONDS_A_DAY


def _finite(number: float) -> float:
    """A result that is not finite is missing."""
    return number if isfinite(number) else nan


def _floor(number: float) -> float:
    return float(floor(number)) if isfinite(number) else number


def _round(number: float) -> float:
    """Halves go away from zero. With 0.5, the float just below 0.5 would round up."""
    return copysign(_floor(abs(number) + 0.49999999999999994), number) + 0.0


def _least(*numbers: float) -> float:
    return nan if any(map(isnan, numbers)) else min(numbers)


def _coalesce(*values: Any) -> Any:
    """The first that is neither None nor NaN."""
    for value in values:
        if value is not None and not (isinstance(value, float) and isnan(value)):
            break
    return value


def _folded(text: str | None) -> str | None:
    return None if text is None else fold(text).strip()


def _key(text: str | None) -> str | None:
    return None if text is None else spelling_key(text)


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


def read_date(cell: object) -> date | None:
    moment = read_datetime(cell)
    return None if moment is None else moment.date()


def read_time(cell: object) -> time | None:
    """A time of day, or that of a timestamp."""
    text = str(cell).strip()
    if ":" in text[1:3]:
        cell = f"2000-01-01T{'0' * (text[1] == ':')}{text}"
    elif ":" not in text and read_datetime(cell):
        raise ValueError("not a time such as 18:00")
    moment = read_datetime(cell)
    return None if moment is None else moment.time()


def fold(text: str) -> str:
    """Text without its letter case and Unicode form."""
    return normalize("NFKC", text).casefold()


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


def marked_reader(
    reader: Callable[[object], Cell | None], missing: Sequence[str]
) -> Callable[[object], Cell | None]:
    """A reader for which these further cells, such as "-999", are missing."""
    words, values = set(map(spelling_key, missing)), set()
    for mark in missing:
        with suppress(ValueError):
            values.add(reader(mark))

    def read(cell: object) -> Cell | None:
        if isinstance(cell, str) and spelling_key(cell) in words:
            return None
        value = reader(cell)
        return None if value in values else value

    return read


read_credit_limit = marked_reader(read_number, missing=["-1"])
read_billed = _text_column("billed", [])
read_shipped = _text_column("shipped", [])
read_memo = _text_column("memo", [])
read_grade = _text_column("grade", ["A", "B", "C", "D"])


def _added_cells(row: Row) -> list[object]:
    verdicts = _decide(row)
    return [_answer(verdicts["deposit"]), verdicts["deposit"][1]]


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
