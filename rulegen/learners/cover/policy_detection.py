"""Tell the log of a policy from a statistical table, by where a short list makes its errors.

Overrides fall at random, though each label may have a rate of its own. A statistical table errs far more in
some branches than in others.
"""

from collections.abc import Sequence

import numpy as np

from rulegen.learners.common.binning import BinnedColumn
from rulegen.learners.common.problem import Array
from rulegen.learners.cover.objective import Objective
from rulegen.learners.cover.rule_list import RuleList

_FEW_ERRORS, _SOME_ERRORS, _MOST_ERRORS = 0.01, 0.04, 0.12  # shares of the rows
_MOST_CONDITIONS, _ROWS_PER_CONDITION = 100, 10
_SHARP = 0.15  # of the baseline's errors. With a rare class, few errors alone say little
_NOISY_ROWS = 1_000  # fewer cannot show that their errors are random
_MOST_EXCESS = 0.2  # the share of the errors that would have to move for all branches to have one rate
_MOST_GRADIENT, _BANDS = 0.22, 8
_MOST_SPREAD = 3.0  # the chi-square of the branches' error rates, for each degree of freedom and 10,000 rows


def may_be_policy(objective: Objective, found: RuleList, columns: Sequence[BinnedColumn]) -> bool:
    """Whether to search on. The list may still lack a rule or a feature, so its errors may be uneven."""
    if not _is_short_and_good(objective, found):
        return False
    rate = objective.loss(found.utility) / objective.rows
    if objective.rows < _NOISY_ROWS or rate <= _FEW_ERRORS:
        return rate <= _SOME_ERRORS
    if rate > _SOME_ERRORS and _gradient(objective, found, columns) > _MOST_GRADIENT:
        return False
    rows, errors = _by_branch(objective, found)
    excess = np.abs(errors - rows * errors.sum() / rows.sum()).sum() / 2
    return bool(excess <= _MOST_EXCESS * errors.sum()) or is_policy(objective, found)


def is_policy(objective: Objective, found: RuleList) -> bool:
    """Whether the list is short, and its errors are very few or fall at random."""
    if not _is_short_and_good(objective, found):
        return False
    loss = objective.loss(found.utility)
    is_sharp = loss <= _SHARP * _baseline_loss(objective, found)
    is_few = is_sharp and loss <= _FEW_ERRORS * objective.rows
    if is_few or objective.rows < _NOISY_ROWS:
        return is_few
    rows, errors = _by_branch(objective, found)
    groups = _labels(found)
    if not is_sharp or groups.max() + 1 == len(groups):  # a rate for each label would then fit any table
        groups = np.zeros_like(groups)
    expected = rows * (np.bincount(groups, errors) / np.maximum(np.bincount(groups, rows), 1))[groups]
    spread = ((errors - expected) ** 2 / (expected + 1)).sum() * min(1, 10_000 / rows.sum())
    return bool(spread <= _MOST_SPREAD * (len(groups) - groups.max() - 1))


def _is_short_and_good(objective: Objective, found: RuleList) -> bool:
    longest = min(_MOST_CONDITIONS, objective.rows / _ROWS_PER_CONDITION)
    if not (objective.has_exact_gains and 0 < found.cost <= longest):
        return False
    return objective.loss(found.utility) <= min(
        _MOST_ERRORS * objective.rows, _baseline_loss(objective, found) / 2
    )


def _baseline_loss(objective: Objective, found: RuleList) -> float:
    """Of having no rule."""
    totals = found.statistics.sum(axis=0)[None]
    return objective.loss(float((totals * objective.unconstrained().payoffs(totals)).sum()))


def _gradient(objective: Objective, found: RuleList, columns: Sequence[BinnedColumn]) -> float:
    """The greatest relative variance of the error rate along a tested column, for the label that errs most.

    On a statistical table the errors crowd at the thresholds, even if each branch has its share of them.
    """
    labels, is_wrong = _labels(found)[found.routes[0]], objective.row_losses(found.payoffs, found.routes) > 0
    rows = np.flatnonzero(labels == np.bincount(labels, is_wrong).argmax())
    is_wrong, most = is_wrong[rows], 0.0
    for column in found.columns:
        codes = columns[column].codes[rows]
        sizes, errors = np.bincount(codes), np.bincount(codes, is_wrong)
        bands = (sizes.cumsum() - sizes) * _BANDS // len(rows)
        expected = np.bincount(bands, sizes) * is_wrong.mean()
        chi_square = ((np.bincount(bands, errors) - expected) ** 2 / (expected + 1e-9)).sum()
        most = max(most, (chi_square - 2 * _BANDS) / errors.sum())
    return most


def _labels(found: RuleList) -> Array:
    """For each branch, a number that it shares with those of its label."""
    return np.unique(found.payoffs, axis=0, return_inverse=True)[1].ravel()


def _by_branch(objective: Objective, found: RuleList) -> tuple[Array, Array]:
    """The rows, and those that are wrong."""
    branches, size = found.routes[0], len(found.payoffs)
    is_wrong = objective.row_losses(found.payoffs, found.routes) > 0
    return np.bincount(branches, minlength=size), np.bincount(branches, is_wrong, size)
