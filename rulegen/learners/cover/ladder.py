"""Choose the price of a condition from the data: go down a ladder of prices, and keep the best list met."""

import math
from collections.abc import Mapping

from rulegen.learners.cover.list_search import Search
from rulegen.learners.cover.lists import RuleList
from rulegen.progress import status

_STEP = 0.66
_MAX_SWEEPS = 10
_BARRED = 1e12


class Ladder:
    """`let_costs` is what each derived column costs a list, once, if any rule tests it."""

    def __init__(self, search: Search, let_costs: Mapping[int, float]) -> None:
        self.search, self.goal, self.let_costs = search, search.goal, let_costs
        self.best = search.current

    def descend(self) -> RuleList:
        search, goal = self.search, self.goal
        price = 0.7 * math.sqrt(goal.rows) * goal.unit
        while goal.loss(search.current.earned) > 1e-9:
            status(f"Learning: {len(search.current.rules)} rules so far")
            search.restart(search.current, price)
            search.cover()
            search.sweep()
            self._keep_if_better()
            price *= _STEP
            if price < goal.lowest_price(search.current.earned, search.current.cost):
                break
        self._question_lets()
        self._tighten()
        return self.best

    def lets_in(self, found: RuleList) -> list[int]:
        used = {column for rule in found.rules for column in rule.columns} if self.let_costs else set()
        return [column for column in self.let_costs if column in used]

    def _question_lets(self) -> None:
        """Learn around each derived column in turn, and keep it only if the list is then worse."""
        search, costs, used = self.search, self.search.grid.costs, self.lets_in(self.best)
        costs[[column for column in self.let_costs if column not in used]] = _BARRED
        for column in reversed(used):
            cost, costs[column] = costs[column], _BARRED
            others = [rule for rule in self.best.rules if column not in rule.columns]
            search.restart(search.list_of(others), self._fair_price(self.best))
            search.cover()
            search.sweep()
            if not self._keep_if_better():
                costs[column] = cost

    def _tighten(self) -> None:
        """Sweep at the fair price, or if that loses too much, at one that takes out only what is idle."""
        for price in (self._fair_price(self.best), 0.01 * self.goal.unit):
            self.search.restart(self.best, price)
            for _ in range(_MAX_SWEEPS):
                if not self.search.sweep():
                    break
            if self._keep_if_better() or self.search.current is self.best:
                return

    def _keep_if_better(self) -> bool:
        found = self.search.current
        better = self._verdict(found) < self._verdict(self.best)
        if better:
            self.best = found
        return better

    def _size(self, found: RuleList) -> float:
        return found.cost + sum(self.let_costs[column] for column in self.lets_in(found))

    def _verdict(self, found: RuleList) -> float:
        return self.goal.verdict(found.earned, self._size(found))

    def _fair_price(self, found: RuleList) -> float:
        return self.goal.fair_price(found.earned, self._size(found))
