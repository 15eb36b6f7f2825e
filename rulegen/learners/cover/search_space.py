"""The binned columns that a search may test. Derived ones can be added on the way, or barred."""

from collections.abc import Iterable, Sequence

import numpy as np

from rulegen.learners.common.bin_matrix import bin_matrix
from rulegen.learners.common.binning import BINNING_ROWS, MAX_BINS, BinnedColumn, supervised_bins
from rulegen.learners.common.derived_features import FeatureScreen, plain_features
from rulegen.learners.common.lets import DerivedFeature
from rulegen.learners.common.problem import Array, Problem
from rulegen.learners.common.trends import admissible, trend_of
from rulegen.learners.cover.rule_list import RuleList


class SearchSpace:
    """A column keeps its index and its cost when more are added, so the rules found so far stay valid."""

    def __init__(self, problem: Problem, combines: bool) -> None:
        self.problem, self.screen = problem, FeatureScreen(problem, combines)
        self.columns = supervised_bins(problem, plain_features(problem))
        self.derived: dict[int, DerivedFeature] = {}
        self.let_costs: dict[int, float] = {}  # what each `let` costs a list that uses it
        self.barred: frozenset[int] = frozenset()
        self._values: dict[int, Array] = {}
        self.add(self.screen.propose(), np.empty(0))

    def add(self, more: Sequence[DerivedFeature], costs: Array | None = None) -> None:
        more = [*admissible(self.problem, more)]
        self.derived |= enumerate(more, len(self.columns))
        self.let_costs |= {column: each.cost for column, each in self.derived.items() if each.let}
        features = [each.feature for each in more]
        columns = [*self.columns, *(supervised_bins(self.problem, features) if features else ())]
        self._lay_out(columns, self._whole.costs if costs is None else costs)

    def rebin(self, columns: list[BinnedColumn]) -> None:
        """Give the same features other bins, for a new search."""
        self.barred = frozenset()
        self._lay_out(columns, np.empty(0))

    def bar(self, columns: Iterable[int]) -> None:
        """Close these columns to new tests and open all others, which spares the histograms their work."""
        self.barred = frozenset(columns)
        self.matrix = self._whole.without(self.barred) if self.barred else self._whole

    def values(self, column: int) -> Array:
        """An ordered column's, in the one type that kernels take."""
        if column not in self._values:
            self._values[column] = self.columns[column].feature.values.astype(np.float64)
        return self._values[column]

    def feature_at(self, column: int) -> DerivedFeature:
        return self.derived.get(column) or DerivedFeature(self.columns[column].feature)

    def lets_in(self, found: RuleList) -> list[int]:
        return sorted(self.let_costs.keys() & found.columns) if self.let_costs else []

    def size_of(self, found: RuleList) -> float:
        """The cost of a list with its lets."""
        return found.cost + sum([self.let_costs[column] for column in self.lets_in(found)])

    def _lay_out(self, columns: list[BinnedColumn], costs: Array) -> None:
        self.columns = columns
        self._whole = bin_matrix(self.problem, columns, [each.bits for each in self.derived.values()])
        self._whole.costs[: len(costs)] = costs
        trends = (trend_of(self.problem, self.feature_at(at)) for at in range(len(columns)))
        self.trends = np.array([*trends]) if self.problem.signs else np.zeros(len(columns), np.int64)
        self.least_cost = float(self._whole.costs.min())
        is_sampled = self.problem.height > BINNING_ROWS
        # The columns in which a better threshold may lie within a bin.
        self.coarse = {
            at
            for at, each in enumerate(columns)
            if each.feature.is_ordered and (is_sampled or each.size == MAX_BINS)
        }
        self.bar(self.barred)
