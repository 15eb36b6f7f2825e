"""Change parts of a .rules text and leave every other character as the person typed it."""

from collections.abc import Iterable

from rulegen.language.writer import counted_text, counts_text
from rulegen.model import Program

Edit = tuple[int, int, str]


def spliced(text: str, edits: Iterable[Edit]) -> str:
    """Put each edit's text in the place of `text[start:end]`. Edits do not overlap."""
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])


def with_counts_of(text: str, parsed: Program, recounted: Program) -> str:
    """`text`, which gave `parsed`, with the counts and seals of `recounted`."""
    newline = "\r\n" if "\r\n" in text else "\n"
    edits: list[Edit] = []
    for name, old in parsed.decisions.items():
        new = recounted.decisions[name]
        if new == old or new.counted is None:
            continue
        for before, after in zip(old.branches, new.branches, strict=True):
            counts = counts_text(after.counts) if after.counts else ""
            if before.counts:
                edits.append((before.counts.place.start, before.counts.place.end, counts))
            else:
                edits.append((before.place.end, before.place.end, f"  {counts}"))
        if old.counted:
            edits.append((old.counted.place.start, old.counted.place.end, counted_text(new.counted)))
        else:
            end = (old.default.counts or old.default).place.end
            if beside := old.default.place.beside:
                end = text.index(beside, end) + len(beside)
            edits.append((end, end, f"{newline}  {counted_text(new.counted)}"))
    return spliced(text, edits)
