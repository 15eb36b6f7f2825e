"""Derived features, and the making and naming of those that a `let` defines."""

import string
from dataclasses import dataclass
from itertools import count

import numpy as np

from rulegen.learners.common.problem import Array, Feature, Problem
from rulegen.model import OPERATIONS, Arithmetic, Formula, Let, Reference, Type

_DERIVED_BITS = 3
_WORDS = {"-": "minus", "/": "per", "+": "plus", "*": "times"}
_SPACED = str.maketrans(dict.fromkeys(string.punctuation, " "))


@dataclass(frozen=True)
class DerivedFeature:
    feature: Feature
    let: Let | None = None  # a virtual feature needs none
    cost: float = 0.0  # of the `let`, in conditions: the line, and the bits that pick it out of all the pairs
    bits: float = _DERIVED_BITS  # that each test on it takes, beyond those of a test on a column

    @property
    def formula(self) -> Formula:
        return self.let.formula if self.let else Reference(self.feature.name)


class LetNames:
    """Makes lets whose names differ from each other's and from the table's."""

    def __init__(self, problem: Problem) -> None:
        features = (*problem.features, *problem.period_dates)
        self._taken = {problem.target.casefold(), *(feature.name.casefold() for feature in features)}

    def define(self, words: list[str], formula: Formula, values: Array, cost: float) -> DerivedFeature:
        name = stem = "_".join(words)
        for number in count(2):
            if name.casefold() not in self._taken:
                break
            name = f"{stem}_{number}"
        self._taken.add(name.casefold())
        return DerivedFeature(Feature(name, Type.NUMBER, values), Let(name, formula), cost)

    def arithmetic(self, op: str, left: DerivedFeature, right: DerivedFeature, cost: float) -> DerivedFeature:
        """Shared words appear once in its name: bill_depth_mm / bill_length_mm is bill_depth_per_length."""
        first, second = words_of(left.feature.name), words_of(right.feature.name)
        if min(len(first), len(second)) > 1 and first[-1] == second[-1]:
            first, second = first[:-1], second[:-1]
        if len(second) > 1 and first[:1] == second[:1] and second[1].isalpha():
            second = second[1:]
        formula = Arithmetic(op, left.formula, right.formula)
        values = computed(op, left.feature.values, right.feature.values)
        return self.define([*first, _WORDS[op], *second], formula, values, cost + left.cost + right.cost)


def words_of(name: str) -> list[str]:
    return name.translate(_SPACED).lower().split()


def computed(op: str, left: Array, right: Array) -> Array:
    """As a `let` gives it: a blank for a result that is not finite."""
    with np.errstate(all="ignore"):
        values: Array = OPERATIONS[op](
            left.astype(np.float64, copy=False), right.astype(np.float64, copy=False)
        )
    values[np.isinf(values)] = np.nan
    return values
