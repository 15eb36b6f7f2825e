"""Max-min inference on the training rows, for a rule and for each way to shorten it by one test.

Degrees are bytes, with FULL for 1, and weights are whole percents. A rule's claim on a row is one integer:
degree × weight in the high bits, and below them a tag for its label. The greatest claim wins the row, a tie
goes to the earlier label, and a claim of 0 is the `else`.
"""

from typing import NamedTuple

import numpy as np

from rulegen.learners.compiling import lean_kernel
from rulegen.learners.problem import Array

FULL = 255
TAG_BITS = 10  # room for MAX_CLASSES
TAG_MASK = (1 << TAG_BITS) - 1
HITS, ROWS = range(2)


class Reach(NamedTuple):
    """The rows that fail at most one test of a rule. Their degree is `lowest`, or `second` without the
    `weakest` test."""

    rows: Array
    lowest: Array
    second: Array
    weakest: Array

    @classmethod
    def with_room(cls, height: int) -> "Reach":
        return cls(np.empty(height, np.int64), *np.empty((3, height), np.uint8))


@lean_kernel
def find_reach(
    degrees: Array, tests: Array, rows: Array, lowest: Array, second: Array, weakest: Array,
    classes: Array, stakes: Array, label: int, tallies: Array,
) -> int:  # fmt: skip
    """Fill a Reach and return its length. `tallies[i]` gets the hits and rows without test i, or with all."""
    for row in range(len(rows)):
        lowest[row], second[row], weakest[row] = FULL, FULL, 0
    for at in range(len(tests)):
        own = degrees[tests[at]]
        for row in range(len(rows)):
            degree, least, other = own[row], lowest[row], second[row]
            larger = degree if degree > least else least
            second[row] = larger if larger < other else other
            weakest[row] = np.uint8(at) if degree < least else weakest[row]
            lowest[row] = degree if degree < least else least
    found, hits, covered = 0, 0.0, 0.0
    for row in range(len(rows)):
        if second[row]:
            rows[found], lowest[found], second[found], weakest[found] = row, lowest[row], second[row], weakest[row]
            stake, is_hit = stakes[row] / FULL, classes[row] == label
            covered += lowest[row] * stake
            hits += lowest[row] * stake * is_hit
            more = (second[row] - lowest[row]) * stake
            tallies[weakest[row], ROWS] += more
            tallies[weakest[row], HITS] += more * is_hit
            found += 1
    for at in range(len(tallies)):
        tallies[at, ROWS] += covered
        tallies[at, HITS] += hits
    return found


@lean_kernel
def add_worths(
    found: int, rows: Array, lowest: Array, second: Array, weakest: Array, classes: Array, stakes: Array,
    tag: int, weights: Array, earlier: Array, later: Array, payoff: Array, worths: Array,
) -> None:  # fmt: skip
    """What each form of the rule earns by the rows that it wins from the claims `earlier` and `later`."""
    for index in range(found):
        row = rows[index]
        rival = max(earlier[row], later[row])
        gain = stakes[row] * (payoff[classes[row], tag] - payoff[classes[row], rival & TAG_MASK])
        if gain:
            spared = np.int64(weakest[index])
            for at in range(0 if lowest[index] else spared, len(weights) if lowest[index] else spared + 1):
                degree = np.int64(second[index] if at == spared else lowest[index])
                if (degree * weights[at] << TAG_BITS | tag) > rival:
                    worths[at] += gain
