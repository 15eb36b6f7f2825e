"""From crisp predicates on codes to conditions on values, with short thresholds."""

from collections.abc import Iterable, Sequence
from functools import cache

from rulegen.interpreter.numbering import from_number
from rulegen.language.writer import condition_text
from rulegen.learners.common.binning import BinnedColumn, Gap
from rulegen.learners.common.predicates import Predicate
from rulegen.learners.common.problem import Feature
from rulegen.model import (
    Between,
    Condition,
    Not,
    Or,
    Type,
    Value,
    all_of,
    compare,
    is_missing,
    is_true,
    member,
)
from rulegen.model.rounding import shortest_between


class ConditionWriter:
    """Writes conjunctions, and each distinct predicate only once, since a tree's paths repeat them."""

    def __init__(self, columns: Sequence[BinnedColumn], shortest: bool = False) -> None:
        self._write = cache(lambda predicate: condition_of(columns[predicate.column], predicate, shortest))

    def condition(self, predicates: Iterable[Predicate]) -> Condition:
        return all_of([*map(self._write, predicates)])

    def text(self, predicates: Iterable[Predicate]) -> str:
        return " and ".join(condition_text(self._write(predicate)) for predicate in predicates)


def threshold(feature: Feature, gap: Gap) -> Value:
    """The value t for which `<= t` holds on the gap's lower side and fails on its upper side."""
    if feature.type.is_temporal:
        units = [1] if feature.type is Type.DATE else [86_400, 3_600, 900, 60, 1]  # the roundest time first
        middle = int(gap[0] + gap[1] - 1) // 2
        rounded = (middle // unit * unit + more for unit in units for more in (0, unit))
        return from_number(feature.type, next(each for each in rounded if gap[0] <= each < gap[1]))
    return shortest_between(float(gap[0]), float(gap[1]))


def condition_of(
    column: BinnedColumn, predicate: Predicate, shortest: bool = True, gaps: Sequence[Gap | None] = ()
) -> Condition:
    """`shortest` names the levels outside a set where they are fewer, which lets unseen values pass.

    The two `gaps` place an interval's lower and upper threshold more finely than the edges of its bins do.
    """
    feature, codes = column.feature, predicate.codes
    if not codes:
        return is_missing(feature.name)
    if isinstance(codes, range):
        above, below = gaps or map(column.gap_below, (codes.start, codes.stop))
        lower = above and compare(feature.name, ">", threshold(feature, above))
        upper = below and compare(feature.name, "<=", threshold(feature, below))
        test: Condition | None = Between(lower, upper) if lower and upper else lower or upper
    else:
        test = _set_test(column, codes, predicate.negated, shortest)
    known = test or is_missing(feature.name, negated=True)
    return Or((known, is_missing(feature.name))) if predicate.blank else known


def _set_test(column: BinnedColumn, codes: frozenset[int], negated: bool, shortest: bool) -> Condition | None:
    """None if every value passes."""
    name, levels, is_boolean = column.feature.name, column.feature.levels, column.feature.type is Type.BOOLEAN
    named = set(codes)
    if column.level_codes is not None:
        named = {level for level, code in enumerate(column.level_codes.tolist()) if code in codes}
    if len(named) == len(levels) and (shortest or is_boolean):
        return None
    if shortest and 2 * len(named) > len(levels):
        named, negated = set(range(len(levels))) - named, not negated
    values = [levels[at] for at in sorted(named)]
    if is_boolean:
        return is_true(name) if values[0] != negated else Not(is_true(name))
    return (
        member(name, values, negated)
        if len(values) > 1
        else compare(name, "!=" if negated else "=", values[0])
    )
