"""The errors that rulegen raises for a user's mistake."""

import unicodedata
from collections.abc import Iterable, Sequence


class RulegenError(Exception):
    """Bad input. The message names the cause and, where there is one, the cure."""


class TableError(RulegenError, ValueError):
    """A table or a row that cannot be read, or that does not fit the rules."""


class OptionError(RulegenError, ValueError):
    """An option with a value that makes no sense."""


class CountsError(RulegenError):
    """Probabilities were asked of rules whose counts are absent or stale."""


class ExportError(RulegenError):
    """Rules that the chosen language or engine cannot express."""


class RulesError(RulegenError):
    """Bad .rules text. Lines and columns count from 1; `others` holds later faults of the same text."""

    def __init__(
        self, message: str, hint: str = "", line: int = 1, column: int = 1, excerpt: str = "", path: str = ""
    ) -> None:
        super().__init__(message, hint, line, column, excerpt, path)
        self.message, self.hint, self.path = message, hint, path
        self.line, self.column, self.excerpt = line, column, excerpt
        self.others: Sequence[RulesError] = ()

    def __str__(self) -> str:
        start = max(0, self.column - 100)
        place = f"{self.path}, line" if self.path else "line"
        lines = [
            f"{place} {self.line}, column {self.column}: {self.message}",
            f"  {self.excerpt[start : start + 160]}",
            f"  {' ' * _width(one_line(self.excerpt[start : self.column - 1]))}^",
        ]
        return "\n".join(map(one_line, [*lines, f"hint: {self.hint}"] if self.hint else lines))


def one_line(text: str) -> str:
    """A space for each line break, control character and the like."""
    return "".join(char if char.isprintable() else " " for char in text)


def _width(text: str) -> int:
    """How many columns a terminal gives to the text."""
    spacing = (char for char in text if unicodedata.category(char) != "Mn")
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` most likely misspells, whatever the letter case."""
    from difflib import get_close_matches

    folded = {name.casefold(): name for name in known}
    matches = get_close_matches(word.casefold()[:200], folded, n=1)
    return folded[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, with its leading space, or nothing."""
    match = nearest(word, known)
    return "" if match is None else f" Did you mean {match!r}?"
