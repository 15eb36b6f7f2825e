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
_ALIKE = 3  # so many cases bear each other out. A search can isolate any two
# A Pareto tail grows by one ratio each time it gets this much rarer. It is followed for so many such steps.
_RARER, _TAIL_STEPS, _MOST_RATIO = 5, 4, 3.0


def learn_robustly(problem: Problem, learn: Callable[[Problem], Hypothesis], are_counts: bool) -> Hypothesis:
    """Learn with the outliers capped, and again if a rule then singles some out.

    Those are taken as they are if there are several of them, and are otherwise left out. `are_counts` says
    that a row's weight is its number of cases.
    """
    amounts = problem.amounts
    assert amounts is not None
    # What counts is the part of each amount that kept rules leave unexplained.
    kept = problem.baseline.totals if problem.baseline else 0.0
    residuals = amounts - kept
    fenced, is_plausible = _fenced(residuals)
    is_outlier = (fenced != residuals) & ~(are_counts & (problem.weights >= _ALIKE))
    if not is_outlier.any():
        return learn(problem)
    capped = np.where(is_outlier, fenced, residuals)
    believed = np.where(is_plausible, residuals, capped)
    spread = _with_mean(capped, problem.weights, np.average(believed, weights=problem.weights))
    found = learn(replace(problem, amounts=kept + spread))
    is_singled_out, is_explained = _singled_out(problem, found, np.sign(residuals - capped))
    if is_singled_out.any():
        is_counted = ~is_explained & (is_plausible | ~is_singled_out)
        mean = np.average(believed, weights=problem.weights * is_counted)
        spread = _with_mean(capped, problem.weights * ~(is_singled_out | is_explained), mean)
        second = replace(problem, amounts=np.where(is_explained, amounts, kept + spread))
        found = learn(second.take(np.flatnonzero(is_explained | ~is_singled_out)))
        is_outlier &= ~is_explained
    if not is_outlier.any():
        return found
    rows = problem.row_numbers(np.flatnonzero(is_outlier))
    note = (
        f"{problem.target!r} is far beyond all other amounts in data row{'s' * (len(rows) > 1)} "
        f"{listed(map(str, rows))}, so it was capped or left out there. "
    )
    if (is_outlier & is_plausible).any():
        note += "What fits the long tail of the others still counts towards the mean. "
    note += f"To learn from it as it is, pass --include {shell_quoted(problem.target)}."
    return replace(found, notes=(*found.notes, note))


def _fenced(amounts: Array) -> tuple[Array, Array]:
    """The amounts pulled in to the fences, and whether each is within reach of the others' tail."""
    few = min(_FEW, len(amounts) // _ROWS_FOR_EACH)
    ranks = [few, _RARER * few, -1 - _RARER * few, -1 - few]
    low, inner_low, inner_high, high = np.partition(amounts, ranks)[ranks]
    if not (span := high - low):
        return amounts, np.ones(len(amounts), np.bool_)
    down, up = (
        span * (span / max(inner, span / _MOST_RATIO)) ** _TAIL_STEPS
        for inner in (high - inner_low, inner_high - low)
    )
    is_plausible = (high - down <= amounts) & (amounts <= low + up)
    return amounts.clip(low - _FENCE * span, high + _FENCE * span), is_plausible


def _with_mean(amounts: Array, weights: Array, mean: float) -> Array:
    """Stretch the amounts from one end, as an insurer spreads large losses over all premiums."""
    gap = mean - np.average(amounts, weights=weights)
    shares = abs(amounts - (amounts.min() if gap > 0 else amounts.max()))
    return np.asarray(amounts + gap * (shares / np.average(shares, weights=weights)))


def _singled_out(problem: Problem, found: Hypothesis, sides: Array) -> tuple[Array, Array]:
    """Masks of the outliers that a small rule holds for, and of those that make up most of a rule's rows.

    `sides` is 1 for a high outlier, -1 for a low one, and otherwise 0.
    """
    is_singled_out, is_explained = np.zeros((2, problem.height), np.bool_)
    for rows in fired_rows(training_evaluation(problem, found)):
        for side in (1, -1):
            own = rows[sides[rows] == side]
            is_singled_out[own] |= len(rows) < _ROWS_FOR_EACH * len(own)
            is_explained[own] |= len(own) >= _ALIKE and 2 * len(own) > len(rows)
    return is_singled_out, is_explained
