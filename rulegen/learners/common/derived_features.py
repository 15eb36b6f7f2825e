"""Feature construction: what a learner may test besides the table's columns as they stand."""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

import numpy as np

from rulegen.learners.common.comparisons import (
    comparable_values,
    comparison_of,
    comparison_scores,
    texts_alike,
)
from rulegen.learners.common.condition_costs import BITS_PER_CONDITION
from rulegen.learners.common.date_features import date_features
from rulegen.learners.common.integer_codes import integer_categories
from rulegen.learners.common.lets import DerivedFeature, LetNames, computed
from rulegen.learners.common.pair_screening import PairScreen, best_cuts
from rulegen.learners.common.problem import Array, Feature, Problem
from rulegen.learners.common.sampling import sample_rows
from rulegen.learners.common.trends import admissible
from rulegen.learners.common.virtual_features import Ranks
from rulegen.learners.common.words import WordIndex
from rulegen.model import Type

_SAMPLE_ROWS, _WORD_ROWS = 1_500, 20_000
_MAX_PROPOSALS, _MAX_WORDS = 6, 24
MAX_COMPARED, _MAX_COMPARISONS, _COMPARED_CELLS = 60, 250, 30_000_000
_OPERATORS = "-/+"
_SHARP = 0.6  # a threshold whose chi-square is this share of the rows all but decides the class


def plain_features(problem: Problem) -> list[Feature]:
    """The columns, and each ordered category again by its order. Free text is tested only for its words."""
    features = [
        each for each in problem.features if not (each.has_words and 5 * len(each.levels) > problem.height)
    ]
    ordered = (
        each for each in features if each.order and (len(each.levels) > 2 or each.name in problem.signs)
    )
    found = [*(features or problem.features), *map(_ranks, ordered), *integer_categories(problem)]
    return [each.feature for each in admissible(problem, map(DerivedFeature, found))]


def _ranks(feature: Feature) -> Ranks:
    places = {value: at for at, value in enumerate(feature.order)}
    lookup = np.array([*(places.get(level, np.nan) for level in feature.levels), np.nan])
    return Ranks(feature.name, Type.CATEGORY, lookup[feature.values], order=feature.order)


def chance_of(candidates: int) -> float:
    """By chance alone, the best of many chi-squares reaches about twice the logarithm of their number."""
    return 2 * math.log(candidates) + 4


def let_cost(columns: int) -> float:
    return 1 + math.log2(columns * (columns - 1)) / BITS_PER_CONDITION


