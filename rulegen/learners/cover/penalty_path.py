"""The regularisation path: search at ever lower penalties, and select the best list that is met."""

import math
from collections.abc import Iterator

import numpy as np

from rulegen.evaluation.random_streams import random_stream
from rulegen.learners.common.condition_costs import NATS_PER_CONDITION
from rulegen.learners.cover.feature_search import FeatureSearch
from rulegen.learners.cover.list_search import ListSearch
from rulegen.learners.cover.rule_list import RuleList
from rulegen.progress import status

VALIDATION_ROWS = 20_000  # with fewer, a validation set selects worse than the complexity penalty does
_VALIDATION_SHARE = 0.2
_STEP = 0.7  # from one penalty to the next
_SIGNIFICANT_NATS = 4.0  # by which a list's evidence must exceed its description length
_SCREENED_ERRORS = 0.1  # with a greater share of errors, a list is too rough to show what its tests lack
_ROWS_PER_SCREEN = 150  # screens that find nothing may go on for longer on a larger table
_SIZE_OFFSET = 2.0  # without it, the first condition would cost far more than the third
_PATH_END = 0.45  # the path ends well below the penalty that selection asks, since a rule may start small


class PenaltyPath:
    """Selects by a complexity penalty."""

    def __init__(self, search: ListSearch) -> None:
        self.search, self.objective, self._size = search, search.objective, search.space.size_of
        self.best = RuleList(self.objective.unconstrained(), search.height, [])
        self.is_significant = False  # whether the evidence for some list on the path is beyond chance

    def run(self) -> None:
        self._descend()
        self._drop_weak_lets()

    @property
    def marginal_penalty(self) -> float:
        """What selection asks of one more condition in the best list."""
        size, loss = self._size(self.best), self.objective.noise(self.best.utility)
        terms = self._complexity, self._length
        return self.objective.unit * sum(term(size + 1, loss) - term(size, loss) for term in terms)

    def _descend(self) -> None:
        for _ in self._steps(self.search):
            self._keep_if_better()

    def _steps(self, search: ListSearch) -> Iterator[float]:
        """Improve the search's list at one penalty after another, and yield each penalty."""
        penalty = 0.7 * math.sqrt(self.objective.rows) * self.objective.unit
        objective, features = search.objective, FeatureSearch(search, search.height // _ROWS_PER_SCREEN)
        rough = min(_SCREENED_ERRORS * objective.rows, objective.loss(search.current.utility) / 2)
        while search.current.utility < search.objective.max_utility - 1e-9 * self.objective.unit:
            status(f"Learning: {len(search.current.rules)} rules so far")
            search.improve(search.current, penalty)
            while (
                objective.has_exact_gains
                and objective.loss(search.current.utility) < rough
                and features.extend()
            ):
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
        search, space = self.search, self.search.space
        for column in reversed(space.lets_in(self.best)):
            space.bar(space.let_costs.keys() - space.lets_in(self.best) | {column})
            others = [rule for rule in self.best.rules if column not in rule.columns]
            search.improve(search.list_of(others), self.marginal_penalty)
            self._keep_if_better()
        space.bar(space.let_costs.keys() - space.lets_in(self.best))

    def _keep_if_better(self) -> bool:
        """Both are penalised at the larger loss, or a list that had fitted the noise would pay little."""
        found, best = self.search.current, self.best
        loss = max(self.objective.noise(found.utility), self.objective.noise(best.utility))
        more = self._complexity(self._size(found), loss) - self._complexity(self._size(best), loss)
        if best.rules:  # any list is more worth reading than none
            more += self._length(self._size(found), loss) - self._length(self._size(best), loss)
        if (found.utility - best.utility) / self.objective.unit > more:
            self.best = found
        if found.rules and not self.is_significant:
            length = NATS_PER_CONDITION * self._size(found)
            self.is_significant = self.objective.evidence(found.statistics) > length + _SIGNIFICANT_NATS
        return self.best is found

    def _complexity(self, size: float, loss: float) -> float:
        """The rows that a list of this size must save, on a table with this much loss."""
        weights = self.objective.penalty
        return weights.size * size + weights.noise * math.sqrt(loss * (size + _SIZE_OFFSET))

    def _length(self, size: float, loss: float) -> float:
        """The further rows that it must save to be worth reading."""
        scale = self.objective.penalty.readability * math.sqrt(loss * self.objective.rows)
        return scale * math.log(size + _SIZE_OFFSET)


class ValidatedPath(PenaltyPath):
    """Follows a longer path without a fifth of the rows, selects on those, and then refits on all."""

    _penalty = 0.0  # at which the selected list was found

    def _descend(self) -> None:
        search, objective = self.search, self.objective
        held = np.flatnonzero(random_stream("validation").random(search.height) < _VALIDATION_SHARE)
        trial = ListSearch(search.space, objective.without(held), search.options)
        chosen, least, self._penalty = trial.current, np.inf, objective.unit
        for penalty in self._steps(trial):
            found = trial.current
            # Each condition must put half a validation row right.
            loss = objective.row_losses(found.payoffs, found.routes)[held].sum() / objective.unit
            if (loss := loss + self._size(found) / 2) < least:
                chosen, least, self._penalty = found, loss, penalty / (1 - _VALIDATION_SHARE)
            elif found.cost > 2 * chosen.cost + 20:  # it is overfitting
                break
        search.add_features([])
        search.improve(search.list_of(chosen.rules), self._penalty)
        self._keep_if_better()

    def _last_penalty(self, search: ListSearch) -> float:
        return max(super()._last_penalty(search) / 5, self.objective.unit * self.objective.penalty.floor)

    def _complexity(self, size: float, loss: float) -> float:
        return size * self._penalty / self.objective.unit
