"""Tests of one column against another: which pairs can be compared, and which tell the classes apart."""

from collections.abc import Sequence

import numpy as np

from rulegen.interpreter.cells import spelling_key
from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.problem import NO_LEVEL, Array, Feature
from rulegen.learners.common.virtual_features import ColumnComparison
from rulegen.model import Type

_MAX_ALIKE = 11  # more text columns with one set of values are a sequence or the items of a survey


def comparison_of(left: Feature, right: Feature) -> ColumnComparison:
    """Both are of one type."""
    if left.type is Type.TEXT:
        one, other = comparable_values([left, right], slice(None))
        codes, levels = (one == other).astype(np.int8), ("!=", "=")
    else:
        one, other = left.values, right.values
        codes, levels = (one >= other).astype(np.int8) + (one > other), ("<", "=", ">")  # type: ignore[assignment]
    codes[np.isnan(one) | np.isnan(other)] = NO_LEVEL
    return ColumnComparison(left.name, Type.CATEGORY, codes, levels, other=right.name)


def comparable_values(features: Sequence[Feature], rows: Array | slice) -> Array:
    """Columns by rows, as numbers. Texts that a test would find equal have one number."""
    if features[0].type is not Type.TEXT:
        return np.array([each.values[rows] for each in features], np.float64)
    key = str if any(each.exact for each in features) else spelling_key
    numbers: dict[str, int] = {}
    lookups = (
        [numbers.setdefault(key(str(level)), len(numbers)) for level in each.levels] for each in features
    )
    return np.array(
        [np.append(lookup, np.nan)[each.values[rows]] for lookup, each in zip(lookups, features, strict=True)]
    )


def texts_alike(features: Sequence[Feature], least: int) -> list[list[Feature]]:
    """Groups of text columns that have half of the values of one in common, and at `least` so many."""
    groups: list[tuple[set[str], list[Feature]]] = []
    for feature in features:
        if feature.type is Type.TEXT and len(feature.levels) >= least and not feature.has_words:
            own = {str(level).strip().casefold() for level in feature.levels}
            for values, members in groups:
                if len(own & values) >= max(least, min(len(own), len(values)) / 2):
                    members.append(feature)
                    break
            else:
                groups.append((own, [feature]))
    return [members for _, members in groups if 1 < len(members) <= _MAX_ALIKE]


def comparison_scores(values: Array, classes: Array, has_order: bool) -> Array:
    """For each two columns, the chi-square with the classes of the best of a = b, a < b and a > b."""
    scores, ends = np.zeros((len(values), len(values))), np.bincount(classes).cumsum()
    _score_pairs(values.take(classes.argsort(kind="stable"), axis=1), ends, has_order, scores)
    return scores


@lean_kernel
def _score_pairs(values: Array, ends: Array, has_order: bool, scores: Array) -> None:
    """The rows are sorted by class, and each class's run stops at its entry in `ends`."""
    rows = values.shape[1]
    for left in range(len(values)):
        for right in range(left + 1, len(values)):
            start, below, equal, above, by_below, by_equal, by_above = 0, 0, 0, 0, 0.0, 0.0, 0.0
            for label in range(len(ends)):
                one, other = values[left][start : ends[label]], values[right][start : ends[label]]
                less = same = more = 0
                for row in range(len(one)):
                    less += one[row] < other[row]
                    same += one[row] == other[row]
                    more += one[row] > other[row]
                start, size = ends[label], len(one) + 1e-9
                below, equal, above = below + less, equal + same, above + more
                by_below, by_equal = by_below + less * less / size, by_equal + same * same / size
                by_above += more * more / size
            for passed, squares in ((equal, by_equal), (below, by_below), (above, by_above)):
                score = (squares * rows - passed * passed) * rows / (passed * (rows - passed) + 1.0)
                if score > scores[left, right]:
                    scores[left, right] = score
                if not has_order:
                    break
