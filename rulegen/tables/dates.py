"""Parse dates, timestamps and times of day in their usual formats, as written whatever the time zone."""

import polars as pl

MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
WEEKDAYS = "mon|tue|wed|thu|fri|sat|sun"
_ZONE = r"\s*(?:Z|UTC|[A-Z]{2,3}T)?\s*(?:[+-][0-9]{1,2}(?::?[0-9]{2})?)?$"
_ISO_CLOCK = r"(?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?"
_ISO = rf"^[12][0-9]{{3}}-[0-9]{{2}}-[0-9]{{2}}(?:[T ]{_ISO_CLOCK}Z?(?:[+-][0-9:]+)?)?$"
_CLOCK = (
    r"(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2})(?:[.,][0-9]+)?)?"
    r"\s*(?:(?<half>[AaPp])\.?[Mm]\.?)?"
)
_BEFORE_TIME = r"[Tt:]|,?\s+"
_TIME_AFTER_DATE = rf"(?:{_BEFORE_TIME}){_CLOCK}{_ZONE}"
TIME_ALONE = rf"^\s*(?:{_CLOCK}{_ZONE}|[0-9]{{1,2}}\s*[AaPp]\.?[Mm]\.?\s*$)"
# In a shape, n is one or two digits, Y is four, y is two, and M is a word; any mark may separate them.
_PARTS = {"n": "[0-9]{1,2}", "Y": "[12][0-9]{3}", "y": "[0-9]{2}", "M": "[A-Za-z]{3,9}"}
_UNAMBIGUOUS = {
    "Ynn": "%Y %m %d",
    "YMn": "%Y %B %d",
    "nMY": "%d %B %Y",
    "nMy": "%d %B %y",
    "MnY": "%B %d %Y",
    "Mny": "%B %d %y",
}
_BY_ORDER = {
    "dmy": {"nnY": "%d %m %Y", "nny": "%d %m %y"},
    "mdy": {"nnY": "%m %d %Y", "nny": "%m %d %y"},
    "ymd": {"ynn": "%y %m %d"},
}
# Three numbers with one kind of mark between them, or a month's name. With points and a short year every
# part has two digits, so that a version such as 1.2.10 is no date.
_DATE = (
    r"^(?:[0-9]+/[0-9]+/[0-9]+|[0-9]+-[0-9]+-[0-9]+|(?:[0-9]{2}\.){2}[0-9]{2}|[0-9]{4}(?:\.[0-9]+){2}"
    rf"|(?:[0-9]+\. ?){{2}}[0-9]{{4}}|(?i:.*\b(?:{MONTHS}).*[0-9]))$"
)

# A month or a quarter stands for its first day. Sep-15 is a month, as a spreadsheet shows it.
_ABBREVIATED = {
    r"^((?:19|20)[0-9]{2})[-/M](0[1-9]|1[0-2])$": "$1-$2-01",
    r"^(0[1-9]|1[0-2])[-/]((?:19|20)[0-9]{2})$": "$2-$1-01",
    r"^([12][0-9]{3})[- ]([A-Za-z]{3,9})$": "$1 $2 1",
    r"^([A-Za-z]{3,9})(?:[-/ .,]*([12][0-9]{3})|-([0-9]{2}))$": "1 $1 $2$3",
    **{rf"^([12][0-9]{{3}})[- ]?Q{quarter}$": f"$1-{3 * quarter - 2}-1" for quarter in (1, 2, 3, 4)},
    r"^([0-9]{1,2})([A-Za-z]{3})([0-9]{2,4})$": "$1 $2 $3",  # SAS and Stata
}


