"""Give a column of text its type: the one that rules declare, or else the one that all its rows suggest."""

from collections.abc import Callable

import polars as pl

from rulegen.errors import TableError
from rulegen.interpreter.cells import BLANK_MARKS
from rulegen.limits import MAX_INTEGER
from rulegen.model import Type
from rulegen.read_options import ReadOptions
from rulegen.tables.cells import Cells, held, is_text
from rulegen.tables.dates import MONTHS, WEEKDAYS, plain_dates, read_dates
from rulegen.tables.figures import UNIT, read_numbers
from rulegen.text import quoted

# A column's distinct texts as values, under each way of writing them, with null for a text that does not fit.
Readings = dict[str, pl.Series]

_WANTED = {Type.NUMBER: "a number", Type.DATE: "a date", Type.BOOLEAN: "true or false (or 1 or 0)"}
_STORED_AS: dict[Type, Callable[[pl.DataType], bool]] = {
    Type.NUMBER: lambda dtype: dtype.is_numeric(),
    Type.DATE: lambda dtype: dtype in (pl.Date, pl.Datetime),
    Type.BOOLEAN: lambda dtype: dtype == pl.Boolean,
}
_WAYS = {
    "point": "a decimal point",
    "comma": "a decimal comma",
    "dmy": "the day first",
    "mdy": "the month first",
}
_DOUBTS = {
    Type.NUMBER: "a decimal mark or a thousands mark. Say which with --decimal point or --decimal comma.",
    Type.DATE: "the day or the month first. Say which with --dates dmy or --dates mdy.",
}
# Whatever else has a digit, such as A12, is neither a number nor a date.
_MAY_BE_A_VALUE = rf"^\s*(?:\d|(?:[^\s\pL]|{UNIT}|(?i:{MONTHS}|{WEEKDAYS})).*\d)"
_TRUTH = r"^\s*(?i:true|false)\s*$"
# A column with no more distinct numbers than this may be a category such as 1, 2, 3, more.
_FEW_VALUES = 10


class Typist:
    """Types the columns of one table, and holds each to one way of writing through all its batches."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self._notes: set[str] = set()
        self._ways: dict[tuple[str, Type], str | None] = {}

    def note(self, text: str) -> None:
        self._notes.add(text)

    def notes(self, cells: Cells) -> tuple[str, ...]:
        return (*(cells.layout.notes if cells.layout else ()), *sorted(self._notes))

    def stored(self, cells: Cells, name: str) -> pl.Series:
        """A column without its padding, and with null for what the option `missing` names."""
        column = cells.series(name)
        if cells.layout and cells.layout.is_padded and column.dtype == pl.String:
            column = column.str.strip_chars()
        if not self.options.missing or not (is_text(column) or column.dtype.is_numeric()):
            return column
        marks, text = _bare(pl.Series(self.options.missing)), _bare(column.cast(pl.String))
        marked = text.is_in(marks.implode()) | _floats(text).is_in(_floats(marks).implode())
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
            if not self._way(name, kind) and text.str.contains(".", literal=True).any():
                self._ways[name, kind] = "point"
            return numbers
        if kind is Type.DATE and (dates := plain_dates(text)) is not None:
            return dates
        texts = _distinct(text)
        return self._values(cells, name, kind, text, texts, self._readings(texts, kind))

    def inferred(self, cells: Cells, name: str, as_labels: bool = False) -> pl.Series:
        """Numbers, booleans or dates if all the cells are, else text.

        Stray words are errors, unless the cells are labels. Those are numbers only if plainly so.
        """
        text = self.stored(cells, name)
        if cells.is_typed or text.dtype != pl.String or _is_plainly_words(text):
            return text
        if (numbers := self._plain_numbers(cells, name, text)) is not None:
            return text if numbers.max() is None or _is_code(text, numbers) else numbers
        if not as_labels and (dates := plain_dates(text)) is not None:
            return dates
        texts = _distinct(text)
        if texts.str.contains(_TRUTH).all():
            return self.declared(cells, name, Type.BOOLEAN)
        if as_labels or not texts.str.contains(_MAY_BE_A_VALUE).any() or _is_code(texts, _floats(texts)):
            return text
        for kind in (Type.NUMBER, Type.DATE):
            readings = self._readings(texts, kind)
            if _is_mostly(text, texts, _fitting(readings)):
                otherwise = f" If the column is a category, give --categorical {name!r}."
                return self._values(cells, name, kind, text, texts, readings, otherwise)
        return text

    def _way(self, name: str, kind: Type) -> str | None:
        return (self.options.dates if kind is Type.DATE else self.options.decimal) or self._ways.get(
            (name, kind)
        )

    def _plain_numbers(self, cells: Cells, name: str, text: pl.Series) -> pl.Series | None:
        """The quick way, for a column of nothing but blanks and numbers as a program writes them."""
        for part in (text.head(10), text):  # most columns of words show it at once
            numbers = _floats(part)
            if numbers.null_count() > part.null_count() and len(_distinct(part.filter(numbers.is_null()))):
                numbers = _floats(part.str.strip_chars())
                if len(_distinct(part.filter(numbers.is_null()))):
                    return None
        mark = self._way(name, Type.NUMBER) or _usual_mark(cells, ".")
        return numbers if mark == "point" or not text.str.contains(".", literal=True).any() else None

    def _readings(self, texts: pl.Series, kind: Type) -> Readings:
        bare = texts.str.strip_chars()
        if kind is Type.BOOLEAN:
            words = bare.str.to_lowercase().str.replace(r"^([01])\.0*$", "$1")
            truths = {"true": True, "false": False, "1": True, "0": False}
            return {"": words.replace_strict(truths, default=None, return_dtype=pl.Boolean)}
        return read_numbers(bare) if kind is Type.NUMBER else read_dates(bare, self.options.dates)

    def _values(
        self, cells: Cells, name: str, kind: Type, text: pl.Series, texts: pl.Series, readings: Readings,
        otherwise: str = "",
    ) -> pl.Series:  # fmt: skip
        """Every row's value, if each cell has one and only one."""

        def refuse(faulty: pl.Series, problem: str) -> None:
            if faulty.any():
                cell = texts.filter(faulty)[0]
                row = cells.rows[(text == cell).arg_true()[0]]
                raise TableError(
                    f"{cells.name}, row {row}, column {name!r}: {cell!r:.80} {problem}{otherwise}"
                )

        if (words := ~_fitting(readings)).any():
            refuse(words, _word_problem(texts.filter(words).to_list(), kind))
        ranked = sorted(readings, key=lambda way: readings[way].null_count())
        best, worst, way = readings[ranked[0]], readings[ranked[-1]], self._way(name, kind)
        if way is None and best.null_count() < worst.null_count():
            way = ranked[0]
        elif way is None and (twofold := best != worst).any():
            mark = "," if texts.filter(twofold).str.contains(",", literal=True).any() else "."
            if kind is Type.DATE or not (way := _usual_mark(cells, mark)):
                refuse(twofold, f"is unclear: nothing shows whether it has {_DOUBTS[kind]}")
        values = readings.get(way or "", best)
        written = f"with {_WAYS[way]}" if way in _WAYS else "written like the others"
        refuse(
            values.is_null(), f"is not {_WANTED[kind]} {written}. A column must keep to one way of writing."
        )
        if kind is Type.NUMBER and (units := texts.str.extract(UNIT, 0)).count():
            unit = units.drop_nulls()[0]
            odd = units != unit
            if unit == "%":  # beside 12%, 0.5 may well mean 50%
                odd |= units.is_null() & values.is_between(0, 1, closed="none")
                self.note(f"Read column {name!r} in per cent: 12% is 12.")
            refuse(odd, f"is not in {unit}, as other cells are. A column must have one unit.")
        self._ways[name, kind] = way
        return text.replace_strict(texts, values, default=None, return_dtype=values.dtype)


