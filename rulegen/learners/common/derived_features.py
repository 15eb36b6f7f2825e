"""Feature construction: the differences, ratios and sums of two columns that predict better than either."""

import math
import string
from dataclasses import dataclass
from itertools import count

import numpy as np

from rulegen.learners.common.condition_costs import BITS_PER_CONDITION
from rulegen.learners.common.pair_screening import PairScreen
from rulegen.learners.common.problem import Array, Feature, Problem
from rulegen.learners.common.sampling import sample_rows
from rulegen.model import OPERATIONS, Arithmetic, Let, Reference, Type

_SAMPLE_ROWS = 1_500
_MAX_PROPOSALS = 6
_WORDS = {"-": "minus", "/": "per", "+": "plus"}
_SHARP = 0.6  # a threshold whose chi-square is this share of the rows all but decides the class
_SPACED = str.maketrans(dict.fromkeys(string.punctuation, " "))

Relation = tuple[str, int, int]


@dataclass(frozen=True)
class DerivedFeature:
    let: Let
    feature: Feature
    cost: float  # in conditions: the line itself, and the bits that pick it out of all the pairs


def propose_derived(problem: Problem) -> list[DerivedFeature]:
    features = [feature for feature in problem.features if feature.type is Type.NUMBER]
    if len(features) < 2:
        return []
    rows = sample_rows(problem, _SAMPLE_ROWS, "pairs")
    screen = PairScreen(
        np.array([feature.values[rows] for feature in features], np.float64), problem.classes[rows]
    )
    if len(screen.columns) < 2:
        return []
    pairs = len(screen.columns) * (len(screen.columns) - 1)
    taken = {problem.target.casefold(), *(feature.name.casefold() for feature in problem.features)}
    proposals = []
    # By chance alone, the best of many chi-squares reaches about twice the logarithm of their number.
    for op, *pair in _best_relations(screen, chance=2 * math.log(pairs) + 4):
        left, right = (features[screen.columns[at]] for at in pair)
        name = _fresh_name(op, left.name, right.name, taken)
        let = Let(name, Arithmetic(op, Reference(left.name), Reference(right.name)))
        feature = Feature(name, Type.NUMBER, _computed(op, left.values, right.values))
        proposals.append(DerivedFeature(let, feature, 1 + math.log2(pairs) / BITS_PER_CONDITION))
    return proposals


def _best_relations(screen: PairScreen, chance: float) -> list[Relation]:
    """Of the likely pairs, those whose best threshold beats both columns' own by more than chance."""
    pairs = screen.likely_pairs(chance)
    relations = [(op, *screen.as_written(op, pair)) for op in _WORDS for pair in pairs]
    sides = np.array([pair for _, *pair in relations]).reshape(len(_WORDS), -1, 2)
    values = [_computed(op, *screen.numbers[each.T]) for op, each in zip(_WORDS, sides, strict=True)]
    scores = screen.best_cuts(np.concatenate(values))
    gains = scores - screen.alone[sides.reshape(-1, 2)].max(axis=1)
    for at in np.flatnonzero(gains > chance):
        op, *pair = relations[at]
        # Only amounts of one unit can be added or subtracted. A result that decides the class shows that too.
        share = scores[at] / len(screen.classes) * (gains[at] > scores[at] / 4)
        if (
            op != "/"
            and share < _SHARP
            and not ((op == "-" or share > _SHARP / 2) and screen.look_alike(*pair))
        ):
            gains[at] = 0
    chosen: dict[frozenset[int], Relation] = {}  # the better relation of each pair
    for at in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > chance)]:
        chosen.setdefault(frozenset(relations[at][1:]), relations[at])
    return [*chosen.values()][:_MAX_PROPOSALS]


def _computed(op: str, left: Array, right: Array) -> Array:
    """As a `let` gives it: a blank for a result that is not finite."""
    with np.errstate(all="ignore"):
        values: Array = OPERATIONS[op](
            left.astype(np.float64, copy=False), right.astype(np.float64, copy=False)
        )
    values[np.isinf(values)] = np.nan
    return values


def _fresh_name(op: str, left: str, right: str, taken: set[str]) -> str:
    """Shared words appear once: bill_depth_mm / bill_length_mm is bill_depth_per_length."""
    first, second = (name.translate(_SPACED).lower().split() for name in (left, right))
    if min(len(first), len(second)) > 1 and first[-1] == second[-1]:
        first, second = first[:-1], second[:-1]
    if len(second) > 1 and first[:1] == second[:1] and second[1].isalpha():
        second = second[1:]
    name = stem = "_".join([*first, _WORDS[op], *second])
    for number in count(2):
        if name.casefold() not in taken:
            break
        name = f"{stem}_{number}"
    taken.add(name.casefold())
    return name
