"""Stratified samples of a large table, in which rare classes keep their rows. They are repeatable."""

from dataclasses import replace

import numpy as np

from rulegen.learners.common.problem import Array, Problem


def sample_rows(problem: Problem, count: int) -> Array | slice:
    """About `count` rows, in order."""
    if problem.height <= count:
        return slice(None)
    draws = np.random.default_rng(0).random(problem.height, np.float32)
    return np.flatnonzero(draws < _chances(problem, count).take(problem.classes))


def sampled(problem: Problem, count: int) -> Problem:
    """About `count` rows, each weighted by the inverse of its chance to be drawn."""
    rows = sample_rows(problem, count)
    if isinstance(rows, slice):
        return problem
    part = problem.take(rows)
    return replace(part, weights=part.weights / _chances(problem, count).take(part.classes))


def _chances(problem: Problem, count: int) -> Array:
    """For each class, a row's chance to be drawn. It is the same for all but the rarest classes."""
    sizes = np.maximum(np.bincount(problem.classes, minlength=len(problem.labels)), 1)
    chances = np.maximum(count / problem.height, count / (4 * len(sizes)) / sizes)
    return np.minimum(chances, 1).astype(np.float32)
