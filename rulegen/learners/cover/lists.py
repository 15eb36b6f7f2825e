"""A decision list under search."""

from dataclasses import dataclass

import numpy as np

from rulegen.learners.cover.goals import Goal
from rulegen.learners.cover.routing import route
from rulegen.learners.problem import Array, Problem


@dataclass(frozen=True, eq=False, slots=True)
class Conjunction:
    """The tests of a rule. Its label follows from the rows that it decides."""

    tests: Array
    columns: list[int]
    cost: float
    covered: Array  # one bit a row


class RuleList:
    """Rules in order, with the rows that each branch (the rules, then `else`) decides and what they earn."""

    __slots__ = ("cost", "earned", "earnings", "routes", "rules", "support", "tally")

    def __init__(self, problem: Problem, goal: Goal, rules: list[Conjunction]) -> None:
        self.rules = rules
        covers = np.array([rule.covered for rule in rules]) if rules else np.empty((0, 0), np.uint64)
        self.routes = np.empty((2, problem.height), np.uint16)
        self.tally = np.zeros((len(rules) + 1, len(problem.labels)))
        self.support = np.zeros(len(rules) + 1, np.int64)
        route(covers, problem.classes, problem.weights, self.routes, self.tally, self.support)
        self.earnings = goal.earnings(self.tally)
        self.earned = float(np.add.reduce((self.tally * self.earnings).ravel()))
        self.cost = sum([rule.cost for rule in rules])

    def value(self, price: float) -> float:
        return self.earned - price * self.cost

    def without(self, at: int) -> list[Conjunction]:
        return self.rules[:at] + self.rules[at + 1 :]
