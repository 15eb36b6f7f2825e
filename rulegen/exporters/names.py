"""Plain, distinct identifiers for names that may hold any text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

_LONGEST = 40  # with a prefix and a number, still within PostgreSQL's 63 bytes


class Namer:
    """Gives lower-case ASCII identifiers that start with a letter, each of them once."""

    def __init__(self, taken: Iterable[str] = (), prefix: str = "") -> None:
        self.taken, self.prefix = set(taken), prefix
        self._tried = Counter[str]()

    def fresh(self, *words: object) -> str:
        unaccented = unicodedata.normalize("NFKD", " ".join(map(str, words))).encode("ascii", "ignore")
        stem = self.prefix + ("_".join(re.findall("[a-z0-9]+", unaccented.decode().lower())) or "value")
        name = stem = (stem if stem[0].isalpha() else f"value_{stem}")[:_LONGEST]
        while name in self.taken:
            self._tried[stem] += 1
            name = f"{stem}_{self._tried[stem] + 1}"
        self.taken.add(name)
        return name
