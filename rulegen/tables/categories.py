"""Dictionary-encode columns of text, hashing each cell once, and merge the spellings of a value."""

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
# In a long column with this few values, comparing it with each is quicker than hashing it.
_LONG, _FEW_VALUES = 5_000, 6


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


def dictionary_encode(columns: list[pl.Series]) -> tuple[Array, list[str]]:
    """The cells of all the columns, as indices into a list of texts that ends with the blank."""
    stacked = pl.concat([each if each.dtype == pl.String else each.cast(pl.String) for each in columns])
    few = stacked.head(_LONG).unique().drop_nulls().to_list() if len(stacked) > _LONG else []
    if 0 < len(few) <= _FEW_VALUES:
        places = np.full(len(stacked), len(few), np.uint8)
        for at, text in enumerate(few):
            places -= stacked.eq_missing(text).to_numpy().view(np.uint8) * np.uint8(len(few) - at)
        if np.count_nonzero(places == len(few)) == stacked.null_count():
            return places, [*few, ""]
    categories = pl.Categories.random()
    hashed = stacked.cast(pl.Categorical(categories))
    found = categories.to_series().to_list()
    indices = hashed.to_physical()
    indices = indices.fill_null(len(found)) if indices.has_nulls() else indices
    return indices.to_numpy(), [*found, ""]


def _encoded(indices: Array, found: list[str], is_alone: bool, merge: bool, trim: bool) -> Merged:
    """Unless the column was hashed alone, some of the texts that were found are another's."""
    counts = cache(lambda: np.bincount(indices, minlength=len(found))[:-1])
    present = range(len(found) - 1) if is_alone else counts().nonzero()[0].tolist()
    texts = {found[at]: at for at in present if (found[at].strip() if trim else found[at])}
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
