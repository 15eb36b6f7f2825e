"""The regularisation path: search at ever lower penalties, until a condition gains less than it costs."""

import math
from typing import NamedTuple

import numpy as np

from rulegen.learners.common.association import is_associated
from rulegen.learners.options import Options
from rulegen.learners.points.finishing import name_rarer_sides, refine_thresholds, separate_sets, share_terms
from rulegen.learners.points.local_search import ScoreSearch
from rulegen.learners.points.newton import in_turn
from rulegen.learners.points.proposals import Penalty, Proposer
from rulegen.learners.points.rounding import final_fit
from rulegen.learners.points.rule_pool import RulePool
from rulegen.learners.points.targets import ScoreTarget
from rulegen.progress import status

_FIRST, _STEP = 0.1, 0.35  # the first penalty as a share of the loss, and from one penalty to the next
_PATH_END = 0.3  # the path runs on below the final penalty, since a rule may only pay together with others
_LEAST = 0.3  # in nats; a lower price changes nothing
_SIZE_OFFSET = 16.0
_ROWS_POWER, _MOST_ROWS = 0.2, 1e6  # up to this size, a larger table is given somewhat more rules
_TIDINESS = 0.1  # on a large table, a nat still costs this share of a condition, which keeps tests round
_TESTED_ROWS = 50  # a smaller table is an illustration, and could pass no test of significance


class Detail(NamedTuple):
    nats: float  # for each condition, beyond the cost of its test
    readability: float


_DETAILS = {"low": Detail(1.5, 0.3), "normal": Detail(0.15, 0.13), "high": Detail(0.0, 0.01)}


class AdditivePath:
    """In a sample, a row stands for `inflation` rows of the table, and is still only one row of evidence."""

    def __init__(self, pool: RulePool, target: ScoreTarget, options: Options, inflation: float) -> None:
        self._inflation = inflation
        self.pool, self.target, self._detail = pool, target, _DETAILS[options.detail]
        self.scores = [target.score(at, [start], iter(())) for at, start in enumerate(target.starts)]
        if target.problem.baseline:
            final_fit(self.scores, 1.0, 1.0)
        self._options, self.searches = options, list[ScoreSearch]()
        self.loss = self._first_loss = target.loss(self.scores)

    @property
    def dispersion(self) -> float:
        return self.target.dispersion(self.loss, self.pool.size)

    @property
    def _nat(self) -> float:
        """What one nat of evidence is worth in the loss."""
        return self.dispersion * self._inflation

    @property
    def ridge(self) -> float:
        return self.target.ridge(self.loss, self.scores)

    def run(self) -> None:
        proposer = Proposer(self.pool, self._options)
        self.searches = [ScoreSearch(score, proposer, self._options) for score in self.scores]
        price = _FIRST * self.loss / math.sqrt(len(self.scores))
        while True:
            status(f"Learning: {self.pool.rule_count} rules so far")
            self._improve(price)
            last = max(_PATH_END * self._readability(), _LEAST * self._nat)
            if price * _STEP**0.5 < last:
                break
            price = max(price * _STEP, last)
        price = self._readability()
        self._improve(price, is_last=True)
        # Where every effect is small against the loss, a few rules are still worth more than none.
        while not self.pool.rule_count and price > _LEAST * self._nat:
            price *= _PATH_END
            self._improve(price, is_last=True)

    def is_significant(self) -> bool:
        """Whether the rules gain far more than chance gives, or else the columns pass a permutation test."""
        pool, problem = self.pool, self.target.problem
        chance = (pool.size + 1) * (math.log(len(pool.columns)) + 4) * self._nat
        if self._first_loss - self.loss > chance or self.target.rows < _TESTED_ROWS:
            return True
        own = [each.binned for each in pool.columns[: pool.plain]]
        sizes, levels = np.array([(each.size, len(each.feature.levels)) for each in own]).T.copy()
        return is_associated(np.array([each.codes for each in own]), problem.classes, sizes, levels)

    def _readability(self) -> float:
        """What one more condition must gain to be worth reading."""
        rows = min(self.target.rows, _MOST_ROWS)
        scale = math.sqrt(max(self.loss, 0) * self._first_loss) * math.pow(rows / 2000, -_ROWS_POWER)
        return self._detail.readability * scale / (self.pool.size + _SIZE_OFFSET)

    def _improve(self, price: float, is_last: bool = False) -> None:
        nat = self._nat
        penalty = Penalty(price + self._detail.nats * nat, nat + _TIDINESS * price, self.ridge)
        for at in in_turn(self.scores):
            search = self.searches[at]
            search.refit(penalty)
            if is_last:
                refine_thresholds(search)
            search.improve(everywhere=is_last)
            if is_last:
                share_terms(search, self.searches)
                name_rarer_sides(search)
                separate_sets(search)
        self.loss = self.target.loss(self.scores)
