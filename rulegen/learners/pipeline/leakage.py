"""Find target leakage: columns that alone predict the target almost perfectly."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rulegen.learners.common.binning import exact_bins
from rulegen.learners.common.problem import Array, Feature, Problem
from rulegen.model import Rule, names_in, tests_in
from rulegen.text import shell_quoted

_LEAK_RULES, _LEAK_ROWS, _LEAK_CELLS = 100, 20_000, 4_000_000  # the most that the search for leaks looks at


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
        f"If it is not known until the outcome is, pass --ignore {shell_quoted(name)}."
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
    ranks = exact_bins(feature.take(rows))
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
