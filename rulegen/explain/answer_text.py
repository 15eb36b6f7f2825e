"""A case's answer in a few words, for why-not and diff."""

from rulegen.explain.rounding import rounded, thresholds_of
from rulegen.interpreter.row import Case
from rulegen.language.phrases import branch_text
from rulegen.language.spelling import value_text


def answer_text(case: Case) -> str:
    """The answer, with its rule or its points. No one rule decides a sum."""
    decision = case.program.decision()
    verdict = case.verdicts[decision.name]
    if not decision.policy.is_additive:
        return f"{value_text(verdict.value)}, by {branch_text(decision.branch_names[verdict.branch])}"
    return value_text(verdict.value) + (f", with {points_text(case)}" if decision.labels else "")


def points_text(case: Case) -> str:
    """A scorecard's total for the label that takes the points or, if several do, for its answer."""
    decision = case.program.decision()
    verdict = case.verdicts[decision.name]
    label = verdict.label if decision.scored_label is None else decision.scored_label
    total = rounded(verdict.scores[decision.labels.index(label)], 4, thresholds_of(case.program))
    return f"{value_text(total)} points for {value_text(label)}"
