"""Find target leakage: columns that alone predict the target almost perfectly."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rulegen.evaluation.random_streams import random_stream
from rulegen.learners.common.binning import exact_bins
from rulegen.learners.common.problem import Array, Feature, Problem
from rulegen.model import Rule, names_in, tests_in
from rulegen.text import shell_quoted

_MOST_RULES, _MOST_ROWS, _MOST_CELLS = 100, 20_000, 4_000_000  # that the search looks at
# A leak leaves at most this share of the baseline's errors, or the larger if the other columns add nothing.
_ERRORS_LEFT, _ERRORS_LEFT_ALONE = 0.05, 0.15


def leak_notes(problem: Problem, rules: Sequence[Rule], error_rate: float) -> list[str]:
    """`error_rate` is that of the rules. They use a leak most, so the rest are tested only if that is one."""
    features = {each.name: each for each in problem.features}
    tests = (test for rule in rules[:_MOST_RULES] for test in tests_in(rule.normal))
    uses = Counter(name for test in tests for name in names_in(test) if name in features)
    if not uses or len(features) == 1:
        return []
    rows, size = np.arange(problem.height), min(_MOST_ROWS, _MOST_CELLS // len(problem.labels))
    if problem.height > size:
        rows = random_stream("leaks").choice(problem.height, size, replace=False)
    baseline = len(rows) - np.bincount(problem.classes[rows]).max()
    most = np.clip(1.25 * error_rate * len(rows), _ERRORS_LEFT * baseline, _ERRORS_LEFT_ALONE * baseline)
    if baseline < 10 or _errors(features[uses.most_common(1)[0][0]], problem, rows) > most:
        return []
    return [
        f"{name!r} alone gives {problem.target!r} away, so it is a likely leak. "
        f"If it is not known until the outcome is, pass --ignore {shell_quoted(name)}."
        for name, feature in features.items()
        if _errors(feature, problem, rows) <= most
    ][:5]


def _errors(feature: Feature, problem: Problem, rows: Array) -> float:
    """About how many of these rows the column alone would misclassify."""
    column, labels = exact_bins(feature.take(rows)), len(problem.labels)
    if column.size > len(rows) / 5 and not feature.is_ordered:
        return len(rows)
    counts = np.bincount(column.codes * labels + problem.classes[rows], minlength=(column.size + 1) * labels)
    counts = counts.reshape(-1, labels)
    errors = float(len(rows) - counts.max(axis=1).sum())
    if feature.is_ordered:  # a stray row between two others of one label breaks their run twice
        return errors + max(0, int(np.count_nonzero(np.diff(counts[:-1].argmax(axis=1)))) - (labels - 1)) / 2
    return errors + int(np.count_nonzero(counts.sum(axis=1) == 1))
