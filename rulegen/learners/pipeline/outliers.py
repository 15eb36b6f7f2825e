"""Winsorise a numeric target's few extreme amounts, each of which would outweigh a table of ordinary rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rulegen.evaluation.tally import fired_rows
from rulegen.learners.common.problem import Array, Hypothesis, Problem
from rulegen.learners.common.programs import training_evaluation
from rulegen.text import listed, shell_quoted

_FEW, _ROWS_FOR_EACH = 4, 20  # at most so many amounts at each end are outliers, and one in so many
_FENCE = 0.5  # an outlier lies beyond the other amounts by this share of their range
_ALIKE = 3  # so many rows bear each other out. A search can isolate any two


def learn_robustly(problem: Problem, learn: Callable[[Problem], Hypothesis]) -> Hypothesis:
    """Learn with the outliers capped, and again if a rule then singles some out.

    Those are taken as they are if there are several of them, and are otherwise left out.
    """
    amounts = problem.amounts
    assert amounts is not None
    capped = _capped(problem, amounts)
    if not (is_outlier := capped != amounts).any():
        return learn(problem)
    found = learn(replace(problem, amounts=capped))
    is_singled_out, is_explained = _singled_out(problem, found, np.sign(amounts - capped))
    if is_singled_out.any():
        mended = replace(problem, amounts=np.where(is_explained, amounts, capped))
        found = learn(mended.take(np.flatnonzero(is_explained | ~is_singled_out)))
        is_outlier &= ~is_explained
    if not is_outlier.any():
        return found
    rows = problem.row_numbers(np.flatnonzero(is_outlier))
    note = (
        f"{problem.target!r} is far beyond all other amounts in data row{'s' * (len(rows) > 1)} "
        f"{listed(map(str, rows))}, so it was capped or left out there. "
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


def _singled_out(problem: Problem, found: Hypothesis, sides: Array) -> tuple[Array, Array]:
    """Masks of the outliers that a small rule holds for, and of those that are most of its rows and alike.

    `sides` is 1 for a high outlier, -1 for a low one, and otherwise 0.
    """
    is_singled_out, is_explained = np.zeros((2, problem.height), np.bool_)
    for rows in fired_rows(training_evaluation(problem, found)):
        for side in (1, -1):
            own = rows[sides[rows] == side]
            is_singled_out[own] |= len(rows) < _ROWS_FOR_EACH * len(own)
            is_explained[own] |= len(own) >= _ALIKE and 2 * len(own) > len(rows)
    return is_singled_out, is_explained
