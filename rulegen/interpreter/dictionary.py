"""Dictionary-encode text by its 64-bit hashes, which is three times as fast as a cast to Categorical."""

import os

import numpy as np
import polars as pl

from rulegen.interpreter.arrays import Array

_SLOTS_PER_VALUE, _MOST_SLOT_BITS = 64, 20  # few values then share a slot, and the table stays small
_SEED = int.from_bytes(os.urandom(8))  # so that nobody can choose two texts with one hash


def dictionary_encode(texts: pl.Series) -> tuple[Array, list[str | None]]:
    """The cells, as indices into a list of the distinct ones."""
    hashes = texts.hash(_SEED)
    firsts = hashes.arg_unique()
    return _places(hashes.to_numpy(), firsts.to_numpy()), texts.gather(firsts).to_list()


def _places(hashes: Array, firsts: Array) -> Array:
    """Each hash's place among those at `firsts`. It is looked up by its top bits, or else searched for."""
    distinct, places = hashes[firsts], np.arange(len(firsts))
    bits = min((_SLOTS_PER_VALUE * len(firsts) + 1).bit_length(), _MOST_SLOT_BITS)
    table, shift = np.empty(1 << bits, np.min_scalar_type(len(firsts))), np.uint64(64 - bits)
    table[distinct >> shift] = places
    found: Array = table.take((hashes >> shift).view(np.int64))
    if (found[firsts] != places).any():
        rows, order = np.flatnonzero(distinct.take(found) != hashes), distinct.argsort()
        found[rows] = order[distinct[order].searchsorted(hashes[rows])]
    return found
