"""Local search over a whole decision list, for the most utility less a penalty for each condition."""

import numpy as np

from rulegen.learners.common.bin_matrix import BinMatrix
from rulegen.learners.common.problem import Array
from rulegen.learners.cover import rule_search
from rulegen.learners.cover.objective import NO_BRANCH, Objective
from rulegen.learners.cover.rule_list import Conjunction, RuleList
from rulegen.learners.cover.rule_search import MAX_TESTS, RuleLimits, Workspace
from rulegen.learners.options import Options

_MAX_RULES = 10_000  # a branch's index must fit in 16 bits, and nobody reads a longer list
_GROWTH_ROWS = 400  # a rule grows on about this many rows of each side, and a hundredth of the table


class ListSearch:
    """Holds the `current` list, and changes it only for a better one at the current `penalty`."""

    def __init__(self, matrix: BinMatrix, objective: Objective, options: Options) -> None:
        self.matrix, self.objective, self.options, self.height = (
            matrix,
            objective,
            options,
            len(matrix.by_row),
        )
        self._workspace, self._least_cost = Workspace.of(matrix), float(matrix.costs.min())
        self._restart(self.list_of([]), objective.unit)

    def _restart(self, start: RuleList, penalty: float) -> None:
        self.current, self.penalty = start, penalty
        support = (self.options.min_support - 1) * self.objective.min_gain * (1 + 1e-9)
        longest = min(self.options.max_conditions or 2 * MAX_TESTS, 2 * MAX_TESTS)
        self._limits = RuleLimits(penalty, support, longest, _GROWTH_ROWS + self.height // 100)
        # For a direction and a branch, its loss when no new rule was found there.
        self._failed: dict[tuple[int, Conjunction | int], float] = {}

    def list_of(self, rules: list[Conjunction]) -> RuleList:
        """These rules, less any that break the user's limits."""
        found = RuleList(self.objective, self.height, rules)
        while found.rules and found.support.min() < self.options.min_support:
            found = RuleList(self.objective, self.height, found.without(int(found.support.argmin())))
        if len(found.rules) > min(self.options.max_rules or _MAX_RULES, _MAX_RULES):
            shorter = (
                RuleList(self.objective, self.height, found.without(at)) for at in range(len(found.rules))
            )
            return max(shorter, key=lambda each: each.penalised(self.penalty))
        return found

    def improve(self, start: RuleList, penalty: float) -> None:
        """Sequential covering: in each direction, add rules while any is an improvement. Then revise each."""
        self._restart(start, penalty)
        for direction in self.objective.directions:
            while self._add_rule(direction):
                pass
        for rule in self.current.rules[::-1]:
            if rule in self.current.rules:
                self._revise(self.current.rules.index(rule))

    def pruned(self, found: RuleList) -> RuleList:
        """The list without each rule that adds no utility."""
        for rule in found.rules[::-1]:
            shorter = self.list_of([other for other in found.rules if other is not rule])
            found = shorter if shorter.utility >= found.utility else found
        return found

    def gains(self, payoffs: Array, position: int, skipped: int) -> Array:
        """What each row would gain from a rule with these payoffs, in a list without the branch `skipped`.

        The workspace also gets the rows that reach `position`, split by the sign of their gain.
        """
        work, routes = self._workspace, self.current.routes
        self.objective.row_utilities(payoffs - self.current.payoffs, routes, skipped, work.gains)
        rule_search.split_by_sign(work.gains, routes, position, work.rows, work.counts)
        return work.gains

    def purest_rule(
        self, start: RuleList, direction: int, penalty: float, factor: float
    ) -> Conjunction | None:
        """The best rule for the top of a list, if each loss counts `factor` times."""
        self._restart(start, penalty)
        position = self.objective.positions(start.statistics, direction, NO_BRANCH).start
        gains = self.gains(self.objective.new_payoffs(direction, start.statistics[0]), position, NO_BRANCH)
        gains[gains < 0] *= factor
        limits = self._limits._replace(max_size=min(2, self._limits.max_size), sample=self.height)
        length = rule_search.grow(self.matrix, self._workspace, limits, start.routes[0], NO_BRANCH)
        length, net, _ = (
            rule_search.refine(self.matrix, self._workspace, limits, length) if length else (0, 0, 0)
        )
        return self._found_rule(length) if net > 0 else None

    def _add_rule(self, direction: int) -> bool:
        """Look in one branch after another, the largest loss first, and then in all of them together."""
        current, least = self.current, 2 * self.penalty * self._least_cost
        losses = self.objective.branch_losses(direction, current.statistics, current.payoffs).tolist()
        places = sorted(((loss, at) for at, loss in enumerate(losses) if loss > least), reverse=True)
        if sum(losses) > max([least, *losses]):
            places.append((sum(losses), NO_BRANCH))
        for loss, at in places:
            key = direction, current.rules[at] if 0 <= at < len(current.rules) else min(at, 0)
            if self._failed.get(key) != loss:
                if self._insert(direction, at):
                    return True
                self._failed[key] = loss
        return False

    def _insert(self, direction: int, focus: int) -> bool:
        current, is_exact = self.current, self.objective.has_exact_gains
        allowed = self.objective.positions(current.statistics, direction, NO_BRANCH)
        position = min(max(focus, allowed.start), allowed.stop - 1)
        gains = self.gains(
            self.objective.new_payoffs(direction, current.statistics[position]), position, NO_BRANCH
        )
        length = rule_search.grow(self.matrix, self._workspace, self._limits, current.routes[0], focus)
        if not length:
            return False
        length, net, _ = rule_search.refine(self.matrix, self._workspace, self._limits, length)
        if is_exact and net <= -self.penalty:  # too far short for a better position to make up
            return False
        rule = self._found_rule(length)
        position, gain = current.best_position(rule, gains, position, NO_BRANCH, allowed)
        if is_exact and gain <= self.penalty * rule.cost:
            return False
        return self._accept_if_better([*current.rules[:position], rule, *current.rules[position:]])

    def _revise(self, at: int) -> None:
        """Refine, move or delete one rule."""
        rule, others = self.current.rules[at], self.current.without(at)
        gains = self.gains(self.current.payoffs[at], at, at)
        self._workspace.tests[: len(rule.tests)] = rule.tests
        length, _, moves = rule_search.refine(self.matrix, self._workspace, self._limits, len(rule.tests))
        rule = self._found_rule(length) if moves else rule
        allowed = self.objective.positions(self.current.statistics, NO_BRANCH, at)
        position, gain = self.current.best_position(rule, gains, at, at, allowed)
        if moves or position != at:
            position -= position > at
            self._accept_if_better([*others[:position], rule, *others[position:]])
        if gain <= self.penalty * rule.cost or not self.objective.has_exact_gains:
            self._accept_if_better(others)

    def _accept_if_better(self, rules: list[Conjunction]) -> bool:
        found = self.list_of(rules)
        if found.penalised(self.penalty) > self.current.penalised(self.penalty) + 1e-6 * self.penalty:
            self.current = found
        return self.current is found

    def _found_rule(self, length: int) -> Conjunction:
        covered, tests = np.zeros((self.height + 63) // 64, np.uint64), self._workspace.tests[:length].copy()
        rule_search.mark_covered(self.matrix, tests, self._workspace.scope[0], covered)
        return Conjunction(tests, tests["column"].tolist(), sum(tests["cost"].tolist()), covered)
