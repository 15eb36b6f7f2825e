"""Read a column of text: the other spellings of its values, and its blanks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple, TypeAlias

from rulegen.errors import TableError
from rulegen.exporters.layout import Code
from rulegen.exporters.lowering.nodes import NullCheck, OrderCheck, SetCheck
from rulegen.exporters.spellings import Meanings, SpellingTables, spelling_tables
from rulegen.exporters.sql.loader_types import LoaderTypes
from rulegen.exporters.sql.steps import Steps
from rulegen.exporters.sql.stored import NUMBERS, Storage, StoredColumn
from rulegen.exporters.sql.syntax import Arm, Syntax, case, in_form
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


@dataclass(frozen=True)
class TextColumn:
    program: Program
    reader: CellReader
    syntax: Syntax
    steps: Steps
    column: str
    stored: StoredColumn

    def read(self, checks: Sequence[DirectCheck] | None) -> ColumnReading:
        dialect, reader = self.syntax.dialect, self.reader
        if self.stored.storage is Storage.BOOLEAN:
            with suppress(TableError):  # the rules name no value that is loaded as a boolean, or several
                truths = (Arm(self.syntax.value(x), self.syntax.result(reader(x))) for x in (True, False))
                return ColumnReading(case(list(truths), self.column))
        if checks is None:
            tested = _tested_values(self.program)[reader.declared.name]
            wanted, needs_null = list(reader.named if tested is None else tested), True
        else:
            sets = [each for each in checks if isinstance(each, SetCheck)]
            tested = dict.fromkeys(str(value) for each in sets for value in each.values)
            wanted, needs_null = list(tested), len(sets) < len(checks) or any(each.negated for each in sets)
        wanted += ["", *reader.marks] if needs_null else []
        tables, arms = spelling_tables(reader, wanted, dialect.lowers, self.stored.cells), list[Arm]()
        if reader.declared.exact:
            reading = ColumnReading(self.syntax.null_if(self._text, list(tables.exact), padded=True))
        elif checks is not None and (plain := self._plain(tables)):
            reading = plain
            arms += self._fast_path(reading.spelled)
        else:
            reading = ColumnReading(self._respelled(tables, keeps_spaces=tested is None))
        if self.stored.storage is not Storage.TEXT:
            loader = LoaderTypes(reader, self.syntax, self.column, reading.spelled)
            texts = [*reader.named, *wanted] if checks is None else wanted
            by_number = loader.by_number(texts, needs_null, is_passed_on=checks is None)
            if by_number and self.stored.storage in NUMBERS:
                return reading._replace(code=by_number.result)
            arms += [*loader.arms(texts), *([by_number] if by_number else [])]
        return reading._replace(code=case([*arms, Arm(None, reading.code)], fills=self.steps.inline))

    @property
    def _cast(self) -> Code:
        dialect = self.syntax.dialect
        form = dialect.padded_text if self.reader.declared.exact else None
        return (
            self.column
            if self.stored.storage is Storage.TEXT
            else in_form(form or dialect.as_text, self.column)
        )

    @property
    def _text(self) -> Code:
        return in_form(self.syntax.dialect.collated, self._cast)

    @property
    def _trimmed(self) -> Code:
        form = self.syntax.dialect.trimmed
        return in_form(form, self.column) if form else in_form("TRIM({0})", self._text)

    def _plain(self, tables: SpellingTables) -> ColumnReading | None:
        """TRIM or LOWER(TRIM()) alone, where each value has one spelling after it."""
        if tables.exact:
            return None
        spellings = tables.trimmed | tables.lowered
        blanks = [text for text, value in spellings.items() if value is None]
        are_caseless = all(text.upper() == text for text in tables.lowered)
        if are_caseless and all(value in (text, None) for text, value in spellings.items()):
            return ColumnReading(self.syntax.null_if(self._trimmed, blanks), padded=False)
        spelled: dict[Value, Value] = {value: text for text, value in spellings.items() if value is not None}
        if tables.trimmed or len(spelled) + len(blanks) < len(spellings):
            return None
        lowered = in_form("LOWER({0})", self._trimmed)
        return ColumnReading(self.syntax.null_if(lowered, blanks), spelled, padded=False)

    def _fast_path(self, spelled: Mapping[Value, Value]) -> Iterator[Arm]:
        """Most cells spell a known value exactly."""
        syntax, reader = self.syntax, self.reader
        if (
            syntax.dialect.has_fast_path
            and spelled
            and reader.declared.known
            and len(reader.named) <= _FAST_VALUES
        ):
            named = [value for value in reader.named if reader(value) == value]
            if own := [value for value in named if spelled.get(value, value) == value]:
                yield Arm(syntax.among(self._text, own), self._cast)
            for value in (value for value in named if value not in own):
                yield Arm(syntax.among(self._text, [value]), syntax.value(spelled[value]))

    def _respelled(self, tables: SpellingTables, keeps_spaces: bool) -> Code:
        """Each value as the rules spell it."""
        syntax, text, trimmed = self.syntax, self._text, self._trimmed
        arms = [
            *self._arms(text, tables.exact, padded=True),
            *self._arms(trimmed, tables.trimmed, padded=False),
        ]
        if tables.lowered.keys() <= {""} and not any(tables.lowered.values()):
            if keeps_spaces or tables.exact:
                return case([*arms, Arm(syntax.among(trimmed, [""], negated=True, padded=False), text)])
            return case([*arms, Arm(None, syntax.null_if(trimmed, [""]))])
        lowered = in_form("LOWER({0})", trimmed)
        if len(tables.lowered) > 3:  # some engines work the subject of a CASE out again for each arm
            lowered = self.steps.shared((self.reader.declared.name, "lower"), Type.TEXT, lowered)
        listed = [
            Arm(syntax.value(each, compared=True), self.syntax.result(to))
            for each, to in tables.lowered.items()
        ]
        return case([*arms, Arm(None, case([*listed, Arm(None, text)], lowered, fills=True))])

    def _arms(self, subject: Code, meanings: Meanings, padded: bool) -> Iterator[Arm]:
        if own := [text for text, value in meanings.items() if value == text]:
            yield Arm(self.syntax.among(subject, own, padded=padded), subject)
        for text, value in meanings.items():
            if value != text:
                yield Arm(self.syntax.among(subject, [text], padded=padded), self.syntax.result(value))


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
