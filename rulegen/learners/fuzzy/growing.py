"""Grow and prune a fuzzy tree, in which a row goes down both sides of a ramp, each to its own degree.

Degrees multiply on the way down, so the rows of two children add up to their parent's.
"""

import heapq
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from rulegen.learners.common.binning import BinnedColumn
from rulegen.learners.common.measures import deviate, pessimistic_errors
from rulegen.learners.common.predicates import NO_CODES, Codes, Predicate
from rulegen.learners.common.problem import Array
from rulegen.learners.fuzzy import morphology
from rulegen.learners.fuzzy.partitions import Partition
from rulegen.learners.fuzzy.paths import FuzzyPath
from rulegen.learners.fuzzy.split_search import EPSILON, HIGH, LOW, best_cuts, count_bins, star_entropy

_BITS_A_LEVEL = 1.2  # the MDL cost of the freedom to put each level of a category in either set
_NEW_SPAN_COST = 0.1  # the share of its gain that a new span costs, since a column has room for so few
_CONFIDENCE = 0.25
_DEVIATE = deviate(_CONFIDENCE)


class FuzzySplit(NamedTuple):
    tests: tuple[Predicate, Predicate]
    entropy: float  # H*
    mdl_cost: float  # in bits: mostly those that say which of the column's splits this is


