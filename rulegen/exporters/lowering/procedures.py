"""Group the lowered variables into functions, for Python and JavaScript.

One function reads the inputs, works out the lets and calls a function for each decision. Its variables are
the shared ones, and the others take those that they need as parameters.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from rulegen.exporters.lowering.nodes import Scalar, Variable, needed
from rulegen.exporters.lowering.program import LoweredProgram
from rulegen.model import Decision, Label, Program
from rulegen.model.counts import branch_probabilities

# With more labels than this, a table of probabilities lists only those that a rule saw.
LISTED_LABELS = 20


class Procedure(NamedTuple):
    parameters: list[Variable]
    steps: list[Variable]


def named_steps(
    steps: Iterable[Variable], answer: Variable, names: dict[Variable, str], fresh: Callable[..., str]
) -> Iterator[tuple[str, Scalar, str]]:
    """Each step's name, value and note. `names` gains those of the steps, and has the answer's already."""
    for step in steps:
        assert step.value is not None
        if step is not answer:
            names[step] = fresh(*step.words)
        yield names[step], step.value, step.note


class Procedures:
    """`used` are the shared variables that something reads. Reasons are given for those `with_reasons`."""

    def __init__(self, program: Program, with_reasons: Iterable[Decision] = ()) -> None:
        self.program, self.lowered = program, LoweredProgram(program)
        variables = self.lowered.variables
        chances = (each for name in program.chanced for each in self.chances(name).values())
        self.shared = dict.fromkeys(sorted([*variables.values(), *chances], key=lambda each: each.position))
        self.lets = {name: value for name in program.lets if (value := variables[name].value)}
        self.deciding = {name: self._deciding(name) for name in program.decisions}
        self._supporting = {each.name: self._supports(each) for each in with_reasons}
        callees = [*self.deciding.values(), *(each for each, _ in self._supporting.values())]
        self.used = set(needed(self.lets.values(), self.shared)).union(*(each.parameters for each in callees))

    def chances(self, name: str) -> dict[Label, Variable]:
        """The probabilities of a decision, if a later statement reads any."""
        return self.lowered.probabilities(name) if name in self.program.chanced else {}

    def supporting(self, name: str) -> tuple[Procedure, dict[str, Scalar]]:
        """Each rule's support, by its name. The decision's contributions are taken as known."""
        return self._supporting[name]

    def probability_steps(self, name: str) -> tuple[dict[Variable, Label], list[Variable], list[Scalar]]:
        """The labels' scores, the steps from those to the probabilities, and the probabilities."""
        lowered = self.lowered.decisions[name]
        chances = [each.value for each in self.lowered.probabilities(name).values() if each.value]
        pairs = zip(lowered.scores, lowered.decision.labels, strict=True)
        scores = {score: label for score, label in pairs if isinstance(score, Variable)}
        return scores, [each for each in needed(chances, scores) if each not in scores], chances

    def probability_table(self, name: str) -> Iterator[tuple[str, dict[Label, float], float | None]]:
        """For each branch of a list: its name, probabilities by label, and that of any label left out."""
        decision = self.program.decisions[name]
        for branch, row in zip(decision.branch_names, branch_probabilities(self.program, name), strict=True):
            least = min(row) if len(row) > LISTED_LABELS else None
            pairs = zip(decision.labels, row, strict=True)
            yield branch, {label: each for label, each in pairs if each != least}, least

    def _deciding(self, name: str) -> Procedure:
        """Under an ordered policy, the answer and the rule need no steps, as each branch returns them."""
        lowered = self.lowered.decisions[name]
        value, rule = lowered.value, lowered.rule
        assert value.value is not None
        found = self._procedure([value.value, rule, *lowered.scores, *lowered.contributions])
        found.steps.remove(rule)
        found.steps.extend(() if lowered.decision.policy.is_ordered else (value, rule))
        return found

    def _supports(self, decision: Decision) -> tuple[Procedure, dict[str, Scalar]]:
        found = {decision.branch_names[each.at]: each.value for each in self.lowered.supports(decision.name)}
        contributions = set(self.lowered.decisions[decision.name].contributions)
        return self._procedure(found.values(), contributions), found

    def _procedure(self, roots: Iterable[Scalar], known: Collection[Variable] = ()) -> Procedure:
        given = {*self.shared, *known} if known else self.shared
        read = needed(roots, given)
        return Procedure([x for x in read if x in self.shared], [x for x in read if x not in given])
