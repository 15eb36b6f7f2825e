"""Leave out the columns that no rule should use: constants, row numbers, IDs and free text.

Only a column's values and its place in the table count, and never its name or the target.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np

from rulegen.learners.common.problem import NO_LEVEL, Feature
from rulegen.model import Type
from rulegen.text import quoted

_MIN_VALUES = 20  # fewer are no evidence
_MIN_SHARED = 5  # a value on fewer rows names an individual, and not a category


def varies(feature: Feature) -> bool:
    """Whether a test could split the rows. A blank is a value of its own."""
    if len(feature.levels) > 1 and feature.type is not Type.BOOLEAN:
        return True
    values = feature.values
    first = values[0]
    if first != first:
        return not np.isnan(values).all()
    return bool(values[-1] != first or (values != first).any())


def usable_features(
    features: Sequence[Feature], trusted: Collection[str]
) -> tuple[list[Feature], list[Feature], list[str]]:
    """The features to learn from, those that are IDs, and a note on each that is left out."""
    usable, identifiers, notes = [], [], []
    varied = {each.name: each for each in features if varies(each)}
    for name, feature in varied.items():
        if "\n" in name or "\r" in name:
            notes.append(f"Left out {name!r}: a name with a line break cannot stand in a rule. Rename it.")
        elif name not in trusted and (kind := _kind(feature, len(varied) == 1, feature is features[0])):
            notes.append(f"Left out {name!r}, which looks like {kind}. Pass --include to learn from it.")
            identifiers += [feature] * (kind == "an ID")
        else:
            usable.append(feature)
    if constant := [each.name for each in features if each.name not in varied]:
        notes.append(f"Left out {quoted(constant, most=5)}: the same on every row.")
    return usable, identifiers, notes


def _kind(feature: Feature, is_alone: bool, is_first: bool) -> str | None:
    """Such as "an ID" or "free text", or None if the column may be learned from."""
    if feature.type.is_category:
        return _category_kind(feature, is_alone) if len(feature.levels) >= _MIN_VALUES // 2 else None
    return _counter_kind(feature, is_first) if feature.type is Type.NUMBER and not is_alone else None


def _counter_kind(feature: Feature, is_first: bool) -> str | None:
    """Whole numbers that count up. A rank counts too, so a column in no order must be the table's first."""
    values = feature.values
    head = values[: _MIN_VALUES * _MIN_SHARED].tolist()
    if (
        len(set(head)) < _MIN_VALUES
        or any(value % 1 for value in head)
        or not (is_first or head == sorted(head))
    ):
        return None
    rows, low, high = len(values), float(values.min()), float(values.max())
    if not math.isfinite(high - low) or (values % 1).any():
        return None
    # A filter or a split leaves most of a run, but serial numbers may skip many.
    if high - low >= 1.6 * rows:
        return "an ID" if low >= 10_000 and high < 1.5 * low and (values[1:] > values[:-1]).all() else None
    distinct = np.count_nonzero(np.bincount((values - low).astype(np.intp)))
    # A table with a row for each age or year counts up too, but it is short, and starts at no round number.
    if (low % 1000 >= 10 and high < 10_000 and distinct <= 500) or high - low >= 1.6 * distinct:
        return None
    if distinct == rows:
        return "row numbers"
    return "an ID" if distinct >= max(100, rows / _MIN_SHARED) and head == sorted(head) else None


def _category_kind(feature: Feature, is_alone: bool) -> str | None:
    """A real category may have thousands of values, but a good part of its rows share them."""
    distinct, rows = len(feature.levels), int(np.count_nonzero(feature.values != NO_LEVEL))
    if distinct < rows / _MIN_SHARED:
        return None
    examples = feature.levels[:: 1 + distinct // 50]
    is_prose = sum(str(level).count(" ") for level in examples) >= 4 * len(examples)
    sizes = np.bincount(feature.values + 1)[1:]
    shared = sizes[sizes >= _MIN_SHARED].sum() / rows
    if is_prose and distinct >= _MIN_VALUES and shared < 0.5:
        return "free text"
    if shared < 0.2 and (distinct > 0.7 * rows or (distinct >= 2 * _MIN_VALUES and not is_alone)):
        return "free text" if is_prose else "an ID"
    return None
