"""Seeded random numbers, with a separate stream for each purpose."""

import numpy as np


def random_stream(purpose: str) -> np.random.Generator:
    """The seed is long, since a user's table made from the same small seed would correlate with a sample."""
    return np.random.default_rng(list(f"rulegen {purpose}".encode()))
