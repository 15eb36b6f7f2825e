"""Propose moves within a parent condition: the best new rule, and the best change to an old one."""

import math
from typing import NamedTuple

import numpy as np

from rulegen.learners.common.binning import MAX_BINS
from rulegen.learners.common.predicates import Predicate, Span
from rulegen.learners.common.problem import Array
from rulegen.learners.options import Options
from rulegen.learners.points import screening, split_search
from rulegen.learners.points.knots import MAJOR_KNOTS, GridColumn
from rulegen.learners.points.newton import AdditiveScore
from rulegen.learners.points.rule_pool import INTERACTION, Conjunction, PlacedTest, RulePool
from rulegen.learners.points.simd import LANES
from rulegen.learners.points.split_search import ADD, COST, HIGH, HINGES, LOW, REPLACE, SHORTEN, Criterion
from rulegen.model import Type

_SHORT_LIST, _FIRST_SHORT_LIST = 1, 4  # columns that are searched exactly: within a rule, and for a new one
_WIDE_FACTOR = 4  # for those two, in high detail or under directions
_SETTLED = 0.05  # a row whose derivatives are below this share of their mean is left out of histograms


class Penalty(NamedTuple):
    """What a rule must gain, in units of the loss."""

    condition: float
    nat: float  # for each nat in the cost of its tests
    ridge: float

    @property
    def tolerance(self) -> float:
        return 0.02 * (self.condition + self.nat)


class RuleChange(NamedTuple):
    """`new` takes the place of `old`. Either may be empty."""

    old: Conjunction
    new: Conjunction
    reverses: bool = False  # whether the new coefficient should have the other sign


