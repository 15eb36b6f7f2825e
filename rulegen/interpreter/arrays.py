"""The arrays of the column interpreter: booleans, dates (in days) and times (in seconds) are numbers too."""

from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from typing import Any

import polars as pl
from numpy.typing import NDArray

from rulegen.interpreter.operations import SECONDS_A_DAY
from rulegen.model import Program, Reference, Type, Value, values_in

Array = NDArray[Any]
Column = pl.Series | Array
Codes = Mapping[Value, int]

BLANK, UNNAMED = 0, 1  # the codes of missing text, and of all text that the rules do not name
_EPOCH = datetime(1970, 1, 1)
FIRST_DAY, LAST_DAY = ((day - _EPOCH.date()).days for day in (date.min, date.max))


def as_number(value: Value) -> float:
    if isinstance(value, time):
        return value.hour * 3600 + value.minute * 60 + value.second
    if isinstance(value, datetime):
        return (value - _EPOCH).total_seconds()
    return (value - _EPOCH.date()).days if isinstance(value, date) else float(value)


def as_date(days: float) -> date:
    """The day that `as_number` numbers so, or the nearest that there is."""
    return _EPOCH.date() + timedelta(min(max(round(days), FIRST_DAY), LAST_DAY))


def from_number(kind: Type, number: float) -> Value:
    """The value of a type other than text that `as_number` numbers so, or the nearest that there is."""
    if kind is Type.DATE:
        return as_date(number)
    if kind in (Type.DATETIME, Type.TIME):
        first, last = (0, 0) if kind is Type.TIME else (FIRST_DAY, LAST_DAY)
        seconds = min(max(round(number), first * SECONDS_A_DAY), (last + 1) * SECONDS_A_DAY - 1)
        moment = _EPOCH + timedelta(seconds=seconds)
        return moment.time() if kind is Type.TIME else moment
    return bool(number) if kind is Type.BOOLEAN else float(number)


def text_codes(program: Program) -> dict[str, dict[Value, int]]:
    """For each input and decision of text, a code for each value that the rules name."""
    return program.remember("codes", lambda: _text_codes(program))


def _text_codes(program: Program) -> dict[str, dict[Value, int]]:
    named: dict[str, dict[Value, None]] = {
        name: dict.fromkeys(each) for name, each in program.named_values.items()
    }
    labelled = {
        name: dict[Value, None]() for name, each in program.decisions.items() if each.type is Type.TEXT
    }
    for decision in program.decisions.values() if len(program.decisions) > 1 else ():
        for test in decision.tests:
            if isinstance(test.subject, Reference) and test.subject.name in labelled:
                labelled[test.subject.name] |= dict.fromkeys(values_in(test))
    return {
        name: {value: code for code, value in enumerate(values, UNNAMED + 1)}
        for name, values in (named | labelled).items()
    }


def __getattr__(name: str) -> Any:  # TRANSITION
    if name != "bind_column":
        raise AttributeError(name)
    return __import__("rulegen.interpreter.binding", fromlist=[name]).bind_column
