"""Sort numbers with their classes. One key holds both, since a sort is far quicker than an argsort."""

import numpy as np

from rulegen.learners.common.kernels import lean_kernel
from rulegen.learners.common.problem import Array

CLASS_BITS = 1023  # the last ten bits of a key hold the class, so numbers that agree to 12 digits are equal
_SIZE_BITS = np.iinfo(np.int64).max
_INFINITY = 0x7FF << 52
BLANK_KEY = _SIZE_BITS ^ CLASS_BITS  # blanks come last


def sorted_keys(numbers: Array, classes: Array) -> Array:
    """For each column of `numbers`, which is columns by rows, its keys in rising order."""
    keys: Array = np.add(numbers, 0.0, dtype=np.float64, order="C").view(np.int64)  # a copy with no -0.0
    _to_keys(keys, classes)
    keys.sort()
    return keys


@lean_kernel
def _to_keys(keys: Array, classes: Array) -> None:
    """A float's bits are in its order, once those of a negative one are inverted."""
    for column in range(len(keys)):
        own = keys[column]
        for row in range(len(own)):
            bits = own[row]
            key = (bits ^ ((bits >> 63) & _SIZE_BITS)) & ~CLASS_BITS
            own[row] = (key if bits & _SIZE_BITS <= _INFINITY else BLANK_KEY) | classes[row]
