"""Score splits by star entropy: Shannon's entropy over the probabilities of fuzzy events.

`counts[bin, class]` sums the degrees of a node's rows. A column's bins begin at its entry of `starts`, and
its last bin is for blanks.
"""

import math
from typing import NamedTuple

import numpy as np

from rulegen.learners.common.kernels import kernel, lean_kernel, subroutine
from rulegen.learners.common.problem import Array

# Some counts are got by subtraction, which leaves rounding errors where there should be 0.
EPSILON = 1e-6
EMPTY, LOW, HIGH = -1, 0, 1


class CrispCuts(NamedTuple):
    """Each column's best crisp cut. A ramp is a mixture of cuts, so none gains more than this one."""

    gains: Array  # in bits, summed over the rows
    filled: Array  # how many of the column's bins hold rows
    sides: Array  # of each bin


def best_cuts(counts: Array, starts: Array, ordered: Array, least_rows: float) -> CrispCuts:
    cuts = CrispCuts(np.zeros(len(ordered)), np.empty(len(ordered)), np.empty(len(counts), np.int8))
    _scan(counts, starts, ordered, least_rows, *cuts)
    return cuts


@lean_kernel
def count_bins(
    codes: Array, starts: Array, classes: Array, rows: Array, weights: Array, counts: Array
) -> None:
    for at in range(len(rows)):
        row, weight = rows[at], weights[at]
        label = classes[row]
        for column in range(codes.shape[1]):
            counts[starts[column] + codes[row, column], label] += weight


@subroutine
def _nlogn(rows: float) -> float:
    return rows * math.log2(rows) if rows > EPSILON else 0.0


@lean_kernel
def star_entropy(counts: Array, degrees: Array) -> float:
    """H*(class | attribute) in bits, for the fuzzy set with these degrees by bin, and its complement."""
    inside = outside = bits = 0.0
    for label in range(counts.shape[1]):
        within = without = 0.0
        for at in range(len(degrees)):
            within += counts[at, label] * degrees[at]
            without += counts[at, label] * (1 - degrees[at])
        inside, outside, bits = inside + within, outside + without, bits - _nlogn(within) - _nlogn(without)
    return (bits + _nlogn(inside) + _nlogn(outside)) / (inside + outside)


@kernel
def _scan(
    counts: Array, starts: Array, ordered: Array, least: float, gains: Array, fills: Array, sides: Array
) -> None:
    labels, rows, whole, commonest = counts.shape[1], 0.0, 0.0, 0
    totals, low, shares, order = np.empty(labels), np.empty(labels), np.empty(256), np.empty(256, np.int64)
    for label in range(labels):
        totals[label] = 0.0
        for at in range(starts[1]):
            totals[label] += counts[at, label]
        rows, whole = rows + totals[label], whole - _nlogn(totals[label])
        if totals[label] > totals[commonest] + EPSILON:
            commonest = label
    whole += _nlogn(rows)
    for column in range(len(ordered)):
        blank, filled, blanks = starts[column + 1] - 1, 0, 0.0
        for at in range(starts[column], blank + 1):
            weight, sides[at] = 0.0, EMPTY
            for label in range(labels):
                weight += counts[at, label]
            if at == blank:
                blanks = weight
            elif weight > EPSILON:
                # In order of one class's share, the best set of levels is a cut (exactly, for two classes).
                share, place = 0.0 if ordered[column] else counts[at, commonest] / weight, filled
                while place and shares[place - 1] > share + EPSILON:
                    order[place], shares[place] = order[place - 1], shares[place - 1]
                    place -= 1
                order[place], shares[place], filled = at, share, filled + 1
        cut = 0
        for blank_side in range(2 if blanks > EPSILON else 1):
            below = blanks * (blank_side == LOW)
            for label in range(labels):
                low[label] = counts[blank, label] * (blank_side == LOW)
            for place in range(filled):
                for label in range(labels):
                    low[label] += counts[order[place], label]
                    below += counts[order[place], label]
                if least - EPSILON <= below <= rows - least + EPSILON:
                    gain = whole - _nlogn(below) - _nlogn(rows - below)
                    for label in range(labels):
                        gain += _nlogn(low[label]) + _nlogn(totals[label] - low[label])
                    if gain > gains[column] + EPSILON:
                        gains[column], cut = gain, place + 1
                        sides[blank] = blank_side if blanks > EPSILON else EMPTY
        fills[column] = filled
        for place in range(filled):
            sides[order[place]] = LOW if place < cut else HIGH
