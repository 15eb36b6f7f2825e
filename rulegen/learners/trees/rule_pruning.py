"""Prune each path of a tree into a rule that stands on its own, as C5.0 does.

Sets of rows are bitsets, so one pass over a rule's conditions scores the removal of every one of them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from rulegen.learners.common.binning import BinnedColumn
from rulegen.learners.common.bitsets import bitset
from rulegen.learners.common.kernels import kernel
from rulegen.learners.common.predicates import Path, Predicate, extend
from rulegen.learners.common.problem import Array
from rulegen.learners.common.ranked import RankedData
from rulegen.learners.trees.nodes import Node, paths
from rulegen.progress import status

_THEORY = 0.23  # C5.0's weight for a rule's own bits, against those that it saves in describing the classes


@dataclass(frozen=True, eq=False)
class VotingRule:
    origin: Path  # the path that it was pruned from
    branches: tuple[Predicate, ...]
    label: int
    hits: float
    total: float
    bits: float  # its description length
    mask: Array  # the rows that it covers

    @property
    def confidence(self) -> float:
        return _laplace(self.hits, self.total)


class RulePruner:
    """Drops the least useful test while that costs no confidence, or the rule saves too few bits."""

    def __init__(self, root: Node, data: RankedData, max_conditions: int | None) -> None:
        self._data, self._most = data, max_conditions or math.inf
        self._priors: list[float] = root.counts.tolist()
        self._total = sum(self._priors)
        columns = data.columns
        numbers: dict[Predicate, int] = {}  # of each distinct comparison
        self._starts = [
            (
                path,
                tuple(numbers.setdefault(each, len(numbers)) for each in _sides(path, columns)),
                node.label,
            )
            for node, path in paths(root)
            if path
        ]
        self._branches = list(numbers)
        self._bits = [_bits(branch, columns) for branch in numbers]
        self._masks = np.array([bitset(data.holds(branch)) for branch in numbers])

    def candidates(self) -> list[VotingRule]:
        status("Pruning the tree's paths into rules")
        found, seen = [], set()
        for path, tests, label in self._starts:
            # Paths that come to the same tests would go on alike.
            while (key := (frozenset(tests), label)) not in seen:
                seen.add(key)
                *without, (hits, total) = self._tallies(tests, label)
                confidences = [_laplace(*tally) for tally in without]
                best = max(confidences)
                bits = sum(self._bits[test] for test in tests) - math.log2(math.factorial(len(tests)))
                compresses = _THEORY * bits <= self._bits_saved(hits, total, label)
                if len(tests) == 1 or (
                    compresses and best < _laplace(hits, total) and len(tests) <= self._most
                ):
                    if compresses and hits > total * self._chance(label):
                        found.append(self._candidate(path, tests, label, hits, total, bits))
                    break
                needless = confidences.index(best)
                tests = tests[:needless] + tests[needless + 1 :]
        return found

    def _tallies(self, tests: tuple[int, ...], label: int) -> list[list[float]]:
        """The hits and total of the rule without each of its tests, and last of the whole rule."""
        tallies, data = np.zeros((len(tests) + 1, 2)), self._data
        _tally_near_misses(self._masks, np.array(tests), data.classes, data.weights, label, tallies)
        tallies[:-1] += tallies[-1]
        return tallies.tolist()

    def _chance(self, label: int) -> float:
        """The share of hits that a rule must beat: its label's own, or that of a blind guess."""
        return max(self._priors[label] / self._total, 1 / len(self._priors))

    def _bits_saved(self, hits: float, total: float, label: int) -> float:
        wanted, all_rows = self._priors[label], self._total
        return (
            _subset_bits(wanted, all_rows)
            - _subset_bits(hits, total)
            - _subset_bits(wanted - hits, all_rows - total)
        )

    def _candidate(
        self, origin: Path, tests: tuple[int, ...], label: int, hits: float, total: float, bits: float
    ) -> VotingRule:
        path: Path = {}
        for test in tests:
            path = extend(path, self._branches[test])
        mask = np.bitwise_and.reduce(self._masks[list(tests)])
        return VotingRule(origin, tuple(path.values()), label, hits, total, bits, mask)


def _laplace(hits: float, total: float) -> float:
    return (hits + 1) / (total + 2)


def _subset_bits(some: float, total: float) -> float:
    """The bits that say which of `total` rows are the `some`."""
    return -sum(part * math.log2(part / total) for part in (some, total - some) if 0 < part < total)


def _sides(path: Path, columns: Sequence[BinnedColumn]) -> list[Predicate]:
    """The path's comparisons: either end of an interval can be dropped without the other."""
    found = []
    for column, predicate in path.items():
        if isinstance(codes := predicate.codes, range) and predicate.comparisons(columns[column]) == 2:
            ends = range(codes.start, columns[column].size), range(codes.stop)
            found += [Predicate(column, end) for end in ends]
        else:
            found.append(predicate)
    return found


def _bits(branch: Predicate, columns: Sequence[BinnedColumn]) -> float:
    """The bits that name a column, and then a threshold or a set of values."""
    size, naming = columns[branch.column].size, math.log2(len(columns))
    if isinstance(branch.codes, range) or branch.blank:
        return naming + 1 + math.log2(max(size, 1)) / 2
    return naming + max(1, math.log2(math.comb(size, len(branch.codes))))


@kernel
def _tally_near_misses(
    masks: Array, tests: Array, classes: Array, weights: Array, label: int, tallies: Array
) -> None:
    """Tally, as (hits, total), the rows that fail only each test, and last the rows that fail none."""
    words = masks.shape[1]
    fail_none, fail_few = np.empty(words, np.uint64), np.empty(words, np.uint64)  # few is one at most
    for word in range(words):
        fail_none[word] = fail_few[word] = ~np.uint64(0) >> np.uint64(max(0, 64 * (word + 1) - len(classes)))
    for test in tests:
        for word in range(words):
            fail_few[word] = fail_few[word] & masks[test, word] | fail_none[word]
            fail_none[word] &= masks[test, word]
    for at in range(len(tests) + 1):
        hits = total = 0.0
        for word in range(words):
            bits = fail_none[word]
            if at < len(tests):
                bits = fail_few[word] & ~masks[tests[at], word]
            while bits:
                row = 64 * word + np.int64(trailing_zeros(bits))
                bits &= bits - np.uint64(1)
                hits += weights[row] * (classes[row] == label)
                total += weights[row]
        tallies[at, 0], tallies[at, 1] = hits, total
