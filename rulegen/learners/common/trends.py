"""Work out the monotone constraint that each plain or derived feature inherits from its columns.

A feature's trend is 1 if the target must not fall as the feature rises, -1 if it must not rise, and 0 if it
is free. It is None if no test on the feature could keep every direction.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from rulegen.learners.common.lets import DerivedFeature, computed
from rulegen.learners.common.problem import Feature, Problem
from rulegen.learners.common.virtual_features import CalendarPart, ColumnComparison
from rulegen.model import Arithmetic, Call, Formula, Function, Literal, Reference, Type, names_in


def trend_of(problem: Problem, derived: DerivedFeature) -> int | None:
    """A boolean and a comparison rise with their codes."""
    if not (signs := problem.signs):
        return 0
    feature = derived.feature
    if isinstance(feature, ColumnComparison):
        trend = _trend(Arithmetic("-", Reference(feature.name), Reference(feature.other)), signs)
        return trend if "<" in feature.levels or trend == 0 else None
    has_order = (feature.is_ordered or feature.type is Type.BOOLEAN) and not isinstance(feature, CalendarPart)
    trend = _trend(derived.formula, signs)
    return trend if has_order or trend == 0 else None


def admissible(problem: Problem, proposed: Iterable[DerivedFeature]) -> Iterator[DerivedFeature]:
    """Those that have a trend, as they are or once a ratio is guarded."""
    for derived in proposed:
        if trend_of(problem, derived) is not None:
            yield derived
        else:
            yield from (each for each in _guarded(problem, derived) if trend_of(problem, each) is not None)


def joint_trend(trends: Iterable[int | None]) -> int | None:
    """Of a sum or a conjunction, whose parts must not pull against each other."""
    distinct = set(trends) - {0}
    return distinct.pop() if len(distinct) == 1 else None if distinct else 0


def _trend(formula: Formula, signs: Mapping[str, int]) -> int | None:
    if signs.keys().isdisjoint(names_in(formula)):
        return 0
    match formula:
        case Reference(name):
            return signs[name]
        case Call(Function.MAX | Function.DATE, arguments):
            return joint_trend(_trend(each, signs) for each in arguments)
        case Arithmetic(op, left, right):
            first, second = _trend(left, signs), _trend(right, signs)
            if op in "+-" or (op == "/" and _is_guarded(right) and (second == 0 or _is_guarded(left))):
                return joint_trend((first, second if op == "+" else second and -second))
    return None


def _is_guarded(formula: Formula) -> bool:
    return isinstance(formula, Call) and formula.function is Function.MAX


def _guarded(problem: Problem, derived: DerivedFeature) -> Iterator[DerivedFeature]:
    """A ratio of amounts turns round where one is negative, so `a / b` becomes `max(a, 0) / max(b, 1)`."""
    match derived.formula:
        case Arithmetic("/", Reference(top) as left, Reference(bottom) as right) if derived.let:
            columns = {each.name: each for each in problem.features}
            above, below = columns[top].values, columns[bottom].values
            if (below > 0).any() and not ((above < 0).any() or (below < 0).any()):
                floor = float(f"1e{min(0, math.floor(math.log10(below[below > 0].min())))}")
                numerator = _at_least(left, 0.0) if bottom in problem.signs else left
                let = replace(derived.let, formula=Arithmetic("/", numerator, _at_least(right, floor)))
                values = computed("/", above, np.maximum(below.astype(np.float64), floor))
                yield replace(derived, feature=Feature(let.name, Type.NUMBER, values), let=let)


def _at_least(formula: Formula, floor: float) -> Formula:
    return Call(Function.MAX, (formula, Literal(floor)))
