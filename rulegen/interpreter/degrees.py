"""Turn conditions, once, into functions that give their degree for a block of rows.

A crisp degree is a mask. A fuzzy degree is floats, in two rows (lower, upper) where a type-2 term has a part
in it. NaN, the membership of a blank, stands for 0: it survives negation and `and`, and `or` passes it over.
"""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, assert_never

import numpy as np

from rulegen.interpreter.arrays import BLANK, UNNAMED, Array, Codes, text_codes
from rulegen.interpreter.numbering import as_number
from rulegen.model import (
    COMPARISONS,
    And,
    Compare,
    Formula,
    HasText,
    IsMissing,
    IsTerm,
    Literal,
    Member,
    Normal,
    Or,
    Program,
    Reference,
    Term,
    Test,
    Type,
    Value,
    values_in,
)

# Up to this many values, comparing a column with each is quicker than looking its cells up.
FEW_VALUES = 8

# Arrays by name, by formula, by (name, term) for a membership, by test for one that `needs_text`,
# and by number for a test that several rules share.
Columns = Mapping[Any, Array]
Degree = Callable[[Columns], Array]


def needs_text(program: Program, test: Test) -> bool:
    """Whether a test is on text, and more than the codes of the named values can answer."""
    if program.type_of(test.subject).as_operand is not Type.TEXT:
        return False
    is_coded = isinstance(test.subject, Reference) and test.subject.name in text_codes(program)
    return not is_coded or not (isinstance(test, IsMissing) or values_in(test))


def degree_of(condition: Normal, program: Program, shared: Mapping[Test, int] | None = None) -> Degree:
    """A test in `shared` is read from the columns, by its number there."""
    if isinstance(condition, And | Or):
        join = np.minimum if isinstance(condition, And) else np.fmax
        return _joined(join, [degree_of(part, program, shared) for part in condition.parts])
    if shared and (number := shared.get(condition)) is not None:
        return lambda columns: columns[number]
    if isinstance(condition, HasText) or needs_text(program, condition):
        return lambda columns: columns[condition]
    subject, key = condition.subject, column_key(condition.subject)
    coded = text_codes(program).get(key) if isinstance(key, str) else None
    match condition:
        case Compare(_, "!=", Literal(value)):
            return degree_of(Member(subject, (value,), negated=True), program)
        case Compare(_, op, Literal(value)):
            compare, literal = COMPARISONS[op], as_number(value) if coded is None else coded[value]
            return lambda columns: compare(columns[key], literal)
        case Compare(_, "!=", other):
            return _joined(np.fmax, [degree_of(Compare(subject, op, other), program) for op in "<>"])
        case Compare(_, op, other):
            compare, second = COMPARISONS[op], column_key(other)
            return lambda columns: compare(columns[key], columns[second])
        case Member(_, values, negated):
            present, among = degree_of(IsMissing(subject, negated=True), program), _among(key, values, coded)
            return (lambda columns: present(columns) > among(columns)) if negated else among
        case IsMissing(_, negated) if coded is not None:
            return lambda columns: columns[key] != BLANK if negated else columns[key] == BLANK
        case IsMissing(_, negated):
            return lambda columns: ~np.isnan(columns[key]) if negated else np.isnan(columns[key])
        case IsTerm(_, term, negated):
            return lambda columns: 1 - _swapped(columns[key, term]) if negated else columns[key, term]
        case _:
            assert_never(condition)


def column_key(formula: Formula) -> str | Formula:
    return formula.name if isinstance(formula, Reference) else formula


def memberships(term: Term, x: Array) -> Array:
    degrees = []
    for ramp in term.ramps:
        readings = ramp.reading(upper=False), ramp.reading(upper=True)
        a, b = np.array(readings).T[..., None] if term.is_interval else readings[0]
        degree = x - a if ramp.rises else b - x
        degree /= b - a
        degrees.append(degree)
    smallest = reduce(np.minimum, degrees)
    return smallest.clip(0.0, 1.0, out=smallest)


def _swapped(bounds: Array) -> Array:
    return bounds[::-1] if bounds.ndim == 2 else bounds


def _joined(join: np.ufunc, parts: list[Degree]) -> Degree:
    first, second, *rest = parts

    def degree(columns: Columns) -> Array:
        result: Array = join(first(columns), second(columns))
        for part in rest:
            other = part(columns)
            fits = other.ndim <= result.ndim and other.itemsize <= result.itemsize
            result = join(result, other, out=result if fits else None)
        return result

    return degree


def _among(name: str | Formula, values: tuple[Value, ...], codes: Codes | None) -> Degree:
    wanted = [as_number(value) if codes is None else codes[value] for value in values]
    if len(wanted) <= FEW_VALUES:
        return lambda columns: reduce(np.logical_or, [columns[name] == each for each in wanted])
    if codes is None:
        numbers = np.array(wanted)
        return lambda columns: np.isin(columns[name], numbers)
    lookup = np.zeros(UNNAMED + 1 + len(codes), np.bool_)
    lookup[[codes[value] for value in values]] = True
    return lambda columns: lookup.take(columns[name])
