"""A learned test on one binned column. Every method gives its rules as conjunctions of these."""

from typing import NamedTuple

import numpy as np

from rulegen.learners.common.binning import BinnedColumn
from rulegen.learners.common.problem import Array

Codes = range | frozenset[int]
NO_CODES: Codes = frozenset()


class Span(NamedTuple):
    """The interval over which a ramp passes from 0 to 1."""

    start: float
    end: float

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    def rising(self, values: Array) -> Array:
        inside = np.minimum(np.maximum(values, self.start), self.end)
        return (inside - self.start) / (self.end - self.start)


class Predicate(NamedTuple):
    """It passes the rows with one of `codes`, a range or a set of levels, or else is a ramp over `span`."""

    column: int
    codes: Codes = NO_CODES
    blank: bool = False  # whether blanks pass too
    negated: bool = False  # whether it passes every level but those of the set, unseen ones included
    span: Span | None = None
    rises: bool = False

    @classmethod
    def of_codes(cls, column: int, codes: Codes, size: int) -> "Predicate":
        """`codes` may include `size`, the code of a blank."""
        if size not in codes:
            return cls(column, codes)
        known = range(codes.start, size) if isinstance(codes, range) else codes - {size}
        return cls(column, known or NO_CODES, blank=True)

    def intersect(self, other: "Predicate") -> "Predicate":
        """Both as one. They are on one column, and are both crisp or ramps of one direction."""
        blank, own, others = self.blank and other.blank, self.codes, other.codes
        if self.span and other.span:
            return self._replace(span=(max if self.rises else min)(self.span, other.span), blank=blank)
        if isinstance(own, range) and isinstance(others, range):
            shared = range(max(own.start, others.start), min(own.stop, others.stop))
            return Predicate(self.column, shared or NO_CODES, blank)
        return Predicate(self.column, frozenset(own).intersection(others), blank)

    def comparisons(self, column: BinnedColumn) -> int:
        """How many it takes to write. An interval with two ends is two, and `or x is missing` one more."""
        is_interval = isinstance(self.codes, range) and self.codes.start > 0 and self.codes.stop < column.size
        return max(1, bool(self.codes or self.span) + is_interval + self.blank)

    def degrees(self, column: BinnedColumn) -> Array:
        """The degree to which each bin, and then a blank, passes."""
        degrees = np.zeros(column.size + 1)
        if self.span:
            rising = self.span.rising(column.centres)
            degrees[:-1] = rising if self.rises else 1 - rising
        else:
            degrees[:-1] = self.negated
            degrees[list(self.codes)] = not self.negated
        degrees[-1] = self.blank
        return degrees

    def holds(self, column: BinnedColumn, rows: Array | slice = slice(None)) -> Array:
        """Whether each of these rows passes a crisp predicate."""
        codes: Array = column.codes[rows]
        if isinstance(self.codes, range) and not self.blank:
            return (codes >= self.codes.start) & (codes < self.codes.stop)
        return (self.degrees(column) > 0).take(codes)


Path = dict[int, Predicate]
"""A conjunction of crisp predicates, with one for each column that it tests."""


def extend(path: Path, predicate: Predicate) -> Path:
    """The path with one more predicate, so that `x <= 80, x <= 40, x > 10` becomes `10 < x <= 40`."""
    earlier = path.get(predicate.column)
    # In a tree, blanks can come down a branch that does not name them, so `is missing` takes its place.
    merged = earlier.intersect(predicate) if earlier and not predicate.blank else predicate
    return {**path, predicate.column: merged}
