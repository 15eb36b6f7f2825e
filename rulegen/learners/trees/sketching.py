"""Say what a crisp tree's drawing shows: each node's test, its classes and, where they are few, its rows."""

import numpy as np

from rulegen.language.spelling import name_text, value_text
from rulegen.learners.drawing import Sketch, drawings, tally_text
from rulegen.learners.problem import Array
from rulegen.learners.trees.nodes import Node
from rulegen.learners.trees.sample import Sample

_MOST_LISTED = 20


def draw(root: Node, sample: Sample, title: str) -> dict[str, str]:
    columns, sketches = sample.columns, []
    has_defaults = any(child.is_default for child in root.children)
    title = name_text(title) + " (blanks and other values follow the branch with a *)" * has_defaults
    waiting = [(root, 0, title, np.arange(sample.height))]
    while waiting:
        node, depth, branch, rows = waiting.pop()
        says = value_text(sample.labels[node.label])
        if node.children:
            says = name_text(columns.features[node.children[0].branch.column].name)
        sketches.append(Sketch(depth, branch, says, rows_text(sample, rows), not node.children))
        names_blanks = any(columns.takes_blanks(child.branch) for child in node.children)
        for child, its_rows in reversed(list(zip(node.children, _parted(node, rows, sample), strict=True))):
            text = columns.text([child.branch]) + " *" * (child.is_default and not names_blanks)
            waiting.append((child, depth + 1, text, its_rows))
    return drawings(sketches)


def rows_text(sample: Sample, rows: Array) -> str:
    """Such as `2 "no", 1 "yes"; rows 1, 2, 8`."""
    tally = tally_text(sample.labels, sample.tally(rows))
    if not 0 < len(rows) <= _MOST_LISTED:
        return tally
    return f"{tally}; row{'s' * (len(rows) > 1)} {', '.join(map(str, sample.row_numbers(rows)))}"


def _parted(node: Node, rows: Array, sample: Sample) -> list[Array]:
    """Each child's rows."""
    holds = [sample.columns.holds(child.branch, rows) for child in node.children]
    unnamed = ~np.any(holds, axis=0)
    return [rows[mask | unnamed & child.is_default] for child, mask in zip(node.children, holds, strict=True)]
