"""Short numbers that fall between two others."""

import math
import sys
from decimal import ROUND_FLOOR, Decimal


def shortest_between(low: float, high: float) -> float:
    """The number with the fewest digits in [low, high); of several, the nearest to the middle."""
    if low <= 0 < high:
        return 0.0
    if math.isinf(low):
        low = max(2 * high - 1, -sys.float_info.max) if high <= 0 else 0.0
    if math.isinf(high):
        high = min(2 * low, sys.float_info.max)
    middle = Decimal(low / 2 + high / 2)
    largest = Decimal(max(abs(low), abs(high))).adjusted()
    for exponent in range(largest, largest - 17, -1):
        step = Decimal(1).scaleb(exponent)
        below = middle.quantize(step, ROUND_FLOOR)
        for candidate in sorted((below, below + step), key=lambda each: abs(each - middle)):
            if low <= float(candidate) < high:
                return float(candidate)
    return low
