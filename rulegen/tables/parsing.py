"""Parse a column of text as numbers, dates, times or booleans, or name the cell that cannot be parsed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain

import polars as pl

from rulegen.errors import TableError
from rulegen.interpreter.cells import BLANK_MARKS, BOOLEAN_WORDS
from rulegen.model import Type
from rulegen.read_options import ReadOptions
from rulegen.tables.dates import parse_dates, parse_datetimes, parse_iso_dates, parse_times
from rulegen.tables.facts import ColumnFacts
from rulegen.tables.numbers import UNIT, parse_numbers
from rulegen.tables.raw import Cells, describe_values, missing_hint
from rulegen.text import brief, nearest, quoted

# A column's distinct texts as values, under each convention, with null for a text that does not fit.
Candidates = dict[str, pl.Series]

_WANTED = {
    Type.NUMBER: "a number",
    Type.DATE: "a date",
    Type.DATETIME: "a date and time",
    Type.TIME: "a time of day",
    Type.BOOLEAN: "true or false (or 1 or 0)",
}
_STORED_AS: dict[Type, Callable[[pl.DataType], bool]] = {
    Type.NUMBER: lambda dtype: dtype.is_numeric(),
    Type.DATE: lambda dtype: dtype in (pl.Date, pl.Datetime),
    Type.DATETIME: lambda dtype: dtype in (pl.Date, pl.Datetime),
    Type.TIME: lambda dtype: dtype in (pl.Time, pl.Datetime, pl.Duration),
    Type.BOOLEAN: lambda dtype: dtype == pl.Boolean,
}
_NOT_TEXT = (pl.Binary, pl.Duration, pl.Object)
_CONVENTIONS = {
    "point": "a decimal point",
    "comma": "a decimal comma",
    "dmy": "the day first",
    "mdy": "the month first",
}
_UNCLEAR_MARK = "a decimal mark or a thousands mark. Say which with --decimal point or --decimal comma."
_UNCLEAR_ORDER = "the day or the month first. Say which with --dates dmy or --dates mdy."


class ColumnParser:
    """Parses the columns of one table, and holds each to one format through all its batches."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.facts: defaultdict[str, ColumnFacts] = defaultdict(lambda: ColumnFacts(exact=options.exact_text))
        self._notes: set[str] = set()
        self._conventions: dict[tuple[str, Type], str | None] = {}
        self._units: dict[str, str] = {}
        self._with_fractions: set[str] = set()  # columns that had a bare number between 0 and 1

    def note(self, text: str) -> None:
        self._notes.add(text)

    def notes(self, cells: Cells) -> tuple[str, ...]:
        return (*(cells.layout.notes if cells.layout else ()), *sorted(self._notes))

    def stored(self, cells: Cells, name: str) -> pl.Series:
        """A column without its padding, and with null for what the option `missing` names."""
        column, layout = cells.series(name), cells.layout
        if layout and name in layout.unsaved_formulas:
            raise TableError(
                f"{cells.name}, row {layout.unsaved_formulas[name]}, column {name!r}: the formula has no "
                "saved value. Open the workbook in a spreadsheet program, recalculate it and save it."
            )
        if layout and layout.is_padded and column.dtype == pl.String:
            column = column.str.strip_chars()
        if not self.options.missing:
            return column
        common, own = self._missing_marks(cells, name)
        self._record_missing(name, own)
        return self.without_marks(name, column, [*common, *own])

    def without_marks(self, name: str, column: pl.Series, marks: Sequence[str]) -> pl.Series:
        """The column with null for these marks, which match in any letter case, or as numbers."""
        if not marks or column.dtype.is_nested() or column.dtype in _NOT_TEXT:
            return column
        values, wanted = column.unique(maintain_order=True), _folded(pl.Series(marks))
        texts = _folded(values.cast(pl.String))
        marked = values.filter(
            texts.is_in(wanted.implode()) | to_floats(texts).is_in(to_floats(wanted).implode())
        )
        self._record_missing(name, marked.cast(pl.String).str.strip_chars())
        return column.set(column.is_in(marked.implode()).fill_null(False), None) if len(marked) else column

    def _record_missing(self, name: str, marks: Iterable[str]) -> None:
        self.facts[name].missing = tuple(dict.fromkeys([*self.facts[name].missing, *marks]))

    def _missing_marks(self, cells: Cells, name: str) -> tuple[list[str], list[str]]:
        """The marks for every column, and those for this one alone."""
        given = self.options.missing
        if isinstance(given, Mapping):
            return [], [mark for each, marks in given.items() if cells.find(each) == name for mark in marks]
        common, own = [], []
        for text in given:
            column, is_pair, mark = text.partition("=")
            if not (is_pair and nearest(column, cells.columns)):
                common.append(text)
            elif cells.find(column) == name:
                own.append(mark)
        return common, own

    def text(self, cells: Cells, name: str) -> pl.Series:
        column = self.stored(cells, name)
        if column.dtype.is_nested() or column.dtype in _NOT_TEXT:
            raise TableError(
                f"{cells.name}: column {name!r} holds {describe_values(column)}, which rules cannot test."
            )
        return column.cast(pl.String)

    def declared(self, cells: Cells, name: str, kind: Type, marks: Sequence[str] = ()) -> pl.Series:
        """A column as a type other than text. Any other cell is an error, unless it is among `marks`."""
        if (
            kind is Type.NUMBER
            and name in cells.numbers
            and not (self.options.missing or self._units.get(name) == "%")
        ):
            if cells.numbers[name].dtype.is_float():  # its first rows had a decimal point
                self._conventions[name, kind] = "point"
                self._look_for_fractions(name, cells.numbers[name])
            return cells.numbers[name]
        if _STORED_AS[kind](cells.series(name).dtype):
            return self.stored(cells, name)
        text = self.without_marks(name, self.text(cells, name), marks)
        may_be_plain = kind is Type.NUMBER and self._units.get(name) != "%"
        if may_be_plain and (numbers := self.plain_numbers(cells, name, text)) is not None:
            if numbers.dtype.is_integer():
                return numbers
            self._look_for_fractions(name, numbers)
            if not self._convention(name, kind) and text.str.contains(".", literal=True).any():
                self._conventions[name, kind] = "point"
            return numbers
        if (
            kind in (Type.DATE, Type.DATETIME)
            and (dates := parse_iso_dates(text, kind is Type.DATETIME)) is not None
        ):
            return dates
        texts = distinct_cells(text)
        return self.resolve(cells, name, kind, text, texts, self.candidates(texts, kind))

    def _look_for_fractions(self, name: str, numbers: pl.Series) -> None:
        parts = numbers.head(1000), numbers  # a column that has fractions nearly always shows one early
        if name not in self._with_fractions and any(_are_fractions(part).any() for part in parts):
            self._with_fractions.add(name)

    def _convention(self, name: str, kind: Type) -> str | None:
        given = self.options.dates if kind.is_temporal else self.options.decimal
        return given or self._conventions.get((name, kind))

    def plain_numbers(self, cells: Cells, name: str, text: pl.Series) -> pl.Series | None:
        """The fast path, for a column of nothing but blanks and numbers as a program writes them.

        They are integers if none has a decimal point, which spares the checks that fractions need.
        """
        if (numbers := _cast_all(text, pl.Int64)) is not None:
            return numbers
        if (numbers := _cast_all(text, pl.Float64)) is None:
            return None
        mark = self._convention(name, Type.NUMBER) or _default_decimal_mark(cells, ".")
        return numbers if mark == "point" or not text.str.contains(".", literal=True).any() else None

    def candidates(self, texts: pl.Series, kind: Type) -> Candidates:
        bare = texts.str.strip_chars()
        match kind:
            case Type.NUMBER:
                return parse_numbers(bare)
            case Type.DATE:
                return parse_dates(bare, self.options.dates)
            case Type.DATETIME:
                return parse_datetimes(bare, self.options.dates)
            case Type.TIME:
                return {"": parse_times(bare)}
        words = bare.str.to_lowercase().str.replace(r"^([01])\.0*$", "$1")
        truths = BOOLEAN_WORDS | {"1": True, "0": False}
        return {"": words.replace_strict(truths, default=None, return_dtype=pl.Boolean)}

    def resolve(
        self, cells: Cells, name: str, kind: Type, text: pl.Series, texts: pl.Series, parsed: Candidates,
        otherwise: str = "",
    ) -> pl.Series:  # fmt: skip
        """Choose the column's convention, and return every row's value. An ambiguous cell is an error."""

        def refuse(faulty: pl.Series, problem: str) -> None:
            if faulty.any():
                cell = texts.filter(faulty)[0]
                row = cells.rows[(text == cell).arg_true()[0]]
                raise TableError(
                    f"{cells.name}, row {row}, column {name!r}: {brief(cell)} {problem}{otherwise}"
                )

        if (words := ~parsable(parsed)).any():
            refuse(words, _word_problem(texts.filter(words).to_list(), kind))
        ranked = sorted(parsed, key=lambda convention: parsed[convention].null_count())
        best, worst, convention = parsed[ranked[0]], parsed[ranked[-1]], self._convention(name, kind)
        if convention is None and best.null_count() < worst.null_count():
            convention = ranked[0]
        elif convention is None and (ambiguous := best != worst).any():
            mark = "," if texts.filter(ambiguous).str.contains(",", literal=True).any() else "."
            if kind.is_temporal or not (convention := _default_decimal_mark(cells, mark)):
                unclear = _UNCLEAR_ORDER if kind.is_temporal else _UNCLEAR_MARK
                refuse(ambiguous, f"is ambiguous: nothing shows whether it has {unclear}")
        values = parsed.get(convention or "", best)
        written = (
            f"with {_CONVENTIONS[convention]}" if convention in _CONVENTIONS else "written like the others"
        )
        refuse(values.is_null(), f"is not {_WANTED[kind]} {written}. A column must keep to one format.")
        if kind is Type.NUMBER:
            odd = self._other_units(name, texts, values)
            refuse(odd, "is not in the unit of other cells. A column must have one unit.")
        self._conventions[name, kind] = convention
        if self.options.missing:  # -999 also stands for -999,0 and for -999%
            values = self.without_marks(name, values, [*chain(*self._missing_marks(cells, name))])
        return text.replace_strict(texts, values, default=None, return_dtype=values.dtype)

    def _other_units(self, name: str, texts: pl.Series, values: pl.Series) -> pl.Series:
        """A mask of the texts whose unit is not the column's. Beside 12%, a bare 0.5 may well mean 50%."""
        units = texts.str.extract(UNIT, 0)
        fractions, had_fractions = units.is_null() & _are_fractions(values), name in self._with_fractions
        if fractions.any():
            self._with_fractions.add(name)
        if units.count():
            self._units.setdefault(name, units.drop_nulls()[0])
        if self._units.get(name) != "%":
            return units != self._units.get(name, "")
        self.facts[name].percent = True
        return units.is_not_null() if had_fractions else (units != "%") | fractions


