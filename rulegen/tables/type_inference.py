"""Infer the type of a column of text from all its cells."""

import polars as pl

from rulegen.interpreter.cells import BOOLEAN_WORDS
from rulegen.limits import MAX_INTEGER
from rulegen.model import Type
from rulegen.tables.dates import MONTHS, TIME_ALONE, WEEKDAYS, parse_iso_dates, parse_times
from rulegen.tables.numbers import DAY_OR_TIME, UNIT
from rulegen.tables.parsing import ColumnParser, distinct_cells, parsable, to_floats
from rulegen.tables.raw import Cells
from rulegen.text import shell_quoted

# Whatever else has a digit, such as A12, is neither a number nor a date.
_MAY_BE_A_VALUE = rf"^\s*(?:\d|(?:[^\s\pL]|{UNIT}|(?i:{MONTHS}|{WEEKDAYS})).*\d)"
_BOOLEAN = rf"^\s*(?i:{'|'.join(BOOLEAN_WORDS)})\s*$"
# A column with no more distinct numbers than this may be a category such as 1, 2, 3, more.
_FEW_VALUES = 10


def infer_column(parser: ColumnParser, cells: Cells, name: str, as_labels: bool = False) -> pl.Series:
    """Numbers, booleans, timestamps or times if all the cells are, else text.

    Stray words are errors, unless the cells are labels. Labels are numbers only if unformatted.
    """
    if name in cells.numbers and not (cells.numbers[name] >= MAX_INTEGER).any():
        return parser.declared(cells, name, Type.NUMBER)
    text = parser.stored(cells, name)
    if cells.is_typed or text.dtype != pl.String or _is_clearly_text(text):
        return text
    if (numbers := parser.plain_numbers(cells, name, text)) is not None:
        if not numbers.head(10).is_finite().any() and numbers.max() is None:
            return text
        return _as_codes(parser, name, text, as_labels) if _is_code(text, numbers) else numbers
    if not as_labels and (dates := parse_iso_dates(text, with_time=True)) is not None:
        return dates
    texts = distinct_cells(text)
    if texts.str.contains(_BOOLEAN).all():
        return parser.declared(cells, name, Type.BOOLEAN)
    if as_labels or not texts.str.contains(_MAY_BE_A_VALUE).any() or _are_year_ranges(texts):
        return text
    if parser.options.decimal == "comma" and texts.str.contains(f"^(?:{DAY_OR_TIME})$").all():
        return text
    if _is_code(texts, to_floats(texts)):
        return _as_codes(parser, name, text, as_labels)
    for kind in (Type.NUMBER, _temporal_type(texts)):
        parsed = parser.candidates(texts, kind)
        if _mostly_parses(text, texts, parsable(parsed)):
            otherwise = f" If the column is a category, give --categorical {shell_quoted(name)}."
            return parser.resolve(cells, name, kind, text, texts, parsed, otherwise)
    return text


def _temporal_type(texts: pl.Series) -> Type:
    """The type to try. With a cell such as 24:00 or 45:10, the times are no times of day."""
    timed = texts.filter(texts.str.contains(f"[0-9]:[0-9]|{TIME_ALONE}"))
    if not len(timed) or parse_times(timed.str.strip_chars()).has_nulls():
        return Type.DATE
    return Type.TIME if timed.str.contains(TIME_ALONE).all() else Type.DATETIME


def _as_codes(parser: ColumnParser, name: str, text: pl.Series, is_label: bool) -> pl.Series:
    if not is_label and to_floats(first := text.drop_nulls().head(1000)).count() > len(first) / 2:
        parser.note(
            f"Read column {name!r} as codes, since as numbers they would lose a leading zero or a digit. "
            f"If they are amounts, give --numeric {shell_quoted(name)}."
        )
    return text


def _are_year_ranges(texts: pl.Series) -> bool:
    """Whether the texts are seasons such as 2011-12 and 2012-13, and so not months."""
    if not texts.str.contains(r"^[0-9]{4}[-/][0-9]{2}$").all():
        return False
    return ((texts.str.head(4).cast(int) + 1) % 100 == texts.str.tail(2).cast(int)).all()


def _is_clearly_text(text: pl.Series) -> bool:
    """Whether a long column's sample has so many words, or codes like A12, that the rest need no search."""
    if len(text) < 100_000:
        return False
    sample = text.sample(1000, with_replacement=True, seed=0)
    words = distinct_cells(sample.filter(~sample.str.contains(f"{_MAY_BE_A_VALUE}|(?i:inf)|{_BOOLEAN}")))
    return sample.is_in(words.implode()).sum() > 750


def _is_code(text: pl.Series, numbers: pl.Series) -> bool:
    """Whether digits would be lost to a number: a leading zero, or more than a float holds."""
    if numbers.dtype.is_float() and _has_fractions(numbers.head(1000)):  # most measurements stop here
        return False
    padded = (text < "1") & (numbers >= 1)
    if padded.any() and text.filter(padded).unique().str.contains(r"^\s*0[0-9]+\s*$").any():
        return not _has_fractions(numbers)
    return (numbers >= MAX_INTEGER).any() and text.str.contains(r"^\s*[0-9]*\s*$").all()


def _has_fractions(numbers: pl.Series) -> bool:
    return (numbers.floor() < numbers).any()


def _mostly_parses(text: pl.Series, texts: pl.Series, fitting: pl.Series) -> bool:
    """Whether any texts that do not fit are a few typos among values, and not levels of a category."""
    if fitting.all() or not fitting.any():
        return fitting.all()
    words, values = texts.filter(~fitting), texts.filter(fitting)
    word_rows, value_rows = (int(text.is_in(each.implode()).sum()) for each in (words, values))
    if len(values) > _FEW_VALUES:
        return word_rows * 9 <= value_rows or (len(words) <= 3 and word_rows < value_rows)
    if word_rows == 1:
        return value_rows > 1
    return word_rows * 4 <= value_rows and not words.str.contains(r"\d").all()  # 3+ is a value
