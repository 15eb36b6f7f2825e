"""The meaning of the language, one row at a time. Every other evaluator is tested against this one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, TypeVar, assert_never, cast

from rulegen.interpreter.cells import spelling_key
from rulegen.interpreter.inputs import Values
from rulegen.interpreter.operations import FUNCTIONS, arithmetic, has_text
from rulegen.model import (
    COMPARISONS,
    SUM_BLOCK,
    And,
    Arithmetic,
    Call,
    Chance,
    Compare,
    Decision,
    Formula,
    Function,
    HasText,
    IsMissing,
    IsTerm,
    Label,
    Let,
    Literal,
    Member,
    Negate,
    Normal,
    Or,
    Policy,
    ProbabilitySource,
    Program,
    Reference,
    Rule,
    Term,
)
from rulegen.model.counts import branch_probabilities
from rulegen.model.formulas import expanded
from rulegen.model.outputs import no_probabilities

Number = TypeVar("Number", bound=Any)


@dataclass(frozen=True)
class Verdict:
    """A decision's answer, and the rule that is reported for it."""

    value: Label | float | None
    branch: int  # an index into the decision's branches
    bounds: tuple[tuple[float, float], ...] = ()  # each label's lower and upper score, or its points twice
    contributions: tuple[float | None, ...] = ()  # what each rule adds, if the policy is additive

    @property
    def label(self) -> Label:
        if not isinstance(self.value, Label):
            raise TypeError("A numeric decision has no label.")
        return self.value

    @property
    def scores(self) -> list[float]:
        return [(lower + upper) / 2 for lower, upper in self.bounds]


