"""Features of dates and timestamps: their weekday, hour and month, and the days from one to another."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from rulegen.interpreter.array_operations import array_arithmetic, array_function
from rulegen.interpreter.numbering import SECONDS_A_DAY
from rulegen.learners.common.comparisons import comparison_of
from rulegen.learners.common.condition_costs import BITS_PER_CONDITION
from rulegen.learners.common.lets import DerivedFeature, LetNames, words_of
from rulegen.learners.common.pair_screening import best_cuts
from rulegen.learners.common.problem import NO_LEVEL, Array, Feature, Problem
from rulegen.learners.common.virtual_features import CalendarPart
from rulegen.model import Arithmetic, Call, Formula, Function, Reference, Type

# The days that the dates must span. Unless a part has come round several times, it only names a past period.
_LEAST_DAYS = {Function.HOUR: 4, Function.WEEKDAY: 28, Function.MONTH: 1000}
_LEVELS = {Function.WEEKDAY: 7, Function.MONTH: 12}
_MAX_PAIRS = 10


def date_features(problem: Problem, rows: Array | slice, names: LetNames) -> Iterator[DerivedFeature]:
    """Of more than a few pairs of dates, those whose difference tells the classes apart best on `rows`."""
    everything = {each.name: each for each in (*problem.features, *problem.period_dates)}
    dates = [each for each in everything.values() if each.type in (Type.DATE, Type.DATETIME)]
    dates = [each for each in dates if not each.blanks.all()]
    for feature in dates:
        yield from map(DerivedFeature, _calendar_parts(feature))
    if not (pairs := [*combinations(dates, 2)]):
        return
    days = np.array([_days_between(first.take(rows), second.take(rows))[1] for first, second in pairs])
    cost = 1 + math.log2(len(pairs)) / BITS_PER_CONDITION
    for at in np.argsort(-best_cuts(days, problem.classes[rows]), kind="stable")[:_MAX_PAIRS]:
        known = days[at][~np.isnan(days[at])]
        if len(known) and known.min() < known.max():
            first, second = pairs[at] if np.median(known) >= 0 else pairs[at][::-1]
            words = ["days", "from", *words_of(first.name), "to", *words_of(second.name)]
            yield names.define(words, *_days_between(first, second), cost)
            if first.type is second.type and known.min() <= 0 <= known.max():
                yield DerivedFeature(comparison_of(second, first))


def _calendar_parts(feature: Feature) -> Iterator[CalendarPart]:
    values, is_date = feature.values.astype(np.float64), feature.type is Type.DATE
    span = (np.nanmax(values) - np.nanmin(values)) / (1 if is_date else SECONDS_A_DAY)
    for function, least in _LEAST_DAYS.items():
        if span >= least and not (is_date and function is Function.HOUR):
            with np.errstate(invalid="ignore"):
                parts = array_function(function, [values], feature.type)
            yield CalendarPart(feature.name, Type.INTEGER, parts, function=function)
            if size := _LEVELS.get(function):
                codes = np.nan_to_num(parts - 1, nan=NO_LEVEL).astype(np.int8)
                levels = tuple(map(float, range(1, size + 1)))
                yield CalendarPart(feature.name, Type.INTEGER, codes, levels, function=function)


def _days_between(first: Feature, second: Feature) -> tuple[Formula, Array]:
    """Beside a date, a timestamp counts as its day."""
    kind = first.type if first.type is second.type else Type.DATE
    formulas: list[Formula] = [Reference(second.name), Reference(first.name)]
    values = [second.values.astype(np.float64), first.values.astype(np.float64)]
    for at, feature in enumerate((second, first)):
        if feature.type is not kind:
            formulas[at] = Call(Function.DATE, (formulas[at],))
            values[at] = array_function(Function.DATE, [values[at]], feature.type)
    return Arithmetic("-", formulas[0], formulas[1]), array_arithmetic(
        "-", values[0], values[1], (kind, kind)
    )
