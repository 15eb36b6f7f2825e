"""Two-sample tests of shares and means, and the population stability index."""

import math
from dataclasses import dataclass

import numpy as np

from rulegen.evaluation.metrics import log_odds
from rulegen.interpreter.arrays import Array

# Below this many rows, the mean of a skewed outcome is too far from normal to test.
_FEWEST_FOR_A_MEAN = 30


@dataclass(frozen=True)
class Statistic:
    """A share or, with an `sd`, a mean. `size` is the effective number of rows behind it."""

    value: float
    size: float
    sd: float | None = None

    @property
    def standard_error(self) -> float:
        if self.sd is not None:
            return self.sd / math.sqrt(self.size)
        smoothed = (self.value * self.size + 1) / (self.size + 2)  # a share of 0 or 1 is not certain
        return math.sqrt(smoothed * (1 - smoothed) / self.size)


def p_value(first: Statistic, second: Statistic) -> float:
    """Two-sided: Fisher's exact test for shares, and for means a z-test with the larger of the two sds."""
    if first.sd is None or second.sd is None:
        return _fisher(
            *(round(count) for each in (first, second) for count in (each.value * each.size, each.size))
        )
    spread = max(first.sd, second.sd) * math.sqrt(1 / first.size + 1 / second.size)
    if min(first.size, second.size) < _FEWEST_FOR_A_MEAN or first.value == second.value:
        return 1.0
    return math.erfc(abs(first.value - second.value) / spread / math.sqrt(2)) if spread else 0.0


def effect(first: Statistic, second: Statistic) -> float:
    """The size of a difference as a log odds ratio, or for means its equal on the logistic scale."""
    if first.sd is None or second.sd is None:
        return abs(log_odds(first.value, first.size) - log_odds(second.value, second.size))
    spread = max(first.sd, second.sd)
    return abs(first.value - second.value) / spread * math.pi / math.sqrt(3) if spread else math.inf


def psi(shares: Array, reference: Array, size: float) -> float:
    """The population stability index. An empty bin is taken to hold half a row of `size`."""
    now, before = (np.maximum(each, 0.5 / max(size, 1)) for each in (shares, reference))
    return float(np.sum((now - before) * np.log(now / before)))


def _fisher(hits: int, size: int, other_hits: int, other_size: int) -> float:
    """Twice the hypergeometric tail."""
    if hits * other_size < other_hits * size:
        hits, size, other_hits, other_size = other_hits, other_size, hits, size
    together = hits + other_hits
    term = math.exp(
        _log_choose(size, hits)
        + _log_choose(other_size, other_hits)
        - _log_choose(size + other_size, together)
    )
    tail = 0.0
    while term > tail * 1e-6 and tail < 0.5:
        tail += term
        term *= (size - hits) * (together - hits) / ((hits + 1) * (other_size - together + hits + 1))
        hits += 1
    return min(1.0, 2 * tail)


def _log_choose(whole: int, part: int) -> float:
    return math.lgamma(whole + 1) - math.lgamma(part + 1) - math.lgamma(whole - part + 1)
