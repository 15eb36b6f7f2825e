"""Find the best test of one column at every node of a level.

`order[bounds[node]:bounds[node + 1]]` are a node's rows, sorted by their codes, so blanks come last. A test
is written as lines of `ranges`, (node, lowest code, highest code, branch), and its figures into `found`.

Entropy is summed as n·lg n − Σ count·lg count, which is n times the entropy of n rows.
"""

import math

import numpy as np

from rulegen.learners.common.kernels import kernel, subroutine
from rulegen.learners.common.problem import Array

GAIN, SPLIT_INFO, HEAVIEST = range(3)  # the figures of a test; it has none where SPLIT_INFO is 0
TINY = 1e-9  # less than this is rounding
_MOST_ORDERINGS = 6
_BITS_A_VALUE = 0.5  # the MDL cost of the freedom to put each value in either set


def log_table(height: int) -> Array:
    """n·lg n for whole numbers, since most weights are 1 and a logarithm costs many look-ups."""
    numbers = np.arange(height + 1.0)
    table: Array = numbers * np.log2(np.maximum(numbers, 1))
    return table


@subroutine
def _nlogn(weight: float, logs: Array) -> float:
    whole = np.uint32(np.int64(weight))
    if whole == weight and whole < len(logs):
        return logs[whole]  # type: ignore[no-any-return]
    return weight * math.log2(weight) if weight > TINY else 0.0


@kernel
def scan_numbers(
    codes: Array, order: Array, bounds: Array, classes: Array, weights: Array, counts: Array, logs: Array,
    min_weight: float, min_rows: int, distinct: Array, found: Array, ranges: Array,
) -> int:  # fmt: skip
    """Choose a threshold by gain, less C4.5's MDL correction. Returns the lines of `ranges`."""
    blank, n_classes, lines = len(distinct), counts.shape[1], 0
    known, left, terms = np.empty(n_classes), np.empty(n_classes), np.empty(n_classes)
    for node in range(len(bounds) - 1):
        start, stop = bounds[node], bounds[node + 1]
        if start == stop:
            continue
        whole = 0.0
        for label in range(n_classes):
            known[label] = counts[node, label]
            whole += known[label]
        total = whole
        while stop > start and codes[order[stop - 1]] == blank:
            stop -= 1
            known[classes[order[stop]]] -= weights[order[stop]]
            total -= weights[order[stop]]
        summed = 0.0
        for label in range(n_classes):
            left[label], terms[label] = 0.0, _nlogn(known[label], logs)
            summed += terms[label]
        before = _nlogn(total, logs) - summed
        least = max(min_weight, min(0.1 * total / n_classes, 25.0)) - TINY
        best, best_at, best_weight, tries = math.inf, 0, 0.0, 0
        rows, weight, settled = order[start:stop], 0.0, 0
        for at in range(1, len(rows)):
            row = rows[at - 1]
            left[classes[row]] += weights[row]
            weight += weights[row]
            if codes[row] == codes[rows[at]] or weight < least or at < min_rows:
                continue
            if total - weight < least or len(rows) - at < min_rows:
                break
            # Only the classes of the rows since the last candidate have changed.
            few = at - settled < n_classes
            for each in range(at - settled if few else n_classes):
                label = classes[rows[settled + each]] if few else each
                term = _nlogn(left[label], logs) + _nlogn(known[label] - left[label], logs)
                summed += term - terms[label]
                terms[label] = term
            settled, tries = at, tries + 1
            after = _nlogn(weight, logs) + _nlogn(total - weight, logs) - summed
            if after < best - TINY * whole:
                best, best_at, best_weight = after, at, weight
        if tries:
            sides = _nlogn(best_weight, logs) + _nlogn(total - best_weight, logs)
            found[node, GAIN] = (before - best - math.log2(tries)) / whole
            found[node, SPLIT_INFO] = (_nlogn(whole, logs) - sides - _nlogn(whole - total, logs)) / whole
            found[node, HEAVIEST] = 2 * best_weight < total
            # The cut is the whole table's last value that does not pass the middle of the node's gap.
            cut, past = codes[rows[best_at - 1]], codes[rows[best_at]]
            middle = distinct[cut] / 2 + distinct[past] / 2
            while past - cut > 1:
                probe = (cut + past) // 2
                cut, past = (probe, past) if distinct[probe] <= middle else (cut, probe)
            for side in range(2):
                ranges[lines, 0], ranges[lines, 3] = node, side
                ranges[lines, 1], ranges[lines, 2] = (cut + 1, blank - 1) if side else (0, cut)
                lines += 1
    return lines


