"""Max-min inference on the training rows, for a rule and for each way to shorten it by one test.

Degrees are bytes, with FULL for 1, and weights are whole percents. A rule's strength on a row is one integer:
degree × weight in the high bits, and below them a tag for its label. The greatest strength wins the row, a
tie goes to the earlier label, and a strength of 0 is the `else`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulegen.learners.common.binning import BinnedColumn
from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.predicates import Predicate
from rulegen.learners.common.problem import Array, Problem
from rulegen.learners.fuzzy.paths import FuzzyPath

FULL = 255
TAG_BITS = 10  # room for MAX_CLASSES
TAG_MASK = (1 << TAG_BITS) - 1
HITS, ROWS = range(2)


@dataclass(eq=False)
class FuzzyRule:
    tests: FuzzyPath
    label: int
    percent: int  # its weight
    rows: Array  # those that it covers to some degree
    strengths: Array
    gain: float = 0.0  # what the other rules would lose without it, when it was last scored


class RuleScores(NamedTuple):
    """Entry i of each list is for the rule without test i, and the last is for the whole rule."""

    tests: FuzzyPath
    label: int
    tallies: list[list[float]]  # hits and rows
    percents: list[int]
    gains: list[float]


class RuleScorer:
    """A rule's weight is its m-estimate of confidence, with m = `prior_rows`."""

    def __init__(self, problem: Problem, columns: Sequence[BinnedColumn], prior_rows: float) -> None:
        self.columns, self.prior_rows, self.height = columns, prior_rows, problem.height
        self.classes, self.weights = problem.classes.astype(np.int16), problem.cost_weights
        labels = len(problem.labels)
        self.priors = np.bincount(self.classes, self.weights, labels) / self.weights.sum()
        ranges = np.ptp(problem.utility, axis=1, keepdims=True)
        self.utility = (problem.utility - problem.utility.min(axis=1)[:, None]) / np.where(ranges, ranges, 1)
        self._utility_by_tag = np.zeros((labels, TAG_MASK + 1))  # by class and tag
        self._utility_by_tag[:, TAG_MASK - np.arange(labels)] = self.utility
        self._degrees = np.empty((64, self.height), np.uint8)
        self._lines: dict[Predicate, int] = {}  # of `_degrees`
        # The `_found` rows that fail at most one test of the last rule tried, with each one's lowest degree,
        # its second lowest, and the test that gives the lowest.
        lowest, second, weakest = np.empty((3, self.height), np.uint8)
        self._near = (np.empty(self.height, np.int64), lowest, second, weakest)
        self._found = 0

    def best_default(self, top: Array) -> int:
        """The best label for the rows that no rule covers."""
        left = top == 0
        totals = np.bincount(self.classes[left], self.weights[left], len(self.priors)) + self.priors
        return int(np.argmax(totals @ self.utility))

    def set_default(self, label: int, credit: float) -> None:
        """From now on, a row that no rule covers gets `credit` times this label's utility."""
        self._utility_by_tag[:, 0] = credit * self.utility[:, label]

    def alone(self, tests: FuzzyPath, label: int) -> RuleScores:
        lines, tallies = np.array([self._line(test) for test in tests]), np.zeros((len(tests) + 1, 2))
        self._found = _find_near_misses(
            self._degrees, lines, *self._near, self.classes, self.weights, label, tallies
        )
        listed, prior_hits = tallies.tolist(), self.prior_rows * float(self.priors[label])
        percents = [round(100 * (hits + prior_hits) / (rows + self.prior_rows)) or 1 for hits, rows in listed]
        return RuleScores(tests, label, listed, percents, [])

    def against(self, tests: FuzzyPath, label: int, earlier: Array, later: Array) -> RuleScores:
        """With the utility that the rule gains on the rows where it beats two arrays of strengths."""
        scores, gains = self.alone(tests, label), np.zeros(len(tests) + 1)
        _add_gains(
            self._found, *self._near, self.classes, self.weights, TAG_MASK - label, np.array(scores.percents),
            earlier, later, self._utility_by_tag, gains,
        )  # fmt: skip
        scores.gains.extend(gains.tolist())
        return scores

    def candidate(self, scores: RuleScores) -> FuzzyRule:
        """The rule that was scored last."""
        rows, lowest, *_ = self._near
        inside, percent = (lowest[: self._found] > 0).nonzero()[0], scores.percents[-1]
        strengths = lowest[inside] * np.int32(percent << TAG_BITS) + np.int32(TAG_MASK - scores.label)
        return FuzzyRule(scores.tests, scores.label, percent, rows[inside], strengths)

    def _line(self, test: Predicate) -> int:
        if (line := self._lines.get(test)) is None:
            line = self._lines[test] = len(self._lines)
            if line == len(self._degrees):
                self._degrees = np.concatenate([self._degrees, np.empty_like(self._degrees)])
            column = self.columns[test.column]
            self._degrees[line] = np.ceil(FULL * test.degrees(column)).astype(np.uint8).take(column.codes)
        return line


@lean_kernel
def _find_near_misses(
    degrees: Array, tests: Array, rows: Array, lowest: Array, second: Array, weakest: Array,
    classes: Array, weights: Array, label: int, tallies: Array,
) -> int:  # fmt: skip
    for row in range(len(rows)):
        lowest[row], second[row], weakest[row] = FULL, FULL, 0
    for at in range(len(tests)):
        own = degrees[tests[at]]
        for row in range(len(rows)):
            degree, least = own[row], lowest[row]
            second[row] = min(second[row], max(degree, least))
            weakest[row] = np.uint8(at) if degree < least else weakest[row]
            lowest[row] = min(degree, least)
    found, hits, covered = 0, 0.0, 0.0
    for row in range(len(rows)):
        if second[row]:
            rows[found], lowest[found] = row, lowest[row]
            second[found], weakest[found] = second[row], weakest[row]
            weight, is_hit = weights[row] / FULL, classes[row] == label
            covered += lowest[row] * weight
            hits += lowest[row] * weight * is_hit
            more = (second[row] - lowest[row]) * weight
            tallies[weakest[row], ROWS] += more
            tallies[weakest[row], HITS] += more * is_hit
            found += 1
    for at in range(len(tallies)):
        tallies[at, ROWS] += covered
        tallies[at, HITS] += hits
    return found


@lean_kernel
def _add_gains(
    found: int, rows: Array, lowest: Array, second: Array, weakest: Array, classes: Array, weights: Array,
    tag: int, percents: Array, earlier: Array, later: Array, utility: Array, gains: Array,
) -> None:  # fmt: skip
    for index in range(found):
        row = rows[index]
        other = max(earlier[row], later[row])
        gain = weights[row] * (utility[classes[row], tag] - utility[classes[row], other & TAG_MASK])
        if gain:
            dropped = np.int64(weakest[index])
            for at in range(0 if lowest[index] else dropped, len(percents) if lowest[index] else dropped + 1):
                degree = np.int64(second[index] if at == dropped else lowest[index])
                if (degree * percents[at] << TAG_BITS | tag) > other:
                    gains[at] += gain
