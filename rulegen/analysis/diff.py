"""Compare two programs: their text, their meaning, and their answers on a table."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, Any, Literal

from rulegen.analysis.solver.logic import COMMAND_STEPS
from rulegen.analysis.solver.pairs import Pair
from rulegen.analysis.solver.search import Budget, Undecided
from rulegen.analysis.wording import branch_text, rule_text, settings_text
from rulegen.interpreter.inputs import Values
from rulegen.interpreter.row import Case
from rulegen.language.words import name_text, set_text, value_text
from rulegen.language.writer import counts_text, write
from rulegen.model import Decision, Example, Label, Place, Program, Rule, Statement, Term, tests_in
from rulegen.results import Result

if TYPE_CHECKING:
    from rulegen.analysis.moves import Moves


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


@dataclass(frozen=True)
class Disagreement:
    """A row that gets two labels, with the rule that gives each."""

    row: Values
    old: Label
    old_rule: str
    new: Label
    new_rule: str

    def __str__(self) -> str:
        old = f"{value_text(self.old)}, by {branch_text(self.old_rule)}"
        new = f"{value_text(self.new)}, by {branch_text(self.new_rule)}"
        return f"  row: {settings_text(self.row) or 'any'}\n  old: {old}\n  new: {new}"


@dataclass(frozen=True)
class Difference(Result):
    """`agree` is None where it could be neither proved nor shown false."""

    decision: str
    edits: tuple[Edit, ...]
    agree: bool | None
    disagreement: Disagreement | None = None
    moves: "Moves | None" = None

    def __str__(self) -> str:
        name = name_text(self.decision)
        verdict = {
            True: f"The two files give the same {name} on every possible row.",
            False: f"The two files do not always give the same {name}.",
            None: f"Unknown whether the two files always give the same {name}: no difference was found.",
        }[self.agree]
        edits = "\n".join(map(str, self.edits)) or "No rule was added, removed or changed."
        example = f"\n{self.disagreement}" if self.disagreement else ""
        return "\n\n".join([edits, verdict + example, *([str(self.moves)] if self.moves else [])])


def diff(
    old: Program,
    new: Program,
    table: Any = None,
    *,
    target: str | None = None,
    decision: str | None = None,
    **reading: Any,
) -> Difference:
    """What differs, whether any row gets another label and, given a table, which of its rows do."""
    if decision is None and old.answers != new.answers:
        shared = (
            name for name in (*new.answers, *old.answers) if name in old.decisions and name in new.decisions
        )
        decision = next(shared, None)
    before, after = old.only(decision), new.only(decision)
    for program in (before, after):
        Case(program, dict.fromkeys(program.inputs))  # counts that a let cannot use are an error
    moved = None
    if table is not None:
        from rulegen.analysis.moves import moves

        moved = moves(before, after, table, target, **reading)
    edits = tuple(_edits(old, new))
    try:
        row = Pair(before, after, Budget(COMMAND_STEPS)).disagreement(completed=True)
    except Undecided:
        return Difference(after.decision().name, edits, False if moved and moved.moves else None, None, moved)
    found = None if row is None else Disagreement(row, *_answer(before, row), *_answer(after, row))
    return Difference(after.decision().name, edits, row is None, found, moved)


def _answer(program: Program, row: Values) -> tuple[Label, str]:
    decision = program.decision()
    verdict = Case(program, dict.fromkeys(program.inputs) | row).verdicts[decision.name]
    return verdict.label, decision.branch_names[verdict.branch]


def _edits(old: Program, new: Program) -> Iterator[Edit]:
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
    term = f" is {name_text(statement.term)}" if isinstance(statement, Term) else ""
    return f"{type(statement).__name__.lower()} {name_text(statement.name)}{term}"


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
    origins = _origins(old.rules, new.rules) | {len(new.rules): len(old.rules)}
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


def _origins(old: tuple[Rule, ...], new: tuple[Rule, ...]) -> dict[int, int]:
    """For new rules, the old ones that they came from. The surer signs of kinship go first."""
    signs: list[Callable[[Rule], Hashable]] = [
        lambda rule: (rule.normal, rule.label, rule.weight, rule.name),
        lambda rule: (rule.normal, rule.label),
        lambda rule: rule.name,
        lambda rule: rule.normal,
        lambda rule: rule.reason,
        lambda rule: (
            None if rule.name else (rule.label, frozenset(test.name for test in tests_in(rule.normal)))
        ),
        lambda rule: None if rule.name else (rule.label, next(tests_in(rule.normal))),
    ]
    origins: dict[int, int] = {}
    for sign in signs:
        taken, spare = set(origins.values()), dict[Hashable, list[int]]()
        for at in reversed(range(len(old))):
            if at not in taken and (key := sign(old[at])) is not None:
                spare.setdefault(key, []).append(at)
        for at, rule in enumerate(new):
            if at not in origins and (places := spare.get(sign(rule))):
                origins[at] = places.pop()
    return origins
