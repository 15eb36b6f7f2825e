"""Find the columns that no rule should use: row numbers, IDs and free text, and leaks of the target."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from rulegen.learners.coding import count_distinct, rank
from rulegen.learners.problem import BLANK, Array, Feature, Problem
from rulegen.model import Rule, Type, names_in, tests_in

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
_LEAK_RULES, _LEAK_ROWS, _LEAK_CELLS = 100, 20_000, 4_000_000  # the most that the search for leaks looks at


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
    distinct, rows = len(feature.levels), int(np.count_nonzero(feature.values != BLANK))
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


def leak_notes(problem: Problem, rules: Sequence[Rule]) -> list[str]:
    """Name the columns that alone give the target away.

    Rules lean on such a column above all others, so the rest are looked at only once that one proves guilty.
    """
    features = {each.name: each for each in problem.features}
    tests = (test for rule in rules[:_LEAK_RULES] for test in tests_in(rule.normal))
    uses = Counter(name for test in tests for name in names_in(test) if name in features)
    if not uses or len(features) == 1:
        return []
    step = 1 + problem.height // min(_LEAK_ROWS, _LEAK_CELLS // len(problem.labels))
    rows = np.arange(problem.height) if step == 1 else _spread(problem.height, step)
    if not _gives_away(features[uses.most_common(1)[0][0]], problem, rows):
        return []
    return [
        f"{name!r} alone gives {problem.target!r} away, so it is a likely leak. "
        f"If it is not known until the outcome is, pass --ignore {name}."
        for name, feature in features.items()
        if _gives_away(feature, problem, rows)
    ][:5]


def _spread(height: int, step: int) -> Array:
    """About one row in `step`, at no fixed interval, which the order of a table could echo."""
    return (np.arange(height // step) * 0.6180339887 % 1 * height).astype(np.intp)


def _gives_away(feature: Feature, problem: Problem, rows: Array) -> bool:
    """Whether the column alone mends 95% of the errors of always giving the commonest label."""
    classes, labels = problem.classes[rows], len(problem.labels)
    at_stake = len(rows) - np.bincount(classes).max()
    if at_stake < 10:
        return False
    ranks = rank(feature.take(rows))
    if ranks.size > len(rows) / 5 and not feature.is_ordered:
        return False
    counts = np.bincount(ranks.codes * labels + classes, minlength=(ranks.size + 1) * labels)
    counts = counts.reshape(-1, labels)
    best = counts.argmax(axis=1)
    errors = float(len(rows) - counts[np.arange(len(counts)), best].sum())
    if feature.is_ordered:  # a stray row between two others of one label breaks their run twice
        errors += max(0, int(np.count_nonzero(np.diff(best[:-1]))) - (labels - 1)) / 2
    else:
        errors += np.count_nonzero(counts.sum(axis=1) == 1)
    return bool(errors <= 0.05 * at_stake)
