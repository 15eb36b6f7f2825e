"""Keep the methods from learning rules on past periods, which cannot hold on later rows.

New rows lie beyond the range of an event's date, so a rule on it is of use only for a change that lasted.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from rulegen.interpreter.numbering import SECONDS_A_DAY
from rulegen.learners.common.binning import exact_bins
from rulegen.learners.common.problem import Array, Feature, Problem
from rulegen.learners.common.sampling import sampled
from rulegen.model import Type

_LONG_SPAN_DAYS = 20 * 365  # dates as far apart as those of birth hardly move while rules are in use
_LASTING_SHARE = 0.1  # of the rows, which must come after a change
_SAMPLE_ROWS = 200_000
_MOST_PERIODS, _PERIOD_ROWS = 200, 25
_MOST_CLASSES = 4  # the rarer ones are taken together
_DEVIATIONS = 4  # of a chi-square, to be significant


def event_dates(problem: Problem, trusted: Collection[str]) -> Iterator[Feature]:
    """The dates that span under 20 years, and those in whose order the rows stand."""
    for feature in problem.features:
        if feature.type in (Type.DATE, Type.DATETIME) and feature.name not in trusted:
            listed = feature.values[~feature.blanks][:: 1 + problem.height // _SAMPLE_ROWS]
            known = np.sort(listed)
            is_series = np.array_equal(listed, known) or np.array_equal(listed[::-1], known)
            days = 1 if feature.type is Type.DATE else SECONDS_A_DAY
            span = (known[-1 - len(known) // 100] - known[len(known) // 100]) / days if len(known) else 0
            if span > 0 and (span < _LONG_SPAN_DAYS or is_series):
                yield feature


def without_period_effects(problem: Problem, trusted: Collection[str]) -> tuple[Problem, list[str]]:
    """Also gives the names of the dates whose class rates go up and down from one period to the next.

    Such a date keeps only its lasting changes, and is left out if those explain less than its periods do.
    """
    features, changed = {each.name: each for each in problem.features}, []
    for feature in event_dates(problem, trusted):
        cuts = _lasting_cuts(sampled(replace(problem, features=(feature,)), _SAMPLE_ROWS, "periods"))
        if cuts is not None:
            changed.append(feature.name)
            if cuts:
                features[feature.name] = _coarsened(feature, cuts)
            else:
                del features[feature.name]
    dates = tuple(each for each in problem.features if each.name in changed)
    return replace(problem, features=tuple(features.values()), period_dates=dates), changed


def _lasting_cuts(problem: Problem) -> list[float] | None:
    """The last date before each lasting change, or None if the date has no period effects."""
    column, kinds = exact_bins(problem.features[0]), min(len(problem.labels), _MOST_CLASSES)
    classes = np.minimum((-problem.class_totals).argsort().argsort(), kinds - 1)[problem.classes]
    counts = np.bincount(column.codes * kinds + classes, problem.weights, (column.size + 1) * kinds)
    counts = counts.reshape(-1, kinds)[:-1] * (problem.weights.sum() / (problem.weights @ problem.weights))
    running = np.vstack([np.zeros(kinds), counts.cumsum(axis=0)])
    rows, edges = running.sum(axis=1), np.array([0, column.size])
    if (periods := min(_MOST_PERIODS, int(rows[-1] / _PERIOD_ROWS))) < 2 * kinds:
        return None
    shares = running[-1] / rows[-1] + 1e-12

    def fit(sums: Array) -> Array:
        """A segment's term in the chi-square."""
        return (sums**2 / shares).sum(axis=-1) / np.maximum(sums.sum(axis=-1), 1e-12)  # type: ignore[no-any-return]

    places = np.flatnonzero((rows > 0) & (rows <= (1 - _LASTING_SHARE) * rows[-1]))
    for _ in range(kinds - 1 if len(places) else 0):  # binary segmentation
        after = edges.searchsorted(places)
        low, middle, high = running[edges[after - 1]], running[places], running[edges[after]]
        edges = np.union1d(edges, places[(fit(middle - low) + fit(high - middle) - fit(high - low)).argmax()])
    fine = np.union1d(edges, rows.searchsorted(np.arange(periods) * rows[-1] / periods))
    steps, total = (fit(np.diff(running[each], axis=0)).sum() - rows[-1] for each in (edges, fine))
    freedom = (len(fine) - len(edges)) * (kinds - 1)
    if (excess := total - steps - freedom) <= _DEVIATIONS * (1 + math.sqrt(2 * freedom)):
        return None
    return column.lows[edges[1:-1] - 1].tolist() if steps > excess else []


def _coarsened(feature: Feature, cuts: list[float]) -> Feature:
    """Each date moves to the next cut or just past the last, so that a threshold can only be at a cut."""
    values = feature.values.astype(np.float64)
    ends = np.array([*cuts, values[values > cuts[-1]].min()])
    return Feature(
        feature.name, feature.type, np.where(feature.blanks, np.nan, ends[np.searchsorted(cuts, values)])
    )
