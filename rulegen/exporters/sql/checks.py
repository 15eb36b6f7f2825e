"""Print the checks of the lowered form as SQL. A comparison with NULL never holds, so it needs no guard."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeGuard, assert_never

from rulegen.exporters.layout import Code, Group, chain
from rulegen.exporters.lowering.nodes import (
    Check,
    Constant,
    JoinedChecks,
    NullCheck,
    OrderCheck,
    Scalar,
    SetCheck,
    TextCheck,
)
from rulegen.exporters.spellings import lowered_spellings
from rulegen.exporters.sql.dates import DateFunctions, is_shift
from rulegen.exporters.sql.inputs import SqlInput
from rulegen.exporters.sql.syntax import in_form, parenthesized, series
from rulegen.exporters.sql.text_inputs import ColumnReading, DirectCheck
from rulegen.exporters.sql.values import SqlValues
from rulegen.model import TextMatch, Type

# For where LIKE ignores letter case.
_SEARCHES = {
    TextMatch.CONTAINS: "REPLACE({0}, {1}, '') <> {0}",
    TextMatch.STARTS: "SUBSTR({0}, 1, LENGTH({1})) = {1}",
    TextMatch.ENDS: "SUBSTR({0}, LENGTH({0}) - LENGTH({1}) + 1) = {1}",
}


def is_direct(node: object, subject: Scalar) -> TypeGuard[DirectCheck]:
    """Whether this is a check of the subject itself, against literals alone."""
    if isinstance(node, OrderCheck):
        is_literal = isinstance(node.other, Constant) and not node.other.nullable
        return node.subject is subject and is_literal and subject.type not in (Type.TEXT, Type.BOOLEAN)
    return isinstance(node, SetCheck | NullCheck) and node.subject is subject


class SqlChecks:
    """`readings` has that of each input which a step names. Inline, each check reads its input for itself."""

    def __init__(self, sql: SqlValues, dates: DateFunctions, inputs: Mapping[Scalar, SqlInput]) -> None:
        self.sql, self.syntax, self.dates, self.inputs = sql, sql.syntax, dates, inputs
        self.readings: dict[Scalar, ColumnReading] = {}

    def check(self, node: Check, is_part: bool = False) -> Code:
        match node:
            case JoinedChecks((test, NullCheck(subject, False) as blank), False) if (
                self.sql.steps.inline and self.sql.dialect.has_boolean_tests and is_direct(test, subject)
            ):  # `x > 1 or x is missing`, without writing x out twice
                return in_form("COALESCE({0}, {1})", self._test(test, [test, blank]), self.syntax.value(True))
            case JoinedChecks(parts, needs_all):
                code = series(
                    "AND" if needs_all else "OR", [self.check(part, is_part=True) for part in parts]
                )
                return parenthesized(code) if is_part else code
            case TextCheck():
                return self._search(node)
            case OrderCheck() | SetCheck() | NullCheck():
                column = self._own_reader(node)
                return (column and column.shortcut(node)) or self._test(node, [node])
            case _:
                assert_never(node)

    def _own_reader(self, node: DirectCheck) -> SqlInput | None:
        return (
            self.inputs.get(node.subject) if self.sql.steps.inline and is_direct(node, node.subject) else None
        )

    def _test(self, node: DirectCheck, served: Sequence[DirectCheck]) -> Code:
        if isinstance(node, OrderCheck) and (is_shift(node.subject) or is_shift(node.other)):
            return _compared(node.op, map(self.dates.days, (node.subject, node.other)))
        if column := self._own_reader(node):
            reading = column.read(served)
        else:
            reading = self.readings.get(node.subject) or ColumnReading(self.sql.plain(node.subject))
        match node:
            case NullCheck(_, negated):
                return Group(reading.code, " IS NOT NULL" if negated else " IS NULL")
            case SetCheck(_, values, negated):
                spelled = [reading.spelled.get(value, value) for value in values]
                return self.syntax.among(reading.code, spelled, negated, reading.padded)
            case OrderCheck(subject, op, other):
                sides = [reading.code, self.sql.plain(other)]
                return _compared(op, map(self.syntax.unpadded, sides) if subject.type is Type.TEXT else sides)
            case _:
                assert_never(node)

    def _search(self, node: TextCheck) -> Code:
        sql, dialect, texts = self.sql, self.sql.dialect, [node.text]
        if node.folded:
            texts = lowered_spellings(node.written, dialect.lowers, decomposed=dialect.normalized == "{0}")
        if not node.folded and dialect.like_ignores_case:
            found = in_form(_SEARCHES[node.match], sql.value(node.subject), self.syntax.value(node.text))
        else:
            subject = sql.value(node.subject) if node.folded else sql.collated(node.subject)
            found = series("OR", [self.syntax.like(subject, node.match, text) for text in texts])
        if node.negated:
            return Group("NOT ", parenthesized(found))
        return parenthesized(found) if texts[1:] else found


def _compared(op: str, sides: Iterable[Code]) -> Code:
    return chain(op.replace("!=", "<>"), sides, steps=1, fills=True)
