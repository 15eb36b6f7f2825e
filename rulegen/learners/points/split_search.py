"""Find the best test on one column, by its gain once every other rule's points have been refitted.

A candidate with the negative gradient G, the curvature H and the cross terms c with the rules gains
G² / (H - |q|²) / 2, where q is c whitened by the inverse Cholesky factor of the rules' Hessian. G and q are
sums over rows, so each set, threshold and ramp has them as the difference of two rows of running sums.
"""

import math
from typing import NamedTuple

import numpy as np

from rulegen.learners.common.binning import MAX_BINS
from rulegen.learners.common.kernels import lean_kernel, vector_kernel
from rulegen.learners.common.problem import Array
from rulegen.learners.points.knots import MAJOR_KNOTS
from rulegen.learners.points.screening import CURVATURE, EXCESS, FACTOR, GRADIENT, SUPPORT
from rulegen.learners.points.simd import LANES, add_8, copy_8

# A row of sums has the values of `gather`, and then q. The spare one is q in the old rule's direction.
OVERLAP = 6
HINGES = MAX_BINS + 3  # from this row on, the sums are of each row's distance below a major knot
ADD, REPLACE, SHORTEN = range(3)
# The columns of a table of candidates. A candidate is (sums[HIGH] - sums[LOW]) * SCALE, or its negation.
# COST is in nats, and SQUARE is what a ramp's H falls short of that formula by, since degrees enter squared.
LOW, HIGH, SCALE, SQUARE, COST = range(5)

# A test costs more, the more tests it was chosen from. These are in nats, or in nats for each nat of choice.
_SET_CHOICE, _CUT_CHOICE, _MINOR_KNOT = 0.7, 0.5, 1.0
_WIDEST_RAMP, _NARROWEST_RAMP = -0.5, 1.5


class Criterion(NamedTuple):
    ridge: float
    nat: float  # the loss that one nat of a test's cost stands for
    fewest: float  # the least and the greatest sum of degrees that a rule may have
    most: float
    wald: float  # the old rule's coefficient over its standard error, or 0 if there is no old rule
    excess: float  # of taking the old rule from all of its rows
    sign: int  # that the parent's tests demand of the coefficient, or 0
    trend: int  # the sign that it needs if the test passes this column's high values, or 0


@lean_kernel
def whitening(root: Array, step: Array, old: int, matrix: Array) -> float:
    """Fill in the matrix that takes cross terms to a row of sums. Returns term `old`'s standard error."""
    variance = 0.0
    for at in range(len(step)):
        variance += root[at, old] * root[at, old]
    for term in range(len(step)):
        matrix[term, GRADIENT] = -step[term]
        for at in range(term, len(step)):
            matrix[term, LANES + at] = root[at, term]
            matrix[term, OVERLAP] += root[at, term] * root[at, old] / math.sqrt(variance)
    return math.sqrt(variance)


@lean_kernel
def histogram(codes: Array, chosen: Array, count: int, values: Array, table: Array, bins: Array) -> None:
    """Sum the rows' values and cross terms by bin. `table` is rows by terms, and `bins` is zeros."""
    for at in range(count):
        row = chosen[at]
        code, factor = codes[row], values[at, FACTOR]
        add_8(bins, code, 0, values, at, 0, 1.0)
        for lane in range(0, bins.shape[1] - LANES, LANES):
            add_8(bins, code, LANES + lane, table, row, lane, factor)


