"""Round the numbers of an explanation, but never onto or across a threshold that they are tested against."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import pairwise

from rulegen.model import Program, Reference, Value, values_in


def thresholds_of(program: Program) -> list[float]:
    """The cutoffs, and the numbers in the tests of anything but a plain input, in order."""
    found: list[Value] = [0.0]
    for decision in program.decisions.values():
        if decision.scored_label is not None:
            found.append(decision.winning_total[1])
        for test in decision.tests:
            if not (isinstance(test.subject, Reference) and test.subject.name in program.inputs):
                found += values_in(test)
    # The numbers are picked out first, since a set takes the labels true and 1 for the number 1.0.
    return sorted({each for each in found if isinstance(each, float)})


def separating(numbers: Iterable[float]) -> list[float]:
    """Thresholds that keep unequal numbers unequal."""
    ordered = sorted(set(filter(math.isfinite, numbers)))
    return [low / 2 + high / 2 for low, high in pairwise(ordered)]


def same_side(a: float, b: float, thresholds: Sequence[float]) -> bool:
    return all(side(thresholds, a) == side(thresholds, b) for side in (bisect_left, bisect_right))


def rounded(value: float, digits: int, thresholds: Sequence[float]) -> float:
    """To so many significant digits, or more for its whole part or for the sorted thresholds."""
    if not math.isfinite(value):
        return value
    shorter = (float(f"{value:.{each}g}") for each in range(max(digits, len(f"{abs(value):.0f}")), 17))
    return next((each for each in shorter if same_side(each, value, thresholds)), value)


def rounded_sum(
    parts: Sequence[float], total: float, thresholds: Sequence[float]
) -> tuple[list[float], float]:
    """Parts and their total, to the fewest decimals from 2 that lose no part, such that they still add up."""
    smallest = min((abs(each) for each in parts if each), default=1.0)
    for decimals in range(max(2, 2 - Decimal(smallest).adjusted()), 13):
        if same_side(short := round(total, decimals), total, thresholds):
            shown = [round(each, decimals) for each in parts]
            # By largest remainders: the parts that rounding moved furthest make up the difference.
            gap = round((short - math.fsum(shown)) * 10**decimals) if abs(total) < 1e12 else 0
            for at in sorted(range(len(parts)), key=lambda at: (shown[at] - parts[at]) * gap)[: abs(gap)]:
                shown[at] = round(shown[at] + math.copysign(10**-decimals, gap), decimals)
            return shown, short
    return list(parts), total
