"""The column interpreter: the row interpreter's answers for a whole table, a block of rows at a time."""

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import Any

import numpy as np

from rulegen.interpreter.arrays import BLANK, UNNAMED, Array, Codes, as_number, bind_column, text_codes
from rulegen.interpreter.inputs import require_columns
from rulegen.interpreter.row import add_in_blocks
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
    Input,
    IsMissing,
    IsTerm,
    Let,
    Member,
    Negate,
    Normal,
    Or,
    Policy,
    Program,
    Reference,
    Rule,
    Type,
    Value,
)
from rulegen.model.counts import branch_probabilities

# Small enough for a block's arrays to stay in the processor's cache.
BLOCK_ROWS = 32_768
# After this many rules of a list, the rows that are already decided are put aside.
_STAGE = 32
_LABEL_DTYPES = {Type.TEXT: object, Type.INTEGER: np.int64, Type.BOOLEAN: np.bool_}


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
        self.codes = self.program.remember("codes", lambda: text_codes(self.program))
        require_columns(self.program.inputs, columns)
        self.arrays = {
            name: bind(declared, columns[name], self.codes.get(name), first_row)
            for name, declared in self.program.inputs.items()
        }

    def labels(self) -> Array:
        """Each row's label: text as objects, integers as int64, booleans as bool."""
        dtype = _LABEL_DTYPES[self.program.types[self.decision.name]]
        return np.array(self.decision.labels, dtype).take(self.label_indices())

    def label_indices(self) -> Array:
        """Each row's label, as an index into the decision's labels."""
        return self._gather(lambda block: block.winners(self.decision))

    def branches(self) -> Array:
        """Each row's reported rule, as an index into the decision's branches."""
        return self._gather(lambda block: block.branches(self.decision))

    def probabilities(self) -> Array:
        """Rows by labels."""
        return self._gather(lambda block: block.probabilities(self.decision))

    def numbers(self, name: str) -> Array:
        """The values of a number input or a let that the decision needs, with NaN for a blank."""
        return self._gather(lambda block: block.column(name))

    def _gather(self, read: Callable[["Block"], Array]) -> Array:
        with np.errstate(all="ignore"):
            return np.concatenate([read(block) for block in self._blocks()])

    def _blocks(self) -> Iterator["Block"]:
        for start in range(0, max(self.height, 1), BLOCK_ROWS):
            rows = slice(start, min(start + BLOCK_ROWS, self.height))
            block = Block(self, rows.stop - start, self.arrays.__getitem__, rows)
            for statement in self.program.statements[:-1]:
                if isinstance(statement, Let):
                    block.values[statement.name] = np.broadcast_to(
                        block.compute(statement.formula), block.height
                    )
                elif isinstance(statement, Decision):
                    block.values[statement.name] = block.as_column(statement)
            yield block


