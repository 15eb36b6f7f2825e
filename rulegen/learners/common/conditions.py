"""From crisp predicates on codes to conditions on values."""

from collections.abc import Iterable, Sequence
from functools import cache

from rulegen.language.writer import condition_text
from rulegen.learners.common.binning import BinnedColumn, Gap
from rulegen.learners.common.predicates import Predicate
from rulegen.learners.common.problem import Feature
from rulegen.learners.common.thresholds import Cutpoint, inclusive_threshold, roundest_threshold
from rulegen.learners.common.virtual_features import CalendarPart, ColumnComparison, Ranks, WordPresence
from rulegen.model import (
    Between,
    Call,
    Compare,
    Condition,
    Formula,
    HasText,
    IsMissing,
    Literal,
    Member,
    Not,
    Reference,
    TextMatch,
    Type,
    Value,
    all_of,
    any_of,
    compare,
    is_missing,
    is_true,
)

_JOINED: dict[tuple[str, ...], str] = {("<", "="): "<=", ("=", ">"): ">=", ("<", ">"): "!="}


class ConditionWriter:
    """Writes conjunctions, and each distinct predicate only once, since a tree's paths repeat them."""

    def __init__(self, columns: Sequence[BinnedColumn], shortest: bool = False) -> None:
        self._write = cache(lambda predicate: condition_of(columns[predicate.column], predicate, shortest))

    def condition(self, predicates: Iterable[Predicate]) -> Condition:
        return all_of([*map(self._write, predicates)])

    def text(self, predicates: Iterable[Predicate]) -> str:
        return " and ".join(condition_text(self._write(predicate)) for predicate in predicates)


def condition_of(
    column: BinnedColumn, predicate: Predicate, shortest: bool = True, gaps: Sequence[Gap | None] = ()
) -> Condition:
    """`shortest` names the levels outside a set where they are fewer, which lets unseen values pass.

    The two `gaps` place an interval's lower and upper threshold more finely than the edges of its bins do,
    and at the roundest values.
    """
    feature, codes = column.feature, predicate.codes
    if not isinstance(codes, range):
        known = _set_test(column, codes, predicate.negated, shortest) if codes else None
        return _with_blanks(feature, known, predicate.blank) if codes else _missing(feature)
    choose = roundest_threshold if gaps else inclusive_threshold
    above, below = (
        gap and choose(feature, gap) for gap in gaps or map(column.gap_below, (codes.start, codes.stop))
    )
    return interval_condition(feature, above, below, predicate.blank) if codes else _missing(feature)


def interval_condition(
    feature: Feature, above: Cutpoint | None, below: Cutpoint | None, blank: bool
) -> Condition:
    """The values above one threshold and below the other, and with `blank` the blanks."""
    if isinstance(feature, Ranks):
        return _with_blanks(feature, _rank_test(feature, above, below), blank)
    lower, upper = (
        each and Compare(_subject(feature), each.operator(is_upper), Literal(each.value(feature)))
        for each, is_upper in ((above, False), (below, True))
    )
    return _with_blanks(feature, Between(lower, upper) if lower and upper else lower or upper, blank)


def _subject(feature: Feature) -> Formula:
    name = Reference(feature.name)
    return Call(feature.function, (name,)) if isinstance(feature, CalendarPart) else name


def _missing(feature: Feature, negated: bool = False) -> Condition:
    names = [feature.name, feature.other] if isinstance(feature, ColumnComparison) else [feature.name]
    tests: list[IsMissing] = [is_missing(name, negated) for name in names]
    return all_of(tests) if negated else any_of(tests)


def _with_blanks(feature: Feature, test: Condition | None, blank: bool) -> Condition:
    """With no `test`, every value passes."""
    known = test or _missing(feature, negated=True)
    return any_of((known, _missing(feature))) if blank else known


def _rank_test(feature: Ranks, above: Cutpoint | None, below: Cutpoint | None) -> Condition | None:
    """Both ends are named by a value that passes."""
    name, order, last = feature.name, feature.order, len(feature.order) - 1
    low = int(above.number // 1) + (not above.is_strict) if above else 0
    high = int(below.number // 1) - below.is_strict if below else last
    if low == high:
        return compare(name, "=", order[low])
    lower = compare(name, ">=", order[low], order) if above else None
    upper = compare(name, "<=", order[high], order) if below else None
    return Between(lower, upper) if lower and upper else lower or upper


def _set_test(column: BinnedColumn, codes: frozenset[int], negated: bool, shortest: bool) -> Condition | None:
    """None if every value passes."""
    feature, named = column.feature, set(codes)
    levels, others = feature.levels, set(range(len(feature.levels)))
    if column.level_codes is not None:
        named = {level for level, code in enumerate(column.level_codes.tolist()) if code in codes}
    others -= named
    if feature.type is Type.BOOLEAN or isinstance(feature, ColumnComparison):
        passing = tuple(levels[at] for at in sorted(others if negated else named))
        return _closed_test(feature, passing) if others else None
    if shortest and not others:
        return None
    if shortest and len(named) > len(others):
        named, negated = others, not negated
    values = tuple(levels[at] for at in sorted(named))
    if len(values) > 1:
        return Member(_subject(feature), values, negated)
    return Compare(_subject(feature), "!=" if negated else "=", Literal(values[0]))


def _closed_test(feature: Feature, passing: tuple[Value, ...]) -> Condition:
    """On a feature that can have no other levels than those that it lists."""
    if isinstance(feature, ColumnComparison):
        signs = tuple(map(str, passing))
        return Compare(Reference(feature.name), _JOINED.get(signs, signs[0]), Reference(feature.other))
    if isinstance(feature, WordPresence):
        return HasText(Reference(feature.name), TextMatch.CONTAINS, feature.word, not passing[0])
    return is_true(feature.name) if passing[0] else Not(is_true(feature.name))
