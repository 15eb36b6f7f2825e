"""A consultation by backward chaining, which asks only for inputs that can still change the answer."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from rulegen.errors import RulegenError, TableError
from rulegen.explain.backward_chaining import BackwardChaining
from rulegen.explain.explanation import Explanation
from rulegen.explain.open_names import open_names
from rulegen.explain.single_row import explain_case
from rulegen.garbage import collection_paused
from rulegen.interpreter.inputs import Values, cell_readers
from rulegen.interpreter.row import Case
from rulegen.model import Program, Type, Value
from rulegen.results import Result
from rulegen.solver.domains import bits_of
from rulegen.solver.equivalence import ProgramPair
from rulegen.solver.search import StepBudget, Undecided
from rulegen.solver.witnesses import typed_row
from rulegen.text import did_you_mean

# A person is waiting. If this much work does not show an input to be needless, it is asked for.
_INPUT_STEPS, _QUESTION_STEPS = 400_000, 4_000_000
_LARGE_NUMBER = 1e9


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
    def _chaining(self) -> BackwardChaining:
        return BackwardChaining(self.program)

    @cached_property
    def _trial_rows(self) -> list[Values]:
        """One of blanks and one of plain values. That which last showed an input to matter is kept first."""
        encoding = self._chaining.encoding
        domains = {name: encoding.domains[name] for name in self.program.inputs}
        plain = {name: domain.value(domain.every) for name, domain in domains.items()}
        return [dict.fromkeys(domains), typed_row(encoding.table, plain)]

    def _extremes(self, name: str) -> list[Values]:
        """Settings of an input: a value in its last ordinary region, one in its first, and the blank."""
        encoding = self._chaining.encoding
        domain = encoding.domains[name]
        regions = [1 << place for place in bits_of(domain.ordinary)]
        large = _LARGE_NUMBER if self.program.inputs[name].type is Type.NUMBER else None
        points = [domain.value(regions[-1], large), domain.value(regions[0])] if regions else []
        return [typed_row(encoding.table, {name: point}) for point in dict.fromkeys([*points, None])]

    def _changes_answer(self, name: str) -> bool:
        """A quick trial that often spares a search: the input's extremes, the rest blank or plain."""
        answer, trials, extremes = self.program.decision().name, self._trial_rows, self._extremes(name)
        for at, rest in enumerate(trials):
            answers = (Case(self.program, rest | self.known | each).values[answer] for each in extremes)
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
