"""The helpers that an exported module may carry, beside the readers of `interpreter.cells`.

They are copied as they stand, so they use the standard library alone and keep to 88 columns. A missing number
is NaN, which fails every comparison but `!=`. A date or a time is a number too: its seconds.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import cache
from math import copysign, floor, isfinite, isnan, nan
from operator import itemgetter
from typing import Any, TypeVar

from rulegen.interpreter.cells import fold, read_date, read_number, spelling_key, text_reader

Row = Mapping[str, Any]

T = TypeVar("T")

SECONDS_A_DAY = 86_400.0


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


@cache
def _moment(text: str) -> float:
    """A date or a time that the rules name."""
    return _seconds((datetime if "-" in text else time).fromisoformat(text))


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


def _add_days(seconds: float, days: float) -> float:
    """Missing if the days are not whole, or the year is not from 1 to 9999."""
    moved = seconds + days * SECONDS_A_DAY
    return moved if days % 1 == 0 and 0 <= moved <= _seconds(date.max) else nan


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


def _greatest(*numbers: float) -> float:
    return nan if any(map(isnan, numbers)) else max(numbers)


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


def _highest(*scored: tuple[float, T]) -> T:
    """What goes with the highest score. A tie goes to the earlier."""
    return max(scored, key=itemgetter(0))[1]


def _lowest(*scored: tuple[float, T]) -> T:
    """What goes with the lowest score. A tie goes to the earlier."""
    return min(scored, key=itemgetter(0))[1]


def _doubled(times: float) -> float:
    return float(2.0**times)
