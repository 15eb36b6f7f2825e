"""Fuzzy partitions by mathematical morphology (FPMM): filter the sequence of the sorted rows' classes.

The runs that survive are the kernels of fuzzy sets, and the gaps between them are the ramps.
"""

import math

import numpy as np

from rulegen.learners.common.binning import BinnedColumn
from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.predicates import Span
from rulegen.learners.common.problem import Array
from rulegen.learners.fuzzy.split_search import EMPTY, EPSILON, HIGH, LOW, best_cuts, star_entropy

UNCERTAIN = -1
_NEARLY = 0.8
# A ramp may leave this share more entropy than the crisp cut does, and these bits more over all its rows.
_BLUR, _SPARE_BITS = 0.04, 2
_HALVINGS = 5
_SMOOTHING = 0.02  # keeps the evidence finite for a class that one side lacks


def spans(column: BinnedColumn, counts: Array, sides: Array | None = None) -> list[Span]:
    """The ramp, if any, from the low kernel to the high one that is nearest the column's best crisp cut.

    `sides` are those of that cut, if they are already known.
    """
    if sides is None:
        sides = best_cuts(counts, np.array([0, len(counts)]), np.array([True]), 1.0).sides
    filled, cut = (sides[:-1] != EMPTY).nonzero()[0], np.count_nonzero(sides[:-1] == LOW)
    if not 0 < cut < len(filled):
        return []
    counts = counts[filled]
    lengths, low, high = counts.sum(axis=1), counts[:cut].sum(axis=0), counts[cut:].sum(axis=0)
    ends = lengths.cumsum()
    below, above = ends[cut - 1], ends[-1] - ends[cut - 1]
    word = _word_of(counts / lengths[:, None], low / below, high / above)

    # Chance alone makes runs that grow with the rows, but too strong a filter leaves no two kernels.
    scale = int(math.sqrt(min(below, above)) / 2)
    gaps: list[tuple[int, int]] = []
    while scale and not (gaps := kernel_gaps(filtered(word, lengths, scale))):
        scale //= 2
    last, first = min(gaps, key=lambda gap: max(gap[0] + 1 - cut, cut - gap[1]), default=(cut - 1, cut))
    start, end = column.highs[filled[last]], column.lows[filled[first]]

    # Closing hides the rows that lie on the wrong side, so both kernels are eroded in step with their number.
    misplaced = np.minimum(low / below, high / above).sum() * min(below, above)
    erosion = 2 * math.sqrt(max(misplaced, 0))
    eroded = ends.searchsorted([ends[last] - erosion, ends[first - 1] + erosion])
    left, right = filled.take(eroded, mode="clip")
    margin = max(0, min(start - column.highs[left], column.lows[right] - end))
    steep = Span(float(column.highs[filled[cut - 1]]), float(column.lows[filled[cut]]))
    wide = Span(float(start - margin), float(end + margin))
    return [_narrowed(wide, steep, column.centres[filled], counts)] if steep.start < steep.end else []


def _narrowed(span: Span, steep: Span, values: Array, counts: Array) -> Span:
    """Halve the way to the crisp cut until the ramp blurs little of what that cut tells apart."""
    limit = (1 + _BLUR) * star_entropy(counts, steep.rising(values)) + _SPARE_BITS / counts.sum()
    for _ in range(_HALVINGS):
        if star_entropy(counts, span.rising(values)) <= limit:
            break
        span = Span((span.start + steep.start) / 2, (span.end + steep.end) / 2)
    return span


def _word_of(shares: Array, low: Array, high: Array) -> Array:
    """A letter for each bin, from its classes' `shares` and those on each side of the cut.

    A bin is LOW or HIGH if its classes favour that side nearly as strongly as the side's own do. For
    single rows of two classes that is their class. It also serves mixed bins, many classes and rare ones.
    """
    evidence = np.log((high + _SMOOTHING * low + EPSILON) / (low + _SMOOTHING * high + EPSILON))
    scores = shares @ evidence
    is_low, is_high = scores <= _NEARLY * (low @ evidence), scores > _NEARLY * (high @ evidence)
    return np.where(is_low == is_high, UNCERTAIN, is_high)


def filtered(word: Array, lengths: Array, scale: int) -> Array:
    """Filter each letter on its own copy, and merge the copies. `word[i]` stands for `lengths[i]` letters."""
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
                if holds[at] == opening and length <= size * ((start > 0) + (not is_last)) + EPSILON:
                    for inside in range(start, at + 1):
                        holds[inside] = not opening
                start, length = at + 1, 0.0
