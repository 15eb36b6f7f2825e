"""Find which of many crisp rules hold by bit vectors, as packet classifiers do, and not rule by rule.

For each interval of a column, a table has a bit for each rule that it lets pass. The rules that hold in a row
are the AND of its columns' bits. Look-ups use the mode "wrap" only because it is NumPy's quickest.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate, chain, pairwise, starmap
from operator import iand

import numpy as np

from rulegen.interpreter.arrays import UNNAMED, Array, text_codes
from rulegen.interpreter.degrees import FEW_VALUES, Columns, column_key, degree_of, needs_text
from rulegen.interpreter.intervals import Intervals
from rulegen.interpreter.row import add_in_blocks
from rulegen.model import Decision, Formula, IsMissing, Normal, Program, Rule, tests_in, values_in
from rulegen.model.conditions import conjuncts

# What each takes, in comparisons of a column with a number.
_COLUMN_COST, _RULE_COST, _VOTE_COST = 35, 1.5, 3
_LIST_RULES = 64  # a list is done with most rows by then
_ROUNDING = 1e-9  # of a total, and far more than another order of adding can change it
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.bool_)

Parts = dict[str | Formula, list[tuple[int, Normal]]]  # by column, the conditions on it, each with its rule


def bit_vectors(program: Program, decision: Decision) -> "BitVectors | None":
    """Of a list or a vote. None unless they pay, and each part of a rule sets one column against literals."""
    rules, parts = decision.rules, Parts()
    for at, rule in enumerate(rules):
        for part in conjuncts(rule.normal):
            first, *_ = tests = [*tests_in(part)]
            for test in tests:
                is_literal = values_in(test) or isinstance(test, IsMissing)
                if not is_literal or test.subject != first.subject or needs_text(program, test):
                    return None
            parts.setdefault(column_key(first.subject), []).append((at, part))
    if decision.policy.is_ordered:
        groups, work = [[*range(len(rules))]], _comparisons(rules[:_LIST_RULES])
    else:
        groups = [sorted(own, key=lambda at: -rules[at].weight) for own in decision.rules_by_label]
        work = _comparisons(rules) + _VOTE_COST * len(rules)
    pays = parts and work > _COLUMN_COST * len(parts) + _RULE_COST * len(rules)
    return BitVectors(program, decision, parts, groups) if pays else None


def _comparisons(rules: Sequence[Rule]) -> int:
    return sum(min(len(values_in(test)), FEW_VALUES) for rule in rules for test in tests_in(rule.normal))


class BitVectors:
    """Each group of rules fills whole bytes. A spare bit stands for `else`, and is never set."""

    def __init__(self, program: Program, decision: Decision, parts: Parts, groups: list[list[int]]) -> None:
        default = len(decision.rules)
        padded = [own + [default] * (-len(own) % 8) for own in groups]
        self._bytes = [*starmap(range, pairwise(accumulate((len(own) // 8 for own in padded), initial=0)))]
        bits = [*chain(*padded)]
        self._rules = np.array(bits + [default] * (64 - len(bits) % 64), np.int32)
        self._weights = np.array([*(rule.weight for rule in decision.rules), 0.0])[self._rules]
        bit_of = self._rules.argsort()
        self._in_file_order = [bit_of[sorted(own)] for own in groups]
        # For each byte and each value of it: the total weight of its rules, and the first of its bits.
        self._totals = np.einsum("pb,vb->pv", self._weights.reshape(-1, 8), _BITS)
        firsts = np.arange(0, len(self._rules), 8)[:, None] + _BITS.argmax(axis=1)
        self._firsts = np.where(_BITS.any(axis=1), firsts, len(self._rules) - 1).astype(np.int32)
        self._columns = [(key, *self._table(program, key, own)) for key, own in parts.items()]

    def first(self, columns: Columns) -> Array:
        """Of a list, each row's first rule that holds."""
        return self._first_of(self._holding(columns), *self._bytes)

    def scores(self, columns: Columns, name_strongest: bool) -> Iterator[tuple[Array, Array | None]]:
        """Of a vote, each label's total and, if asked for, its strongest rule that holds.

        The totals are added a byte at a time, and in the file's order only where rounding could decide.
        """
        holding = self._holding(columns)
        totals = np.zeros((len(self._bytes), len(holding)))
        for total, own in zip(totals, self._bytes, strict=True):
            for at in own:
                total += self._totals[at].take(holding[:, at], mode="wrap")
        is_near = totals > totals.max(axis=0) * (1 - _ROUNDING)
        if len(rows := np.flatnonzero(is_near.sum(axis=0, dtype=np.int16) > 1)):
            holds = np.unpackbits(holding[rows], axis=1).T
            for total, bits in zip(totals, self._in_file_order, strict=True):
                total[rows] = add_in_blocks([*(holds[bits] * self._weights[bits, None])] or [0.0])
        strongest = (self._first_of(holding, own) if name_strongest else None for own in self._bytes)
        return zip(totals, strongest, strict=True)

    def _table(
        self, program: Program, key: str | Formula, parts: list[tuple[int, Normal]]
    ) -> tuple[Intervals | None, Array]:
        """A column's intervals, unless it has codes, and the bits of each. One value speaks for them all."""
        if isinstance(key, str) and key in text_codes(program):
            intervals, examples = None, np.arange(UNNAMED + 1 + len(text_codes(program)[key]))
        else:
            intervals = Intervals(test for _, part in parts for test in tests_in(part))
            examples = intervals.edges
        passes = np.ones((self._rules[-1] + 1, len(examples)), np.bool_)
        passes[-1] = False
        for at, part in parts:
            passes[at] &= degree_of(part, program)({key: examples})
        return intervals, np.packbits(passes[self._rules], axis=0).T.copy()

    def _holding(self, columns: Columns) -> Array:
        """Rows by bytes: the bits of the rules that hold."""
        by_column = (
            table.take(intervals.of(columns[key]) if intervals else columns[key], axis=0, mode="wrap")
            for key, intervals, table in self._columns
        )
        return reduce(iand, by_column)

    def _first_of(self, holding: Array, group: range) -> Array:
        first = np.full(len(holding), len(self._rules) - 1, np.int32)
        for at in group:
            np.minimum(first, self._firsts[at].take(holding[:, at], mode="wrap"), out=first)
        return self._rules.take(first)
