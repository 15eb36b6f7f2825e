"""Max-min inference on the training rows, for a rule and for each way to shorten it by one test.

Degrees are bytes, with FULL for 1, and weights are whole percents. A rule's claim on a row is one integer:
degree × weight in the high bits, and below them a tag for its label. The greatest claim wins the row, a tie
goes to the earlier label, and a claim of 0 is the `else`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rulegen.learners.compiling import lean_kernel
from rulegen.learners.fuzzy.bins import Column, Path, Test
from rulegen.learners.problem import Array, Problem

FULL = 255
TAG_BITS = 10  # room for MAX_CLASSES
TAG_MASK = (1 << TAG_BITS) - 1
HITS, ROWS = range(2)


@dataclass(eq=False)
class Candidate:
    tests: Path
    label: int
    percent: int  # its weight
    rows: Array  # those on which it has a claim
    claims: Array
    worth: float = 0.0  # what the other rules would lose without it, when last judged


class Trial(NamedTuple):
    """Entry i of each list is for the rule without test i, and the last is for the whole rule."""

    tests: Path
    label: int
    tallies: list[list[float]]  # hits and rows
    percents: list[int]
    worths: list[float]


class Judge:
    """A rule's weight is its label's share of the rule's rows, and of `doubt` more rows like the table's."""

    def __init__(self, problem: Problem, columns: Sequence[Column], doubt: float) -> None:
        self.columns, self.doubt, self.height = columns, doubt, problem.height
        self.classes, self.stakes = problem.classes.astype(np.int16), problem.stakes
        labels = len(problem.labels)
        self.priors = np.bincount(self.classes, self.stakes, labels) / self.stakes.sum()
        at_stake = np.ptp(problem.reward, axis=1, keepdims=True)
        self.reward = (problem.reward - problem.reward.min(axis=1)[:, None]) / np.where(at_stake, at_stake, 1)
        self._payoff = np.zeros((labels, TAG_MASK + 1))  # by class and tag
        self._payoff[:, TAG_MASK - np.arange(labels)] = self.reward
        self._degrees = np.empty((64, self.height), np.uint8)
        self._lines: dict[Test, int] = {}  # of `_degrees`
        # The `_found` rows that fail at most one test of the last rule tried, with each one's lowest degree,
        # its second lowest, and the test that gives the lowest.
        lowest, second, weakest = np.empty((3, self.height), np.uint8)
        self._reach = (np.empty(self.height, np.int64), lowest, second, weakest)
        self._found = 0

    def best_default(self, top: Array) -> int:
        """The label that earns most on the rows without a claim."""
        left = top == 0
        totals = np.bincount(self.classes[left], self.stakes[left], len(self.priors)) + self.priors
        return int(np.argmax(totals @ self.reward))

    def set_default(self, label: int, credit: float) -> None:
        """From now on, a row without a claim earns `credit` times this label's reward."""
        self._payoff[:, 0] = credit * self.reward[:, label]

    def alone(self, tests: Path, label: int) -> Trial:
        lines, tallies = np.array([self._line(test) for test in tests]), np.zeros((len(tests) + 1, 2))
        self._found = _find_reach(
            self._degrees, lines, *self._reach, self.classes, self.stakes, label, tallies
        )
        listed, head_start = tallies.tolist(), self.doubt * float(self.priors[label])
        percents = [round(100 * (hits + head_start) / (rows + self.doubt)) or 1 for hits, rows in listed]
        return Trial(tests, label, listed, percents, [])

    def against(self, tests: Path, label: int, earlier: Array, later: Array) -> Trial:
        """With what the rule earns by the rows that it wins from two arrays of claims."""
        trial, worths = self.alone(tests, label), np.zeros(len(tests) + 1)
        _add_worths(
            self._found, *self._reach, self.classes, self.stakes, TAG_MASK - label, np.array(trial.percents),
            earlier, later, self._payoff, worths,
        )  # fmt: skip
        trial.worths.extend(worths.tolist())
        return trial

    def candidate(self, trial: Trial) -> Candidate:
        """The rule of the latest trial."""
        rows, lowest, *_ = self._reach
        inside, percent = (lowest[: self._found] > 0).nonzero()[0], trial.percents[-1]
        claims = lowest[inside] * np.int32(percent << TAG_BITS) + np.int32(TAG_MASK - trial.label)
        return Candidate(trial.tests, trial.label, percent, rows[inside], claims)

    def _line(self, test: Test) -> int:
        if (line := self._lines.get(test)) is None:
            line = self._lines[test] = len(self._lines)
            if line == len(self._degrees):
                self._degrees = np.concatenate([self._degrees, np.empty_like(self._degrees)])
            column = self.columns[test.column]
            self._degrees[line] = np.ceil(FULL * column.table(test)).astype(np.uint8).take(column.codes)
        return line


@lean_kernel
def _find_reach(
    degrees: Array, tests: Array, rows: Array, lowest: Array, second: Array, weakest: Array,
    classes: Array, stakes: Array, label: int, tallies: Array,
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
            stake, is_hit = stakes[row] / FULL, classes[row] == label
            covered += lowest[row] * stake
            hits += lowest[row] * stake * is_hit
            more = (second[row] - lowest[row]) * stake
            tallies[weakest[row], ROWS] += more
            tallies[weakest[row], HITS] += more * is_hit
            found += 1
    for at in range(len(tallies)):
        tallies[at, ROWS] += covered
        tallies[at, HITS] += hits
    return found


@lean_kernel
def _add_worths(
    found: int, rows: Array, lowest: Array, second: Array, weakest: Array, classes: Array, stakes: Array,
    tag: int, weights: Array, earlier: Array, later: Array, payoff: Array, worths: Array,
) -> None:  # fmt: skip
    for index in range(found):
        row = rows[index]
        rival = max(earlier[row], later[row])
        gain = stakes[row] * (payoff[classes[row], tag] - payoff[classes[row], rival & TAG_MASK])
        if gain:
            spared = np.int64(weakest[index])
            for at in range(0 if lowest[index] else spared, len(weights) if lowest[index] else spared + 1):
                degree = np.int64(second[index] if at == spared else lowest[index])
                if (degree * weights[at] << TAG_BITS | tag) > rival:
                    worths[at] += gain
