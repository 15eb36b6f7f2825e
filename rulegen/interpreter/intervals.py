"""Cut a column of numbers into intervals, within which some tests against literals give one answer."""

import math
from collections.abc import Iterable

import numpy as np

from rulegen.interpreter.arrays import Array
from rulegen.interpreter.numbering import as_number
from rulegen.model import Compare, Test, values_in

_GRID = 4096  # cells of equal width, from which the search for an interval starts
_MOST_STEPS = 4  # from a cell to an interval. Where edges lie closer together, a binary search is quicker
_HUGE = 1e300


class Intervals:
    """Interval i ends with `edges[i]`, and holds it. The last two edges are infinity and, for blanks, NaN."""

    def __init__(self, tests: Iterable[Test]) -> None:
        edges = set[float]()
        for test in tests:
            op = test.op if isinstance(test, Compare) else "in"
            for number in map(as_number, values_in(test)):
                if op not in ("<", ">="):
                    edges.add(number)
                if op not in ("<=", ">"):
                    edges.add(math.nextafter(number, -math.inf))
        self.edges = np.array([*sorted(edges), np.inf, np.nan])
        self._low, high = max(min(edges, default=0.0), -_HUGE), max(edges, default=0.0)
        self._scale = min(max(_GRID / (high - self._low or 1), 1 / _HUGE), _HUGE)
        counts = np.bincount(self._cells(self.edges[:-2]), minlength=_GRID + 1)
        self._firsts, self._steps = counts.cumsum() - counts, counts.max()

    def of(self, numbers: Array) -> Array:
        """Each number's interval."""
        if self._steps > _MOST_STEPS:
            return np.asarray(self.edges.searchsorted(numbers))
        places: Array = self._firsts.take(self._cells(numbers), mode="clip")  # a blank has no cell
        for _ in range(self._steps):
            places += numbers > self.edges.take(places, mode="wrap")
        places[np.isnan(numbers)] = len(self.edges) - 1
        return places

    def _cells(self, numbers: Array) -> Array:
        """However this rounds, a greater number never gets an earlier cell."""
        scaled = np.subtract(numbers, self._low, dtype=np.float64)
        scaled *= self._scale
        return np.asarray(scaled.clip(0, _GRID, out=scaled).astype(np.intp))