class FeatureScreen:
    """Proposes derived features, each at most once. Unless it `combines` columns, it proposes only words."""

    def __init__(self, problem: Problem, combines: bool) -> None:
        self.problem, self.combines, self.names = problem, combines, LetNames(problem)
        self.texts = [WordIndex(each) for each in problem.features if each.has_words]
        self.numbers = [each for each in problem.features if each.type is Type.NUMBER and combines]
        self._proposed: set[tuple[str, frozenset[str]]] = set()

    def propose(self) -> list[DerivedFeature]:
        """Those that tell the classes apart on the whole table."""
        problem, found = self.problem, []
        for index in self.texts:
            rows = np.arange(problem.height)[sample_rows(problem, _WORD_ROWS, "words")]
            found += index.propose(rows, problem.classes[rows], _MAX_WORDS)
        if self.combines:
            sample = sample_rows(problem, _SAMPLE_ROWS, "pairs")
            found += [
                *date_features(problem, sample, self.names),
                *self._alike(sample),
                *self._of_numbers(sample),
            ]
        return found

    def all_comparisons(self, tested: Collection[str]) -> list[DerivedFeature]:
        """Of a `tested` number with another, unless they nearly always stand the same way.

        Of very many, the likeliest are taken.
        """
        numbers, rows = self.numbers[:MAX_COMPARED], sample_rows(self.problem, _SAMPLE_ROWS, "pairs")
        if len(numbers) < 2:
            return []
        values = comparable_values(numbers, rows)
        found: list[DerivedFeature] = []
        scores = comparison_scores(values, self.problem.classes[rows], True)
        is_tested = [each.name in tested for each in numbers]
        scores *= np.logical_or.outer(is_tested, is_tested)
        for left, right in best_pairs(scores, min(_MAX_COMPARISONS, _COMPARED_CELLS // self.problem.height)):
            signs = np.sign(values[left] - values[right])
            if sum(sorted(np.count_nonzero(signs == each) for each in (-1, 0, 1))[:2]) > 0.03 * len(signs):
                found += self.comparison(numbers[left], numbers[right])
        return found

    @property
    def has_candidates(self) -> bool:
        """Whether there is anything to look for within a rule."""
        return bool(self.texts or len(self.numbers) > 1 or self.alike_loosely)

    def comparison(self, left: Feature, right: Feature) -> Iterator[DerivedFeature]:
        if self._is_new("=", left.name, right.name):
            yield DerivedFeature(comparison_of(left, right))

    def arithmetic(self, op: str, left: DerivedFeature, right: DerivedFeature) -> Iterator[DerivedFeature]:
        if self._is_new(op, left.feature.name, right.feature.name):
            yield self.names.arithmetic(op, left, right, let_cost(len(self.numbers)))

    @cached_property
    def alike_loosely(self) -> list[tuple[list[Feature], Array]]:
        """Each group, with its comparable values."""
        return [(group, comparable_values(group, slice(None))) for group in self.groups(least=2)]

    def groups(self, least: int) -> list[list[Feature]]:
        """Of the columns that can be compared, other than numbers and dates."""
        times = [each for each in self.problem.features if each.type is Type.TIME]
        return (
            [*texts_alike(self.problem.features, least), *[times] * (len(times) > 1)] if self.combines else []
        )

    def _is_new(self, op: str, *names: str) -> bool:
        count = len(self._proposed)
        self._proposed.add((op, frozenset(names)))
        return len(self._proposed) > count

    def _alike(self, rows: Array | slice) -> Iterator[DerivedFeature]:
        """A lone pair needs no evidence here, since it may matter in one rule only."""
        for group in self.groups(least=3):
            values, classes = comparable_values(group, rows), self.problem.classes[rows]
            scores = comparison_scores(values, classes, group[0].is_ordered)
            for left, right in best_pairs(scores - chance_of(scores.size)) if len(group) > 2 else [(0, 1)]:
                yield from self.comparison(group[left], group[right])

    def _of_numbers(self, rows: Array | slice) -> Iterator[DerivedFeature]:
        if len(self.numbers) < 2:
            return
        screen = PairScreen(comparable_values(self.numbers, rows), self.problem.classes[rows])
        if len(screen.columns) < 2:
            return
        columns = [self.numbers[at] for at in screen.columns]
        chance = chance_of(len(columns) * (len(columns) - 1))
        for op, left, right in _best_relations(screen, chance):
            yield from self.arithmetic(op, DerivedFeature(columns[left]), DerivedFeature(columns[right]))
        scores = comparison_scores(screen.numbers, screen.classes, True)
        gains = scores - np.maximum.outer(screen.alone, screen.alone)
        for left, right in best_pairs(gains - chance):
            if _is_sensible(screen, "-", (left, right), scores[left, right], gains[left, right]):
                yield from self.comparison(*sorted((columns[left], columns[right]), key=self.numbers.index))


def best_pairs(margins: Array, count: int = _MAX_PROPOSALS) -> list[tuple[int, int]]:
    """The places of the highest margins above 0."""
    left, right = np.nonzero(margins > 0)
    best = np.argsort(-margins[left, right], kind="stable")[:count]
    return list(zip(left[best].tolist(), right[best].tolist(), strict=True))


def _best_relations(screen: PairScreen, chance: float) -> list[tuple[str, int, int]]:
    """Of the likely pairs, those whose best threshold beats both columns' own by more than chance."""
    pairs = screen.likely_pairs(chance)
    relations = [(op, *screen.as_written(op, pair)) for op in _OPERATORS for pair in pairs]
    sides = np.array([pair for _, *pair in relations]).reshape(len(_OPERATORS), -1, 2)
    values = [computed(op, *screen.numbers[each.T]) for op, each in zip(_OPERATORS, sides, strict=True)]
    scores = best_cuts(np.concatenate(values), screen.classes)
    gains = scores - screen.alone[sides.reshape(-1, 2)].max(axis=1)
    chosen: dict[frozenset[int], tuple[str, int, int]] = {}  # the better relation of each pair
    for at in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > chance)]:
        op, *pair = relations[at]
        is_open = len(chosen) < _MAX_PROPOSALS and frozenset(pair) not in chosen
        if is_open and (op == "/" or _is_sensible(screen, op, pair, scores[at], gains[at])):
            chosen[frozenset(pair)] = relations[at]
    return [*chosen.values()]


def _is_sensible(screen: PairScreen, op: str, pair: Sequence[int], score: float, gain: float) -> bool:
    """Only amounts of one unit can be added or subtracted. A result that decides the class shows that too."""
    share = score / len(screen.classes) * (gain > score / 4)
    return bool(share >= _SHARP or ((op == "-" or share > _SHARP / 2) and screen.look_alike(*pair)))
