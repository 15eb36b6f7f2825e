"""The columns as a grid of one-byte codes, on which the search runs."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulegen.learners.compiling import lean_kernel
from rulegen.learners.cover.costs import costs_of_tests
from rulegen.learners.problem import BLANK, Array, Feature, Problem
from rulegen.learners.sampling import spread_rows

CODES = 256
# Bins are placed on about this many rows.
_BINNING_ROWS = 10_000
_THREADED_ROWS = 30_000


@dataclass(frozen=True, eq=False)
class Column:
    """A feature's `codes` lie in range(size), and a blank has the code `size`.

    An ordered column's codes rise with its values. A category's `groups` give the code of each of its levels.
    """

    feature: Feature
    codes: Array
    size: int
    groups: Array


class Grid(NamedTuple):
    by_row: Array  # rows by columns, for histograms
    by_column: Array  # columns by rows, for filters
    starts: Array  # where each column's codes begin in a histogram, and where the last one's end
    levels: Array  # of each category; 0 for an ordered column
    members: Array  # for each place in a histogram, the number of levels that share its code
    costs: Array  # of a plain test on each column, in conditions


def code_columns(problem: Problem, features: Sequence[Feature]) -> list[Column]:
    sample = spread_rows(problem, _BINNING_ROWS)
    classes = problem.classes[sample]
    rarity = 1 / np.sqrt(np.bincount(classes, minlength=len(problem.labels)) + 1.0)
    # Coarse bins guard a small table against flukes. Thresholds are settled on the exact values in the end.
    bins = min(CODES - 1, max(16, round(0.6 * math.sqrt(problem.height))))

    def code(feature: Feature) -> Column:
        if not feature.is_ordered:
            return _category(feature, problem)
        values = feature.values.astype(np.float64)
        some, edges, codes = values[sample], np.full(CODES, np.inf), np.empty(len(values), np.uint8)
        count = _place_edges(some, some.argsort(), classes, rarity, bins, edges, np.empty((2, len(some))))
        _encode(values, edges, count, codes)
        return Column(feature, codes, count + 1, codes[:0])

    if problem.height < _THREADED_ROWS:
        return [code(feature) for feature in features]
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(code, features))


def grid_of(problem: Problem, columns: Sequence[Column], derived: int) -> Grid:
    """The last `derived` columns are differences and ratios."""
    by_column = np.array([column.codes for column in columns])
    sizes = np.array([column.size for column in columns])
    levels = np.array([len(column.groups) for column in columns])
    members = np.concatenate([np.bincount(column.groups, minlength=column.size + 1) for column in columns])
    sample = spread_rows(problem, _BINNING_ROWS)
    costs = costs_of_tests(by_column[:, sample].copy(), problem.classes[sample], sizes, levels, derived)
    starts = np.concatenate([[0], np.cumsum(sizes + 1)]).astype(np.uint32)
    return Grid(by_column.T.copy(), by_column, starts, levels, members, costs)


def _category(feature: Feature, problem: Problem) -> Column:
    size = min(len(feature.levels), CODES - 1)
    codes = np.arange(size + 1, dtype=np.uint8)  # BLANK indexes the last
    if size < len(feature.levels):
        codes = np.append(_grouped(feature, problem), size).astype(np.uint8)
    return Column(feature, codes.take(feature.values), size, codes[:BLANK])


def _grouped(feature: Feature, problem: Problem) -> Array:
    """Codes for more levels than a byte holds. The most telling keep their own; the rest share by leaning."""
    levels, labels, alone = len(feature.levels), len(problem.labels), CODES // 2
    cells = (feature.values.astype(np.int64) - BLANK) * labels + problem.classes
    counts = np.bincount(cells, problem.weights, (levels + 1) * labels).reshape(-1, labels)[1:]
    rows = counts.sum(axis=1) + 1e-300
    excess = counts - np.outer(rows, counts.sum(axis=0) / rows.sum())
    telling, rest = np.split(np.argsort(-excess.max(axis=1), kind="stable"), [alone])
    rest = rest[np.lexsort(((excess.max(axis=1) / rows)[rest], excess[rest].argmax(axis=1)))]
    codes = np.empty(levels, np.int64)
    codes[telling], codes[rest] = (
        range(alone),
        alone + np.arange(len(rest)) * (CODES - 1 - alone) // len(rest),
    )
    return codes


@lean_kernel
def _place_edges(
    values: Array, order: Array, classes: Array, rarity: Array, bins: int, edges: Array, gaps: Array
) -> int:
    """Cut only where the class changes, and most finely where it changes most. Returns the edges made."""
    found, at, mass, previous, mixed = 0, 0, 0.0, -1, 0
    while at < len(order) and values[order[at]] == values[order[at]]:
        start, label, weight = at, classes[order[at]], 0.0
        while at < len(order) and values[order[at]] == values[order[start]]:
            weight += rarity[classes[order[at]]]
            label = label if classes[order[at]] == label else -1
            at += 1
        if start and (label < 0 or label != previous):
            gaps[0, found], gaps[1, found] = values[order[start - 1]], mass
            found += 1
        if label < 0 or label != previous:
            mass += weight
            mixed += at - start if label < 0 else 1
        previous = label
    if 3 * mixed <= at:  # the classes lie in long runs, whose ends are no flukes
        bins = CODES - 1
    count, done = 0, 0.0
    for gap in range(found):
        room = bins - 1 - count
        if room and (found - gap <= room or gaps[1, gap] - done >= (mass - done) / (room + 1)):
            edges[count], done = gaps[0, gap], gaps[1, gap]
            count += 1
    return count


@lean_kernel
def _encode(values: Array, edges: Array, count: int, codes: Array) -> None:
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
