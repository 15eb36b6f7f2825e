"""A number's fuzzy partition: a few spans with round ends, which all nodes and all trees share."""

import bisect
from decimal import Decimal

import numpy as np

from rulegen.learners.common.binning import BinnedColumn
from rulegen.learners.common.predicates import Span
from rulegen.learners.common.problem import Array

MAX_SPANS = 4  # they make five terms

Footprint = tuple[tuple[float, float], tuple[float, float]]
"""The ranges of a type-2 ramp's start and of its end."""


class Partition:
    """`spans` are in rising order and never overlap. `sources` has the counts that each was made from."""

    def __init__(self, column: BinnedColumn) -> None:
        self.column = column
        self.spans: list[Span] = []
        self.sources: dict[Span, Array] = {}

    @property
    def has_room(self) -> bool:
        return len(self.spans) < MAX_SPANS

    def add(self, span: Span, source: Array) -> None:
        if span not in self.sources:
            bisect.insort(self.spans, span)
            self.sources[span] = source

    def fitted(self, span: Span) -> Span | None:
        """The span in round numbers and clear of the others, or None if one of them holds its middle."""
        start, end = span = self._rounded(span)
        for other in self.spans:
            if other.end <= span.middle:
                start = max(start, other.end)
            elif other.start >= span.middle:
                end = min(end, other.start)
            else:
                return None
        return Span(start, end) if start < end else None

    def step(self, span: Span) -> Decimal:
        """The coarsest of 1, 5, 10, 50... that is small beside the span, or fits in the bins at its ends."""
        column = self.column
        near = np.minimum(column.highs.searchsorted(span), column.size - 1)
        room = Decimal(max((span.end - span.start) / 3, (column.highs - column.lows)[near].min()))
        power = Decimal(1).scaleb(room.adjusted())
        return 5 * power if 5 * power <= room else power

    def _rounded(self, span: Span) -> Span:
        step = self.step(span)
        start, end = round_to(span.start, step), round_to(span.end, step)
        if start == end:
            start, end = round_to(start, step, -1), round_to(end, step, 1)
        return Span(start, end) if start < end else span


def round_to(value: float, step: Decimal, further: int = 0) -> float:
    """The nearest multiple of `step`, or the one so many steps further."""
    return float((round(Decimal(value) / step) + further) * step)
