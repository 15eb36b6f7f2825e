"""Tests on whole columns of text: for a part of the text, and of one column against another.

polars folds letter case as Python does only within ASCII, so other cells go to the row interpreter.
"""

from collections.abc import Callable

import polars as pl

from rulegen.interpreter.cells import fold, spelling_key
from rulegen.interpreter.operations import has_text
from rulegen.model import TextMatch

ASCII_SPACES = "".join(char for char in map(chr, range(128)) if char.isspace())
_SAMPLE = 1_000


def is_beyond_ascii(texts: pl.Series) -> pl.Series:
    return texts.str.len_bytes() != texts.str.len_chars()


def is_mostly_distinct(texts: pl.Series) -> bool:
    return texts.gather_every(1 + len(texts) // _SAMPLE).n_unique() > _SAMPLE // 4


def matches(texts: pl.Series, match: TextMatch, text: str, exact: bool) -> pl.Series:
    """Null for a blank."""
    if exact:
        return _MATCHES[match](texts, text)
    wanted = fold(text)
    if match is TextMatch.CONTAINS and wanted == wanted.strip():
        found = texts.str.contains_any([wanted], ascii_case_insensitive=True)
    else:
        found = _MATCHES[match](texts.str.strip_chars(ASCII_SPACES).str.to_lowercase(), wanted)
    return _corrected(found, texts, lambda cell: has_text(cell, match, text, exact))


def equal(left: pl.Series, right: pl.Series, exact: bool) -> pl.Series:
    """Null where either is blank."""
    same = left == right
    if exact or same.all():
        return same
    rows = (~same).arg_true()
    left, right = left.gather(rows), right.gather(rows)
    if not (is_mostly_distinct(left) or is_mostly_distinct(right)):
        values = {*left.unique(), *right.unique()}
        if len(set(map(spelling_key, values))) == len(values):  # no value has two spellings
            return same
    return same.scatter(rows, _keys(left) == _keys(right))


_MATCHES: dict[TextMatch, Callable[[pl.Series, str], pl.Series]] = {
    TextMatch.CONTAINS: lambda texts, text: texts.str.contains(text, literal=True),
    TextMatch.STARTS: lambda texts, text: texts.str.starts_with(text),
    TextMatch.ENDS: lambda texts, text: texts.str.ends_with(text),
}


def _keys(texts: pl.Series) -> pl.Series:
    bare = texts.str.strip_chars(ASCII_SPACES)
    return _corrected(bare.str.to_lowercase().zip_with(bare.str.len_bytes() > 1, bare), texts, spelling_key)


def _corrected(results: pl.Series, texts: pl.Series, specified: Callable[[str], object]) -> pl.Series:
    """`results`, with what is `specified` for each text that goes beyond ASCII."""
    rows = is_beyond_ascii(texts).arg_true()
    if not len(rows):
        return results
    cells = texts.gather(rows)
    found = {cell: specified(cell) for cell in cells.unique()}
    return results.scatter(rows, cells.replace_strict(found, return_dtype=results.dtype))
