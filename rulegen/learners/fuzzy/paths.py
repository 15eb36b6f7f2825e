"""The conjunctions of predicates that lead to a fuzzy tree's nodes."""

from collections.abc import Iterable

from rulegen.learners.common.predicates import Predicate

FuzzyPath = tuple[Predicate, ...]


def merged(tests: Iterable[Predicate]) -> FuzzyPath:
    """The same conjunction, with at most one crisp test, one rising and one falling ramp on each column."""
    kept: dict[tuple[int, bool, bool], Predicate] = {}
    for test in tests:
        key = (test.column, test.span is None, test.rises)
        kept[key] = test.intersect(kept[key]) if key in kept else test
    return tuple(kept.values())