def parse_iso_dates(text: pl.Series, with_time: bool = False) -> pl.Series | None:
    """The fast path, for a column of nothing but nulls and ISO dates, or ISO timestamps of one form."""
    if not all(part.str.contains(_ISO).all() for part in (text.head(10), text)):
        return None
    if with_time and (text.str.len_bytes() > 10).any():
        first = str(text.drop_nulls()[0])
        form = f"%Y-%m-%d{first[10:11]}%H:%M{':%S' if first[16:17] == ':' else ''}"
        moments = text.str.head(19).str.to_datetime(form, time_unit="ms", strict=False, cache=False)
    else:
        moments = text.str.head(10).str.to_date("%Y-%m-%d", strict=False)
    return moments if moments.null_count() == text.null_count() else None


def parse_dates(texts: pl.Series, order: str | None) -> dict[str, pl.Series]:
    """The texts as dates in the given order, or else in each usual order. What does not fit is null."""
    days = texts.str.replace(_TIME_AFTER_DATE, "")
    for pattern, full_date in _ABBREVIATED.items():
        days = days.str.replace(pattern, full_date)
    fitting = days.set(~days.str.contains(_DATE), None)
    distinct = fitting.drop_nulls().unique()
    parts = (
        distinct.str.replace(rf"(?i)^(?:{WEEKDAYS})[a-z]*[.,]*\s+", "")
        .str.replace(r"([0-9])(?:st|nd|rd|th)\b", "$1")
        .str.replace(r"(?i)\bsept\b", "Sep")
        .str.replace_all(r"[\s,./-]+", " ")
    )
    readings = {}
    for convention in [order] if order else ["dmy", "mdy"]:
        dates = pl.repeat(None, len(parts), dtype=pl.Date, eager=True)
        for shape, form in (_UNAMBIGUOUS | _BY_ORDER[convention]).items() if len(parts) else ():
            fits = parts.str.contains(f"^{' '.join(_PARTS[part] for part in shape)}$")
            found = parts.set(~fits, None).str.to_date(form, strict=False)
            if "y" in shape:  # 55 is likelier a birth in 1955 than a day in 2055
                found = found.dt.offset_by("-100y").zip_with(
                    (found.dt.year() >= 2050).fill_null(False), found
                )
            dates = dates.fill_null(found)
        readings[convention] = fitting.replace_strict(distinct, dates, default=None, return_dtype=pl.Date)
    return readings


def parse_datetimes(texts: pl.Series, order: str | None) -> dict[str, pl.Series]:
    """As `parse_dates`. A date alone is midnight."""
    seconds = _seconds(texts).scatter((~texts.str.contains(_TIME_AFTER_DATE)).arg_true(), 0)
    return {convention: _at(dates, seconds) for convention, dates in parse_dates(texts, order).items()}


def parse_times(texts: pl.Series) -> pl.Series:
    """Times of day, alone or in timestamps."""
    return (_seconds(texts.str.replace(r"^([0-9]{1,2})\s*([AaPp])", "$1:00 $2")) * 10**9).cast(pl.Time)


def _seconds(texts: pl.Series) -> pl.Series:
    """The seconds since midnight, or null if a text does not end in a valid time."""
    parts = texts.str.extract_groups(rf"(?:^|{_BEFORE_TIME}){_CLOCK}{_ZONE}").struct.unnest()
    hour, minute, second = (pl.col(name).cast(pl.Int64) for name in ("hour", "minute", "second"))
    is_pm = pl.col("half").str.to_lowercase() == "p"
    hour = pl.when(is_pm.is_null()).then(hour).when(hour <= 12).then(hour % 12 + 12 * is_pm)
    is_valid = (hour < 24) & (minute < 60) & (second.fill_null(0) < 60)
    return parts.select(pl.when(is_valid).then(hour * 3600 + minute * 60 + second.fill_null(0))).to_series()


def _at(dates: pl.Series, seconds: pl.Series) -> pl.Series:
    return ((dates.cast(pl.Int64) * 86_400 + seconds) * 1000).cast(pl.Datetime("ms"))


def dates_if_midnight(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Datetime and (column == column.dt.truncate("1d")).all():
        return column.dt.date()
    return column