def _floats(text: pl.Series) -> pl.Series:
    return text.cast(pl.Float64, strict=False)


def _bare(text: pl.Series) -> pl.Series:
    return text.str.strip_chars().str.to_lowercase()


def _distinct(text: pl.Series) -> pl.Series:
    """The distinct cells that are no mark of a blank, in their order."""
    texts = text.unique(maintain_order=True)
    return texts.filter(~_bare(texts).is_in(list(BLANK_MARKS)))


def _is_plainly_words(text: pl.Series) -> bool:
    """Spares a long column the search of every cell: with so many words, it can only be text."""
    if len(text) < 100_000:
        return False
    sample = text.sample(1000, with_replacement=True, seed=0)
    words = _distinct(sample.filter(~sample.str.contains(rf"(?i)\d|inf|{_TRUTH}")))
    return sample.is_in(words.implode()).sum() > 750


def _fitting(readings: Readings) -> pl.Series:
    """A mask of the texts that are a value in some way of writing."""
    first, *others = (values.is_not_null() for values in readings.values())
    return first | others[0] if others else first


def _usual_mark(cells: Cells, mark: str) -> str | None:
    """The decimal mark for a column that has only the likes of 1,234 or of 1.234, going by the rest."""
    shown, separator = (cells.layout.decimal, cells.layout.separator) if cells.layout else (None, ",")
    if mark == "," or separator == ";":  # the separator of those who write 1.234,5
        return shown
    return "point" if separator == "," else shown or "point"


def _is_code(text: pl.Series, numbers: pl.Series) -> bool:
    """Whether digits would be lost to a number: a leading zero, or more than a float holds."""
    if _has_fractions(numbers.head(1000)):  # spares most measurements the search
        return False
    if str(text.min()) < "1" and text.filter(text < "1").unique().str.contains(r"^\s*0[0-9]+\s*$").any():
        return not _has_fractions(numbers)
    return (numbers >= MAX_INTEGER).any() and text.str.contains(r"^\s*[0-9]*\s*$").all()


def _has_fractions(numbers: pl.Series) -> bool:
    return (numbers.floor() < numbers).any()


def _is_mostly(text: pl.Series, texts: pl.Series, fitting: pl.Series) -> bool:
    """Whether any texts that do not fit are a few slips among values, and not those of a category."""
    if fitting.all() or not fitting.any():
        return fitting.all()
    words, values = texts.filter(~fitting), texts.filter(fitting)
    word_rows, value_rows = (int(text.is_in(each.implode()).sum()) for each in (words, values))
    if len(values) > _FEW_VALUES:
        return word_rows * 9 <= value_rows or (len(words) <= 3 and word_rows < value_rows)
    if word_rows == 1:
        return value_rows > 1
    return word_rows * 4 <= value_rows and not words.str.contains(r"\d").all()  # 3+ is a value


def _word_problem(words: list[str], kind: Type) -> str:
    if kind is Type.DATE and len(words[0].partition(".")[0]) == 5 and words[0][:5].isdigit():
        return "is not a date. If it is a spreadsheet's number for one, format the column as dates."
    others = f", nor is {quoted(words[1:], 'or', most=4)}" if words[1:] else ""
    return f"is not {_WANTED[kind]}{others}. If it is a blank, give --missing {words[0].strip()!r:.80}."
