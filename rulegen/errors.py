"""The errors that rulegen raises for a user's mistake."""

from collections.abc import Sequence

from rulegen.text import one_line, width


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
            f"  {' ' * width(one_line(self.excerpt[start : self.column - 1]))}^",
        ]
        return "\n".join(map(one_line, [*lines, f"hint: {self.hint}"] if self.hint else lines))
