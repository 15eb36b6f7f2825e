"""Encode a program as constraints. Every real row satisfies them and, for crisp lists, nothing else does."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

from rulegen.interpreter.inputs import Values
from rulegen.interpreter.row import Case, Verdict
from rulegen.model import (
    And,
    Chance,
    Decision,
    IsTerm,
    Label,
    Let,
    Normal,
    Or,
    Policy,
    Program,
    Test,
    Value,
    is_missing,
    names_in,
    references,
    values_in,
)
from rulegen.model.rewriting import with_tests
from rulegen.solver.domains import BLANK, Domain, union
from rulegen.solver.search import (
    NO_HINTS,
    Box,
    Constraint,
    SearchHints,
    StepBudget,
    Within,
    either,
    joined,
    opposite,
    search,
)

# The most that one question may take, and all the questions of one command. Two million take about a second.
QUESTION_STEPS = 500_000
COMMAND_STEPS = 10_000_000


class Encoding:
    """The names are the inputs, the lets, and the decisions, whose regions are their branches.

    `marks` are values to give a region of their own, such as those of a row that is being changed.
    """

    def __init__(
        self, program: Program, marks: Values | None = None, budget: StepBudget | None = None
    ) -> None:
        self.program, self.budget = program, budget or StepBudget(COMMAND_STEPS)
        self.domains = _domains(program, marks or {})
        self.everything: Box = {name: domain.every for name, domain in self.domains.items()} | {
            name: (1 << len(decision.branches)) - 1 for name, decision in program.decisions.items()
        }
        self.start = dict(self.everything)  # what is left of it after `assume`
        self._branches: dict[tuple[str, bool], list[Constraint]] = {}

    def may(self, condition: Normal, must: bool = False) -> Constraint:
        """Where a condition's degree may be above 0 or, if `must`, is 1. If it is crisp, both agree."""
        if isinstance(condition, And | Or):
            return joined((self.may(part, must) for part in condition.parts), isinstance(condition, Or))
        name = names_in(condition)[0]
        if name in self.program.decisions:
            return self.gives(name, lambda label: Case(Program(()), {name: label}).degree(condition) > 0)
        if not isinstance(condition, IsTerm):
            return Within(name, self.domains[name].passing(condition))
        regions = self.domains[name].touching(
            self.program.terms[name, condition.term], must != condition.negated
        )
        return Within(name, ~regions & ~BLANK if condition.negated else regions)

    def gives(self, name: str, wanted: Callable[[Label], bool]) -> Within:
        decision = self.program.decisions[name]
        labels = set(filter(wanted, decision.labels))
        return Within(
            name, union(1 << at for at, rule in enumerate(decision.branches) if rule.label in labels)
        )

    def holding(self, decision: Decision) -> list[Constraint]:
        """For each branch, where it may hold."""
        if (decision.name, True) not in self._branches:
            self._branches[decision.name, True] = [self.may(rule.normal) for rule in decision.branches]
        return self._branches[decision.name, True]

    def failing(self, decision: Decision) -> list[Constraint]:
        """For each branch, where it may fall short of holding fully."""
        if (decision.name, False) not in self._branches:
            full = (self.may(rule.normal, must=True) for rule in decision.branches)
            self._branches[decision.name, False] = list(
                map(opposite, self.holding(decision) if is_crisp(decision) else full)
            )
        return self._branches[decision.name, False]

    def reaching(self, decision: Decision, at: int) -> list[Constraint]:
        """What a row must meet for a branch to decide it."""
        order, failing = ranking(self.program, decision), self.failing(decision)
        ranked = at == len(decision.rules) or is_ranked(self.program, decision)
        above = order[: order.index(at)] if ranked else []
        return [self.holding(decision)[at], *(failing[other] for other in above)]

    def definition(self, decision: Decision) -> Iterator[Constraint]:
        """What ties a decision's region to the rest."""
        name, later = decision.name, self.everything[decision.name]
        ranked, otherwise = is_ranked(self.program, decision), 1 << len(decision.rules)
        for at in ranking(self.program, decision)[:-1]:
            later ^= 1 << at
            yield either(self.holding(decision)[at], Within(name, ~(1 << at)))
            yield either(self.failing(decision)[at], Within(name, ~(later if ranked else otherwise)))

    def boxes(
        self, goals: list[Constraint], hints: SearchHints = NO_HINTS, steps: int = QUESTION_STEPS
    ) -> Iterator[Box]:
        """Boxes that meet the constraints, and the definitions of all but the program's answers."""
        allowed = min(steps, self.budget.steps)
        budget = StepBudget(allowed)
        try:
            # Constraints that clash by themselves are found out sooner without the definitions.
            if not self._chain or next(search(self.start, goals, budget), None) is not None:
                yield from search(self.start, goals + self._chain, budget, hints)
        finally:
            self.budget.steps -= allowed - budget.steps

    def possible(self, goals: list[Constraint]) -> bool:
        """False is a proof. So is True, if the encoding `is_exact`."""
        return next(self.boxes(goals), None) is not None

    def case(self, row: Values) -> Case:
        """Run the interpreter on a row, at a cost. Inputs that it leaves out are missing."""
        self.budget.spend(self._size)
        return Case(self.program, dict.fromkeys(self.program.inputs) | row)

    def assume(self, known: Values) -> None:
        """Pin down these inputs, whose values must be among the marks, and all that they alone settle."""
        case = self.case(known)
        unsettled = {name for name, inputs in self.program.sources.items() if not inputs <= known.keys()}
        self.start |= {
            name: self.domains[name].region(case.values[name]) for name in self.domains.keys() - unsettled
        }
        case.values |= dict.fromkeys(unsettled)
        for name, decision in self.program.decisions.items():
            label = case.verdicts[name].label
            if decision.policy is not Policy.FIRST and _wins_at_worst(case, decision, label, unsettled):
                self.start[name] = self.gives(name, label.__eq__).regions

    def can_meet(self, goals: list[Constraint], hints: SearchHints = NO_HINTS) -> bool:
        """A quick look that leaves out the definitions. False is a proof."""
        return next(search(self.start, goals, self.budget, hints), None) is not None

    @cached_property
    def has_arithmetic(self) -> bool:
        """Whether there is a term, or a let that is more than a figure from a rule's counts."""
        return bool(self.program.terms or self.program.lets.keys() - self._followers.keys())

    @cached_property
    def votes(self) -> list[Constraint]:
        """Constraints that always hold, but make each box settle every rule of a vote, and so its outcome."""
        voting = (each for each in self.program.decisions.values() if each.policy is Policy.VOTE)
        return [either(opposite(goal), goal) for each in voting for goal in self.holding(each)]

    @property
    def is_exact(self) -> bool:
        return not self.has_arithmetic and not self.votes

    @cached_property
    def _size(self) -> int:
        """What a run of the interpreter costs, in steps."""
        decisions = self.program.decisions.values()
        rules = sum(len(each.rules) * (1 if each.policy is Policy.FIRST else 6) for each in decisions)
        return 2 * rules + len(self.everything) + 5

    @cached_property
    def _followers(self) -> dict[str, str | None]:
        """The lets whose value follows from the branch of one `by first` decision, or from nothing."""
        found: dict[str, str | None] = {}
        for name, let in self.program.lets.items():
            leaders = {
                leaf.name if isinstance(leaf, Chance) else found.get(leaf.name, leaf.name)
                for leaf in references(let.formula)
            } - {None}
            decisions = [self.program.decisions.get(leader or "") for leader in leaders]
            if len(leaders) < 2 and all(each and each.policy is Policy.FIRST for each in decisions):
                found[name] = next(iter(leaders), None)
        return found

    @cached_property
    def _chain(self) -> list[Constraint]:
        earlier = (each for name, each in self.program.decisions.items() if name not in self.program.answers)
        return [
            *(goal for let in self.program.lets.values() for goal in self._let_definition(let)),
            *(goal for decision in earlier for goal in self.definition(decision)),
        ]

    def _let_definition(self, let: Let) -> Iterator[Constraint]:
        if let.name not in self._followers:
            for leaf in references(let.formula):
                if not isinstance(leaf, Chance):
                    yield either(Within(leaf.name, ~BLANK), Within(let.name, BLANK))
            return
        case, leader = self.case({}), self._followers[let.name]
        if leader is None:
            yield Within(let.name, self.domains[let.name].region(case.values[let.name]))
            return
        for at, rule in enumerate(self.program.decisions[leader].branches):
            case.verdicts[leader] = Verdict(rule.label, at)
            region = self.domains[let.name].region(recomputed(case)[let.name])
            yield either(Within(let.name, region), Within(leader, ~(1 << at)))


