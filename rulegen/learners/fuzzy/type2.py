"""Type-2 terms: how far the ends of a ramp move when the rows that it was made from are drawn again."""

from collections.abc import Callable

import numpy as np

from rulegen.learners.fuzzy.bins import Column, Span
from rulegen.learners.fuzzy.knobs import K
from rulegen.learners.fuzzy.partitions import Partition, round_to
from rulegen.learners.fuzzy.terms import Ends
from rulegen.learners.problem import Array

RESAMPLES = 40
_PERCENTILES = (16, 50, 84)  # as one standard deviation would, but unmoved by a few wild ramps


def footprint(partition: Partition, span: Span, make: Callable[[Column, Array], list[Span]]) -> Ends:
    """`make` is the method of partition, from a column's counts by bin and class."""
    random, found = np.random.default_rng(0), [span]
    for _ in range(RESAMPLES):
        # Drawing each row a Poisson number of times is the bootstrap, and needs only the counts.
        if spans := make(partition.column, random.poisson(partition.sources[span]).astype(np.float64)):
            found.append(min(spans, key=lambda other: abs(other.middle - span.middle)))
    low, median, high = np.percentile(found, K.get("pc", _PERCENTILES), axis=0)
    start, end = (
        (min(value, round_to(value - down, step)), max(value, round_to(value + up, step)))
        for value, down, up in zip(span, (median - low).tolist(), (high - median).tolist(), strict=True)
        for step in [partition.step(Span(value - down, value + up))]
    )
    # The narrowest and the widest reading must both be ramps.
    step = partition.step(span)
    if start[0] >= end[0]:
        start = round_to(end[0] - step, step), start[1]
    if start[1] >= end[1]:
        end = end[0], round_to(start[1] + step, step)
    return start, end
