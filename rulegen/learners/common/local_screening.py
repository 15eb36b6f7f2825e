"""Find the derived features that matter only within one rule, which a screen of the whole table misses."""

from collections.abc import Iterator, Sequence

import numpy as np

from rulegen.learners.common.comparisons import comparable_values, comparison_scores
from rulegen.learners.common.derived_features import MAX_COMPARED, FeatureScreen, best_pairs, chance_of
from rulegen.learners.common.lets import DerivedFeature, computed
from rulegen.learners.common.pair_screening import best_cuts
from rulegen.learners.common.problem import Array
from rulegen.model import Type, names_in

_SIDE_ROWS = 250  # of each side, that a screen looks at
_MAX_OPERANDS = 3
_EXPLAINED = 0.4  # the share of what the present test leaves unexplained, that a proposal must explain
_OPERATORS = "/-+*"


def local_features(
    screen: FeatureScreen, sides: Sequence[Array], passing: Sequence[float], tested: DerivedFeature | None
) -> Iterator[DerivedFeature]:
    """Features that part two `sides` of rows far better than the test on `tested` does.

    That test passes the shares of them in `passing`.
    """
    for index in screen.texts:
        classes = np.repeat(np.arange(2), [*map(len, sides)])
        yield from index.propose(np.concatenate(sides), classes, 2)
    sides = [
        each[np.arange(min(len(each), _SIDE_ROWS)) * len(each) // min(len(each), _SIDE_ROWS)]
        for each in sides
    ]
    rows, classes = np.concatenate(sides), np.repeat(np.arange(2, dtype=np.int32), [*map(len, sides)])
    sizes = [*map(len, sides)]
    share = np.average(passing, weights=sizes)
    best = (
        (passing[0] - passing[1]) ** 2 * sizes[0] * sizes[1] / len(rows) / (share * (1 - share) + 1e-9)
    )  # chi-square
    numbers = screen.numbers[:MAX_COMPARED]
    if len(numbers) > 1:
        values = comparable_values(numbers, rows)
        best = max(best, best_cuts(values, classes).max())

    def least(candidates: int) -> float:
        return best + max(chance_of(candidates), _EXPLAINED * (len(rows) - best))

    for group, whole in screen.alike_loosely:
        scores = comparison_scores(whole[:, rows], classes, group[0].is_ordered)
        for left, right in best_pairs(scores - least(scores.size), 1):
            yield from screen.comparison(group[left], group[right])
    if len(numbers) < 2:
        return
    scores = comparison_scores(values, classes, True)
    for left, right in best_pairs(scores - least(scores.size), 1):
        yield from screen.comparison(numbers[left], numbers[right])
        best = scores[left, right]
    if (
        tested
        and tested.feature.type is Type.NUMBER
        and len(operands := names_in(tested.formula)) < _MAX_OPERANDS
    ):
        own = tested.feature.values[rows]
        scores = best_cuts(np.concatenate([computed(op, own, values) for op in _OPERATORS]), classes)
        scores[np.tile([each.name in operands for each in numbers], len(_OPERATORS))] = 0
        if scores.max() > least(len(scores)):
            op, other = divmod(int(scores.argmax()), len(numbers))
            yield from screen.arithmetic(_OPERATORS[op], tested, DerivedFeature(numbers[other]))
