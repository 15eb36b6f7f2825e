"""Grow a tree from the top, a level at a time, so that neither depth nor many nodes cost much in Python.

Each column's rows are sorted once. Passing them down to the children keeps them sorted.
"""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from rulegen.learners.common.problem import Array
from rulegen.learners.common.ranked import RankedData
from rulegen.learners.trees.routing import (
    COLUMN,
    DEFAULT,
    FIRST,
    LEAF,
    START,
    STOP,
    WIDTH,
    TreeArrays,
    descend,
    regroup,
)
from rulegen.learners.trees.split_search import (
    GAIN,
    HEAVIEST,
    SPLIT_INFO,
    TINY,
    log_table,
    scan_numbers,
    scan_values,
)
from rulegen.progress import status

_SHARED_CELLS = 30_000  # from this much work in a level, a second thread helps


@dataclass(frozen=True, kw_only=True)
class GrowthSettings:
    by_ratio: bool  # C4.5's gain ratio and its treatment of blanks; for ID3 a blank is one more value
    in_sets: bool = False  # split a category's values in two, in place of a branch for each
    min_weight: float = 0.0  # that two branches of a test must have
    min_rows: int = 1  # that every branch must have
    max_depth: int | None = None


@dataclass(frozen=True, eq=False)
class TreeLevel:
    """The nodes of one depth, and their candidate tests. Only a node that may be split has rows here."""

    counts: Array  # [node, class]
    bounds: Array  # a node's rows are rows[bounds[node]:bounds[node + 1]]
    rows: Array
    found: Array  # [candidate, node, figure]
    ranges: dict[int, Array]  # for each candidate, lines of (node, lowest code, highest code, branch)
    average: Array  # [node], the gain that a test must reach for its ratio to count
    choice: Array  # [node], a candidate or LEAF


