"""Split training data for validation: by stratified folds, by whole groups, or by time."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from rulegen.evaluation.random_streams import random_stream
from rulegen.evaluation.weights import are_frequencies
from rulegen.learners.common.binning import exact_bins
from rulegen.learners.common.problem import Array, Feature, Problem
from rulegen.learners.pipeline.training_data import RowKey, TrainingData

PARTS = 5  # a single split holds out one of this many
_CHECK_FOLDS, _CHECK_ROWS = 3, 20_000  # from this many rows, one split is enough to check a signal
_SAMPLE_ROWS = 10_000
_MOST_COPIES = 10  # rows that repeat more often than this, on average, are a population and not copies

Split = tuple[TrainingData, TrainingData]
"""The rows to learn from, and those held out."""


def splits(data: TrainingData, folds: int, purpose: str) -> Iterator[Split]:
    """At most `folds` splits, of which none has an empty side."""
    parts = PARTS if folds == 1 else folds
    if data.times:
        masks = _time_masks(data, data.times.values, folds, purpose)
    elif data.weights is not None and are_frequencies(data.weights) and not data.groups:
        yield from islice(_frequency_splits(data, data.weights, parts, purpose), folds)
        return
    else:
        assigned = assign_folds(data, parts, purpose)
        masks = ((assigned != fold, assigned == fold) for fold in range(min(folds, assigned.max() + 1)))
    for seen, held in masks:
        if seen.any() and held.any():
            yield data.take(np.flatnonzero(seen)), data.take(np.flatnonzero(held))


def check_splits(data: TrainingData, purpose: str) -> Iterator[Split]:
    """The splits on which a fit checks a choice of its own."""
    return splits(
        with_copies_grouped(data), _CHECK_FOLDS if data.problem.height < _CHECK_ROWS else 1, purpose
    )


def assign_folds(data: TrainingData, folds: int, purpose: str) -> Array:
    """Each row's fold. The folds share each class evenly. A group has its first row's class."""
    firsts = groups = np.arange(data.problem.height)
    if data.groups:
        _, firsts, groups = np.unique(data.groups.values, return_index=True, return_inverse=True)
    # In the table's order, so that the folds do not depend on how the values are coded.
    shuffled = random_stream(purpose).permutation(firsts.argsort(kind="stable"))
    # The count goes on from one class to the next, so that rare classes do not pile up in the first fold.
    order = shuffled[np.argsort(data.problem.classes[firsts[shuffled]].astype(np.int16), kind="stable")]
    assigned = np.empty(len(firsts), np.int32)
    assigned[order] = np.arange(len(firsts)) % folds
    return assigned[groups]


def with_copies_grouped(data: TrainingData) -> TrainingData:
    """Unless the rows have groups, put copies of a row in one, so that none is judged by its twin.

    Equal rows are separate cases if their labels often differ, or if new rows would equal them too.
    """
    problem = data.problem
    if data.groups or data.times:
        return data
    digests = _row_digests(problem)
    distinct = _count_distinct(digests)
    if (
        distinct == problem.height
        or problem.height >= _MOST_COPIES * distinct
        or _match_by_chance(problem, distinct)
    ):
        return data
    conflicts = _count_distinct(digests + problem.classes.astype(np.uint64)) - distinct
    repeated = np.count_nonzero(np.unique(digests, return_counts=True)[1] > 1)
    by_chance = 1 - np.sum((np.bincount(problem.classes) / problem.height) ** 2)
    return data if conflicts > repeated * by_chance / 4 else replace(data, groups=RowKey("", digests))


def _time_masks(data: TrainingData, times: Array, folds: int, purpose: str) -> Iterator[tuple[Array, Array]]:
    """Rolling origin: the latest periods are held out in turn, and each is predicted from those before it."""
    known = np.sort(times[~np.isnan(times)])
    if not len(known) or known[0] == known[-1]:
        return
    periods = folds + PARTS - 1
    starts = known[np.arange(PARTS - 1, periods) * len(known) // periods]
    starts = np.unique(np.maximum(starts, known[known > known[0]][0]))
    assigned = assign_folds(data, PARTS, purpose) if data.options.group else None
    for start, stop in zip(starts, [*starts[1:], np.inf], strict=True):
        earlier, period = ~(times >= start), (times >= start) & (times < stop)
        if assigned is None:
            yield earlier, period
        else:
            yield from ((earlier & (assigned != fold), period & (assigned == fold)) for fold in range(PARTS))


def _frequency_splits(data: TrainingData, counts: Array, folds: int, purpose: str) -> Iterator[Split]:
    """The cases of a row are assigned one by one. To hold out the row whole would hide all of its kind."""
    random, left = random_stream(purpose), counts.copy()
    for fold in range(folds):
        held = random.binomial(left, 1 / (folds - fold))
        left -= held
        if held.any() and (counts - held).any():
            yield data.weighted(counts - held), data.weighted(held)


def _match_by_chance(problem: Problem, distinct: int) -> bool:
    """Whether the columns have so few values that independent rows would often be equal."""
    sample = np.arange(0, problem.height, 1 + problem.height // _SAMPLE_ROWS)
    return distinct * math.prod(_chance_of_a_match(each.take(sample)) for each in problem.features) > 0.1


def _chance_of_a_match(feature: Feature) -> float:
    codes = exact_bins(feature).codes
    return float(np.sum((np.bincount(codes) / len(codes)) ** 2))


def _row_digests(problem: Problem) -> Array:
    """A hash of each row's features."""
    digests = np.ones(problem.height, np.uint64)
    for feature in problem.features:
        numbers = np.fmax(feature.values, -np.inf, dtype=np.float64)  # one form for every NaN
        digests ^= numbers.view(np.uint64)
        digests *= np.uint64(0x9E3779B97F4A7C15)
        digests ^= digests >> np.uint64(32)
    return digests


def _count_distinct(values: Array) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(values))))
