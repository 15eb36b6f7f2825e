"""Read a column as the interpreter reads it, with NULL for whatever is missing.

A reading that serves only some checks may let a blank be anything that fails them, and is shorter for it.
"""

import math
from collections.abc import Sequence
from typing import assert_never

from rulegen.exporters.layout import Code, Group
from rulegen.exporters.lowering.nodes import Constant, NullCheck, OrderCheck, SetCheck
from rulegen.exporters.sql.clauses import laid_out
from rulegen.exporters.sql.steps import Steps
from rulegen.exporters.sql.stored import NUMBERS, Storage, StoredColumn
from rulegen.exporters.sql.syntax import Arm, Syntax, case, in_form, parenthesized, series
from rulegen.exporters.sql.text_inputs import ColumnReading, DirectCheck, TextColumn
from rulegen.interpreter.cells import BOOLEAN_WORDS
from rulegen.interpreter.inputs import cell_readers
from rulegen.model import COMPARISONS, Program, TextMatch, Type, Value


class SqlInput:
    """The column of one input. `qualifier` stands before its name, as in `t.`."""

    def __init__(
        self,
        program: Program,
        name: str,
        syntax: Syntax,
        steps: Steps,
        qualifier: str,
        stored: StoredColumn | None,
    ) -> None:
        self.program, self.syntax, self.steps, self.dialect = program, syntax, steps, syntax.dialect
        self.reader, self.declared = cell_readers(program)[name], program.inputs[name]
        self.stored = stored or StoredColumn(name)
        self.storage, self.column = self.stored.storage, qualifier + syntax.name(self.stored.name)
        self._readings: dict[object, ColumnReading] = {}

    def read(self, checks: Sequence[DirectCheck] | None = None) -> ColumnReading:
        """The reading for these checks or, with none, for any use."""
        key = None if checks is None else tuple(map(_comparison, checks))
        if key not in self._readings:
            self._readings[key] = self._read(checks)
        return self._readings[key]

    def _read(self, checks: Sequence[DirectCheck] | None) -> ColumnReading:
        kind, name, calendar = self.declared.type, self.declared.name, self.dialect.calendar
        match kind:
            case Type.TEXT | Type.CATEGORY:
                column = TextColumn(
                    self.program, self.reader, self.syntax, self.steps, self.column, self.stored
                )
                return column.read(checks)
            case Type.NUMBER | Type.INTEGER:
                code = self._number(checks)
            case Type.BOOLEAN if self.storage is Storage.BOOLEAN:
                code = self.column
            case Type.BOOLEAN:
                code = case([Arm(self._is(truth), self.syntax.value(truth)) for truth in (True, False)])
            case Type.DATE if self.storage is Storage.DATE and not calendar.to_days:
                code = self.column
            case Type.DATE | Type.DATETIME | Type.TIME:
                code = self.steps.through(getattr(calendar, kind), self.column, (name, "text"), Type.TEXT)
                if calendar.is_written and kind is not Type.TIME and not self._is_calendar:
                    code = case([Arm(in_form(calendar.is_written, self.column), code)])
            case _:
                assert_never(kind)
        return ColumnReading(self._without_marks(code))

    def shortcut(self, check: DirectCheck) -> Code | None:
        """A check in a shorter way than on the column's reading, if there is one."""
        if self.storage is not Storage.UNKNOWN or self.reader.marks or self.declared.percent:
            return None
        op, values = _comparison(check)
        if self.declared.type is Type.BOOLEAN and len(values) == 1:
            return parenthesized(self._is(values[0] == (op == "=")))
        if self.declared.type.as_operand is not Type.NUMBER or not self.dialect.loosely_typed or op == "!=":
            return None
        # SQLite puts text above all numbers, though it casts text that is no number to 0.
        if op in ("=", "<", "<=") and len(values) == 1 and _are_small(values):
            # A cast on either side makes SQLite compare '10' as a number.
            return Group(self.column, f" {op} ", self.syntax.to_float(self.syntax.value(values[0])))
        if not values or any(COMPARISONS[op](0, value) for value in values):
            return None
        number = self._without_nan(in_form(self.dialect.number, self.column), [check])
        if op == "=":
            return self.syntax.among(number, values)
        return Group(number, f" {op} {self.syntax.value(values[0])}")

    @property
    def _is_calendar(self) -> bool:
        return self.storage in (Storage.DATE, Storage.TIMESTAMP)

    def _number(self, checks: Sequence[DirectCheck] | None) -> Code:
        syntax, dialect, column = self.syntax, self.dialect, self.column
        if self.storage is Storage.INTEGER:
            is_enough = checks is not None and all(_are_small(_comparison(each)[1]) for each in checks)
            return column if is_enough and not self.reader.marks else syntax.to_float(column)
        if self.storage in NUMBERS:
            return self._without_nan(
                column if self.storage is Storage.DOUBLE else syntax.to_float(column), checks
            )
        text = column if self.storage is Storage.TEXT else in_form(dialect.as_text, column)
        if self.storage is Storage.TEXT or (self.declared.percent and dialect.is_number_text):
            code = syntax.number_in(column, text)
        else:
            code = syntax.number_in(column)
        if self.declared.percent:
            text = in_form(dialect.collated, text)
            digits = in_form("REPLACE({0}, '%', '')", text)
            has_sign = syntax.like(text, TextMatch.CONTAINS, "%")
            code = case([Arm(has_sign, syntax.number_in(digits, digits)), Arm(None, code)])
        return self._without_nan(code, checks)

    def _without_nan(self, number: Code, checks: Sequence[DirectCheck] | None) -> Code:
        passing = ("", *self.dialect.nan_passes)
        if checks is None or any(_comparison(each)[0] in passing for each in checks):
            return in_form(self.dialect.without_nan, number)
        return number

    def _is(self, truth: bool) -> Code:
        """Whether a boolean, stored in any way, has this value. A decimal column may give 1.00."""
        dialect = self.dialect
        text = in_form(dialect.boolean_text or dialect.as_text, self.column)
        words = [*(word for word, value in BOOLEAN_WORDS.items() if value == truth), f"{truth:d}"]
        plain = self.syntax.among(in_form("LOWER(TRIM({0}))", text), words, padded=False)
        return series("OR", [plain, Group(in_form(dialect.without_zeros, text), f" = '{truth:d}.'")])

    def _without_marks(self, code: Code) -> Code:
        """NULL for the input's missing-value markers. Where a cast can fail, words are tested before it."""
        values: list[Value] = []
        words = []
        for mark in self.reader.marks:
            if (value := self.reader.marker_value(mark)) is None:
                words.append(mark.strip().lower())
            elif not isinstance(value, float) or math.isfinite(value):
                values.append(value)
        if words and self.storage in (Storage.UNKNOWN, Storage.TEXT) and self.dialect.is_number_text:
            word = in_form("LOWER(TRIM({0}))", in_form(self.dialect.as_text, self.column))
            code = case([Arm(self.syntax.among(word, words, negated=True), code)])
        if values[2:]:
            code = self.steps.shared((self.declared.name, "cell"), self.declared.type.as_operand, code)
        return self.syntax.null_if(code, values)


def read_column(program: Program, name: str, syntax: Syntax, stored: StoredColumn | None = None) -> str:
    """One expression for an input's value, from the column of `t`."""
    column = SqlInput(program, name, syntax, Steps(inline=True), "t.", stored)
    return laid_out(column.read().code)


def _comparison(check: DirectCheck) -> tuple[str, tuple[Value, ...]]:
    """The comparison that a check makes, and its literals. One for a missing value has neither."""
    match check:
        case OrderCheck(_, op, other):
            assert isinstance(other, Constant) and other.value is not None
            return op, (other.value,)
        case SetCheck(_, values, negated):
            return "!=" if negated else "=", values
        case NullCheck():
            return "", ()
        case _:
            assert_never(check)


def _are_small(values: Sequence[Value]) -> bool:
    """Whether an integer compares with these numbers as its float does."""
    return all(isinstance(value, int | float) and abs(value) < 2**53 for value in values)
