"""The regularisation path: search at ever lower penalties, and select the best list that is met."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from rulegen.evaluation.random_streams import random_stream
from rulegen.learners.common.condition_costs import NATS_PER_CONDITION
from rulegen.learners.cover.list_search import ListSearch
from rulegen.learners.cover.rule_list import RuleList
from rulegen.progress import status

VALIDATION_ROWS = 20_000  # with fewer, a validation set selects worse than the complexity penalty does
_VALIDATION_SHARE = 0.2
_STEP = 0.7  # from one penalty to the next
_SIGNIFICANT_NATS = 4.0  # by which a list's evidence must exceed its description length
_BARRED = 1e12
_SIZE_OFFSET = 2.0  # without it, the first condition would cost far more than the third
_PATH_END = 0.45  # the path ends well below the penalty that selection asks, since a rule may start small


class PenaltyPath:
    """Selects by a complexity penalty. `let_costs` is what each derived column costs a list that uses it."""

    def __init__(self, search: ListSearch, let_costs: Mapping[int, float]) -> None:
        self.search, self.objective, self.let_costs = search, search.objective, let_costs
        self.best = RuleList(self.objective.unconstrained(), search.height, [])
        self.is_significant = False  # whether the evidence for some list on the path is beyond chance

    def run(self) -> None:
        self._descend()
        self._drop_weak_lets()

    @property
    def marginal_penalty(self) -> float:
        """What selection asks of one more condition in the best list."""
        size, loss = self._size(self.best), self.objective.noise(self.best.utility)
        return self.objective.unit * (self._complexity(size + 1, loss) - self._complexity(size, loss))

    def lets_in(self, found: RuleList) -> list[int]:
        used = {column for rule in found.rules for column in rule.columns} if self.let_costs else set()
        return [column for column in self.let_costs if column in used]

    def _descend(self) -> None:
        for _ in self._steps(self.search):
            self._keep_if_better()

    def _steps(self, search: ListSearch) -> Iterator[float]:
        """Improve the search's list at one penalty after another, and yield each penalty."""
        penalty = 0.7 * math.sqrt(self.objective.rows) * self.objective.unit
        while search.current.utility < search.objective.max_utility - 1e-9 * self.objective.unit:
            status(f"Learning: {len(search.current.rules)} rules so far")
            search.improve(search.current, penalty)
            yield penalty
            penalty *= _STEP
            if penalty < self._last_penalty(search):
                return

    def _last_penalty(self, search: ListSearch) -> float:
        objective, found = search.objective, search.current
        noise = (
            _PATH_END * objective.penalty.noise * math.sqrt(objective.noise(found.utility) / (found.cost + 8))
        )
        # However much loss is left, a rule that would put a whole class right must get its chance.
        whole_class = objective.rows / found.statistics.shape[1] / 4
        return objective.unit * min(max(noise, objective.penalty.floor), whole_class)

    def _drop_weak_lets(self) -> None:
        """Search again without each derived column, and keep the column only if the list is then worse."""
        search, costs, used = self.search, self.search.matrix.costs, self.lets_in(self.best)
        costs[[column for column in self.let_costs if column not in used]] = _BARRED
        for column in reversed(used):
            cost, costs[column] = costs[column], _BARRED
            others = [rule for rule in self.best.rules if column not in rule.columns]
            search.improve(search.list_of(others), self.marginal_penalty)
            if not self._keep_if_better():
                costs[column] = cost

    def _keep_if_better(self) -> bool:
        """Both are penalised at the larger loss, or a list that had fitted the noise would pay little."""
        found, best = self.search.current, self.best
        loss = max(self.objective.noise(found.utility), self.objective.noise(best.utility))
        more = self._complexity(self._size(found), loss) - self._complexity(self._size(best), loss)
        if (found.utility - best.utility) / self.objective.unit > more:
            self.best = found
        if found.rules and not self.is_significant:
            length = NATS_PER_CONDITION * self._size(found)
            self.is_significant = self.objective.evidence(found.statistics) > length + _SIGNIFICANT_NATS
        return self.best is found

    def _size(self, found: RuleList) -> float:
        return found.cost + sum(self.let_costs[column] for column in self.lets_in(found))

    def _complexity(self, size: float, loss: float) -> float:
        """The rows that a list of this size must save, on a table with this much loss."""
        weights, shifted = self.objective.penalty, size + _SIZE_OFFSET
        readability = weights.readability * math.sqrt(loss * self.objective.rows) * math.log(shifted)
        return weights.size * size + weights.noise * math.sqrt(loss * shifted) + readability


class ValidatedPath(PenaltyPath):
    """Follows a longer path without a fifth of the rows, selects on those, and then refits on all."""

    _penalty = 0.0  # at which the selected list was found

    def _descend(self) -> None:
        search, objective = self.search, self.objective
        held = np.flatnonzero(random_stream("validation").random(search.height) < _VALIDATION_SHARE)
        trial = ListSearch(search.matrix, objective.without(held), search.options)
        chosen, least, self._penalty = trial.current, np.inf, objective.unit
        for penalty in self._steps(trial):
            found = trial.current
            # Each condition must put half a validation row right.
            loss = objective.row_losses(found.payoffs, found.routes)[held].sum() / objective.unit
            if (loss := loss + self._size(found) / 2) < least:
                chosen, least, self._penalty = found, loss, penalty / (1 - _VALIDATION_SHARE)
            elif found.cost > 2 * chosen.cost + 20:  # it is overfitting
                break
        search.improve(search.list_of(chosen.rules), self._penalty)
        self._keep_if_better()

    def _last_penalty(self, search: ListSearch) -> float:
        return max(super()._last_penalty(search) / 5, self.objective.unit * self.objective.penalty.floor)

    def _complexity(self, size: float, loss: float) -> float:
        return size * self._penalty / self.objective.unit
