"""Compare and merge two edited versions of a .rules text, line by line."""

import re
from difflib import SequenceMatcher, unified_diff

from rulegen.pages.workbench.quick_fixes import TEXT

# Counts and seals, and the comments, texts and names within which such characters are neither.
_COUNTS = re.compile(rf'#.*|{TEXT}|`[^`\n]*`|(?P<counts>[ \t]*\[(?:{TEXT}|[^\]"\n])*+\]| seal "\w*")')

LineEdit = tuple[int, int, tuple[str, ...]]


def changed_lines(old: str, new: str) -> list[str]:
    """The lines that differ, each after - or +. Counts are left out, unless nothing else differs."""
    for lines in (_keys, str.splitlines):
        if found := [line for line in list(unified_diff(lines(old), lines(new), n=0))[2:] if line[0] != "@"]:
            return found
    return []


def merged(base: str, mine: str, theirs: str) -> str | None:
    """`base` with the edits of both versions, or None if they changed a line in different ways."""
    lines, keys, their_lines = base.split("\n"), _keys(base), theirs.split("\n")
    edits: dict[LineEdit, list[str]] = {}
    for text in (theirs, mine):
        own, own_keys = text.split("\n"), _keys(text)
        for kind, start, end, first, last in SequenceMatcher(None, keys, own_keys, False).get_opcodes():
            if kind == "replace" and end - start == last - first:  # line by line, so that neighbours merge
                for at in range(end - start):
                    edits.setdefault((start + at, start + at + 1, (own_keys[first + at],)), [own[first + at]])
            elif kind != "equal":
                edits.setdefault((start, end, tuple(own_keys[first:last])), own[first:last])
            elif text is theirs:
                lines[start:end] = their_lines[first:last]  # with any new counts
    result, done = [], 0
    for (start, end, _), new in sorted(edits.items(), key=lambda edit: edit[0][:2]):
        if start < done:
            return None
        result += [*lines[done:start], *new]
        done = end
    return "\n".join([*result, *lines[done:]])


def _keys(text: str) -> list[str]:
    """The lines without counts and seals, which every save rewrites."""
    return _COUNTS.sub(lambda match: "" if match["counts"] else match[0], text).split("\n")
