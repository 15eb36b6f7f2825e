"""Name the spans as terms, and put tests into conditions on them."""

from collections.abc import Iterable, Mapping, Sequence

from rulegen.learners.common.adjectives import adjectives
from rulegen.learners.common.binning import BinnedColumn
from rulegen.learners.common.conditions import condition_of
from rulegen.learners.common.predicates import Predicate, Span
from rulegen.learners.fuzzy.partitions import Footprint
from rulegen.learners.fuzzy.paths import FuzzyPath
from rulegen.model import Condition, Or, Ramp, Term, all_of, is_missing, is_term

# For each number of spans: a term's name, the span on which it rises, and the span on which it falls.
# A hedge narrows a term, so what is very low is also low, and one condition tests either side of any span.
_LAYOUTS: dict[int, tuple[tuple[str, int | None, int | None], ...]] = {
    1: (("{0}", None, 0), ("{1}", 0, None)),
    2: (("{0}", None, 0), ("medium", 0, 1), ("{1}", 1, None)),
    3: (("very_{0}", None, 0), ("{0}", None, 1), ("{1}", 1, None), ("very_{1}", 2, None)),
    4: (("very_{0}", None, 0), ("{0}", None, 1), ("medium", 1, 2), ("{1}", 2, None), ("very_{1}", 3, None)),
}


class TermNames:
    """The terms for the spans that some paths test."""

    def __init__(self, columns: Sequence[BinnedColumn], paths: Iterable[FuzzyPath]) -> None:
        self.columns = columns
        used: dict[int, list[Span]] = {}
        for at, span in sorted({(test.column, test.span) for path in paths for test in path if test.span}):
            used.setdefault(at, []).append(span)
        self.names: dict[tuple[int, Span | None, Span | None], str] = {}
        for at, spans in used.items():
            words = adjectives(columns[at].feature.name)
            for name, *places in _LAYOUTS[len(spans)]:
                rising, falling = (None if place is None else spans[place] for place in places)
                self.names[at, rising, falling] = name.format(*words)

    def terms(self, footprints: Mapping[tuple[int, Span], Footprint]) -> tuple[Term, ...]:
        """A span that has a footprint gives type-2 ramps."""

        def ramp(at: int, span: Span, rises: bool) -> Ramp:
            return Ramp(rises, *footprints.get((at, span), ((span.start,) * 2, (span.end,) * 2)))

        return tuple(
            Term(
                self.columns[at].feature.name,
                name,
                tuple(ramp(at, span, rises) for span, rises in ((rising, True), (falling, False)) if span),
            )
            for (at, rising, falling), name in self.names.items()
        )

    def condition(self, tests: FuzzyPath) -> Condition:
        by_column: dict[int, list[Predicate]] = {}
        for test in tests:
            by_column.setdefault(test.column, []).append(test)
        return all_of(part for at, own in by_column.items() for part in self._parts(at, own))

    def _parts(self, at: int, tests: list[Predicate]) -> list[Condition]:
        column = self.columns[at]
        name, blank = column.feature.name, all(test.blank for test in tests)
        crisp = [condition_of(column, test) for test in tests if not test.span]
        rising = next((test.span for test in tests if test.span and test.rises), None)
        falling = next((test.span for test in tests if test.span and not test.rises), None)
        sides = [(rising, falling)]
        if (at, rising, falling) not in self.names:
            sides = [side for side in ((rising, None), (None, falling)) if any(side)]
        fuzzy: list[Condition] = [
            is_term(name, self.names[at, up, down])
            if (at, up, down) in self.names
            else is_term(name, self.names[at, down, up], negated=True)
            for up, down in sides
        ]
        return [*crisp, *([Or((all_of(fuzzy), is_missing(name)))] if fuzzy and blank else fuzzy)]
