"""Choose the price of a condition from the data: go down a ladder of prices, and keep the best list met."""

import math
from collections.abc import Iterator, Mapping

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
        # A search for the positive class starts by denying it, but the list to beat gives the best one label.
        self.best = RuleList(search.problem, self.goal.with_any_label(), [])

    def climb_down(self) -> None:
        self._descend()
        self._question_lets()
        self._tighten()

    @property
    def fair_price(self) -> float:
        """What `charge` asks of one more condition in the best list."""
        size, loss = self._size(self.best), self.goal.loss(self.best.earned)
        return self.goal.unit * (self._charge(size + 1, loss) - self._charge(size, loss))

    def lets_in(self, found: RuleList) -> list[int]:
        used = {column for rule in found.rules for column in rule.columns} if self.let_costs else set()
        return [column for column in self.let_costs if column in used]

    def _descend(self) -> None:
        for _ in self._rungs(self.search):
            self._keep_if_better()

    def _rungs(self, search: Search) -> Iterator[float]:
        """Improve the search's list at one price after another, and yield each."""
        price = 0.7 * math.sqrt(self.goal.rows) * self.goal.unit
        while search.current.earned < search.goal.perfect - 1e-9 * self.goal.unit:
            status(f"Learning: {len(search.current.rules)} rules so far")
            search.improve(search.current, price)
            yield price
            price *= _STEP
            if price < self._lowest_price(search):
                return

    def _lowest_price(self, search: Search) -> float:
        goal, found = search.goal, search.current
        return goal.unit * goal.lowest_price(found.cost, goal.loss(found.earned))

    def _question_lets(self) -> None:
        """Learn around each derived column in turn, and keep it only if the list is then worse."""
        search, costs, used = self.search, self.search.grid.costs, self.lets_in(self.best)
        costs[[column for column in self.let_costs if column not in used]] = _BARRED
        for column in reversed(used):
            cost, costs[column] = costs[column], _BARRED
            others = [rule for rule in self.best.rules if column not in rule.columns]
            search.improve(search.list_of(others), self.fair_price)
            if not self._keep_if_better():
                costs[column] = cost

    def _tighten(self) -> None:
        """Sweep at the fair price, or if that loses too much, at one that takes out only what is idle."""
        for price in (self.fair_price, 0.01 * self.goal.unit):
            self.search.restart(self.best, price)
            for _ in range(_MAX_SWEEPS):
                if not self.search.sweep():
                    break
            if self._keep_if_better() or self.search.current is self.best:
                return

    def _keep_if_better(self) -> bool:
        """Both are charged by the larger loss, or a list that had learned the noise would go free."""
        found, best, goal = self.search.current, self.best, self.goal
        loss = goal.loss(min(found.earned, best.earned))
        more = self._charge(self._size(found), loss) - self._charge(self._size(best), loss)
        better = (found.earned - best.earned) / goal.unit > more
        if better:
            self.best = found
        return better

    def _size(self, found: RuleList) -> float:
        return found.cost + sum(self.let_costs[column] for column in self.lets_in(found))

    def _charge(self, size: float, loss: float) -> float:
        return self.goal.charge(size, loss)
