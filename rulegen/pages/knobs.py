"""The numbers of a text that the simulator moves: the corners of terms and the thresholds of rules."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from rulegen.interpreter.arrays import as_date, as_number
from rulegen.language.edits import Edit, spliced
from rulegen.language.spelling import value_text
from rulegen.language.writer import term_text
from rulegen.model import (
    And,
    Between,
    Compare,
    Condition,
    Member,
    Not,
    Or,
    Program,
    Ramp,
    Rule,
    Term,
    Type,
    Value,
    normal_form,
)

# Passes over text, names and comments, so that only the numbers and dates of a rule are captured.
_TOKEN = re.compile(
    r'"(?:[^"\\]|\\.)*"|`[^`]*`|#[^\r\n]*'
    r"|(?P<literal>\d{4}-\d\d-\d\d|-?[0-9][0-9.]*(?:[eE][+-]?[0-9]+)?)|(?:\w|[^\x00-\x7f\s])+"
)


@dataclass(frozen=True)
class Threshold:
    rule: Rule
    rule_name: str
    test: Compare  # as it acts, after any `not`
    position: int  # among the numbers and dates in the rule's text

    @property
    def is_date(self) -> bool:
        return isinstance(self.test.value, date)

    @property
    def value(self) -> float:
        return as_number(self.test.value)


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


Knob = Threshold | Corner


def knobs_of(program: Program) -> dict[str, list[Knob]]:
    """For each number or date that has any, its knobs in file order."""
    found: dict[str, list[Knob]] = {
        name: [] for name, kind in program.types.items() if kind in (Type.NUMBER, Type.DATE)
    }
    for term in program.terms.values():
        found[term.name].extend(_corners(term))
    for decision in program.decisions.values():
        for name, rule in zip(decision.branch_names, decision.rules, strict=False):
            rule_name = name if len(program.decisions) == 1 else f"{decision.name}: {name}"
            tests = (test for value, test in _literals(rule.condition) if type(value) in (int, float, date))
            for position, test in enumerate(tests):
                if test and test.op not in ("=", "!=") and test.name in found:
                    found[test.name].append(Threshold(rule, rule_name, test, position))
    return {name: knobs for name, knobs in found.items() if knobs}


def moved(text: str, knobs: Sequence[Knob], value: float, step: float) -> str:
    """`text` with these knobs, which share a value, as near to `value` as keeps every ramp a ramp."""
    corners = [knob for knob in knobs if isinstance(knob, Corner)]
    for corner in corners:
        low, high = _room(corner, step)
        value = min(max(value, low), high)
    terms = {corner.term.term: corner.term for corner in corners}
    for corner in corners:
        terms[corner.term.term] = _with_corner(terms[corner.term.term], corner, value)
    edits: list[Edit] = [(term.place.start, term.place.end, term_text(term)) for term in terms.values()]
    for knob in knobs:
        if isinstance(knob, Threshold):
            tokens = _TOKEN.finditer(text, knob.rule.place.start, knob.rule.place.end)
            spans = [token.span() for token in tokens if token["literal"]]
            edits.append((*spans[knob.position], value_text(as_date(value) if knob.is_date else value)))
    return spliced(text, edits)


def _literals(condition: Condition, negate: bool = False) -> Iterator[tuple[Value, Compare | None]]:
    """Each literal in the order written, with its comparison if it has one to itself."""
    match condition:
        case Compare():
            test = normal_form(condition, negate)
            assert isinstance(test, Compare)
            yield condition.value, test
        case Member(_, values):
            yield from ((value, None) for value in values)
        case Not(part):
            yield from _literals(part, not negate)
        case Between(lower, upper):
            yield from _literals(And((lower, upper)), negate)
        case And(parts) | Or(parts):
            for part in parts:
                yield from _literals(part, negate)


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
