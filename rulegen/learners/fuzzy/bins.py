"""Each column as a few bins, and the tests that a tree's branches make on them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rulegen.learners.coding import rank
from rulegen.learners.problem import Array, Feature

MAX_BINS = 255
# A ramp must have a finite width, so the infinities stand here.
_HUGE = 1e300

Ends = tuple[tuple[float, float], tuple[float, float]]
"""The ranges of a ramp's start and of its end."""


class Span(NamedTuple):
    """The stretch over which a number passes from low to high."""

    start: float
    end: float

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    @property
    def ends(self) -> Ends:
        return (self.start, self.start), (self.end, self.end)

    def rising(self, values: Array) -> Array:
        inside = np.minimum(np.maximum(values, self.start), self.end)
        return (inside - self.start) / (self.end - self.start)


class Test(NamedTuple):
    """The low or `high` side of a `span` on a number, or else some `bins`. Blanks pass if `blank`."""

    column: int
    span: Span | None = None
    high: bool = False
    bins: frozenset[int] = frozenset()
    blank: bool = False


Path = tuple[Test, ...]


def merged(tests: Iterable[Test]) -> Path:
    """The same conjunction, with one set of bins and one bound on each side of a column."""
    kept: dict[tuple[int, bool, bool], Test] = {}
    for test in tests:
        key = (test.column, test.span is None, test.high)
        if other := kept.get(key):
            span = (max if test.high else min)(test.span, other.span) if test.span and other.span else None
            test = Test(test.column, span, test.high, test.bins & other.bins, test.blank and other.blank)
        kept[key] = test
    return tuple(kept.values())


@dataclass(frozen=True, eq=False)
class Column:
    """`codes` (uint8) give each row's bin, and a blank has the code `size`.

    A bin of an ordered column holds the values from `lows` to `highs`. Each level's bin is in `homes`.
    """

    feature: Feature
    codes: Array
    size: int
    homes: Array
    lows: Array
    highs: Array
    centres: Array
    _tables: dict[Test, Array] = field(default_factory=dict)

    def table(self, test: Test) -> Array:
        """The degree to which each bin, and then a blank, passes the test."""
        if test in self._tables:
            return self._tables[test]
        table = self._tables[test] = np.zeros(self.size + 1)
        if test.span:
            rising = test.span.rising(self.centres)
            table[:-1] = rising if test.high else 1 - rising
        else:
            table[list(test.bins)] = 1
        table[-1] = test.blank
        return table

    def conditions(self, test: Test) -> int:
        """How many the test takes to write. A range of dates is two, and a blank is one more."""
        is_range = self.feature.is_ordered and bool(test.bins) and test.bins.isdisjoint((0, self.size - 1))
        return bool(test.span or test.bins) + is_range + test.blank

    def further_values(self, test: Test) -> int:
        """How many levels the test names after the first."""
        return 0 if self.feature.is_ordered else max(0, min(len(test.bins), self.size - len(test.bins)) - 1)


def bin_column(feature: Feature) -> Column:
    ranks = rank(feature)
    values = ranks.distinct.clip(-_HUGE, _HUGE)
    if ranks.size <= MAX_BINS:
        codes = ranks.codes.astype(np.uint8)
        return Column(feature, codes, ranks.size, np.arange(ranks.size), values, values, values)
    rows, lows, highs = np.bincount(ranks.codes)[: ranks.size], values, values
    if feature.is_ordered:
        # Equal shares of the rows, capped so that one common value does not use up the bins.
        shares = np.minimum(rows, rows.sum() // MAX_BINS)
        quantiles = (shares.cumsum() - shares) * MAX_BINS // shares.sum()
        opens = np.append(True, quantiles[1:] > quantiles[:-1])
        homes, lows, highs = opens.cumsum() - 1, values[opens], values[np.append(opens[1:], True)]
    else:
        # The rarest levels share the last bin.
        homes = np.minimum(np.argsort(-rows, kind="stable").argsort(), MAX_BINS - 1)
    size = int(homes.max()) + 1
    codes = np.append(homes, size).astype(np.uint8)[ranks.codes]
    return Column(feature, codes, size, homes, lows, highs, (lows + highs) / 2)
