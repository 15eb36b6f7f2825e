"""Group the rows of a table by a small integer, such as the rule that decided them."""

from collections.abc import Iterator

import numpy as np

from rulegen.interpreter.arrays import Array


def groups(keys: Array) -> Iterator[tuple[int, Array]]:
    """Each key, and the places that hold it, both in order."""
    order = np.argsort(keys, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else ():
        yield int(keys[places[0]]), places