class Block:
    """Some rows of a table. The degree of a crisp condition is a mask, and of a fuzzy one, floats."""

    def __init__(self, table: Evaluation, height: int, source: Callable[[str], Array], rows: slice | Array):
        self.table, self.program, self.height = table, table.program, height
        self.source, self.rows = source, rows
        self.values: dict[str, Array] = {}
        self.memberships: dict[tuple[IsTerm, bool], Array] = {}

    def column(self, name: str) -> Array:
        if name not in self.values:
            part = self.source(name)[self.rows]
            self.values[name] = part if name in self.table.codes else np.ascontiguousarray(part, np.float64)
        return self.values[name]

    def degree(self, condition: Normal, upper: bool = False) -> Any:
        if isinstance(condition, And | Or):
            join = np.minimum if isinstance(condition, And) else np.maximum
            return reduce(join, (self.degree(part, upper) for part in condition.parts))
        column, codes = self.column(condition.name), self.table.codes.get(condition.name)
        match condition:
            case Compare(_, op, value) if op != "!=":
                return COMPARISONS[op](column, as_number(value) if codes is None else codes[value])
            case Compare(name, _, value):
                return self._among(name, (value,), negated=True)
            case Member(name, values, negated):
                return self._among(name, values, negated)
            case IsMissing(_, negated):
                missing = np.isnan(column) if codes is None else column == BLANK
                return ~missing if negated else missing
            case IsTerm():
                if (condition, upper) not in self.memberships:
                    self.memberships[condition, upper] = self._membership(condition, upper)
                return self.memberships[condition, upper]

    def winners(self, decision: Decision) -> Array:
        places = self.program.remember(("places", decision.name), lambda: _label_places(decision))
        if decision.policy is Policy.FIRST:
            return places.take(self._first(decision.rules))
        # Walking the labels is quicker than argmax across them, and a tie stays with the earlier one.
        winners, best = np.full(self.height, places[-1]), np.zeros(self.height)
        for label, score in enumerate(self._scores(decision)):
            winners += (score > best) * (places.dtype.type(label) - winners)
            np.maximum(best, score, out=best)
        return winners

    def branches(self, decision: Decision) -> Array:
        if decision.policy is Policy.FIRST:
            return self._first(decision.rules)
        winners, interval = self.winners(decision), self.program.is_interval(decision)
        branches, best = np.full(self.height, len(decision.rules), np.int32), np.zeros(self.height)
        for label, own in enumerate(decision.rules_by_label):
            won = winners == label
            for at in own:
                rule = decision.rules[at]
                strength = self._strength(rule, False) + (self._strength(rule, True) if interval else 0.0)
                stronger = np.flatnonzero(won & (strength > best))
                branches[stronger], best[stronger] = at, strength[stronger]
        return branches

    def probabilities(self, decision: Decision) -> Array:
        if decision.policy is Policy.FIRST:
            table = np.array(branch_probabilities(self.program, decision.name))
            return table.take(self._first(decision.rules), axis=0)
        scores = list(self._scores(decision))
        total = add_in_blocks(scores)[:, None]
        otherwise = [float(label == decision.default.label) for label in decision.labels]
        return np.where(total == 0, otherwise, np.stack(scores, axis=1) / total)

    def as_column(self, decision: Decision) -> Array:
        """A decision's labels, in the form that later rules test."""
        codes = self.table.codes.get(decision.name)
        coded = [
            as_number(label) if codes is None else codes.get(label, UNNAMED) for label in decision.labels
        ]
        return np.array(coded).take(self.winners(decision))

    def compute(self, formula: Formula) -> Any:
        match formula:
            case Reference(name):
                return self.column(name)
            case Chance(name, label):
                decision = self.program.decisions[name]
                return self.probabilities(decision)[:, decision.labels.index(label)]
            case Negate(operand):
                return self.compute(Arithmetic("-", 0.0, operand))
            case Arithmetic(op, left, right):
                result = OPERATIONS[op](self.compute(left), self.compute(right))
                return np.where(np.isinf(result), np.nan, result)
            case _:
                return np.float64(formula)

    def _first(self, rules: tuple[Rule, ...]) -> Array:
        """The index of the first rule that holds is the number of rules that a row gets past."""
        result = np.zeros(self.height, np.int32)
        block, rows = self, None
        undecided = np.ones(self.height, np.bool_)
        for start in range(0, len(rules), _STAGE):
            if start and np.count_nonzero(undecided) <= block.height // 2:
                rows = np.flatnonzero(undecided) if rows is None else rows[undecided]
                if not len(rows):
                    break
                block, undecided = (
                    Block(self.table, len(rows), self.column, rows),
                    np.ones(len(rows), np.bool_),
                )
            passed = np.zeros(block.height, np.uint8)
            for rule in rules[start : start + _STAGE]:
                np.greater(undecided, block.degree(rule.normal), out=undecided)
                passed += undecided.view(np.uint8)
            result[slice(None) if rows is None else rows] += passed
        return result

    def _scores(self, decision: Decision) -> Iterator[Array]:
        interval = self.program.is_interval(decision)
        for own in decision.rules_by_label:
            rules = [decision.rules[at] for at in own]
            lower = self._score(decision.policy, rules, False)
            yield (lower + self._score(decision.policy, rules, True)) / 2 if interval else lower

    def _score(self, policy: Policy, rules: list[Rule], upper: bool) -> Array:
        join = np.add if policy is Policy.VOTE else np.maximum
        blocks = []
        for start in range(0, len(rules), VOTE_BLOCK):
            score = np.zeros(self.height)
            for rule in rules[start : start + VOTE_BLOCK]:
                join(score, self._strength(rule, upper), out=score)
            blocks.append(score)
        return reduce(join, blocks) if blocks else np.zeros(self.height)

    def _strength(self, rule: Rule, upper: bool) -> Any:
        degree = self.degree(rule.normal, upper)
        return (degree.view(np.uint8) if degree.dtype == np.bool_ else degree) * np.float64(rule.weight)

    def _among(self, name: str, values: tuple[Value, ...], negated: bool) -> Any:
        column, codes = self.column(name), self.table.codes.get(name)
        wanted = [as_number(value) if codes is None else codes[value] for value in values]
        few = len(wanted) <= 32
        found = reduce(np.logical_or, (column == each for each in wanted)) if few else np.isin(column, wanted)
        return self.degree(IsMissing(name, negated=True)) > found if negated else found

    def _membership(self, test: IsTerm, upper: bool) -> Any:
        x = self.column(test.name)
        degree: Any = 1.0
        for ramp in self.program.terms[test.name, test.term].ramps:
            a, b = ramp.reading(upper != test.negated)
            degree = np.minimum(degree, (x - a if ramp.rises else b - x) / (b - a))
        # NaN survives minimum and maximum, and fmax then turns it into 0.
        return np.fmax(1 - np.maximum(degree, 0.0) if test.negated else degree, 0.0)


def _label_places(decision: Decision) -> Array:
    places = {label: place for place, label in enumerate(decision.labels)}
    return np.array([places[rule.label] for rule in decision.branches], np.int16)
