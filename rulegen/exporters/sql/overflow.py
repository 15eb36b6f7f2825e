"""Arithmetic for engines that stop with an error where a float overflows or rounds to 0.

A test of two columns scales them by powers of two, which is exact and keeps the test itself in range.
"""

import math
import struct
from bisect import bisect
from collections.abc import Callable, Sequence

from rulegen.exporters.layout import Break, Code, Group, chain, joined
from rulegen.exporters.sql.syntax import Arm, Syntax, case, in_form

# The halves of each test, for the left operand and for the right.
_OVERFLOWS = {
    "*": ("GREATEST(ABS({0}), 1) / POWER(2, 512)", "* (GREATEST(ABS({0}), 1) / POWER(2, 512)) >= 1"),
    "/": ("GREATEST(ABS({0}), 1e-99) / POWER(2, 512)", ">= LEAST(ABS({0}), 1) * POWER(2, 512)"),
}
_UNDERFLOWS = {
    "*": ("LEAST(ABS({0}), 1) * POWER(2, 512)", "<= POWER(2, -563) / LEAST(ABS(NULLIF({0}, 0)), 1)"),
    "/": ("LEAST(ABS({0}), 1) * POWER(2, 563)", "<= GREATEST(ABS({0}), 1) / POWER(2, 512)"),
}
_TOO_LARGE, _TOO_SMALL = "not finite", "rounds to 0"
# A test of every running total grows with the square of the terms, so a longer sum is tested only whole.
_TESTED_TOTALS = 10
_INFINITY_BITS = 0x7FF << 52


def guarded_product(op: str, left: Code, right: Code, underflow: bool) -> Code:
    """`op` is * or /."""

    def test(halves: tuple[str, str]) -> Code:
        return Group(in_form(halves[0], left), Break(steps=1), in_form(halves[1], right))

    result = chain(op, [left, right], steps=1)
    arms = [Arm(test(_OVERFLOWS[op]), "NULL", _TOO_LARGE)]
    if underflow:  # the product with 0 keeps a NULL
        arms.append(Arm(test(_UNDERFLOWS[op]), Group("0 * ", result), _TOO_SMALL))
    return case([*arms, Arm(None, result)])


def guarded_scaling(syntax: Syntax, operand: Code, result: Code, scale: Callable[[float], float]) -> Code:
    """A product or quotient with a constant, whose limits can be worked out here."""

    def test(op: str, limit: float) -> Code:
        return syntax.comparison(in_form("ABS({0})", operand), op, limit)

    arms = [Arm(test(">", _largest(lambda x: math.isfinite(scale(x)))), "NULL", _TOO_LARGE)]
    if syntax.dialect.stops_on_underflow and (tiny := _largest(lambda x: scale(x) == 0)):
        arms.append(Arm(test("<=", tiny), "0", _TOO_SMALL))
    return case([*arms, Arm(None, result)])


def guarded_sum(signs: Sequence[str], terms: Sequence[Code]) -> Code:
    """`signs` stand between the terms."""

    def total(parts: Sequence[Code]) -> Code:
        rest = (Group(f"{sign} ", part) for sign, part in zip(signs, parts[1:], strict=False))
        return Group(*joined([parts[0], *rest], Break(steps=1)))

    # Adding 1 changes no term that could overflow, and keeps a tiny one from underflowing.
    scaled = [in_form("({0} + 1) / 1024", term) for term in terms]
    ends = range(2, len(terms) + 1) if len(terms) <= _TESTED_TOTALS else [len(terms)]
    tests = (in_form("ABS({0}) >= POWER(2, 1014)", total(scaled[:end])) for end in ends)
    return case([*(Arm(test, "NULL", _TOO_LARGE) for test in tests), Arm(None, total(terms))])


def _largest(holds: Callable[[float], bool]) -> float:
    """The largest finite float for which something holds that holds for 0. Floats sort as their bits do."""

    def as_float(bits: int) -> float:
        return float(struct.unpack("d", struct.pack("q", bits))[0])

    return as_float(bisect(range(_INFINITY_BITS), False, key=lambda bits: not holds(as_float(bits))) - 1)
