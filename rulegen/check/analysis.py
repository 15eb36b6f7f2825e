"""The solver's encoding and the effects of blanks, which the analyses of a file's decisions share."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from rulegen.interpreter.inputs import Values
from rulegen.interpreter.row import Case
from rulegen.model import (
    Call,
    Compare,
    Decision,
    Formula,
    Function,
    IsMissing,
    Let,
    Literal,
    Normal,
    Policy,
    Program,
    Reference,
    children,
)
from rulegen.model.rewriting import operands
from rulegen.solver.encoding import Encoding
from rulegen.solver.lowering import ProgramVariables
from rulegen.solver.queries import Solver
from rulegen.solver.search import Constraint, StepBudget
from rulegen.solver.variables import VariableTable
from rulegen.solver.witnesses import Confirm, interpreted

# A note on a decision that is further down a chain than this has no sample row, which takes the whole chain.
_DEEPEST_SAMPLE = 30


class ProgramAnalysis:
    """`chanced` names the decisions whose probabilities the whole file reads."""

    def __init__(self, program: Program, chanced: Collection[str]) -> None:
        self.program, self.chanced, table = program, chanced, VariableTable()
        self.lowered = ProgramVariables(table, program)
        self.places = {name: at for at, name in enumerate(program.inputs)}
        self.subjects: dict[str, str] = {}
        self.label_subjects: dict[str, str] = {}
        for name, each in self.lowered.decisions.items():
            inputs = (x for read in each.decision.reads for x in self._blanking.get(read, ()))
            # The note on blanks asks about each side of a comparison, though the test itself may fold away.
            compared = (
                x for x in each.decision.tests if isinstance(x, Compare) and not isinstance(x.other, Literal)
            )
            blanks = [self.lowered.condition(IsMissing(side)) for test in compared for side in operands(test)]
            conditions = [*each.upper, *(each.lower if not each.is_crisp else ()), *blanks]
            self.subjects[name] = table.subject(conditions, *sorted(inputs))
            if each.decision.policy is Policy.POINTS:
                self.label_subjects[name] = table.subject([each.gives([label]) for label in each.labels])
        self.solver = Solver(Encoding(table))

    def may(self, condition: Normal, must: bool = False) -> Constraint:
        return self.solver.encoding.may(self.lowered.condition(condition, upper=not must), must)

    def confirmation(self, decision: Decision, shows: Callable[[Case], bool], budget: StepBudget) -> Confirm:
        def confirm(row: Values) -> bool:
            budget.spend(len(self.program.statements))
            return shows(interpreted(self.program.only(decision.name), row, budget))

        return confirm

    def is_shallow(self, decision: Decision) -> bool:
        return self._depths[decision.name] <= _DEEPEST_SAMPLE

    def blank_groups(self, decision: Decision) -> Iterator[tuple[list[str], tuple[str, ...]]]:
        """Inputs, with the names that a decision reads and that are blank whenever one of those inputs is.

        Inputs come together if a blank in any has just the same effect, so that one query serves for all.
        """
        blanked, groups = defaultdict[str, list[str]](list), defaultdict[object, list[str]](list)
        for name in decision.reads:
            for each in self._blanking.get(name, ()):
                blanked[each].append(name)
        derived = [name for name in decision.reads if name not in self.program.inputs]
        for name in sorted(blanked, key=self.places.__getitem__):
            has_other_effects = any(
                name in self.program.sources[x] and name not in self._blanking.get(x, ()) for x in derived
            )
            groups[name if has_other_effects else tuple(blanked[name])].append(name)
        return ((inputs, tuple(blanked[inputs[0]])) for inputs in groups.values())

    @cached_property
    def _blanking(self) -> dict[str, frozenset[str]]:
        """For each input and let, the inputs whose blank makes it blank."""
        found = {name: frozenset([name]) for name in self.program.inputs}

        def blanking(formula: Formula) -> frozenset[str]:
            if isinstance(formula, Reference):
                return found.get(formula.name, frozenset())
            parts = [blanking(each) for each in children(formula) if isinstance(each, Formula)]
            first, *others = parts or [frozenset()]
            is_coalesce = isinstance(formula, Call) and formula.function is Function.COALESCE
            return first.intersection(*others) if is_coalesce else first.union(*others)

        for name, let in self.program.lets.items():
            found[name] = blanking(let.formula)
        return found

    @cached_property
    def _depths(self) -> dict[str, int]:
        """How many decisions deep each let and decision is."""
        depths: dict[str, int] = {}
        for each in self.program.statements:
            if isinstance(each, Let | Decision):
                below = max((depths.get(name, 0) for name in each.reads), default=0)
                depths[each.name] = below + isinstance(each, Decision)
        return depths
