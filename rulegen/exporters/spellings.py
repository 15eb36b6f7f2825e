"""The spellings by which an engine with only TRIM and LOWER matches values and missing-value markers."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

from rulegen.interpreter.cells import fold, spelling_key
from rulegen.interpreter.inputs import CellReader

Lowers = Sequence[Callable[[str], str]]
Meanings = dict[str, str | None]
_CASES = (str.lower, str.casefold, str.capitalize, str.title, str.upper, str)


class SpellingTables(NamedTuple):
    """What a cell means: as it stands, or else through TRIM, or else through LOWER too. None is a blank."""

    exact: Meanings
    trimmed: Meanings
    lowered: Meanings

    def read(self, cell: str, lower: Callable[[str], str]) -> str | None:
        bare = cell.strip(" ")
        return self.exact.get(cell, self.trimmed.get(bare, self.lowered.get(lower(bare), cell)))


def lowered_spellings(text: str, lowers: Lowers, decomposed: bool = True) -> list[str]:
    """What LOWER makes of a text as it is commonly typed. For ASCII, that is one spelling."""
    if text.isascii():
        return [text.lower()]
    typed = [normalize("NFC", cased(text)) for cased in _CASES]
    typed += [normalize("NFD", each) for each in typed if decomposed]
    return list(
        dict.fromkeys(lower(each) for each in (*typed, text) if fold(each) == fold(text) for lower in lowers)
    )


def spelling_tables(
    reader: CellReader, wanted: Iterable[str], lowers: Lowers, cells: Iterable[str] = ()
) -> SpellingTables:
    """The tables that tell which cells are the `wanted` values. Any other cell may come out as it stands."""

    def meaning(text: str) -> str | None:
        return None if (value := reader(text)) is None else str(value)

    tables, by_key = SpellingTables({}, {}, {}), _texts_by_key(reader)
    texts = [text for key in dict.fromkeys(map(spelling_key, wanted)) for text in by_key.get(key, ())]
    if reader.declared.exact:
        tables.exact.update({text: None for text in texts if meaning(text) is None})
        return tables
    firsts = {spelling_key(text): meaning(text) for text in reversed(texts)}
    # TRIM leaves a tab or a no-break space, which a value may have in the file.
    bare = dict.fromkeys(each for text in texts for each in (text.strip(), text.strip(" ")))
    for text in bare:
        if len(key := spelling_key(text)) > 1 or key.lower() == key.upper():
            tables.lowered.update(dict.fromkeys(lowered_spellings(text, lowers), firsts[key]))
    for each in (form for text in bare for form in (text, normalize("NFC", text), normalize("NFD", text))):
        padded = meaning(f"   {each}   ")  # so that it is no value's own spelling
        if any(tables.lowered.get(lower(each), ...) != padded for lower in lowers):
            tables.trimmed[each] = padded
    for text in (*texts, *(cell for cell in cells if spelling_key(cell) in firsts)):
        if any(tables.read(text, lower) != meaning(text) for lower in lowers):
            tables.exact[text] = meaning(text)
    return tables


@lru_cache(100)
def _texts_by_key(reader: CellReader) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for text in (*reader.named, *reader.marks, ""):
        found.setdefault(spelling_key(text), []).append(text)
    return found
