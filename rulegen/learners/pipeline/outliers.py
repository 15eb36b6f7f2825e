"""Winsorise a numeric target's few extreme amounts, each of which would outweigh a table of ordinary rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rulegen.evaluation.tally import fired_rows
from rulegen.learners.common.problem import Array, Hypothesis, Problem
from rulegen.learners.common.programs import assemble, evaluation_of
from rulegen.text import listed, shell_quoted

_FEW, _ROWS_FOR_EACH = 4, 20  # at most so many amounts at each end are outliers, and one in so many
_FENCE = 0.5  # an outlier lies beyond the other amounts by this share of their range
_ALIKE = 3  # so many rows bear each other out. A search can isolate any two


def learn_robustly(problem: Problem, learn: Callable[[Problem], Hypothesis]) -> Hypothesis:
    """Outliers are pulled in to the fence, unless a rule holds for several of them and for little else."""
    amounts = problem.amounts
    assert amounts is not None
    capped = _capped(problem, amounts)
    if not (is_outlier := capped != amounts).any():
        return learn(problem)
    found = learn(replace(problem, amounts=capped))
    if (is_explained := _explained(problem, found, np.sign(amounts - capped))).any():
        is_outlier &= ~is_explained
        found = learn(replace(problem, amounts=np.where(is_outlier, capped, amounts)))
    if not is_outlier.any():
        return found
    rows = problem.row_numbers(np.flatnonzero(is_outlier))
    note = (
        f"Capped {problem.target!r} in data row{'s' * (len(rows) > 1)} {listed(map(str, rows))} "
        "while learning, since it lies far beyond that of all other rows. "
        f"To learn from it as it is, pass --include {shell_quoted(problem.target)}."
    )
    return replace(found, notes=(*found.notes, note))


def _capped(problem: Problem, amounts: Array) -> Array:
    """What counts is the part of each amount that kept rules leave unexplained."""
    kept = problem.baseline.totals if problem.baseline else 0.0
    left = amounts - kept
    few = min(_FEW, problem.height // _ROWS_FOR_EACH)
    low, high = np.partition(left, [few, -1 - few])[[few, -1 - few]]
    if low == high:
        return amounts
    margin = _FENCE * high - _FENCE * low
    inside = left.clip(low - margin, high + margin)
    return np.where((inside != left) & (problem.weights < _ALIKE), kept + inside, amounts)


def _explained(problem: Problem, found: Hypothesis, sides: Array) -> Array:
    """A mask of the outliers that make up most of a rule's rows. `sides` is 1, -1, or 0 for no outlier."""
    columns = {feature.name: feature for feature in problem.features}
    is_explained = np.zeros(problem.height, np.bool_)
    for rows in fired_rows(evaluation_of(assemble(problem, found), columns, problem.height)):
        for side in (1, -1):
            own = rows[sides[rows] == side]
            is_explained[own] |= len(own) >= _ALIKE and 2 * len(own) > len(rows)
    return is_explained
