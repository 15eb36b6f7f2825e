"""Bin each column at round numbers, so that the thresholds and ramp ends that are searched can be printed."""

import math
from typing import NamedTuple

import numpy as np

from rulegen.learners.common.binning import MAX_BINS, BinnedColumn, encode_bins, quantile_bins
from rulegen.learners.common.kernels import lean_kernel, subroutine
from rulegen.learners.common.problem import Array, Feature

FINE_BINS, MAJOR_KNOTS = 64, 16
_HUGE = 1e100  # stands for infinity


class GridColumn(NamedTuple):
    """Bin `c` of an ordered column ends at knot `c`, inclusive. A category has no knots."""

    binned: BinnedColumn
    knots: Array
    majors: Array  # the indices of the roundest knots, at which ramps and coarse bins end

    def coarse_codes(self) -> Array:
        """For each fine bin and then the blank, its coarse bin."""
        fine = np.arange(self.binned.size + 1)
        if not self.binned.feature.is_ordered:
            return fine.astype(np.uint8)
        coarse = self.majors.searchsorted(fine).astype(np.uint8)
        coarse[-1] = len(self.majors) + 1
        return coarse


def grid_column(feature: Feature) -> GridColumn:
    if not feature.is_ordered:
        return GridColumn(quantile_bins(feature), np.empty(0), np.empty(0, np.int64))
    values = feature.values.astype(np.float64)
    ranked = np.sort(values)
    ranked = ranked[: ranked.searchsorted(np.nan)].clip(-_HUGE, _HUGE)
    edges, units, majors = np.full(MAX_BINS + 1, np.inf), np.empty(FINE_BINS), np.empty(MAJOR_KNOTS, np.int64)
    count = _place_knots(ranked, edges, units)
    knots, ends = edges[:count].copy(), ranked.searchsorted(edges[: count + 1], "right")
    size = int(ends.searchsorted(len(ranked))) + 1 if count else 0  # no value may lie above the last knot
    edges[max(size - 1, 0) :], codes = np.inf, np.empty(len(values), np.uint8)
    encode_bins(values, edges, size - 1, codes)
    lows, highs = ranked[np.append(0, ends)[:size]], ranked[ends[:size] - 1]
    column = BinnedColumn(feature, codes, size, None, lows, highs)
    return GridColumn(column, knots, majors[: _choose_majors(units[:count], majors)])


@lean_kernel
def _place_knots(ranked: Array, knots: Array, units: Array) -> int:
    """Cut the sorted values into windows of about equal size, and take the roundest number in each."""
    distinct = 0
    for at in range(len(ranked)):
        distinct += (at == 0) | (ranked[at] != ranked[at - 1])
    count, start = 0, 0
    while start < len(ranked):
        room, stop = len(units) - count, start + 1
        # The outermost windows are smaller, since rare outcomes often lie there.
        share = (len(ranked) - start) // room
        share = share // 4 if count == 0 else share // 2 if count == 1 else share
        share = (len(ranked) - start) * 2 // 3 if 1 < room <= 3 else share
        while stop < len(ranked) and (
            ranked[stop] == ranked[stop - 1] or (distinct > room and stop - start < share)
        ):
            distinct -= ranked[stop] != ranked[stop - 1]
            stop += 1
        distinct -= 1
        high = ranked[stop] if stop < len(ranked) else 1.05 * ranked[-1] - 0.05 * ranked[0]
        knots[count], units[count] = _roundest(ranked[start], high)
        count, start = count + 1, stop
    return count


@subroutine
def _roundest(low: float, high: float) -> tuple[float, float]:
    """The roundest number in [low, high), and the unit that it is a multiple of: 1, 5, 10, 50 and so on."""
    if low <= 0 and (high > 0 or low == 0):
        return 0.0, np.inf
    top = math.floor(math.log10(-low if low < 0 else high))
    for exponent in range(top, top - 12 if -10 < top < 22 else top, -1):
        power = math.pow(10.0, abs(exponent))
        for digit in (5, 1):
            unit = digit * power if exponent >= 0 else digit / power
            middle = np.floor((low + high) / 2 / unit + 0.5)
            for count in (middle, middle - 1):
                value = count * digit * power if exponent >= 0 else count * digit / power
                if low <= value < high or value == low:
                    return value, unit
    return low, 0.0


@lean_kernel
def _choose_majors(units: Array, majors: Array) -> int:
    """Choose the roundest knot of each group of knots. The groups are smaller towards the ends."""
    count, start, most = 0, 0, len(majors)
    while start < len(units):
        share = (count + 1) / most
        stop = int(len(units) * (0.5 * share + 0.25 - 0.25 * math.cos(math.pi * share)) + 0.5)
        stop = stop if stop > start and len(units) > most else start + 1
        majors[count] = (start + stop) // 2
        for at in range(start, stop):
            if units[at] > units[majors[count]]:
                majors[count] = at
        count, start = count + 1, stop
    return count
