"""Keep a decision list monotone.

A rule rises if it can only come to hold as the inputs move the way that raises the answer, and falls if it
can only cease to. The list is monotone if no later branch gives more than a rule that rises, nor less than
one that falls. A branch gives a number, or else both a label and a probability.
"""

import numpy as np

from rulegen.learners.common.problem import Array
from rulegen.learners.common.trends import joint_trend
from rulegen.learners.cover.objective import Objective
from rulegen.learners.cover.rule_list import Conjunction, RuleList
from rulegen.learners.cover.search_space import SearchSpace
from rulegen.model import Literal

_MOVES = 3  # of rules, to put a list in order
_MEAN = 1  # the place of a branch's mean among the payoffs of a number


class MonotoneOrder:
    def __init__(self, space: SearchSpace, objective: Objective) -> None:
        self._space, self._objective, problem = space, objective, space.problem
        self._label = problem.monotone.label if problem.monotone else None
        self._place = _MEAN if self._label is None else problem.labels.index(self._label)

    def trend(self, rule: Conjunction) -> int | None:
        space = self._space
        return joint_trend(
            int(space.trends[column]) * (int(passes[space.columns[column].size - 1]) - int(passes[0]))
            for column, passes in zip(rule.columns, rule.tests["passes"], strict=True)
        )

    def aim(self, current: RuleList, payoffs: Array, position: int, is_new: bool) -> None:
        """Open to the search only those sides of thresholds that suit a rule with these payoffs."""
        own, later = payoffs[self._place], current.payoffs[position + (not is_new) :, self._place]
        reference = later[0] if is_new and later[0] != own else later.mean()
        trend = (not is_new and self.trend(current.rules[position])) or (1 if own > reference else -1)
        self._space.matrix.sides[:] = self._space.trends * trend

    def conflict(self, found: RuleList) -> tuple[int, int] | None:
        """A rule and a later branch that is out of order with it, or twice a rule that rises and falls."""
        trends = [*map(self.trend, found.rules)]
        if None in trends:
            return trends.index(None), trends.index(None)
        if any(trends):
            ranks = self._ranks(found.statistics)
            for at, trend in enumerate(trends):
                if trend and (excess := (trend * (ranks[at + 1 :] - ranks[at])).max(axis=1)).max() > 0:
                    return at, at + 1 + int(excess.argmax())
        return None

    def arranged(self, rules: list[Conjunction]) -> list[Conjunction]:
        """With a few rules moved up, past one that they are out of order with."""
        for _ in range(_MOVES):
            found = RuleList(self._objective, self._space.problem.height, rules)
            early, late = self.conflict(found) or (0, 0)
            if late in (early, len(rules)):
                break
            rules = [*rules[:early], rules[late], *found.without(late)[early:]]
        return rules

    def _ranks(self, statistics: Array) -> Array:
        outputs = self._objective.outputs(statistics)
        if self._label is None:
            return np.array([[each.value] for each in outputs if isinstance(each, Literal)])
        chances = (statistics[:, self._place] + 1) / (statistics.sum(axis=1) + statistics.shape[1])
        return np.column_stack([[each == self._label for each in outputs], chances])
