"""What reading found out about a column beyond its type, and how an `input` line records it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from math import isfinite

from rulegen.interpreter.cells import BLANK_MARKS, spelling_key
from rulegen.model import Input, Type, Value


@dataclass
class ColumnFacts:
    order: tuple[str, ...] = ()  # the categories from lowest to highest, if they have an order
    missing: tuple[str, ...] = ()  # the cells that were taken for blanks, and the marks given for this column
    percent: bool = False  # whether it was written or shown as 12%
    exact: bool = False  # whether its spellings were kept apart
    numeric: bool = False  # whether the user said that it holds amounts


def with_facts(declared: Input, facts: ColumnFacts) -> Input:
    """The input, such that the rules read its column as learning did."""
    is_text = declared.type.as_operand is Type.TEXT
    marks: dict[Value, Value] = {}
    for text in facts.missing:
        mark = text if is_text else _as_mark(text, declared.type)
        if text and (is_text or text.lower() not in BLANK_MARKS):
            marks.setdefault(spelling_key(mark) if isinstance(mark, str) and not facts.exact else mark, mark)
    if is_text and len(set(facts.order) - set(facts.missing)) > 1:
        known = tuple(each for each in facts.order if each not in facts.missing)
        declared = replace(declared, type=Type.TEXT, known=known, ordered=True)
    percent = facts.percent and declared.type is Type.NUMBER
    return replace(declared, missing=tuple(marks.values()), percent=percent, exact=facts.exact and is_text)


def _as_mark(text: str, kind: Type) -> Value:
    with suppress(ValueError, OverflowError):
        if kind is Type.NUMBER and isfinite(float(text)):
            return float(text)
        if kind is Type.INTEGER and float(text).is_integer():
            return int(float(text))
    return text
