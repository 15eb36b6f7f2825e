"""Tidy the rules that the search found: refine thresholds, share terms, and make sets disjoint."""

from collections.abc import Sequence

import numpy as np

from rulegen.learners.common.predicates import Predicate
from rulegen.learners.common.problem import Array
from rulegen.learners.points.local_search import ScoreSearch
from rulegen.learners.points.proposals import RuleChange
from rulegen.learners.points.rule_pool import Conjunction, PlacedTest, RulePool

_EXACT = 1.5  # the cost in nats of a threshold that is no round number
_STEEP = 6.0  # in log odds over a whole ramp
_BLANKS = 2.0  # the nats by which blanks must show that they belong with the rarer side
# To be rid of a term or an overlap is worth this share of a condition, and these nats.
_TIDY_SHARE, _TIDY_NATS = 0.3, 1.5


def name_rarer_sides(search: ScoreSearch) -> None:
    """A lone test and its negation differ only in blanks, which then count as a typical value does."""
    pool = search.pool
    for rule in search.rules[1:]:
        if len(rule) == 1 and pool.is_common(rule[0]):
            search.attempt(
                RuleChange(rule, (pool.negated(rule[0]),), reverses=True), _BLANKS * search.penalty.nat
            )


def separate_sets(search: ScoreSearch) -> None:
    """Where two sets give a value opposite points, take it out of the first, if little is lost."""
    pool = search.pool
    for rule in search.rules[1:]:
        if len(rule) > 1 or rule not in search.rules or (column := pool.binned(rule[0])).feature.is_ordered:
            continue
        own = pool.tests[rule[0]].predicate
        for other in search.opponents(rule, search.rules, search.score.coefficients):
            is_left = (own.degrees(column) > pool.tests[other].predicate.degrees(column))[:-1]
            named = frozenset(np.flatnonzero(is_left != own.negated).tolist())
            if is_left.any():
                rest = pool.index(PlacedTest(own._replace(codes=named)), pool.costs[rule[0]])
                if search.attempt(RuleChange(rule, (rest,)), _tidiness(search)):
                    break


def _tidiness(search: ScoreSearch) -> float:
    return _TIDY_SHARE * search.penalty.condition + _TIDY_NATS * search.penalty.nat


def share_terms(search: ScoreSearch, searches: Sequence[ScoreSearch]) -> None:
    """Replace a ramp that only one rule uses by the most similar one of another rule, if little is lost."""
    pool = search.pool
    for rule in search.rules[1:]:
        for test in rule:
            if not pool.tests[test].predicate.span or rule not in search.rules:
                continue
            in_use = [other for each in searches for tests in each.rules for other in tests]
            if (other := _nearest_ramp(pool, test, in_use)) is not None:
                shared = tuple(sorted({*rule, other} - {test}))
                rule = shared if search.attempt(RuleChange(rule, shared), _tidiness(search)) else rule


def _nearest_ramp(pool: RulePool, test: int, in_use: list[int]) -> int | None:
    """Of the other ramps on its column, turned its way. None if its own span is used again."""
    own = pool.tests[test].predicate
    in_use.remove(test)
    ramps = {
        at: each for at in in_use if (each := pool.tests[at].predicate).column == own.column and each.span
    }
    if not ramps or any(each.span == own.span for each in ramps.values()):
        return None
    turned = (at if each.rises == own.rises else pool.negated(at) for at, each in ramps.items())
    return min(turned, key=lambda at: float(np.square(pool.degrees((at,)) - pool.degrees((test,))).sum()))


def refine_thresholds(search: ScoreSearch) -> None:
    """Move each threshold from its knot to the best place in the two bins beside it, if that pays.

    A steep ramp may only be standing in for a threshold off the grid, so it is tried as one.
    """
    for rule in search.rules[1:]:
        for test in rule:
            if (
                rule in search.rules
                and (moved := _moved(search, rule, test))
                and search.attempt(RuleChange(rule, moved))
            ):
                rule = moved


def _movable_rows(search: ScoreSearch, at: int, points: float) -> Array | None:
    """A mask of the rows among which a test's threshold may be placed."""
    (predicate, gap), column = search.pool.tests[at], search.pool.binned(at)
    if predicate.span and abs(points) > _STEEP and not search.score.loss.is_quadratic:
        return (column.feature.values >= predicate.span.start) & (column.feature.values <= predicate.span.end)
    if not gap:
        return None
    above = int(column.highs.searchsorted(gap[1]))
    first, last = max(above - 1, 0), above
    if column.lows[first] == column.highs[first] and column.lows[last] == column.highs[last]:
        return None
    return (column.codes >= first) & (column.codes <= last)


def _moved(search: ScoreSearch, rule: Conjunction, at: int) -> Conjunction | None:
    pool, score = search.pool, search.score
    test, column, points = pool.tests[at], pool.binned(at), score.coefficients[search.rules.index(rule)]
    if (movable := _movable_rows(search, at, points)) is None:
        return None
    others = tuple(other for other in rule if other != at)
    rows = np.flatnonzero(movable & (pool.degrees(others) > 0))
    values = column.feature.values[rows].astype(np.float64)
    order = values.argsort()
    rows, values = rows[order], values[order]
    if not len(ends := np.flatnonzero(values[1:] > values[:-1])):
        return None
    now = score.solution.rows[0, rows]
    without = now - points * pool.degrees(rule)[rows]
    within = without + points * pool.degrees(others)[rows]
    below, above = (within, without) if test.is_upper else (without, within)
    losses_now, losses_below, losses_above = (
        score.loss.row_losses(rows, each) for each in (now, below, above)
    )
    gained = (losses_above - losses_below).cumsum()[ends] + (losses_now - losses_above).sum()
    if gained.max() < _EXACT * search.penalty.nat:
        return None
    # Of the places that are about as good, the middle one leaves most room for a round number.
    near = ends[gained > gained.max() - 0.01 * search.penalty.nat]
    end = near[len(near) // 2]
    gap = float(values[end]), float(values[end + 1])
    split = min(max(int(column.highs.searchsorted(gap[1])), 1), column.size - 1)
    codes = range(split) if test.is_upper else range(split, column.size)
    moved = PlacedTest(Predicate(test.predicate.column, codes), gap)
    return tuple(sorted({*others, pool.index(moved, pool.costs[at] + _EXACT)}))
