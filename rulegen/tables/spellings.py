"""Values that differ only in letter case, outer spaces or Unicode form are one value."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from rulegen.interpreter.cells import spelling_key, text_reader


def group_spellings(texts: Sequence[str], rows: Iterable[int], trim: bool) -> dict[str, tuple[str, ...]]:
    """Each value with several spellings. It takes the commonest, without outer spaces if `trim`."""
    keys = list(map(spelling_key, texts))
    if len(set(keys)) == len(keys) and not (trim and any(text != text.strip() for text in texts)):
        return {}
    groups = defaultdict(list)
    for key, text, count in zip(keys, texts, rows, strict=True):
        groups[key].append((-count, text != text.strip(), text))
    found = {}
    for key, group in groups.items():
        seen = [text for *_, text in sorted(group)]
        spellings = tuple(dict.fromkeys([seen[0].strip() if trim else seen[0], *seen]))
        if len(spellings) > 1 and key:
            found[spellings[0]] = spellings
    return found


def known_as(texts: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """Those of the texts that are a further spelling of a known value, each with that value."""
    read, exact = text_reader(known), set(known)
    return {text: value for text in texts if text not in exact and (value := read(text)) in exact}
