"""Grow and prune a fuzzy tree, in which a row goes down both sides of a ramp, each to its own degree.

Degrees multiply on the way down, so the rows of two children add up to their parent's.
"""

import heapq
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rulegen.learners.fuzzy import morphology
from rulegen.learners.fuzzy.bins import Column, Path, Test
from rulegen.learners.fuzzy.partitions import Partition
from rulegen.learners.fuzzy.splitting import CRUMB, HIGH, LOW, best_cuts, count_bins, star_entropy
from rulegen.learners.measures import deviate, pessimistic_errors
from rulegen.learners.problem import Array

_BITS_A_LEVEL = 1.2  # the charge for being free to put each level of a category in either set
_NOVELTY = 0.1  # the share of its gain that a new span is charged, since a column has room for so few
_CONFIDENCE = 0.25
_DEVIATE = deviate(_CONFIDENCE)


class Split(NamedTuple):
    tests: tuple[Test, Test]
    entropy: float  # H*
    charge: float  # in bits: mostly, what it takes to say which of the column's splits this is


@dataclass(eq=False)
class Node:
    path: Path
    totals: Array
    tried: list[Split] = field(default_factory=list)
    split: Split | None = None  # stays when pruning takes the children
    children: list["Node"] = field(default_factory=list)

    def __post_init__(self) -> None:
        totals = self.totals.tolist()
        self.rows, self.hits = math.fsum(totals), max(totals)
        self.entropy = star_entropy(self.totals[None], np.ones(1))

    def walk(self) -> Iterator["Node"]:
        """Each node before its children."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack.extend(reversed(node.children))


class Tree(NamedTuple):
    root: Node
    label: int | None  # the class that it learns as 1, against the rest as 0; None learns them all


@dataclass(frozen=True)
class Growth:
    least_gain: float  # in bits, summed over a node's rows
    charge_due: float  # the share of its charge that a split must gain on top of that
    least_rows: float  # on each side of a split
    max_depth: int
    thorough: bool  # whether to score the splits that cannot win too, for a trace
    extend: bool  # whether nodes may add spans to the partitions, by morphology


class Grower:
    def __init__(
        self, columns: Sequence[Column], partitions: Mapping[int, Partition], growth: Growth
    ) -> None:
        self.columns, self.partitions, self.growth = columns, partitions, growth
        self.codes = np.stack([column.codes for column in columns], axis=1)
        self.starts = np.cumsum([0, *(column.size + 1 for column in columns)])
        self.ordered = np.array([column.feature.is_ordered for column in columns])

    def grow(self, targets: Sequence[Array], labels: int, weights: Array) -> list[Node]:
        """A tree for each array of classes. The nodes with most to learn go first, and so place the spans."""
        waiting: list[tuple[float, int, Node, Array, Array, Array]] = []
        serials = itertools.count()

        def wait(path: Path, classes: Array, rows: Array, weights: Array) -> Node:
            node = Node(path, np.bincount(classes[rows], weights, labels))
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
                degrees = column.table(test).take(column.codes[rows])
                inside = degrees.nonzero()[0]
                node.children.append(
                    wait((*node.path, test), classes, rows[inside], weights[inside] * degrees[inside])
                )
        return roots

    def _choose(self, node: Node, counts: Array) -> Split | None:
        """The split with the lowest star entropy, once its charge is shared among the node's rows."""
        growth = self.growth
        cuts = best_cuts(counts, self.starts, self.ordered, growth.least_rows)
        choices = np.maximum(cuts.filled - 1, 1)
        charges = np.where(self.ordered, np.log2(choices), _BITS_A_LEVEL * (choices - 1))
        needs = growth.least_gain + growth.charge_due * charges
        if not node.path:  # two-valued columns may tell only together; if not, pruning undoes the split
            needs[charges == 0] = 0
        bounds = np.where(cuts.gains > needs, cuts.gains - charges, -np.inf)
        best, most = None, -np.inf
        for at in np.argsort(-bounds, kind="stable").tolist():
            may_win = bounds[at] > most
            if not (may_win or growth.thorough):
                break
            own = slice(self.starts[at], self.starts[at + 1])
            for tests in self._tests(at, counts[own], cuts.sides[own], node.path) if cuts.gains[at] else ():
                entropy = star_entropy(counts[own], self.columns[at].table(tests[0]))
                gain = node.rows * (node.entropy - entropy)
                is_new = tests[0].span is not None and tests[0].span not in self.partitions[at].spans
                split = Split(tests, entropy, charges[at] + is_new * _NOVELTY * gain)
                node.tried += [split] * growth.thorough
                # The crisp cut has shown that there is something to learn, so a ramp is let off with half.
                if may_win and gain > needs[at] / 2 and gain - split.charge > most + CRUMB:
                    best, most, source = split, gain - split.charge, counts[own]
        if best and (span := best.tests[0].span):
            self.partitions[best.tests[0].column].add(span, source.copy())
        return best

    def _tests(self, at: int, counts: Array, sides: Array, path: Path) -> list[tuple[Test, Test]]:
        """The splits of a column that its best crisp cut suggests. Blanks go where that cut sends them."""
        column, blanks = self.columns[at], (bool(sides[-1] == LOW), bool(sides[-1] == HIGH))
        low, high = (sides[:-1] == LOW).nonzero()[0], (sides[:-1] == HIGH).nonzero()[0]
        if len(high) and at in self.partitions:
            partition, used = self.partitions[at], {test.span for test in path if test.column == at}
            spans = [span for span in partition.spans if span not in used]
            if self.growth.extend and partition.has_room:
                spans += filter(None, map(partition.fitted, morphology.spans(column, counts, sides)))
            return [
                (Test(at, span, False, blank=blanks[0]), Test(at, span, True, blank=blanks[1]))
                for span in spans
            ]
        every = frozenset(range(column.size))
        if len(high) and column.feature.is_ordered:
            bins = frozenset(range((low[-1] + high[0] + 1) // 2))
        elif (len(low), counts[low].sum()) < (len(high), counts[high].sum()):
            bins = frozenset(low.tolist())
        else:  # the levels that no row here has join the larger set
            bins = every.difference(high.tolist())
        return [(Test(at, bins=bins, blank=blanks[0]), Test(at, bins=every - bins, blank=blanks[1]))]


def expected_errors(rows: float, hits: float) -> float:
    return pessimistic_errors(rows, max(0.0, rows - hits), _CONFIDENCE, _DEVIATE)


def prune(root: Node) -> float:
    """Make a leaf of each subtree that C4.5 expects to do no better. Returns the training errors left."""
    expected: dict[Node, float] = {}
    for node in reversed(list(root.walk())):
        expected[node] = expected_errors(node.rows, node.hits)
        below = sum(expected[child] for child in node.children)
        if node.children and below < expected[node]:
            expected[node] = below
        else:
            node.children = []
    return sum(node.rows - node.hits for node in root.walk() if not node.children)
