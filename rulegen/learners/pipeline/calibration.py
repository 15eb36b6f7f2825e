"""Make an operating point hold on new rows, by tightening its limit on the training rows.

Rules are chosen for their precision and recall on those rows, so both are lower on others. The share that is
flagged has no such bias.
"""

import math
from dataclasses import replace

import numpy as np

from rulegen.evaluation.metrics import log_odds
from rulegen.learners.common.problem import Array
from rulegen.learners.options import Options
from rulegen.learners.pipeline.fit_results import ClassFit, NumberFit
from rulegen.learners.pipeline.fitting import fit, refit_for
from rulegen.learners.pipeline.holdout import check_splits
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.progress import status

_ROUNDS = 4
_CLOSE = 0.25  # standard errors short of the limit, at which the aim is left as it is
_LONGEST_STEP = 1.5  # in log odds
_RETREATS, _RETREAT = 5, 0.85  # each keeps this share of the precision's lead over the base rate


def fit_whole(data: TrainingData) -> ClassFit | NumberFit:
    """The fit on all the rows. Its options have the limits that it aimed at, for an estimate's folds."""
    options = data.options
    needs_aim = options.min_precision or (options.min_recall and not options.max_flagged)
    if data.has_one_class or not needs_aim:
        return fit(data)
    measure = "min_recall" if options.min_precision is None else "min_precision"
    aims, held_out = _tried_aims(data, measure)
    at, totals = data.problem.labels.index(options.positive), data.problem.class_totals
    # Where the precision is out of reach, rules that come near it are of more use than none.
    base = totals[at] / totals.sum()
    lower = [base + (aims[0] - base) * _RETREAT**step for step in range(1, _RETREATS + 1)]
    lower = lower if options.min_precision and aims[0] > base else []
    fitted = None
    for aim in [*reversed(aims), *lower]:
        aimed = _aiming(options, measure, aim)
        fitted = refit_for(data, fitted, aimed)
        if fitted.confusion[:, at].any():
            break
    assert fitted
    # Rules that had to aim lower were never checked against the limit, so it counts as unmet.
    return replace(fitted, held_out=np.zeros((2, 2)) if aim in lower else held_out.get(aim))


def _tried_aims(data: TrainingData, measure: str) -> tuple[list[float], dict[float, Array]]:
    """Ever higher aims, of which the last is the best, and the held-out confusion of each."""
    options, parts = data.options, list(check_splits(data, "operating point"))
    limit, at = getattr(options, measure), data.problem.labels.index(options.positive)
    fits: list[ClassFit | None] = [None] * len(parts)
    aim, best, held_out = limit, 0.0, dict[float, Array]()
    for _ in range(_ROUNDS if parts else 0):
        status("Checking the operating point on held-out rows")
        trained, tested = np.zeros((2, 2, 2))
        for fold, (seen, held) in enumerate(parts):
            fits[fold] = fitted = refit_for(seen, fits[fold], _aiming(options, measure, aim), is_part=True)
            trained += fitted.confusion
            tested += held.confusion(fitted.program, fitted.name)
        (share, rows), (reached, _) = (_measured(each, at, measure) for each in (tested, trained))
        error = math.sqrt(limit * (1 - limit) / (rows or 1))
        if held_out and (not rows or share < best - error):
            break
        best, held_out[aim] = share, tested
        if not rows or share >= limit - _CLOSE * error or aim == 1:
            break
        step = min(log_odds(limit, rows) - log_odds(share, rows), _LONGEST_STEP)
        aim = max(1 / (1 + math.exp(-log_odds(max(aim, reached), rows) - step)), aim)
    return [*held_out] or [limit], held_out


def _aiming(options: Options, measure: str, aim: float) -> Options:
    return replace(options, **{measure: aim})  # type: ignore[arg-type]


def _measured(confusion: Array, at: int, measure: str) -> tuple[float, float]:
    """The precision or recall, and the rows that it is a share of."""
    rows = float(confusion[at].sum() if measure == "min_recall" else confusion[:, at].sum())
    return float(confusion[at, at]) / (rows or 1), rows
