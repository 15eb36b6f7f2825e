"""Lower decisions: each hit policy's answer, reported rule, scores and probabilities."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import assert_never

from rulegen.exporters.lowering.formulas import FormulaLowering, named
from rulegen.exporters.lowering.nodes import (
    ZERO,
    ArgMax,
    Check,
    Conditional,
    Constant,
    Lookup,
    Operator,
    OrderCheck,
    Scalar,
    Scored,
    Variable,
    When,
    conditional,
    constant,
    extreme,
    midpoint,
    operation,
)
from rulegen.language.phrases import branch_text
from rulegen.language.spelling import value_text
from rulegen.model import SUM_BLOCK, Decision, Function, Policy, Rule, is_crisp


@dataclass(frozen=True)
class LoweredDecision:
    """`scores` go with the labels, unless the policy is ordered, and `contributions` with additive rules."""

    decision: Decision
    value: Variable
    rule: Variable  # the name of the reported rule
    scores: tuple[Scalar, ...] = ()
    contributions: tuple[Variable, ...] = ()
    start: Scalar | None = None  # of the total, if there is just one

    def by_rule(self, results: Iterable[Scalar]) -> Lookup:
        """The one of `results`, which go with the branches, that belongs to the reported rule."""
        return _lookup(self.decision, self.rule, results)

    def listed(self) -> Iterator[tuple[str, Rule, Check | None, Scalar]]:
        """The name, rule, test and result of each branch of an ordered decision. `else` has no test."""
        decision, results, first = self.decision, self.value.value, self.rule.value
        assert isinstance(results, Lookup)
        tests = [*(arm.test for arm in (first.arms if isinstance(first, Conditional) else ())), None]
        return zip(decision.branch_names, decision.branches, tests, results.results.values(), strict=True)


def total_of(terms: Sequence[Scalar]) -> Scalar:
    """A sum in the interpreter's blocks. Zeros after the first term of a block change nothing."""

    def added(first: Scalar, *others: Scalar) -> Scalar:
        rest = [each for each in others if each != ZERO]
        return operation(Operator.ADD, first, *rest) if rest else first

    return added(*(added(*terms[at : at + SUM_BLOCK]) for at in range(0, len(terms), SUM_BLOCK)))


