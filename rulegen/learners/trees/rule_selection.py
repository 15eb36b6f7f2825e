"""Select the rules that vote: the subset with the fewest errors plus a penalty for its bits."""

import math
from bisect import insort
from collections.abc import Sequence

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from rulegen.learners.common.bitsets import bitset
from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.problem import Array
from rulegen.learners.common.ranked import RankedData
from rulegen.learners.trees.rule_pruning import VotingRule
from rulegen.progress import status

_NO_WINNER = -1  # the winner of a row that no rule covers
_UNITS = 1000  # a weight has three decimals, and votes are added as whole numbers so that none is lost
_TINY = 1e-9


def weight_of(rule: VotingRule) -> float:
    return max(1, round(rule.confidence * _UNITS)) / _UNITS


def select_rules(
    candidates: Sequence[VotingRule],
    data: RankedData,
    penalty: float,
    max_rules: int | None,
    min_support: int,
) -> tuple[list[VotingRule], int]:
    """The rules, by label and the most confident first, and the class for `else`.

    A bit of a rule costs `penalty` errors. The search is greedy, so it starts twice: with rules for every
    class, and with the commonest class left to `else`.
    """
    status("Choosing the rules that vote")
    searches = (_HillClimb(candidates, data, penalty, has_else) for has_else in (True, False))
    best = max(searches, key=_HillClimb.score)
    return best.limited(math.inf if max_rules is None else max_rules, min_support), best.default


class _HillClimb:
    """Hill climbing: rules are added and removed for as long as the score rises."""

    def __init__(
        self, candidates: Sequence[VotingRule], data: RankedData, penalty: float, has_else: bool
    ) -> None:
        self._data, self._penalty = data, penalty
        self._candidates = list(candidates)
        self._chosen: set[VotingRule] = set()
        self._votes = np.zeros((data.height, len(data.labels)), np.int32)
        self._winners = np.full(data.height, _NO_WINNER, np.int32)
        # The last column is _NO_WINNER's. Until there is an `else`, a row that no rule covers is an error.
        self._utility = np.column_stack((data.utility, data.utility.min(axis=1)))
        self.default = int(data.best_class(data.tally()))
        if not has_else:
            self._climb(penalty)
        self._choose_default()
        self._climb(penalty)

    def score(self) -> float:
        utility = self._data.weights @ self._utility[self._data.classes, self._winners]
        return round(float(utility) - self._penalty * math.fsum(rule.bits for rule in self._chosen), 6)

    def limited(self, max_rules: float, min_support: int) -> list[VotingRule]:
        penalty = self._penalty
        while len(self._chosen) > max_rules:
            penalty *= 1.3
            self._climb(penalty, len(self._chosen))
        while True:
            self._climb(self._penalty, max_rules)
            self._choose_default()
            rules = [rule for rule in self._candidates if rule in self._chosen]
            rules.sort(key=lambda rule: (rule.label, -weight_of(rule)))
            decided = dict(zip(rules, self._rows_decided(rules), strict=True))
            too_small = sorted(
                (rule for rule in rules if decided[rule] < min_support), key=decided.__getitem__
            )
            if not too_small:
                return rules
            for rule in too_small[: (len(too_small) + 1) // 2]:  # the others may then have enough
                self._toggle(rule, apply=True)
                self._candidates.remove(rule)

    def _climb(self, penalty: float, most: float = math.inf) -> None:
        def gain(rule: VotingRule) -> float:
            if rule in self._chosen:
                return self._toggle(rule) + penalty * rule.bits
            return self._toggle(rule) - penalty * rule.bits if len(self._chosen) < most else 0.0

        while True:
            gains = {rule: gain(rule) for rule in self._candidates}
            promising = [rule for rule in self._candidates if gains[rule] > _TINY]
            if not promising:
                return
            # One move changes the gains of others. Those that have lost much wait for the next round.
            promising.sort(key=gains.__getitem__)
            while promising:
                rule = promising.pop()
                gains[rule] = gain(rule)
                if gains[rule] <= _TINY:
                    continue
                if promising and gains[rule] < gains[promising[-1]]:
                    insort(promising, rule, key=gains.__getitem__)
                else:
                    self._toggle(rule, apply=True)

    def _toggle(self, rule: VotingRule, apply: bool = False) -> float:
        """The utility gained by adding the rule, or by removing it if it is chosen."""
        vote = round(weight_of(rule) * _UNITS) * (-1 if rule in self._chosen else 1)
        if apply:
            self._chosen ^= {rule}
        rows = (self._votes, self._winners, self._data.classes, self._data.weights)
        return _add_vote(rule.mask, rule.label, vote, apply, *rows, self._utility)

    def _choose_default(self) -> None:
        uncovered = self._data.tally(self._winners == _NO_WINNER)
        if uncovered.any():
            self.default = int(self._data.best_class(uncovered))
        self._utility[:, _NO_WINNER] = self._utility[:, self.default]

    def _rows_decided(self, rules: Sequence[VotingRule]) -> list[int]:
        """A row is decided by its winner's strongest rule. Ties are left out: rounding may settle them."""
        is_clear = np.count_nonzero(self._votes == self._votes.max(axis=1, keepdims=True), axis=1) == 1
        left = {label: bitset(is_clear & (self._winners == label)) for label in {r.label for r in rules}}
        decided = []
        for rule in rules:
            decided.append(int(np.bitwise_count(left[rule.label] & rule.mask).sum()))
            left[rule.label] &= ~rule.mask
        return decided


@lean_kernel
def _add_vote(
    mask: Array, label: int, vote: int, apply: bool, votes: Array, winners: Array, classes: Array,
    weights: Array, utility: Array,
) -> float:  # fmt: skip
    """The utility gained by adding `vote` to `label` on the rows of the mask. Only `apply` makes it last."""
    gained = 0.0
    for word in range(len(mask)):
        bits = mask[word]
        while bits:
            row = 64 * word + np.int64(trailing_zeros(bits))
            bits &= bits - np.uint64(1)
            before = np.int64(winners[row])
            if (before == label) == (vote < 0):  # the winner can change
                after, most = np.int64(_NO_WINNER), 0
                if vote > 0:  # only the label can take the winner's place
                    lead = votes[row, label] + vote - (votes[row, before] if before >= 0 else 0)
                    after = np.int64(label) if lead > 0 or (lead == 0 and label < before) else before
                for other in range(votes.shape[1] if vote < 0 else 0):
                    score = votes[row, other] + vote * (other == label)
                    if score > most:
                        after, most = np.int64(other), score
                gained += weights[row] * (utility[classes[row], after] - utility[classes[row], before])
                if apply:
                    winners[row] = after
            if apply:
                votes[row, label] += vote
    return gained
