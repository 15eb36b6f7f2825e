"""The last moves of the search: place thresholds on exact values, and make lone tests name the rarer side."""

import numpy as np

from rulegen.learners.points.local_search import ScoreSearch
from rulegen.learners.points.proposals import RuleChange
from rulegen.learners.points.rule_pool import Conjunction

_EXACT = 1.5  # the cost in nats of a threshold that is no round number
_BLANKS = 2.0  # the nats by which blanks must show that they belong with the rarer side


def name_rarer_sides(search: ScoreSearch) -> None:
    """A lone test and its negation differ only in blanks, which then count as a typical value does."""
    pool = search.pool
    for rule in search.rules[1:]:
        if len(rule) == 1 and pool.is_common(rule[0]):
            search.attempt(
                RuleChange(rule, (pool.negated(rule[0]),), reverses=True), _BLANKS * search.penalty.nat
            )


def refine_thresholds(search: ScoreSearch) -> None:
    """Move each threshold from its knot to the best place in the two bins beside it, if that pays."""
    pool = search.pool
    for rule in search.rules[1:]:
        for test in [test for test in rule if pool.tests[test].gap]:
            if (
                rule in search.rules
                and (moved := _moved(search, rule, test))
                and search.attempt(RuleChange(rule, moved))
            ):
                rule = moved


def _moved(search: ScoreSearch, rule: Conjunction, at: int) -> Conjunction | None:
    pool, score = search.pool, search.score
    test, column = pool.tests[at], pool.binned(at)
    assert test.gap
    above = int(column.highs.searchsorted(test.gap[1]))
    first, last = max(above - 1, 0), above
    if column.lows[first] == column.highs[first] and column.lows[last] == column.highs[last]:
        return None
    others = tuple(other for other in rule if other != at)
    rows = np.flatnonzero((column.codes >= first) & (column.codes <= last) & (pool.degrees(others) > 0))
    values = column.feature.values[rows].astype(np.float64)
    order = values.argsort()
    rows, values = rows[order], values[order]
    if not len(ends := np.flatnonzero(values[1:] > values[:-1])):
        return None
    points = score.coefficients[search.rules.index(rule)]
    without = score.solution.rows[0, rows] - points * pool.degrees(rule)[rows]
    within = without + points * pool.degrees(others)[rows]
    gains = score.loss.row_losses(rows, without) - score.loss.row_losses(rows, within)
    gains *= 1 if test.is_upper else -1
    gained = gains.cumsum()[ends] - gains[values <= test.gap[0]].sum()
    if gained.max() < _EXACT * search.penalty.nat:
        return None
    # Of the places that are about as good, the middle one leaves most room for a round number.
    near = ends[gained > gained.max() - 0.01 * search.penalty.nat]
    end = near[len(near) // 2]
    moved = test._replace(gap=(float(values[end]), float(values[end + 1])))
    return tuple(sorted({*others, pool.index(moved, pool.costs[at] + _EXACT)}))