class PolicyLowering:
    def __init__(self, formulas: FormulaLowering, decision: Decision) -> None:
        self.formulas, self.decision = formulas, decision
        self.names = [constant(name) for name in decision.branch_names]

    def lowered(self) -> LoweredDecision:
        decision = self.decision
        match decision.policy:
            case Policy.FIRST:
                return self._first(constant(rule.label) for rule in decision.branches)
            case Policy.FORMULA:
                return self._first(self.formulas.value(rule.formula) for rule in decision.branches)
            case Policy.STRONGEST:
                return self._best_score(adds=False)
            case Policy.VOTE:
                return self._best_score(adds=True)
            case Policy.SUM:
                return self._sum()
            case Policy.POINTS:
                return self._points()
            case _:
                assert_never(decision.policy)

    def _first(self, results: Iterable[Scalar]) -> LoweredDecision:
        decision = self.decision
        arms = map(When, (self.formulas.check(rule.normal) for rule in decision.rules), self.names)
        rule = self._step(conditional(arms, self.names[-1]), "rule")
        return LoweredDecision(decision, named(_lookup(decision, rule, results), decision.name), rule)

    def _best_score(self, adds: bool) -> LoweredDecision:
        decision, formulas = self.decision, self.formulas
        is_interval = formulas.program.is_interval(decision)

        def bounds_of(at: int, rule: Rule) -> list[Variable]:
            sides = ["lower", "upper"] if formulas.is_interval(rule.normal) else [""]
            return [
                self._of_rule(at, formulas.degree(rule.normal, side == "upper", rule.weight), side)
                for side in sides
            ]

        def joined(terms: Sequence[Scalar]) -> Scalar:
            return total_of(terms) if adds else extreme(Function.MAX, terms)

        bounds = [bounds_of(at, rule) for at, rule in enumerate(decision.rules)]
        scores: list[Scalar] = []
        labels, rules = [Scored(ZERO, constant(decision.default.label))], [Scored(ZERO, self.names[-1])]
        for label, own in zip(decision.labels, decision.rules_by_label, strict=True):
            if not own:
                scores.append(ZERO)
                continue
            lower, upper = ([bounds[at][side] for at in own] for side in (0, -1))
            score, strengths = joined(lower), list[Scalar](lower)
            if is_interval:
                score = midpoint(score, joined(upper))
                strengths = [operation(Operator.ADD, *pair) for pair in zip(lower, upper, strict=True)]
            scores.append(self._step(score, "score", label))
            strongest = map(Scored, strengths, (self.names[at] for at in own))
            labels.append(Scored(scores[-1], constant(label)))
            rules.append(Scored(scores[-1], self._arg_max(strongest, "strongest", label)))
        if not adds and not is_interval:  # the strongest of all the rules has the winning label
            in_order = (at for own in decision.rules_by_label for at in own)
            rules[1:] = (Scored(bounds[at][0], self.names[at]) for at in in_order)
        value = named(self._arg_max(labels, "best score"), decision.name)
        rule = self._step(self._arg_max(rules, "best score"), "rule")
        return LoweredDecision(decision, value, rule, tuple(scores))

    def _sum(self) -> LoweredDecision:
        decision = self.decision
        amounts = [self.formulas.value(rule.formula) for rule in decision.rules]
        parts = [self._contribution(at, amount) for at, amount in enumerate(amounts)]
        start = self.formulas.value(decision.default.formula)
        total = total_of([start, *parts])
        sizes = [Scored(ZERO, self.names[-1])]
        for amount, part, name in zip(amounts, parts, self.names, strict=False):
            is_positive = (
                isinstance(amount, Constant) and isinstance(amount.value, float) and amount.value > 0
            )
            size = part if is_positive else operation(Function.ABS, part)
            sizes.append(Scored(operation(Function.COALESCE, size, ZERO) if size.nullable else size, name))
        value = named(operation(Operator.FINITE, total), decision.name)
        rule = self._step(self._arg_max(sizes, "largest"), "rule")
        return LoweredDecision(decision, value, rule, (), tuple(parts), start)

    def _points(self) -> LoweredDecision:
        decision, scored = self.decision, self.decision.scored_label
        parts = [self._contribution(at, constant(rule.points)) for at, rule in enumerate(decision.rules)]
        totals = [
            ZERO
            if scored not in (None, label)
            else self._step(total_of([constant(start), *(parts[at] for at in own)]), "points", label)
            for label, start, own in zip(
                decision.labels, decision.starts, decision.rules_by_label, strict=True
            )
        ]

        def most(own: Iterable[int], label: object, lowest: bool = False) -> Scalar:
            """The rule that counts most towards a label."""
            helping = (at for at in own if decision.rules[at].points * (-1 if lowest else 1) > 0)
            candidates = [
                Scored(ZERO, self.names[-1]),
                *(Scored(parts[at], self.names[at]) for at in helping),
            ]
            return self._arg_max(candidates, "most for", label, lowest=lowest)

        if scored is None:
            value = self._arg_max(map(Scored, totals, map(constant, decision.labels)), "most points")
            reported = map(most, decision.rules_by_label, decision.labels)
            rule = self._arg_max(map(Scored, totals, reported), "most points")
        else:
            place, every = decision.labels.index(scored), range(len(parts))
            op, bound = decision.winning_total
            wins, other = OrderCheck(totals[place], op, constant(bound)), decision.labels[1 - place]
            value = conditional([When(wins, constant(scored))], constant(other))
            rule = conditional([When(wins, most(every, scored))], most(every, other, lowest=True))
        answer = named(value, decision.name)
        start = None if scored is None else constant(decision.starts[decision.labels.index(scored)])
        return LoweredDecision(decision, answer, self._step(rule, "rule"), tuple(totals), tuple(parts), start)

    def _contribution(self, at: int, amount: Scalar) -> Variable:
        """A rule that does not hold adds nothing, even if its amount is missing."""
        formulas, condition = self.formulas, self.decision.rules[at].normal
        if is_crisp(condition):
            return self._of_rule(at, conditional([When(formulas.check(condition), amount)], ZERO))
        degree = formulas.middle_degree(condition)
        if isinstance(amount, Constant) and not amount.nullable:
            return self._of_rule(at, operation(Operator.MULTIPLY, amount, degree))
        degree = degree if isinstance(degree, Variable) else self._of_rule(at, degree, "degree")
        product = operation(Operator.MULTIPLY, amount, degree)
        return self._of_rule(at, conditional([When(OrderCheck(degree, ">", ZERO), product)], ZERO))

    def _step(self, value: Scalar, *words: object) -> Variable:
        return named(value, *words, owner=self.decision.name)

    def _of_rule(self, at: int, value: Scalar, word: str = "") -> Variable:
        rule, name = self.decision.rules[at], self.decision.branch_names[at]
        is_for_one = self.decision.policy.gives_number or self.decision.scored_label is not None
        notes = [
            "" if is_for_one else f"For {value_text(rule.label)}.",
            rule.reason and f"Because: {rule.reason}",
        ]
        note = " ".join(filter(None, notes))
        step = self._step(value, branch_text(name) if name.isdecimal() else name, word)
        return replace(step, note=note if word in ("", "lower") else "", is_per_rule=True)

    def _arg_max(self, candidates: Iterable[Scored], *words: object, lowest: bool = False) -> Scalar:
        first, *others = candidates
        if not others:
            return first.result
        return ArgMax(words, self.decision.name, (first, *others), first.result.type, lowest)


def _lookup(decision: Decision, rule: Variable, results: Iterable[Scalar]) -> Lookup:
    found = dict(zip(decision.branch_names, results, strict=True))
    kind = next(iter(found.values())).type
    return Lookup(rule, found, kind, any(each.nullable for each in found.values()))
