"""Load and save the .rules file, and compare a draft with a version that someone else has saved."""

import hashlib
import re
import threading
from dataclasses import dataclass
from difflib import SequenceMatcher, unified_diff
from pathlib import Path

from rulegen.errors import RulegenError
from rulegen.files import PathLike, write_text
from rulegen.language.parser import read_text
from rulegen.pages.workbench.quick_fixes import TEXT

_BOM = "\ufeff"
# Counts and seals, and the comments, texts and names within which such characters are neither.
_COUNTS = re.compile(rf'#.*|{TEXT}|`[^`\n]*`|(?P<counts>[ \t]*\[(?:{TEXT}|[^\]"\n])*+\]| seal "\w*")')

LineEdit = tuple[int, int, tuple[str, ...]]


@dataclass(frozen=True)
class FileVersion:
    """The text as a browser's editor holds it, and a digest by which saving knows the file again."""

    text: str
    version: str

    @classmethod
    def of(cls, stored: str) -> "FileVersion":
        return cls(
            re.sub(r"\r\n?", "\n", stored.removeprefix(_BOM)), hashlib.sha256(stored.encode()).hexdigest()
        )


class ChangedOnDisk(RulegenError):
    """The file is no longer the one that was being edited."""

    def __init__(self, found: FileVersion) -> None:
        super().__init__("The file has changed on disk.")
        self.found = found


class RulesFile:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        # The browser finds an unsaved draft of this file by it, also after a restart.
        self.key = hashlib.sha256(bytes(self.path.resolve())).hexdigest()[:16]
        self._saving = threading.Lock()

    def load(self) -> FileVersion:
        return FileVersion.of(read_text(self.path))

    def save(self, text: str, version: str) -> FileVersion:
        """Write the text with the file's own line ends and byte-order mark, if it is still `version`."""
        with self._saving:
            stored = read_text(self.path)
            if (found := FileVersion.of(stored)).text == text:
                return found
            if found.version != version:
                raise ChangedOnDisk(found)
            stored = _BOM * stored.startswith(_BOM) + text.replace("\n", "\r\n" if "\r\n" in stored else "\n")
            write_text(self.path, stored)
        return FileVersion.of(stored)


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
