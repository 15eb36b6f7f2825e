"""Local search over the rules of one score: add, lengthen, change, shorten or drop a rule while that pays."""

import heapq
import math
from dataclasses import dataclass
from itertools import count

import numpy as np

from rulegen.learners.common.problem import Array
from rulegen.learners.options import Options
from rulegen.learners.points.newton import AdditiveScore, products
from rulegen.learners.points.proposals import Penalty, Proposer, RuleChange
from rulegen.learners.points.rule_pool import Conjunction

MAX_TESTS = 6
_MAX_RULES = 200  # of one score; the time for a move grows with their square
_MAX_MOVES = 600  # of one score; this bounds the time on a table whose every row is worth a rule
_USUAL_COST = 5.0  # of a test, in nats; a site promises that much more for each fall in the price of a nat
_STALE = 4.0  # what was measured is forgotten once the rules have grown by this factor
_OPPOSED = 3.0  # a lone test that undoes part of another must gain this many conditions more
_CANCELLING = 0.85  # two rules whose degrees are this closely correlated may not pull in opposite ways
_REPEATING = 0.96  # nor the same way at this, which would only spread the points to escape the ridge


@dataclass(slots=True)
class Site:
    """Where to look for a test: within `parent`, which is `rule` or all but one of its tests."""

    parent: Conjunction
    rule: Conjunction
    to_add: float = math.inf  # at the last look, the gain of a further rule, and that of a longer one
    to_lengthen: float = -math.inf
    clock: float = 0.0  # the search's clock at the last look
    nat: float = 0.0  # the price of a nat at the last look


