"""Seeded random numbers, with a separate stream for each purpose."""

import numpy as np


def random_stream(purpose: str) -> np.random.Generator:
    """Users make tables from small seeds too, and a sample drawn from their stream would follow a column."""
    return np.random.default_rng(list(f"rulegen {purpose}".encode()))
