"""The types of values, and the one way that a number is printed."""

from datetime import date, datetime, time
from decimal import Decimal
from enum import StrEnum

Label = str | int | bool
Value = float | str | int | bool | date | datetime | time


class Type(StrEnum):
    """Each type but CATEGORY has literals of one Python type, which `type_of` tells."""

    NUMBER = "number"
    TEXT = "text"
    INTEGER = "integer"
    BOOLEAN = "boolean"
    DATE = "date"
    DATETIME = "datetime"  # with no time zone, in whole seconds, as TIME is
    TIME = "time"
    CATEGORY = "category"  # no value of it is ever named, so all that matters is whether it is missing

    @property
    def is_category(self) -> bool:
        return self in (Type.TEXT, Type.INTEGER, Type.CATEGORY)

    @property
    def is_temporal(self) -> bool:
        return self in (Type.DATE, Type.DATETIME, Type.TIME)

    @property
    def as_operand(self) -> "Type":
        """In a formula an integer is a number, and any other category is text."""
        return Type.NUMBER if self is Type.INTEGER else Type.TEXT if self is Type.CATEGORY else self

    @property
    def word(self) -> str:
        """What an `input` declares."""
        return "category" if self.is_category else self.value


_TYPES = {
    float: Type.NUMBER,
    str: Type.TEXT,
    int: Type.INTEGER,
    bool: Type.BOOLEAN,
    date: Type.DATE,
    datetime: Type.DATETIME,
    time: Type.TIME,
}


def type_of(value: Value) -> Type:
    return _TYPES[type(value)]


def number_text(number: float) -> str:
    """The shortest text that reads back as exactly this number: 30, 0.000002, 1e-30."""
    text = repr(float(number) + 0.0)  # adding zero drops the sign of -0.0
    if "e" in text and 1e-9 <= abs(number) < 1:
        return format(Decimal(text), "f")
    return text.removesuffix(".0").replace("e+", "e")
