"""Interval type-2 terms: how far the ends of a ramp move under bootstrap resampling."""

from collections.abc import Callable

import numpy as np

from rulegen.evaluation.random_streams import random_stream
from rulegen.learners.common.binning import BinnedColumn
from rulegen.learners.common.predicates import Span
from rulegen.learners.common.problem import Array
from rulegen.learners.fuzzy.partitions import Footprint, Partition, round_to

RESAMPLES = 40


def footprint(
    partition: Partition, span: Span, make: Callable[[BinnedColumn, Array], list[Span]]
) -> Footprint:
    """Each end, give or take its mean move. `make` partitions a column from its counts by bin and class."""
    random, found = random_stream("footprints"), [span]
    for _ in range(RESAMPLES):
        # Drawing each row a Poisson number of times is the bootstrap, and needs only the counts.
        if spans := make(partition.column, random.poisson(partition.sources[span]).astype(np.float64)):
            found.append(min(spans, key=lambda other: abs(other.middle - span.middle)))
    # A ramp that moves by more than its width is another ramp, and a few of those would swamp the mean.
    moves = np.minimum(np.abs(found - np.median(found, axis=0)), span.end - span.start).mean(axis=0)
    start, end = (_around(value, move, partition) for value, move in zip(span, moves.tolist(), strict=True))
    # The narrowest and the widest reading must both be ramps, so the other end may have to give way.
    step = partition.step(span)
    if start[0] >= end[0]:
        start = round_to(end[0], step, -1), start[1]
    if start[1] >= end[1]:
        end = end[0], round_to(start[1], step, 1)
    return (start, end) if start[0] < end[0] and start[1] < end[1] else ((span.start,) * 2, (span.end,) * 2)


def _around(value: float, move: float, partition: Partition) -> tuple[float, float]:
    if not move:
        return value, value
    step = partition.step(Span(value - move, value + move))
    return min(value, round_to(value - move, step)), max(value, round_to(value + move, step))
