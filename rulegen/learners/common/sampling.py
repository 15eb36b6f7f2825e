"""Stratified samples of a large table, in which rare classes keep their rows. They are repeatable."""

from dataclasses import replace

import numpy as np

from rulegen.evaluation.random_streams import random_stream
from rulegen.learners.common.problem import Array, Problem


def sample_rows(problem: Problem, count: int, purpose: str) -> Array | slice:
    """About `count` rows, in order."""
    if problem.height <= count:
        return slice(None)
    draws = random_stream(f"sample for {purpose}").random(problem.height, np.float32)
    return np.flatnonzero(draws < _chances(problem, count).take(problem.classes))


def sampled(problem: Problem, count: int, purpose: str) -> Problem:
    """About `count` rows, each weighted by the inverse of its chance to be drawn."""
    rows = sample_rows(problem, count, purpose)
    if isinstance(rows, slice):
        return problem
    part = problem.take(rows)
    return replace(part, weights=part.weights / _chances(problem, count).take(part.classes))


def inflation(whole: Problem, sample: Problem) -> float:
    """How many rows a sampled row stands for. A class counts by its squared residuals."""
    if sample is whole:
        return 1.0
    sizes, drawn = (np.bincount(each.classes, minlength=len(whole.labels)) for each in (whole, sample))
    residuals = sizes * (1 - sizes / whole.height) ** 2 + 1e-9
    return float(np.average(sizes / np.maximum(drawn, 1), weights=residuals))


def _chances(problem: Problem, count: int) -> Array:
    """For each class, a row's chance to be drawn. It is the same for all but the rarest classes."""
    sizes = np.maximum(np.bincount(problem.classes, minlength=len(problem.labels)), 1)
    chances = np.maximum(count / problem.height, count / (4 * len(sizes)) / sizes)
    return np.minimum(chances, 1).astype(np.float32)
