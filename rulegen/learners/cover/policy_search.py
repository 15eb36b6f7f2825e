"""Iterated local search for the shortest list that explains a nearly deterministic log.

Such a log came from a policy, and of the lists that fit it the shortest is likeliest to be that policy. Local
search alone gets stuck, often on a list that spells out the `else` and leaves a real rule to be the rest.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import combinations

import numpy as np

from rulegen.learners.common.bitsets import bitset
from rulegen.learners.common.condition_costs import NATS_PER_CONDITION
from rulegen.learners.cover.feature_search import FeatureSearch
from rulegen.learners.cover.list_search import ListSearch
from rulegen.learners.cover.rule_list import Conjunction, RuleList
from rulegen.model import names_in
from rulegen.progress import status

_RULE_COST, _EXCEPTION_COST = 0.3, 0.3  # in conditions: of any rule, and of one that gives the `else` label
# Many logs have no override at all, so an exact fit is worth some conditions, unless a rule has fewer rows.
_EXACT_BONUS, _LEAST_ROWS = 3.0, 3
_BONUS_ROWS = 3_000  # a smaller table earns less, since a few more conditions fit it exactly by chance
_STRAY_ERRORS = 5  # so few are likelier the trace of a wrong rule than overrides
_HOPELESS = 2.0  # a list that is so many conditions worse after one round of repair seldom recovers
_LEAST_STEPS, _STAIRCASES = 2, 2  # rules that make a staircase, and staircases that are tried
_COMPARISON_ROWS = 10_000
# Work is counted in refinements of a rule. Each improvement renews the patience, in step with its size.
_PATIENCE, _MOST_WORK, _RENEWAL = 800, 4_000, 10
_FULL_ROWS = 20_000  # on a larger table each refinement is slower, and there are fewer
_PATIENCE_PER_ROW = 2  # of each condition: a list that is long for its table is seldom a person's policy


class PolicySearch:
    """Minimises the description length of the list and of the rows that it gets wrong."""

    def __init__(self, search: ListSearch, start: RuleList) -> None:
        self.search, self.objective, self.best = search, search.objective, start
        self._best_score = self._score(start)

    @property
    def penalty(self) -> float:
        """At which a condition is worth as much as the errors that it must put right in the best list."""
        errors = self.objective.loss(self.best.utility)
        return self.objective.unit / (self._length(errors + 1) - self._length(errors))

    def run(self) -> RuleList:
        search = self.search
        search.space.bar(())
        self._repair(self.best.rules)
        self._try_formulas()
        self._try_comparisons()
        features, search.current = FeatureSearch(search, math.inf), self.best
        while features.extend():
            self._repair(self.best.rules)
        tried: set[Hashable] = set()
        patience, share = float(_PATIENCE), 1.0
        if search.options.detail != "high":
            patience = min(_PATIENCE_PER_ROW * self.objective.rows / (self.best.cost + 1), patience)
            share = min(_FULL_ROWS / search.height, 1.0) ** 0.5
        patience *= share
        last, stop = search.refinements + share * _MOST_WORK, search.refinements + patience
        while search.refinements < min(stop, last):
            status(f"Shortening the policy: {len(self.best.rules)} rules so far")
            key, rules = next((each for each in self._perturbations() if each[0] not in tried), (None, []))
            if key is None:
                break
            tried.add(key)
            saved = self._repair(rules) / (self.best.cost + 1)
            stop = min(stop + _RENEWAL * saved * patience, search.refinements + patience)
        return self.best

    def _perturbations(self) -> Iterator[tuple[Hashable, list[Conjunction]]]:
        """Damaged lists, the most promising first, each with a key.

        A column that many rules test is the sign of a list in the wrong order.
        """
        rules = self.best.rules
        users: dict[int, list[Conjunction]] = {}
        for rule in rules:
            for column in dict.fromkeys(rule.columns):
                users.setdefault(column, []).append(rule)
        has_strays = 0 < self.objective.loss(self.best.utility) <= _STRAY_ERRORS
        shared = [
            (column, own, (column, frozenset(rule.signature for rule in own)))
            for column, own in sorted(users.items(), key=lambda each: -len(each[1]))
            if len(own) > 1 or has_strays
        ]
        for column, own, key in shared:
            yield ("rules", key), [rule for rule in rules if rule not in own]
            yield ("tests", key), [each for rule in rules for each in rule.ignoring(column)]
        for column, own, key in shared:
            if opposite := self._opposite(own[-1], column):
                at = rules.index(own[0])
                wider = [each for rule in rules[at:] for each in rule.ignoring(column)]
                yield ("opposite", key), [*rules[:at], opposite, *wider]
        for at, rule in reversed([*enumerate(rules)]):
            for column in rule.columns:
                if len(users[column]) > 1 and (wider := rule.ignoring(column)):
                    yield (rule.signature, column), [*rules[:at], *wider, *rules[at + 1 :]]

    def _opposite(self, rule: Conjunction, column: int) -> Conjunction | None:
        """A rule of the values that fail this rule's test on a column."""
        place, binned = rule.columns.index(column), self.search.space.columns[column]
        tests = rule.tests[[place]]
        passes = tests["passes"][0]
        if passes[: binned.size].all() or tests["size"][0] > 1:
            return None
        passes[: binned.size], passes[binned.size] = 1 - passes[: binned.size], 0
        return Conjunction.of(tests, bitset(binned.codes < binned.size) & ~rule.masks[[place]])

    def _repair(self, rules: list[Conjunction]) -> float:
        """Search from these rules, and keep the result unless it is worse. Returns the conditions saved."""
        search = self.search
        search.current = search.list_of(rules)
        for _ in range(5):
            before = search.current
            search.improve(before, self.penalty)
            saved = self._score(search.current) - self._best_score
            if search.current is before or abs(saved) < 1e-6 or saved < -_HOPELESS:
                break
        if saved >= 0:
            self.best, self._best_score = search.current, self._best_score + saved
        return max(saved, 0.0)

    def _score(self, found: RuleList) -> float:
        """In conditions; the higher, the better."""
        exceptions = np.count_nonzero((found.payoffs[:-1] == found.payoffs[-1]).all(axis=1))
        size = self.search.space.size_of(found) + _RULE_COST * len(found.rules) + _EXCEPTION_COST * exceptions
        errors = self.objective.loss(found.utility)
        is_exact = errors < 1e-6 and found.support.min(initial=_LEAST_ROWS) >= _LEAST_ROWS
        bonus = _EXACT_BONUS * min(self.objective.rows / _BONUS_ROWS, 1.0)
        return bonus * is_exact - self._length(errors) - size

    def _length(self, errors: float) -> float:
        """In conditions, of saying which rows are overrides, and which other label each one got."""
        rows, others = self.objective.rows, max(len(self.objective.directions) - 1, 1)
        some = min(errors, rows / 2)  # beyond that, the binomial coefficient would fall again
        choices = math.lgamma(rows + 1) - math.lgamma(some + 1) - math.lgamma(rows - some + 1)
        return (choices + errors * math.log(others)) / NATS_PER_CONDITION

    def _try_formulas(self) -> None:
        """Several rules on the same two numbers may be a staircase along a threshold on a formula of both."""
        space, rules = self.search.space, self.best.rules
        numbers = {at for at in self.best.columns if space.columns[at].feature in space.screen.numbers}
        pairs = Counter(
            pair for rule in rules for pair in combinations(sorted(numbers.intersection(rule.columns)), 2)
        )
        for pair, steps in pairs.most_common(_STAIRCASES):
            if steps >= _LEAST_STEPS:
                known, operands = len(space.columns), [*map(space.feature_at, pair)]
                self.search.add_features(
                    [each for op in "+-/" for each in space.screen.arithmetic(op, *operands)]
                )
                self._repair([rule for rule in self.best.rules if not {*pair} <= {*rule.columns}])
                space.bar(space.barred | set(range(known, len(space.columns))) - self.best.columns)

    def _try_comparisons(self) -> None:
        """Search once with every comparison of a tested number, and keep those that some rule took up."""
        search, space = self.search, self.search.space
        known = len(space.columns)
        tested = {name for at in self.best.columns for name in names_in(space.feature_at(at).formula)}
        if not (more := space.screen.all_comparisons(tested)):
            return
        search.add_features(more)
        ignored = np.flatnonzero(
            np.arange(search.height) * _COMPARISON_ROWS % search.height >= _COMPARISON_ROWS
        )
        trial = ListSearch(space, self.objective.without(ignored), search.options)
        penalty, used = math.sqrt(trial.objective.rows) * self.objective.unit, set()
        while (penalty := penalty / 2) > self.penalty:
            trial.improve(trial.current, penalty)
            used |= trial.current.columns
        fresh = trial.current.rules
        for rules in (fresh, self.best.rules):
            trial.improve(trial.list_of(rules), self.penalty)
            used |= trial.current.columns
        space.bar(space.barred | set(range(known, len(space.columns))) - used)
        for rules in (self.best.rules, fresh):
            self._repair(rules)
