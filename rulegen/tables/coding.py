"""Turn columns of text into codes, hashing each cell once, and merge the spellings of a value."""

from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from rulegen.interpreter.arrays import Array
from rulegen.tables.spellings import group_spellings
from rulegen.tables.threads import each_column

# A call to polars costs as much as hashing some thousand cells, so short columns are hashed together.
_STACK_CELLS = 100_000


class Coded(NamedTuple):
    """`codes` index the sorted `levels`, or are -1 for a blank."""

    codes: Array
    levels: tuple[str, ...]


# Also the spellings that were merged, and whether any cell now stands for another value.
Merged = tuple[Coded, dict[str, tuple[str, ...]], bool]


def code_texts(texts: Mapping[str, pl.Series], height: int, merge: bool, trim: bool) -> dict[str, Merged]:
    """Empty text is a blank. With `trim`, so are mere spaces, and values lose their outer spaces."""
    columns, step = list(texts.values()), max(_STACK_CELLS // height, 1)

    def stack(start: int) -> list[Merged]:
        places, found = _hashed(columns[start : start + step])
        return [_coded(own, found, merge, trim) for own in places.reshape(-1, height)]

    return dict(zip(texts, chain(*each_column(stack, range(0, len(columns), step), height)), strict=True))


def _hashed(columns: list[pl.Series]) -> tuple[Array, list[str]]:
    """The cells of all the columns, as places in a list of texts whose last is the blank."""
    stacked = pl.concat([each if each.dtype == pl.String else each.cast(pl.String) for each in columns])
    categories = pl.Categories.random()
    hashed = stacked.cast(pl.Categorical(categories))
    found = categories.to_series().to_list()
    places = hashed.to_physical()
    places = places.fill_null(len(found)) if places.has_nulls() else places
    return places.to_numpy().astype(np.intp), [*found, ""]


def _coded(places: Array, found: list[str], merge: bool, trim: bool) -> Merged:
    counts = np.bincount(places, minlength=len(found))[:-1]
    present = counts.nonzero()[0].tolist()
    texts = {found[at]: at for at in present if (found[at].strip() if trim else found[at])}
    spellings = group_spellings(list(texts), counts[list(texts.values())], trim) if merge else {}
    values = {spelling: value for value, listed in spellings.items() for spelling in listed}
    levels = sorted({values.get(text, text) for text in texts} if values else texts)
    codes = {level: code for code, level in enumerate(levels)}
    lookup = np.full(len(found), -1, np.min_scalar_type(-len(levels) - 1))
    lookup[list(texts.values())] = [codes[values.get(text, text)] for text in texts]
    return Coded(lookup.take(places), tuple(levels)), spellings, bool(spellings) or len(texts) < len(present)