@lean_kernel
def running_sums(
    bins: Array, levels: int, lane: int, ridge: float, matrix: Array, order: Array, sums: Array
) -> None:
    """Whiten the bins, and add them up in `order`. The first `levels` are sorted by the pull in `lane`."""
    g, h, width = 0.0, 1e-9, bins.shape[1]
    for code in range(levels):
        g, h = g + bins[code, lane], h + bins[code, lane + 1]
    for code in range(len(bins)):
        pull = (bins[code, lane] - g / h * bins[code, lane + 1]) / (bins[code, lane + 1] + ridge)
        bins[code, FACTOR], at = pull, code
        while 0 < at < levels and bins[order[at - 1], FACTOR] > pull:
            order[at] = order[at - 1]
            at -= 1
        order[at] = code
    for at in range(len(bins)):
        code = order[at]
        for start in range(0, width, LANES):
            copy_8(sums, at + 1, start, sums, at, start, 1.0)
        add_8(sums, at + 1, 0, bins, code, 0, 1.0)
        for term in range(len(matrix) if bins[code, SUPPORT] else 0):
            add_8(sums, at + 1, 0, matrix, term, 0, bins[code, LANES + term])
            for start in range(LANES + term // LANES * LANES, width, LANES):
                add_8(sums, at + 1, start, matrix, term, start, bins[code, LANES + term])


def set_candidates(size: int, levels: int) -> Array:
    """A blank, each level, and each run from either end of the sorted levels, up to half of them."""
    singles = levels - (levels == 2)
    found, choices = [(size, size + 1, 1, 0, 0.0)], math.log(max(singles, 1))
    found += [(at, at + 1, 1, 0, _SET_CHOICE * choices) for at in range(singles)]
    for named in range(2, levels // 2 + 1):
        choices += math.log((levels - named + 1) / named)
        found += [(low, low + named, 1, 0, _SET_CHOICE * choices) for low in (0, levels - named)]
    return np.array(found, np.float64)


def ordered_candidates(size: int, majors: Array, knots: Array | None) -> Array:
    """A blank, each threshold and, if the `knots` are given, each ramp between two major knots."""
    start, end = _PAIRS[:, : len(majors) * (len(majors) - 1) // 2 if knots is not None else 0]
    found = np.zeros((size + len(start), COST + 1))
    crisp, ramps = found[:size], found[size:]
    crisp[:, HIGH], crisp[:, SCALE] = np.arange(size), 1
    crisp[:, COST] = _CUT_CHOICE * math.log(max(len(majors) - 1, 1)) + _MINOR_KNOT
    crisp[majors[majors < size - 1] + 1, COST] -= _MINOR_KNOT
    crisp[0] = size, size + 1, 1, 0, 0
    if knots is None:
        return found
    ramps[:, LOW], ramps[:, HIGH] = HINGES + start, HINGES + end
    ramps[:, SCALE] = 1 / (knots[majors[end]] - knots[majors[start]])
    ramps[:, COST] = _NARROWEST_RAMP + (_WIDEST_RAMP - _NARROWEST_RAMP) * (end - start) / (len(majors) - 1)
    # A ramp over a single bin is only a blurred threshold.
    ramps[majors[end] - majors[start] == 1, COST] = np.inf
    return found


# Each pair of major knots, by their end and then from the nearest start downwards.
_PAIRS = np.array([(start, end) for end in range(MAJOR_KNOTS) for start in reversed(range(end))]).T


@lean_kernel
def ramp_sums(knots: Array, centres: Array, majors: Array, width: int, sums: Array, ramps: Array) -> None:
    """Fill in the sums of the hinges, and each ramp's SQUARE."""
    listed = 0
    for lane in range(0, width, LANES):
        copy_8(sums, HINGES, lane, sums, 0, lane, 1.0)
    for end in range(1, len(majors)):
        for lane in range(0, width, LANES):
            copy_8(sums, HINGES + end, lane, sums, HINGES + end - 1, lane, 1.0)
            for code in range(majors[end - 1] + 1, majors[end] + 1):
                add_8(sums, HINGES + end, lane, sums, code, lane, centres[code] - knots[code - 1])
                add_8(sums, HINGES + end, lane, sums, code + 1, lane, knots[code] - centres[code])
        plain = square = 0.0
        for start in range(end - 1, -1, -1):
            for code in range(majors[start] + 1, majors[start + 1] + 1):
                distance = knots[majors[end]] - centres[code]
                moment = (sums[code + 1, CURVATURE] - sums[code, CURVATURE]) * distance
                plain, square = plain + moment, square + moment * distance
            ramps[listed, SQUARE] = (plain - square * ramps[listed, SCALE]) * ramps[listed, SCALE]
            listed += 1


@vector_kernel
def choose(
    sums: Array, size: int, terms: int, candidates: Array, criterion: Criterion, cost: float, best: Array
) -> int:
    """Put in `best[ADD]` and `best[REPLACE]` the gain, index, negation and coefficient of a better test.

    `best[SHORTEN]` is for the parent alone. Returns a bit for each of the first two that changed.
    """
    known, whole, changed = sums[size], sums[size + 1], 0
    wald, margin = criterion.wald, 1e-3 * criterion.nat  # the margin keeps rounding from settling a tie
    for at in range(len(candidates) if whole[SUPPORT] else 0):
        low, high = sums[int(candidates[at, LOW])], sums[int(candidates[at, HIGH])]
        scale, is_blank = candidates[at, SCALE], at == 0
        if is_blank and high[SUPPORT] == low[SUPPORT]:
            continue
        rest = whole if is_blank else known  # a test and its negation add up to this
        inside = outside = 0.0
        for lane in range(LANES, LANES + terms):
            part = (high[lane] - low[lane]) * scale
            inside, outside = inside + part * part, outside + (rest[lane] - part) * (rest[lane] - part)
        for negated in range(2):
            factor = -scale if negated else scale
            support = negated * rest[SUPPORT] + factor * (high[SUPPORT] - low[SUPPORT])
            g = negated * rest[GRADIENT] + factor * (high[GRADIENT] - low[GRADIENT])
            h = (
                negated * rest[CURVATURE]
                + factor * (high[CURVATURE] - low[CURVATURE])
                - candidates[at, SQUARE]
            )
            h = h * (1 + 1e-5) - (outside if negated else inside)
            h, price = (h if h > 0 else 0.0) + criterion.ridge, cost + criterion.nat * candidates[at, COST]
            for move in range((2 if wald else 1) if criterion.fewest <= support <= criterion.most else 0):
                if move == REPLACE:
                    overlap = negated * rest[OVERLAP] + factor * (high[OVERLAP] - low[OVERLAP])
                    g, h = g + wald * overlap, h + overlap * overlap
                    price += wald * wald / 2 + criterion.excess
                    price += negated * rest[EXCESS] + factor * (high[EXCESS] - low[EXCESS])
                if g * criterion.sign < 0 or (g * criterion.trend * (2 * negated - 1) < 0 and not is_blank):
                    continue
                if g * g > 2 * h * (best[move, 0] + price + margin):
                    best[move, 0], best[move, 1], best[move, 2] = g * g / h / 2 - price, at, negated
                    best[move, 3], changed = g / h, changed | 1 << move
    g, h = whole[GRADIENT] + wald * whole[OVERLAP], whole[CURVATURE] * (1 + 1e-5) + criterion.ridge
    for lane in range(LANES, LANES + terms):
        h -= whole[lane] * whole[lane]
    h += whole[OVERLAP] * whole[OVERLAP]
    best[SHORTEN, 0] = g * g / h / 2 - wald * wald / 2 - criterion.excess - whole[EXCESS]
    return changed
