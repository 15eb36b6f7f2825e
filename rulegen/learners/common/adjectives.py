"""The words for the low and the high values of a column, with which terms are named."""

import re

_PLAIN = ("low", "high")
_ADJECTIVES = {  # by a word in the column's name
    "length": ("short", "long"),
    "duration": ("short", "long"),
    "width": ("narrow", "wide"),
    "depth": ("shallow", "deep"),
    "size": ("small", "large"),
    "area": ("small", "large"),
}


def adjectives(name: str) -> tuple[str, str]:
    words = (word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name))
    return next((_ADJECTIVES[word] for word in words if word in _ADJECTIVES), _PLAIN)
