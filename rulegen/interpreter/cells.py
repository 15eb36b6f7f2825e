"""Read one cell, typed or as text, as the type of its input. A blank gives None.

The Python export carries these functions as they stand, so they use the standard library alone.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from math import isnan
from numbers import Real
from typing import TypeVar
from unicodedata import normalize

from rulegen.model import Type, Value

Cell = TypeVar("Cell")

# Text that stands for a blank in any column but one of text, in lower case.
BLANK_MARKS = frozenset({"", "na", "n/a", "nan", "null", "?", "-"})

# The text of a boolean input, in lower case.
BOOLEAN_WORDS = {"true": True, "false": False}

# Text that a loader such as DuckDB's may turn into a boolean, in lower case.
LOADED_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y"), True),
    **dict.fromkeys(("false", "f", "no", "n"), False),
}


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


def read_percent(cell: object) -> float | None:
    """Both 95 and "95%" are 95."""
    if isinstance(cell, str):
        cell = cell.strip().removesuffix("%")
    return read_number(cell)


def read_boolean(cell: object) -> bool | None:
    word = str(cell).strip().lower()
    if word in BOOLEAN_WORDS:
        return BOOLEAN_WORDS[word]
    number = read_number(cell)
    if number not in (None, 0, 1):
        raise ValueError("not true or false")
    return None if number is None else number == 1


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


def read_text(cell: object) -> str | None:
    if is_blank(cell):
        return None
    if isinstance(cell, str):
        return cell
    raise ValueError("not text")


def read_category(cell: object) -> str | None:
    return None if is_blank(cell) else str(cell)


def category_reader(missing: Sequence[str] = (), exact: bool = False) -> Callable[[object], str | None]:
    """Read a category that names no value, and so may be of any type."""
    read = text_reader((), missing, exact)
    return lambda cell: None if is_blank(cell) else read(str(cell).removesuffix(".0"))


READERS: dict[Type, Callable[[object], Value | None]] = {
    Type.NUMBER: read_number,
    Type.INTEGER: read_number,
    Type.TEXT: read_text,
    Type.BOOLEAN: read_boolean,
    Type.DATE: read_date,
    Type.DATETIME: read_datetime,
    Type.TIME: read_time,
    Type.CATEGORY: read_category,
}
