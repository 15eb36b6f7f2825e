"""Tell the log of a policy from a statistical table, by where a short list makes its errors.

Overrides fall at random, though each label may have a rate of its own. A statistical table errs far more in
some branches than in others.
"""

import numpy as np

from rulegen.learners.common.problem import Array
from rulegen.learners.cover.objective import Objective
from rulegen.learners.cover.rule_list import RuleList

_FEW_ERRORS, _SOME_ERRORS, _MOST_ERRORS = 0.01, 0.04, 0.12  # shares of the rows
_MOST_CONDITIONS, _ROWS_PER_CONDITION = 100, 10
_NOISY_ROWS = 1_000  # fewer cannot show that their errors are random
_MOST_EXCESS = 0.2  # the share of the errors that would have to move for all branches to have one rate
_MOST_SPREAD = 3.0  # the chi-square of the branches' error rates, for each degree of freedom and 10,000 rows


def may_be_policy(objective: Objective, found: RuleList) -> bool:
    """Whether to search on. The list may still lack a rule or a feature, so its errors may be uneven."""
    if (rate := _error_rate(objective, found)) > _MOST_ERRORS:
        return False
    if objective.rows < _NOISY_ROWS or rate <= _FEW_ERRORS:
        return rate <= _SOME_ERRORS
    rows, errors = _by_branch(objective, found)
    excess = np.abs(errors - rows * errors.sum() / rows.sum()).sum() / 2
    return bool(excess <= _MOST_EXCESS * errors.sum()) or is_policy(objective, found)


def is_policy(objective: Objective, found: RuleList) -> bool:
    """Whether the list is short, and its errors are very few or fall at random."""
    rate = _error_rate(objective, found)
    if rate <= _FEW_ERRORS or rate > _MOST_ERRORS or objective.rows < _NOISY_ROWS:
        return rate <= _FEW_ERRORS
    rows, errors = _by_branch(objective, found)
    labels = np.unique(found.payoffs, axis=0, return_inverse=True)[1].ravel()
    expected = rows * (np.bincount(labels, errors) / np.maximum(np.bincount(labels, rows), 1))[labels]
    spread = ((errors - expected) ** 2 / (expected + 1)).sum() * min(1, 10_000 / rows.sum())
    freedom = len(rows) - labels.max() - 1
    if not freedom:  # with one branch for each label, only one rate for all is any evidence
        expected = rows * errors.sum() / rows.sum()
        spread, freedom = ((errors - expected) ** 2 / (expected + 1)).sum(), len(rows) - 1
    return bool(spread <= _MOST_SPREAD * freedom)


def _error_rate(objective: Objective, found: RuleList) -> float:
    """1 for a list that is long, or that leaves half of the errors of having no rule."""
    longest = min(_MOST_CONDITIONS, objective.rows / _ROWS_PER_CONDITION)
    if not (objective.has_exact_gains and 0 < found.cost <= longest):
        return 1.0
    totals, loss = found.statistics.sum(axis=0)[None], objective.loss(found.utility)
    baseline = objective.loss(float((totals * objective.unconstrained().payoffs(totals)).sum()))
    return loss / objective.rows if loss <= baseline / 2 else 1.0


def _by_branch(objective: Objective, found: RuleList) -> tuple[Array, Array]:
    """The rows, and those that are wrong."""
    branches, size = found.routes[0], len(found.payoffs)
    is_wrong = objective.row_losses(found.payoffs, found.routes) > 0
    return np.bincount(branches, minlength=size), np.bincount(branches, is_wrong, size)
