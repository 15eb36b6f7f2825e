"""Thresholds on the exact values. The rule search places them only between bins."""

import numpy as np

from rulegen.learners.common.bin_matrix import BinMatrix
from rulegen.learners.common.bitsets import has_row, pack
from rulegen.learners.common.kernels import lean_kernel, unchecked
from rulegen.learners.common.problem import Array
from rulegen.learners.cover.rule_search import Workspace, affected_rows
from rulegen.learners.cover.split_search import HALF, LOWER_HALF


@unchecked
@lean_kernel
def move_threshold(matrix: BinMatrix, work: Workspace, length: int, at: int, values: Array) -> bool:
    """Move a test's threshold within the bins on either side of it, if that gains, and update its mask.

    A better threshold lies at a row that the test gets wrong, and those are few, so nothing is sorted.
    """
    column, passes, mask = work.tests[at]["column"], work.tests[at]["passes"], work.masks[at]
    codes, blank = matrix.by_column[column], np.int64(matrix.starts[column + 1] - matrix.starts[column]) - 1
    if passes[0] == passes[blank - 1]:  # it only tests for blanks
        return False
    sign = 1 if passes[0] else -1  # the test passes where sign * value is low
    rows, near, nets = work.scope[0], work.near_values, work.near_nets
    total, count, last, first = affected_rows(work, length, at, np.bool_(False), rows), 0, -blank, blank
    for place in range(total):  # the last bin with a row that passes, and the first with one that fails
        row = rows[place]
        code, is_known, is_passed = sign * np.int64(codes[row]), codes[row] != blank, has_row(mask, row)
        last = max(last, code if is_known & is_passed else last)
        first = min(first, code if is_known > is_passed else first)
    for place in range(total):
        rows[count] = row = rows[place]
        code = sign * np.int64(codes[row])
        count += ((code == last) | (code == first)) & (codes[row] != blank)
    best, bound = 0, np.nan
    for place in range(count):
        row = rows[place]
        near[place] = sign * values[row]
        nets[place] = (work.cells[row] >> HALF) - (work.cells[row] & LOWER_HALF)
        best += nets[place] * has_row(mask, row)
    for place in range(count):
        row, is_gain = rows[place], nets[place] > 0
        if is_gain != has_row(mask, row):
            trial, net = near[place] if is_gain else np.nextafter(near[place], -np.inf), 0
            for other in range(count):
                net += nets[other] * (near[other] <= trial)
            if net > best:
                best, bound = net, trial
    if bound != bound:
        return False
    flags, blanks = work.flags[0], passes[blank] > 0
    for row in range(len(values)):
        flags[row] = (sign * values[row] <= bound) | (blanks & (values[row] != values[row]))
    pack(work.flag_words[0], mask)
    return True


@unchecked
@lean_kernel
def gap_of(work: Workspace, length: int, at: int, values: Array, sign: float) -> tuple[float, float]:
    """Of the rows that turn on a test, the greatest `sign * value` that passes and the least that fails."""
    rows, mask, passing, failing = work.scope[0], work.masks[at], np.nan, np.nan
    for place in range(affected_rows(work, length, at, np.bool_(False), rows)):
        row = rows[place]
        if has_row(mask, row):
            passing = np.fmax(passing, sign * values[row])
        else:
            failing = np.fmin(failing, sign * values[row])
    return passing, failing
