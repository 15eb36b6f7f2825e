"""A consultation by backward chaining, which asks only for inputs that can still change the answer."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

from rulegen.errors import RulegenError, TableError
from rulegen.explain.explanation import Explanation
from rulegen.explain.open_names import open_names
from rulegen.explain.single_row import explain_case
from rulegen.garbage import collection_paused
from rulegen.interpreter.inputs import Values, cell_readers
from rulegen.interpreter.numbering import as_number, from_number
from rulegen.interpreter.row import Case
from rulegen.language.phrases import branch_text, rule_text
from rulegen.language.spelling import name_text
from rulegen.language.writer import formula_text
from rulegen.model import And, Literal, Normal, Or, Points, Program, Rule, Type, Value, names_in
from rulegen.results import Result
from rulegen.solver.definitions import Point
from rulegen.solver.domains import bits_of
from rulegen.solver.encoding import Encoding
from rulegen.solver.equivalence import ProgramPair
from rulegen.solver.lowering import ProgramVariables
from rulegen.solver.queries import Solver
from rulegen.solver.search import FALSE, TRUE, Box, Constraint, StepBudget, Undecided, reduced
from rulegen.solver.variables import VariableTable
from rulegen.text import did_you_mean

# A person is waiting. If this much work does not show an input to be needless, it is asked for.
_INPUT_STEPS, _QUESTION_STEPS = 400_000, 4_000_000
_FAR = 1e9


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
        self._readers, self.program = cell_readers(program), program.only(decision)
        self.known: Values = {}
        self._needless: set[str] = set()  # a further answer never makes one of these matter again
        for name, cell in () if given is None else given.items():
            self.answer(name, cell)

    def answer(self, name: str, cell: object) -> None:
        """Set an input, typed or as text. None says that it is unknown, and so missing."""
        if name not in self._readers:
            raise TableError(f"There is no input {name!r}.{did_you_mean(name, self._readers)}")
        value = self._readers[name](cell)
        if name in self.known:
            self._needless.clear()
        if name in self.program.inputs:
            self.known[name] = value

    @collection_paused()
    def question(self) -> Question | None:
        """The next question, or None once no further answer could change the decision's own."""
        unasked, budget = self.program.inputs.keys() - self.known.keys(), StepBudget(_QUESTION_STEPS)
        is_open = cache(lambda: self._matters(unasked, budget))
        for name, why in self._chaining.inputs(self.known) if unasked - self._needless else ():
            if name in self._needless:
                continue
            if self._changes_answer(name) or (
                is_open() and (len(unasked) == 1 or self._matters({name}, budget))
            ):
                declared = self.program.inputs[name]
                return Question(name, declared.type, declared.question or f"{name}?", declared.known, why)
            if not is_open():
                break
            self._needless.add(name)
        self._needless |= unasked
        return None

    def explanation(self) -> Explanation:
        if (question := self.question()) is not None:
            raise RulegenError(f"The answer still hangs on {question.name!r}.")
        case = Case(self.program, dict.fromkeys(self.program.inputs) | self.known)
        return explain_case(case, open_names(case, self.known))

    @cached_property
    def _chaining(self) -> "_BackwardChaining":
        return _BackwardChaining(self.program)

    def _changes_answer(self, name: str) -> bool:
        """A quick trial that often spares a search: the input's extremes, the rest blank or plain."""
        answer = self.program.decision().name
        for at, rest in enumerate(trials := self._chaining.trial_rows):
            rows = (rest | self.known | {name: value} for value in self._chaining.extremes(name))
            answers = (Case(self.program, row).values[answer] for row in rows)
            first = next(answers)
            if any(each != first for each in answers):
                trials.insert(0, trials.pop(at))
                return True
        return False

    def _matters(self, names: set[str], budget: StepBudget) -> bool:
        """Whether two rows that fit the answers so far, and differ only in these inputs, may disagree."""
        with suppress(Undecided), budget.limited_to(_INPUT_STEPS + 400 * len(self.program.statements)):
            return (
                ProgramPair(self.program, self.program, budget, names, self.known).disagreement() is not None
            )
        return True