def recomputed(case: Case) -> Values:
    """A case's values after working out its lets again. Its verdicts stay as they are."""
    for name, let in case.program.lets.items():
        case.values[name] = case.compute(let.formula)
    return case.values


def is_crisp(decision: Decision) -> bool:
    return not any(isinstance(test, IsTerm) for test in decision.tests)


def is_list(decision: Decision) -> bool:
    """Whether the first rule of its `ranking` that holds decides."""
    return decision.policy is not Policy.VOTE and is_crisp(decision)


def ranking(program: Program, decision: Decision) -> list[int]:
    """The branches, so that of two that hold fully the earlier one decides. `else` is last."""

    def rank() -> list[int]:
        order = list(range(len(decision.rules)))
        if decision.policy is Policy.STRONGEST:
            by_label = (at for own in decision.rules_by_label for at in own)
            order = sorted(by_label, key=lambda at: -decision.rules[at].weight)
        return [*order, len(decision.rules)]

    return program.remember(("ranking", decision.name), rank)


def is_ranked(program: Program, decision: Decision) -> bool:
    """Votes add up, and two type-2 rules may each supply one bound, so there no rule shuts out another."""
    return decision.policy is not Policy.VOTE and not program.is_interval(decision)


def _wins_at_worst(case: Case, decision: Decision, label: Label, unsettled: set[str]) -> bool:
    """Whether a label wins even if each test on an unsettled name (set to missing) goes against it."""

    def assuming(passes: bool) -> Callable[[Test], Normal]:
        return lambda test: (
            is_missing(names_in(test)[0], negated=not passes) if names_in(test)[0] in unsettled else test
        )

    rules = (replace(r, condition=with_tests(r.normal, assuming(r.label != label))) for r in decision.rules)
    return case.decide(replace(decision, rules=tuple(rules))).label == label


def _domains(program: Program, marks: Values) -> dict[str, Domain]:
    literals: dict[str, list[Value]] = defaultdict(list)
    for test in (test for decision in program.decisions.values() for test in decision.tests):
        literals[names_in(test)[0]] += values_in(test)
    for name, value in marks.items():
        literals[name] += [] if value is None else [value]
    terms = defaultdict(list)
    for term in program.terms.values():
        terms[term.name].append(term)
    known = {name: each.known for name, each in program.inputs.items()} | dict.fromkeys(program.lets, ())
    return {name: Domain(program.types[name], literals[name], known[name], terms[name]) for name in known}
