"""Choose the price of a condition on held-out rows, where a table has enough of them to judge by."""

from dataclasses import replace

import numpy as np

from rulegen.learners.cover.goals import goal_of
from rulegen.learners.cover.ladder import Ladder
from rulegen.learners.cover.list_search import Search

# With fewer rows, those held out are a worse judge of a list than its size is.
MIN_ROWS = 20_000
_SHARE = 0.2
_CHARGE = 0.5  # held-out rows that each condition must put right
_DEPTH = 5  # how many times lower the prices go than when size is the judge


class HeldOutLadder(Ladder):
    """Descends without a fifth of the rows. The list that suits those best is then improved on all."""

    price = 0.0  # at which that list was found

    def _descend(self) -> None:
        problem, options, unit = self.search.problem, self.search.options, self.goal.unit
        held = np.flatnonzero(np.random.default_rng(0).random(problem.height) < _SHARE)
        classes, weights = problem.classes[held], problem.weights[held] / unit
        rest = replace(problem, weights=problem.weights.copy())
        rest.weights[held] = 0.0
        trial = Search(rest, self.search.grid, goal_of(rest, options), options)
        chosen, record, self.price = trial.current, -np.inf, unit
        for price in self._rungs(trial):
            found = trial.current
            worth = (found.earnings[found.routes[0, held], classes] * weights).sum() - _CHARGE * self._size(
                found
            )
            if worth > record:
                chosen, record, self.price = found, worth, price / (1 - _SHARE)
            elif found.cost > 2 * chosen.cost + 20:  # it is learning the noise
                break
        self.search.improve(self.search.list_of(chosen.rules), self.price)
        self._keep_if_better()

    def _lowest_price(self, search: Search) -> float:
        return max(super()._lowest_price(search) / _DEPTH, self.goal.unit * self.goal.caution.lowest_price)

    def _charge(self, size: float, loss: float) -> float:
        return size * self.price / self.goal.unit
