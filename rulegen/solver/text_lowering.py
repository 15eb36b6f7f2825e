"""Lower tests against literals, and the tests that only text has."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias, assert_never

from rulegen.interpreter.operations import has_text
from rulegen.model import (
    COMPARISONS,
    And,
    Compare,
    HasText,
    IsMissing,
    Literal,
    Member,
    Or,
    Value,
    all_of,
    any_of,
    values_in,
)
from rulegen.solver.decision_variables import DecisionVariables
from rulegen.solver.definitions import (
    ALWAYS,
    NEVER,
    Atom,
    CellValue,
    Lowered,
    SameText,
    TextPattern,
    as_point,
    is_same_text,
    present,
)
from rulegen.solver.variables import VariableTable

Source: TypeAlias = str | Literal | DecisionVariables
"""A variable, a literal, or a decision's label. A formula of text gives its first source that is there."""
LiteralTest: TypeAlias = Compare | Member | IsMissing | HasText


def source_test(table: VariableTable, test: LiteralTest, source: Source, exact: bool = False) -> Lowered:
    if isinstance(source, Literal):
        return ALWAYS if _passes(test, source.value, exact) else NEVER
    if isinstance(source, DecisionVariables):
        return source.gives({label for label in source.labels if _passes(test, label, exact)})
    match test:
        case Compare(_, op):
            return table.atom(source, op, *map(as_point, values_in(test)))
        case Member(_, values, negated):
            return table.atom(source, "not in" if negated else "in", *map(as_point, values))
        case IsMissing(_, negated):
            return present(source) if negated else Atom(source, "missing")
        case HasText(_, match, text, negated):
            return _pattern(table, TextPattern(source, match, text, exact), not negated)
        case _:
            assert_never(test)


def text_test(table: VariableTable, test: LiteralTest, sources: Sequence[Source], exact: bool) -> Lowered:
    if isinstance(test, IsMissing) and not test.negated:
        return all_of(source_test(table, test, source) for source in sources)
    return any_of(
        all_of([*blanks, source_test(table, test, source, exact)])
        for blanks, source in _possible_sources(sources)
    )


def same_text(table: VariableTable, *sides: Sequence[Source], exact: bool, wanted: bool) -> Lowered:
    """Where two formulas are the same text or, if that is not `wanted`, are both there and differ."""
    return any_of(
        all_of([*blanks, *more_blanks, _same(table, left, right, exact, wanted)])
        for blanks, left in _possible_sources(sides[0])
        for more_blanks, right in _possible_sources(sides[1])
    )


def _possible_sources(sources: Sequence[Source]) -> Iterator[tuple[list[Lowered], Source]]:
    """Each source that may give the value, with the blanks that it then comes after."""
    blanks: list[Lowered] = []
    for source in sources:
        yield blanks, source
        if not isinstance(source, str):
            return
        blanks = [*blanks, Atom(source, "missing")]


def _same(table: VariableTable, left: Source, right: Source, exact: bool, wanted: bool) -> Lowered:
    match left, right:
        case (DecisionVariables() as decision, other) | (other, DecisionVariables() as decision):
            return any_of(
                And((decision.gives({label}), _same(table, Literal(label), other, exact, wanted)))
                for label in decision.labels
            )
        case Literal(one), Literal(another):
            return ALWAYS if is_same_text(str(one), str(another), exact) == wanted else NEVER
        case (Literal(value), str(variable)) | (str(variable), Literal(value)):
            return _pattern(table, TextPattern(variable, None, str(value), exact), wanted)
    assert isinstance(left, str) and isinstance(right, str)
    if left == right:
        return present(left) if wanted else NEVER
    same = table.find(SameText(right, left, exact)) or table.add(SameText(left, right, exact))
    return And((present(left), present(right), table.atom(same, "in", float(wanted))))


def _pattern(table: VariableTable, pattern: TextPattern, wanted: bool) -> Lowered:
    """Text that a reader does not name is the raw cell, so two readers of one cell share their patterns."""
    subject = pattern.subject
    holds = table.atom(table.add(replace(pattern, subject=table.raw(subject))), "in", float(wanted))
    if not isinstance(definition := table.definitions[subject], CellValue):
        return holds
    named = definition.reader.named
    passing = (value for value in named if pattern.matches(value) == wanted)
    return Or((table.atom(subject, "in", *passing), And((table.atom(subject, "not in", *named), holds))))


def _passes(test: LiteralTest, value: Value, exact: bool) -> bool:
    match test:
        case Compare(_, op):
            return bool(COMPARISONS[op](value, *values_in(test)))
        case Member(_, values, negated):
            return (value in values) != negated
        case IsMissing(_, negated):
            return negated
        case HasText(_, match, text, negated):
            return has_text(str(value), match, text, exact) != negated
        case _:
            assert_never(test)
