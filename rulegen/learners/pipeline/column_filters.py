"""Leave out the columns that no rule should use: constants, row numbers, IDs and free text."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from rulegen.learners.common.problem import NO_LEVEL, Array, Feature
from rulegen.learners.pipeline.folds import count_distinct
from rulegen.model import Type

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][a-z]*|#")
# How a name ends: that of an ID, which may recur, and that of a number that is different on every row.
_ID = re.compile(r"\b(id|uid|uuid|guid|identifier)$")
_SERIAL = re.compile(
    r"(^|#|(?<![abmu])id|nr"  # as in studyid and patnr, but not in paid, bid, mid or liquid
    r"|\b(case|code|idno|idx|index|key|no|num|number|record|ref|row|rownames|rownum|seq|serial|unnamed))$"
)
_ARRAY_COLUMN = re.compile(r"x\d*")
# A table with a row for each year or each age counts up just as row numbers do. Only the name tells.
_MEASURE = re.compile(
    r"\b(age|amount|count|day|depth|distance|dose|height|hour|income|length|level|minute|month|price|rank"
    r"|rate|score|second|size|speed|temp|temperature|time|value|week|weight|width|year)s?\b"
)
_HEAD = 20  # so many rows are looked at first, and fewer prove nothing by their values alone
_RECURRING = 1 / 4  # IDs to a row: people have a few rows each, and shops, which are a real category, many


def varies(feature: Feature) -> bool:
    """Whether a test could part some rows from others. A blank is a value of its own."""
    if len(feature.levels) > 1 and feature.type is not Type.BOOLEAN:
        return True
    values = feature.values
    first = values[0]
    if first != first:
        return not np.isnan(values).all()
    return bool(values[-1] != first or (values != first).any())


def screen(features: Sequence[Feature], include: Collection[str]) -> tuple[list[Feature], list[str]]:
    """The features worth learning from, and a note on the others. The target plays no part in this."""
    useful, notes = [], []
    varied = {each.name: each for each in features if varies(each)}
    for name, feature in varied.items():
        if "\n" in name or "\r" in name:
            notes.append(f"Left out {name!r}: a name with a line break cannot stand in a rule. Rename it.")
        elif name not in include and (kind := _identifier(feature, len(varied) == 1, feature is features[0])):
            notes.append(f"Left out {name!r}, which looks like {kind}. Pass --include to learn from it.")
        else:
            useful.append(feature)
    if constant := [repr(each.name) for each in features if each.name not in varied]:
        more = f" and {len(constant) - 5:,} more" if len(constant) > 5 else ""
        notes.append(f"Left out {', '.join(constant[:5])}{more}: the same on every row.")
    return useful, notes


def _identifier(feature: Feature, alone: bool, leads: bool) -> str | None:
    if feature.type.is_category:
        return _many_valued(feature) if len(feature.levels) >= _HEAD // 2 else None
    if feature.type is not Type.NUMBER:
        return None
    words = _words(feature.name)
    if _ID.search(words) or (_SERIAL.search(words) and not _MEASURE.search(words)):
        return _numbered(feature, bool(_ID.search(words)))
    may_count = not (alone or _MEASURE.search(words) or _ARRAY_COLUMN.fullmatch(feature.name))
    return "row numbers" if may_count and _counts_rows(feature, leads) else None


def _numbered(feature: Feature, may_recur: bool) -> str | None:
    """A column with the name of an ID is one if its values bear that out."""
    values = feature.values[~feature.blanks]
    distinct = _distinct_whole_numbers(values)
    if distinct == len(values) and (may_recur or _is_run(values)):
        return "an ID" if may_recur else "row numbers"
    return "an ID" if distinct >= max(_HEAD, len(values) * (_RECURRING if may_recur else 0.98)) else None


def _counts_rows(feature: Feature, leads: bool) -> bool:
    """A measurement may differ on every row too, but it seldom fills its range with no value twice.

    A rank does, so a column that is in no order must be the table's first.
    """
    values = feature.values
    head = values[:_HEAD].tolist()
    if len(set(head)) < _HEAD or any(value % 1 for value in head) or not (leads or head == sorted(head)):
        return False
    return _is_run(values) and _distinct_whole_numbers(values) == len(values)


def _is_run(values: Array) -> bool:
    """Row numbers keep most of their run when a table is filtered or split."""
    return float(values.max()) - float(values.min()) < 1.6 * len(values)


def _distinct_whole_numbers(values: Array) -> int:
    """0 unless all are whole."""
    is_whole = np.isfinite(values).all() and np.array_equal(values, np.round(values))
    return count_distinct(values) if is_whole else 0


def _many_valued(feature: Feature) -> str | None:
    """A real category may have thousands of values, but a good part of its rows share them."""
    distinct, rows = len(feature.levels), int(np.count_nonzero(feature.values != NO_LEVEL))
    if distinct < rows * _RECURRING:
        return None
    examples = feature.levels[:: 1 + distinct // 50]
    is_prose = sum(str(level).count(" ") for level in examples) >= 4 * len(examples)
    sizes = np.bincount(feature.values + 1)[1:]
    shared = sizes[sizes >= 5].sum() / rows
    if is_prose and distinct >= _HEAD and shared < 0.5:
        return "free text"
    is_named = distinct >= _HEAD and _ID.search(_words(feature.name))
    if is_named or (distinct > 0.7 * rows and shared < 0.1):
        return "free text" if is_prose else "an ID"
    return None


def _words(name: str) -> str:
    """A name's words in lower case, without digits or marks: `PassengerId` gives `passenger id`."""
    return " ".join(_WORDS.findall(name)).lower()
