"""A decision list under search: which rule decides each row, and where a new rule would gain most."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from rulegen.learners.common.bitsets import ONE
from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.problem import Array
from rulegen.learners.cover.objective import Objective


@dataclass(eq=False, slots=True)
class Conjunction:
    """The tests of a rule. Its label follows from the rows that it decides."""

    tests: Array
    masks: Array  # for each test, the bitset of the rows that pass it
    columns: list[int]
    cost: float
    covered: Array  # the bitset of the rows that pass them all

    @classmethod
    def of(cls, tests: Array, masks: Array) -> "Conjunction":
        covered = np.bitwise_and.reduce(masks)
        return cls(tests, masks, tests["column"].tolist(), sum(tests["cost"].tolist()), covered)

    @property
    def signature(self) -> int:
        """The same for rules that cover the same rows."""
        return crc32(self.covered.data)

    def ignoring(self, column: int) -> list["Conjunction"]:
        """The rule without its tests on a column, unless it has no others."""
        if column not in self.columns:
            return [self]
        kept = self.tests["column"] != column
        return [self.of(self.tests[kept], self.masks[kept])] if kept.any() else []


class RuleList:
    """Rules in order. `routes` has each row's first and second matching branch, where `else` is the last."""

    __slots__ = ("cost", "payoffs", "routes", "rules", "statistics", "support", "utility")

    def __init__(self, objective: Objective, height: int, rules: list[Conjunction]) -> None:
        self.rules, self.cost = rules, sum([rule.cost for rule in rules])
        covers = np.array([rule.covered for rule in rules]) if rules else np.empty((0, 0), np.uint64)
        self.routes, self.support = np.empty((2, height), np.uint16), np.zeros(len(rules), np.int64)
        _route(covers, self.routes, self.support)
        self.statistics = objective.statistics(self.routes[0], len(rules) + 1)
        self.payoffs = objective.payoffs(self.statistics)
        self.utility = float(np.add.reduce(self.statistics * self.payoffs, None))

    @property
    def columns(self) -> set[int]:
        return {column for rule in self.rules for column in rule.columns}

    def penalised(self, penalty: float) -> float:
        return self.utility - penalty * self.cost

    def without(self, at: int) -> list[Conjunction]:
        return self.rules[:at] + self.rules[at + 1 :]


@lean_kernel
def _route(covers: Array, routes: Array, support: Array) -> None:
    otherwise = len(covers)
    for row in range(routes.shape[1]):
        routes[0, row] = routes[1, row] = otherwise
    for word in range(covers.shape[1]):
        once = twice = np.uint64(0)
        for branch in range(otherwise):
            bits, decided = covers[branch, word] & ~twice, np.int64(0)
            twice |= bits & once
            once |= bits
            while bits:
                bit = np.uint64(trailing_zeros(bits))
                routes[(twice >> bit) & ONE, np.uint64(64 * word) + bit] = branch
                decided += np.int64(~(twice >> bit) & ONE)
                bits &= bits - ONE
            support[branch] += decided
