"""Give a column of text its type: the one that rules declare, or else the one that all its rows suggest."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from rulegen.errors import TableError
from rulegen.interpreter.cells import BLANK_MARKS
from rulegen.limits import MAX_INTEGER
from rulegen.model import Type
from rulegen.tables.cells import Cells
from rulegen.tables.dates import MONTHS, WEEKDAYS, plain_dates, read_dates
from rulegen.tables.figures import UNIT, read_numbers, units_of
from rulegen.tables.options import ReadOptions
from rulegen.text import quoted

_WANTED = {Type.NUMBER: "a number", Type.DATE: "a date", Type.BOOLEAN: "true or false (or 1 or 0)"}
_STORED_AS: dict[Type, Callable[[pl.DataType], bool]] = {
    Type.NUMBER: lambda dtype: dtype.is_numeric(),
    Type.DATE: lambda dtype: isinstance(dtype, pl.Date | pl.Datetime),
    Type.BOOLEAN: lambda dtype: dtype == pl.Boolean,
}
_CONVENTIONS = {
    "point": "with a decimal point",
    "comma": "with a decimal comma",
    "dmy": "with the day first",
    "mdy": "with the month first",
}
_DOUBTS = {
    Type.NUMBER: "has a decimal mark or a thousands mark. Say which with --decimal point or --decimal comma.",
    Type.DATE: "has the day or the month first. Say which with --dates dmy or --dates mdy.",
}
# Whatever else has a digit, such as A12, is neither a number nor a date.
_MAY_BE_A_VALUE = rf"^\s*(?:\d|(?:[^\s\pL]|{UNIT}|(?i:{MONTHS}|{WEEKDAYS})).*\d)"
# A column with no more distinct numbers than this may be a category such as 1, 2, 3, more.
_FEW_VALUES = 10


@dataclass(frozen=True)
class _Reading:
    """A column's distinct `texts` as `values` of one kind, with null for the `words` that are not."""

    kind: Type
    texts: pl.Series
    values: pl.Series
    convention: str | None = None  # None while the cells read the same under any
    doubtful: str | None = None  # a text that reads two ways, with nothing to decide between them
    contrary: str | None = None  # a word that reads only under another convention

    @property
    def words(self) -> pl.Series:
        return self.texts.filter(self.values.is_null())


