"""Dictionary-encode columns of text, hashing each cell once, and merge the spellings of a value."""

from collections.abc import Mapping
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from rulegen.interpreter.arrays import Array
from rulegen.interpreter.dictionary import dictionary_encode
from rulegen.tables.parallel import map_columns
from rulegen.tables.spellings import group_spellings

# A call to polars costs as much as hashing some thousand cells, so short columns are hashed together.
_STACK_CELLS = 100_000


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
        own = (
            each if each.dtype == pl.String else each.cast(pl.String)
            for each in columns[start : start + step]
        )
        indices, found = dictionary_encode(pl.concat(own))
        return [
            _encoded(each, found, len(indices) == height, merge, trim) for each in indices.reshape(-1, height)
        ]

    return dict(zip(texts, chain(*map_columns(stack, range(0, len(columns), step), height)), strict=True))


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
