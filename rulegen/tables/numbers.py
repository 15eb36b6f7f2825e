"""Parse formatted numbers: either decimal mark, thousands separators, and currency or per-cent signs."""

import re
from collections.abc import Iterable

import polars as pl

UNIT = r"[%\p{Sc}]|\b(?:[A-Z]{1,2}\$|USD|EUR|GBP|CHF|kr\b\.?|zł|Kč)"
_MARKS = {"point": ".", "comma": ","}
DAY_OR_TIME = r"(0?[1-9]|[12]\d|3[01])\.(0?[1-9]|1[0-2])\.?|([01]?\d|2[0-3])\.[0-5]\d"
_NUMERIC = re.compile(r"[^\w]*\d[\d\W]*(?:[eE][+-]?\d+)?")


def _pattern(decimal: str, thousands: str) -> str:
    # Groups of two before the last three are the Indian digit grouping.
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
    return rf"^[+-]?(?:(?:[0-9]+|{grouped})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?$"


_PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}


def parse_numbers(texts: pl.Series) -> dict[str, pl.Series]:
    """The texts as numbers under each decimal mark, with null where a text does not fit it."""
    bare = (
        texts.str.replace(r"\p{No}", "?")  # or 10² would be normalised to 102
        .str.normalize("NFKC")
        .str.replace(rf"\s*(?:{UNIT})\s*", "")
        .str.replace("−", "-", literal=True)
        .str.replace(r"^\((.*)\)$", "-$1")  # an accountant's negative
    )
    infinite = bare.str.contains(r"(?i)^[+-]?inf(?:inity)?$")
    readings = {}
    for convention, mark in _MARKS.items():
        fitting = bare.set(~(bare.str.contains(_PATTERNS[convention]) | infinite), None)
        digits = fitting.str.replace_all(f"[ '’{',.'.replace(mark, '')}]", "")
        readings[convention] = digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return readings


def looks_numeric(cell: str) -> bool:
    """Whether a cell has digits and no word, as numbers and most dates do."""
    return _NUMERIC.fullmatch(cell.strip()) is not None


def detect_decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The decimal mark, if some of these cells can be read only with it, and none only with the other."""
    marked = {cell.strip(" %$€£") for cell in cells if "," in cell or "." in cell}
    if separator != ",":  # where decimal commas are usual, 31.12 may be a day and 09.30 a time
        marked = {cell for cell in marked if not re.fullmatch(DAY_OR_TIME, cell)}
    fits = [[way for way, form in _PATTERNS.items() if re.match(form, cell)] for cell in marked]
    shown = {ways[0] for ways in fits if len(ways) == 1}
    return shown.pop() if len(shown) == 1 else None
