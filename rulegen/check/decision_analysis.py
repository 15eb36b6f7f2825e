"""The state of one decision's analysis: its query, its active rules, and the findings so far."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from rulegen.check.analysis import ProgramAnalysis
from rulegen.check.findings import Finding, Severity
from rulegen.interpreter.inputs import Values
from rulegen.interpreter.row import Case
from rulegen.language.phrases import branch_text
from rulegen.model import Decision
from rulegen.solver.queries import Query
from rulegen.solver.rule_index import RuleIndex
from rulegen.solver.search import Constraint, StepBudget, Undecided
from rulegen.solver.witnesses import find_witness
from rulegen.text import listed


class DecisionAnalysis:
    def __init__(self, whole: ProgramAnalysis, decision: Decision, budget: StepBudget) -> None:
        self.whole, self.program, self.decision, self.budget = whole, whole.program, decision, budget
        self.lowered = whole.lowered.decisions[decision.name]
        self.query = Query(whole.solver, whole.subjects[decision.name], budget)
        self.index = RuleIndex(self.query, self.lowered)
        self.holding, self.default = self.index.holding, len(decision.rules)
        # Each finding assumes that the rules already reported are gone, so all can be acted on together.
        self.active = self.index.all
        self.found: list[Finding] = []
        self.undecided: dict[str, list[int]] = defaultdict(list)

    @property
    def is_exact(self) -> bool:
        return self.query.is_exact and self.lowered.is_crisp

    @cached_property
    def alike(self) -> list[int]:
        """For each branch, those with the same outcome."""
        return equal_places(
            [rule.label for rule in self.decision.branches] if self.decision.labels else self.lowered.amounts
        )

    def witness(self, goals: list[Constraint], shows: Callable[[Case], bool]) -> Values | None:
        return find_witness(self.query, goals, self.whole.confirmation(self.decision, shows, self.budget))

    @contextmanager
    def asking(self, question: str, at: int) -> Iterator[None]:
        """If the solver gives up within this block, note the question as undecided for a branch."""
        try:
            yield
        except Undecided:
            self.undecided[question].append(at)

    def names(self, rules: Iterable[int]) -> str:
        return listed(branch_text(self.decision.branch_names[at]) for at in sorted(set(rules)))

    def report(
        self,
        severity: Severity,
        kind: str,
        at: int,
        message: str,
        hint: str = "",
        row: Values | None = None,
        inputs: tuple[str, ...] = (),
    ) -> None:
        line, rule = self.decision.branches[at].place.line, self.decision.branch_names[at]
        row = row and {name: row[name] for name in sorted(row, key=self.whole.places.__getitem__)}
        self.found.append(Finding(severity, kind, line, message, hint, row, self.decision.name, rule, inputs))


def equal_places(keys: Sequence[Hashable]) -> list[int]:
    """For each key, the places of all that equal it, a bit each."""
    places = defaultdict[Hashable, int](int)
    for at, key in enumerate(keys):
        places[key] |= 1 << at
    return [places[key] for key in keys]
