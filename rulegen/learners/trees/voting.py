"""Choose the candidates that are to vote: the subset with the fewest errors plus the price of its rules."""

import math
from collections.abc import Sequence

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from rulegen.learners.compiling import lean_kernel
from rulegen.learners.problem import Array
from rulegen.learners.trees.sample import Sample
from rulegen.learners.trees.shortening import Candidate, row_mask
from rulegen.progress import status

NOBODY = -1  # the winner of a row that no rule covers
_UNITS = 1000  # a weight has three decimals, and votes are added as whole numbers so that none is lost
_TINY = 1e-9


def weight_of(rule: Candidate) -> float:
    return max(1, round(rule.confidence * _UNITS)) / _UNITS


def elect(
    candidates: Sequence[Candidate], sample: Sample, price: float, max_rules: int | None, min_support: int
) -> tuple[list[Candidate], int]:
    """The rules, by label and the most confident first, and the class for `else`.

    A bit of a rule costs `price` errors. The search is greedy, so it starts twice: with rules for every
    class, and with the commonest class left to `else`.
    """
    status("Choosing the rules that vote")
    elections = (_Election(candidates, sample, price, has_else) for has_else in (True, False))
    best = max(elections, key=_Election.worth)
    return best.limited(math.inf if max_rules is None else max_rules, min_support), best.default


class _Election:
    """Hill climbing: rules come and go for as long as that pays."""

    def __init__(self, candidates: Sequence[Candidate], sample: Sample, price: float, has_else: bool) -> None:
        self._sample, self._price = sample, price
        self._candidates = list(candidates)
        self._chosen: set[Candidate] = set()
        self._votes = np.zeros((sample.height, len(sample.labels)), np.int32)
        self._winners = np.full(sample.height, NOBODY, np.int32)
        # The last column is NOBODY's. Until there is an `else`, a row that no rule covers is an error.
        self._payoff = np.column_stack((sample.payoff, sample.payoff.min(axis=1)))
        self.default = int(sample.best_class(sample.tally()))
        if not has_else:
            self._climb(price)
        self._settle_default()
        self._climb(price)

    def worth(self) -> float:
        earned = self._sample.weights @ self._payoff[self._sample.classes, self._winners]
        return round(float(earned) - self._price * math.fsum(rule.bits for rule in self._chosen), 6)

    def limited(self, max_rules: float, min_support: int) -> list[Candidate]:
        price = self._price
        while len(self._chosen) > max_rules:
            price *= 1.3
            self._climb(price, len(self._chosen))
        while True:
            self._climb(self._price, max_rules)
            self._settle_default()
            rules = [rule for rule in self._candidates if rule in self._chosen]
            rules.sort(key=lambda rule: (rule.label, -weight_of(rule)))
            decided = dict(zip(rules, self._rows_decided(rules), strict=True))
            scant = sorted((rule for rule in rules if decided[rule] < min_support), key=decided.__getitem__)
            if not scant:
                return rules
            for rule in scant[: (len(scant) + 1) // 2]:  # the others may then have enough
                self._toggle(rule, apply=True)
                self._candidates.remove(rule)

    def _climb(self, price: float, most: float = math.inf) -> None:
        def profit(rule: Candidate) -> float:
            if rule in self._chosen:
                return self._toggle(rule) + price * rule.bits
            return self._toggle(rule) - price * rule.bits if len(self._chosen) < most else 0.0

        while True:
            profits = {rule: profit(rule) for rule in self._candidates}
            hopeful = [rule for rule in self._candidates if profits[rule] > _TINY]
            if not hopeful:
                return
            # One move changes the worth of others. Those that have lost much wait for the next round.
            while hopeful:
                hopeful.sort(key=profits.__getitem__)
                rule = hopeful.pop()
                profits[rule] = profit(rule)
                if profits[rule] <= _TINY:
                    continue
                if hopeful and profits[rule] < profits[hopeful[-1]]:
                    hopeful.append(rule)
                else:
                    self._toggle(rule, apply=True)

    def _toggle(self, rule: Candidate, apply: bool = False) -> float:
        """What would be won by letting the rule in, or out if it is in."""
        vote = round(weight_of(rule) * _UNITS) * (-1 if rule in self._chosen else 1)
        if apply:
            self._chosen ^= {rule}
        rows = (self._votes, self._winners, self._sample.classes, self._sample.weights)
        return _add_vote(rule.mask, rule.label, vote, apply, *rows, self._payoff)

    def _settle_default(self) -> None:
        uncovered = self._sample.tally(self._winners == NOBODY)
        if uncovered.any():
            self.default = int(self._sample.best_class(uncovered))
        self._payoff[:, NOBODY] = self._payoff[:, self.default]

    def _rows_decided(self, rules: Sequence[Candidate]) -> list[int]:
        """A row is decided by its winner's strongest rule. Ties are left out: rounding may settle them."""
        is_clear = np.count_nonzero(self._votes == self._votes.max(axis=1, keepdims=True), axis=1) == 1
        left = {label: row_mask(is_clear & (self._winners == label)) for label in {r.label for r in rules}}
        decided = []
        for rule in rules:
            decided.append(int(np.bitwise_count(left[rule.label] & rule.mask).sum()))
            left[rule.label] &= ~rule.mask
        return decided


@lean_kernel
def _add_vote(
    mask: Array, label: int, vote: int, apply: bool, votes: Array, winners: Array, classes: Array,
    weights: Array, payoff: Array,
) -> float:  # fmt: skip
    """The payoff of adding `vote` to `label` on the rows of the mask. Only `apply` makes it last."""
    won = 0.0
    for word in range(len(mask)):
        bits = mask[word]
        while bits:
            row = 64 * word + np.int64(trailing_zeros(bits))
            bits &= bits - np.uint64(1)
            before = np.int64(winners[row])
            if (before == label) == (vote < 0):  # the winner can change
                after, most = NOBODY, 0
                for kind in range(votes.shape[1]):
                    score = votes[row, kind] + vote * (kind == label)
                    if score > most:
                        after, most = kind, score
                won += weights[row] * (payoff[classes[row], after] - payoff[classes[row], before])
                if apply:
                    winners[row] = after
            if apply:
                votes[row, label] += vote
    return won
