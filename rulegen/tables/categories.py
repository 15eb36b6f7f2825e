"""Dictionary-encode columns of text, hashing each cell once, and merge the spellings of a value."""

import secrets
from collections.abc import Mapping
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from rulegen.interpreter.arrays import Array
from rulegen.tables.parallel import map_columns
from rulegen.tables.spellings import group_spellings

# A call to polars costs as much as hashing some thousand cells, so short columns are hashed together.
_STACK_CELLS = 100_000
_SLOTS_PER_VALUE, _MOST_SLOT_BITS = 64, 20  # few values then share a slot, and the table stays small
_SEED = secrets.randbits(64)  # so that nobody can choose two texts with one hash


class EncodedText(NamedTuple):
    """`codes` index `levels`, or are -1 for a blank. Levels are sorted, unless they have their own order."""

    codes: Array
    levels: tuple[str, ...]


# An encoded column, the spellings that were merged, and whether any cell's value changed.
Merged = tuple[EncodedText, dict[str, tuple[str, ...]], bool]


def encode_texts(texts: Mapping[str, pl.Series], height: int, merge: bool, trim: bool) -> dict[str, Merged]:
    """Empty text is a blank. With `trim`, so is a cell of spaces, and values lose their outer spaces."""
    columns, step = list(texts.values()), max(_STACK_CELLS // height, 1)

    def stack(start: int) -> list[Merged]:
        indices, found = dictionary_encode(columns[start : start + step])
        return [
            _encoded(own, found, len(indices) == height, merge, trim) for own in indices.reshape(-1, height)
        ]

    return dict(zip(texts, chain(*map_columns(stack, range(0, len(columns), step), height)), strict=True))


def dictionary_encode(columns: list[pl.Series]) -> tuple[Array, list[str | None]]:
    """The cells of all the columns, as indices into a list of the distinct ones.

    Cells are told apart by a 64-bit hash, which is three times as fast as a cast to Categorical.
    """
    stacked = pl.concat([each if each.dtype == pl.String else each.cast(pl.String) for each in columns])
    hashes = stacked.hash(_SEED)
    firsts = hashes.arg_unique()
    return _places(hashes.to_numpy(), firsts.to_numpy()), stacked.gather(firsts).to_list()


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


def _encoded(indices: Array, found: list[str | None], is_alone: bool, merge: bool, trim: bool) -> Merged:
    """Unless the column was hashed alone, some of the texts that were found are another's."""
    counts = cache(lambda: np.bincount(indices, minlength=len(found)))
    places = range(len(found)) if is_alone else counts().nonzero()[0].tolist()
    present = {text: at for at in places if (text := found[at]) is not None}
    texts = {text: at for text, at in present.items() if (text.strip() if trim else text)}
    spellings = group_spellings(list(texts), (counts()[at] for at in texts.values()), trim) if merge else {}
    values = {spelling: value for value, listed in spellings.items() for spelling in listed}
    levels = sorted({values.get(text, text) for text in texts} if values else texts)
    codes = {level: code for code, level in enumerate(levels)}
    lookup = np.full(len(found), -1, np.min_scalar_type(-len(levels) - 1))
    lookup[list(texts.values())] = [codes[values.get(text, text)] for text in texts]
    return (
        EncodedText(lookup.take(indices), tuple(levels)),
        spellings,
        bool(spellings) or len(texts) < len(present),
    )