class _BackwardChaining:
    """Walks from the answer to the inputs, through the rules and tests that the known values leave open."""

    def __init__(self, program: Program) -> None:
        self.program, table = program, VariableTable()
        self.lowered = ProgramVariables(table, program)
        table.subject(
            condition for each in self.lowered.decisions.values() for condition in each.upper + each.lower
        )
        self.encoding = Encoding(table)
        self._rules, self._let_reason = cache(self._rules_of), cache(self._let_reason_of)

    def inputs(self, known: Values) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Each input that may be needed, with the rules and lets that lead to it."""
        start, visited = Solver(self.encoding, known).start, set(known)
        pending, why = [self._needs(self.program.decision().name, start)], list[str]()
        while pending:
            if (step := next(pending[-1], None)) is None:
                pending.pop()
                continue
            name, why[len(pending) - 1 :] = step[0], [step[1]]
            if name not in visited:
                visited.add(name)
                if name in self.program.inputs:
                    yield name, tuple(why)
                else:
                    pending.append(self._needs(name, start))

    @cached_property
    def trial_rows(self) -> list[Values]:
        """One of blanks and one of plain values. That which last showed an input to matter is kept first."""
        domains = {name: self.encoding.domains[name] for name in self.program.inputs}
        return [
            dict.fromkeys(domains),
            {name: self._typed(name, x.value(x.every)) for name, x in domains.items()},
        ]

    def extremes(self, name: str) -> list[Value | None]:
        domain = self.encoding.domains[name]
        places = list(bits_of(domain.ordinary))
        far = _FAR if self.program.inputs[name].type is Type.NUMBER else None
        points = [
            *(domain.value(1 << place, far) for place in places[-1:]),
            *(domain.value(1 << x) for x in places[:1]),
        ]
        return [self._typed(name, point) for point in dict.fromkeys([*points, None])]

    def _typed(self, name: str, point: Point | None) -> Value | None:
        return from_number(self.program.inputs[name].type, point) if isinstance(point, float) else point

    def _needs(self, name: str, start: Box) -> Iterator[tuple[str, str]]:
        """The names that a let or a decision may need, each with the reason."""
        if name in self.program.lets:
            yield from ((each, self._let_reason(name)) for each in self.program.lets[name].reads)
            return
        is_ordered = self.program.decisions[name].policy.is_ordered
        for trying, condition, formula_names in self._rules(name):
            if (rest := reduced(condition.may, start)) is not FALSE:
                yield from ((each, trying) for each in (*condition.open_names(start), *formula_names))
                if rest is TRUE and is_ordered:
                    return

    def _let_reason_of(self, name: str) -> str:
        return f"That needs {name_text(name)} = {formula_text(self.program.lets[name].formula)}"

    def _rules_of(self, name: str) -> list[tuple[str, "_EncodedCondition", tuple[str, ...]]]:
        """In a sum, the rules with the most points go first, since they settle an answer soonest."""
        decision, order = self.program.decisions[name], self.lowered.decisions[name].ranking
        if decision.policy.is_additive:
            order = sorted(order, key=lambda at: -_size(decision.branches[at]))
        found = []
        for at in order:
            rule, words = decision.branches[at], branch_text(decision.branch_names[at])
            text = rule_text(rule, decision.branch_names[-1])
            trying = f"To decide {name_text(name)}, {words} is being tried: {text}"
            found.append(
                (
                    trying,
                    self._encoded(rule.normal),
                    names_in(rule.formula) if decision.policy.gives_number else (),
                )
            )
        return found

    def _encoded(self, condition: Normal) -> "_EncodedCondition":
        may, must = (
            self.encoding.may(self.lowered.condition(condition, not must), must) for must in (False, True)
        )
        if isinstance(condition, And | Or):
            return _EncodedCondition(may, must, (), tuple(map(self._encoded, condition.parts)))
        return _EncodedCondition(may, must, names_in(condition), ())


class _EncodedCondition(NamedTuple):
    may: Constraint
    must: Constraint
    names: tuple[str, ...]  # of a test
    parts: tuple["_EncodedCondition", ...]

    def open_names(self, start: Box) -> Iterator[str]:
        if reduced(self.may, start) is not FALSE and reduced(self.must, start) is not TRUE:
            yield from self.names
            for part in self.parts:
                yield from part.open_names(start)


def _size(rule: Rule) -> float:
    if isinstance(rule.outcome, Points):
        return abs(rule.points)
    return abs(as_number(rule.outcome.value)) if isinstance(rule.outcome, Literal) else math.inf
