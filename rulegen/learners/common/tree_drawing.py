"""Draw a tree as indented text and as Graphviz DOT."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rulegen.language.spelling import value_text
from rulegen.model import Label, number_text


@dataclass(frozen=True, slots=True)
class DrawnNode:
    """One node. A drawing is a list of these, each before its children, so that depth needs no recursion."""

    depth: int  # 0 for a root; several roots make a forest
    branch: str  # the test that leads here; for a root, the tree's title
    text: str  # the attribute that the node tests, or a leaf's label
    rows: str  # the rows that reach the node, as `tally_text` writes them
    is_leaf: bool


def tally_text(labels: Sequence[Label], counts: Iterable[float]) -> str:
    """Such as `9 "yes", 5 "no"`."""
    present = ((count, label) for count, label in zip(counts, labels, strict=True) if count > 0)
    return ", ".join(f"{amount_text(count)} {value_text(label)}" for count, label in present) or "no rows"


def amount_text(weight: float) -> str:
    return number_text(round(float(weight), 2))


def drawings(nodes: Sequence[DrawnNode]) -> dict[str, str]:
    """Both drawings, under their keys in `Hypothesis.workings`."""
    return {"tree": _text(nodes), "dot": _dot(nodes)}


def _text(nodes: Sequence[DrawnNode]) -> str:
    return "".join(
        f"{'|   ' * max(0, node.depth - 1)}{'|-- ' if node.depth else ''}{node.branch}"
        f"{f' -> {node.text}' if node.is_leaf else ''}  [{node.rows}]\n"
        for node in nodes
    )


def _dot(nodes: Sequence[DrawnNode]) -> str:
    lines = ["digraph tree {", '  node [shape=box, fontname="Helvetica"];', '  edge [fontname="Helvetica"];']
    latest: dict[int, int] = {}
    for at, node in enumerate(nodes):
        latest[node.depth] = at
        title = [] if node.depth else [node.branch]
        style = ', style="rounded,filled", fillcolor="#e8eef7"' if node.is_leaf else ""
        lines.append(f"  n{at} [label={_quoted(*title, node.text, node.rows)}{style}];")
        if node.depth:
            lines.append(f"  n{latest[node.depth - 1]} -> n{at} [label={_quoted(node.branch)}];")
    return "\n".join([*lines, "}\n"])


def _quoted(*lines: str) -> str:
    # Graphviz reads entities such as &lt; even in a plain label.
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'
