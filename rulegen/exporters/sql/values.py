"""Print values with the types that SQL needs: a float wherever an integer or a decimal would go wrong."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from rulegen.exporters.layout import Break, Code, Group, chain, joined
from rulegen.exporters.lowering.nodes import Constant, Operation, Scalar, Variable
from rulegen.exporters.sql.integers import IntegerBounds
from rulegen.exporters.sql.quoting import comment
from rulegen.exporters.sql.steps import Steps
from rulegen.exporters.sql.syntax import Arm, Syntax, case, in_form, parenthesized, series
from rulegen.model import Type

# How tightly an expression binds.
SUM, PRODUCT, ATOM = range(3)


class SqlValues(ABC):
    def __init__(self, syntax: Syntax, steps: Steps) -> None:
        self.syntax, self.dialect, self.steps, self.bounds = syntax, syntax.dialect, steps, IntegerBounds()
        self.notes: dict[Scalar, str] = {}  # for the terms of a sum that have no names

    @abstractmethod
    def ranked(self, node: Scalar) -> tuple[Code, int]:
        """The code, and how tightly it binds."""

    def value(self, node: Scalar, rank: int = SUM) -> Code:
        code, own = self.ranked(node)
        return parenthesized(code) if own < rank else code

    def plain(self, node: Scalar, rank: int = SUM) -> Code:
        """A value in a comparison or beside a float, where a literal needs no type of its own."""
        if isinstance(node, Constant) and isinstance(node.value, float):
            return self.syntax.number(node.value)
        return self.value(node, rank)

    def as_float(self, node: Scalar, rank: int = SUM) -> Code:
        if self.bounds.of(node) is None:
            return self.value(node, rank)
        if isinstance(node, Constant) and isinstance(node.value, float):
            return self.syntax.double(node.value)
        return self.syntax.to_float(self.value(node))

    def alike(self, nodes: Sequence[Scalar]) -> list[Code]:
        """Values of which one is the result. Most engines give them all one type, but SQLite does not."""
        is_whole = [self.bounds.of(each) is not None for each in nodes]
        if nodes[0].type is not Type.NUMBER or all(is_whole):
            return list(map(self.value, nodes))
        write = self.plain if self.bounds.has_float(nodes) else self.value

        loose = self.dialect.loosely_typed
        return [
            self.widened(x) if whole and loose else write(x) for x, whole in zip(nodes, is_whole, strict=True)
        ]

    def widened(self, node: Scalar) -> Code:
        """A whole number as a float, to stand beside another float."""
        return f"{self.plain(node)}.0" if isinstance(node, Constant) else self.as_float(node)

    def arithmetic(self, node: Operation, symbol: str, rank: int) -> tuple[Code, int]:
        operands = node.operands
        needs_float = self.bounds.of(node) is None and not self.bounds.has_float(operands[:2])
        widened = int(isinstance(operands[1], Constant)) if needs_float else None
        parts = [
            (self.as_float if at == widened else self.plain)(each, rank + (at > 0 or _is_let(each)))
            for at, each in enumerate(operands)
        ]
        if symbol == "+" and any(each in self.notes for each in operands):
            lines: list[Code] = []
            for at, (each, part) in enumerate(zip(operands, parts, strict=True)):
                lines += [comment(self.notes[each])] if each in self.notes else []
                lines.append(Group("+ " * bool(at), part))
            return Group(*joined(lines, Break(None, 1))), rank
        if isinstance(operands[0], Constant) and len(parts) == 2:
            return Group(parts[0], f" {symbol} ", parts[1]), rank
        return chain(symbol, parts, steps=1, fills=True), rank

    def extreme(self, greatest: bool, nodes: Sequence[Scalar]) -> Code:
        """NULL if any of the values is."""
        dialect, parts, kind = self.dialect, self.alike(nodes), nodes[0].type
        if not dialect.extremes and len(parts) == 2:
            a, b = (self.steps.shared(("part",), kind, part) for part in parts)
            first, second = (Group(a, op, b) for op in ((" >= ", " < ") if greatest else (" <= ", " > ")))
            return case([Arm(first, a), Arm(second if any(each.nullable for each in nodes) else None, b)])
        tests = []
        if dialect.extremes_skip_null or not dialect.extremes:
            for at in (at for at, each in enumerate(nodes) if each.nullable):
                parts[at] = self.steps.shared(("part",), kind, parts[at])
                tests.append(Group(parts[at], " IS NOT NULL"))
        return case([Arm(series("AND", tests) if tests else None, self.syntax.extreme(greatest, parts))])

    def collated(self, node: Scalar) -> Code:
        """A label has the collation of its connection, which in some engines ignores case and accents."""
        is_input = isinstance(node, Variable) and node.value is None
        return in_form(
            "{0}" if is_input or self.dialect.unpadded == "{0}" else self.dialect.collated, self.value(node)
        )


def _is_let(node: Scalar) -> bool:
    """Written out, a let keeps its brackets, so that a chain counts towards the limit on depth."""
    return isinstance(node, Variable) and node.owner is None
