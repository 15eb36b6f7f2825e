"""Put what a learner found into conditions that read well."""

from collections.abc import Collection

from rulegen.interpreter.arrays import as_date
from rulegen.learners.problem import Feature
from rulegen.model import Between, Condition, Not, Or, Type, Value, compare, is_missing, is_true, member
from rulegen.model.rounding import shortest_between

Gap = tuple[float, float]
"""Two neighbouring values of a column, with a threshold to go between them."""


def threshold(feature: Feature, gap: Gap) -> Value:
    """The value t for which `<= t` holds on the gap's lower side and fails on its upper side."""
    if feature.type is Type.DATE:
        return as_date(int(gap[0] + gap[1] - 1) // 2)
    return shortest_between(float(gap[0]), float(gap[1]))


def within(feature: Feature, above: Gap | None, below: Gap | None, blank: bool = False) -> Condition:
    """Values past the gap `above` and short of the gap `below` (None is no bound), and blanks if `blank`."""
    lower = above and compare(feature.name, ">", threshold(feature, above))
    upper = below and compare(feature.name, "<=", threshold(feature, below))
    test = Between(lower, upper) if lower and upper else lower or upper
    return _or_blank(feature, test, blank) if test else is_missing(feature.name, negated=True)


def among(
    feature: Feature, codes: Collection[int], blank: bool = False, unseen: bool | None = None
) -> Condition:
    """The levels with these codes, and blanks if `blank`.

    `unseen` says whether a value outside the levels must pass; None takes whichever way is shorter to write.
    """
    name, chosen = feature.name, set(codes)
    inside = tuple(level for code, level in enumerate(feature.levels) if code in chosen)
    outside = tuple(level for code, level in enumerate(feature.levels) if code not in chosen)
    if not inside and not unseen:
        return is_missing(name)
    if not outside and (unseen is not False or feature.type is Type.BOOLEAN):
        return _or_blank(feature, is_missing(name, negated=True), blank)
    if feature.type is Type.BOOLEAN:
        return _or_blank(feature, is_true(name) if inside == (True,) else Not(is_true(name)), blank)
    negated = len(outside) < len(inside) if unseen is None else unseen
    values = outside if negated else inside
    test = (
        compare(name, "!=" if negated else "=", values[0])
        if len(values) == 1
        else member(name, values, negated)
    )
    return _or_blank(feature, test, blank)


def _or_blank(feature: Feature, test: Condition, blank: bool) -> Condition:
    return Or((test, is_missing(feature.name))) if blank else test
