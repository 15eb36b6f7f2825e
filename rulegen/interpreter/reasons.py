"""The reasons for an answer, one row at a time. The column interpreter's are tested against these."""

from typing import assert_never

from rulegen.interpreter.row import Case
from rulegen.language.writer import condition_text
from rulegen.model import Decision, Policy


def reason_texts(decision: Decision) -> list[str]:
    """For each branch, its name and then its `because` or, without one, its condition."""
    otherwise = "no rule counts towards the answer" if decision.policy.is_additive else "no rule holds"
    words = [*(condition_text(rule.condition) for rule in decision.rules), otherwise]
    branches = zip(decision.branch_names, decision.branches, words, strict=True)
    return [f"{name}: {rule.reason or own}" for name, rule, own in branches]


def reasons(case: Case, decision: Decision, count: int) -> list[int]:
    """The reported branch, then the other rules with any support: the most first, the earlier on a tie."""
    reported = case.verdicts[decision.name].branch
    supports = {at: _support(case, decision, at) for at in range(len(decision.rules)) if at != reported}
    others = sorted((at for at, support in supports.items() if support > 0), key=lambda at: -supports[at])
    return [reported, *others][:count]


def _support(case: Case, decision: Decision, at: int) -> float:
    """How much a rule counts towards the answer."""
    rule, verdict = decision.rules[at], case.verdicts[decision.name]
    match decision.policy:
        case Policy.FIRST | Policy.STRONGEST | Policy.VOTE:
            degree = (case.degree(rule.normal) + case.degree(rule.normal, upper=True)) / 2
            return degree * rule.weight * (rule.label == verdict.value)
        case Policy.FORMULA:
            return case.degree(rule.normal) * bool(case.compute(rule.formula) == verdict.value)
        case Policy.SUM:
            return abs(verdict.contributions[at] or 0.0)
        case Policy.POINTS:  # with two labels, points taken from the one count towards the other
            against = 0 if decision.scored_label is None else -1
            return (verdict.contributions[at] or 0.0) * (1 if rule.label == verdict.value else against)
        case _:
            assert_never(decision.policy)
