"""Compare two programs: their text, their meaning, and their answers on a table."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rulegen.check.edits import Edit, edits_between
from rulegen.explain.answer_text import answer_text
from rulegen.garbage import collection_paused
from rulegen.interpreter.inputs import Values, bind_row
from rulegen.interpreter.row import Case
from rulegen.language.phrases import settings_text
from rulegen.language.spelling import name_text
from rulegen.model import Label, Program
from rulegen.results import Result
from rulegen.solver.equivalence import ProgramPair
from rulegen.solver.queries import COMMAND_STEPS
from rulegen.solver.search import StepBudget, Undecided

if TYPE_CHECKING:
    from rulegen.evaluation.changed_rows import Moves


@dataclass(frozen=True)
class Disagreement:
    """A row that gets two answers, with the rule that is reported for each."""

    row: Values
    old: Label | float | None
    old_rule: str
    new: Label | float | None
    new_rule: str
    texts: tuple[str, ...] = field(repr=False)  # the two answers in words

    def __str__(self) -> str:
        return f"  row: {settings_text(self.row) or 'any'}\n  old: {self.texts[0]}\n  new: {self.texts[1]}"


@dataclass(frozen=True)
class RulesDiff(Result):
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


@collection_paused()
def diff(
    old: Program,
    new: Program,
    table: Any = None,
    *,
    target: str | None = None,
    decision: str | None = None,
    **reading: Any,
) -> RulesDiff:
    """What differs, whether any row gets another answer and, given a table, which of its rows do."""
    if decision is None and old.answers != new.answers:
        shared = (
            name for name in (*new.answers, *old.answers) if name in old.decisions and name in new.decisions
        )
        decision = next(shared, None)
    before, after = old.only(decision), new.only(decision)
    for program in (before, after):
        Case(program, dict.fromkeys(program.inputs))  # counts that a formula cannot use are an error
    moved = None
    if table is not None:
        from rulegen.evaluation.changed_rows import moves

        moved = moves(before, after, table, target, **reading)
    edits = tuple(edits_between(old, new))
    try:
        row = ProgramPair(before, after, StepBudget(COMMAND_STEPS)).disagreement(completed=True)
    except Undecided:
        return RulesDiff(after.decision().name, edits, False if moved and moved.moved else None, None, moved)
    found = None if row is None else _disagreement(before, after, row)
    return RulesDiff(after.decision().name, edits, row is None, found, moved)


def _disagreement(old: Program, new: Program, row: Values) -> Disagreement:
    cases = [Case(each, bind_row(each, row)) for each in (old, new)]
    return Disagreement(row, *_answer(cases[0]), *_answer(cases[1]), tuple(map(answer_text, cases)))


def _answer(case: Case) -> tuple[Label | float | None, str]:
    decision = case.program.decision()
    verdict = case.verdicts[decision.name]
    return verdict.value, decision.branch_names[verdict.branch]
