"""Fuzzy partitions by mathematical morphology (FPMM): filter the word that the sorted rows' classes spell.

The runs that survive are the kernels of fuzzy sets, and the gaps between them are the ramps.
"""

import math

import numpy as np

from rulegen.learners.compiling import lean_kernel
from rulegen.learners.fuzzy.bins import Column, Span
from rulegen.learners.fuzzy.knobs import K
from rulegen.learners.fuzzy.splitting import CRUMB, EMPTY, HIGH, LOW, best_cuts
from rulegen.learners.problem import Array

UNCERTAIN = -1


def spans(column: Column, counts: Array, sides: Array) -> list[Span]:
    """The ramps from a low kernel to a high one, given the `sides` of the column's best crisp cut.

    The word has two letters: a bin is LOW if its classes are likelier below that cut, and else HIGH. For rows
    of two classes that is their class, and it also serves bins of many rows, many classes, and rare ones.
    """
    filled = (sides[:-1] != EMPTY).nonzero()[0]
    counts, cut = counts[filled], np.count_nonzero(sides[:-1] == LOW)
    low, high = counts[:cut].sum(axis=0), counts[cut:].sum(axis=0)
    below, above = low.sum(), high.sum()
    prior = (low + high) / (below + above) + CRUMB
    evidence = np.log((high + prior) / (low + prior) * ((below + 1) / (above + 1)))
    word, lengths = (counts @ evidence > 0).astype(np.int8), counts.sum(axis=1)
    # Chance alone makes runs that grow with the rows. Too strong a filter leaves no two kernels.
    scale = int(K.get("scale", 0.5) * math.sqrt(min(below, above)))
    gaps: list[tuple[int, int]] = []
    while scale and not (gaps := kernel_gaps(filtered(word, lengths, scale))):
        scale //= 2
    return [
        Span(float(column.highs[filled[last]]), float(column.lows[filled[first]]))
        for last, first in gaps or [(cut - 1, cut)]
    ]


def spans_of_counts(column: Column, counts: Array) -> list[Span]:
    sides = best_cuts(counts, np.array([0, len(counts)]), np.array([True]), 1.0).sides
    return spans(column, counts, sides) if LOW in sides[:-1] and HIGH in sides[:-1] else []


def filtered(word: Array, lengths: Array, scale: int) -> Array:
    """Filter each letter on its own copy of the word, and merge the copies. `word[i]` is `lengths[i]` long."""
    low, high = word == LOW, word == HIGH
    _open_and_close(low, lengths, scale)
    _open_and_close(high, lengths, scale)
    return np.where(low == high, UNCERTAIN, high)


def kernel_gaps(word: Array) -> list[tuple[int, int]]:
    """Each place where a low kernel ends, with the place where the high one after it starts."""
    certain = (word != UNCERTAIN).nonzero()[0]
    letters = word[certain]
    steps = (letters[1:] > letters[:-1]).nonzero()[0]
    return list(zip(certain[steps].tolist(), certain[steps + 1].tolist(), strict=True))


@lean_kernel
def _open_and_close(holds: Array, lengths: Array, scale: int) -> None:
    """For n from 1 to `scale`, remove the runs up to 2n long (opening), then fill such gaps (closing).

    That is what n erosions and n dilations come to. Nothing erodes at the word's ends, so there it is n.
    """
    for step in range(2 * scale):
        size, opening = step // 2 + 1, step % 2 == 0
        start, length = 0, 0.0
        for at in range(len(holds)):
            length += lengths[at]
            is_last = at + 1 == len(holds)
            if is_last or holds[at + 1] != holds[at]:
                if holds[at] == opening and length <= size * ((start > 0) + (not is_last)) + CRUMB:
                    for inside in range(start, at + 1):
                        holds[inside] = not opening
                start, length = at + 1, 0.0