def _cast_all(text: pl.Series, dtype: type[pl.DataType]) -> pl.Series | None:
    """None if a cell is neither a number of this type nor a blank."""

    def has_others(part: pl.Series, numbers: pl.Series) -> bool:
        is_short = numbers.null_count() > part.null_count()
        return is_short and len(distinct_cells(part.filter(numbers.is_null()))) > 0

    for part in (text.head(100), text):  # most columns of another type show it at once
        numbers = part.cast(dtype, strict=False)
        if has_others(part, numbers) and has_others(
            part, numbers := part.str.strip_chars().cast(dtype, strict=False)
        ):
            return None
    return numbers


def _are_fractions(numbers: pl.Series) -> pl.Series:
    return (numbers > 0) & (numbers < 1)


def to_floats(text: pl.Series) -> pl.Series:
    return text.cast(pl.Float64, strict=False)


def _folded(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.to_lowercase()


def distinct_cells(text: pl.Series) -> pl.Series:
    """The distinct cells that do not mark a missing value, in their order."""
    texts = text.unique(maintain_order=True)
    return texts.filter(~_folded(texts).is_in(list(BLANK_MARKS)))


def parsable(parsed: Candidates) -> pl.Series:
    """A mask of the texts that are a value in some convention."""
    first, *others = (values.is_not_null() for values in parsed.values())
    return first | others[0] if others else first


def _default_decimal_mark(cells: Cells, mark: str) -> str | None:
    """The decimal mark for a column of values such as 1,234 or 1.234, judged from the other columns."""
    shown, separator = (cells.layout.decimal, cells.layout.separator) if cells.layout else (None, ",")
    if mark == "," or separator == ";":  # the separator of those who write 1.234,5
        return shown
    return "point" if separator == "," else shown or "point"


def _word_problem(words: list[str], kind: Type) -> str:
    if kind in (Type.DATE, Type.DATETIME) and len(words[0].partition(".")[0]) == 5 and words[0][:5].isdigit():
        return "is not a date. If it is a spreadsheet's number for one, format the column as dates."
    others = f", nor is {quoted(words[1:], 'or', most=4)}" if words[1:] else ""
    return f"is not {_WANTED[kind]}{others}.{missing_hint(words)}"
