"""Local search over a whole decision list, for the most utility less a penalty for each condition."""

from collections.abc import Sequence

from rulegen.learners.common.lets import DerivedFeature
from rulegen.learners.common.problem import Array
from rulegen.learners.cover import rule_search
from rulegen.learners.cover.monotone_lists import MonotoneOrder
from rulegen.learners.cover.objective import NO_BRANCH, Objective
from rulegen.learners.cover.rule_list import Conjunction, RuleList
from rulegen.learners.cover.rule_search import GROWTH_SLACK, MAX_RULES, MAX_TESTS, RuleLimits, Workspace
from rulegen.learners.cover.search_space import SearchSpace
from rulegen.learners.cover.threshold_search import move_threshold
from rulegen.learners.options import Options

_RETRY = 0.45  # a failed search for a rule is repeated by this share of its penalty, however it failed
_SAME_PENALTY = 0.05  # a penalty that has moved by a smaller share seldom changes a rule
_GROWTH_ROWS = 400  # a rule grows on about this many rows of each side, and a hundredth of the table


class ListSearch:
    """Holds the `current` list, and changes it only for a better one at the current `penalty`."""

    def __init__(self, space: SearchSpace, objective: Objective, options: Options) -> None:
        self.space, self.objective, self.options = space, objective, options
        self.height = space.problem.height
        self.workspace = Workspace.of(space.matrix)
        self._order = MonotoneOrder(space, objective) if space.problem.monotone else None
        self.refinements = 0  # a measure of the work done
        # For a direction and a branch where no rule was found: its loss, and the penalty to try again at.
        self._failed: dict[tuple[int, Conjunction | int], tuple[float, float]] = {}
        # For a rule that revision left as it was: its statistics, and the penalty.
        self._settled: dict[Conjunction, tuple[bytes, float]] = {}
        self._matrix = space.matrix  # that those searches had, as they say nothing of other columns
        self._restart(self.list_of([]), objective.unit)

    def add_features(self, more: Sequence[DerivedFeature]) -> None:
        self.space.add(more)
        self.workspace = Workspace.of(self.space.matrix)

    def _restart(self, start: RuleList, penalty: float) -> None:
        self.current, self.penalty = start, penalty
        if self._matrix is not self.space.matrix:
            self._matrix, self._failed, self._settled = self.space.matrix, {}, {}
        support = (self.options.min_support - 1) * self.objective.min_gain * (1 + 1e-9)
        longest = min(self.options.max_conditions or 2 * MAX_TESTS, 2 * MAX_TESTS)
        self._limits = RuleLimits(
            penalty, self.space.least_cost, support, longest, _GROWTH_ROWS + self.height // 100
        )

    def list_of(self, rules: list[Conjunction]) -> RuleList:
        """These rules, less any that break the user's limits."""
        found = RuleList(self.objective, self.height, rules)
        while (at := self._offender(found)) is not None:
            found = RuleList(self.objective, self.height, found.without(at))
        if len(found.rules) > min(self.options.max_rules or MAX_RULES, MAX_RULES):
            shorter = (
                RuleList(self.objective, self.height, found.without(at)) for at in range(len(found.rules))
            )
            found = max(shorter, key=lambda each: each.penalised(self.penalty))
            return self.list_of(found.rules) if self._order else found
        return found

    def arranged(self, rules: list[Conjunction]) -> list[Conjunction]:
        """In an order that keeps the directions, if one is near."""
        return self._order.arranged(rules) if self._order else rules

    def _offender(self, found: RuleList) -> int | None:
        if found.rules and found.support[least := found.support.argmin()] < self.options.min_support:
            return int(least)
        conflict = self._order.conflict(found) if self._order else None
        return conflict[0] if conflict else None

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
        work, routes = self.workspace, self.current.routes
        self.objective.row_utilities(payoffs - self.current.payoffs, routes, skipped, work.gains)
        rule_search.take_gains(work, routes[0], position)
        if self._order:
            self._order.aim(self.current, payoffs, position, is_new=skipped == NO_BRANCH)
        return work.gains

    def load(self, at: int) -> Array:
        """Put a rule of the current list in the workspace, and return the rows' gains from it."""
        rule, work = self.current.rules[at], self.workspace
        work.tests[: len(rule.columns)], work.masks[: len(rule.columns)] = rule.tests, rule.masks
        return self.gains(self.current.payoffs[at], at, at)

    def purest_rule(
        self, start: RuleList, direction: int, penalty: float, factor: float
    ) -> Conjunction | None:
        """The best rule for the top of a list, if each loss counts `factor` times."""
        self._restart(start, penalty)
        position = self.objective.positions(start.statistics, direction, NO_BRANCH).start
        gains = self.gains(self.objective.new_payoffs(direction, start.statistics[0]), position, NO_BRANCH)
        gains[gains < 0] *= factor
        rule_search.take_gains(self.workspace, start.routes[0], position)
        limits = self._limits._replace(max_size=min(2, self._limits.max_size), sample=self.height)
        length = rule_search.grow(self.space.matrix, self.workspace, limits, start.routes[0], NO_BRANCH)
        length, net, _ = (
            rule_search.refine(self.space.matrix, self.workspace, limits, length) if length else (0, 0, 0)
        )
        return self.found_rule(length) if net > 0 else None

    def _add_rule(self, direction: int) -> bool:
        """Look in one branch after another, the largest loss first, and then in all of them together."""
        current, least = self.current, 2 * self.penalty * self.space.least_cost
        losses = self.objective.branch_losses(direction, current.statistics, current.payoffs).tolist()
        places = sorted(((loss, at) for at, loss in enumerate(losses) if loss > least), reverse=True)
        if sum(losses) > max([least, *losses]):
            places.append((sum(losses), NO_BRANCH))
        for loss, at in places:
            key = direction, current.rules[at] if 0 <= at < len(current.rules) else min(at, 0)
            old_loss, penalty = self._failed.get(key, (None, 0.0))
            if old_loss != loss or self.penalty < penalty:
                worth = self._insert(direction, at)
                if self.current is not current:
                    return True
                self._failed[key] = loss, min(self.penalty, max(worth, _RETRY * self.penalty))
        return False

    def _insert(self, direction: int, focus: int) -> float:
        """Add the best new rule if it pays. Returns the penalty at which it would."""
        current, is_exact = self.current, self.objective.has_exact_gains
        allowed = self.objective.positions(current.statistics, direction, NO_BRANCH)
        position = min(max(focus, allowed.start), allowed.stop - 1)
        self.gains(self.objective.new_payoffs(direction, current.statistics[position]), position, NO_BRANCH)
        length = rule_search.grow(self.space.matrix, self.workspace, self._limits, current.routes[0], focus)
        if not length:
            return 0.0
        length, net, _ = self._refine(length)
        if is_exact and net <= -self.penalty:  # too far short for a better position to make up
            return self.penalty + net / sum(self.workspace.tests["cost"][:length].tolist())
        position, gain, cost = self._best_position(length, position, NO_BRANCH, allowed)
        if not is_exact or gain > self.penalty * cost:
            rule = self.found_rule(length)
            self._accept_if_better([*current.rules[:position], rule, *current.rules[position:]])
        return gain / cost if is_exact else self.penalty

    def _revise(self, at: int) -> None:
        """Refine, move or delete one rule, unless that has already failed in much the same setting."""
        current, rule = self.current, self.current.rules[at]
        statistics = current.statistics[at].tobytes()
        old_statistics, penalty = self._settled.get(rule, (b"", 0.0))
        if statistics == old_statistics and abs(penalty - self.penalty) < _SAME_PENALTY * self.penalty:
            self.refinements += 1
            return
        self.load(at)
        length, _, moves = self._refine(len(rule.columns))
        allowed = self.objective.positions(current.statistics, NO_BRANCH, at)
        position, gain, cost = self._best_position(length, at, at, allowed)
        if moves or position != at:
            rules = current.without(at)
            rules.insert(position - (position > at), self.found_rule(length) if moves else rule)
            self._accept_if_better(rules)
        if gain <= self.penalty * cost or not self.objective.has_exact_gains:
            self._accept_if_better(current.without(at))
        if self.current is current:
            self._settled[rule] = statistics, self.penalty

    def _best_position(
        self, length: int, position: int, skipped: int, among: range
    ) -> tuple[int, float, float]:
        routes, branches = self.current.routes, len(self.current.rules) + 1
        return rule_search.best_position(
            self.workspace, length, routes, branches, position, skipped, among.start, among.stop
        )

    def _refine(self, length: int) -> tuple[int, float, int]:
        """Refine the workspace's rule on the bins and on the exact values, in turn."""
        space, work, total = self.space, self.workspace, 0
        self.refinements += 1
        for _ in range(3):
            length, net, moves = rule_search.refine(space.matrix, work, self._limits, length)
            shifts, may_shift = 0, space.coarse and net > -GROWTH_SLACK * self.penalty
            for at, column in enumerate(work.tests["column"][:length].tolist() if may_shift else ()):
                if column in space.coarse:
                    shifts += move_threshold(space.matrix, work, length, at, space.values(column))
            total += moves + shifts
            if not shifts or length == 1:
                break
        return length, net, total

    def _accept_if_better(self, rules: list[Conjunction]) -> None:
        found = self.list_of(self.arranged(rules))
        if found.penalised(self.penalty) > self.current.penalised(self.penalty) + 1e-6 * self.penalty:
            self.current = found

    def found_rule(self, length: int) -> Conjunction:
        return Conjunction.of(self.workspace.tests[:length].copy(), self.workspace.masks[:length].copy())
