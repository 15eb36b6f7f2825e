"""Plain, distinct identifiers for names that may hold any text."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, count

_LONGEST = 40  # with a prefix and a number, still within PostgreSQL's 63 bytes


class Namer:
    """Gives lower-case ASCII identifiers that start with a letter, each of them once."""

    def __init__(self, taken: Iterable[str] = (), prefix: str = "") -> None:
        self.taken, self.prefix = set(taken), prefix

    def fresh(self, *words: object) -> str:
        unaccented = unicodedata.normalize("NFKD", " ".join(map(str, words))).encode("ascii", "ignore")
        stem = self.prefix + ("_".join(re.findall("[a-z0-9]+", unaccented.decode().lower())) or "value")
        stem = (stem if stem[0].isalpha() else f"value_{stem}")[:_LONGEST]
        candidates = chain([stem], (f"{stem}_{number}" for number in count(2)))
        name = next(each for each in candidates if each not in self.taken)
        self.taken.add(name)
        return name
