"""Sets of rows as bitsets: row r is bit r % 64 of word r // 64."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from rulegen.learners.common.kernels import subroutine
from rulegen.learners.common.problem import Array

ONE = np.uint64(1)
_GATHER = np.uint64(0x0102040810204080)  # a product with this has the low bit of each byte in its top byte


def bitset(holds: Array) -> Array:
    """Of the rows for which `holds` is true."""
    bits = np.zeros((len(holds) + 63) // 64, np.uint64)
    bits.view(np.uint8)[: (len(holds) + 7) // 8] = np.packbits(holds, bitorder="little")
    return bits


def row_flags(bits: Array, height: int) -> Array:
    """The inverse of `bitset`."""
    return np.unpackbits(bits.view(np.uint8), count=height, bitorder="little").view(np.bool_)


@subroutine
def has_row(bits: Array, row: int) -> bool:
    return bool(bits[row >> 6] >> np.uint64(row & 63) & ONE)


@subroutine
def pack(flags: Array, bits: Array) -> None:
    """`flags` has a byte of 0 or 1 for each row, and is viewed as words of eight."""
    for word in range(len(bits)):
        packed = np.uint64(0)
        for part in range(8):
            packed |= (flags[np.uint64(8 * word + part)] * _GATHER >> np.uint64(56)) << np.uint64(8 * part)
        bits[word] = packed


@subroutine
def list_rows(bits: Array, rows: Array) -> int:
    """Put the set's rows at the front of `rows`, and return their number."""
    count = np.uint64(0)
    for word in range(len(bits)):
        left = bits[word]
        while left:
            rows[count] = np.uint64(64 * word) + np.uint64(trailing_zeros(left))
            count, left = count + ONE, left & (left - ONE)
    return np.int64(count)  # type: ignore[return-value]
