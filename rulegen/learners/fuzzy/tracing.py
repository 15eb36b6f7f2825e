"""The trees as a drawing, and their growth as a trace that can be checked line by line."""

from collections.abc import Iterator, Sequence

from rulegen.language.spelling import name_text, value_text
from rulegen.language.writer import condition_text
from rulegen.learners.common.binning import BinnedColumn
from rulegen.learners.common.conditions import condition_of
from rulegen.learners.common.measures import entropy
from rulegen.learners.common.predicates import Predicate
from rulegen.learners.common.tree_drawing import DrawnNode, amount_text, drawings, tally_text
from rulegen.learners.fuzzy.growing import FuzzyNode, FuzzyTree
from rulegen.model import Label, number_text


class FuzzyTrace:
    """A branch shows its ramp, since only the ramps that the rules keep are given names."""

    def __init__(
        self, trees: Sequence[FuzzyTree], columns: Sequence[BinnedColumn], labels: Sequence[Label]
    ) -> None:
        self.trees, self.columns, self.labels = trees, columns, labels

    def drawings(self) -> dict[str, str]:
        return drawings([self._drawn(tree, node) for tree in self.trees for node in tree.root.walk()])

    def trace(self) -> str:
        lines = (line for tree in self.trees for node in tree.root.walk() for line in self._step(tree, node))
        return "".join(f"{line}\n" for line in lines)

    def _drawn(self, tree: FuzzyTree, node: FuzzyNode) -> DrawnNode:
        branch = self._test(node.path[-1]) if node.path else self._title(tree)
        if node.children:
            text = name_text(self.columns[node.children[0].path[-1].column].feature.name)
        else:
            text = self._outcomes(tree)[node.totals.argmax()]
        return DrawnNode(len(node.path), branch, text, self._rows(tree, node), not node.children)

    def _step(self, tree: FuzzyTree, node: FuzzyNode) -> Iterator[str]:
        yield " and ".join(map(self._test, node.path)) or self._title(tree)
        yield f"  {self._rows(tree, node)}; entropy {entropy(node.totals):.3f}"
        for split in sorted(node.tried, key=lambda split: split.entropy + split.mdl_cost / node.rows):
            mark = "*" if split is node.split else " "
            figures = f"H* {split.entropy:.3f}  MDL cost {split.mdl_cost / node.rows:.3f}"
            yield f"  {mark} {figures}  {self._test(split.tests[0])}"
        if not node.children:
            yield "  pruned to a leaf" if node.split else "  a leaf"

    def _test(self, test: Predicate) -> str:
        column = self.columns[test.column]
        if not test.span:
            return condition_text(condition_of(column, test))
        start, end = map(number_text, test.span)
        ramp = f"{'rises' if test.rises else 'falls'} {start} to {end}"
        return f"{name_text(column.feature.name)} {ramp}{' or is missing' * test.blank}"

    def _title(self, tree: FuzzyTree) -> str:
        return "all rows" if tree.label is None else f"{value_text(self.labels[tree.label])} against the rest"

    def _outcomes(self, tree: FuzzyTree) -> list[str]:
        if tree.label is None:
            return [value_text(label) for label in self.labels]
        return ["the rest", value_text(self.labels[tree.label])]

    def _rows(self, tree: FuzzyTree, node: FuzzyNode) -> str:
        if tree.label is None:
            return tally_text(self.labels, node.totals.round(2))
        return f"{amount_text(node.totals[1])} {self._outcomes(tree)[1]} of {amount_text(node.rows)}"
