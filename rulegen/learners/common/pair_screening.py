"""Screen every pair of number columns on a sample, without computing a column for each.

How closely a - b follows the classes can be read off the columns' covariances, and a / b off those of their
logarithms. So a few matrix products rank all the pairs, and only a short list is ever looked at.
"""

import numpy as np

from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.problem import Array
from rulegen.learners.common.sort_keys import CLASS_BITS, sorted_keys

_MIN_CUTS = 4  # a column with fewer thresholds is a code or a flag, not a quantity
_MAX_COLUMNS = 250  # of a wider table, those that predict best alone
_LIKELY_PAIRS = 8  # by each of the two screens
_MIN_SIDE = 5

Pair = tuple[int, int]


class PairScreen:
    """`numbers` is columns by rows. It holds the given `columns` that are quantities."""

    def __init__(self, numbers: Array, classes: Array) -> None:
        self.classes, self.shares = classes, np.bincount(classes) / len(classes)
        numbers[np.isinf(numbers)] = np.nan
        alone = best_cuts(numbers, classes)
        self.columns = np.argsort(-alone, kind="stable")[: min(np.count_nonzero(alone >= 0), _MAX_COLUMNS)]
        self.numbers, self.alone = numbers[self.columns], alone[self.columns]
        ranked = np.sort(self.numbers, axis=1)
        known, each = (ranked == ranked).sum(axis=1), np.arange(len(ranked))
        self.low, self.middle, self.high = (
            ranked[each, (known * share).astype(int)].clip(-1e100, 1e100) for share in (0.01, 0.5, 0.99)
        )
        self.not_positive = (self.numbers <= 0).sum(axis=1)

    def likely_pairs(self, chance: float) -> list[Pair]:
        clipped = np.where(self.numbers == self.numbers, self.numbers, self.middle[:, None])
        clipped = clipped.clip(self.low[:, None], self.high[:, None])
        sizes = np.abs(clipped)
        smallest = np.where(sizes > 0, sizes, 1e100).min(axis=1, keepdims=True)
        logarithms = np.log(np.maximum(sizes, smallest / 2 + 1e-300))
        present = np.flatnonzero(self.shares)
        shares = self.shares[present]
        contrasts = ((self.classes[:, None] == present) - shares) / np.sqrt(shares)
        linear, ratios = (_screen(each, contrasts, chance / 2) for each in (clipped, logarithms))
        return sorted({*linear, *ratios, (0, 1)})  # the two best columns may predict by their sum

    def look_alike(self, left: int, right: int) -> bool:
        """Whether two columns seem to be of one unit: of like spread, and correlated or of like size."""
        pair = self.numbers[[left, right]].clip(self.low[[left, right], None], self.high[[left, right], None])
        pair = pair[:, ~np.isnan(pair).any(axis=0)]
        if pair.shape[1] < _MIN_SIDE:
            return False
        smaller, larger = sorted(pair.std(axis=1))
        is_correlated = (
            np.mean(np.prod(pair - pair.mean(axis=1, keepdims=True), axis=0)) > smaller * larger / 2
        )
        is_level = larger < 1.5 * smaller and abs(np.diff(pair.mean(axis=1))[0]) < smaller / 2
        return bool(is_level or (is_correlated and larger < 3 * smaller))

    def as_written(self, op: str, pair: Pair) -> Pair:
        """In the order that people write: price - deposit, but debt / income, and any zeros on top."""
        keys = abs(self.middle) if op == "/" else -self.middle
        left, right = sorted(pair, key=lambda at: (-self.not_positive[at] * (op == "/"), keys[at]))
        return left, right


def best_cuts(numbers: Array, classes: Array) -> Array:
    """For each column, the chi-square of its best threshold with the classes; -1 if it is no quantity."""
    scores, shares = np.zeros(len(numbers)), np.bincount(classes) / len(classes)
    _best_cuts(sorted_keys(numbers, classes), shares, np.empty(len(shares)), scores)
    return scores


def _screen(numbers: Array, contrasts: Array, least: float) -> list[Pair]:
    """The pairs whose difference follows the classes best, beyond what either column does."""
    by_row = (numbers - numbers.mean(axis=1, keepdims=True)).T.copy()
    signals, signal = _lengths(_products(contrasts, by_row))
    spreads, spread = _lengths(by_row)
    alone = signal / spread
    gains = np.triu(signals / spreads - np.maximum.outer(alone, alone), 1)
    left, right = np.nonzero(gains > least)
    best = np.argsort(-gains[left, right], kind="stable")[:_LIKELY_PAIRS]
    return list(zip(left[best].tolist(), right[best].tolist(), strict=True))


def _lengths(by_row: Array) -> tuple[Array, Array]:
    """The squared length of the difference of each two columns, clear of rounding noise, and of each one."""
    products = _products(by_row, by_row)
    own = products.diagonal() + 1e-300
    return np.add.outer(own, own) * (1 + 1e-9) - 2 * products, own


def _products(left: Array, right: Array) -> Array:
    """`left.T @ right`. BLAS would wake its threads, which costs more than the work and varies the result."""
    products = np.zeros((left.shape[1], right.shape[1]))
    _multiply(left, right, products)
    return products


@lean_kernel
def _multiply(left: Array, right: Array, products: Array) -> None:
    for start in range(0, len(left), 64):  # a block of rows stays in the cache
        for at in range(len(products)):
            sums = products[at]
            for row in range(start, start + 64 if start + 64 < len(left) else len(left)):
                factor, others = left[row, at], right[row]
                for other in range(len(sums)):
                    sums[other] += factor * others[other]


@lean_kernel
def _best_cuts(keys: Array, shares: Array, below: Array, scores: Array) -> None:
    rows = keys.shape[1]
    for column in range(len(scores)):
        for each in range(len(below)):
            below[each] = 0.0
        cuts, squares = 0, 0.0  # the latter sums, over the classes, below ** 2 / share
        for at in range(1, rows - _MIN_SIDE + 1):
            key = keys[column, at - 1]
            label = np.uint64(key & CLASS_BITS)
            squares += (2 * below[label] + 1) / shares[label]
            below[label] += 1
            if at >= _MIN_SIDE and key | CLASS_BITS < keys[column, at]:
                cuts += 1
                score = (squares - at * at) * rows / (at * (rows - at))
                if score > scores[column]:
                    scores[column] = score
        if cuts < _MIN_CUTS:
            scores[column] = -1.0
