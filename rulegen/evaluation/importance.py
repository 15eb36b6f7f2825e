"""Permutation importance: how far a decision's output moves when an input takes another row's value.

The output is the probabilities where the rules give them, or else the label, or the number.
"""

from contextlib import suppress
from copy import copy

import numpy as np

from rulegen.errors import CountsError
from rulegen.evaluation.random_streams import random_stream
from rulegen.interpreter.arrays import Array
from rulegen.interpreter.columns import Evaluation
from rulegen.model import Program, Test, names_in

_ROWS = 10_000
_MOST_CELLS = 1_000_000  # of rows by labels


def importance(evaluation: Evaluation, weights: Array | None = None) -> dict[str, float]:
    """Each input's share of all the movement, largest first. An input that moves nothing is left out."""
    program = evaluation.program
    rows = importance_rows(program, evaluation.height, weights)
    rows = np.tile(rows, _size(program) // len(rows)) if len(rows) else rows
    donors = random_stream("importance donors").permutation(rows)
    sample, drawn = copy(evaluation), {key: column[rows] for key, column in evaluation.arrays.items()}
    sample.height, sample.arrays = len(rows), drawn
    before, moved = _outputs(sample), {}
    for name in program.inputs:
        # A test on free text has an array of its own, which moves with each input that it reads.
        keys = (key for key in drawn if name in ([key] if isinstance(key, str) else _inputs_of(program, key)))
        sample.arrays = drawn | {key: evaluation.arrays[key][donors] for key in keys}
        change = np.abs(_outputs(sample) - before)
        moved[name] = float(np.nansum(change if change.dtype.kind == "f" else change > 0))
    total = sum(moved.values())
    return {name: each / total for name, each in sorted(moved.items(), key=lambda item: -item[1]) if each}


def importance_rows(program: Program, height: int, weights: Array | None = None) -> Array:
    """The rows that `importance` looks at. On a table of just these, with no weights, it gives the same."""
    if weights is not None and np.ptp(weights):
        return random_stream("importance rows").choice(height, _size(program), p=weights / weights.sum())
    if height <= _size(program):
        return np.arange(height)
    return np.sort(random_stream("importance rows").integers(height, size=_size(program)))


def _size(program: Program) -> int:
    return min(_ROWS, _MOST_CELLS // max(1, len(program.decision().labels)))


def _inputs_of(program: Program, test: Test) -> set[str]:
    return set().union(*(program.sources[name] for name in names_in(test)))


def _outputs(evaluation: Evaluation) -> Array:
    if evaluation.decision.policy.gives_number:
        return evaluation.predictions()
    with suppress(CountsError):
        return evaluation.probabilities()
    return evaluation.label_indices()