class TreeGrower:
    """Grows one tree."""

    def __init__(self, data: RankedData, settings: GrowthSettings) -> None:
        self.data, self.settings = data, settings
        features, sizes = [each.feature for each in data.columns], [each.size for each in data.columns]
        # The candidates are a test of each column, then `is missing` for each column that has blanks.
        with_blanks = [
            at for at, size in enumerate(sizes) if settings.by_ratio and data.codes[at].max() == size
        ]
        self.columns = [*range(len(sizes)), *with_blanks]
        self._candidates = [[column] for column in range(len(sizes))]
        for at, column in enumerate(with_blanks, len(sizes)):
            self._candidates[column].append(at)
        self._are_blank = {at: (data.codes[at] == sizes[at]).astype(np.int32) for at in with_blanks}
        plain = [False] * len(with_blanks)
        self._has_mdl_cost = np.array([each.is_ordered or settings.in_sets for each in features] + plain)
        many = [len(each.levels) >= 0.3 * data.weights.sum() for each in features]
        self._in_average = ~np.array(many + plain) | all(many)
        self._logs = log_table(data.height)
        self._orders = [_sorted_rows(codes) for codes in data.codes]  # of the level last scanned

    def grow(self, watch: Callable[[TreeLevel], None] | None = None) -> TreeArrays:
        data = self.data
        table = (data.codes, data.classes, data.weights)
        places = np.zeros(data.height, np.int32)  # each row's node, counted within its level
        counts, sizes = data.tally()[None], np.array([data.height])
        levels: list[TreeArrays] = []
        nodes_above = ranges_above = 0
        with ThreadPoolExecutor(1) as helper:
            while len(counts):
                status(f"Growing the tree: depth {len(levels)}")
                level = self._scan(places, counts, sizes * self._may_split(counts, len(levels)), helper)
                if watch:
                    watch(level)
                nodes, ranges = self._chosen_tests(level)
                children = int(nodes[:, WIDTH].sum())
                counts, sizes = np.zeros((children, counts.shape[1])), np.zeros(children, np.int64)
                descend(nodes, ranges, *table, level.rows, places, counts, sizes)
                nodes_above += len(nodes)
                nodes[:, FIRST] += nodes_above
                nodes[:, START : STOP + 1] += ranges_above
                ranges_above += len(ranges)
                levels.append(TreeArrays(nodes, ranges, level.counts))
        return TreeArrays(*map(np.concatenate, zip(*levels, strict=True)))

    def _may_split(self, counts: Array, depth: int) -> Array:
        is_mixed = np.count_nonzero(counts, axis=1) > 1
        is_large = counts.sum(axis=1) >= 2 * self.settings.min_weight - TINY
        return is_mixed & is_large & (depth != self.settings.max_depth)  # type: ignore[no-any-return]

    def _scan(self, places: Array, counts: Array, sizes: Array, helper: Executor) -> TreeLevel:
        """Pass the rows down to a level's nodes, of which `sizes` are to be split, and score their tests."""
        bounds = np.concatenate(([0], sizes.cumsum()))
        cursors = np.append(np.where(sizes, bounds[:-1], -1), -1)  # the last is for LEAF
        found, ranges = np.zeros((len(self.columns), len(counts), 3)), {}

        waiting = iter(range(len(self._orders)))  # each thread takes the next column when it is free

        def scan_columns() -> None:
            scratch = np.empty((bounds[-1], 4), np.int32)
            for column in waiting:
                order, self._orders[column] = self._orders[column], np.empty(bounds[-1], np.uint32)
                regroup(order, places, cursors.copy(), self._orders[column])
                for at in self._candidates[column]:
                    ranges[at] = scratch[: self._score(at, bounds, counts, found[at], scratch)].copy()

        other = helper.submit(scan_columns) if bounds[-1] * len(self.columns) >= _SHARED_CELLS else None
        scan_columns()
        if other:
            other.result()
        return TreeLevel(counts, bounds, self._orders[0], found, ranges, *self._choose(found))

    def _score(self, candidate: int, bounds: Array, counts: Array, found: Array, ranges: Array) -> int:
        data, settings, column = self.data, self.settings, self.columns[candidate]
        binned, limits = data.columns[column], (settings.min_weight, settings.min_rows)
        shared = (self._orders[column], bounds, data.classes, data.weights, counts, self._logs, *limits)
        if candidate != column:
            lines = scan_values(self._are_blank[column], *shared, 2, False, found, ranges)
            # Code 0 stood for all the column's values and code 1 for its blank.
            ranges[:lines, 1] *= binned.size
            ranges[:lines, 2] += binned.size - 1
            found[:, HEAVIEST] = 0  # a value that training never saw is not missing
            return lines
        if binned.feature.is_ordered:
            return scan_numbers(binned.codes, *shared, binned.lows, found, ranges)
        size = binned.size + (not settings.by_ratio)
        return scan_values(binned.codes, *shared, size, settings.in_sets, found, ranges)

    def _choose(self, found: Array) -> tuple[Array, Array]:
        """ID3 takes the highest gain. C4.5 takes the highest ratio of those with at least average gain."""
        gain, split_info = found[..., GAIN], found[..., SPLIT_INFO]
        usable, score, average = split_info > TINY, gain, np.zeros(gain.shape[1])
        if self.settings.by_ratio:
            usable &= (gain > TINY) | ~self._has_mdl_cost[:, None]
            counted = usable & self._in_average[:, None]
            average = (gain * counted).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)
            usable &= (gain >= average - 0.001) & (gain > TINY) & counted.any(axis=0)
            score = gain / np.maximum(split_info, TINY)
        best = np.where(usable, score.round(9), -np.inf).argmax(axis=0)
        return average, np.where(usable.any(axis=0), best, LEAF)

    def _chosen_tests(self, level: TreeLevel) -> tuple[Array, Array]:
        """The level's `nodes` and `ranges`, with children and lines counted from 0."""
        choice, everyone = level.choice, np.arange(len(level.choice))
        lines = np.concatenate([each[choice[each[:, 0]] == at] for at, each in level.ranges.items()])
        lines = lines[lines[:, 0].argsort(kind="stable")]
        nodes = np.zeros((len(choice), 6), np.int32)
        nodes[:, COLUMN] = np.array([*self.columns, LEAF])[choice]
        np.maximum.at(nodes[:, WIDTH], lines[:, 0], lines[:, 3] + 1)
        nodes[:, FIRST] = nodes[:, WIDTH].cumsum() - nodes[:, WIDTH]
        nodes[:, DEFAULT] = level.found[choice, everyone, HEAVIEST]
        nodes[:, START] = lines[:, 0].searchsorted(everyone)
        nodes[:, STOP] = lines[:, 0].searchsorted(everyone, "right")
        return nodes, lines[:, 1:].copy()


def _sorted_rows(codes: Array) -> Array:
    sizes = np.bincount(codes)
    order = np.empty(len(codes), np.uint32)
    regroup(np.arange(len(codes), dtype=np.uint32), codes, sizes.cumsum() - sizes, order)
    return order
