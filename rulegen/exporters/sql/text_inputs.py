"""Read a column of text: other spellings of a value, blanks, and text that a loader has given a type."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from types import MappingProxyType
from typing import NamedTuple, TypeAlias

from rulegen.errors import TableError
from rulegen.exporters.layout import Code, Group
from rulegen.exporters.lowering.nodes import NullCheck, OrderCheck, SetCheck
from rulegen.exporters.sql.spellings import Meanings, SpellingTables, spelling_tables
from rulegen.exporters.sql.steps import Steps
from rulegen.exporters.sql.syntax import Arm, Syntax, case, in_form, series
from rulegen.interpreter.cells import loaded_as
from rulegen.interpreter.inputs import CellReader
from rulegen.model import Compare, HasText, Program, Type, Value, values_in

# A check of an input itself, against literals alone.
DirectCheck: TypeAlias = OrderCheck | SetCheck | NullCheck
# A longer list of known values would cost more to read than its fast path saves.
_FAST_VALUES = 10


class ColumnReading(NamedTuple):
    """`spelled` has the literal to compare the code with, for each value that the code spells otherwise."""

    code: Code
    spelled: Mapping[Value, Value] = MappingProxyType({})
    padded: bool = True  # whether it may end in spaces


class TextColumn:
    def __init__(
        self, program: Program, reader: CellReader, syntax: Syntax, steps: Steps, column: str
    ) -> None:
        self.program, self.reader, self.syntax, self.steps, self.column = (
            program,
            reader,
            syntax,
            steps,
            column,
        )
        self.dialect, self.declared = syntax.dialect, reader.declared

    def read(self, checks: Sequence[DirectCheck] | None, is_text: bool) -> ColumnReading:
        dialect, reader = self.dialect, self.reader
        keeps_spaces = False
        if checks is None:
            tested = _tested_values(self.program)[self.declared.name]
            values, needs_null, keeps_spaces = (
                list(reader.named if tested is None else tested),
                True,
                tested is None,
            )
        else:
            sets = [each for each in checks if isinstance(each, SetCheck)]
            values = list(dict.fromkeys(str(value) for each in sets for value in each.values))
            needs_null = len(sets) < len(checks) or any(each.negated for each in sets)
        wanted = [*values, *(["", *reader.marks] if needs_null else [])]
        tables = spelling_tables(reader, wanted, dialect.lowers)

        cast = (self.declared.exact and dialect.padded_text) or ("{0}" if is_text else dialect.as_text)
        text = in_form(dialect.collated, in_form(cast, self.column))
        trimmed = in_form(dialect.trimmed, self.column) if dialect.trimmed else in_form("TRIM({0})", text)
        arms: list[Arm] = []
        if self.declared.exact:
            reading = ColumnReading(self.syntax.null_if(text, list(tables.exact), padded=True))
        elif checks is not None and (plain := self._plain(tables, trimmed)):
            reading = plain
            arms += (
                self._fast_path(text, reading.spelled) if dialect.has_fast_path and reading.spelled else ()
            )
        else:
            reading = ColumnReading(self._respelled(tables, text, trimmed, keeps_spaces))
        if not is_text:
            arms += self._typed(
                reader.named if checks is None else (), wanted, reading.spelled, needs_null, checks is None
            )
        return reading._replace(code=case([*arms, Arm(None, reading.code)], fills=self.steps.inline))

    def _plain(self, tables: SpellingTables, trimmed: Code) -> ColumnReading | None:
        """TRIM or LOWER(TRIM()) alone, where each value has one spelling after it."""
        spellings = tables.trimmed | tables.lowered
        blanks = [text for text, value in spellings.items() if value is None]
        if tables.exact:
            return None
        if all(text.upper() == text for text in tables.lowered) and all(
            value in (text, None) for text, value in spellings.items()
        ):
            return ColumnReading(self.syntax.null_if(trimmed, blanks), padded=False)
        spelled: dict[Value, Value] = {value: text for text, value in spellings.items() if value is not None}
        if tables.trimmed or len(spelled) + len(blanks) < len(spellings):
            return None
        return ColumnReading(
            self.syntax.null_if(in_form("LOWER({0})", trimmed), blanks), spelled, padded=False
        )

    def _fast_path(self, text: Code, spelled: Mapping[Value, Value]) -> Iterator[Arm]:
        """Most cells spell a known value exactly."""
        named = [value for value in self.reader.named if self.reader(value) == value]
        if self.declared.known and len(named) <= _FAST_VALUES:
            if own := [value for value in named if spelled.get(value, value) == value]:
                yield Arm(self.syntax.among(text, own), in_form(self.dialect.as_text, self.column))
            for value in (value for value in named if value not in own):
                yield Arm(self.syntax.among(text, [value]), self.syntax.value(spelled[value]))

    def _respelled(self, tables: SpellingTables, text: Code, trimmed: Code, keeps_spaces: bool) -> Code:
        """Each value as the rules spell it."""
        syntax, name = self.syntax, self.declared.name
        arms = [
            *self._arms(text, tables.exact, padded=True),
            *self._arms(trimmed, tables.trimmed, padded=False),
        ]
        if set(tables.lowered) <= {""}:
            if keeps_spaces or tables.exact:
                return case([*arms, Arm(syntax.among(trimmed, [""], negated=True, padded=False), text)])
            return case([*arms, Arm(None, syntax.null_if(trimmed, [""]))])
        lowered = in_form("LOWER({0})", trimmed)
        if len(tables.lowered) > 3:
            lowered = self.steps.shared((name, "lower"), Type.TEXT, lowered)
        by_spelling = [
            Arm(syntax.value(each, compared=True), self._literal(v)) for each, v in tables.lowered.items()
        ]
        return case([*arms, Arm(None, case([*by_spelling, Arm(None, text)], lowered, fills=True))])

    def _arms(self, subject: Code, meanings: Meanings, padded: bool) -> Iterator[Arm]:
        if own := [text for text, value in meanings.items() if value == text]:
            yield Arm(self.syntax.among(subject, own, padded=padded), subject)
        for text, value in meanings.items():
            if value != text:
                yield Arm(self.syntax.among(subject, [text], padded=padded), self._literal(value))

    def _typed(
        self,
        named: Sequence[str],
        wanted: Sequence[str],
        spelled: Mapping[Value, Value],
        needs_null: bool,
        is_passed_on: bool,
    ) -> Iterator[Arm]:
        """Undo what a loader does that takes "yes" for a boolean, or "01" for a number."""
        dialect, syntax, column = self.dialect, self.syntax, self.column
        text, numbers = in_form(dialect.as_text, column), list[Arm]()
        loaded = {typed: each for each in (*named, *wanted) if (typed := loaded_as(each))}
        for (kind, cell), written in loaded.items():
            with suppress(TableError):  # the cell could be any of several values
                value = self.reader(cell)
                value = None if value is None else spelled.get(value, value)
                result, shown = self._literal(value), str(cell).lower()
                if dialect.is_typed is None:
                    if kind is float or (dialect.loosely_typed and value != shown):
                        yield Arm(Group(column, f" = {syntax.value(written)}"), result)
                elif isinstance(cell, float):
                    numbers += [Arm(syntax.number(cell), result)] if abs(cell) < float("inf") else []
                elif (is_kind := dialect.is_boolean if kind is bool else dialect.is_typed) and value != shown:
                    tests = [in_form(is_kind, column), syntax.among(text, [shown], padded=False)]
                    yield Arm(series("AND", tests), result)
        may_be_numbers = numbers or not (self.reader.named or self.declared.free_text)
        if dialect.is_typed is None or not may_be_numbers:
            return
        other = text
        if is_passed_on:
            other = in_form(dialect.without_point_zero, other)
        if needs_null and dialect.nan_passes:
            other = in_form("NULLIF(LOWER({0}), 'nan')", other)
        if numbers or other is not text:
            other = in_form(dialect.collated, other)
            by_number = case([*numbers, Arm(None, other)], syntax.number_in(text, text), fills=True)
            yield Arm(in_form(dialect.is_typed, column), by_number)

    def _literal(self, value: Value | None) -> str:
        return "NULL" if value is None else self.syntax.value(value)


def _tested_values(program: Program) -> dict[str, dict[str, None] | None]:
    """For each input of text, the values that tests name, or None if an exact test may see any."""

    def find() -> dict[str, dict[str, None] | None]:
        found: dict[str, dict[str, None] | None] = {name: {} for name in program.named_values}
        for test in (test for decision in program.decisions.values() for test in decision.tests):
            if program.type_of(test.subject).as_operand is not Type.TEXT:
                continue
            sides = (test.subject, test.other) if isinstance(test, Compare) else (test.subject,)
            sees_any = (
                isinstance(test, Compare | HasText) and not values_in(test) and program.is_exact(*sides)
            )
            for name in (name for side in sides for name in program.text_inputs(side)):
                if sees_any:
                    found[name] = None
                elif (values := found[name]) is not None:
                    values |= dict.fromkeys(map(str, values_in(test)))
        return found

    return program.remember("tested values", find)
