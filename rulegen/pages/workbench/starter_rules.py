"""The rule that a click on a column's value adds, for the user to go on from."""

from rulegen.language.edits import Edit
from rulegen.language.rule_edits import insertion_edit
from rulegen.model import Condition, Decision, Formula, Label, Literal, Points, Rule


def rule_edit(text: str, decision: Decision, condition: Condition, label: Label | None) -> Edit:
    """Add a rule: to a list at its top, where it takes effect, and else after the other rules.

    `label` is the one that the rule's rows favour, if that is known.
    """
    outcome: Label | Formula | Points
    if decision.scale:
        scored = next(each for each in (decision.scored_label, label, decision.labels[0]) if each is not None)
        outcome = Points(((scored, decision.scale.doubling / 2 * (1 if label in (None, scored) else -1)),))
    elif decision.policy.gives_number:
        outcome = Literal(1.0)
    else:
        others = [each for each in decision.labels if each != decision.default.label]
        outcome = [*others, decision.default.label][0] if label is None else label
    at = 0 if decision.policy.is_ordered else len(decision.rules)
    return insertion_edit(text, decision, at, Rule(condition, outcome))
