"""The regions of input space that reach a node or pass a rule, as bit sets that are quick to compare.

A region has a field of bits for each column: a bit for each stretch of codes that no branch divides, one for
the blank, and one for values that training never saw. Above each field is a spare bit, which is 0.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TypeVar

from rulegen.learners.common.binning import BinnedColumn
from rulegen.learners.common.predicates import Path, Predicate
from rulegen.learners.trees.nodes import Node, walk

Taker = TypeVar("Taker")


class Regions:
    def __init__(self, root: Node, columns: Sequence[BinnedColumn]) -> None:
        nodes, self._sizes = walk(root), [column.size for column in columns]
        self._bits: dict[int, dict[int, int]] = {}  # by column, the bit of the stretch that starts at a code
        self._fields: dict[int, int] = {}
        self.everything = self._spares = 0
        for column, codes in _edges(nodes[1:], columns).items():
            first = self._spares.bit_length()
            has_unseen = columns[column].feature.type.is_category
            self._bits[column] = {code: bit for bit, code in enumerate(sorted(codes), first + has_unseen)}
            spare = 1 << first + has_unseen + len(codes) - 1
            self._fields[column] = spare - (1 << first)
            self.everything |= self._fields[column]
            self._spares |= spare
        self._passing = cache(self._passing_of)
        self.of_node = {root: self.everything}
        for node in nodes:
            for child in node.children:
                self.of_node[child] = self.of_node[node] & self._reaching(child, node)

    def of_path(self, path: Path) -> int:
        region = self.everything
        for branch in path.values():
            region &= self._passing(branch)
        return region

    def first_to_take(self, region: int, takers: Iterable[tuple[Taker, int]]) -> Taker | None:
        """The first whose own region meets this one, but only if it holds all of it."""
        for taker, own in takers:
            shared = region & own
            # Adding a full field carries into the spare bit, unless the field was empty.
            if (shared + self.everything) & self._spares == self._spares:
                return taker if shared == region else None
        return None

    def _reaching(self, child: Node, parent: Node) -> int:
        if not child.is_default:
            return self._passing(child.branch)
        region, field = self.everything, self._fields[child.branch.column]
        for other in parent.children:
            if other is not child:
                region &= ~(self._passing(other.branch) & field)
        return region

    def _passing_of(self, branch: Predicate) -> int:
        column, codes, blank, *_ = branch
        bits, field = self._bits[column], self._fields[column]
        if isinstance(codes, frozenset):
            passing = sum(1 << bits[code] for code in codes)
        else:  # on a category, the range from 0 is `is not missing`, which unseen values pass
            passing = (1 << bits[codes.stop]) - (1 << bits[codes.start] if codes.start else field & -field)
        return self.everything & ~field | passing | blank << bits[self._sizes[column]]


def _edges(nodes: Iterable[Node], columns: Sequence[BinnedColumn]) -> dict[int, set[int]]:
    """For each column that is tested, the codes at which a stretch starts or ends."""
    edges: dict[int, set[int]] = {}
    for column, codes, *_ in {node.branch for node in nodes}:
        size = columns[column].size
        own = edges.setdefault(column, {0, size, size + 1})
        own.update(
            (codes.start, codes.stop) if isinstance(codes, range) else (*codes, *(c + 1 for c in codes))
        )
    return edges