@dataclass(eq=False)
class FuzzyNode:
    path: FuzzyPath
    totals: Array
    tried: list[FuzzySplit] = field(default_factory=list)
    split: FuzzySplit | None = None  # stays when pruning takes the children
    children: list["FuzzyNode"] = field(default_factory=list)

    def __post_init__(self) -> None:
        totals = self.totals.tolist()
        self.rows, self.hits = math.fsum(totals), max(totals)
        self.entropy = star_entropy(self.totals[None], np.ones(1))

    def walk(self) -> Iterator["FuzzyNode"]:
        """Each node before its children."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack.extend(reversed(node.children))


class FuzzyTree(NamedTuple):
    root: FuzzyNode
    label: int | None  # the class that it learns as 1, against the rest as 0; None learns them all


@dataclass(frozen=True)
class FuzzyGrowthSettings:
    least_gain: float  # in bits, summed over a node's rows
    mdl_share: float  # the share of its MDL cost that a split must gain on top of that
    least_rows: float  # on each side of a split
    max_depth: int
    thorough: bool  # whether to score the splits that cannot win too, for a trace
    extend: bool  # whether nodes may add spans to the partitions, by morphology


class FuzzyGrower:
    def __init__(
        self,
        columns: Sequence[BinnedColumn],
        partitions: Mapping[int, Partition],
        growth: FuzzyGrowthSettings,
    ) -> None:
        self.columns, self.partitions, self.growth = columns, partitions, growth
        self._degrees = cache(lambda test: test.degrees(columns[test.column]))
        self.codes = np.stack([column.codes for column in columns], axis=1)
        self.starts = np.cumsum([0, *(column.size + 1 for column in columns)])
        self.ordered = np.array([column.feature.is_ordered for column in columns])

    def grow(self, targets: Sequence[Array], labels: int, weights: Array) -> list[FuzzyNode]:
        """A tree for each array of classes. The nodes with most to learn go first, and so place the spans."""
        waiting: list[tuple[float, int, FuzzyNode, Array, Array, Array]] = []
        serials = itertools.count()

        def wait(path: FuzzyPath, classes: Array, rows: Array, weights: Array) -> FuzzyNode:
            node = FuzzyNode(path, np.bincount(classes[rows], weights, labels))
            if node.rows * node.entropy > self.growth.least_gain and len(path) < self.growth.max_depth:
                heapq.heappush(
                    waiting, (-node.rows * node.entropy, next(serials), node, classes, rows, weights)
                )
            return node

        roots = [wait((), classes, np.arange(len(classes)), weights) for classes in targets]
        while waiting:
            _, _, node, classes, rows, weights = heapq.heappop(waiting)
            counts = np.zeros((self.starts[-1], labels))
            count_bins(self.codes, self.starts, classes, rows, weights, counts)
            node.split = self._choose(node, counts)
            for test in node.split.tests if node.split else ():
                column = self.columns[test.column]
                degrees = self._degrees(test).take(column.codes[rows])
                inside = degrees.nonzero()[0]
                node.children.append(
                    wait((*node.path, test), classes, rows[inside], weights[inside] * degrees[inside])
                )
        return roots

    def _choose(self, node: FuzzyNode, counts: Array) -> FuzzySplit | None:
        """The split with the lowest star entropy, once its MDL cost is shared among the node's rows."""
        growth = self.growth
        cuts = best_cuts(counts, self.starts, self.ordered, growth.least_rows)
        choices = np.maximum(cuts.filled - 1, 1)
        mdl_costs = np.where(self.ordered, np.log2(choices), _BITS_A_LEVEL * (choices - 1))
        needs = growth.least_gain + growth.mdl_share * mdl_costs
        if not node.path:  # two-valued columns may matter only together; if not, pruning undoes the split
            needs[mdl_costs == 0] = 0
        bounds = np.where(cuts.gains > needs, cuts.gains - mdl_costs, -np.inf)
        best, most = None, -np.inf
        for at in np.argsort(-bounds, kind="stable").tolist():
            may_win = bounds[at] > most
            if not (may_win or growth.thorough):
                break
            own = slice(self.starts[at], self.starts[at + 1])
            for tests in self._tests(at, counts[own], cuts.sides[own], node.path) if cuts.gains[at] else ():
                entropy = star_entropy(counts[own], self._degrees(tests[0]))
                gain = node.rows * (node.entropy - entropy)
                is_new = tests[0].span is not None and tests[0].span not in self.partitions[at].spans
                split = FuzzySplit(tests, entropy, mdl_costs[at] + is_new * _NEW_SPAN_COST * gain)
                node.tried += [split] * growth.thorough
                # The crisp cut has shown that there is something to learn, so a ramp needs only half.
                if may_win and gain > needs[at] / 2 and gain - split.mdl_cost > most + EPSILON:
                    best, most, source = split, gain - split.mdl_cost, counts[own]
        if best and (span := best.tests[0].span):
            self.partitions[best.tests[0].column].add(span, source.copy())
        return best

    def _tests(
        self, at: int, counts: Array, sides: Array, path: FuzzyPath
    ) -> list[tuple[Predicate, Predicate]]:
        """The splits of a column that its best crisp cut suggests. Blanks go where that cut sends them."""
        column, blanks = self.columns[at], (bool(sides[-1] == LOW), bool(sides[-1] == HIGH))
        low, high = (sides[:-1] == LOW).nonzero()[0], (sides[:-1] == HIGH).nonzero()[0]
        if len(high) and at in self.partitions:
            partition, used = self.partitions[at], {test.span for test in path if test.column == at}
            spans = [span for span in partition.spans if span not in used]
            if self.growth.extend and partition.has_room:
                spans += filter(None, map(partition.fitted, morphology.spans(column, counts, sides)))
            return [
                (
                    Predicate(at, blank=blanks[0], span=span),
                    Predicate(at, blank=blanks[1], span=span, rises=True),
                )
                for span in spans
            ]
        codes: tuple[Codes, Codes]
        if column.feature.is_ordered:
            cut = int(low[-1] + high[0] + 1) // 2 if len(high) else column.size
            codes = range(cut), range(cut, column.size) or NO_CODES
        else:  # the levels that no row here has join the larger set
            is_low = (len(low), counts[low].sum()) < (len(high), counts[high].sum())
            named = frozenset((low if is_low else high).tolist())
            rest = frozenset(range(column.size)) - named
            codes = (named, rest) if is_low else (rest, named)
        return [(Predicate(at, codes[0], blanks[0]), Predicate(at, codes[1], blanks[1]))]


def expected_errors(rows: float, hits: float) -> float:
    return pessimistic_errors(rows, max(0.0, rows - hits), _CONFIDENCE, _DEVIATE)


def prune(root: FuzzyNode) -> float:
    """Make a leaf of each subtree that C4.5 expects to do no better. Returns the training errors left."""
    expected: dict[FuzzyNode, float] = {}
    for node in reversed(list(root.walk())):
        expected[node] = expected_errors(node.rows, node.hits)
        below = sum(expected[child] for child in node.children)
        if node.children and below < expected[node]:
            expected[node] = below
        else:
            node.children = []
    return sum(node.rows - node.hits for node in root.walk() if not node.children)
