"""Values other than text as numbers: booleans as 0 and 1, dates in days, and times in seconds."""

from datetime import date, datetime, time, timedelta

from rulegen.model import Type, Value

SECONDS_A_DAY = 86_400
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
