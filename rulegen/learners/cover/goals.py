"""What a list is for: what each branch earns from a row, and what a longer list must earn to be believed."""

import math
from copy import copy
from typing import NamedTuple

import numpy as np

from rulegen.learners.options import Options
from rulegen.learners.problem import Array, Problem


class Caution(NamedTuple):
    """The weights of the three charges that a list pays for its size. docs/learner.md has the formula."""

    each: float  # any condition can catch a few rows by luck
    noise: float  # the more errors there are to pick from, the more it can catch
    reading: float  # doubling a list must be worth the reading, however large the table
    lowest_price: float  # in rows; a search at a lower one finds only flukes


_FOR_LABELS = {
    "low": Caution(1.0, 2.2, 0.06, 1.0),
    "normal": Caution(0.4, 2.0, 0.008, 0.5),
    "high": Caution(0.5, 1.6, 0, 0.35),
}
_FOR_CHANCES = {
    "low": Caution(7, 0, 0.02, 5),
    "normal": Caution(5, 0, 0.002, 3),
    "high": Caution(4, 0, 0, 2.5),
}
# Without this head start, the first condition would cost far more than the third.
_HEAD_START = 2.0
# A class ten times rarer counts a seventh more when a rule is weighed against its conditions.
_RARITY = 0.06
# A new segment is sought as if it raised the odds of a class this much. A slight tilt finds broad ones.
_TILT = 1.4


class Goal:
    """Each row earns its reward under the label of the branch that decides it."""

    cautions = _FOR_LABELS
    # Whether the gain foreseen for a rule is all that it brings. If not, only trying the list can tell.
    foresees = True

    def __init__(self, problem: Problem, options: Options) -> None:
        self.reward, self.by_label = problem.reward, np.ascontiguousarray(problem.reward.T)
        self.is_diagonal = np.count_nonzero(self.reward) == np.count_nonzero(self.reward.diagonal())
        self.caution = self.cautions[options.detail]
        totals = np.bincount(problem.classes, problem.weights, len(problem.labels))
        if options.goal == "accuracy" and np.array_equal(self.reward, np.eye(len(totals))):
            # Rare classes lose their rules first. Labels still go by the plain count.
            lean = np.maximum(totals, 1e-9 * totals.sum()) ** -_RARITY
            self.by_label = np.diag(lean * totals.sum() / (lean @ totals))
        self.most = self._most()  # that a row of each class can earn
        self.perfect = float(totals @ self.most)
        stakes = self._stakes()
        # One row's worth: the typical size of a stake, so that weights and costs may come in any unit.
        # Whole weights count rows.
        are_rows = np.array_equal(problem.weights, problem.weights.round())
        squares = totals if are_rows else np.bincount(problem.classes, problem.weights**2, len(totals))
        self.unit = float(squares @ stakes**2 / (totals @ stakes))
        self.rows = float(totals @ stakes) / self.unit
        self.least_stake = float(
            problem.weights.min(where=problem.weights > 0, initial=np.inf) * stakes.min()
        )
        rarest_first: list[int] = totals.argsort(kind="stable").tolist()
        only_positive = options.positive is not None and len(totals) == 2
        self.sought = [problem.labels.index(options.positive)] if only_positive else rarest_first

    def with_any_label(self) -> "Goal":
        """The same goal, were the rules not bound to give the positive class."""
        free = copy(self)
        free.sought = list(range(len(self.reward)))
        return free

    def labels(self, tally: Array) -> Array:
        """The label of each branch, from its rows by class."""
        if len(self.sought) == 1:
            return np.array([self.sought[0]] * (len(tally) - 1) + [1 - self.sought[0]])
        return self.best_labels(tally)

    def best_labels(self, tally: Array) -> Array:
        # Without costs, the product of two large matrices is not needed.
        rewards: Array = tally * self.reward.diagonal() if self.is_diagonal else tally.dot(self.reward)
        return rewards.argmax(axis=1)  # type: ignore[no-any-return]

    def earnings(self, tally: Array) -> Array:
        """What each branch earns from a row of each class."""
        return self.by_label.take(self.labels(tally), axis=0)

    def favouring(self, label: int, rows: Array) -> Array:
        """What a new rule for `label` would earn, if it took from a branch with these rows by class."""
        return self.by_label[label]  # type: ignore[no-any-return]

    def loss(self, earned: float) -> float:
        """What a list falls short by, in rows."""
        return max(self.perfect - earned, 0.0) / self.unit

    def charge(self, size: float, loss: float) -> float:
        """What a list of this size must save, in rows, to be believed on a table with this much loss."""
        each, noise, reading, _ = self.caution
        spread, doublings = math.sqrt(loss * (size + _HEAD_START)), math.log(size + _HEAD_START)
        return each * size + noise * spread + reading * math.sqrt(loss * self.rows) * doublings

    def lowest_price(self, size: float, loss: float) -> float:
        """In rows. It is well below what `charge` asks, since a good rule may need a cheap start."""
        noise = 0.45 * self.caution.noise * math.sqrt(loss / (size + 8))
        # However much is left to learn, a rule that would put a whole class right must get its chance.
        whole_class = self.rows / len(self.reward) / 4
        return min(max(noise, self.caution.lowest_price), whole_class)

    def _most(self) -> Array:
        return self.by_label.max(axis=0)  # type: ignore[no-any-return]

    def _stakes(self) -> Array:
        return np.ptp(self.by_label, axis=0)  # type: ignore[no-any-return]


class ProbabilityGoal(Goal):
    """Each row earns the logarithm of the probability that its branch gives to its class."""

    cautions = _FOR_CHANCES
    foresees = False

    def labels(self, tally: Array) -> Array:
        return self.best_labels(tally)

    def earnings(self, tally: Array) -> Array:
        rows = tally + self.unit
        return np.log(rows / rows.sum(axis=1, keepdims=True))  # type: ignore[no-any-return]

    def favouring(self, label: int, rows: Array) -> Array:
        rows = rows + self.unit
        rows[label] *= _TILT
        return np.log(rows / rows.sum())  # type: ignore[no-any-return]

    def _most(self) -> Array:
        return np.zeros(len(self.reward))

    def _stakes(self) -> Array:
        return np.ones(len(self.reward))


def goal_of(problem: Problem, options: Options) -> Goal:
    return (ProbabilityGoal if options.goal == "probability" else Goal)(problem, options)
