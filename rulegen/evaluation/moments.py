"""Weighted means and standard deviations that stay accurate for numbers of any size."""

import math

import numpy as np

from rulegen.interpreter.arrays import Array


def mean_and_sd(numbers: Array, weights: Array | None) -> tuple[float, float]:
    # Clipping removes the sum's rounding error from a constant, so that its sd is exactly 0.
    mean = float(np.clip(np.average(numbers, weights=weights), numbers.min(), numbers.max()))
    return mean, root_mean_square(numbers - mean, weights)


def root_mean_square(numbers: Array, weights: Array | None) -> float:
    # Dividing by a power of two is exact, and keeps the squares from overflowing or underflowing.
    scale = math.ldexp(0.5, math.frexp(np.abs(numbers).max())[1])
    return scale * math.sqrt(np.average((numbers / scale) ** 2, weights=weights))
