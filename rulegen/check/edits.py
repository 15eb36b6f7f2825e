"""What was added, removed, changed and moved between two programs."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Literal

from rulegen.language.phrases import branch_text, rule_text, settings_text, statement_name
from rulegen.language.spelling import name_text
from rulegen.language.writer import counts_text, heading_text, outcome_text, setting_lines, write
from rulegen.model import (
    Decision,
    Example,
    Formula,
    Place,
    ProbabilitySource,
    Program,
    Rule,
    Statement,
    names_in,
    tests_in,
)

_SETTINGS = {"odds": "scale", "cutoff": "cutoff", "monotone": "directions"}


@dataclass(frozen=True)
class Edit:
    """A statement or a rule that differs. Comments, layout and counts that no formula reads are no edits."""

    kind: Literal["added", "removed", "changed", "moved"]
    subject: str
    old: str | None
    new: str | None
    line: int  # in the new file, unless it was removed

    def __str__(self) -> str:
        same = self.old == self.new
        texts = [(" ", self.new)] if same else [("-", self.old), ("+", self.new)]
        place = f" ({'old ' * (self.kind == 'removed')}line {self.line})" if self.line else ""
        lines = (f"  {mark} {line}" for mark, text in texts if text for line in text.split("\n"))
        return "\n".join([f"{self.kind} {self.subject}{place}", *lines])


def edits_between(old: Program, new: Program) -> Iterator[Edit]:
    before, after = ({_subject(each): each for each in program.statements} for program in (old, new))
    for subject in after | before:
        was, now = before.get(subject), after.get(subject)
        texts = _text(was, whole=now is None), _text(now, whole=was is None)
        yield from _edit(subject.split("\n")[0], *texts, (now or before[subject]).place)
        if isinstance(was, Decision) and isinstance(now, Decision):
            yield from _setting_edits(was, now)
            is_counted = now.policy.probabilities is ProbabilitySource.COUNTS
            yield from _rule_edits(was, now, counts_matter=is_counted and now.name in new.chanced)


def _edit(subject: str, old: str | None, new: str | None, place: Place) -> Iterator[Edit]:
    if old != new:
        yield Edit("changed" if old and new else "added" if new else "removed", subject, old, new, place.line)


def _settings(decision: Decision) -> dict[str, tuple[str, Place]]:
    """Its scale, cutoff and directions, by what an edit calls them."""
    return {_SETTINGS[text.split()[0]]: (text, place) for text, place in setting_lines(decision)}


def _setting_edits(old: Decision, new: Decision) -> Iterator[Edit]:
    before, after = _settings(old), _settings(new)
    for name, (_, place) in (before | after).items():
        was, now = (each[name][0] if name in each else None for each in (before, after))
        yield from _edit(f"{name} of {name_text(new.name)}", was, now, place)


def _subject(statement: Statement) -> str:
    """What a statement is matched by. An edit shows only the first line of it."""
    if isinstance(statement, Example):
        return f"example\n{settings_text(dict(statement.given))} {[name for name, _ in statement.expected]}"
    return statement_name(statement)


def _text(statement: Statement | None, whole: bool) -> str | None:
    """A decision is just its heading unless it is wanted `whole`."""
    if isinstance(statement, Decision):
        heading = heading_text(statement) + " by first" * statement.policy.is_ordered
        if not whole:
            return heading
        rules = (rule_text(rule, statement.branch_names[-1]) for rule in statement.branches)
        return "\n  ".join([heading, *(text for text, _ in setting_lines(statement)), *rules])
    if statement is None:
        return None
    return " ".join(
        line.strip() for line in write(Program((replace(statement, place=Place()),))).split("\n")
    ).strip()


def _rule_edits(old: Decision, new: Decision, counts_matter: bool) -> Iterator[Edit]:
    origins = origins_of(old, new)
    sequence = [origins[at] for at in sorted(origins)]
    blocks = SequenceMatcher(None, sorted(sequence), sequence, autojunk=False).get_matching_blocks()
    in_order = {was for block in blocks for was in sequence[block.b : block.b + block.size]}

    def subject(decision: Decision, at: int) -> str:
        return f"{branch_text(decision.branch_names[at])} of {name_text(decision.name)}"

    def worded(decision: Decision, rule: Rule) -> str:
        counts = f"  {counts_text(rule.counts)}" if counts_matter and rule.counts else ""
        return rule_text(rule, decision.branch_names[-1]) + counts

    kept = set(sequence)
    for at, rule in enumerate(old.rules):
        if at not in kept:
            yield Edit("removed", subject(old, at), worded(old, rule), None, rule.place.line)
    for at, rule in enumerate(new.branches):
        text, line = worded(new, rule), rule.place.line
        if at not in origins:
            yield Edit("added", subject(new, at), None, text, line)
            continue
        was = old.branches[origins[at]]
        formerly = f", formerly {branch_text(old.branch_names[origins[at]])}" * (was.name != rule.name)
        if worded(old, was) != text or formerly:
            yield Edit("changed", subject(new, at) + formerly, worded(old, was), text, line)
        if origins[at] not in in_order:
            yield Edit(
                "moved", f"{subject(new, at)}, from place {origins[at] + 1} to {at + 1}", text, text, line
            )


def origins_of(old: Decision, new: Decision) -> dict[int, int]:
    """For new branches, the old ones that they came from. Several keys are tried, the surest first."""

    def label_of(rule: Rule) -> Hashable:
        """Its label. A number or points are more often edited than not, so they tell nothing."""
        return None if isinstance(rule.outcome, Formula) else rule.label

    keys: list[Callable[[Rule], Hashable]] = [
        lambda rule: (rule.normal, outcome_text(rule), rule.name),
        lambda rule: (rule.normal, label_of(rule)),
        lambda rule: rule.name,
        lambda rule: rule.normal,
        lambda rule: rule.reason,
        lambda rule: None if rule.name else (label_of(rule), frozenset(names_in(rule.normal))),
        lambda rule: None if rule.name else (label_of(rule), next(tests_in(rule.normal))),
        lambda rule: None if rule.name else (label_of(rule), names_in(rule.normal)[0]),
    ]
    origins = {len(new.rules): len(old.rules)}
    for key_for in keys:
        taken, unmatched = set(origins.values()), dict[Hashable, list[int]]()
        for at in reversed(range(len(old.rules))):
            if at not in taken and (key := key_for(old.rules[at])) is not None:
                unmatched.setdefault(key, []).append(at)
        for at, rule in enumerate(new.rules):
            if at not in origins and (places := unmatched.get(key_for(rule))):
                origins[at] = places.pop()
    return origins
