"""Spread a rule's condition over the columns of a decision table."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from rulegen.decision_tables.notation import is_plain, looks_typed, quote
from rulegen.decision_tables.subjects import ColumnSubject
from rulegen.language.spelling import value_text
from rulegen.language.writer import condition_text, formula_text
from rulegen.model import (
    COMPARISONS,
    And,
    Compare,
    Condition,
    HasText,
    IsMissing,
    IsTerm,
    Literal,
    Member,
    Normal,
    Or,
    Reference,
    Type,
    Value,
    all_of,
    names_in,
    normal_form,
    tests_in,
    transform,
)
from rulegen.model.conditions import conjuncts


@dataclass(frozen=True)
class ConditionCells:
    """Conditions with equal cells have one meaning."""

    by_name: dict[str, str]
    other: str  # what fits no column, as a .rules file has it


class _Unfit(Exception):
    """This test has no clear form within a column."""


def condition_cells(condition: Condition, subjects: Mapping[str, ColumnSubject]) -> ConditionCells:
    groups: dict[str, list[Normal]] = {}
    rest: list[Condition] = []
    for part in _nested_conjuncts(condition):
        # Without its order, a test such as `grade >= "C"` stays a comparison in the normal form.
        normal = normal_form(transform(part, lambda x: replace(x, order=()) if isinstance(x, Compare) else x))
        pieces = conjuncts(normal)
        names = [_column_of(piece, subjects) for piece in pieces]
        if all(name is None for name in names):
            rest.append(part)
            continue
        for name, piece in zip(names, pieces, strict=True):
            if name is None:
                rest.append(piece)
            else:
                groups.setdefault(name, []).append(piece)
    by_name = {name: _cell(all_of(pieces), subjects[name]) for name, pieces in groups.items()}
    return ConditionCells(by_name, condition_text(all_of(rest)) if rest else "")


def value_cell(value: Value, subject: ColumnSubject) -> str:
    if isinstance(value, str):
        return value if is_plain(value) and subject.reads_back(value) else quote(value)
    return value_text(value).replace("T", " ") if isinstance(value, datetime) else value_text(value)


def listed_value(value: Value) -> str:
    """A value in the list of an input's or a decision's values, from which the import takes their type."""
    if isinstance(value, str):
        return value if is_plain(value) and not looks_typed(value) else quote(value)
    return value_text(value)


def _nested_conjuncts(condition: Condition) -> Iterator[Condition]:
    if isinstance(condition, And):
        for part in condition.parts:
            yield from _nested_conjuncts(part)
    else:
        yield condition


def _column_of(piece: Normal, subjects: Mapping[str, ColumnSubject]) -> str | None:
    tested, *others = {test.subject for test in tests_in(piece)}
    if others or not isinstance(tested, Reference):
        return None
    try:
        _cell(piece, subjects[tested.name])
    except _Unfit:
        return None
    return tested.name


def _cell(node: Normal, subject: ColumnSubject) -> str:
    match node:
        case Compare(_, "=", Literal(value)) | Member(_, [value], False):
            return value_cell(value, subject)
        case Compare(_, "!=", Literal(value)) | Member(_, [value], True):
            text = f"not {value_cell(value, subject)}"
        case Compare(_, op, Literal(value)):
            text = f"{op} {value_cell(value, subject)}"
        case Compare(_, op, other):
            if op in ("=", "!=") or subject.is_text or not names_in(other):
                raise _Unfit
            text = f"{op} {formula_text(other)}"
        case Member(_, values, negated):
            text = _unmistakable(", ".join(value_cell(each, subject) for each in values), subject)
            text = f"not ({text})" if negated else text
        case IsMissing(_, negated):
            text = "not " * negated + _unmistakable("missing", subject)
        case IsTerm(_, term, negated):
            text = "not " * negated + (term if is_plain(term) and term[0].isalpha() else quote(term))
        case HasText():
            test = condition_text(replace(node, subject=Reference("x"), text=""))
            text = f"{test[2:-3]} {node.text if is_plain(node.text) else quote(node.text)}"
        case And([Compare(_, _, Literal(low)), Compare(_, _, Literal(high))]) if _is_range(node):
            text = f"{value_cell(low, subject)}..{value_cell(high, subject)}"
        case And(parts):
            text = " and ".join(_operand(each, subject, _is_value(each)) for each in parts)
        case Or(parts):
            text = " or ".join(_operand(each, subject, each is not parts[-1], "not ") for each in parts)
    return _unmistakable(text, subject)


def _operand(node: Normal, subject: ColumnSubject, is_unclear: bool, start: str = "") -> str:
    """`not a or b` and `a and b` could be read in two ways, so such parts stand in brackets."""
    text = _cell(node, subject)
    is_compound = isinstance(node, And | Or) and not _is_range(node)
    return f"({text})" if is_compound or (is_unclear and text.startswith(start)) else text


def _is_value(node: Normal) -> bool:
    return (isinstance(node, Compare) and node.op == "=") or (isinstance(node, Member) and not node.negated)


def _is_range(node: Normal) -> bool:
    match node:
        case And([Compare(_, ">=", Literal(low)), Compare(_, "<=", Literal(high))]):
            return not isinstance(low, str) and COMPARISONS["<="](low, high)
    return False


def _unmistakable(test: str, subject: ColumnSubject) -> str:
    """A category may have a value that reads like a test, such as `missing` or `not known`."""
    if subject.type is Type.TEXT and subject.known_as(test) is not None:
        raise _Unfit
    return test
