"""The faults found in a .rules text, each with its place."""

from collections.abc import Iterator
from contextlib import contextmanager

from rulegen.errors import RulesError
from rulegen.model.expressions import Located

MAX_FAULTS = 20


class Faults:
    """A fault is at a node, or at an offset into the text."""

    def __init__(self, text: str, path: str) -> None:
        self.text, self.path = text, path
        self.found: list[RulesError] = []
        self.of_counts: dict[str, list[RulesError]] = {}  # by decision

    def fatal(self, at: Located | int, message: str, hint: str) -> RulesError:
        """A fault to raise."""
        offset = at if isinstance(at, int) else at.span[0]
        before, after = self.line_around(offset)
        line = self.text.count("\n", 0, offset) + 1
        return RulesError(_short(message), _short(hint), line, len(before) + 1, before + after, self.path)

    def report(self, at: Located | int, message: str, hint: str) -> None:
        """Note a fault after which parsing can go on, so that one run finds several."""
        if len(self.found) == MAX_FAULTS:
            raise self.fatal(at, message, hint)
        self.found.append(self.fatal(at, message, hint))

    @contextmanager
    def unless_stale(self, decision: str) -> Iterator[None]:
        """Set faults aside in `of_counts`. After a label is edited, old counts must not block a recount."""
        found, self.found = self.found, []
        try:
            yield
        finally:
            if self.found:
                self.of_counts.setdefault(decision, self.found)
            self.found = found

    def line_around(self, offset: int) -> tuple[str, str]:
        """The line up to `offset`, and enough of its rest to show."""
        start = self.text.rfind("\n", 0, offset) + 1
        return self.text[start:offset], self.text[offset : offset + 1000].partition("\n")[0].rstrip("\r")


def _short(text: str) -> str:
    """A message quotes names and values, which may be of any length."""
    return text if len(text) <= 300 else f"{text[:200]} ... {text[-95:]}"
