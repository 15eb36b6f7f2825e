"""The column interpreter: the row interpreter's answers for a whole table, a block of rows at a time."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from rulegen.interpreter.arrays import UNNAMED, Array, Codes, as_number, bind_column, text_codes
from rulegen.interpreter.degrees import degree_of, memberships
from rulegen.interpreter.inputs import require_columns
from rulegen.interpreter.row import add_in_blocks
from rulegen.model import (
    OPERATIONS,
    VOTE_BLOCK,
    Arithmetic,
    Chance,
    Decision,
    Formula,
    Input,
    Let,
    Negate,
    Policy,
    Program,
    Reference,
    Type,
)
from rulegen.model.counts import branch_probabilities

# Small enough for a block's arrays to stay in the processor's cache.
BLOCK_ROWS = 32_768
# After this many rules of a list, the rows that are already decided are put aside.
_STAGE = 32
_LABEL_DTYPES = {Type.TEXT: object, Type.INTEGER: np.int64, Type.BOOLEAN: np.bool_}


class Plan:
    """What every table's evaluation of a program shares."""

    def __init__(self, program: Program) -> None:
        self.program, self.codes = program, text_codes(program)
        self.degrees, self.label_places = {}, {}
        for name, decision in program.decisions.items():
            self.degrees[name] = [degree_of(rule.normal, self.codes) for rule in decision.rules]
            places = {label: place for place, label in enumerate(decision.labels)}
            self.label_places[name] = np.array([places[rule.label] for rule in decision.branches], np.int16)


class Evaluation:
    """A decision over a table's columns. Each method is one pass over the rows.

    `bind` lets a caller whose columns are already coded turn them into arrays its own way.
    """

    def __init__(
        self,
        program: Program,
        columns: Mapping[str, Any],
        height: int,
        decision: str | None = None,
        first_row: int = 1,
        bind: Callable[[Input, Any, Codes | None, int], Array] = bind_column,
    ) -> None:
        self.program, self.height = program.only(decision), height
        self.decision = self.program.decision()
        self.plan = self.program.remember("plan", lambda: Plan(self.program))
        require_columns(self.program.inputs, columns)
        self.arrays = {
            name: bind(declared, columns[name], self.plan.codes.get(name), first_row)
            for name, declared in self.program.inputs.items()
        }

    def labels(self) -> Array:
        """Each row's label: text as objects, integers as int64, booleans as bool."""
        dtype = _LABEL_DTYPES[self.program.types[self.decision.name]]
        labels: Array = np.array(self.decision.labels, dtype)
        result, choose = np.empty(self.height, labels.dtype), Block.winners
        if self.decision.policy is Policy.FIRST:  # a list gets from a rule to its label in one look-up
            labels, choose = labels.take(self.plan.label_places[self.decision.name]), Block.branches
        with np.errstate(all="ignore"):
            for block in self._blocks():
                labels.take(choose(block, self.decision), out=result[block.rows], mode="clip")
        return result

    def label_indices(self) -> Array:
        """Each row's label, as an index into the decision's labels."""
        return self._gather(lambda block: block.winners(self.decision), np.int16)

    def branches(self) -> Array:
        """Each row's reported rule, as an index into the decision's branches."""
        return self._gather(lambda block: block.branches(self.decision), np.int32)

    def probabilities(self) -> Array:
        """Rows by labels."""
        return self._gather(
            lambda block: block.probabilities(self.decision), float, len(self.decision.labels)
        )

    def numbers(self, name: str) -> Array:
        """The values of a number input or a let that the decision needs, with NaN for a blank."""
        return self._gather(lambda block: block[name], float)

    def _gather(self, read: Callable[["Block"], Array], dtype: type, *width: int) -> Array:
        result: Array = np.empty((self.height, *width), dtype)
        with np.errstate(all="ignore"):
            for block in self._blocks():
                result[block.rows] = read(block)
        return result

    def _blocks(self) -> Iterator["Block"]:
        size = BLOCK_ROWS // 2 if self.program.terms else BLOCK_ROWS  # memberships need the cache too
        for start in range(0, max(self.height, 1), size):
            rows = slice(start, min(start + size, self.height))
            block = Block(self.plan, self.arrays, rows, rows.stop - start)
            for statement in self.program.statements[:-1]:
                if isinstance(statement, Let):
                    block[statement.name] = np.broadcast_to(block.compute(statement.formula), block.height)
                elif isinstance(statement, Decision):
                    block[statement.name] = block.as_column(statement)
            yield block


