"""Row weights. Floats are relative weights, with a mean of 1. Integers are frequencies: counts of cases."""

import numpy as np

from rulegen.errors import OptionError, TableError
from rulegen.interpreter.arrays import Array
from rulegen.limits import MAX_INTEGER, MAX_WEIGHT


class Frequency(str):
    """The name of a column of weights that are frequencies."""


def weight_column(weights: str | None, frequency: str | None) -> str | None:
    """The one column that these two options name."""
    if weights is not None and frequency is not None:
        raise OptionError("Give --weights or --frequency, not both.")
    if not isinstance(frequency, str | None):
        raise OptionError("frequency is the name of a column.")
    return weights if frequency is None else Frequency(frequency)


def checked_weights(weights: Array, name: str, are_frequencies: bool, rows: int | None = None) -> Array:
    """`rows` is the number of rows that the weights are of, if each is the sum of several."""
    weights = weights.astype(np.float64, copy=False)
    is_valid = (weights >= 0) & (weights <= (MAX_INTEGER / len(weights) if are_frequencies else MAX_WEIGHT))
    if are_frequencies:
        is_valid &= weights == weights.round()
    if not is_valid.all():
        wrong = weights[is_valid.argmin()]
        raise weight_error(name, "a blank" if wrong != wrong else f"{wrong:g}", are_frequencies)
    if not weights.any():
        raise TableError(f"Every weight in {name} is zero, so there are no rows to count.")
    if are_frequencies:
        return weights.astype(np.int64)
    shares: Array = weights / weights.max()  # equal weights become exactly 1
    return shares * float((rows or np.count_nonzero(weights)) / shares.sum())


def weight_error(name: str, found: str, is_frequency: bool) -> TableError:
    rule = "frequency is a whole number" if is_frequency else "weight is a number"
    return TableError(f"A {rule} of 0 or more, but {name} has {found}.")


def are_frequencies(weights: Array) -> bool:
    return weights.dtype.kind == "i"


def effective_rows(total: float, squares: float) -> float:
    """Kish's effective sample size, from the sum of the weights and the sum of their squares."""
    return total * total / squares if squares else 0.0
