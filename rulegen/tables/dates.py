"""Read dates in their usual spellings. A timestamp counts as its written date."""

import polars as pl

_TIME = (
    r"(?i)(?:T|,?\s+)[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?"
    r"\s*(?:[ap]m)?\s*(?:Z|UTC|GMT)?(?:[+-][0-9:]+)?$"
)
# In a shape, n is one or two digits, Y is four, y is two, and M is a word; anything may part them.
_PARTS = {"n": "[0-9]{1,2}", "Y": "[12][0-9]{3}", "y": "[0-9]{2}", "M": "[A-Za-z]{3,9}"}
_CLEAR = {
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
    r"|(?:[0-9]+\. ?){2}[0-9]{4}|(?i:.*\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*[0-9]))$"
)


def read_dates(texts: pl.Series, order: str | None) -> dict[str, pl.Series]:
    """The texts as dates in this order, or else in each usual one, with null where a text does not fit."""
    days = texts.str.replace(_TIME, "")
    fitting = days.set(~days.str.contains(_DATE), None)
    distinct = fitting.drop_nulls().unique()
    parts = (
        distinct.str.replace(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]*\s+", "")
        .str.replace(r"([0-9])(?:st|nd|rd|th)\b", "$1")
        .str.replace(r"(?i)\bsept\b", "Sep")
        .str.replace_all(r"[\s,./-]+", " ")
    )
    readings = {}
    for convention in [order] if order else ["dmy", "mdy"]:
        dates = pl.repeat(None, len(parts), dtype=pl.Date, eager=True)
        for shape, form in (_CLEAR | _BY_ORDER[convention]).items() if len(parts) else ():
            fits = parts.str.contains(f"^{' '.join(_PARTS[part] for part in shape)}$")
            dates = dates.fill_null(parts.set(~fits, None).str.to_date(form, strict=False))
        readings[convention] = fitting.replace_strict(distinct, dates, default=None, return_dtype=pl.Date)
    return readings
