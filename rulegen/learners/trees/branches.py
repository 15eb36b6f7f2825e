"""Tests on the codes of one column: how they combine, and how they read."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from rulegen.language.writer import condition_text
from rulegen.learners.coding import Ranks
from rulegen.learners.phrasing import Gap, among, within
from rulegen.learners.problem import Array, Feature
from rulegen.model import Condition, Type, all_of, is_missing


class Branch(NamedTuple):
    """The rows whose code in `column` is one of `codes`: a range for an interval, or a set of values."""

    column: int
    codes: range | frozenset[int]
    is_negated: bool = False  # any value but those of the set; never a blank


Path = dict[int, Branch]
"""The branches that lead to a node, merged into one for each column."""


class Columns:
    """The columns that branches refer to. A blank has the code `sizes[column]`."""

    def __init__(self, features: Sequence[Feature], ranks: Sequence[Ranks]) -> None:
        self.features, self.ranks = features, ranks
        self.sizes = [each.size for each in ranks]
        self.phrase = cache(self._phrase)

    def takes_blanks(self, branch: Branch) -> bool:
        return self.sizes[branch.column] in branch.codes

    def holds(self, branch: Branch, rows: Array | slice = slice(None)) -> Array:
        codes: Array = self.ranks[branch.column].codes[rows]
        if isinstance(branch.codes, range):
            return (codes >= branch.codes.start) & (codes < branch.codes.stop)
        is_named = np.zeros(self.sizes[branch.column] + 1, bool)
        is_named[list(branch.codes)] = True
        is_named[:-1] ^= branch.is_negated
        return is_named.take(codes)

    def extend(self, path: Path, branch: Branch) -> Path:
        """The path with one more branch, so that `x <= 80, x <= 40, x > 10` becomes `10 < x <= 40`."""
        earlier = path.get(branch.column)
        # Blanks can have come down a branch that does not name them, so `is missing` takes its place.
        if earlier and not self.takes_blanks(branch):
            old, new = earlier.codes, branch.codes
            if isinstance(old, range) and isinstance(new, range):
                branch = Branch(branch.column, range(max(old.start, new.start), min(old.stop, new.stop)))
            else:
                branch = Branch(branch.column, frozenset(old).intersection(new))
        return {**path, branch.column: branch}

    def comparisons(self, branch: Branch) -> int:
        """An interval with two ends is two, and so is `or x is missing`."""
        codes, size = branch.codes, self.sizes[branch.column]
        if isinstance(codes, range):
            return 1 + (codes.start > 0 and codes.stop < size)
        return 1 + (size in codes and len(codes) > 1)

    def condition(self, branches: Iterable[Branch], briefly: bool = False) -> Condition:
        """`briefly` names the values outside a set where they are fewer, which lets unseen ones pass."""
        return all_of([self.phrase(branch, briefly) for branch in branches])

    def text(self, branches: Iterable[Branch], briefly: bool = False) -> str:
        return " and ".join(condition_text(self.phrase(branch, briefly)) for branch in branches)

    def _phrase(self, branch: Branch, briefly: bool) -> Condition:
        column, codes, is_negated = branch
        feature, blank = self.features[column], self.takes_blanks(branch)
        if isinstance(codes, frozenset):
            named = sorted(codes - {self.sizes[column]})
            if briefly or feature.type is Type.BOOLEAN:
                return among(feature, named, blank)
            # The other levels play no part, and there may be thousands.
            feature = replace(feature, levels=tuple(feature.levels[code] for code in named))
            return among(feature, () if is_negated else range(len(named)), blank, is_negated)
        if blank:
            return is_missing(feature.name)
        return within(feature, self._gap(column, codes.start), self._gap(column, codes.stop))

    def _gap(self, column: int, code: int) -> Gap | None:
        """The gap just below a code, if it has a value on each side."""
        distinct = self.ranks[column].distinct
        return (distinct[code - 1], distinct[code]) if 0 < code < self.sizes[column] else None
