"""Measures that several learners share: entropy and pessimistic errors."""

import math
from statistics import NormalDist

import numpy as np

from rulegen.learners.common.problem import Array


def entropy(counts: Array) -> Array:
    """In bits, of the weights along the last axis. No weight at all has an entropy of 0."""
    totals = counts.sum(axis=-1, keepdims=True)
    shares = np.divide(counts, totals, out=np.ones(counts.shape), where=counts > 0)
    bits: Array = 0.0 - (shares * np.log2(shares)).sum(axis=-1)
    return bits


def deviate(confidence: float) -> float:
    """The normal deviate `z` of this confidence, for `pessimistic_errors`."""
    return NormalDist().inv_cdf(1 - confidence)


def pessimistic_errors(rows: float, errors: float, confidence: float, z: float) -> float:
    """C4.5's upper limit on the errors of a leaf. Numba can compile this function."""
    if rows <= 0:
        return 0.0
    padded = max(errors, 1.0) + 0.5
    limit = rows
    if padded < rows:
        spread = z * math.sqrt(padded * (1 - padded / rows) + z * z / 4)
        limit = rows * (padded + z * z / 2 + spread) / (rows + z * z)
    if errors >= 1:
        return limit
    # The normal approximation fails below one error, so go in a line from the exact limit for none.
    without_errors = rows * (1 - math.pow(confidence, 1 / rows))
    return without_errors + errors * (limit - without_errors)


def mean_and_sd(amounts: Array, weights: Array) -> tuple[float, float]:
    """By which to standardise the amounts, however large or small. A constant's sd is taken as its size."""
    low, high = float(amounts.min()), float(amounts.max())
    if low == high:
        return low, abs(low) or 1.0
    largest = max(-low, high)  # so that no square overflows
    mean = float(np.average(amounts / largest, weights=weights))
    variance = float(np.average((amounts / largest - mean) ** 2, weights=weights))
    return largest * mean, largest * math.sqrt(variance) or largest
