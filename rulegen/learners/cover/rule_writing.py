"""Write a list's rules as conditions, with each threshold at the roundest value that parts the same rows."""

from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from rulegen.learners.common.binning import BinnedColumn, Gap
from rulegen.learners.common.bitsets import bitset, row_flags
from rulegen.learners.common.conditions import condition_of, interval_condition
from rulegen.learners.common.predicates import NO_CODES, Codes, Predicate
from rulegen.learners.common.thresholds import Cutpoint, digits_of, roundest_threshold
from rulegen.learners.cover.list_search import ListSearch
from rulegen.learners.cover.rule_list import Conjunction, RuleList
from rulegen.learners.cover.threshold_search import gap_of
from rulegen.model import COMPARISONS, Condition, Type


class _WrittenTest(NamedTuple):
    predicate: Predicate
    is_upper: bool  # whether it passes the low values
    threshold: Cutpoint | None


def written_rules(search: ListSearch, found: RuleList, is_log: bool) -> dict[Conjunction, list[Condition]]:
    """Each rule's conditions. `search.current` becomes the list that those make."""
    search.current = found
    conditions = [
        [*_conditions(search, _rounded(search, at, is_log))] for at in reversed(range(len(found.rules)))
    ]
    return dict(zip(search.current.rules, reversed(conditions), strict=True))


def _rounded(search: ListSearch, at: int, is_log: bool) -> list[_WrittenTest]:
    """Rows that gain nothing from the rule may change sides, unless that leaves some rule with too few."""
    columns, current = search.space.columns, search.current
    rule = current.rules[at]
    tests = [_unrounded(columns, test) for test in rule.tests]
    places = [place for place, test in enumerate(tests) if _has_threshold(columns, test.predicate)]
    if not places:
        return tests
    search.load(at)
    for place in places:
        tests[place] = _at_roundest(search, tests, place, _gap(search, tests, place))
        if (
            is_log
            and not tests[place].predicate.blank
            and tests[place].predicate.column not in search.space.derived
        ):
            _prefer_rounder_column(search, tests, place)
    moved = search.found_rule(len(tests))
    if np.array_equal(moved.covered, rule.covered):
        return tests
    rounded = search.list_of([*current.rules[:at], moved, *current.rules[at + 1 :]])
    if len(rounded.rules) == len(current.rules):
        search.current = rounded
        return tests
    search.load(at)
    tests = [_unrounded(columns, test) for test in rule.tests]
    for place in places:
        tests[place] = _at_roundest(search, tests, place, None)
    return tests


def _prefer_rounder_column(search: ListSearch, tests: list[_WrittenTest], place: int) -> None:
    """Minutes and their charge part the same rows. The policy named the one whose threshold is round."""
    space, work, own = search.space, search.workspace, tests[place]
    if own.threshold is None or space.columns[own.predicate.column].feature.type is not Type.NUMBER:
        return
    if (digits := digits_of(own.threshold.number)) <= 1:
        return
    others = work.masks[: len(tests)][np.arange(len(tests)) != place]
    turning = (work.sides[0] | work.sides[1]) & np.bitwise_and.reduce(others)
    rows = row_flags(turning, search.height).nonzero()[0]
    holds = row_flags(work.masks[place], search.height)[rows]
    low, high = rows[holds == own.is_upper], rows[holds != own.is_upper]
    if not (len(low) and len(high)):
        return
    codes = space.matrix.by_row[:, : len(space.columns) - len(space.derived)]
    lows, highs = (codes[each[:: 1 + len(each) // 50]] for each in (low, high))  # a sample rules out most
    for column in np.flatnonzero(lows.max(axis=0) <= highs.min(axis=0)).tolist():
        feature = space.columns[column].feature
        if feature.type is Type.NUMBER and feature.is_ordered and column != own.predicate.column:
            gap = space.values(column)[low].max(), space.values(column)[high].min()
            if gap[0] < gap[1] and (fewer := digits_of(roundest_threshold(feature, gap).number)) < digits:
                tests[place], digits = own._replace(predicate=own.predicate._replace(column=column)), fewer
                tests[place] = _at_roundest(search, tests, place, gap)


def _unrounded(columns: list[BinnedColumn], test: Any) -> _WrittenTest:
    column = int(test["column"])
    passes = test["passes"][: columns[column].size + 1]
    passed = passes[:-1].nonzero()[0].tolist()
    codes: Codes = frozenset(passed)
    if columns[column].feature.is_ordered:
        codes = range(passed[0], passed[-1] + 1) if passed else NO_CODES
    return _WrittenTest(Predicate(column, codes, bool(passes[-1])), bool(passes[0]), None)


def _has_threshold(columns: list[BinnedColumn], predicate: Predicate) -> bool:
    return isinstance(predicate.codes, range) and len(predicate.codes) < columns[predicate.column].size


def _gap(search: ListSearch, tests: list[_WrittenTest], place: int) -> Gap | None:
    """Among the rows that turn on the test, if there are some on both sides."""
    values, is_upper = search.space.values(tests[place].predicate.column), tests[place].is_upper
    passing, failing = gap_of(search.workspace, len(tests), place, values, 1.0 if is_upper else -1.0)
    if not passing < failing:
        return None
    return (passing, failing) if is_upper else (-failing, -passing)


def _at_roundest(search: ListSearch, tests: list[_WrittenTest], place: int, gap: Gap | None) -> _WrittenTest:
    """With no `gap`, no row at all changes sides. The test's mask in the workspace is updated."""
    (predicate, is_upper, _), mask = tests[place], search.workspace.masks[place]
    values = search.space.values(predicate.column)
    if gap is None:
        is_low = row_flags(mask, len(values)) == is_upper
        gap = np.nanmax(values[is_low]), np.nanmin(values[~is_low])
    threshold = roundest_threshold(search.space.columns[predicate.column].feature, gap)
    holds = COMPARISONS[threshold.operator(is_upper)](values, threshold.number)
    mask[:] = bitset(holds | np.isnan(values) if predicate.blank else holds)
    return _WrittenTest(predicate, is_upper, threshold)


def _conditions(search: ListSearch, tests: list[_WrittenTest]) -> Iterator[Condition]:
    """One for all of a rule's tests on each column."""
    by_column: dict[int, list[_WrittenTest]] = {}
    for test in tests:
        by_column.setdefault(test.predicate.column, []).append(test)
    for at, own in by_column.items():
        column = search.space.columns[at]
        lower = [test.threshold for test in own if test.threshold and not test.is_upper]
        upper = [test.threshold for test in own if test.threshold and test.is_upper]
        if (lower or upper) and all(test.predicate.codes for test in own):
            above, below = max(lower, key=_place, default=None), min(upper, key=_place, default=None)
            yield interval_condition(column.feature, above, below, all(test.predicate.blank for test in own))
        else:
            yield condition_of(column, reduce(Predicate.intersect, (test.predicate for test in own)))


def _place(threshold: Cutpoint) -> tuple[float, bool]:
    return threshold.number, not threshold.is_strict
