"""Test whether an edit's gain is significant, by paired tests on the training and the held-out rows."""

import math

import numpy as np

from rulegen.interpreter.arrays import Array
from rulegen.suggestions.objectives import EditLoss
from rulegen.suggestions.rows import OutcomeRows

_LEVEL = 0.01  # for the product of the two p-values, each corrected for the choices that came before it
# The cap on the training rows' corrected p-value, so that the held-out rows alone can be significant.
_TRAINING_CAP = 5.0
_HELD_OUT_LEVEL = 0.25  # however strong the training rows' evidence, the held-out rows must lean the same way
_MOST_CLASSES = 10  # up to this many, the variance is corrected for rare classes


def p_value(loss: EditLoss, before: Array, after: Array, rows: OutcomeRows) -> float:
    """One-sided, for the hypothesis that the edit gains nothing."""
    is_same = (before == after) | ((before != before) & (after != after))
    changed = np.flatnonzero(~np.atleast_2d(is_same).all(axis=0))
    before, after, weights = before[..., changed], after[..., changed], rows.weights[changed]

    def gains_if(outcomes: Array) -> Array:
        return np.asarray((loss.losses(before, outcomes) - loss.losses(after, outcomes)) * weights)

    gains = gains_if(rows.outcomes[changed])
    variance = float(gains @ gains)
    if 0 < len(rows.classes) <= _MOST_CLASSES:
        # Rows that happen to hold none of a rare class would seem to vary little. A row that may win a or
        # lose b has the variance ab if it gains nothing on average.
        possible = np.array([gains_if(np.full(len(changed), at)) for at in range(len(rows.classes))])
        spread = possible.max(axis=0, initial=0) * -possible.min(axis=0, initial=0)
        variance = max(variance, float(spread @ (gains != 0)))
    return math.erfc(gains.sum() / math.sqrt(2 * variance)) / 2 if variance else 1.0


def is_significant(training: float, choices: float, held_out: float, finalists: int) -> bool:
    """The edit was the best of `choices` on the training rows, and is one of `finalists` on the others."""
    product = min(training * choices, _TRAINING_CAP) * held_out * finalists
    return held_out < _HELD_OUT_LEVEL and product < _LEVEL
