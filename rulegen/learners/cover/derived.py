"""Propose differences and ratios of two columns that tell the classes apart better than either column does.

How well a - b follows the classes can be read off the columns' covariances, and a / b off those of their
logarithms. So two matrix products on a sample screen every pair, and only the best few are ever computed.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from rulegen.learners.cover.costs import BITS
from rulegen.learners.cover.sampling import spread_rows
from rulegen.learners.problem import Array, Feature, Problem
from rulegen.model import OPERATIONS, Arithmetic, Let, Reference, Type

_SAMPLE_ROWS = 1_500
_MAX_COLUMNS = 400  # of a wider table, those that say most on their own
_MIN_VALUES = 5  # a column with fewer is a code or a flag, not a quantity
_MAX_PROPOSALS = 6
_MAX_USES = 2  # of one column, so that a single strong one does not fill the list
_WORDS = {"-": "minus", "/": "per"}


@dataclass(frozen=True)
class Proposal:
    let: Let
    feature: Feature
    cost: float  # in conditions: the line itself, and the bits that pick it out of all the pairs


def propose(problem: Problem) -> list[Proposal]:
    features = [feature for feature in problem.features if feature.type is Type.NUMBER]
    if len(features) < 2:
        return []
    rows = spread_rows(problem, _SAMPLE_ROWS)
    usable, numbers = _tamed(np.array([feature.values[rows] for feature in features], np.float64))
    if len(usable) < 2:
        return []
    pairs, classes = len(usable) * (len(usable) - 1), _contrasts(problem.classes[rows])
    # By luck, the best of many pairs reaches about twice the logarithm of their number.
    luck = 2 * math.log(pairs) + 4
    found = [*_screen(numbers, classes, luck, "-"), *_screen(_logarithms(numbers), classes, luck, "/")]
    taken = {problem.target.casefold(), *(feature.name.casefold() for feature in problem.features)}
    proposals = []
    for op, pair in _choose(found):
        left, right = (features[usable[at]] for at in sorted(pair, key=lambda at: _side(numbers[at], op)))
        name = _fresh_name(f"{left.name} {_WORDS[op]} {right.name}", taken)
        with np.errstate(all="ignore"):
            values = OPERATIONS[op](left.values.astype(np.float64), right.values.astype(np.float64))
        values[np.isinf(values)] = np.nan
        let = Let(name, Arithmetic(op, Reference(left.name), Reference(right.name)))
        proposals.append(Proposal(let, Feature(name, Type.NUMBER, values), 1 + math.log2(pairs) / BITS))
    return proposals


def _tamed(numbers: Array) -> tuple[Array, Array]:
    """Which columns are quantities, and those with outliers clipped, blanks at the median, in one unit."""
    numbers[np.isinf(numbers)] = np.nan
    ranked = np.sort(numbers, axis=1)
    usable = np.flatnonzero((ranked[:, 1:] > ranked[:, :-1]).sum(axis=1) >= _MIN_VALUES - 1)
    known = (ranked == ranked).sum(axis=1)[usable]
    low, middle, high = (ranked[usable, (known * share).astype(int)][:, None] for share in (0.01, 0.5, 0.99))
    numbers = numbers[usable]
    return usable, np.where(numbers == numbers, numbers, middle).clip(low, high).clip(-1e100, 1e100)


def _logarithms(numbers: Array) -> Array:
    """Of the sizes. A zero counts as half the smallest size in its column."""
    sizes = np.abs(numbers)
    smallest = np.where(sizes > 0, sizes, 1e100).min(axis=1, keepdims=True)
    return np.log(np.maximum(sizes, smallest / 2 + 1e-300))  # type: ignore[no-any-return]


def _contrasts(classes: Array) -> Array:
    """Rows by classes, centred and scaled so that a column's squared products with them add up to a chi-square."""
    shares = np.bincount(classes) / len(classes)
    present = np.flatnonzero(shares)
    return ((classes[:, None] == present) - shares[present]) / np.sqrt(shares[present])  # type: ignore[no-any-return]


def _screen(numbers: Array, classes: Array, luck: float, op: str) -> list[tuple[float, str, tuple[int, int]]]:
    """The pairs whose difference has a chi-square with the classes that beats both columns' by more than luck."""
    centred = numbers - numbers.mean(axis=1, keepdims=True)
    leanings = centred @ classes
    alone = (leanings**2).sum(axis=1) / (np.einsum("ij,ij->i", centred, centred) + 1e-300)
    kept = np.sort(np.argsort(-alone, kind="stable")[:_MAX_COLUMNS])
    together = _of_differences(leanings[kept]) / (_of_differences(centred[kept]) + 1e-300)
    gains = np.triu(together - np.maximum.outer(alone[kept], alone[kept]), 1)
    left, right = np.nonzero(gains > luck)
    # Rounded, so that the last bits of a matrix product, which vary with the threads, do not settle ties.
    scores = gains[left, right].round(3)
    best = np.argsort(-scores, kind="stable")[: 4 * _MAX_PROPOSALS]
    return [(float(scores[at]), op, (int(kept[left[at]]), int(kept[right[at]]))) for at in best]


def _of_differences(vectors: Array) -> Array:
    """The squared length of the difference of each two vectors, kept clear of rounding noise."""
    products = vectors @ vectors.T
    lengths = np.add.outer(products.diagonal(), products.diagonal())
    return lengths * (1 + 1e-9) - 2 * products  # type: ignore[no-any-return]


def _choose(found: list[tuple[float, str, tuple[int, int]]]) -> list[tuple[str, tuple[int, int]]]:
    """The best pairs. The screen is too rough to choose between difference and ratio for the very best."""
    chosen: list[tuple[str, tuple[int, int]]] = []
    uses: Counter[int] = Counter()
    for _, op, pair in sorted(found, key=lambda each: -each[0]):
        if all(pair != other for _, other in chosen) and max(uses[pair[0]], uses[pair[1]]) < _MAX_USES:
            chosen += [(op, pair)] if chosen else [(op, pair), ("/" if op == "-" else "-", pair)]
            uses.update(pair)
    return chosen[:_MAX_PROPOSALS]


def _side(numbers: Array, op: str) -> tuple[float, float]:
    """Sorts two columns as people write them: price - deposit, but debt / income, with any zeros on top."""
    size = float(np.median(numbers))
    return (0.0, -size) if op == "-" else (-float((numbers <= 0).mean()), abs(size))


def _fresh_name(words: str, taken: set[str]) -> str:
    stem = (
        "_".join(re.sub(r"[\W_]+", " ", words).lower().split())
        if words.isascii()
        else "_".join(words.split())
    )
    name, number = stem, 1
    while name.casefold() in taken:
        number += 1
        name = f"{stem}_{number}"
    taken.add(name.casefold())
    return name
