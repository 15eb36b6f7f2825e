"""Turn a feature into small integer codes: exact ranks, quantile bins, or bins placed by the classes."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.problem import NO_LEVEL, Array, Feature, Problem
from rulegen.learners.common.sampling import sample_rows

MAX_BINS = 255  # with one more code for blanks, a byte holds them
BINNING_ROWS = 10_000  # supervised bins are placed on a sample of about this size
_THREADED_ROWS = 30_000
_HUGE = 1e300  # stands for infinity, since a ramp needs a finite width

Gap = tuple[float, float]
"""Two neighbouring values of a column, with a threshold to go between them."""


@dataclass(frozen=True, eq=False)
class BinnedColumn:
    """Each row's code is in range(size), or is `size` for a blank. Ordered values have rising codes."""

    feature: Feature
    codes: Array
    size: int
    level_codes: Array | None = None  # the code of each level of a category, if some share one
    # The least and the greatest value in each bin. Supervised binning saves the time of finding them.
    lows: Array = field(default_factory=lambda: np.empty(0))
    highs: Array = field(default_factory=lambda: np.empty(0))

    @cached_property
    def centres(self) -> Array:
        return (self.lows + self.highs) / 2  # type: ignore[no-any-return]

    def gap_below(self, code: int) -> Gap | None:
        """The gap between a bin and the one before it, if there are both."""
        if not 0 < code < self.size:
            return None
        if len(self.lows):
            return self.highs[code - 1], self.lows[code]
        values, codes = self.feature.values, self.codes
        return float(values[codes < code].max()), float(values[(codes >= code) & (codes < self.size)].min())


def exact_bins(feature: Feature) -> BinnedColumn:
    """A code (int32) for each distinct value."""
    if not feature.is_ordered:
        size = len(feature.levels)
        return BinnedColumn(feature, np.where(feature.blanks, size, feature.values).astype(np.int32), size)
    # NaN sorts last and counts as one value, which gives it the code after the last number.
    distinct, codes = np.unique(feature.values.astype(np.float64, copy=False), return_inverse=True)
    distinct = distinct[~np.isnan(distinct)]
    return BinnedColumn(feature, codes.astype(np.int32), len(distinct), lows=distinct, highs=distinct)


def quantile_bins(feature: Feature) -> BinnedColumn:
    """One-byte codes for bins of about equal size. A category's rarest levels share the last."""
    exact = exact_bins(feature)
    values = exact.lows.clip(-_HUGE, _HUGE)
    if exact.size <= MAX_BINS:
        return replace(exact, codes=exact.codes.astype(np.uint8), lows=values, highs=values)
    rows = np.bincount(exact.codes)[: exact.size]
    if not feature.is_ordered:
        return _binned_levels(feature, np.minimum(np.argsort(-rows, kind="stable").argsort(), MAX_BINS - 1))
    shares = np.minimum(rows, rows.sum() // MAX_BINS)  # so that one common value does not use up the bins
    quantiles = (shares.cumsum() - shares) * MAX_BINS // shares.sum()
    opens = np.append(True, quantiles[1:] > quantiles[:-1])
    codes = (np.append(opens, True).cumsum() - 1).astype(np.uint8)[exact.codes]
    return BinnedColumn(feature, codes, int(opens.sum()), None, values[opens], values[np.roll(opens, -1)])


def supervised_bins(problem: Problem, features: Sequence[Feature]) -> list[BinnedColumn]:
    """One-byte codes. A number is cut only at boundary points, where the class changes."""
    sample = sample_rows(problem, BINNING_ROWS, "bins")
    # Between any two values, a numeric target may change.
    classes = (
        problem.classes[sample] if problem.amounts is None else np.full_like(problem.classes[sample], -1)
    )

    def binned(feature: Feature) -> BinnedColumn:
        if not feature.is_ordered:
            return _binned_levels(feature, _grouped_levels(feature, problem))
        values = feature.values.astype(np.float64)
        some, edges, codes = values[sample], np.full(MAX_BINS + 1, np.inf), np.empty(len(values), np.uint8)
        count = _place_edges(some, some.argsort(), classes, edges, np.empty(len(some) + 1, np.int64))
        encode_bins(values, edges, count, codes)
        return BinnedColumn(feature, codes, count + 1)

    if problem.height < _THREADED_ROWS:
        return [binned(feature) for feature in features]
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(binned, features))


def _binned_levels(feature: Feature, level_codes: Array | None) -> BinnedColumn:
    size = min(len(feature.levels), MAX_BINS)
    if level_codes is None:  # NO_LEVEL wraps round to the highest byte
        return BinnedColumn(feature, np.minimum(feature.values.astype(np.uint8), np.uint8(size)), size)
    lookup = np.append(level_codes, size).astype(np.uint8)
    return BinnedColumn(feature, lookup.take(feature.values), size, level_codes)


def _grouped_levels(feature: Feature, problem: Problem) -> Array | None:
    """Of too many levels, the most predictive keep a code each, and the rest share by their class rates."""
    levels, labels, alone = len(feature.levels), len(problem.labels), 128
    if levels <= MAX_BINS:
        return None
    cells = (feature.values.astype(np.int64) - NO_LEVEL) * labels + problem.classes
    counts = np.bincount(cells, problem.weights, (levels + 1) * labels).reshape(-1, labels)[1:]
    rows = counts.sum(axis=1) + 1e-300
    excess = counts - np.outer(rows, counts.sum(axis=0) / rows.sum())
    best, rest = np.split(np.argsort(-excess.max(axis=1), kind="stable"), [alone])
    rest = rest[np.lexsort(((excess.max(axis=1) / rows)[rest], excess[rest].argmax(axis=1)))]
    codes = np.empty(levels, np.int64)
    codes[best], codes[rest] = range(alone), alone + np.arange(len(rest)) * (MAX_BINS - alone) // len(rest)
    return codes


@lean_kernel
def _place_edges(values: Array, order: Array, classes: Array, edges: Array, gaps: Array) -> int:
    """Cut at the boundary points on each side of evenly spaced quantiles. Returns the number of edges."""
    found, at, previous = 0, 0, -1
    while at < len(order) and values[order[at]] == values[order[at]]:
        start, label = at, classes[order[at]]
        while at < len(order) and values[order[at]] == values[order[start]]:
            label = label if classes[order[at]] == label else -1
            at += 1
        if start and (label < 0 or label != previous):
            gaps[found], found = start, found + 1
        previous = label
    count, done, gaps[found] = 0, 0, at
    for gap in range(found):
        room = MAX_BINS - 1 - count
        if room and (found - gap <= room or gaps[gap + 1] - done > (at - done) / (room + 1)):
            edges[count], done = values[order[gaps[gap] - 1]], gaps[gap]
            count += 1
    return count


@lean_kernel
def encode_bins(values: Array, edges: Array, count: int, codes: Array) -> None:
    """A binary search with no branches, a step at a time for a block of rows. `edges` ends in infinities."""
    top = 1
    while 2 * top <= count:
        top += top
    for start in range(0, len(values), 2048):
        some, found = values[start : start + 2048], codes[start : start + 2048]
        for row in range(len(some)):
            found[row] = 0
        step = top
        while step:
            # Each step appends a bit. Adding `step` or 0 would compile to a branch, which is often missed.
            middles = edges[step - 1 :: 2 * step]
            for row in range(len(some)):
                found[row] = 2 * found[row] + (middles[found[row]] < some[row])
            step >>= 1
        for row in range(len(some)):
            found[row] = found[row] if some[row] == some[row] else count + 1
