"""The meaning of the language, one row at a time. Every other evaluator is tested against this one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, TypeVar, cast

from rulegen.interpreter.inputs import Values
from rulegen.model import (
    COMPARISONS,
    OPERATIONS,
    VOTE_BLOCK,
    And,
    Arithmetic,
    Chance,
    Compare,
    Decision,
    Formula,
    IsMissing,
    IsTerm,
    Label,
    Let,
    Member,
    Negate,
    Normal,
    Or,
    Policy,
    Program,
    Reference,
    Term,
)
from rulegen.model.counts import branch_probabilities

Number = TypeVar("Number", bound=Any)


@dataclass(frozen=True)
class Verdict:
    label: Label
    branch: int  # an index into the decision's branches
    bounds: tuple[tuple[float, float], ...] = ()  # each label's lower and upper score; none under `by first`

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
                self.values[statement.name] = self.compute(statement.formula)
            elif isinstance(statement, Decision):
                self.verdicts[statement.name] = self.decide(statement)
                self.values[statement.name] = self.verdicts[statement.name].label

    def degree(self, condition: Normal, upper: bool = False) -> float:
        if isinstance(condition, And | Or):
            join = min if isinstance(condition, And) else max
            return join((self.degree(part, upper) for part in condition.parts), default=1.0)
        value = self.values[condition.name]
        match condition:
            case IsMissing(_, negated):
                return float((value is None) != negated)
            case _ if value is None:
                return 0.0
            case Compare(_, op, literal):
                return float(COMPARISONS[op](value, literal))
            case Member(_, values, negated):
                return float((value in values) != negated)
            case IsTerm(name, term, negated):
                degree = membership(self.program.terms[name, term], cast(float, value), upper != negated)
                return 1 - degree if negated else degree

    def decide(self, decision: Decision) -> Verdict:
        otherwise = len(decision.rules)
        if decision.policy is Policy.FIRST:
            first = next(
                (at for at, rule in enumerate(decision.rules) if self.degree(rule.normal)), otherwise
            )
            return Verdict(decision.branches[first].label, first)
        lower = [self.degree(rule.normal) * rule.weight for rule in decision.rules]
        upper = [self.degree(rule.normal, upper=True) * rule.weight for rule in decision.rules]
        join: Any = add_in_blocks if decision.policy is Policy.VOTE else max
        bounds = tuple(
            (join([lower[at] for at in own] or [0.0]), join([upper[at] for at in own] or [0.0]))
            for own in decision.rules_by_label
        )
        scores = [(low + high) / 2 for low, high in bounds]
        if max(scores) == 0:
            return Verdict(decision.default.label, otherwise, bounds)
        winner = scores.index(max(scores))
        strongest = max(decision.rules_by_label[winner], key=lambda at: lower[at] + upper[at])
        return Verdict(decision.labels[winner], strongest, bounds)

    def probabilities(self, name: str) -> list[float]:
        decision, verdict = self.program.decisions[name], self.verdicts[name]
        if decision.policy is Policy.FIRST:
            return branch_probabilities(self.program, name)[verdict.branch]
        if total := add_in_blocks(verdict.scores):
            return [score / total for score in verdict.scores]
        return [float(label == verdict.label) for label in decision.labels]

    def compute(self, formula: Formula) -> float | None:
        match formula:
            case Reference(name):
                return cast(float | None, self.values[name])
            case Chance(name, label):
                return self.probabilities(name)[self.program.decisions[name].labels.index(label)]
            case Negate(operand):
                return self.compute(Arithmetic("-", 0.0, operand))
            case Arithmetic(op, left, right):
                a, b = self.compute(left), self.compute(right)
                result = math.nan if a is None or b is None or (op, b) == ("/", 0) else OPERATIONS[op](a, b)
                return result if math.isfinite(result) else None
            case _:
                return formula


def membership(term: Term, x: float, upper: bool = False) -> float:
    readings = ((ramp.rises, *ramp.reading(upper)) for ramp in term.ramps)
    return max(0.0, min(1.0, *((x - a if rises else b - x) / (b - a) for rises, a, b in readings)))


def add_in_blocks(numbers: Sequence[Number]) -> Number:
    """Add left to right in blocks, then the blocks. The built-in sum() rounds otherwise since Python 3.12."""
    return reduce(
        add, (reduce(add, numbers[at : at + VOTE_BLOCK]) for at in range(0, len(numbers), VOTE_BLOCK))
    )
