"""Read one cell, typed or as text, as the type of its input. A blank gives None.

The Python export carries these functions as they stand, so they use the standard library alone.
"""

from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from math import isnan
from numbers import Real

from rulegen.model import Type, Value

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


def read_boolean(cell: object) -> bool | None:
    word = str(cell).strip().lower()
    if word in ("true", "false"):
        return word == "true"
    number = read_number(cell)
    if number not in (None, 0, 1):
        raise ValueError("not true or false")
    return None if number is None else number == 1


def read_date(cell: object) -> date | None:
    """A timestamp counts as its written date, whatever its time zone."""
    text = str(cell).strip()
    if is_blank(cell) or text.lower() in BLANK_MARKS:
        return None
    if text[4:5] != "-" or text[7:8] != "-":
        raise ValueError("not a date such as 2024-01-31")
    return datetime.fromisoformat(text).date()


def read_category(cell: object) -> str | None:
    return None if is_blank(cell) else str(cell)


READERS: dict[Type, Callable[[object], Value | None]] = {
    Type.NUMBER: read_number,
    Type.INTEGER: read_number,
    Type.TEXT: read_text,
    Type.BOOLEAN: read_boolean,
    Type.DATE: read_date,
    Type.CATEGORY: read_category,
}
