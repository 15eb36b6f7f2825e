"""A consultation by backward chaining, which asks only for inputs that can still change the answer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rulegen.errors import RulegenError, TableError
from rulegen.explain.explanation import Explanation
from rulegen.explain.single_row import explain_case
from rulegen.interpreter.inputs import Values, read_cell
from rulegen.interpreter.row import Case
from rulegen.language.phrases import branch_text, rule_text
from rulegen.language.spelling import name_text
from rulegen.language.writer import formula_text
from rulegen.model import (
    And,
    Decision,
    Let,
    Normal,
    Or,
    Policy,
    Program,
    Reference,
    Type,
    Value,
    names_in,
    references,
)
from rulegen.results import Result
from rulegen.solver.encoding import Encoding, ranking
from rulegen.solver.equivalence import ProgramPair
from rulegen.solver.search import Constraint, StepBudget, Undecided, Within, opposite
from rulegen.text import did_you_mean

# A person is waiting. If this much work does not show a question to be needless, it is asked.
_STEPS = 300_000


@dataclass(frozen=True)
class Question(Result):
    name: str
    type: Type
    text: str
    choices: tuple[Value, ...]
    why: tuple[str, ...]  # the rules being tried, from the answer's down to the one that needs this input

    def __str__(self) -> str:
        return self.text


class Consultation:
    """Call `question()` and `answer()` in turn until there is no question, then `explanation()`."""

    def __init__(
        self, program: Program, decision: str | None = None, given: Mapping[str, Any] | None = None
    ) -> None:
        self._inputs, self.program = program.inputs, program.only(decision)
        self.known: Values = {}
        for name, cell in () if given is None else given.items():
            self.answer(name, cell)

    def answer(self, name: str, cell: object) -> None:
        """Set an input, typed or as text. None says that it is unknown, and so missing."""
        if name not in self._inputs:
            raise TableError(f"There is no input {name!r}.{did_you_mean(name, self._inputs)}")
        value = read_cell(self._inputs[name], cell)
        if name in self.program.inputs:
            self.known[name] = value

    def question(self) -> Question | None:
        """The next question, or None once no further answer could change the label."""
        answer, tried = self.program.decision(), set(self.known)
        for name, why in _BackwardChaining(self.program, self.known).inputs(answer):
            if name not in tried and self._matters({name}, answer.name):
                declared = self.program.inputs[name]
                return Question(name, declared.type, declared.question or f"{name}?", declared.known, why)
            tried.add(name)
        return None

    def explanation(self) -> Explanation:
        if (question := self.question()) is not None:
            raise RulegenError(f"The answer still hangs on {question.name!r}.")
        encoding = Encoding(self.program, self.known)
        encoding.assume(self.known)
        case, unasked = encoding.case(self.known), self.program.inputs.keys() - self.known.keys()
        left_open = [name for name in self.program.inputs if name in unasked]
        for each in self.program.statements[:-1]:
            if (isinstance(each, Decision) and self._matters(unasked, each.name)) or (
                isinstance(each, Let) and _may_vary(encoding, case, each, left_open)
            ):
                left_open.append(each.name)
        return explain_case(case, left_open)

    def _matters(self, names: set[str], decision: str) -> bool:
        """Whether two rows that fit the answers so far, and differ only in these inputs, may disagree."""
        program = self.program.only(decision)
        try:
            return (
                ProgramPair(program, program, StepBudget(_STEPS), names, self.known).disagreement()
                is not None
            )
        except Undecided:
            return True


class _BackwardChaining:
    """Walks from a decision to the inputs, through the rules and tests that the known values leave open."""

    def __init__(self, program: Program, known: Values) -> None:
        self.program, self.encoding = program, Encoding(program, known)
        self.encoding.assume(known)
        self.visited: set[str] = set(known)

    def inputs(self, decision: Decision, why: tuple[str, ...] = ()) -> Iterator[tuple[str, tuple[str, ...]]]:
        for at in ranking(self.program, decision)[:-1]:
            rule = decision.rules[at]
            if _can(self.encoding, self.encoding.holding(decision)[at]):
                name = branch_text(decision.branch_names[at])
                trying = f"To decide {name_text(decision.name)}, {name} is being tried: {rule_text(rule)}"
                for each in self._open_names(rule.normal):
                    yield from self._behind(each, (*why, trying))

    def _behind(self, name: str, why: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...]]]:
        if name in self.visited:
            return
        self.visited.add(name)
        if name in self.program.decisions:
            yield from self.inputs(self.program.decisions[name], why)
        elif name in self.program.lets:
            formula = self.program.lets[name].formula
            for leaf in references(formula):
                yield from self._behind(
                    leaf.name, (*why, f"That needs {name_text(name)} = {formula_text(formula)}")
                )
        else:
            yield name, why

    def _open_names(self, condition: Normal) -> Iterator[str]:
        if not isinstance(condition, And | Or):
            yield names_in(condition)[0]
            return
        for part in condition.parts:
            if _can(self.encoding, self.encoding.may(part)) and _can(
                self.encoding, opposite(self.encoding.may(part, must=True))
            ):
                yield from self._open_names(part)


def _may_vary(encoding: Encoding, case: Case, let: Let, left_open: list[str]) -> bool:
    """Whether a let might have another value, had more been asked."""
    varies = False
    for leaf in references(let.formula):
        if isinstance(leaf, Reference):
            if leaf.name not in left_open and case.values[leaf.name] is None:
                return False
            varies |= leaf.name in left_open
        elif encoding.program.decisions[leaf.name].policy is Policy.FIRST:
            varies |= _can(encoding, Within(leaf.name, ~(1 << case.verdicts[leaf.name].branch)))
        else:
            varies |= not encoding.program.sources[leaf.name].isdisjoint(left_open)
    return varies


def _can(encoding: Encoding, goal: Constraint) -> bool:
    try:
        return encoding.possible([goal])
    except Undecided:
        return True
