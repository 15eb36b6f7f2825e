"""Find texts that pass and fail a box's patterns, and that match and differ as its comparisons require."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import cast

from rulegen.interpreter.inputs import CellReader
from rulegen.model import TextMatch
from rulegen.solver.definitions import Point, TextPattern, is_same_text
from rulegen.solver.domains import UNNAMED, TextDomain
from rulegen.solver.search import Box
from rulegen.solver.text_theory import NO, YES, TextTheory

# What may stand between the pieces of a text that is made up. The first that spoils no test is taken.
_SEPARATORS = (" ", "", " ~ ", "§", "\u2042")


class TextSearch:
    """`row` has a first choice for each input, which stays if it fits. Those that are `fixed` always stay."""

    def __init__(
        self, theory: TextTheory, box: Box, row: dict[str, Point | None], fixed: Iterable[str]
    ) -> None:
        self.table, self.domains, self.box = theory.table, theory.domains, box
        self.row, self.fixed = dict(row), set(fixed)
        self.patterns = defaultdict[str, list[tuple[TextPattern, bool]]](list)
        # For each input: one that it is compared with, whether exactly, and whether the two must match.
        self.partners = defaultdict[str, list[tuple[str, bool, bool]]](list)
        for name, pattern in theory.patterns.items():
            if box[name] in (YES, NO):
                self.patterns[pattern.subject].append((pattern, box[name] == YES))
        for name, pair in theory.pairs.items():
            left, right = map(self.table.raw, (pair.left, pair.right))
            for one, other in ((left, right), (right, left)) if box[name] in (YES, NO) else ():
                self.partners[one].append((other, pair.exact, box[name] == YES))

    def solution(self) -> dict[str, Point | None]:
        """Inputs that must match each other get one text together. If none fits, the first stays."""
        for name in [*self.patterns, *self.partners]:
            group = [name]
            for each in group:
                group += (
                    other for other, _, is_same in self.partners[each] if is_same and other not in group
                )
            free = [each for each in group if each not in self.fixed and self.row.get(each) is not None]
            fitting = (
                text for text in self._candidates(group) if all(self._fits(text, each) for each in free)
            )
            if free and (text := next(fitting, None)) is not None:
                self.row |= {each: self._read(each, text) for each in free}
            self.fixed.update(free)
        return self.row

    def _candidates(self, group: list[str]) -> Iterator[str]:
        chosen = (self.row.get(each) for each in sorted(group, key=self.fixed.__contains__, reverse=True))
        yield from (text for text in chosen if isinstance(text, str))
        yield from (text for each in group for text in self.domains[each].texts(self.box[each]))
        passed = [pattern for each in group for pattern, wanted in self.patterns[each] if wanted]
        yield from _made_up(passed, self.domains[group[0]])

    def _fits(self, text: str, name: str) -> bool:
        value = self._read(name, text)
        region = self.domains[name].region(value)
        if value is None or not region & self.box[name]:
            return False
        patterns = self.patterns[name] if region == UNNAMED else ()
        partners = (
            (self.row.get(other), exact, is_same)
            for other, exact, is_same in self.partners[name]
            if other in self.fixed
        )
        return all(x.matches(value) == wanted for x, wanted in patterns) and all(
            other is None or is_same_text(value, str(other), exact) == is_same
            for other, exact, is_same in partners
        )

    def _read(self, name: str, text: str) -> str | None:
        return cast(str | None, cast(CellReader, self.table.reader(name))(text))


def _made_up(patterns: list[TextPattern], domain: TextDomain) -> Iterator[str]:
    """Texts that pass all these patterns, the plainest first."""
    texts = {
        match: sorted((each.text for each in patterns if each.match is match), key=len)
        for match in (None, *TextMatch)
    }
    yield from texts[None]
    start, end = texts[TextMatch.STARTS][-1:], texts[TextMatch.ENDS][-1:]
    inside: list[str] = []
    for text in reversed(texts[TextMatch.CONTAINS]):
        inside += [] if any(text in each for each in (*start, *inside, *end)) else [text]
    pieces = [*start, *inside, *end]
    for filler in ["", *islice(domain.unnamed(), 4), *_SEPARATORS[-2:]]:
        for separator in _SEPARATORS:
            yield separator.join(filter(None, [*start, *inside, filler, *end]))
            yield separator.join([*(start or [filler]), *inside, *(end or [filler])])
    # Another spelling passes a test that ignores letter case, and fails the same test where it is exact.
    for at, piece in enumerate(pieces):
        yield " ".join([*pieces[:at], piece.swapcase(), *pieces[at + 1 :]])
    yield from (" ".join(pieces).swapcase(), f" {' '.join(pieces)} ")
