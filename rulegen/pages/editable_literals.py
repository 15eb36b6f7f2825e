"""The literals that the simulator can move: thresholds, cut-offs and the corners of terms."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import assert_never

from rulegen.interpreter.numbering import as_number, from_number
from rulegen.language.edits import Edit, end_with_comment, spliced
from rulegen.language.spelling import value_text
from rulegen.language.writer import formula_text, term_text
from rulegen.model import (
    Compare,
    Decision,
    Formula,
    Literal,
    Program,
    Ramp,
    Reference,
    Rule,
    Term,
    Type,
    tests_in,
    type_of,
)


@dataclass(frozen=True)
class Threshold:
    decision: Decision
    at: int  # the rule's index
    test: Compare  # as it acts, after any `not`
    literal: Literal

    @property
    def rule(self) -> Rule:
        return self.decision.rules[self.at]

    @property
    def value(self) -> float:
        return as_number(self.literal.value)


@dataclass(frozen=True)
class CutoffLiteral:
    """A two-label scorecard's cut-off, which is 0 until the file has a line for it."""

    decision: Decision

    @property
    def value(self) -> float:
        return self.decision.winning_total[1]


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


EditableLiteral = Threshold | Corner | CutoffLiteral


@dataclass(frozen=True)
class Quantity:
    """A number, date or time, with the literals that are set against it, in file order."""

    subject: Formula | Decision  # a decision stands for its total of points
    type: Type
    literals: list[EditableLiteral] = field(default_factory=list)


def quantities_of(program: Program) -> dict[str, Quantity]:
    """By their text, those that have a literal to move. Cut-offs come first, and then declared names."""
    found = {
        formula_text(Reference(name)): Quantity(decision, Type.NUMBER, [CutoffLiteral(decision)])
        for name, decision in program.decisions.items()
        if decision.scored_label is not None
    }

    def literals_of(subject: Formula) -> list[EditableLiteral]:
        return found.setdefault(formula_text(subject), Quantity(subject, program.type_of(subject))).literals

    for name in program.types:
        literals_of(Reference(name))
    for term in program.terms.values():
        literals_of(Reference(term.name)).extend(_corners(term))
    for decision in program.decisions.values():
        for at, rule in enumerate(decision.rules):
            for test in tests_in(rule.normal):
                match test:
                    case Compare(subject, "<" | "<=" | ">" | ">=", Literal() as literal) if (
                        not program.type_of(subject).is_category
                    ):
                        literals_of(subject).append(Threshold(decision, at, test, literal))
    return {text: quantity for text, quantity in found.items() if quantity.literals}


def with_value(text: str, literals: Sequence[EditableLiteral], value: float, step: float) -> str:
    """`text` with these literals, which share a value, as near to `value` as keeps every ramp a ramp."""
    corners = [literal for literal in literals if isinstance(literal, Corner)]
    for corner in corners:
        low, high = _allowed_range(corner, step)
        value = min(max(value, low), high)
    terms = {corner.term.term: corner.term for corner in corners}
    for corner in corners:
        terms[corner.term.term] = _with_corner(terms[corner.term.term], corner, value)
    edits: list[Edit] = [(term.place.start, term.place.end, term_text(term)) for term in terms.values()]
    for literal in literals:
        match literal:
            case Threshold(literal=Literal(old, span=span)):
                edits.append((*span, value_text(from_number(type_of(old), value))))
            case CutoffLiteral(decision):
                edits.append(_cutoff_edit(text, decision, f"cutoff {value_text(float(value))}"))
            case Corner():
                pass
            case _:
                assert_never(literal)
    return spliced(text, edits)


def _cutoff_edit(text: str, decision: Decision, line: str) -> Edit:
    if decision.cutoff:
        return decision.cutoff.place.start, decision.cutoff.place.end, line
    assert decision.scale is not None
    end = end_with_comment(text, decision.scale.place, decision.scale.place.end)
    return end, end, f"\n  {line}"


def _corners(term: Term) -> Iterator[Corner]:
    for at, ramp in enumerate(term.ramps):
        for is_start, (low, high) in ((True, ramp.start), (False, ramp.end)):
            if low == high:
                yield Corner(term, at, is_start, (0, 1), low)
            else:
                yield Corner(term, at, is_start, (0,), low)
                yield Corner(term, at, is_start, (1,), high)


def _allowed_range(corner: Corner, step: float) -> tuple[float, float]:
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
