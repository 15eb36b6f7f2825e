"""Load and save the .rules file, without overwriting a version that someone else has saved."""

import hashlib
import re
import threading
from dataclasses import dataclass
from pathlib import Path

from rulegen.errors import RulegenError
from rulegen.files import PathLike, write_text
from rulegen.language.parser import read_text

_BOM = "\ufeff"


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