class Case:
    """One row taken through a program: `values` of all its names, and the `verdicts` of its decisions."""

    def __init__(self, program: Program, inputs: Values) -> None:
        self.program, self.values = program, dict(inputs)
        self.verdicts: dict[str, Verdict] = {}
        for statement in program.statements:
            if isinstance(statement, Let):
                self.values[statement.name] = self.number_or_value(statement.formula)
            elif isinstance(statement, Decision):
                self.verdicts[statement.name] = self.decide(statement)
                self.values[statement.name] = self.verdicts[statement.name].value

    def compute(self, formula: Formula) -> Any:
        """A formula's value, or None if it is missing."""
        match formula:
            case Reference(name):
                return self.values[name]
            case Literal(value):
                return value
            case Arithmetic(op, left, right):
                a, b = self.compute(left), self.compute(right)
                return None if a is None or b is None else arithmetic(op, a, b)
            case Chance(name, label):
                return self.probabilities(name)[self.program.decisions[name].labels.index(label)]
            case Negate() | Call(Function.ROUND, (_, _)):
                return self.compute(expanded(formula))
            case Call(function, arguments):
                present = [each for each in map(self.number_or_value, arguments) if each is not None]
                is_missing = not present if function is Function.COALESCE else len(present) < len(arguments)
                return None if is_missing else FUNCTIONS[function](*present)
            case _:
                assert_never(formula)

    def number_or_value(self, formula: Formula) -> Any:
        """As `compute`, with an integer label as a number."""
        value = self.compute(formula)
        return float(value) if type(value) is int else value

    def degree(self, condition: Normal, upper: bool = False) -> float:
        if isinstance(condition, And | Or):
            join = min if isinstance(condition, And) else max
            return join((self.degree(part, upper) for part in condition.parts), default=1.0)
        value = self.compute(condition.subject)
        if value is None:
            return float(isinstance(condition, IsMissing) and not condition.negated)
        match condition:
            case Compare(subject, op, other):
                if (bound := self.compute(other)) is None:
                    return 0.0
                is_text = isinstance(value, str) and not isinstance(other, Literal)
                if is_text and not self.program.is_exact(subject, other):
                    value, bound = spelling_key(value), spelling_key(bound)
                return float(COMPARISONS[op](value, bound))
            case Member(_, values, negated):
                return float((value in values) != negated)
            case IsMissing(_, negated):
                return float(negated)
            case HasText(subject, match, text, negated):
                return float(has_text(value, match, text, self.program.is_exact(subject)) != negated)
            case IsTerm(subject, term, negated):
                degree = membership(self.program.terms[subject.name, term], value, upper != negated)
                return 1 - degree if negated else degree
            case _:
                assert_never(condition)

    def decide(self, decision: Decision) -> Verdict:
        match decision.policy:
            case Policy.FIRST:
                first = self._first(decision)
                return Verdict(decision.branches[first].label, first)
            case Policy.FORMULA:
                first = self._first(decision)
                return Verdict(self.number_or_value(decision.branches[first].formula), first)
            case Policy.STRONGEST:
                return self._best_score(decision, max)
            case Policy.VOTE:
                return self._best_score(decision, add_in_blocks)
            case Policy.SUM:
                return self._sum(decision)
            case Policy.POINTS:
                return self._most_points(decision)
            case _:
                assert_never(decision.policy)

    def probabilities(self, name: str) -> list[float]:
        decision, verdict = self.program.decisions[name], self.verdicts[name]
        match decision.policy.probabilities:
            case ProbabilitySource.COUNTS:
                return branch_probabilities(self.program, name)[verdict.branch]
            case ProbabilitySource.SHARES:
                weights = verdict.scores
                if not any(weights):
                    return [float(label == verdict.label) for label in decision.labels]
            case ProbabilitySource.ODDS:
                assert decision.scale is not None
                best, doubling = max(verdict.scores), decision.scale.doubling
                weights = [2.0 ** ((total - best) / doubling) for total in verdict.scores]
            case ProbabilitySource.NONE:
                raise no_probabilities(decision)
            case _:
                assert_never(decision.policy.probabilities)
        whole = add_in_blocks(weights)
        return [weight / whole for weight in weights]

    def _first(self, decision: Decision) -> int:
        return next(at for at, rule in enumerate(decision.branches) if self.degree(rule.normal))

    def _best_score(self, decision: Decision, join: Any) -> Verdict:
        lower = [self.degree(rule.normal) * rule.weight for rule in decision.rules]
        upper = [self.degree(rule.normal, upper=True) * rule.weight for rule in decision.rules]
        bounds = tuple(
            (join([lower[at] for at in own] or [0.0]), join([upper[at] for at in own] or [0.0]))
            for own in decision.rules_by_label
        )
        scores = [(low + high) / 2 for low, high in bounds]
        if max(scores) == 0:
            return Verdict(decision.default.label, len(decision.rules), bounds)
        winner = scores.index(max(scores))
        strongest = max(decision.rules_by_label[winner], key=lambda at: lower[at] + upper[at])
        return Verdict(decision.labels[winner], strongest, bounds)

    def _sum(self, decision: Decision) -> Verdict:
        parts = [self._contribution(rule, self.compute(rule.formula)) for rule in decision.rules]
        terms = [self.number_or_value(decision.default.formula), *parts]
        total = add_in_blocks([math.nan if term is None else term for term in terms])
        largest = _largest({at: abs(part) for at, part in enumerate(parts) if part}, decision)
        return Verdict(total if math.isfinite(total) else None, largest, (), tuple(parts))

    def _most_points(self, decision: Decision) -> Verdict:
        parts = cast(list[float], [self._contribution(rule, rule.points) for rule in decision.rules])
        totals = [
            add_in_blocks([start, *(parts[at] for at in own)])
            for start, own in zip(decision.starts, decision.rules_by_label, strict=True)
        ]
        if (scored := decision.scored_label) is None:
            winner = totals.index(max(totals))
            support = {at: parts[at] for at in decision.rules_by_label[winner]}
        else:
            place, (op, bound) = decision.labels.index(scored), decision.winning_total
            wins = COMPARISONS[op](totals[place], bound)
            winner = place if wins else 1 - place
            support = {at: part if wins else -part for at, part in enumerate(parts)}
        bounds = tuple((total, total) for total in totals)
        return Verdict(decision.labels[winner], _largest(support, decision), bounds, tuple(parts))

    def _contribution(self, rule: Rule, amount: float | None) -> float | None:
        """A rule that does not hold adds nothing, even if its amount is missing."""
        degree = (self.degree(rule.normal) + self.degree(rule.normal, upper=True)) / 2
        return 0.0 if not degree else None if amount is None else amount * degree


def _largest(amounts: dict[int, float], decision: Decision) -> int:
    """The earliest rule with the largest amount above 0, or else `start`."""
    positive = (at for at, amount in amounts.items() if amount > 0)
    return max(positive, key=amounts.__getitem__, default=len(decision.rules))


def membership(term: Term, x: float, upper: bool = False) -> float:
    readings = ((ramp.rises, *ramp.reading(upper)) for ramp in term.ramps)
    return max(0.0, min(1.0, *((x - a if rises else b - x) / (b - a) for rises, a, b in readings)))


def add_in_blocks(numbers: Sequence[Number]) -> Number:
    """Add left to right in blocks, then the blocks. The built-in sum() rounds otherwise since Python 3.12."""
    return reduce(
        add, (reduce(add, numbers[at : at + SUM_BLOCK]) for at in range(0, len(numbers), SUM_BLOCK))
    )
