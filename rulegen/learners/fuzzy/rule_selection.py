"""Prune the trees' paths into rules, and select those whose conditions each gain more than a penalty."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from rulegen.learners.common.predicates import Predicate
from rulegen.learners.common.problem import Array
from rulegen.learners.fuzzy.growing import expected_errors
from rulegen.learners.fuzzy.inference import FuzzyRule, RuleScorer, RuleScores
from rulegen.learners.fuzzy.paths import FuzzyPath

# A less confident rule could be of use behind its exceptions, but it would not be true as it reads.
_LEAST_PERCENT = 60
# A wide rule could take in all of a rare class and still be nearly pure. So dropping a test may add
# at most this many penalties of errors.
_MOST_NEW_ERRORS = 8
# What a further value in a set costs, in conditions.
_VALUE_COST = 0.2
# Against the `else` alone, a fuzzy rule wins at the very foot of its ramp, where any noise sets it off.
# So the `else` gets less utility than a rule would, and its label gets rules that meet the others halfway.
_ELSE_CREDIT = 0.8


def generalised(
    scorer: RuleScorer, leaves: Iterable[tuple[FuzzyPath, int]], longest: float, penalty: float | None
) -> list[FuzzyRule]:
    """Drop tests from each path until it has `longest` conditions at most.

    Given a penalty, go on for as long as the rule, taken alone, is expected to err no more often.
    """
    rules, seen = [], set()
    for tests, label in leaves:
        while (key := (frozenset(tests), label)) not in seen:
            seen.add(key)
            scores = scorer.alone(tests, label)
            rates = [expected_errors(rows, hits) / rows if rows else 1.0 for hits, rows in scores.tallies]
            *errors, own = (rows - hits for hits, rows in scores.tallies)
            is_long = sum(test.comparisons(scorer.columns[test.column]) for test in tests) > longest
            redundant = [
                at
                for at, count in enumerate(errors)
                if is_long
                or (penalty and rates[at] <= rates[-1] and count - own <= _MOST_NEW_ERRORS * penalty)
            ]
            if redundant and len(tests) > 1:
                tests = _without(tests, min(redundant, key=rates.__getitem__))
            elif is_long:  # one test, and its blank
                tests = (tests[0]._replace(blank=False),)
            else:
                rules.append(scorer.candidate(scores))
    return rules


class RuleBase:
    """The `rules` chosen so far, their `default`, and the greatest strength on each row (`top`).

    With no `penalty`, rules are scored but neither pruned nor dropped.
    """

    def __init__(self, scorer: RuleScorer, rules: list[FuzzyRule], penalty: float | None) -> None:
        self.scorer, self.rules, self.penalty = scorer, rules, penalty
        self.top = np.zeros(scorer.height, np.int32)
        self._cost, self._else_credit = cache(self._cost_of), _ELSE_CREDIT
        self._choose_default()
        if penalty is None:
            self._sweep(None)
        else:
            self._select(rules, penalty)

    def keep_best(self, most: int) -> None:
        if len(self.rules) > most:
            self._else_credit = 1.0  # a rule that only repeats the `else` is the first to go
            self._choose_default()
            self._sweep(self.penalty)
        while len(self.rules) > most:
            # Only a few go at a time, since two rules may each be redundant only while the other stays.
            self.rules.sort(key=lambda rule: rule.gain)
            del self.rules[: 1 + (len(self.rules) - most) // 8]
            self._sweep(self.penalty)

    def drop_small(self, decided: Sequence[int], least: int) -> bool:
        """Drop a few of the rules that decide too few rows, which may give the others enough."""
        small = sorted((rows, at) for at, rows in enumerate(decided) if rows < least)
        dropped = {at for _, at in small[: 1 + len(small) // 4]}
        if dropped:
            self.rules = [rule for at, rule in enumerate(self.rules) if at not in dropped]
            self._sweep(None)
        return bool(dropped)

    def _select(self, pool: list[FuzzyRule], penalty: float) -> None:
        # At the full penalty at once, rules would go before those that make them redundant were pruned.
        self._sweep(penalty / 2)
        kept = {(rule.tests, rule.label) for rule in self.rules}
        for rule in pool:
            if (rule.tests, rule.label) not in kept:
                self._consider(rule, self.top, penalty)
        self._sweep(penalty)
        if all(rule.label == self.default for rule in self.rules):
            self.rules = []
        elif self._ramps_meet_default() and all(rule.label != self.default for rule in self.rules):
            # A small table may have too few rows to justify even one rule to meet the others.
            own = [rule for rule in pool if rule.label == self.default]
            self.rules += sorted(own, key=lambda rule: len(rule.rows))[-1:]

    def _sweep(self, penalty: float | None) -> None:
        """Score each rule against all the others, the widest first."""
        later, undo = np.zeros_like(self.top), []
        for rule in sorted(self.rules, key=lambda rule: len(rule.rows)):
            undo.append((rule, before := later[rule.rows]))
            later[rule.rows] = np.maximum(before, rule.strengths)
        self.rules, self.top = [], np.zeros_like(self.top)
        for rule, before in reversed(undo):
            later[rule.rows] = before
            self._consider(rule, later, penalty)
        self._choose_default()

    def _choose_default(self) -> None:
        self.default = self.scorer.best_default(self.top)
        self.scorer.set_default(self.default, self._else_credit if self._ramps_meet_default() else 1.0)

    def _ramps_meet_default(self) -> bool:
        return any(test.span for rule in self.rules if rule.label != self.default for test in rule.tests)

    def _consider(self, rule: FuzzyRule, later: Array, penalty: float | None) -> None:
        """Add the best form of a rule, if it is worth its penalty against `top` and `later`."""

        def tried(tests: FuzzyPath) -> RuleScores:
            return self.scorer.against(tests, rule.label, self.top, later)

        tests = rule.tests
        for at, test in enumerate(tests):
            if penalty and test.blank and (test.span or test.codes):
                without_blank = (*tests[:at], test._replace(blank=False), *tests[at + 1 :])
                if tried(without_blank).gains[-1] + penalty > tried(tests).gains[-1]:
                    tests = without_blank
        scores = tried(tests)
        while penalty and (redundant := self._redundant(scores, penalty)) is not None:
            scores = tried(_without(scores.tests, redundant))
        if penalty is None or scores.gains[-1] > penalty * sum(map(self._cost, scores.tests)):
            kept = rule if scores.tests == rule.tests else self.scorer.candidate(scores)
            kept.gain = scores.gains[-1]
            self.rules.append(kept)
            self.top[kept.rows] = np.maximum(self.top[kept.rows], kept.strengths)

    def _redundant(self, scores: RuleScores, penalty: float) -> int | None:
        """The test that falls furthest short of its penalty, if any. Of equals, the least useful."""
        least = min(_LEAST_PERCENT, scores.percents[-1])
        savings = [
            (scores.gains[at] + penalty * cost - scores.gains[-1], scores.percents[at], at)
            for at, cost in enumerate(map(self._cost, scores.tests))
            if scores.percents[at] >= least
        ]
        saving, _, redundant = max(savings, default=(0.0, 0, 0))
        return redundant if saving > 0 and len(scores.tests) > 1 else None

    def _cost_of(self, test: Predicate) -> float:
        column = self.scorer.columns[test.column]
        named = 0 if column.feature.is_ordered else min(len(test.codes), column.size - len(test.codes))
        return test.comparisons(column) + _VALUE_COST * max(0, named - 1)


def _without(tests: FuzzyPath, at: int) -> FuzzyPath:
    return tests[:at] + tests[at + 1 :]