class Typist:
    """Types the columns of one table, and holds each to one convention through all its batches."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self._notes: dict[str, None] = {}
        self._conventions: dict[tuple[str, Type], str] = {}

    def note(self, text: str) -> None:
        self._notes[text] = None

    def notes(self, cells: Cells) -> tuple[str, ...]:
        return (*(cells.layout.notes if cells.layout else ()), *self._notes)

    def stored(self, cells: Cells, name: str) -> pl.Series:
        """A column without its padding, and with null for what the option `missing` names."""
        column = cells.series(name)
        if cells.layout and cells.layout.is_padded and column.dtype == pl.String:
            column = column.str.strip_chars()
        if not self.options.missing or not (is_text(column) or column.dtype.is_numeric()):
            return column
        marks = pl.Series(self.options.missing).str.strip_chars().str.to_lowercase()
        text = column.cast(pl.String).str.strip_chars().str.to_lowercase()
        numbers = marks.cast(pl.Float64, strict=False).drop_nulls().to_list()
        marked = text.is_in(marks.to_list()) | text.cast(pl.Float64, strict=False).is_in(numbers)
        return column.set(marked.fill_null(False), None)

    def text(self, cells: Cells, name: str) -> pl.Series:
        column = self.stored(cells, name)
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object):
            raise TableError(f"{cells.name}: column {name!r} holds {held(column)}, which rules cannot test.")
        return column.cast(pl.String)

    def declared(self, cells: Cells, name: str, kind: Type) -> pl.Series:
        """A column as numbers, dates or booleans. A cell that is none is an error."""
        if _STORED_AS[kind](cells.series(name).dtype):
            return self.stored(cells, name)
        text = self.text(cells, name)
        if kind is Type.NUMBER and (numbers := self._plain_numbers(cells, name, text)) is not None:
            if not self._settled(name, kind) and _has_fractions(numbers):
                self._conventions[name, kind] = "point"
            return numbers
        if kind is Type.DATE and (dates := plain_dates(text)) is not None:
            return dates
        return self._accept(cells, name, text, self._read(cells, name, _distinct(text), kind))

    def inferred(self, cells: Cells, name: str, as_labels: bool = False) -> pl.Series:
        """Numbers, booleans or dates if all the cells are, else text.

        Stray words are errors, unless the cells are labels. Those are numbers only if plainly so.
        """
        text = self.stored(cells, name)
        if cells.is_typed or text.dtype != pl.String:
            return text
        numbers = self._plain_numbers(cells, name, text)
        if numbers is not None:
            return text if numbers.max() is None or _is_code(text, numbers) else numbers
        if not as_labels and (dates := plain_dates(text)) is not None:
            return dates
        texts = _distinct(text)
        if texts.str.contains(r"(?i)^\s*(true|false)\s*$").all():
            return self.declared(cells, name, Type.BOOLEAN)
        if (
            as_labels
            or not texts.str.contains(_MAY_BE_A_VALUE).any()
            or _is_code(texts, texts.cast(pl.Float64, strict=False))
        ):
            return text
        for kind in (Type.NUMBER, Type.DATE):
            reading = self._read(cells, name, texts, kind)
            if not reading.values.null_count() or _has_strays(text, reading):
                otherwise = f" If the column is a category, give --categorical {name!r}."
                return self._accept(cells, name, text, reading, otherwise)
        return text

    def _plain_numbers(self, cells: Cells, name: str, text: pl.Series) -> pl.Series | None:
        """The quick way, for a column of nothing but blanks and numbers as a program writes them."""
        for part in (text.head(10), text):  # most columns of words show it at once
            numbers = part.cast(pl.Float64, strict=False)
            if numbers.null_count() > part.null_count():
                numbers = part.str.strip_chars().cast(pl.Float64, strict=False)
                if len(_distinct(part.filter(numbers.is_null()))):
                    return None
        mark = self._settled(name, Type.NUMBER) or _usual_mark(cells, ".")
        if mark != "point" and text.str.contains(".", literal=True).any():
            return None
        return numbers

    def _settled(self, name: str, kind: Type) -> str | None:
        given = self.options.dates if kind is Type.DATE else self.options.decimal
        return given or self._conventions.get((name, kind))

    def _read(self, cells: Cells, name: str, texts: pl.Series, kind: Type) -> _Reading:
        bare = texts.str.strip_chars()
        if kind is Type.BOOLEAN:
            words = bare.str.to_lowercase().str.replace(r"^([01])\.0*$", "$1")
            truths = {"true": True, "false": False, "1": True, "0": False}
            return _Reading(kind, texts, words.replace_strict(truths, default=None, return_dtype=pl.Boolean))
        readings = read_numbers(bare) if kind is Type.NUMBER else read_dates(bare, self.options.dates)
        ranked = sorted(readings, key=lambda convention: readings[convention].null_count())
        best, worst = readings[ranked[0]], readings[ranked[-1]]
        convention, doubtful = self._settled(name, kind), None
        if convention is None and best.null_count() < worst.null_count():
            convention = ranked[0]
        elif convention is None and len(twofold := texts.filter(best != worst)):
            mark = "," if twofold.str.contains(",", literal=True).any() else "."
            convention = _usual_mark(cells, mark) if kind is Type.NUMBER else None
            doubtful = None if convention else twofold[0]
        values = readings[convention or ranked[0]]
        contrary = texts.filter(values.is_null() & (best.is_not_null() | worst.is_not_null()))
        return _Reading(kind, texts, values, convention, doubtful, contrary[0] if len(contrary) else None)

    def _accept(
        self, cells: Cells, name: str, text: pl.Series, reading: _Reading, otherwise: str = ""
    ) -> pl.Series:
        """Every row's value, if each cell has one and only one."""
        if fault := _fault(reading):
            cell, problem = fault
            place = cells.place(name, (text == cell).arg_true()[0])
            raise TableError(f"{place}: {cell!r:.80} {problem}{otherwise}")
        if reading.convention:
            self._conventions[name, reading.kind] = reading.convention
        if reading.kind is Type.NUMBER and reading.texts.str.contains("%", literal=True).any():
            self.note(f"Read column {name!r} in per cent: 12% is 12.")
        values = reading.values
        return text.replace_strict(reading.texts, values, default=None, return_dtype=values.dtype)


