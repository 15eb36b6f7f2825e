"""Parse a column of text as numbers, dates or booleans, or name the cell that cannot be parsed."""

from collections.abc import Callable

import polars as pl

from rulegen.errors import TableError
from rulegen.interpreter.cells import BLANK_MARKS
from rulegen.model import Type
from rulegen.read_options import ReadOptions
from rulegen.tables.dates import parse_dates, parse_iso_dates
from rulegen.tables.numbers import UNIT, parse_numbers
from rulegen.tables.raw import Cells, describe_values, is_text
from rulegen.text import quoted

# A column's distinct texts as values, under each convention, with null for a text that does not fit.
Candidates = dict[str, pl.Series]

_WANTED = {Type.NUMBER: "a number", Type.DATE: "a date", Type.BOOLEAN: "true or false (or 1 or 0)"}
_STORED_AS: dict[Type, Callable[[pl.DataType], bool]] = {
    Type.NUMBER: lambda dtype: dtype.is_numeric(),
    Type.DATE: lambda dtype: dtype in (pl.Date, pl.Datetime),
    Type.BOOLEAN: lambda dtype: dtype == pl.Boolean,
}
_CONVENTIONS = {
    "point": "a decimal point",
    "comma": "a decimal comma",
    "dmy": "the day first",
    "mdy": "the month first",
}
_AMBIGUITIES = {
    Type.NUMBER: "a decimal mark or a thousands mark. Say which with --decimal point or --decimal comma.",
    Type.DATE: "the day or the month first. Say which with --dates dmy or --dates mdy.",
}


class ColumnParser:
    """Parses the columns of one table, and holds each to one format through all its batches."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self._notes: set[str] = set()
        self._conventions: dict[tuple[str, Type], str | None] = {}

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
        marks, text = _folded(pl.Series(self.options.missing)), _folded(column.cast(pl.String))
        marked = text.is_in(marks.implode()) | to_floats(text).is_in(to_floats(marks).implode())
        return column.set(marked.fill_null(False), None)

    def text(self, cells: Cells, name: str) -> pl.Series:
        column = self.stored(cells, name)
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object):
            raise TableError(
                f"{cells.name}: column {name!r} holds {describe_values(column)}, which rules cannot test."
            )
        return column.cast(pl.String)

    def declared(self, cells: Cells, name: str, kind: Type) -> pl.Series:
        """A column as numbers, dates or booleans. Any other cell is an error."""
        if _STORED_AS[kind](cells.series(name).dtype):
            return self.stored(cells, name)
        text = self.text(cells, name)
        if kind is Type.NUMBER and (numbers := self.plain_numbers(cells, name, text)) is not None:
            if not self._convention(name, kind) and text.str.contains(".", literal=True).any():
                self._conventions[name, kind] = "point"
            return numbers
        if kind is Type.DATE and (dates := parse_iso_dates(text)) is not None:
            return dates
        texts = distinct_cells(text)
        return self.resolve(cells, name, kind, text, texts, self.candidates(texts, kind))

    def _convention(self, name: str, kind: Type) -> str | None:
        return (self.options.dates if kind is Type.DATE else self.options.decimal) or self._conventions.get(
            (name, kind)
        )

    def plain_numbers(self, cells: Cells, name: str, text: pl.Series) -> pl.Series | None:
        """The fast path, for a column of nothing but blanks and numbers as a program writes them."""
        for part in (text.head(10), text):  # most columns of words show it at once
            numbers = to_floats(part)
            if numbers.null_count() > part.null_count() and len(
                distinct_cells(part.filter(numbers.is_null()))
            ):
                numbers = to_floats(part.str.strip_chars())
                if len(distinct_cells(part.filter(numbers.is_null()))):
                    return None
        mark = self._convention(name, Type.NUMBER) or _default_decimal_mark(cells, ".")
        return numbers if mark == "point" or not text.str.contains(".", literal=True).any() else None

    def candidates(self, texts: pl.Series, kind: Type) -> Candidates:
        bare = texts.str.strip_chars()
        if kind is Type.BOOLEAN:
            words = bare.str.to_lowercase().str.replace(r"^([01])\.0*$", "$1")
            truths = {"true": True, "false": False, "1": True, "0": False}
            return {"": words.replace_strict(truths, default=None, return_dtype=pl.Boolean)}
        return parse_numbers(bare) if kind is Type.NUMBER else parse_dates(bare, self.options.dates)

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
                    f"{cells.name}, row {row}, column {name!r}: {cell!r:.80} {problem}{otherwise}"
                )

        if (words := ~parsable(parsed)).any():
            refuse(words, _word_problem(texts.filter(words).to_list(), kind))
        ranked = sorted(parsed, key=lambda convention: parsed[convention].null_count())
        best, worst, convention = parsed[ranked[0]], parsed[ranked[-1]], self._convention(name, kind)
        if convention is None and best.null_count() < worst.null_count():
            convention = ranked[0]
        elif convention is None and (ambiguous := best != worst).any():
            mark = "," if texts.filter(ambiguous).str.contains(",", literal=True).any() else "."
            if kind is Type.DATE or not (convention := _default_decimal_mark(cells, mark)):
                refuse(ambiguous, f"is ambiguous: nothing shows whether it has {_AMBIGUITIES[kind]}")
        values = parsed.get(convention or "", best)
        written = (
            f"with {_CONVENTIONS[convention]}" if convention in _CONVENTIONS else "written like the others"
        )
        refuse(values.is_null(), f"is not {_WANTED[kind]} {written}. A column must keep to one format.")
        if kind is Type.NUMBER and (units := texts.str.extract(UNIT, 0)).count():
            unit = units.drop_nulls()[0]
            odd = units != unit
            if unit == "%":  # beside 12%, 0.5 may well mean 50%
                odd |= units.is_null() & values.is_between(0, 1, closed="none")
                self.note(f"Read column {name!r} in per cent: 12% is 12.")
            refuse(odd, f"is not in {unit}, as other cells are. A column must have one unit.")
        self._conventions[name, kind] = convention
        return text.replace_strict(texts, values, default=None, return_dtype=values.dtype)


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
    if kind is Type.DATE and len(words[0].partition(".")[0]) == 5 and words[0][:5].isdigit():
        return "is not a date. If it is a spreadsheet's number for one, format the column as dates."
    others = f", nor is {quoted(words[1:], 'or', most=4)}" if words[1:] else ""
    return f"is not {_WANTED[kind]}{others}. If it is a blank, give --missing {words[0].strip()!r:.80}."
