"""Evaluate formulas and decisions on one block of rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, assert_never

import numpy as np

from rulegen.interpreter.array_operations import array_arithmetic, array_function, finite
from rulegen.interpreter.arrays import UNNAMED, Array
from rulegen.interpreter.bit_vectors import BitVectors, bit_vectors
from rulegen.interpreter.degrees import memberships
from rulegen.interpreter.numbering import as_number
from rulegen.interpreter.plan import Plan
from rulegen.interpreter.row import add_in_blocks
from rulegen.model import (
    COMPARISONS,
    SUM_BLOCK,
    Aggregation,
    Arithmetic,
    Call,
    Chance,
    Decision,
    Formula,
    Function,
    Literal,
    Negate,
    Policy,
    ProbabilitySource,
    Reference,
)
from rulegen.model.counts import branch_probabilities
from rulegen.model.formulas import expanded
from rulegen.model.outputs import no_probabilities

# After this many rules of a list, the rows that are already decided are put aside.
_STAGE = 32
_VECTOR_ROWS = 20_000  # on fewer, bit vectors take longer to make than they save


class Block(dict[Any, Array]):
    """Some rows of a table, with the arrays that `degrees.Columns` describes, each made on first use."""

    def __init__(self, plan: Plan, source: Mapping[Any, Array], rows: slice | Array, height: int) -> None:
        self.plan, self.program = plan, plan.program
        self.source, self.rows, self.height = source, rows, height

    def __missing__(self, key: Any) -> Array:
        if isinstance(key, str):
            column = np.ascontiguousarray(
                self.source[key][self.rows], None if key in self.plan.codes else float
            )
        elif isinstance(key, int):
            column = self.plan.shared[key](self)
        elif isinstance(key, tuple):
            column = memberships(self.program.terms[key], self[key[0]])
        elif isinstance(key, Formula):
            column = np.broadcast_to(self.compute(key), self.height)
        else:
            column = self.source[key][self.rows]
        self[key] = column
        return column

    def compute(self, formula: Formula) -> Any:
        """An array or, for a constant, one number."""
        match formula:
            case Reference(name):
                return self[name]
            case Literal(value):
                return np.float64(as_number(value))
            case Arithmetic(op, left, right):
                kinds = self.program.type_of(left), self.program.type_of(right)
                return array_arithmetic(op, self.compute(left), self.compute(right), kinds)
            case Chance(name, label):
                decision = self.program.decisions[name]
                return self.probabilities(decision)[:, decision.labels.index(label)]
            case Negate() | Call(Function.ROUND, (_, _)):
                return self.compute(expanded(formula))
            case Call(function, arguments):
                kind = self.program.type_of(arguments[0])
                return array_function(function, list(map(self.compute, arguments)), kind)
            case _:
                assert_never(formula)

    def answers(self, decision: Decision) -> Array:
        """Each row's number, or else its label as an index into the decision's labels."""
        match decision.policy:
            case Policy.FIRST:
                return self.plan.label_places[decision.name].take(self._first(decision))
            case Policy.FORMULA:
                return self._by_formula(decision)
            case Policy.STRONGEST if decision.name in self.plan.list_orders:
                return self.plan.label_places[decision.name].take(self.branches(decision))
            case Policy.STRONGEST | Policy.VOTE:
                scores = (score for score, _ in self._label_scores(decision, name_strongest=False))
                places = np.arange(len(decision.labels), dtype=np.int16)
                return self._best(zip(scores, places, strict=True), self.plan.label_places[decision.name][-1])
            case Policy.SUM:
                start = self.compute(decision.default.formula)
                return np.asarray(finite(self._total(decision, start, range(len(decision.rules)))))
            case Policy.POINTS:
                return self._most_points(decision)
            case _:
                assert_never(decision.policy)

    def branches(self, decision: Decision) -> Array:
        """Each row's reported rule."""
        every, default = range(len(decision.rules)), np.int32(len(decision.rules))
        match decision.policy:
            case Policy.FIRST | Policy.FORMULA:
                return self._first(decision)
            case Policy.STRONGEST if order := self.plan.list_orders.get(decision.name):
                return np.array([*order, default]).take(self._first(decision, order))
            case Policy.STRONGEST | Policy.VOTE:
                return self._best(self._label_scores(decision, name_strongest=True), default)
            case Policy.SUM:
                return self._best(((np.abs(self.contribution(decision, at)), at) for at in every), default)
            case Policy.POINTS:
                winners, places = self._most_points(decision), self.plan.label_places[decision.name]
                against = 0.0 if decision.scored_label is None else -1.0
                signs = {place: np.where(winners == place, 1.0, against) for place in set(places)}
                support = ((self.contribution(decision, at) * signs[places[at]], at) for at in every)
                return self._best(support, default)
            case _:
                assert_never(decision.policy)

    def scores(self, decision: Decision) -> list[Array]:
        """For each label, its score or its total of points."""
        if decision.policy is not Policy.POINTS:
            return [self._score(decision, own)[0] for own in decision.rules_by_label]
        return [
            self._total(decision, *each)
            for each in zip(decision.starts, decision.rules_by_label, strict=True)
        ]

    def probabilities(self, decision: Decision) -> Array:
        match decision.policy.probabilities:
            case ProbabilitySource.COUNTS:
                table = self.program.remember(
                    ("probability array", decision.name),
                    lambda: np.array(branch_probabilities(self.program, decision.name)),
                )
                return table.take(self._first(decision), axis=0)
            case ProbabilitySource.SHARES:
                weights: Any = np.array(self.scores(decision))
                weights[decision.labels.index(decision.default.label)] += ~weights.any(axis=0)
            case ProbabilitySource.ODDS:
                assert decision.scale is not None
                weights = np.array(self.scores(decision))
                weights -= weights.max(axis=0)
                weights /= decision.scale.doubling
                np.exp2(weights, out=weights)
            case ProbabilitySource.NONE:
                raise no_probabilities(decision)
            case _:
                assert_never(decision.policy.probabilities)
        return np.asarray((weights / add_in_blocks(weights)).T)

    def degree(self, decision: Decision, at: int) -> Array:
        """A rule's degree: a mask if it is crisp, and under type-2 terms the midpoint of its bounds."""
        degree = self.plan.degrees[decision.name][at](self)
        return degree if degree.dtype == np.bool_ else _midpoint(np.fmax(degree, np.zeros(self.height)))

    def contribution(self, decision: Decision, at: int) -> Array:
        """What a rule of an additive decision adds."""
        rule, degree = decision.rules[at], self.degree(decision, at)
        amount = rule.points if decision.policy is Policy.POINTS else self.compute(rule.formula)
        if np.ndim(amount) or not np.isfinite(amount):
            return np.where(degree > 0, amount * degree, 0.0)
        return _weighted(degree, amount)

    def as_column(self, decision: Decision) -> Array:
        """A decision's answers, in the form that later statements read."""
        if decision.policy.gives_number:
            return self.answers(decision)
        codes, labels = self.plan.codes.get(decision.name), decision.labels
        coded = [as_number(label) if codes is None else codes.get(label, UNNAMED) for label in labels]
        return np.array(coded).take(self.answers(decision))

    def _by_formula(self, decision: Decision) -> Array:
        first, amounts = self._first(decision), [self.compute(rule.formula) for rule in decision.branches]
        result = np.array([np.nan if np.ndim(amount) else amount for amount in amounts]).take(first)
        for at, amount in enumerate(amounts):
            if np.ndim(amount):
                rows = np.flatnonzero(first == at)  # quicker than np.where, whose branches mispredict
                result[rows] = amount.take(rows)
        return result

    def _total(self, decision: Decision, start: Any, rules: Sequence[int]) -> Array:
        """As `add_in_blocks` of the start and the contributions, without holding them all."""
        total = part = np.zeros(self.height) + start
        for position, at in enumerate(rules, 1):
            if position % SUM_BLOCK == 0:
                total = total if part is total else total + part
                part = np.zeros(self.height)
            part += self.contribution(decision, at)
        return np.asarray(total if part is total else total + part)

    def _most_points(self, decision: Decision) -> Array:
        if (scored := decision.scored_label) is None:
            places = np.arange(len(decision.labels), dtype=np.int16)
            return self._best(zip(self.scores(decision), places, strict=True), places[0], floor=-np.inf)
        place, (op, bound) = decision.labels.index(scored), decision.winning_total
        total = self._total(decision, decision.starts[place], decision.rules_by_label[place])
        return np.asarray(COMPARISONS[op](total, bound) == place, np.int16)

    def _first(self, decision: Decision, order: Sequence[int] = ()) -> Array:
        """The index of the first rule that holds is the number of rules that a row gets past."""
        if not order and (vectors := self._bit_vectors(decision)):
            return vectors.first(self)
        degrees = self.plan.degrees[decision.name]
        degrees = [degrees[at] for at in order] or degrees
        result = np.zeros(self.height, np.intp)
        block, rows, undecided = self, None, np.ones(self.height, np.bool_)
        for start in range(0, len(degrees), _STAGE):
            if start and np.count_nonzero(undecided) <= block.height // 2:
                rows = np.flatnonzero(undecided) if rows is None else rows[undecided]
                if not len(rows):
                    break
                block, undecided = Block(self.plan, self, rows, len(rows)), np.ones(len(rows), np.bool_)
            passed, still = np.zeros(block.height, np.uint8), undecided.view(np.uint8)
            for degree in degrees[start : start + _STAGE]:
                np.greater(undecided, degree(block), out=undecided)
                passed += still
            result[slice(None) if rows is None else rows] += passed
        return result

    def _best(
        self, candidates: Iterable[tuple[Array, Any]], otherwise: np.integer[Any], floor: float = 0.0
    ) -> Array:
        """For each row, the answer of the first candidate with the highest score above `floor`."""
        answers, best = np.full(self.height, otherwise), np.full(self.height, floor)
        for score, answer in candidates:
            answers += (score > best) * (answer - answers)  # several times quicker than np.where
            np.fmax(best, score, out=best)
        return answers

    def _label_scores(self, decision: Decision, name_strongest: bool) -> Iterable[tuple[Array, Any]]:
        """As `_score` for each label, but exact only in which label has the highest."""
        if decision.policy is Policy.VOTE and (vectors := self._bit_vectors(decision)):
            return vectors.scores(self, name_strongest)
        return (self._score(decision, own, name_strongest) for own in decision.rules_by_label)

    def _bit_vectors(self, decision: Decision) -> BitVectors | None:
        if self.height < _VECTOR_ROWS:
            return None
        return self.program.remember(("bits", decision.name), lambda: bit_vectors(self.program, decision))

    def _score(
        self, decision: Decision, own: tuple[int, ...], name_strongest: bool = False
    ) -> tuple[Array, Array]:
        """The score of the label whose rules are `own` and, if asked for, the strongest of them."""
        degrees, is_vote = self.plan.degrees[decision.name], decision.policy.aggregation is Aggregation.SUM
        join = np.add if is_vote else np.fmax
        shape = (2, self.height) if self.program.is_interval(decision) else self.height
        total, best, strongest = np.zeros(shape), np.zeros(self.height), np.zeros(self.height, np.int32)
        zeros = np.zeros(self.height)  # fmax is four times slower against a plain 0
        for start in range(0, len(own), SUM_BLOCK):
            part = np.zeros(shape) if start else total
            for at in own[start : start + SUM_BLOCK]:
                degree = degrees[at](self)
                if is_vote and degree.dtype != np.bool_:
                    degree = np.fmax(degree, zeros)  # a sum would keep the NaN of a blank
                strength = _weighted(degree, decision.rules[at].weight)
                join(part, strength, out=part)
                if name_strongest:
                    strength = _midpoint(strength)
                    np.maximum(strongest, (strength > best) * np.int32(at), out=strongest)
                    np.fmax(best, strength, out=best)
            if start:
                join(total, part, out=total)
        return _midpoint(total), strongest


def _weighted(degree: Array, weight: float) -> Array:
    if degree.dtype != np.bool_:
        return degree if weight == 1 else degree * weight
    strength = degree.view(np.uint8).astype(float)  # quicker than one product of mixed types
    return strength if weight == 1 else np.multiply(strength, weight, out=strength)


def _midpoint(bounds: Array) -> Array:
    return (bounds[0] + bounds[1]) / 2 if bounds.ndim == 2 else bounds
