"""Shorten the trees' paths and choose among them: each condition must earn its price, in rows put right."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from rulegen.learners.fuzzy.bins import Path, Test
from rulegen.learners.fuzzy.growing import expected_errors
from rulegen.learners.fuzzy.inference import Candidate, Judge, Trial
from rulegen.learners.problem import Array

# A vaguer rule could be of use behind its exceptions, but it would not be true as it reads.
_LEAST_PERCENT = 60
# A wide rule could take in all of a rare class and still be nearly pure. This many prices of errors stop it.
_MOST_SWALLOWED = 8
# What a further value in a set costs, in conditions.
_VALUE_COST = 0.2
# Against the `else` alone, a fuzzy rule wins at the very foot of its ramp, where any noise sets it off.
# So the `else` earns less than a rule would, and its label gets rules that meet the others halfway.
_ELSE_CREDIT = 0.8


def generalised(
    judge: Judge, leaves: Iterable[tuple[Path, int]], longest: float, price: float | None
) -> list[Candidate]:
    """Drop tests from each path until it has `longest` conditions at most.

    Given a price, go on for as long as the rule, taken alone, is expected to err no more often.
    """
    rules, seen = [], set()
    for tests, label in leaves:
        while (key := (frozenset(tests), label)) not in seen:
            seen.add(key)
            trial = judge.alone(tests, label)
            rates = [expected_errors(rows, hits) / rows if rows else 1.0 for hits, rows in trial.tallies]
            *errors, own = (rows - hits for hits, rows in trial.tallies)
            is_long = sum(judge.columns[test.column].conditions(test) for test in tests) > longest
            spare = [
                at
                for at, count in enumerate(errors)
                if is_long or (price and rates[at] <= rates[-1] and count - own <= _MOST_SWALLOWED * price)
            ]
            if spare and len(tests) > 1:
                tests = _without(tests, min(spare, key=rates.__getitem__))
            elif is_long:  # one test, and its blank
                tests = (tests[0]._replace(blank=False),)
            else:
                rules.append(judge.candidate(trial))
    return rules


class RuleBase:
    """The `rules` chosen so far, their `default`, and the greatest claim on each row (`top`).

    With no `price`, rules are judged but neither shortened nor dropped.
    """

    def __init__(self, judge: Judge, rules: list[Candidate], price: float | None) -> None:
        self.judge, self.rules, self.price = judge, rules, price
        self.top = np.zeros(judge.height, np.int32)
        self._cost, self._else_credit = cache(self._cost_of), _ELSE_CREDIT
        self._choose_default()
        if price is None:
            self._sweep(None)
        else:
            self._select(rules, price)

    def keep_best(self, most: int) -> None:
        if len(self.rules) > most:
            self._else_credit = 1.0  # a rule that only repeats the `else` is the first to go
            self._choose_default()
            self._sweep(self.price)
        while len(self.rules) > most:
            # Only a few go at a time, since two rules may each be spare only while the other stays.
            self.rules.sort(key=lambda rule: rule.worth)
            del self.rules[: 1 + (len(self.rules) - most) // 8]
            self._sweep(self.price)

    def drop_scant(self, decided: Sequence[int], least: int) -> bool:
        """Drop a few of the rules that decide too few rows, which may give the others enough."""
        scant = sorted((rows, at) for at, rows in enumerate(decided) if rows < least)
        doomed = {at for _, at in scant[: 1 + len(scant) // 4]}
        if doomed:
            self.rules = [rule for at, rule in enumerate(self.rules) if at not in doomed]
            self._sweep(None)
        return bool(doomed)

    def _select(self, pool: list[Candidate], price: float) -> None:
        # At the full price from the start, rules would go before those that make them spare were shortened.
        self._sweep(price / 2)
        kept = {(rule.tests, rule.label) for rule in self.rules}
        for rule in pool:
            if (rule.tests, rule.label) not in kept:
                self._consider(rule, self.top, price)
        self._sweep(price)
        if all(rule.label == self.default for rule in self.rules):
            self.rules = []
        elif self._ramps_meet_default() and all(rule.label != self.default for rule in self.rules):
            # A small table may have too few rows to pay for even one rule to meet the others.
            own = [rule for rule in pool if rule.label == self.default]
            self.rules += sorted(own, key=lambda rule: len(rule.rows))[-1:]

    def _sweep(self, price: float | None) -> None:
        """Judge each rule against all the others, the widest first."""
        later, undo = np.zeros_like(self.top), []
        for rule in sorted(self.rules, key=lambda rule: len(rule.rows)):
            undo.append((rule, before := later[rule.rows]))
            later[rule.rows] = np.maximum(before, rule.claims)
        self.rules, self.top = [], np.zeros_like(self.top)
        for rule, before in reversed(undo):
            later[rule.rows] = before
            self._consider(rule, later, price)
        self._choose_default()

    def _choose_default(self) -> None:
        self.default = self.judge.best_default(self.top)
        self.judge.set_default(self.default, self._else_credit if self._ramps_meet_default() else 1.0)

    def _ramps_meet_default(self) -> bool:
        return any(test.span for rule in self.rules if rule.label != self.default for test in rule.tests)

    def _consider(self, rule: Candidate, later: Array, price: float | None) -> None:
        """Take in the best form of a rule, if it pays against the claims in `top` and in `later`."""

        def tried(tests: Path) -> Trial:
            return self.judge.against(tests, rule.label, self.top, later)

        tests = rule.tests
        for at, test in enumerate(tests):
            if price and test.blank and (test.span or test.bins):
                plainer = (*tests[:at], test._replace(blank=False), *tests[at + 1 :])
                if tried(plainer).worths[-1] + price > tried(tests).worths[-1]:
                    tests = plainer
        trial = tried(tests)
        while price and (spare := self._spare(trial, price)) is not None:
            trial = tried(_without(trial.tests, spare))
        if price is None or trial.worths[-1] > price * sum(map(self._cost, trial.tests)):
            kept = rule if trial.tests == rule.tests else self.judge.candidate(trial)
            kept.worth = trial.worths[-1]
            self.rules.append(kept)
            self.top[kept.rows] = np.maximum(self.top[kept.rows], kept.claims)

    def _spare(self, trial: Trial, price: float) -> int | None:
        """The test that falls furthest short of its price, if any does. Of equals, the least telling."""
        least = min(_LEAST_PERCENT, trial.percents[-1])
        savings = [
            (trial.worths[at] + price * cost - trial.worths[-1], trial.percents[at], at)
            for at, cost in enumerate(map(self._cost, trial.tests))
            if trial.percents[at] >= least
        ]
        saving, _, spare = max(savings, default=(0.0, 0, 0))
        return spare if saving > 0 and len(trial.tests) > 1 else None

    def _cost_of(self, test: Test) -> float:
        column = self.judge.columns[test.column]
        return column.conditions(test) + _VALUE_COST * column.further_values(test)


def _without(tests: Path, at: int) -> Path:
    return tests[:at] + tests[at + 1 :]
