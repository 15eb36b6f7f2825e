"""What was added, removed, changed and moved between two programs."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Literal

from rulegen.language.phrases import branch_text, rule_text, settings_text, statement_name
from rulegen.language.spelling import name_text, set_text
from rulegen.language.writer import counts_text, write
from rulegen.model import Decision, Example, Place, Program, Rule, Statement, names_in, tests_in


@dataclass(frozen=True)
class Edit:
    """A statement or a rule that differs. Comments, layout and counts that no let reads are no edits."""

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
        if texts[0] != texts[1]:
            line = (now or before[subject]).place.line
            yield Edit(
                "changed" if was and now else "added" if now else "removed",
                subject.split("\n")[0],
                *texts,
                line,
            )
        if isinstance(was, Decision) and isinstance(now, Decision):
            yield from _rule_edits(was, now, counts_matter=now.name in new.chanced)


def _subject(statement: Statement) -> str:
    if isinstance(statement, Example):
        return f"example\n{settings_text(dict(statement.given))} {[name for name, _ in statement.expected]}"
    return statement_name(statement)


def _text(statement: Statement | None, whole: bool) -> str | None:
    """A decision is just its heading unless it is wanted `whole`."""
    if isinstance(statement, Decision):
        labels = f": {set_text(statement.declared_labels)}" if statement.declared_labels else ""
        heading = f"decide {name_text(statement.name)}{labels} by {statement.policy}"
        return "\n  ".join([heading, *map(rule_text, statement.branches if whole else ())])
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

    def worded(rule: Rule) -> str:
        return rule_text(rule) + (f"  {counts_text(rule.counts)}" if counts_matter and rule.counts else "")

    kept = set(sequence)
    for at, rule in enumerate(old.rules):
        if at not in kept:
            yield Edit("removed", subject(old, at), worded(rule), None, rule.place.line)
    for at, rule in enumerate(new.branches):
        text, line = worded(rule), rule.place.line
        if at not in origins:
            yield Edit("added", subject(new, at), None, text, line)
            continue
        was = old.branches[origins[at]]
        formerly = f", formerly {branch_text(old.branch_names[origins[at]])}" * (was.name != rule.name)
        if worded(was) != text or formerly:
            yield Edit("changed", subject(new, at) + formerly, worded(was), text, line)
        if origins[at] not in in_order:
            yield Edit(
                "moved", f"{subject(new, at)}, from place {origins[at] + 1} to {at + 1}", text, text, line
            )


def origins_of(old: Decision, new: Decision) -> dict[int, int]:
    """For new branches, the old ones that they came from. The surer signs of kinship go first."""
    signs: list[Callable[[Rule], Hashable]] = [
        lambda rule: (rule.normal, rule.label, rule.weight, rule.name),
        lambda rule: (rule.normal, rule.label),
        lambda rule: rule.name,
        lambda rule: rule.normal,
        lambda rule: rule.reason,
        lambda rule: (
            None
            if rule.name
            else (rule.label, frozenset(names_in(test)[0] for test in tests_in(rule.normal)))
        ),
        lambda rule: None if rule.name else (rule.label, next(tests_in(rule.normal))),
        lambda rule: None if rule.name else (rule.label, names_in(rule.normal)[0]),
    ]
    origins = {len(new.rules): len(old.rules)}
    for sign in signs:
        taken, spare = set(origins.values()), dict[Hashable, list[int]]()
        for at in reversed(range(len(old.rules))):
            if at not in taken and (key := sign(old.rules[at])) is not None:
                spare.setdefault(key, []).append(at)
        for at, rule in enumerate(new.rules):
            if at not in origins and (places := spare.get(sign(rule))):
                origins[at] = places.pop()
    return origins
