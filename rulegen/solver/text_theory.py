"""The theory of text: what tests for parts of a text, and comparisons of two texts, imply for each other."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import cast

from rulegen.interpreter.cells import fold, spelling_key
from rulegen.model import TextMatch
from rulegen.solver.definitions import Free, Point, SameText, TextPattern, is_same_text
from rulegen.solver.domains import BLANK, UNNAMED, TextDomain
from rulegen.solver.encoding import Encoding
from rulegen.solver.partition import names_all
from rulegen.solver.search import Box, Within

NO, YES = 1 << 2, 1 << 4  # the regions of 0 and 1


class TextTheory:
    """A pattern's variable matters only while its input holds unnamed text, since named text is tabulated."""

    def __init__(self, encoding: Encoding, variables: Iterable[str]) -> None:
        self.table, self.domains = encoding.table, cast(dict[str, TextDomain], encoding.domains)
        found = [(name, self.table.definitions[name]) for name in variables]
        self.patterns = {name: each for name, each in found if isinstance(each, TextPattern)}
        self.pairs = {name: each for name, each in found if isinstance(each, SameText)}
        self._consequences, self._partners = cache(self._consequences_of), cache(self._partners_of)

    def implied(self, box: Box) -> Iterator[Within]:
        for name in self.patterns:
            if box[name] == YES:
                yield from self._consequences(name)
        for name, pair in self.pairs.items():
            is_raw = all(self.table.raw(side) == side for side in (pair.left, pair.right))
            for one, other in ((pair.left, pair.right), (pair.right, pair.left)) if is_raw else ():
                if box[name] == YES and not box[one] & BLANK:
                    yield Within(other, BLANK | self._partners(one, box[one], other, pair.exact)[0])
                elif box[name] == NO and box[one].bit_count() == 1:
                    yield Within(other, ~self._partners(one, box[one], other, pair.exact)[1])

    def settled(self, known: dict[str, Point | None]) -> Box:
        """The variables that these values of inputs decide."""
        found = {}
        for name, each in self.patterns.items():
            if isinstance(text := known.get(each.subject), str):
                found[name] = each.matches(text)
        for name, pair in self.pairs.items():
            left, right = known.get(pair.left), known.get(pair.right)
            if isinstance(left, str) and isinstance(right, str):
                found[name] = is_same_text(left, right, pair.exact)
        return {name: YES if passes else NO for name, passes in found.items()}

    def _consequences_of(self, name: str) -> list[Within]:
        """What follows for the other patterns on an input whose text passes this one."""
        own, found = self.patterns[name], []
        text = own.text if own.exact else fold(own.text)
        starts, ends = own.match is TextMatch.STARTS, own.match is TextMatch.ENDS
        if not own.exact and ((starts and text[:1].isspace()) or (ends and text[-1:].isspace())):
            return [Within(name, NO)]  # a cell's outer spaces do not count
        for other_name, other in self.patterns.items():
            if other.subject != own.subject or other.exact != own.exact:
                continue
            theirs = other.text if other.exact else fold(other.text)
            if own.match is None:
                found.append(Within(other_name, YES if other.matches(own.text) else NO))
            elif other.match is TextMatch.CONTAINS and theirs in text:
                found.append(Within(other_name, YES))
            elif other.match is own.match and (starts or ends):
                extends = str.startswith if starts else str.endswith
                if extends(text, theirs) or not extends(theirs, text):
                    found.append(Within(other_name, YES if extends(text, theirs) else NO))
        return found

    def _partners_of(self, one: str, regions: int, other: str, exact: bool) -> tuple[int, int]:
        """The regions of `other` that may hold the same text as these of `one`, and those that surely do."""
        key = str if exact else spelling_key
        ours, theirs = self.domains[one], self.domains[other]
        own_reader, other_reader = self.table.reader(one), self.table.reader(other)
        assert own_reader is not None and other_reader is not None
        texts = ours.texts(regions)
        if exact and any(cast(Free, self.table.definitions[side]).spellings for side in (one, other)):
            return theirs.every, 0
        keys = set(map(key, texts))
        sure = theirs.among(text for text in theirs.points if key(text) in keys)
        may = sure | UNNAMED * (not all(names_all(other_reader, theirs, text, exact) for text in texts))
        if regions & UNNAMED:
            may |= UNNAMED | theirs.among(
                x for x in theirs.points if not names_all(own_reader, ours, x, exact)
            )
        return may, sure
