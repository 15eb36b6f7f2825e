"""Lower the reasons for an answer, as `interpreter.reasons` specifies them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, assert_never

from rulegen.exporters.lowering.formulas import FormulaLowering, named
from rulegen.exporters.lowering.nodes import (
    ONE,
    ZERO,
    Check,
    Constant,
    JoinedChecks,
    NullCheck,
    Operator,
    OrderCheck,
    Scalar,
    SetCheck,
    Variable,
    When,
    conditional,
    constant,
    extreme,
    operation,
)
from rulegen.exporters.lowering.policies import LoweredDecision
from rulegen.interpreter.reasons import reason_texts
from rulegen.model import Function, Policy, Type, is_crisp

_NO_TEXT = Constant(None, Type.TEXT)


class Support(NamedTuple):
    """How much the rule `at` counts towards the answer. If that is 0 or one number, it is `fixed`."""

    at: int
    value: Scalar  # neither missing nor negative
    fixed: float | None


def supports(formulas: FormulaLowering, lowered: LoweredDecision) -> list[Support]:
    """One for each rule that can count."""
    found = (_support(formulas, lowered, at) for at in range(len(lowered.decision.rules)))
    return [each for each in found if each.value != ZERO]


def _support(formulas: FormulaLowering, lowered: LoweredDecision, at: int) -> Support:
    decision, answer = lowered.decision, lowered.value
    rule = decision.rules[at]
    crisp = is_crisp(rule.normal)
    match decision.policy:
        case Policy.FIRST | Policy.STRONGEST | Policy.VOTE:
            agrees: Check = SetCheck(answer, (rule.label,))
            if crisp:
                value = _where(constant(rule.weight), agrees, formulas.check(rule.normal))
                return Support(at, value, rule.weight)
            degree = formulas.middle_degree(rule.normal)
            if rule.weight != 1:
                degree = operation(Operator.MULTIPLY, constant(rule.weight), degree)
            return Support(at, _where(degree, agrees), None)
        case Policy.FORMULA:
            number = formulas.value(rule.formula)
            agrees = OrderCheck(answer, "=", number)
            if number == Constant(None, Type.NUMBER):
                agrees = NullCheck(answer)
            elif number.nullable:
                agrees = JoinedChecks((agrees, _all(NullCheck(answer), NullCheck(number))), needs_all=False)
            return Support(at, _where(ONE, agrees, formulas.check(rule.normal)), 1.0)
        case Policy.SUM:
            amount = formulas.value(rule.formula)
            size = operation(Function.ABS, lowered.contributions[at])
            size = operation(Function.COALESCE, size, ZERO) if size.nullable else size
            fixed = amount.value if crisp and isinstance(amount, Constant) else None
            return Support(at, size, abs(fixed) if isinstance(fixed, float) else None)
        case Policy.POINTS:  # with two labels, points taken from the one count towards the other
            part: Scalar = lowered.contributions[at]
            takes = rule.points < 0 and decision.scored_label is not None
            part = operation(Function.ABS, part) if takes else part
            value = _where(part, SetCheck(answer, (rule.label,), takes)) if takes or rule.points > 0 else ZERO
            return Support(at, value, abs(rule.points) if crisp else None)
        case _:
            assert_never(decision.policy)


def ranked_reasons(lowered: LoweredDecision, found: Sequence[Support], count: int) -> list[Scalar]:
    """For a language that cannot sort: each reason is the best of the rules that rank below the last one."""
    texts = list(map(constant, reason_texts(lowered.decision)))
    is_fixed = all(each.fixed is not None for each in found)
    order = sorted(found, key=lambda each: -(each.fixed or 0)) if is_fixed else found
    places = (_in_fixed_order if is_fixed else _by_support)(lowered, order)
    reasons: list[Scalar] = [lowered.by_rule(texts)]
    for _, place in zip(range(1, min(count, len(order))), places, strict=False):
        arms = (When(SetCheck(place, (at,)), texts[each.at]) for at, each in enumerate(order, 1))
        reasons.append(conditional(arms, _NO_TEXT))
    return reasons + [_NO_TEXT] * (count - len(reasons))


def _in_fixed_order(lowered: LoweredDecision, order: Sequence[Support]) -> Iterator[Variable]:
    """The place in `order`, from 1, of each reason after the first. The reported rule leads that order."""
    counts = [OrderCheck(_step(lowered, each, each.value), ">", ZERO) for each in order]
    last = _reported_place(lowered, order)
    for rank in range(2, len(order) + 1):
        later = (
            When(_all(OrderCheck(last, "<", constant(at)), test), constant(at))
            for at, test in enumerate(counts[rank - 1 :], rank)
        )
        last = named(
            conditional(later, constant(len(order) + 1)), "reason", rank, owner=lowered.decision.name
        )
        yield last


def _by_support(lowered: LoweredDecision, order: Sequence[Support]) -> Iterator[Variable]:
    """The same, where the supports have to be compared row by row."""
    owner, last = lowered.decision.name, _reported_place(lowered, order)
    others = [
        _step(lowered, each, _where(each.value, SetCheck(last, (at,), negated=True)))
        for at, each in enumerate(order, 1)
    ]
    left: Sequence[Scalar] = others
    best: Variable | None = None
    for rank in range(2, len(order) + 1):
        if best is not None:
            left = [_where(each, _ranks_below(each, at, best, last)) for at, each in enumerate(others, 1)]
        best = named(extreme(Function.MAX, left), "support", rank, owner=owner)
        arms = [When(OrderCheck(best, "<=", ZERO), constant(0))]
        arms += (When(OrderCheck(each, "=", best), constant(at)) for at, each in enumerate(left, 1))
        last = named(conditional(arms, constant(0)), "reason", rank, owner=owner)
        yield last


def _ranks_below(support: Scalar, at: int, best: Variable, last: Variable) -> Check:
    tied = _all(OrderCheck(support, "=", best), OrderCheck(last, "<", constant(at)))
    return JoinedChecks((OrderCheck(support, "<", best), tied), needs_all=False)


def _reported_place(lowered: LoweredDecision, order: Sequence[Support]) -> Variable:
    places = {each.at: at for at, each in enumerate(order, 1)}
    each_place = (constant(places.get(at, len(order) + 1)) for at in range(len(lowered.decision.branches)))
    return named(lowered.by_rule(each_place), "reason", 1, owner=lowered.decision.name)


def _step(lowered: LoweredDecision, support: Support, value: Scalar) -> Variable:
    decision = lowered.decision
    step = named(value, "support of", decision.branch_names[support.at], owner=decision.name)
    return replace(step, is_per_rule=True)


def _all(*checks: Check) -> Check:
    groups = (x.parts if isinstance(x, JoinedChecks) and x.needs_all else (x,) for x in checks)
    first, *others = (part for group in groups for part in group)
    return JoinedChecks((first, *others), needs_all=True) if others else first


def _where(value: Scalar, *checks: Check) -> Scalar:
    return conditional([When(_all(*checks), value)], ZERO)