class ScoreSearch:
    """`rules[0]` is the empty rule of the intercept."""

    def __init__(self, score: AdditiveScore, proposer: Proposer, options: Options) -> None:
        self.score, self.proposer, self.pool, self.options = score, proposer, proposer.pool, options
        self.rules: list[Conjunction] = [()]
        self._sites: dict[Conjunction, list[Site]] = {(): [Site((), ())]}
        self._moves = 0
        self._clock = 1.0  # about the most conditions that the rules have had
        self._failures: dict[tuple[Conjunction, Conjunction], tuple[float, float]] = {}  # clock and gain
        self._spreads: dict[Conjunction, tuple[float, float]] = {}  # the mean and sd of each rule's degrees

    def refit(self, penalty: Penalty) -> None:
        self.penalty, self._ridges = penalty, np.full(_MAX_RULES + 2, penalty.ridge)
        self._ridges[0] = 1e-6
        self._failures.clear()  # a gain depends on the ridge, and was only followed up to the old price
        self.score.refit(self._ridges, penalty.tolerance)
        self.proposer.hold(self.score, self.rules, penalty)

    def improve(self, everywhere: bool = False) -> None:
        """Visit the sites in the order of their promise. Unless `everywhere`, skip those with none."""
        self._prune()
        ties, queue = count(), list[tuple[float, int, Site]]()

        def enqueue(sites: list[Site], always: bool) -> None:
            for site in sites:
                promise = max(site.to_add - len(site.parent) * self.penalty.condition, site.to_lengthen)
                promise += _USUAL_COST * max(site.nat - self.penalty.nat, 0)
                if always or promise > self.penalty.condition or site.clock * _STALE < self._clock:
                    heapq.heappush(queue, (-promise, next(ties), site))

        enqueue([site for sites in self._sites.values() for site in sites], everywhere)
        while queue and self._moves < _MAX_MOVES:
            site = heapq.heappop(queue)[2]
            if site.rule in self._sites and (move := self._visit(site)):
                self._prune()
                enqueue(self._sites.get(move.new, []), False)
                enqueue([site], True)

    def attempt(self, move: RuleChange, bonus: float = 0.0) -> bool:
        """Make the move if, once all the points are refitted, it lowers the penalised loss."""
        old, new = move.old, () if move.new in self._sites else move.new
        if new and not old and not self._has_room():
            old = min(zip(self._net_worths(), self.rules[1:], strict=True), default=(0, ()))[1]
            new = new if old else ()
        if not (old or new):
            return False
        pool, score, penalty = self.pool, self.score, self.penalty
        price = penalty.condition * pool.size_change(old, new) + penalty.nat * (
            pool.cost(new) - pool.cost(old)
        )
        price += penalty.tolerance - bonus
        clock, gain = self._failures.get((old, new), (0.0, 0.0))
        if clock * _STALE > self._clock and gain <= price:
            return False
        rules, slots, start = self._after(old, new, move)
        before = score.solution.value
        solution = score.solve(slots, start, self._ridges, penalty.tolerance, before - price)
        gain = before - solution.value
        if gain > price and new and self.opponents(new, rules, solution.coefficients):
            gain -= _OPPOSED * (penalty.condition + penalty.nat)
        if gain > price and (
            (new and not self._is_admissible(rules, slots, solution.coefficients, new))
            or self._wrong_way(rules, solution.coefficients) - self._wrong_way(self.rules, score.coefficients)
        ):
            gain = -math.inf
        if not gain > price:
            self._failures[old, new] = self._clock, gain
            return False
        score.adopt(slots, solution)
        pool.record(old, new)
        self._moves += 1
        self.rules, self._clock = rules, max(self._clock, 1 + sum(map(len, rules))) + 0.1
        if old:
            del self._sites[old]
        if new:
            shorter = [Site(new[:at] + new[at + 1 :], new) for at in range(len(new))]
            is_full = len(new) >= min(self.options.max_conditions or MAX_TESTS, MAX_TESTS)
            self._sites[new] = shorter if is_full else [Site(new, new), *shorter]
        self.proposer.hold(score, rules, penalty)
        return True

    def opponents(self, rule: Conjunction, rules: list[Conjunction], points: Array) -> list[int]:
        """If the rule is a lone test, the other lone tests whose points undo its own."""
        agreements = (points * points[rules.index(rule)] > 0).tolist()
        return [
            other[0]
            for other, agrees in zip(rules, agreements, strict=True)
            if len(other) == len(rule) == 1
            and other != rule
            and self.pool.are_opposed(rule[0], other[0], agrees)
        ]

    def _visit(self, site: Site) -> RuleChange | None:
        """Make the site's best move that pays, if it has one."""
        found = self.proposer.propose(site.parent, site.rule)
        site.to_add, site.clock, site.nat = found[0][0], self._clock, self.penalty.nat
        if site.rule and site.parent == site.rule:
            site.to_lengthen = found[1][0]
        moves = [(more * self.penalty.condition - gain, move) for gain, more, move in found if move]
        return next((move for _, move in sorted(moves) if self.attempt(move)), None)

    def _prune(self) -> None:
        while True:
            weak = sorted(
                each for each in zip(self._net_worths(), self.rules[1:], strict=True) if each[0] < 0
            )
            if not any(self.attempt(RuleChange(rule, ())) for _, rule in weak):
                return

    def _net_worths(self) -> list[float]:
        """What each rule gains by Wald's test, less its penalty."""
        worths = (self.score.coefficients**2 / self.score.solution.variances).tolist()
        condition, nat, _ = self.penalty
        return [
            worth / 2 - condition * len(rule) - nat * self.pool.cost(rule)
            for worth, rule in zip(worths[1:], self.rules[1:], strict=True)
        ]

    def _wrong_way(self, rules: list[Conjunction], coefficients: Array) -> set[Conjunction]:
        """The rules that break a direction. A change of penalty can turn one, but no move may."""
        trends = map(self.pool.trend, rules) if any(self.pool.trends) else ()
        return {
            rule
            for rule, trend, points in zip(rules, trends, coefficients * self.score.polarity, strict=False)
            if trend is None or trend * points < 0
        }

    def _has_room(self) -> bool:
        return len(self.rules) <= _MAX_RULES and self.pool.rule_count < (self.options.max_rules or math.inf)

    def _after(
        self, old: Conjunction, new: Conjunction, move: RuleChange
    ) -> tuple[list[Conjunction], Array, Array]:
        """The rules and slots after a move, and coefficients from which to refit them."""
        score, rules = self.score, self.rules.copy()
        slots, start, at = score.slots.tolist(), score.coefficients.tolist(), rules.index(old)
        if new:
            if len(slots) == len(score.degrees):
                score.degrees = np.concatenate([score.degrees, np.empty_like(score.degrees)])
            spare = min(set(range(len(slots) + 1)).difference(slots))
            score.degrees[spare] = self.pool.degrees(new)
        if not old:
            return [*rules, new], np.array([*slots, spare]), np.array([*start, 0.0])
        if new and move.old:
            rules[at], slots[at] = new, spare
            if move.reverses:
                start[0], start[at] = start[0] + start[at], -start[at]
            return rules, np.array(slots), np.array(start)
        if score.loss.is_quadratic or abs(start[at]) < 2:  # the other rules make up for it as far as they can
            covariances = np.einsum("i,ij->j", score.solution.root[:, at], score.solution.root)
            start = (score.coefficients - covariances * (start[at] / covariances[at])).tolist()
        last = (new, spare, 0.0) if new else (rules[-1], slots[-1], start[-1])
        rules[at], slots[at], start[at] = last
        size = len(rules) - (not new)
        return rules[:size], np.array(slots[:size]), np.array(start[:size])

    def _is_admissible(self, rules: list[Conjunction], slots: Array, points: Array, new: Conjunction) -> bool:
        """Whether the new rule holds in enough rows, and neither cancels nor repeats another."""
        at, height = rules.index(new), self.pool.height
        degrees, sums = self.score.degrees[slots[at]], np.zeros(len(slots))
        products(self.score.degrees, slots, len(slots), 0, degrees, sums)
        means, signs = (sums / height).tolist(), (points * points[at] > 0).tolist()
        mean, sd = self._spreads[new] = means[0], math.sqrt(max(means[at] - means[0] ** 2, 0))
        for rule, product, agrees in zip(rules[1:], means[1:], signs[1:], strict=True):
            other_mean, other_sd = self._spreads[rule]
            alike = (product - mean * other_mean) * (1 if agrees else -1) / (sd * other_sd or 1)
            if rule != new and not -_CANCELLING < alike < _REPEATING:
                return False
        return bool(np.count_nonzero(degrees) >= self.options.min_support)
