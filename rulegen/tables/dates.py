"""Parse dates in their usual formats. A timestamp counts as its written date."""

import polars as pl

MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
WEEKDAYS = "mon|tue|wed|thu|fri|sat|sun"
_ISO = r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}(?:[T ][0-9]{2}:[0-9:.]+Z?(?:[+-][0-9:]+)?)?$"
_TIME = (
    r"(?i)(?:T|,?\s+)[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?"
    r"\s*(?:[ap]m)?\s*(?:Z|UTC|GMT)?(?:[+-][0-9:]+)?$"
)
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


def parse_iso_dates(text: pl.Series) -> pl.Series | None:
    """The fast path, for a column of nothing but nulls and ISO dates or timestamps."""
    if not all(part.str.contains(_ISO).all() for part in (text.head(10), text)):
        return None
    dates = text.str.head(10).str.to_date("%Y-%m-%d", strict=False)
    return dates if dates.null_count() == text.null_count() else None


def parse_dates(texts: pl.Series, order: str | None) -> dict[str, pl.Series]:
    """The texts as dates in the given order, or else in each usual order. What does not fit is null."""
    days = texts.str.replace(_TIME, "")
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