@kernel
def scan_values(
    codes: Array, order: Array, bounds: Array, classes: Array, weights: Array, counts: Array, logs: Array,
    min_weight: float, min_rows: int, size: int, in_sets: bool, found: Array, ranges: Array,
) -> int:  # fmt: skip
    """Give each code below `size` a branch, or one of two if `in_sets`. Returns the lines of `ranges`."""
    n_classes, lines = counts.shape[1], 0
    # A tally is the weight of each class, then their sum, then the number of rows.
    by_value, by_side = np.empty((size, n_classes + 2)), np.empty((size + 1, n_classes + 2))
    sides = np.empty(size, np.int64)
    for node in range(len(bounds) - 1):
        values, previous, fullest = 0, -1, 0
        for row in order[bounds[node] : bounds[node + 1]]:
            if codes[row] == size:
                break
            if codes[row] != previous:
                previous = ranges[lines + values, 1] = ranges[lines + values, 2] = codes[row]
                by_value[values] = 0.0
                values += 1
            by_value[values - 1, classes[row]] += weights[row]
            by_value[values - 1, n_classes] += weights[row]
            by_value[values - 1, -1] += 1
        if values < 2:
            continue
        width, mdl_bits = 0, 0.0
        if in_sets and values > 2:
            width = _two_sets(by_value[:values], logs, min_weight, min_rows, sides)
            mdl_bits = _BITS_A_VALUE * (values - 1)
        else:
            for value in range(values):
                if by_value[value, -1] > by_value[fullest, -1]:
                    fullest = value
                if by_value[value, -1] >= min_rows:
                    sides[value], width = width, width + 1
            for value in range(values):
                if by_value[value, -1] < min_rows:  # too rare for a branch of its own
                    sides[value] = sides[fullest]
        if width < 2:
            continue
        by_side[: width + 1] = 0.0  # the last is all of them together
        for value in range(values):
            ranges[lines + value, 0], ranges[lines + value, 3] = node, sides[value]
            for label in range(n_classes + 2):
                by_side[sides[value], label] += by_value[value, label]
                by_side[width, label] += by_value[value, label]
        whole, total, summed, heaviest, large = 0.0, by_side[width, n_classes], 0.0, 0, 0
        gained = _nlogn(total, logs) - mdl_bits
        for label in range(n_classes):
            whole += counts[node, label]
            gained -= _nlogn(by_side[width, label], logs)
        for side in range(width):
            summed += _nlogn(by_side[side, n_classes], logs)
            large += by_side[side, n_classes] >= min_weight - TINY
            if by_side[side, n_classes] > by_side[heaviest, n_classes] + TINY:
                heaviest = side
            for label in range(n_classes):
                gained += _nlogn(by_side[side, label], logs)
        if large >= 2 and whole > 0:
            found[node, GAIN] = (gained - summed) / whole
            found[node, SPLIT_INFO] = (_nlogn(whole, logs) - summed - _nlogn(whole - total, logs)) / whole
            found[node, HEAVIEST] = heaviest
            lines += values
    return lines


@kernel
def _two_sets(tallies: Array, logs: Array, min_weight: float, min_rows: int, sides: Array) -> int:
    """Split the values in two, and return 2, or 0 if no split leaves enough on each side.

    With two classes the best split is a cut through the values in the order of one class's share
    (Breiman). With more, the orders of the heaviest classes are tried.
    """
    values, n_classes = len(tallies), tallies.shape[1] - 2
    known, left, untried = np.zeros(n_classes + 2), np.empty(n_classes + 2), np.zeros(n_classes)
    order, shares, best = np.empty(values, np.int64), np.empty(values), math.inf
    for value in range(values):
        order[value] = value
        for label in range(n_classes + 2):
            known[label] += tallies[value, label]
            if label < n_classes:
                untried[label] = known[label]
    for _ in range(1 if n_classes == 2 else _MOST_ORDERINGS):
        chosen = 0
        for label in range(n_classes):
            if untried[label] > untried[chosen]:
                chosen = label
        if untried[chosen] == 0:
            break
        untried[chosen], left[:] = 0.0, 0.0
        for value in range(values):
            shares[value] = tallies[value, chosen] / max(tallies[value, n_classes], TINY)
        _sort(order, shares)
        cut = 0
        for at in range(values - 1):
            after = 0.0
            for label in range(n_classes + 2):
                left[label] += tallies[order[at], label]
                if label <= n_classes:
                    term = _nlogn(left[label], logs) + _nlogn(known[label] - left[label], logs)
                    after += term if label == n_classes else -term
            heavy = min(left[n_classes], known[n_classes] - left[n_classes]) >= min_weight - TINY
            if heavy and min(left[-1], known[-1] - left[-1]) >= min_rows and after < best - TINY:
                best, cut = after, at + 1
        for at in range(values if cut else 0):
            sides[order[at]] = at >= cut
    return 2 if best < math.inf else 0


@subroutine
def _sort(order: Array, keys: Array) -> None:
    """Shell's sort, which compiles in a tenth of the time that `np.argsort` takes."""
    step = len(order)
    while step > 1:
        step = (step + 1) // 3
        for start in range(step, len(order)):
            at, item = start, order[start]
            while at >= step and keys[order[at - step]] > keys[item]:
                order[at] = order[at - step]
                at -= step
            order[at] = item
