"""Iterated local search for the shortest list that explains a nearly deterministic log.

Such a log came from a policy, and of the lists that fit it the shortest is likeliest to be that policy. Local
search alone gets stuck, often on a list that spells out the `else` and leaves a real rule to be the rest.
"""

import math
from collections.abc import Hashable, Iterator

import numpy as np

from rulegen.learners.common.condition_costs import NATS_PER_CONDITION
from rulegen.learners.cover.list_search import ListSearch
from rulegen.learners.cover.objective import Objective
from rulegen.learners.cover.rule_list import Conjunction, RuleList
from rulegen.progress import status

_FEW_ERRORS, _MOST_ERRORS = 0.01, 0.15  # shares of the rows
_MOST_CONDITIONS, _ROWS_PER_CONDITION = 100, 10
_NOISY_ROWS = 1_000  # fewer cannot show that their errors are random
_MOST_SPREAD = 8.0  # the chi-square of the branches' error rates, for each degree of freedom and 10,000 rows
_RULE_COST, _EXCEPTION_COST = 0.3, 0.3  # in conditions: of any rule, and of one that gives the `else` label
_COMPARISON_ROWS = 10_000
# Work is counted in refinements of a rule. Each improvement renews the patience, in step with its size.
_PATIENCE, _MOST_WORK, _RENEWAL = 800, 4_000, 20
_CAUTION = 1.2  # a condition must explain this many times its description length


def is_policy(objective: Objective, found: RuleList) -> bool:
    """Whether a short list leaves very few errors, or errors that fall at random, as overrides do.

    Each label may be overridden at a rate of its own. A statistical table errs far more in some rules.
    """
    if not objective.has_exact_gains or not found.rules:
        return False
    rate, baseline = (
        objective.loss(each) / objective.rows for each in (found.utility, _utility_of_else(objective, found))
    )
    if found.cost > min(_MOST_CONDITIONS, objective.rows / _ROWS_PER_CONDITION) or rate > baseline / 2:
        return False
    if rate <= _FEW_ERRORS or rate > _MOST_ERRORS or objective.rows < _NOISY_ROWS:
        return rate <= _FEW_ERRORS
    branches, size = found.routes[0], len(found.payoffs)
    rows = np.bincount(branches, minlength=size)
    errors = np.bincount(branches, objective.row_losses(found.payoffs, found.routes) > 0, size)
    labels = np.unique(found.payoffs, axis=0, return_inverse=True)[1].ravel()
    expected = rows * (np.bincount(labels, errors) / np.maximum(np.bincount(labels, rows), 1))[labels]
    spread = ((errors - expected) ** 2 / (expected + 1)).sum() * min(1, 10_000 / len(branches))
    return bool(spread <= _MOST_SPREAD * (size - labels.max() - 1) + 1e-9)


def _utility_of_else(objective: Objective, found: RuleList) -> float:
    statistics = found.statistics.sum(axis=0)[None]
    return float((statistics * objective.unconstrained().payoffs(statistics)).sum())


class PolicySearch:
    """Minimises the description length of the list and of the rows that it gets wrong."""

    def __init__(self, search: ListSearch, start: RuleList) -> None:
        self.search, self.objective, self.best = search, search.objective, start
        # An override takes the nats that say which row it is, and which other label it got.
        rate = (self.objective.loss(start.utility) + 1) / self.objective.rows
        nats = math.log((1 - rate) / rate * max(len(self.objective.directions) - 1, 1))
        self.penalty = self.objective.unit * _CAUTION * NATS_PER_CONDITION / nats
        self._best_score = self._score(start)

    def run(self) -> RuleList:
        search = self.search
        search.space.bar(())
        self._repair(self.best.rules)
        self._try_comparisons()
        tried: set[Hashable] = set()
        last, stop = search.refinements + _MOST_WORK, search.refinements + _PATIENCE
        while search.refinements < min(stop, last):
            status(f"Shortening the policy: {len(self.best.rules)} rules so far")
            key, rules, barred = next(
                (each for each in self._perturbations() if each[0] not in tried), (None, [], None)
            )
            if key is None:
                break
            tried.add(key)
            saved = self._repair(rules, barred) / (self.best.cost + 1)
            stop = min(stop + int(_RENEWAL * saved * _PATIENCE), search.refinements + _PATIENCE)
        return self.best

    def _perturbations(self) -> Iterator[tuple[Hashable, list[Conjunction], int | None]]:
        """Damaged lists, the most promising first, each with a key and maybe a column to do without.

        A column that many rules test is the sign of a list in the wrong order.
        """
        rules = self.best.rules
        users: dict[int, list[Conjunction]] = {}
        for rule in rules:
            for column in dict.fromkeys(rule.columns):
                users.setdefault(column, []).append(rule)
        for column, own in sorted(users.items(), key=lambda each: -len(each[1])):
            key = column, frozenset(rule.signature for rule in own)
            others = [rule for rule in rules if rule not in own]
            yield ("tests", key), [each for rule in rules for each in rule.ignoring(column)], None
            yield ("rules", key), others, None
            yield ("barred", key), others, column
        for at, rule in reversed([*enumerate(rules)]):
            for column in rule.columns:
                if len(users[column]) > 1 and (wider := rule.ignoring(column)):
                    yield (rule.signature, column), [*rules[:at], *wider, *rules[at + 1 :]], None

    def _repair(self, rules: list[Conjunction], barred: int | None = None) -> float:
        """Search from these rules, and keep the result unless it is worse. Returns the conditions saved."""
        search = self.search
        search.current = search.list_of(rules)
        if barred is not None:
            with search.space.barring(barred):
                search.improve(search.current, self.penalty)
        for _ in range(5):
            before = search.current
            search.improve(before, self.penalty)
            if search.current is before or abs(self._score(search.current) - self._best_score) < 1e-6:
                break
        saved = self._score(search.current) - self._best_score
        if saved >= 0:
            self.best, self._best_score = search.current, self._best_score + saved
        return max(saved, 0.0)

    def _score(self, found: RuleList) -> float:
        """In conditions; the higher, the better."""
        exceptions = np.count_nonzero((found.payoffs[:-1] == found.payoffs[-1]).all(axis=1))
        size = self.search.space.size_of(found) + _RULE_COST * len(found.rules) + _EXCEPTION_COST * exceptions
        return found.utility / self.penalty - size

    def _try_comparisons(self) -> None:
        """Search once with every comparison of two numbers, and then keep those that some rule took up."""
        search, space = self.search, self.search.space
        known = len(space.columns)
        if not (more := space.screen.all_comparisons()):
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
        space.bar(set(range(known, len(space.columns))) - used)
        for rules in (self.best.rules, fresh):
            self._repair(rules)
