"""Improve a whole decision list under one objective: what it earns, less a price for each condition."""

import numpy as np

from rulegen.learners.cover.goals import Goal
from rulegen.learners.cover.grid import Grid
from rulegen.learners.cover.lists import Conjunction, RuleList
from rulegen.learners.cover.routing import best_position, gather, mark_covered
from rulegen.learners.cover.rule_search import MAX_TESTS, Bench, Terms, grow, polish
from rulegen.learners.options import Options
from rulegen.learners.problem import Array, Problem

NONE = -1
# A branch's index must fit in 16 bits, and nobody reads a longer list.
_MAX_RULES = 10_000


class Search:
    """Holds the `current` list, and changes it only for a better one at the current price."""

    def __init__(self, problem: Problem, grid: Grid, goal: Goal, options: Options) -> None:
        self.problem, self.grid, self.goal, self.options = problem, grid, goal, options
        self.bench, self.cheapest = Bench.beside(grid), float(grid.costs.min())
        self.restart(self.list_of([]), goal.unit)

    def restart(self, start: RuleList, price: float) -> None:
        self.current, self.price = start, price
        support = (self.options.min_support - 1) * self.goal.least_stake * self.goal.foresees
        longest = min(self.options.max_conditions or 2 * MAX_TESTS, 2 * MAX_TESTS)
        self.terms = Terms(price, support * (1 + 1e-9), longest, 400 + self.problem.height // 100)
        # For a label and a rule, what was at stake when no new rule could be found there.
        self.barren: dict[tuple[int, Conjunction | int], float] = {}

    def list_of(self, rules: list[Conjunction]) -> RuleList:
        """These rules, less any that break the user's limits."""
        found = RuleList(self.problem, self.goal, rules)
        while found.rules and found.support[:-1].min() < self.options.min_support:
            found = RuleList(self.problem, self.goal, found.without(int(found.support[:-1].argmin())))
        if len(found.rules) > min(self.options.max_rules or _MAX_RULES, _MAX_RULES):
            shorter = (RuleList(self.problem, self.goal, found.without(at)) for at in range(len(found.rules)))
            return max(shorter, key=lambda each: each.value(self.price))
        return found

    def improve(self, start: RuleList, price: float) -> None:
        """Sequential covering: for each label, the rarest first, add rules while any pays. Then one sweep."""
        self.restart(start, price)
        for label in self.goal.sought:
            while self._add_rule(label):
                pass
        self.sweep()

    def sweep(self) -> bool:
        """Polish each rule in its place, move it, or delete it. Returns whether anything changed."""
        before = self.current
        for rule in before.rules[::-1]:
            if rule in self.current.rules:
                self._revise(self.current.rules.index(rule))
        return self.current is not before

    def prune(self) -> None:
        """Delete each rule without which the list earns no less, and change no other."""
        for rule in self.current.rules[::-1]:
            shorter = self.list_of([other for other in self.current.rules if other is not rule])
            if shorter.earned >= self.current.earned:
                self.current = shorter

    def stake(self, earnings: Array, position: int, replaced: int) -> Array:
        """Put on the bench the rows that a rule at `position` could help or harm. Returns its edge."""
        edge: Array = earnings - self.current.earnings
        problem = self.problem
        gather(self.bench, self.current.routes, problem.classes, problem.weights, edge, position, replaced)
        return edge

    def _add_rule(self, label: int) -> bool:
        """Look where most rows of this class are wronged: in one branch after another, then in all."""
        current, least = self.current, 2 * self.price * self.cheapest
        stakes = (current.tally[:, label] * (self.goal.most[label] - current.earnings[:, label])).tolist()
        places = sorted(((stake, at) for at, stake in enumerate(stakes) if stake > least), reverse=True)
        if sum(stakes) > least and (len(places) != 1 or places[0][0] < 0.8 * sum(stakes)):
            places.append((sum(stakes), NONE))
        for stake, at in places:
            key = label, current.rules[at] if 0 <= at < len(current.rules) else min(at, 0)
            if abs(self.barren.get(key, 0.0) - stake) > 0.2 * stake:
                if self._insert(label, at):
                    return True
                self.barren[key] = stake
        return False

    def _insert(self, label: int, focus: int) -> bool:
        current, position = self.current, max(focus, 0)
        edge = self.stake(self.goal.favouring(label, current.tally[position]), position, NONE)
        length = grow(self.grid, self.bench, self.terms, current.routes[0], focus)
        if not length:
            return False
        length, net, _ = polish(self.grid, self.bench, self.terms, length)
        if self.goal.foresees and net <= -self.price:  # too far short for a better position to make up
            return False
        rule = self._from_bench(length)
        position, gain = self._place(rule, edge, position, NONE)
        if self.goal.foresees and gain <= self.price * rule.cost:
            return False
        return self._offer([*current.rules[:position], rule, *current.rules[position:]])

    def _revise(self, at: int) -> None:
        rule, others = self.current.rules[at], self.current.without(at)
        edge = self.stake(self.current.earnings[at], at, at)
        self.bench.tests[: len(rule.tests)] = rule.tests
        length, _, moves = polish(self.grid, self.bench, self.terms, len(rule.tests))
        rule = self._from_bench(length) if moves else rule
        position, gain = self._place(rule, edge, at, at)
        if moves or position != at:
            position -= position > at
            self._offer([*others[:position], rule, *others[position:]])
        if gain <= self.price * rule.cost or not self.goal.foresees:
            self._offer(others)

    def _offer(self, rules: list[Conjunction]) -> bool:
        offered = self.list_of(rules)
        better = offered.value(self.price) > self.current.value(self.price) + 1e-6 * self.price
        if better:
            self.current = offered
        return better

    def _place(self, rule: Conjunction, edge: Array, position: int, replaced: int) -> tuple[int, float]:
        routes, classes, weights = self.current.routes, self.problem.classes, self.problem.weights
        return best_position(
            rule.covered, routes, classes, weights, edge, position, replaced, np.zeros(len(edge))
        )

    def _from_bench(self, length: int) -> Conjunction:
        covered = np.zeros((self.problem.height + 63) // 64, np.uint64)
        mark_covered(self.grid, self.bench, length, covered)
        tests = self.bench.tests[:length].copy()
        return Conjunction(tests, tests["column"].tolist(), sum(tests["cost"].tolist()), covered)