def is_text(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum)


def held(column: pl.Series) -> str:
    """What a column holds, for a message."""
    if column.dtype == pl.Object:
        return "values of several types"
    return "fractions" if column.dtype.is_float() else f"values of type {column.dtype.base_type()}"


def _distinct(text: pl.Series) -> pl.Series:
    """The distinct cells that are no mark of a blank, in their order."""
    texts = text.unique(maintain_order=True)
    return texts.filter(~texts.str.strip_chars().str.to_lowercase().is_in(list(BLANK_MARKS)))


def _usual_mark(cells: Cells, mark: str) -> str | None:
    """The decimal mark for a column that has only the likes of 1,234 or of 1.234, going by the rest."""
    shown, separator = (cells.layout.decimal, cells.layout.separator) if cells.layout else (None, None)
    if mark == "," or separator == ";":  # the separator of those who write 1.234,5
        return shown
    return "point" if separator in (None, ",") else shown or "point"


def _is_code(text: pl.Series, numbers: pl.Series) -> bool:
    """Whether digits would be lost to a number: a leading zero, or more than a float holds."""
    if _has_fractions(numbers.head(1000)):  # spares most measurements the search
        return False
    if text.filter(text < "0:").str.contains(r"^\s*0[0-9]+\s*$").any():
        return not _has_fractions(numbers)
    return (numbers >= MAX_INTEGER).any() and text.str.contains(r"^\s*[0-9]*\s*$").all()


def _has_fractions(numbers: pl.Series) -> bool:
    return (numbers.floor() < numbers).any()


def _has_strays(text: pl.Series, reading: _Reading) -> bool:
    """Whether the words are a few slips in a column of values, and not values of a category."""
    if not reading.values.count():
        return False
    if reading.contrary is not None and reading.values.null_count() <= reading.values.count():
        return True
    words = reading.words
    word_rows = int(text.is_in(words.implode()).sum())
    value_rows = int(text.is_in(reading.texts.implode()).sum()) - word_rows
    if reading.values.count() > _FEW_VALUES:
        return word_rows * 9 <= value_rows or (len(words) <= 3 and word_rows < value_rows)
    if word_rows == 1:
        return value_rows > 1
    return word_rows * 4 <= value_rows and not words.str.contains(r"\d").all()  # 3+ is a value


def _fault(reading: _Reading) -> tuple[str, str] | None:
    """A cell that stands in the way, and what is wrong with it."""
    wanted, words = _WANTED[reading.kind], reading.words.to_list()
    if reading.contrary is not None:
        way = _CONVENTIONS.get(reading.convention or "", "written like the others")
        return reading.contrary, f"is not {wanted} {way}. A column must keep to one way of writing."
    if words and reading.kind is Type.DATE and re.fullmatch(r"[0-9]{5}(\.[0-9]*)?", words[0]):
        return words[0], "is not a date. If it is a spreadsheet's number for one, format the column as dates."
    if words:
        others = f", nor is {quoted(words[1:], 'or', most=4)}" if words[1:] else ""
        cure = f"If it is a blank, give --missing {words[0].strip()!r:.80}."
        return words[0], f"is not {wanted}{others}. {cure}"
    if reading.doubtful is not None:
        return reading.doubtful, f"is unclear: nothing shows whether it {_DOUBTS[reading.kind]}"
    return _odd_unit(reading) if reading.kind is Type.NUMBER else None


def _odd_unit(reading: _Reading) -> tuple[str, str] | None:
    units = units_of(reading.texts)
    if not units.count():
        return None
    unit = units.drop_nulls()[0]
    odd = units != unit
    if unit == "%":  # beside 12%, 0.5 may well mean 50%
        odd |= units.is_null() & reading.values.is_between(0, 1, closed="none")
    problem = f"is not in {unit}, as other cells are. A column must have one unit."
    return (reading.texts.filter(odd)[0], problem) if odd.any() else None
