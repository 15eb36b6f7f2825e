"""Write the rules that the search found as conditions and named terms, grouped by their inputs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import count, islice
from textwrap import wrap
from typing import NamedTuple

import numpy as np

from rulegen.language.spelling import name_text
from rulegen.language.writer import WIDTH
from rulegen.learners.common.adjectives import adjectives
from rulegen.learners.common.conditions import condition_of
from rulegen.learners.common.predicates import Span
from rulegen.learners.points.local_search import ScoreSearch
from rulegen.learners.points.rule_pool import Conjunction, RulePool
from rulegen.model import Condition, Let, Ramp, Term, all_of, is_term
from rulegen.text import percent

# For each number of terms on one side of a column, their hedges from the middle outwards.
_HEDGES = {
    1: [""],
    2: ["", "very_"],
    3: ["fairly_", "", "very_"],
    4: ["fairly_", "", "very_", "extremely_"],
    5: ["slightly_", "fairly_", "", "very_", "extremely_"],
    6: ["barely_", "slightly_", "fairly_", "", "very_", "extremely_"],
}


class FoundRule(NamedTuple):
    score: int
    tests: Conjunction
    coefficient: float


def found_rules(searches: Sequence[ScoreSearch]) -> list[FoundRule]:
    """In the order in which they are written."""
    found = []
    for at, search in enumerate(searches):
        own = zip(search.rules[1:], search.score.coefficients[1:].tolist(), strict=True)
        found += _grouped(search.pool, [FoundRule(at, *each) for each in own])
    return found


def _grouped(pool: RulePool, rules: list[FoundRule]) -> list[FoundRule]:
    """The inputs that move the score most come first, and each one's rules run from low values to high."""
    spreads: dict[int, float] = defaultdict(float)
    for _, tests, coefficient in rules:
        for test in tests:
            spreads[pool.column_of(test)] += abs(coefficient) * float(pool.degrees(tests).std()) / len(tests)

    def place(at: int) -> tuple[float, int, float]:
        (column, _, blank, _, span, _), gap = pool.tests[at]
        return -round(spreads[column], 5), column, span.middle if span else gap[0] if gap else 1e300 * blank

    def rank(rule: FoundRule) -> tuple[object, ...]:
        return *place(rule.tests[0])[:2], len(rule.tests), *map(place, rule.tests), -rule.coefficient

    return sorted((rule._replace(tests=tuple(sorted(rule.tests, key=place))) for rule in rules), key=rank)


def _term_names(name: str, rises: bool, number: int, taken: Collection[tuple[str, str]]) -> list[str]:
    """From the middle of the column outwards. Where hedges run out, the terms are numbered."""
    word = adjectives(name)[rises]
    names = [hedge + word for hedge in _HEDGES.get(number, ())]
    if names and not any((name, each) in taken for each in names):
        return names
    return list(islice((each for at in count(1) if (name, each := f"{word}_{at}") not in taken), number))


class ScorecardWriter:
    """The conditions of some rules, and the lets and terms that they need. `taken` has other terms' names."""

    def __init__(
        self, pool: RulePool, rules: Sequence[Conjunction], taken: Collection[tuple[str, str]]
    ) -> None:
        self.pool, self._tests = pool, sorted({test for rule in rules for test in rule})
        self._names: dict[tuple[int, Span], tuple[str, bool]] = {}  # a term's name, and whether it rises
        sides: dict[tuple[int, bool], set[Span]] = defaultdict(set)
        for test in self._tests:
            if span := (predicate := pool.tests[test].predicate).span:
                rising = test if predicate.rises else pool.negated(test)
                sides[predicate.column, not pool.is_common(rising)].add(span)
        for (column, rises), spans in sorted(sides.items()):
            names = _term_names(pool.columns[column].binned.feature.name, rises, len(spans), taken)
            outwards = sorted(spans, key=lambda span: (span.middle, span), reverse=not rises)
            self._names |= {(column, span): (name, rises) for span, name in zip(outwards, names, strict=True)}

    def definitions(self) -> tuple[Let | Term, ...]:
        pool, used = self.pool, {*map(self.pool.column_of, self._tests)}
        named = sorted(self._names.items(), key=lambda each: (each[0][0], each[0][1].middle))
        terms = (
            Term(pool.columns[column].binned.feature.name, name, (Ramp(rises, (start, start), (end, end)),))
            for (column, (start, end)), (name, rises) in named
        )
        return *(let for column, let in pool.lets.items() if column in used), *terms

    def comments(self) -> tuple[str, ...]:
        """Where blanks go, and which inputs had any."""
        columns = (self.pool.columns[at].binned for at in sorted({*map(self.pool.column_of, self._tests)}))
        shares = ((each.feature.name, np.mean(each.codes == each.size)) for each in columns)
        blanks = ", ".join(f"{name_text(name)} {percent(share)}" for name, share in shares if share)
        seen = (
            f"Blanks in the training rows: {blanks}." if blanks else "The training rows had no blanks here."
        )
        where = (
            "A rule adds nothing where one of its inputs is blank, unless it tests that with `is missing`."
        )
        return (where, *wrap(seen, WIDTH - 2)) if self._tests else ()

    def condition(self, rule: Conjunction) -> Condition:
        """Two thresholds on one column are written as an interval."""
        pool, parts = self.pool, list[Condition]()
        bounds = Counter(pool.column_of(at) for at in rule if pool.tests[at].gap)
        for at in rule:
            (predicate, gap), column = pool.tests[at], pool.binned(at)
            if predicate.span:
                name, rises = self._names[predicate.column, predicate.span]
                parts.append(is_term(column.feature.name, name, negated=rises != predicate.rises))
            elif not gap:
                # `= "yes"` reads better than `!= "no"`.
                if predicate.negated and 2 * len(predicate.codes) == column.size:
                    others = frozenset(range(column.size)).difference(predicate.codes)
                    predicate = predicate._replace(codes=others, negated=False)
                parts.append(condition_of(column, predicate, shortest=False))
            elif bounds.pop(predicate.column, 0):
                own = [pool.tests[each] for each in rule if pool.column_of(each) == predicate.column]
                above = max((each.gap for each in own if each.gap and not each.is_upper), default=None)
                below = min((each.gap for each in own if each.gap and each.is_upper), default=None)
                parts.append(condition_of(column, predicate, gaps=(above, below)))
        return all_of(parts)
