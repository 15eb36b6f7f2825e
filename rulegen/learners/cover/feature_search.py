"""Look for derived features where the current list goes wrong: around each rule, and each of its tests."""

from collections.abc import Iterator

import numpy as np

from rulegen.learners.common.bitsets import row_flags
from rulegen.learners.common.lets import DerivedFeature
from rulegen.learners.common.local_screening import local_features
from rulegen.learners.cover.list_search import ListSearch
from rulegen.learners.cover.rule_list import Conjunction

_LEAST_ERRORS = 6  # that a test must make, for a better one to be sought
_LEAST_PENALTIES = 2.0  # the same in the search's penalties, since a feature must pay for itself
_MOST_RULES = 20  # a longer list would collect more lets than anyone reads
_NO_COLUMN = -1


class FeatureSearch:
    """A test is screened only once beside the same columns. `patience` screens in a row may find nothing."""

    def __init__(self, search: ListSearch, patience: float) -> None:
        self.search, self._patience, self._failures = search, patience, 0
        self._screened: set[tuple[frozenset[int], int]] = set()
        self._waiting: dict[Conjunction, int] = {}  # the most errors of a rule's tests that had too few

    def extend(self) -> bool:
        """Add what is found to the search, and return whether there was any."""
        search, rules = self.search, self.search.current.rules
        if len(rules) > _MOST_RULES or not search.space.screen.has_candidates:
            return False
        least = max(_LEAST_ERRORS, _LEAST_PENALTIES * search.penalty / search.objective.unit)
        places = (at for at, rule in enumerate(rules) if self._waiting.get(rule, least) >= least)
        if found := [each for at in places for each in self._screen(at, least)]:
            search.add_features(found)
        return bool(found)

    def _screen(self, at: int, least: float) -> Iterator[DerivedFeature]:
        """For a test to replace each of the rule's, and for one to add."""
        if self._failures >= self._patience:
            return
        search, space, rule = self.search, self.search.space, self.search.current.rules[at]
        search.load(at)
        self._waiting[rule] = 0
        for place, column in enumerate((*rule.columns, _NO_COLUMN)):
            if (key := (frozenset(rule.columns), column)) in self._screened:
                continue
            others = rule.masks[np.arange(len(rule.masks)) != place]
            sides = search.workspace.sides & np.bitwise_and.reduce(others)
            counts = np.bitwise_count([sides, sides & rule.covered]).sum(axis=2)
            (gaining, losing), (gained, lost) = counts.tolist()
            if (errors := min(gaining, losing, gaining - gained + lost)) < least:
                self._waiting[rule] = max(self._waiting[rule], errors)
                continue
            self._screened.add(key)
            rows = [row_flags(each, search.height).nonzero()[0] for each in sides]
            tested = None if column == _NO_COLUMN else space.feature_at(column)
            found = [*local_features(space.screen, rows, (gained / gaining, lost / losing), tested)]
            self._failures = 0 if found else self._failures + 1
            yield from found
