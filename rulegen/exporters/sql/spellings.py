"""List the spellings by which TRIM and LOWER match text as the interpreter does."""

from collections.abc import Callable, Iterable, Sequence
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


def spelling_tables(reader: CellReader, wanted: Iterable[str], lowers: Lowers) -> SpellingTables:
    """The tables that tell which cells are the `wanted` values. Any other cell may come out as it stands."""

    def meaning(text: str) -> str | None:
        return None if (value := reader(text)) is None else str(value)

    keys, tables = set(map(spelling_key, wanted)), SpellingTables({}, {}, {})
    texts = [text for text in (*reader.named, *reader.marks, "") if spelling_key(text) in keys]
    if reader.declared.exact:
        tables.exact.update({text: None for text in texts if meaning(text) is None})
        return tables
    for text in texts:
        if len(key := spelling_key(text)) > 1 or key.lower() == key.upper():
            for spelling in lowered_spellings(text.strip(), lowers):
                tables.lowered.setdefault(spelling, meaning(text))
    for text in texts:
        for bare in dict.fromkeys(
            [text.strip(), normalize("NFC", text.strip()), normalize("NFD", text.strip())]
        ):
            if any(tables.lowered.get(lower(bare), ...) != meaning(bare) for lower in lowers):
                tables.trimmed[bare] = meaning(bare)
    for text in texts:
        if any(tables.read(text, lower) != meaning(text) for lower in lowers):
            tables.exact[text] = meaning(text)
    return tables
