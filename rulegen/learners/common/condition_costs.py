"""The description length (MDL cost) of a test, in units of one typical condition.

The more tests there were to choose from, the likelier it is that the best one only fits noise.
"""

import math
from collections.abc import Sequence

import numpy as np

from rulegen.learners.common.kernels import subroutine
from rulegen.learners.common.problem import Array

BITS_PER_CONDITION = 10
NATS_PER_CONDITION = BITS_PER_CONDITION * math.log(2)
_BASE_BITS = 3
_THRESHOLD_DISCOUNT = 0.7  # neighbouring thresholds are much alike, so they count for less than levels do
# This share of the prior over the columns follows each one's own association with the classes. The rest is
# uniform, since a column may matter only together with others.
_INFORMED_PRIOR = 0.7


def column_costs(scores: Array, sizes: Array, levels: Array, derived: Sequence[float]) -> Array:
    """Of a plain test on each column, given its association. The last take the bits in `derived` too."""
    ordered, own = levels == 0, len(sizes) - len(derived)
    prior = 1 - _INFORMED_PRIOR + _INFORMED_PRIOR * scores / scores.mean()
    surprise = -np.log2(prior)
    column_bits = np.log2(own) + surprise - (surprise * prior).mean()
    threshold_bits = _THRESHOLD_DISCOUNT * np.log2(sizes)
    bits = _BASE_BITS + column_bits + np.where(ordered, threshold_bits, np.log2(levels + ordered))
    bits[own:] += derived
    return np.maximum(bits, _BASE_BITS) / BITS_PER_CONDITION  # type: ignore[no-any-return]


@subroutine
def set_cost(values: int, levels: int) -> float:
    """The cost of a set beyond its first value. The larger the set, the fewer bits each member takes."""
    bits = 0.5 + 0.8 * math.log2(levels * 8 / (values if values > 8 else 8))
    return (values - 1) * bits / BITS_PER_CONDITION
