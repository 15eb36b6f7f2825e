"""Recover text in SQL that a loader has converted, such as "yes" to a boolean or "01" to a number."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from rulegen.errors import TableError
from rulegen.exporters.layout import Code, Group
from rulegen.exporters.sql.syntax import Arm, Syntax, case, in_form, series
from rulegen.interpreter.cells import loaded_as
from rulegen.interpreter.inputs import CellReader
from rulegen.model import Value


@dataclass(frozen=True)
class LoaderTypes:
    """Gives the arms of a CASE for a column that is not of text. `spelled` is that of its `ColumnReading`."""

    reader: CellReader
    syntax: Syntax
    column: str
    spelled: Mapping[Value, Value]

    def arms(self, texts: Iterable[str]) -> Iterator[Arm]:
        """For booleans, dates and times, and for numbers where the engine cannot tell a column's type."""
        dialect, syntax = self.syntax.dialect, self.syntax
        for written, cell, value in self._loaded(texts):
            shown = str(cell).lower()
            is_kind = dialect.is_boolean if isinstance(cell, bool) else dialect.is_typed
            if dialect.is_typed is None:  # the literal takes the column's type
                if isinstance(cell, float) or (dialect.loosely_typed and value != shown):
                    yield Arm(Group(self.column, f" = {syntax.value(written)}"), syntax.result(value))
            elif is_kind and value != shown and not isinstance(cell, float):
                is_shown = syntax.among(in_form(dialect.as_text, self.column), [shown], padded=False)
                yield Arm(series("AND", [in_form(is_kind, self.column), is_shown]), syntax.result(value))

    def by_number(self, texts: Iterable[str], needs_null: bool, is_passed_on: bool) -> Arm | None:
        """The one arm for a column of numbers, if it needs any."""
        dialect, syntax = self.syntax.dialect, self.syntax
        loaded = ((cell, value) for _, cell, value in self._loaded(texts) if isinstance(cell, float))
        arms = [Arm(syntax.number(cell), syntax.result(value)) for cell, value in loaded]
        text = in_form(dialect.as_text, self.column)
        other = self._other_number(text, needs_null, is_passed_on)
        takes_any = not (self.reader.named or self.reader.declared.free_text)
        if dialect.is_typed is None or not (arms or (takes_any and other is not text)):
            return None
        arms.append(Arm(None, in_form(dialect.collated, other)))
        return Arm(
            in_form(dialect.is_typed, self.column), case(arms, syntax.number_in(text, text), fills=True)
        )

    def _loaded(self, texts: Iterable[str]) -> Iterator[tuple[str, object, Value | None]]:
        """Each text that a loader may type, what it makes of it, and the value to give for that."""
        for (_, cell), written in {typed: each for each in texts if (typed := loaded_as(each))}.items():
            with suppress(TableError):  # the cell could be any of several values
                if not isinstance(cell, float) or math.isfinite(cell):
                    value = self.reader(cell)
                    yield written, cell, None if value is None else self.spelled.get(value, value)

    def _other_number(self, text: Code, needs_null: bool, is_passed_on: bool) -> Code:
        """The float 3.0 is the text "3", and NaN is a blank."""
        dialect = self.syntax.dialect
        text = in_form(dialect.without_point_zero, text) if is_passed_on else text
        return in_form("NULLIF(LOWER({0}), 'nan')", text) if needs_null and dialect.nan_passes else text