class Proposer:
    """Holds the histograms and other scratch space, which all the scores share."""

    def __init__(self, pool: RulePool, options: Options) -> None:
        self.pool, self._least_support = pool, options.min_support
        # The screen knows no directions, so a column with one may lead it by a test that is not allowed.
        self._breadth = _WIDE_FACTOR if any(pool.trends) or options.detail == "high" else 1
        lookups = [column.coarse_codes() for column in pool.columns]
        coarse = [each.take(column.binned.codes) for each, column in zip(lookups, pool.columns, strict=True)]
        self._coarse = np.array(coarse).T.copy()
        self._starts = np.cumsum([0, *(int(each[-1]) + 1 for each in lookups)])
        self._is_category = np.array([not column.binned.feature.is_ordered for column in pool.columns])
        self._ramps, self._candidates = options.ramps, dict[int, Array]()
        self._chosen = np.empty(pool.height + 1, np.uint32)
        self._values = np.zeros((pool.height, LANES), np.float32)
        self._gains, self._order = np.empty((2, len(lookups))), np.empty(MAX_BINS + 1, np.int64)
        self._held: list[Conjunction | None] = []  # the rule in each column of the table

    def hold(self, score: AdditiveScore, rules: list[Conjunction], penalty: Penalty) -> None:
        """Take up a score, or note a change to it. The first rule is the empty one."""
        self._score, self._rules, self._penalty = score, rules, penalty
        self._width = LANES + math.ceil(len(rules) / LANES) * LANES
        self._is_stale = True

    def _refresh(self) -> None:
        score, pool, penalty, lanes = self._score, self.pool, self._penalty, self._width - LANES
        if lanes > len(self._held):
            self._table, self._held = np.zeros((pool.height, lanes), np.float32), [None] * lanes
            self._sums = np.zeros((HINGES + MAJOR_KNOTS, self._width))
        for at, rule in enumerate(self._rules):
            if self._held[at] != rule:
                self._table[:, at], self._held[at] = score.degrees[score.slots[at]], rule
        self._costs = pool.column_costs * penalty.nat
        for column in pool.lets:
            self._costs[column] += 0 if pool.uses[column] else penalty.condition
        self._least = -1.0
        if self._least_support == 1 and not score.loss.is_quadratic:
            self._least = 2 * _SETTLED * float(np.add.reduce(score.solution.rows[2])) / pool.height
        self._is_stale = False

    def propose(self, parent: Conjunction, old: Conjunction) -> list[tuple[float, int, RuleChange | None]]:
        """Find the best test to join to `parent`: for a further rule and, if there is one, to replace `old`.

        Gives each move's expected gain, net of the costs in nats, and the conditions that it adds. The first
        is the further rule. A move that would not pay is None.
        """
        if self._is_stale:
            self._refresh()
        pool, penalty, score, solution = self.pool, self._penalty, self._score, self._score.solution
        at = self._rules.index(old)
        coefficient = float(score.coefficients[at]) if old else 0.0
        degrees = score.degrees[score.slots[at]]
        secants = score.loss.secants(solution.rows, degrees, coefficient)
        count, excess = screening.gather(
            pool.degrees(parent),
            degrees,
            coefficient,
            solution.rows,
            secants,
            self._least,
            self._chosen,
            self._values,
        )
        matrix = np.zeros((len(self._rules), self._width))
        wald = coefficient / split_search.whitening(solution.root, solution.step, at, matrix)
        fewest = self._least_support - 1e-3
        most = math.inf if parent else pool.height - fewest  # or its negation would get round the limit
        sign = score.polarity * (pool.trend(parent) or 0)
        criterion = Criterion(penalty.ridge, penalty.nat, fewest, most, wald, excess, sign, 0)
        best, winners = np.full((3, 4), -np.inf), {}
        is_revision = len(parent) < len(old)
        for column in self._short_list(parent, old, count):
            changed = self._search(column, count, matrix, criterion, is_revision, best)
            for move in (ADD, REPLACE):
                if changed >> move & 1:
                    winners[move] = column, self._order.copy() if self._is_category[column] else None
        found = best.tolist()
        longer = penalty.nat * (pool.cost(parent) + INTERACTION * bool(parent))
        saved = penalty.nat * pool.cost(old)
        moves: list[tuple[float, int, RuleChange | None]] = []
        for move, replaced in ((ADD, ()), (REPLACE, old))[: 1 + bool(old)]:
            gain, candidate, negated, points = found[move]
            if move == ADD and ADD in winners:
                column = winners[ADD][0]
                raw = (
                    gain + self._costs[column] + penalty.nat * self._candidates[column][int(candidate), COST]
                )
                gain += (score.loss.optimism - 1) * raw
            gain, more = gain - longer + saved * (move == REPLACE), len(parent) + 1 - len(replaced)
            new = replaced
            if gain - more * penalty.condition > penalty.tolerance:
                new = tuple(sorted({*parent, self._test(*winners[move], int(candidate), bool(negated))}))
            moves.append(
                (gain, more, None if new == replaced else RuleChange(replaced, new, points * coefficient < 0))
            )
        if is_revision and parent:
            gain = found[SHORTEN][0] - penalty.nat * pool.cost(parent) + saved
            moves.append(
                (gain, -1, RuleChange(old, parent) if gain + penalty.condition > penalty.tolerance else None)
            )
        return moves

    def _short_list(self, parent: Conjunction, old: Conjunction, count: int) -> list[int]:
        pool, gains = self.pool, self._gains
        histogram = np.zeros((self._starts[-1], 4), np.float32)
        screening.screen(
            self._coarse, self._starts, self._is_category, self._chosen, count, self._values,
            self._penalty.ridge, histogram, gains,
        )  # fmt: skip
        np.subtract(self._costs, gains, out=gains)
        # A second set on one column would say no more than a change to the first.
        closed = {column for test in parent if self._is_category[column := pool.column_of(test)]}
        short, first = _SHORT_LIST * self._breadth, _FIRST_SHORT_LIST * self._breadth
        to_add, to_replace = gains.argsort(kind="stable")[:, : first + len(closed)].tolist()
        if closed:
            to_add, to_replace = ([at for at in each if at not in closed] for each in (to_add, to_replace))
        if parent == old:
            return to_add[: short if parent else first]  # type: ignore[no-any-return]
        own = [pool.column_of(test) for test in old if test not in parent]
        return [*dict.fromkeys([*own, *to_replace[:short], *to_add[: bool(parent)]])]

    def _search(
        self, at: int, count: int, matrix: Array, criterion: Criterion, is_revision: bool, best: Array
    ) -> int:
        column = self.pool.columns[at]
        binned, size, sums = column.binned, column.binned.size, self._sums
        levels = size - (binned.level_codes is not None) if self._is_category[at] else 0
        if at not in self._candidates:
            self._candidates[at] = self._candidates_of(column, levels)
        candidates, bins = self._candidates[at], np.zeros((size + 1, self._width))
        split_search.histogram(binned.codes, self._chosen, count, self._values, self._table, bins)
        lane = screening.FREED_GRADIENT if is_revision else screening.GRADIENT
        split_search.running_sums(bins, levels, lane, criterion.ridge, matrix, self._order, sums)
        if not levels and len(candidates) > size:
            split_search.ramp_sums(
                column.knots, binned.centres, column.majors, self._width, sums, candidates[size:]
            )
        if self.pool.trends[at] and not self._is_category[at]:
            criterion = criterion._replace(trend=self._score.polarity * self.pool.trends[at])
        return split_search.choose(sums, size, len(matrix), candidates, criterion, self._costs[at], best)

    def _candidates_of(self, column: GridColumn, levels: int) -> Array:
        feature, size = column.binned.feature, column.binned.size
        if not size:
            return np.empty((0, COST + 1))
        if not feature.is_ordered:
            return split_search.set_candidates(size, levels)
        has_ramps = self._ramps and feature.type is Type.NUMBER and size > 2
        return split_search.ordered_candidates(size, column.majors, column.knots if has_ramps else None)

    def _test(self, at: int, order: Array | None, candidate: int, negated: bool) -> int:
        column, row = self.pool.columns[at], self._candidates[at][candidate]
        low, high = int(row[LOW]), int(row[HIGH])
        if not candidate:
            test = PlacedTest(Predicate(at, blank=True))
        elif order is not None:
            test = PlacedTest(Predicate(at, frozenset(order[low:high].tolist())))
        elif low < HINGES:
            test = PlacedTest(Predicate(at, range(high)), column.binned.gap_below(high))
        else:
            ends = column.knots[column.majors[[low - HINGES, high - HINGES]]]
            test = PlacedTest(Predicate(at, span=Span(*ends.tolist())))
        cost = float(self.pool.column_costs[at] + row[COST])
        return self.pool.index(test.negated(column.binned.size) if negated else test, cost)
