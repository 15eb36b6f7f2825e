"""The trade-off between the share of rows flagged, precision and recall, as a score's cut-off is lowered."""

from dataclasses import dataclass

import numpy as np

from rulegen.interpreter.arrays import Array


@dataclass(frozen=True, eq=False)
class Tradeoff:
    """One entry for each distinct score, from the highest down. It flags the rows that score at least so."""

    scores: Array
    flagged: Array
    precision: Array
    recall: Array


def tradeoff_of(scores: Array, positives: Array, weights: Array) -> Tradeoff:
    """Each item is a row or a group of rows. Of its `weights`, `positives` are of the class to be flagged."""
    present = weights > 0
    distinct, places = np.unique(-scores[present], return_inverse=True)
    taken, caught = (np.bincount(places, each[present]).cumsum() for each in (weights, positives))
    return Tradeoff(-distinct, taken / taken[-1], caught / taken, caught / (caught[-1] or 1.0))
