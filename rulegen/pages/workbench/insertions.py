"""Edits that add a declaration or a rule to a text, in the right place."""

import re
from collections.abc import Iterable
from dataclasses import replace

from rulegen.language.edits import Edit
from rulegen.language.spelling import value_text
from rulegen.language.writer import condition_text, write
from rulegen.model import Condition, Decision, Input, Label, Place, Program

_AFTER_INPUTS = re.compile(r"^[ \t]*(let|term|decide|example)\b", re.MULTILINE)
_CODE_LINE = re.compile(r"^[ \t]*[^#\s].*\n", re.MULTILINE)
_COMMENT_LINES = re.compile(r"(^[ \t]*#.*\n)*\Z", re.MULTILINE)


def input_text(declared: Input) -> str:
    return write(Program((replace(declared, place=Place()),))).rstrip()


def declaration_edit(text: str, inputs: Iterable[Input]) -> Edit:
    return below_inputs(text, "".join(f"{input_text(each)}\n" for each in inputs))


def below_inputs(text: str, lines: str) -> Edit:
    """Put whole lines after the inputs that open a text, which need not parse."""
    other = _AFTER_INPUTS.search(text)
    start = other.start() if other else 0
    if inputs := list(_CODE_LINE.finditer(text, 0, start)):
        return inputs[-1].end(), inputs[-1].end(), lines
    return start, start, f"{lines}\n"


def rule_edit(text: str, decision: Decision, condition: Condition, label: Label | None) -> Edit:
    """Add a rule: to a list at its top, where it takes effect, and else after the other rules.

    `label` is the one that the rule's rows favour, if that is known.
    """
    others = [each for each in decision.labels if each != decision.default.label]
    if decision.scale:
        scored = next(each for each in (decision.scored_label, label, decision.labels[0]) if each is not None)
        points = decision.scale.doubling / 2 * (1 if label in (None, scored) else -1)
        outcome = f"{value_text(points)} for {value_text(scored)}"
    elif decision.policy.gives_number:
        outcome = "1"
    else:
        outcome = value_text([*others, decision.default.label][0] if label is None else label)
    line = f"{_rule_name(decision)}if {condition_text(condition)} then {outcome}"
    if decision.policy.is_additive:
        last = max(decision.branches, key=lambda rule: rule.place.start)
        end = (last.counts or last.outcome_counts or last).place.end
        end = text.index(last.place.beside, end) + len(last.place.beside)
        return end, end, f"\n  {line}"
    before = decision.branches[0] if decision.policy.is_ordered else decision.default
    start = text.rfind("\n", 0, before.place.start) + 1
    if text[start : before.place.start].strip():
        return before.place.start, before.place.start, f"{line} "
    comments = _COMMENT_LINES.search(text, decision.place.end, start)  # which belong to the rule below them
    start = comments.start() if comments else start
    return start, start, f"  {line}\n"


def _rule_name(decision: Decision) -> str:
    """A name if the other rules have names, since a rule without one goes by its position."""
    if not any(rule.name for rule in decision.rules):
        return ""
    names = (f"r{number}" for number in range(len(decision.rules) + 1, 2 * len(decision.rules) + 2))
    return f"rule {next(name for name in names if name not in decision.branch_names)}: "
