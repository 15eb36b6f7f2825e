"""Turn conditions, once, into functions that give their degree for a block of rows.

A crisp degree is a mask. A fuzzy degree is floats, in two rows (lower, upper) where a type-2 term has a part
in it. NaN, the membership of a blank, stands for 0: it survives negation and `and`, and `or` passes it over.
"""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from rulegen.interpreter.arrays import BLANK, UNNAMED, Array, Codes, as_number
from rulegen.model import COMPARISONS, And, Compare, IsMissing, IsTerm, Member, Normal, Or, Term, Value

# Up to this many values, comparing a column with each is quicker than looking its cells up.
_FEW_VALUES = 8

Columns = Mapping[Any, Array]  # by name, and memberships by (name, term)
Degree = Callable[[Columns], Array]


def degree_of(condition: Normal, codes: Mapping[str, Codes]) -> Degree:
    if isinstance(condition, And | Or):
        join = np.minimum if isinstance(condition, And) else np.fmax
        return _joined(join, [degree_of(part, codes) for part in condition.parts])
    name, coded = condition.name, codes.get(condition.name)
    match condition:
        case Compare(_, op, value) if op != "!=":
            compare, literal = COMPARISONS[op], as_number(value) if coded is None else coded[value]
            return lambda columns: compare(columns[name], literal)
        case Compare(_, _, value):
            return degree_of(Member(name, (value,), negated=True), codes)
        case Member(_, values, True):
            present, among = degree_of(IsMissing(name, negated=True), codes), _among(name, values, coded)
            return lambda columns: present(columns) > among(columns)
        case Member(_, values):
            return _among(name, values, coded)
        case IsMissing(_, negated) if coded is not None:
            return lambda columns: columns[name] != BLANK if negated else columns[name] == BLANK
        case IsMissing(_, negated):
            return lambda columns: ~np.isnan(columns[name]) if negated else np.isnan(columns[name])
        case IsTerm(_, term, True):
            return lambda columns: 1 - _swapped(columns[name, term])
        case IsTerm(_, term):
            return lambda columns: columns[name, term]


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


def _among(name: str, values: tuple[Value, ...], codes: Codes | None) -> Degree:
    wanted = [as_number(value) if codes is None else codes[value] for value in values]
    if len(wanted) <= _FEW_VALUES:
        return lambda columns: reduce(np.logical_or, [columns[name] == each for each in wanted])
    if codes is None:
        numbers = np.array(wanted)
        return lambda columns: np.isin(columns[name], numbers)
    lookup = np.zeros(UNNAMED + 1 + len(codes), np.bool_)
    lookup[[codes[value] for value in values]] = True
    return lambda columns: lookup.take(columns[name])
