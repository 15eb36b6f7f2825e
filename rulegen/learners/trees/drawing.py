"""The nodes of a crisp tree's drawing: each one's test, its classes and, where they are few, its rows."""

import numpy as np

from rulegen.language.spelling import name_text, value_text
from rulegen.learners.common.problem import Array
from rulegen.learners.common.ranked import RankedData
from rulegen.learners.common.tree_drawing import DrawnNode, drawings, tally_text
from rulegen.learners.trees.nodes import Node

_MOST_LISTED = 20


def draw(root: Node, data: RankedData, title: str) -> dict[str, str]:
    columns, nodes = data.columns, []
    has_defaults = any(child.is_default for child in root.children)
    title = name_text(title) + " (blanks and other values follow the branch with a *)" * has_defaults
    waiting = [(root, 0, title, np.arange(data.height))]
    while waiting:
        node, depth, branch, rows = waiting.pop()
        text = value_text(data.labels[node.label])
        if node.children:
            text = name_text(columns[node.children[0].branch.column].feature.name)
        nodes.append(DrawnNode(depth, branch, text, rows_text(data, rows), not node.children))
        names_blanks = any(child.branch.blank for child in node.children)
        for child, its_rows in reversed(
            list(zip(node.children, _rows_of_children(node, rows, data), strict=True))
        ):
            test = data.writer.text([child.branch]) + " *" * (child.is_default and not names_blanks)
            waiting.append((child, depth + 1, test, its_rows))
    return drawings(nodes)


def rows_text(data: RankedData, rows: Array) -> str:
    """Such as `2 "no", 1 "yes"; rows 1, 2, 8`."""
    tally = tally_text(data.labels, data.tally(rows))
    if not 0 < len(rows) <= _MOST_LISTED:
        return tally
    return f"{tally}; row{'s' * (len(rows) > 1)} {', '.join(map(str, data.row_numbers(rows)))}"


def _rows_of_children(node: Node, rows: Array, data: RankedData) -> list[Array]:
    """Each child's rows."""
    holds = [data.holds(child.branch, rows) for child in node.children]
    unnamed = ~np.any(holds, axis=0)
    return [rows[mask | unnamed & child.is_default] for child, mask in zip(node.children, holds, strict=True)]
