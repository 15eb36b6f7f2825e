"""What the printers of Python and JavaScript share: precedence, joined checks and guards for missing values.

In both languages a missing number, date or time is NaN, and any other missing value is None or null.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from rulegen.exporters.layout import Code, within_rank
from rulegen.exporters.lowering.nodes import Check, JoinedChecks, OrderCheck, Scalar, Variable
from rulegen.model import Type

# How tightly an expression binds.
CHOICE, OR, AND, TEST, SUM, PRODUCT, ATOM = range(7)


class ProceduralPrinter(ABC):
    """`names` has the code for each variable. `helpers` collects those that the printed code calls."""

    def __init__(self) -> None:
        self.names: dict[Variable, str] = {}
        self.helpers: set[str] = set()

    def helper(self, name: str) -> str:
        self.helpers.add(name)
        return name

    def value(self, node: Scalar, rank: int = CHOICE) -> Code:
        return within_rank(rank, *self._ranked(node))

    def check(self, node: Check, rank: int = OR) -> Code:
        if isinstance(node, JoinedChecks) and not node.needs_all:
            alternatives = (self.check(part, TEST) for part in node.parts)
            return within_rank(rank, self._joined(alternatives, needs_all=False), OR)
        parts = list(self._conjuncts(node))
        return within_rank(rank, self._joined(parts, needs_all=True), AND) if parts[1:] else parts[0]

    def _guards(self, node: OrderCheck) -> Iterator[Code]:
        """Tests that keep a missing value from passing. NaN passes only `!=`, but a null equals a null."""
        if node.op == "!=" or node.subject.type in (Type.TEXT, Type.INTEGER, Type.BOOLEAN):
            sides = (node.subject, node.other) if node.op == "!=" else (node.subject,)
            yield from (self._is_missing(side, negated=True) for side in sides if side.nullable)

    @abstractmethod
    def _ranked(self, node: Scalar) -> tuple[Code, int]:
        """The code, and how tightly it binds."""

    @abstractmethod
    def _conjuncts(self, node: Check) -> Iterator[Code]:
        """The tests that must all hold, with a guard only where a missing value would pass."""

    @abstractmethod
    def _joined(self, tests: Iterable[Code], needs_all: bool) -> Code: ...

    @abstractmethod
    def _is_missing(self, subject: Scalar, negated: bool) -> Code: ...
