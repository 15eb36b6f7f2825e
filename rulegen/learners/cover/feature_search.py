"""Look for derived features where the current list goes wrong: around each rule, and each of its tests."""

import numpy as np

from rulegen.learners.common.lets import DerivedFeature
from rulegen.learners.common.local_screening import local_features
from rulegen.learners.cover.bitsets import row_flags
from rulegen.learners.cover.list_search import ListSearch
from rulegen.learners.cover.rule_list import Conjunction

_LEAST_ERRORS = 6  # that a test must make, for a better one to be sought
_MOST_RULES = 20  # a longer list would collect more lets than anyone reads
_NO_COLUMN = -1


class FeatureSearch:
    """A test is screened only once beside the same columns. `patience` screens in a row may find nothing."""

    def __init__(self, search: ListSearch, patience: float) -> None:
        self.search, self._patience, self._failures = search, patience, 0
        self._screened: set[tuple[frozenset[int], int]] = set()

    def extend(self) -> bool:
        """Add what is found to the search, and return whether there was any."""
        search = self.search
        found: list[DerivedFeature] = []
        if len(search.current.rules) > _MOST_RULES:
            return False
        for at, rule in enumerate(search.current.rules if search.space.screen.has_candidates else ()):
            keys = [(frozenset(rule.columns), column) for column in (*rule.columns, _NO_COLUMN)]
            if self._failures < self._patience and not self._screened.issuperset(keys):
                search.load(at)
                for place, key in enumerate(keys):
                    if key not in self._screened and (more := self._screen(rule, place)) is not None:
                        self._screened.add(key)
                        found += more
                        self._failures = 0 if more else self._failures + 1
        if found:
            search.add_features(found)
        return bool(found)

    def _screen(self, rule: Conjunction, place: int) -> list[DerivedFeature] | None:
        """To replace the test at `place`, or past the last to add one. None if too few rows are wrong."""
        space, is_added = self.search.space, place == len(rule.columns)
        sides = self.search.workspace.sides & np.bitwise_and.reduce(
            rule.masks[np.arange(len(rule.masks)) != place]
        )
        (gaining, losing), (gained, lost) = (
            np.bitwise_count([sides, sides & rule.covered]).sum(axis=2).tolist()
        )
        if min(gaining, losing, gaining - gained + lost) < _LEAST_ERRORS:
            return None
        rows = [row_flags(each, self.search.height).nonzero()[0] for each in sides]
        tested = None if is_added else space.feature_at(rule.columns[place])
        return [*local_features(space.screen, rows, (gained / gaining, lost / losing), tested)]
