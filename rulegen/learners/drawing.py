"""Draw a tree as indented text and as Graphviz DOT."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rulegen.language.spelling import value_text
from rulegen.model import Label, number_text


@dataclass(frozen=True, slots=True)
class Sketch:
    """One node. A drawing is a list of these, each before its children, so that depth needs no recursion."""

    depth: int  # 0 for a root; several roots make a forest
    branch: str  # the test that leads here; for a root, the tree's title
    says: str  # the attribute that the node tests, or a leaf's label
    rows: str  # what reaches the node, as `tally_text` puts it
    is_leaf: bool


def tally_text(labels: Sequence[Label], counts: Iterable[float]) -> str:
    """Such as `9 "yes", 5 "no"`."""
    present = ((count, label) for count, label in zip(counts, labels, strict=True) if count > 0)
    return ", ".join(f"{amount_text(count)} {value_text(label)}" for count, label in present) or "no rows"


def amount_text(weight: float) -> str:
    return number_text(round(float(weight), 2))


def drawings(sketches: Sequence[Sketch]) -> dict[str, str]:
    """Both drawings, under the keys that a draft's workings give them."""
    return {"tree": _text(sketches), "dot": _dot(sketches)}


def _text(sketches: Sequence[Sketch]) -> str:
    return "".join(
        f"{'|   ' * max(0, node.depth - 1)}{'|-- ' if node.depth else ''}{node.branch}"
        f"{f' -> {node.says}' if node.is_leaf else ''}  [{node.rows}]\n"
        for node in sketches
    )


def _dot(sketches: Sequence[Sketch]) -> str:
    lines = ["digraph tree {", '  node [shape=box, fontname="Helvetica"];', '  edge [fontname="Helvetica"];']
    latest: dict[int, int] = {}
    for at, node in enumerate(sketches):
        latest[node.depth] = at
        title = [] if node.depth else [node.branch]
        style = ', style="rounded,filled", fillcolor="#e8eef7"' if node.is_leaf else ""
        lines.append(f"  n{at} [label={_quoted(*title, node.says, node.rows)}{style}];")
        if node.depth:
            lines.append(f"  n{latest[node.depth - 1]} -> n{at} [label={_quoted(node.branch)}];")
    return "\n".join([*lines, "}\n"])


def _quoted(*lines: str) -> str:
    # Graphviz reads entities such as &lt; even in a plain label.
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'