class Block(dict[Any, Array]):
    """Some rows of a table: columns by name and memberships by (name, term), each made on first use."""

    def __init__(self, plan: Plan, source: Mapping[str, Array], rows: slice | Array, height: int) -> None:
        self.plan, self.program = plan, plan.program
        self.source, self.rows, self.height = source, rows, height

    def __missing__(self, key: Any) -> Array:
        if isinstance(key, tuple):
            column = memberships(self.program.terms[key], self[key[0]])
        else:
            column = np.ascontiguousarray(
                self.source[key][self.rows], None if key in self.plan.codes else float
            )
        self[key] = column
        return column

    def winners(self, decision: Decision) -> Array:
        places = self.plan.label_places[decision.name]
        if decision.policy is Policy.FIRST:
            return places.take(self._first(decision))
        scores = (self._score(decision, own)[0] for own in decision.rules_by_label)
        return self._best(
            zip(scores, np.arange(len(decision.labels), dtype=np.int16), strict=True), places[-1]
        )

    def branches(self, decision: Decision) -> Array:
        if decision.policy is Policy.FIRST:
            return self._first(decision)
        scored = (self._score(decision, own, name_strongest=True) for own in decision.rules_by_label)
        return self._best(scored, np.int32(len(decision.rules)))

    def probabilities(self, decision: Decision) -> Array:
        if decision.policy is Policy.FIRST:
            table = self.program.remember(
                ("probability array", decision.name),
                lambda: np.array(branch_probabilities(self.program, decision.name)),
            )
            return table.take(self._first(decision), axis=0)
        scores = [self._score(decision, own)[0] for own in decision.rules_by_label]
        total = add_in_blocks(scores)
        unscored = total == 0
        shares: Array = np.array(scores)
        shares[decision.labels.index(decision.default.label)] += unscored
        shares /= total + unscored
        return shares.T

    def as_column(self, decision: Decision) -> Array:
        """A decision's labels, in the form that later rules test."""
        codes, labels = self.plan.codes.get(decision.name), decision.labels
        coded = [as_number(label) if codes is None else codes.get(label, UNNAMED) for label in labels]
        return np.array(coded).take(self.winners(decision))

    def compute(self, formula: Formula) -> Any:
        match formula:
            case Reference(name):
                return self[name]
            case Chance(name, label):
                decision = self.program.decisions[name]
                return self.probabilities(decision)[:, decision.labels.index(label)]
            case Negate(operand):
                return self.compute(Arithmetic("-", 0.0, operand))
            case Arithmetic(op, left, right):
                result = OPERATIONS[op](self.compute(left), self.compute(right))
                infinite = np.isinf(result)
                return np.where(infinite, np.nan, result) if infinite.any() else result
            case _:
                return np.float64(formula)

    def _first(self, decision: Decision) -> Array:
        """The index of the first rule that holds is the number of rules that a row gets past."""
        degrees = self.plan.degrees[decision.name]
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

    def _best(self, candidates: Iterator[tuple[Array, Any]], otherwise: np.integer[Any]) -> Array:
        """For each row, the answer of the first candidate with the highest score above 0."""
        answers, best = np.full(self.height, otherwise), np.zeros(self.height)
        for score, answer in candidates:
            answers += (score > best) * (answer - answers)  # several times quicker than np.where
            np.maximum(best, score, out=best)
        return answers

    def _score(
        self, decision: Decision, own: tuple[int, ...], name_strongest: bool = False
    ) -> tuple[Array, Array]:
        """The score of the label whose rules are `own` and, if asked for, the strongest of them."""
        degrees, is_vote = self.plan.degrees[decision.name], decision.policy is Policy.VOTE
        join = np.add if is_vote else np.fmax
        shape = (2, self.height) if self.program.is_interval(decision) else self.height
        total, best, strongest = np.zeros(shape), np.zeros(self.height), np.zeros(self.height, np.int32)
        zeros = np.zeros(self.height)  # fmax is four times slower against a plain 0
        for start in range(0, len(own), VOTE_BLOCK):
            part = np.zeros(shape) if start else total
            for at in own[start : start + VOTE_BLOCK]:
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
