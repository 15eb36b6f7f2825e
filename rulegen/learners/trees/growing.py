"""Grow a tree from the top, a level at a time, so that neither depth nor many nodes cost much in Python.

Each column's rows are sorted once. Passing them down to the children keeps them sorted.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rulegen.learners.problem import Array
from rulegen.learners.trees.routing import (
    COLUMN,
    DEFAULT,
    FIRST,
    LEAF,
    START,
    STOP,
    WIDTH,
    Grown,
    descend,
    regroup,
)
from rulegen.learners.trees.sample import Sample
from rulegen.learners.trees.scanning import (
    GAIN,
    HEAVIEST,
    SPLIT_INFO,
    TINY,
    log_table,
    scan_numbers,
    scan_values,
)
from rulegen.progress import status


@dataclass(frozen=True, kw_only=True)
class Growth:
    by_ratio: bool  # C4.5's gain ratio and its treatment of blanks; for ID3 a blank is one more value
    in_sets: bool = False  # part a category's values in two, in place of a branch for each
    min_weight: float = 0.0  # that two branches of a test must have
    min_rows: int = 1  # that every branch must have
    max_depth: int | None = None


@dataclass(frozen=True, eq=False)
class Level:
    """The nodes of one depth, and their candidate tests. Only a node that may be split has rows here."""

    counts: Array  # [node, class]
    bounds: Array  # a node's rows are rows[bounds[node]:bounds[node + 1]]
    rows: Array
    found: Array  # [candidate, node, figure]
    ranges: list[Array]  # for each candidate, lines of (node, lowest code, highest code, branch)
    average: Array  # [node], the gain that a test must reach for its ratio to count
    choice: Array  # [node], a candidate or LEAF


class Grower:
    def __init__(self, sample: Sample, growth: Growth) -> None:
        self.sample, self.growth = sample, growth
        features, sizes = sample.columns.features, sample.columns.sizes
        # The candidates are a test of each column, then `is missing` for each column that has blanks.
        gappy = [at for at, size in enumerate(sizes) if growth.by_ratio and sample.codes[at].max() == size]
        self.columns = [*range(len(sizes)), *gappy]
        self._are_blank = [(sample.codes[at] == sizes[at]).astype(np.int32) for at in gappy]
        plain = [False] * len(gappy)
        self._is_charged = np.array([each.is_ordered or growth.in_sets for each in features] + plain)
        many = [len(each.levels) >= 0.3 * sample.weights.sum() for each in features]
        self._in_average = ~np.array(many + plain) | all(many)
        self._logs = log_table(sample.height)
        self._scratch = np.empty((sample.height, 4), np.int32)

    def grow(self, watch: Callable[[Level], None] | None = None) -> Grown:
        sample = self.sample
        places = np.zeros(sample.height, np.int32)  # each row's node, counted within its level
        counts, sizes = sample.tally()[None], np.array([sample.height])
        orders = [_sorted_rows(codes) for codes in sample.codes]
        levels: list[Grown] = []
        nodes_above = ranges_above = 0
        while len(counts):
            status(f"Growing the tree: depth {len(levels)}")
            is_open = self._may_split(counts, len(levels))
            bounds = np.concatenate(([0], np.cumsum(sizes * is_open)))
            cursors = np.append(np.where(is_open, bounds[:-1], -1), -1)  # the last is for LEAF
            for at, order in enumerate(orders):
                orders[at] = np.empty(bounds[-1], np.uint32)
                regroup(order, places, cursors.copy(), orders[at])
            level = self._scan(orders, bounds, counts)
            if watch:
                watch(level)
            nodes, ranges = self._chosen_tests(level)
            children = int(nodes[:, WIDTH].sum())
            counts, sizes = np.zeros((children, counts.shape[1])), np.zeros(children, np.int64)
            descend(
                nodes, ranges, sample.codes, sample.classes, sample.weights, orders[0], places, counts, sizes
            )
            nodes_above += len(nodes)
            nodes[:, FIRST] += nodes_above
            nodes[:, [START, STOP]] += ranges_above
            ranges_above += len(ranges)
            levels.append(Grown(nodes, ranges, level.counts))
        return Grown(*map(np.concatenate, zip(*levels, strict=True)))

    def _may_split(self, counts: Array, depth: int) -> Array:
        is_mixed = np.count_nonzero(counts, axis=1) > 1
        is_ample = counts.sum(axis=1) >= 2 * self.growth.min_weight - TINY
        return is_mixed & is_ample & (depth != self.growth.max_depth)  # type: ignore[no-any-return]

    def _scan(self, orders: list[Array], bounds: Array, counts: Array) -> Level:
        sample, growth, scratch = self.sample, self.growth, self._scratch
        found, ranges = np.zeros((len(self.columns), len(counts), 3)), []
        shared = (
            bounds,
            sample.classes,
            sample.weights,
            counts,
            self._logs,
            growth.min_weight,
            growth.min_rows,
        )
        for at, column in enumerate(self.columns):
            ranks, order, figures = sample.columns.ranks[column], orders[column], found[at]
            if at != column:
                are_blank = self._are_blank[at - len(orders)]
                lines = scan_values(are_blank, order, *shared, 2, False, figures, scratch)
                # Code 0 stood for all the column's values and code 1 for its blank.
                scratch[:lines, 1] *= ranks.size
                scratch[:lines, 2] += ranks.size - 1
                figures[:, HEAVIEST] = 0  # a value that training never saw is not missing
            elif sample.columns.features[column].is_ordered:
                lines = scan_numbers(ranks.codes, order, *shared, ranks.distinct, figures, scratch)
            else:
                size = ranks.size + (not growth.by_ratio)
                lines = scan_values(ranks.codes, order, *shared, size, growth.in_sets, figures, scratch)
            ranges.append(scratch[:lines].copy())
        return Level(counts, bounds, orders[0], found, ranges, *self._choose(found))

    def _choose(self, found: Array) -> tuple[Array, Array]:
        """ID3 takes the highest gain. C4.5 takes the highest ratio of those with at least average gain."""
        gain, split_info = found[..., GAIN], found[..., SPLIT_INFO]
        usable, merit, average = split_info > TINY, gain, np.zeros(gain.shape[1])
        if self.growth.by_ratio:
            usable &= (gain > TINY) | ~self._is_charged[:, None]
            counted = usable & self._in_average[:, None]
            average = (gain * counted).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)
            usable &= (gain >= average - 0.001) & (gain > TINY) & counted.any(axis=0)
            merit = gain / np.maximum(split_info, TINY)
        best = np.where(usable, merit.round(9), -np.inf).argmax(axis=0)
        return average, np.where(usable.any(axis=0), best, LEAF)

    def _chosen_tests(self, level: Level) -> tuple[Array, Array]:
        """The level's `nodes` and `ranges`, with children and lines counted from 0."""
        choice, everyone = level.choice, np.arange(len(level.choice))
        lines = np.concatenate([each[choice[each[:, 0]] == at] for at, each in enumerate(level.ranges)])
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
