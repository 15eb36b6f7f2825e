"""Short-list the columns for a test within a parent condition, from one coarse histogram of each."""

import numpy as np

from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.problem import Array
from rulegen.learners.points.simd import add_4

# What is summed over the rows that pass a test: the negative gradient and the curvature; both again, as if
# the old rule were taken out; the degrees; and what the quadratic model misses of the cost of its change.
GRADIENT, CURVATURE, FREED_GRADIENT, FREED_CURVATURE, SUPPORT, EXCESS = range(6)
FACTOR = 7  # by which a row's degrees in the other rules count towards the Hessian


@lean_kernel
def gather(
    parent: Array,
    old: Array,
    coefficient: float,
    rows: Array,
    secants: Array,
    least: float,
    chosen: Array,
    values: Array,
) -> tuple[int, float]:
    """List the parent's rows whose derivatives exceed `least`, with their values.

    `old` has the degrees of the rule that may be replaced. Returns the number of rows, and the excess of
    taking that rule from them all.
    """
    count, base, gradients, curvatures = np.uint64(0), 0.0, rows[1], rows[2]
    for row in range(len(parent)):
        chosen[count] = row
        count += np.uint64((parent[row] > 0) & (abs(gradients[row]) + secants[row] > least))
    for at in range(count):
        row, own = chosen[at], values[at]
        degree, gradient, curvature = parent[row], gradients[row], curvatures[row]
        secant = secants[row] if (old[row] == 0) | (old[row] == degree) else curvature
        excess = (secant - curvature) * coefficient * coefficient * degree / 2
        base += excess * old[row]
        own[GRADIENT], own[CURVATURE] = gradient * degree, curvature * degree * degree
        own[FREED_GRADIENT] = (gradient + secant * coefficient * old[row]) * degree
        own[FREED_CURVATURE] = secant * degree * degree
        own[SUPPORT], own[EXCESS], own[FACTOR] = degree, excess * (degree - 2 * old[row]), curvature * degree
    return np.int64(count), base  # type: ignore[return-value]


@lean_kernel
def screen(
    coarse: Array,
    starts: Array,
    is_category: Array,
    chosen: Array,
    count: int,
    values: Array,
    ridge: float,
    histogram: Array,
    gains: Array,
) -> None:
    """Each column's best gain by a crisp test, as if no other rule overlapped with it.

    `gains[0]` is for a new rule, and `gains[1]` for one that replaces the old rule. `histogram` is zeros.
    """
    for at in range(count):
        codes = coarse[chosen[at]]
        for column in range(len(codes)):
            add_4(histogram, starts[column] + codes[column], 0, values, at, 0, 1.0)
    for side in range(2):
        all_g, all_h = 0.0, 1e-9
        for code in range(starts[1]):
            all_g, all_h = all_g + histogram[code, 2 * side], all_h + histogram[code, 2 * side + 1]
        for column in range(len(is_category)):
            best = g = h = 0.0
            for code in range(starts[column], starts[column + 1]):
                bin_h = histogram[code, 2 * side + 1]
                bin_g = histogram[code, 2 * side] - all_g / all_h * bin_h
                if bin_g > 0 or not is_category[column]:  # the set is of the levels that pull one way
                    g, h = g + bin_g, h + bin_h
                alone = bin_g * bin_g / (bin_h * (1 - bin_h / all_h) + ridge)
                together = g * g / (h * (1 - h / all_h) + ridge)
                best = alone if alone > best else best
                best = together if together > best else best
            gains[side, column] = best / 2
