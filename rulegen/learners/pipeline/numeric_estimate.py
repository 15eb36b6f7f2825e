"""Estimate the errors that rules for a number will make on new rows, by cross-validation."""

import math
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from rulegen.errors import TableError
from rulegen.evaluation.metrics import Z_95, Interval
from rulegen.evaluation.regression import Errors, error_rows, errors_of
from rulegen.learners.common.problem import Array
from rulegen.learners.pipeline.fit_results import NumberFit
from rulegen.learners.pipeline.fitting import fit_number
from rulegen.learners.pipeline.stability import Stability, StabilityMeter
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.learners.pipeline.validation import HeldOut, Validation
from rulegen.results import Result
from rulegen.text import aligned


@dataclass(frozen=True, kw_only=True)
class NumericEstimate(HeldOut, Errors, Result):
    """Errors on held-out rows. The baseline gives their own mean."""

    r2_interval: Interval | None
    stability: Stability
    notes: tuple[str, ...]

    def __str__(self) -> str:
        rows = error_rows(self)
        if self.r2_interval:
            rows[0][-1] = "95% interval {:.3f} to {:.3f}".format(*self.r2_interval)
        return "\n".join([f"{self.basis}:", *(f"  {line}" for line in aligned(rows, slice(1, 2)))])


def cross_validate_number(data: TrainingData, final: NumberFit, folds: int | None) -> NumericEstimate:
    validation, pairs, shifts = Validation(data, [final], folds), [], []
    stability = StabilityMeter(data, final)
    for seen, held in validation:
        fitted = fit_number(seen, is_part=True)
        stability.add(fitted)
        evaluation = fitted.evaluation(held)
        pairs.append(np.array([held.problem.amounts, evaluation.predictions()]))
        shifts.append((fitted.performance.r2 or 0) - (final.performance.r2 or 0))
    actual, predicted = np.concatenate(pairs, axis=1)
    known = np.isfinite(predicted)  # a kept rule's formula may give no number
    if not known.any():
        raise TableError("The rules give no number for any held-out row.")
    errors = errors_of(actual[known], predicted[known], validation.weights[known])
    # The folds' rules are not the final ones. How far they differ shows in their R² on their own rows.
    instability = fmean(each**2 for each in shifts)
    notes = list(validation.notes())
    if final.rules and (errors.r2 or 0) < 0:
        notes.append(validation.below_baseline_note("their mean"))
    return NumericEstimate(
        **vars(errors),
        folds=len(pairs),
        group=validation.group,
        time=validation.time,
        r2_interval=_interval(errors, actual, predicted, validation, instability),
        stability=stability.result(),
        notes=tuple(notes),
    )


def _interval(
    errors: Errors, actual: Array, predicted: Array, validation: Validation, instability: float
) -> Interval | None:
    """By the delta method, on the logarithm of the share of the variance that is left."""
    if not (errors.r2 is not None and errors.r2 < 1 and errors.rmse and errors.sd):
        return None
    influence = np.nan_to_num(
        ((actual - predicted) / errors.rmse) ** 2 - ((actual - errors.mean) / errors.sd) ** 2
    )
    variance, left = validation.variance(influence), 1 - errors.r2
    factor = math.exp(min(Z_95 * math.sqrt(variance + instability / left**2), 50))
    return 1 - left * factor, 1 - left / factor
