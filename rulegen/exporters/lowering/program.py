"""Lower a whole program, and give the probabilities and the output columns of its decisions."""

from collections.abc import Iterator
from typing import assert_never

from rulegen.exporters.lowering.formulas import FormulaLowering, named
from rulegen.exporters.lowering.nodes import (
    ONE,
    ZERO,
    Constant,
    Operator,
    OrderCheck,
    Scalar,
    Variable,
    When,
    conditional,
    constant,
    extreme,
    operation,
)
from rulegen.exporters.lowering.policies import LoweredDecision, PolicyLowering, total_of
from rulegen.exporters.lowering.reasons import Support, ranked_reasons, supports
from rulegen.model import Decision, Function, Label, Let, ProbabilitySource, Program, Type
from rulegen.model.counts import branch_probabilities
from rulegen.model.outputs import Output, OutputKind, no_probabilities

# Odds beyond 2 to this power are held at it. That moves no probability by 1e-90, and no engine overflows.
_MOST_DOUBLINGS = 300.0


class LoweredProgram:
    """`variables` has one for each input, let and decision. `nodes.needed` finds those that are read."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.decisions: dict[str, LoweredDecision] = {}
        self._probabilities: dict[str, dict[Label, Variable]] = {}
        self._formulas = formulas = FormulaLowering(
            program, lambda name, label: self.probabilities(name)[label]
        )
        self.variables = formulas.variables
        for statement in program.statements:
            if isinstance(statement, Let):
                self.variables[statement.name] = named(formulas.value(statement.formula), statement.name)
            elif isinstance(statement, Decision):
                self.decisions[statement.name] = PolicyLowering(formulas, statement).lowered()
                self.variables[statement.name] = self.decisions[statement.name].value

    def probabilities(self, name: str) -> dict[Label, Variable]:
        """Each label's probability. It raises CountsError for a list whose counts are absent or stale."""
        if name not in self._probabilities:
            lowered = self.decisions[name]
            self._probabilities[name] = {
                label: named(value, "chance", label, owner=name)
                for label, value in zip(lowered.decision.labels, self._chances(lowered), strict=True)
            }
        return self._probabilities[name]

    def output(self, output: Output) -> Scalar:
        decision, label = output.decision, output.label
        lowered = self.decisions[decision.name]
        match output.kind:
            case OutputKind.PREDICTION if decision.policy.takes_weights:  # the reported rule has the label
                return lowered.by_rule(constant(rule.label) for rule in decision.branches)
            case OutputKind.PREDICTION:
                return lowered.value
            case OutputKind.RULE:
                return lowered.rule
            case OutputKind.POINTS:
                return lowered.scores[decision.labels.index(label)]
            case OutputKind.PROBABILITY:
                assert label is not None
                return self.probabilities(decision.name)[label]
            case _:
                assert_never(output.kind)

    def holding(self, name: str) -> list[Scalar]:
        """For each rule, 1 where it holds to any degree, and otherwise 0."""
        degrees = (
            self._formulas.degree(rule.normal, upper=True) for rule in self.program.decisions[name].rules
        )
        return [
            conditional([When(OrderCheck(each, ">", ZERO), constant(1))], constant(0)) for each in degrees
        ]

    def reason(self, name: str) -> Scalar:
        """The `because` of the reported rule."""
        lowered = self.decisions[name]
        return lowered.by_rule(Constant(rule.reason or None, Type.TEXT) for rule in lowered.decision.branches)

    def supports(self, name: str) -> list[Support]:
        return supports(self._formulas, self.decisions[name])

    def reasons(self, name: str, count: int) -> list[Scalar]:
        """The text of each of the first reasons, which is missing in a row that has fewer."""
        return ranked_reasons(self.decisions[name], self.supports(name), count) if count else []

    def _chances(self, lowered: LoweredDecision) -> Iterator[Scalar]:
        decision = lowered.decision
        match decision.policy.probabilities:
            case ProbabilitySource.COUNTS:
                table = branch_probabilities(self.program, decision.name)
                shared = {chance: constant(chance) for row in table for chance in row}
                return (lowered.by_rule(map(shared.__getitem__, each)) for each in zip(*table, strict=True))
            case ProbabilitySource.SHARES:
                return _shares(lowered)
            case ProbabilitySource.ODDS:
                return _from_odds(lowered)
            case ProbabilitySource.NONE:
                raise no_probabilities(decision)
            case _:
                assert_never(decision.policy.probabilities)


def _shares(lowered: LoweredDecision) -> Iterator[Scalar]:
    """Where every score is 0, the label of `else` has the whole."""
    decision = lowered.decision
    whole = named(total_of(lowered.scores), "total score", owner=decision.name)
    for label, score in zip(decision.labels, lowered.scores, strict=True):
        share = score if score == ZERO else operation(Operator.DIVIDE, score, whole)
        otherwise = ONE if label == decision.default.label else ZERO
        yield (
            ZERO
            if share == otherwise
            else conditional([When(OrderCheck(whole, ">", ZERO), share)], otherwise)
        )


def _from_odds(lowered: LoweredDecision) -> Iterator[Scalar]:
    decision, totals = lowered.decision, lowered.scores
    assert decision.scale is not None
    doubling = decision.scale.doubling
    widest = sum(abs(points) for rule in decision.branches for _, points in rule.awards)

    def odds(points: Scalar, scale: float) -> Scalar:
        exponent: Scalar = operation(Operator.DIVIDE, points, constant(scale))
        if widest > _MOST_DOUBLINGS * doubling:
            exponent = operation(Function.MAX, exponent, constant(-_MOST_DOUBLINGS))
            exponent = operation(Function.MIN, exponent, constant(_MOST_DOUBLINGS))
        return operation(Operator.POWER_OF_TWO, exponent)

    if (scored := decision.scored_label) is not None:
        for label in decision.labels:
            against = odds(totals[decision.labels.index(scored)], -doubling if label == scored else doubling)
            yield operation(Operator.DIVIDE, ONE, operation(Operator.ADD, ONE, against))
        return
    best = named(extreme(Function.MAX, totals), "top points", owner=decision.name)
    weights = [
        named(odds(operation(Operator.SUBTRACT, total, best), doubling), "odds", label, owner=decision.name)
        for label, total in zip(decision.labels, totals, strict=True)
    ]
    whole = named(total_of(weights), "total odds", owner=decision.name)
    yield from (operation(Operator.DIVIDE, weight, whole) for weight in weights)
