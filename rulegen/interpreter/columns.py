"""The column interpreter: the row interpreter's answers for a whole table, a block of rows at a time."""

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from itertools import takewhile
from typing import Any

import numpy as np
import polars as pl

from rulegen.interpreter import texts
from rulegen.interpreter.arrays import Array, Codes
from rulegen.interpreter.binding import bind_column, bind_text
from rulegen.interpreter.blocks import Block
from rulegen.interpreter.inputs import CellReader, cell_readers, require_columns
from rulegen.interpreter.plan import Plan
from rulegen.interpreter.quantisation import UNDECIDED, QuantisedRules, quantised_rules
from rulegen.model import (
    Call,
    Compare,
    Decision,
    Formula,
    HasText,
    Input,
    IsMissing,
    Let,
    Literal,
    Policy,
    Program,
    Reference,
    Test,
    Type,
    values_in,
)
from rulegen.model.outputs import no_probabilities

# Small enough for a block's arrays to stay in the processor's cache.
BLOCK_ROWS = 32_768
_QUANTISED_ROWS = 10_000  # on fewer, a second pass for the undecided rows costs more than the first saves
_LABEL_DTYPES = {Type.TEXT: object, Type.INTEGER: np.int64, Type.BOOLEAN: np.bool_}


class Evaluation:
    """A decision over a table's columns. Each method is one pass over the rows.

    `bind` and `bind_text` let a caller whose columns are already coded turn them into arrays its own way.
    """

    def __init__(
        self,
        program: Program,
        columns: Mapping[str, Any],
        height: int,
        decision: str | None = None,
        first_row: int = 1,
        bind: Callable[[Input, Any, Codes | None, int], Array] = bind_column,
        bind_text: Callable[[CellReader, Any, int], pl.Series] = bind_text,
    ) -> None:
        self.program, self.height = program.only(decision), height
        self.decision = self.program.decision()
        self.plan = self.program.remember("plan", lambda: Plan(self.program))
        require_columns(self.program.inputs, columns)
        self._texts: dict[str, pl.Series] = {}
        self._columns, self._first_row, self._bind_text = columns, first_row, bind_text
        self.arrays: dict[Any, Array] = {
            name: bind(declared, columns[name], self.plan.codes.get(name), first_row)
            for name, declared in self.program.inputs.items()
            if name not in self.plan.only_text
        }
        for tests in self.plan.text_tests.values():
            self.arrays |= {test: self._text_test(test).fill_null(False).to_numpy() for test in tests}

    def predictions(self) -> Array:
        """Each row's answer: text as objects, integers as int64, booleans as bool, and numbers as floats."""
        if self.decision.policy.gives_number:
            return self._gather(lambda block: block.answers(self.decision), float)
        labels: Array = np.array(self.decision.labels, _LABEL_DTYPES[self.decision.type])
        if self.decision.policy is not Policy.FIRST:
            return labels.take(self.label_indices(), mode="clip")
        # A list gets from a rule to its label in one look-up.
        labels = labels.take(self.plan.label_places[self.decision.name])
        result = np.empty(self.height, labels.dtype)
        with np.errstate(all="ignore"):
            for block in self.blocks():
                labels.take(block.branches(self.decision), out=result[block.rows], mode="clip")
        return result

    def label_indices(self) -> Array:
        """Each row's label, as an index into the decision's labels."""
        if self.decision.policy.gives_number:
            raise no_probabilities(self.decision)
        if self.height >= _QUANTISED_ROWS and (
            rules := self.program.remember("quantised", lambda: quantised_rules(self.program, self.decision))
        ):
            return self._quantised_answers(rules)
        return self._gather(lambda block: block.answers(self.decision), np.int16)

    @np.errstate(all="ignore")
    def _quantised_answers(self, rules: QuantisedRules) -> Array:
        result = np.full(self.height, UNDECIDED, np.int16)
        for block in self.blocks(size=BLOCK_ROWS):
            result[block.rows] = answers = rules.answers(block, block.height)
            if np.count_nonzero(answers == UNDECIDED) > block.height // 2:
                break  # with so many ties, it does not pay
        for block in self.blocks(rows=np.flatnonzero(result == UNDECIDED)):
            result[block.rows] = block.answers(self.decision)
        return result

    def branches(self) -> Array:
        """Each row's reported rule, as an index into the decision's branches."""
        return self._gather(lambda block: block.branches(self.decision), np.int32)

    def probabilities(self) -> Array:
        """Rows by labels."""
        return self._gather(
            lambda block: block.probabilities(self.decision), float, len(self.decision.labels)
        )

    def scores(self) -> Array:
        """Rows by labels: the scores or the totals of points, for a policy that is not `by first`."""
        return self._gather(
            lambda block: np.array(block.scores(self.decision)).T, float, len(self.decision.labels)
        )

    def degrees(self, rule: int) -> Array:
        """How far one rule holds in each row, whether or not it decides."""
        return self._gather(lambda block: block.degree(self.decision, rule), float)

    def contributions(self, rule: int) -> Array:
        """What one rule of an additive decision adds in each row."""
        return self._gather(lambda block: block.contribution(self.decision, rule), float)

    def numbers(self, subject: str | Formula) -> Array:
        """A name or a formula other than text, as `as_number` has its values, with NaN for a blank."""
        return self._gather(lambda block: block[subject], float)

    def texts(self, formula: Formula) -> pl.Series:
        """The values of a formula of text, with null for a blank."""
        match formula:
            case Reference(name):
                if name not in self._texts:
                    self._texts[name] = self._named_text(name)
                return self._texts[name]
            case Literal(str(text)):
                return pl.repeat(text or None, self.height, dtype=pl.String, eager=True)
            case Call(_, arguments):  # only coalesce gives text
                return reduce(lambda a, b: a.zip_with(a.is_not_null(), b), map(self.texts, arguments))
        raise TypeError(f"{formula} gives no text.")

    def _named_text(self, name: str) -> pl.Series:
        if name in self.program.inputs:
            return self._bind_text(cell_readers(self.program)[name], self._columns[name], self._first_row)
        if name in self.program.lets:
            return self.texts(self.program.lets[name].formula)
        decision = self.program.decisions[name]
        return pl.Series(decision.labels).gather(
            self._gather(lambda b: b.answers(decision), np.int32, of=decision)
        )

    def _text_test(self, test: Test) -> pl.Series:
        subject = self.texts(test.subject)
        match test:
            case IsMissing(_, negated):
                holds = subject.is_null()
            case HasText(_, match, text, negated):
                holds = texts.matches(subject, match, text, self.program.is_exact(test.subject))
            case Compare(_, op, other) if not isinstance(other, Literal):
                exact = self.program.is_exact(test.subject, other)
                holds, negated = texts.equal(subject, self.texts(other), exact), op == "!="
            case _:
                holds, negated = (
                    subject.is_in(values_in(test)),
                    test.op == "!=" if isinstance(test, Compare) else test.negated,
                )
        return ~holds if negated else holds

    def _gather(
        self, read: Callable[[Block], Array], dtype: type, *width: int, of: Decision | None = None
    ) -> Array:
        result: Array = np.empty((self.height, *width), dtype)
        with np.errstate(all="ignore"):
            for block in self.blocks(of):
                result[block.rows] = read(block)
        return result

    def blocks(
        self, decision: Decision | None = None, rows: Array | None = None, size: int = 0
    ) -> Iterator[Block]:
        """Blocks of all the rows, or of some, that hold all that comes before a decision.

        File order keeps a long chain from recursing.
        """
        size = size or BLOCK_ROWS // (2 if self.program.terms else 1)  # memberships need the cache too
        earlier = list(
            takewhile(lambda each: each is not (decision or self.decision), self.program.statements)
        )
        height = self.height if rows is None else len(rows)
        for start in range(0, max(height, 1), size):
            part = slice(start, min(start + size, height))
            block = Block(self.plan, self.arrays, part if rows is None else rows[part], part.stop - start)
            for statement in earlier:
                if isinstance(statement, Let) and self.program.types[statement.name] is not Type.TEXT:
                    block[statement.name] = block[statement.formula]
                elif isinstance(statement, Decision):
                    block[statement.name] = block.as_column(statement)
            yield block
