"""Shorten the trees' paths and choose among them: each condition must earn its price under max-min inference."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from rulegen.learners.fuzzy.bins import Column, Path, Test
from rulegen.learners.fuzzy.inference import FULL, TAG_BITS, TAG_MASK, Reach, add_worths, find_reach
from rulegen.learners.fuzzy.knobs import K
from rulegen.learners.problem import Array, Problem
from rulegen.learners.trees.measures import deviate, pessimistic_errors


@dataclass(eq=False)
class Candidate:
    tests: Path
    label: int
    percent: int  # its weight
    rows: Array  # those that it may claim
    claims: Array
    worth: float = 0.0  # what the other rules would lose without it, when last judged


class RuleBase:
    """The `rules` chosen so far, their `default`, and the greatest claim on each row (`top`)."""

    def __init__(self, problem: Problem, columns: Sequence[Column], doubt: float) -> None:
        """A weight is the label's share of the rule's rows, and of `doubt` more rows like the table's."""
        self.columns, self.doubt = columns, doubt
        self.classes, self.stakes = np.array(problem.classes, np.int32), problem.stakes
        labels = len(problem.labels)
        self.priors = np.bincount(self.classes, self.stakes, labels) / self.stakes.sum()
        at_stake = np.ptp(problem.reward, axis=1, keepdims=True)
        self.reward = (problem.reward - problem.reward.min(axis=1, keepdims=True)) / np.where(at_stake, at_stake, 1)
        self.payoff = np.zeros((labels, TAG_MASK + 1))  # by class and tag
        self.payoff[:, TAG_MASK - np.arange(labels)] = self.reward
        self.else_credit = 1.0
        self.rules: list[Candidate] = []
        self.top = np.zeros(problem.height, np.int32)
        self.reach = Reach.with_room(problem.height)
        self.degrees = np.empty((64, problem.height), np.uint8)
        self.lines: dict[Test, int] = {}  # of `degrees`
        self.choose_default()

    def size(self, test: Test) -> int:
        """The conditions that a test takes to write."""
        column = self.columns[test.column]
        if column.feature.is_ordered and test.bins and min(test.bins) and max(test.bins) < column.size - 1:
            return 2 + test.blank
        return bool(test.span or test.bins) + test.blank

    def cost(self, test: Test) -> float:
        column = self.columns[test.column]
        values = 0 if column.feature.is_ordered else min(len(test.bins), column.size - len(test.bins))
        return self.size(test) + K.get("setcost", 0.2) * max(0, values - 1)

    def choose_default(self) -> None:
        left = self.top == 0
        totals = np.bincount(self.classes[left], self.stakes[left], len(self.priors)) + self.priors
        self.default = int(np.argmax(totals @ self.reward))
        self.payoff[:, 0] = self.else_credit * self.reward[:, self.default]

    def generalise(self, tests: Path, label: int, confidence: float | None, longest: float) -> Candidate | None:
        """Drop tests while the rule, on its own, is expected to err no more, or is longer than `longest`."""
        z = deviate(confidence or 0.25)
        while True:
            found, tallies = self._tally(tests, label)
            if K.get("z"):
                rates = [1 - (p := (h + 1) / (r + 2)) + K["z"] * (p * (1 - p) / (r + 2)) ** 0.5 for h, r in tallies]
            else:
                rates = [pessimistic_errors(rows, max(0, rows - hits), confidence or 0.25, z) / rows if rows else 1.0 for hits, rows in tallies]
            best = rates.index(min(rates[:-1]))
            too_long = sum(map(self.size, tests)) > longest
            if len(tests) > 1 and (too_long or (confidence and rates[best] <= rates[-1])):
                tests = tests[:best] + tests[best + 1 :]
            elif too_long and tests[0].blank:
                tests = (tests[0]._replace(blank=False),)
            else:
                return None if too_long else self._candidate(tests, label, found, self._percents(label, tallies)[-1])

    def start(self, rules: Iterable[Candidate]) -> None:
        self.rules = list({(frozenset(rule.tests), rule.label): rule for rule in rules if rule}.values())

    def sweep(self, price: float | None) -> None:
        """Judge each rule against the rest, widest first. At a price, shorten it, and drop it unless it pays."""
        later, undo = np.zeros_like(self.top), []
        for rule in sorted(self.rules, key=lambda rule: np.count_nonzero(rule.claims)):
            undo.append((rule, before := later[rule.rows]))
            later[rule.rows] = np.maximum(before, rule.claims)
        self.rules, self.top = [], np.zeros_like(self.top)
        for rule, before in reversed(undo):
            later[rule.rows] = before
            self._consider(rule, later, price)
        self.choose_default()

    def offer(self, pool: Iterable[Candidate], price: float) -> None:
        """Add each rule of the pool that would pay."""
        present = {(rule.tests, rule.label) for rule in self.rules}
        for rule in pool:
            if (rule.tests, rule.label) not in present:
                self._consider(rule, self.top, price)

    def keep_best(self, most: int, price: float | None) -> None:
        if len(self.rules) > most:
            self.else_credit = 1.0  # a rule that only repeats the `else` is the first to go
            self.choose_default()
            self.sweep(price)
        while len(self.rules) > most:
            # Only a few go at a time, since two rules may each be spare only while the other stays.
            self.rules.sort(key=lambda rule: rule.worth)
            del self.rules[: 1 + (len(self.rules) - most) // 8]
            self.sweep(price)

    def drop_scant(self, decided: Sequence[int], least: int) -> bool:
        """Drop a few of the rules that decide too few rows, which may give the others enough."""
        scant = sorted((rows, at) for at, rows in enumerate(decided) if rows < least)
        doomed = {at for _, at in scant[: 1 + len(scant) // 4]}
        if doomed:
            self.rules = [rule for at, rule in enumerate(self.rules) if at not in doomed]
            self.sweep(None)
        return bool(doomed)

    def _consider(self, rule: Candidate, later: Array, price: float | None) -> None:
        tests, label = rule.tests, rule.label
        while True:
            found, percents, worths = self._judge(tests, label, later)
            if price is None:
                break
            costs = [price * self.cost(test) for test in tests]
            nets = [worth + cost + 1e-4 * percent for worth, cost, percent in zip(worths, costs, percents, strict=False)]
            best = nets.index(max(nets))
            if len(tests) > 1 and nets[best] > worths[-1]:
                tests = tests[:best] + tests[best + 1 :]
                continue
            if any(test.blank for test in tests):
                for plainer in _without_a_blank(tests):
                    if self._judge(plainer, label, later)[2][-1] + price > worths[-1]:
                        tests = plainer
                        break
                else:
                    self._tally(tests, label)
                    plainer = None
                if plainer:
                    continue
            if worths[-1] <= sum(costs):
                return
            break
        if tests != rule.tests:
            rule = self._candidate(tests, label, found, percents[-1])
        rule.worth = worths[-1]
        self.rules.append(rule)
        self.top[rule.rows] = np.maximum(self.top[rule.rows], rule.claims)

    def _judge(self, tests: Path, label: int, later: Array) -> tuple[int, list[int], list[float]]:
        found, tallies = self._tally(tests, label)
        percents, worths = self._percents(label, tallies), np.zeros(len(tallies))
        add_worths(
            found, *self.reach, self.classes, self.stakes, TAG_MASK - label, np.array(percents), self.top, later,
            self.payoff, worths,
        )  # fmt: skip
        return found, percents, worths.tolist()

    def _tally(self, tests: Path, label: int) -> tuple[int, list[list[float]]]:
        lines, tallies = np.array([self._line(test) for test in tests]), np.zeros((len(tests) + 1, 2))
        found = find_reach(self.degrees, lines, *self.reach, self.classes, self.stakes, label, tallies)
        return found, tallies.tolist()

    def _percents(self, label: int, tallies: list[list[float]]) -> list[int]:
        head_start = self.doubt * float(self.priors[label])
        return [max(1, round(100 * (hits + head_start) / (rows + self.doubt))) for hits, rows in tallies]

    def _candidate(self, tests: Path, label: int, found: int, percent: int) -> Candidate:
        inside = self.reach.lowest[:found].nonzero()[0]
        claims = self.reach.lowest[inside] * np.int32(percent << TAG_BITS) + np.int32(TAG_MASK - label)
        return Candidate(tests, label, percent, self.reach.rows[inside], claims)

    def _line(self, test: Test) -> int:
        if (line := self.lines.get(test)) is None:
            line = self.lines[test] = len(self.lines)
            if line == len(self.degrees):
                self.degrees = np.concatenate([self.degrees, np.empty_like(self.degrees)])
            column = self.columns[test.column]
            self.degrees[line] = np.ceil(FULL * column.table(test)).astype(np.uint8).take(column.codes)
        return line


def _without_a_blank(tests: Path) -> list[Path]:
    return [
        (*tests[:at], test._replace(blank=False), *tests[at + 1 :])
        for at, test in enumerate(tests)
        if test.blank and (test.span or test.bins)
    ]
