"""The literals that the simulator can move: the corners of terms and the thresholds of rules."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from rulegen.interpreter.arrays import as_date, as_number
from rulegen.language.edits import Edit, spliced
from rulegen.language.spelling import value_text
from rulegen.language.writer import term_text
from rulegen.model import (
    Compare,
    Literal,
    Program,
    Ramp,
    Reference,
    Rule,
    Term,
    Type,
    tests_in,
)


@dataclass(frozen=True)
class Threshold:
    rule: Rule
    rule_name: str
    test: Compare  # as it acts, after any `not`
    literal: Literal

    @property
    def is_date(self) -> bool:
        return isinstance(self.literal.value, date)

    @property
    def value(self) -> float:
        return as_number(self.literal.value)


@dataclass(frozen=True)
class Corner:
    """One end of a ramp. An end that is a range has two corners, and one that is not has both `sides`."""

    term: Term
    ramp: int
    is_start: bool
    sides: tuple[int, ...]
    value: float

    @property
    def is_top(self) -> bool:
        return self.is_start != self.term.ramps[self.ramp].rises


EditableLiteral = Threshold | Corner


def editable_literals(program: Program) -> dict[str, list[EditableLiteral]]:
    """For each number or date that has any, its literals in file order."""
    found: dict[str, list[EditableLiteral]] = {
        name: [] for name, kind in program.types.items() if kind in (Type.NUMBER, Type.DATE)
    }
    for term in program.terms.values():
        found[term.name].extend(_corners(term))
    for decision in program.decisions.values():
        for name, rule in zip(decision.branch_names, decision.rules, strict=False):
            rule_name = name if len(program.decisions) == 1 else f"{decision.name}: {name}"
            for test in tests_in(rule.normal):
                match test:
                    case Compare(Reference(subject), "<" | "<=" | ">" | ">=", Literal() as literal) if (
                        subject in found
                    ):
                        found[subject].append(Threshold(rule, rule_name, test, literal))
    return {name: literals for name, literals in found.items() if literals}


def with_value(text: str, literals: Sequence[EditableLiteral], value: float, step: float) -> str:
    """`text` with these literals, which share a value, as near to `value` as keeps every ramp a ramp."""
    corners = [literal for literal in literals if isinstance(literal, Corner)]
    for corner in corners:
        low, high = _room(corner, step)
        value = min(max(value, low), high)
    terms = {corner.term.term: corner.term for corner in corners}
    for corner in corners:
        terms[corner.term.term] = _with_corner(terms[corner.term.term], corner, value)
    edits: list[Edit] = [(term.place.start, term.place.end, term_text(term)) for term in terms.values()]
    for literal in literals:
        if isinstance(literal, Threshold):
            edits.append((*literal.literal.span, value_text(as_date(value) if literal.is_date else value)))
    return spliced(text, edits)


def _corners(term: Term) -> Iterator[Corner]:
    for at, ramp in enumerate(term.ramps):
        for is_start, (low, high) in ((True, ramp.start), (False, ramp.end)):
            if low == high:
                yield Corner(term, at, is_start, (0, 1), low)
            else:
                yield Corner(term, at, is_start, (0,), low)
                yield Corner(term, at, is_start, (1,), high)


def _room(corner: Corner, step: float) -> tuple[float, float]:
    """A corner stays a step short of its neighbours, or where it is if that is nearer still."""
    ramp = corner.term.ramps[corner.ramp]
    own, other = (ramp.start, ramp.end) if corner.is_start else (ramp.end, ramp.start)
    neighbours = [other[side] for side in corner.sides] + [end for end in own if end != corner.value]
    below = max((each for each in neighbours if each < corner.value), default=-math.inf)
    above = min((each for each in neighbours if each > corner.value), default=math.inf)
    low = max(_added(below, step), math.nextafter(below, math.inf))
    high = min(_added(above, -step), math.nextafter(above, -math.inf))
    return min(low, corner.value), max(high, corner.value)


def _added(a: float, b: float) -> float:
    return float(Decimal(repr(a)) + Decimal(repr(b)))


def _with_corner(term: Term, corner: Corner, value: float) -> Term:
    ramp = term.ramps[corner.ramp]
    old = ramp.start if corner.is_start else ramp.end
    new = (value if 0 in corner.sides else old[0], value if 1 in corner.sides else old[1])
    changed = Ramp(ramp.rises, new, ramp.end) if corner.is_start else Ramp(ramp.rises, ramp.start, new)
    return replace(term, ramps=tuple(changed if each is ramp else each for each in term.ramps))
