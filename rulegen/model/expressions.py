"""The expression tree: formulas, which give values, and conditions, which hold to a degree."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Generic, TypeAlias, TypeVar, assert_never, cast

from rulegen.model.functions import Function
from rulegen.model.values import Label, Value

Part = TypeVar("Part", covariant=True)
Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Located:
    """`span` is where the node stood in its text, as in `text[start:end]`. It is no part of the meaning."""

    span: Span = field(default=(0, 0), compare=False, repr=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Literal(Located):
    value: Value


@dataclass(frozen=True, slots=True)
class Reference(Located):
    """The value of an input, a let or an earlier decision."""

    name: str


@dataclass(frozen=True, slots=True)
class Chance(Located):
    """The probability that the decision `name` gives to `label`."""

    name: str
    label: Label


@dataclass(frozen=True, slots=True)
class Negate(Located):
    operand: "Formula"


@dataclass(frozen=True, slots=True)
class Arithmetic(Located):
    op: str
    left: "Formula"
    right: "Formula"


@dataclass(frozen=True, slots=True)
class Call(Located):
    function: Function
    arguments: tuple["Formula", ...]


@dataclass(frozen=True, slots=True)
class Compare:
    """`order` lists an ordered category's values, from the lowest, where the test goes by that order."""

    subject: "Formula"
    op: str
    other: "Formula"
    order: tuple[Value, ...] = ()


@dataclass(frozen=True, slots=True)
class Member:
    subject: "Formula"
    values: tuple[Value, ...]
    negated: bool = False


@dataclass(frozen=True, slots=True)
class IsMissing:
    subject: "Formula"
    negated: bool = False


@dataclass(frozen=True, slots=True)
class IsTerm:
    subject: Reference
    term: str
    negated: bool = False

    @property
    def name(self) -> str:
        return self.subject.name


class TextMatch(StrEnum):
    CONTAINS = "contains"
    STARTS = "starts with"
    ENDS = "ends with"


@dataclass(frozen=True, slots=True)
class HasText:
    subject: "Formula"
    match: TextMatch
    text: str
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Between:
    """`a < x <= b`: a lower bound (`>` or `>=`) and an upper bound (`<` or `<=`) on one subject."""

    lower: Compare
    upper: Compare


@dataclass(frozen=True, slots=True)
class Flag:
    """A boolean on its own."""

    subject: "Formula"


@dataclass(frozen=True, slots=True)
class Not:
    part: "Condition"


@dataclass(frozen=True, slots=True)
class And(Generic[Part]):
    parts: tuple[Part, ...]


@dataclass(frozen=True, slots=True)
class Or(Generic[Part]):
    parts: tuple[Part, ...]


Formula: TypeAlias = Literal | Reference | Chance | Negate | Arithmetic | Call
Test: TypeAlias = Compare | Member | IsMissing | IsTerm | HasText
Normal: TypeAlias = Test | And["Normal"] | Or["Normal"]
Condition: TypeAlias = Test | Between | Flag | Not | And["Condition"] | Or["Condition"]
Expression: TypeAlias = Formula | Condition

Tree = TypeVar("Tree", bound=Expression)


def children(node: Expression) -> tuple[Expression, ...]:
    match node:
        case Literal() | Reference() | Chance():
            return ()
        case Compare(left, _, right) | Arithmetic(_, left, right):
            return left, right
        case And(parts) | Or(parts):
            return parts
        case Member() | IsMissing() | IsTerm() | HasText() | Flag():
            return (node.subject,)
        case Call(_, arguments):
            return arguments
        case Negate(operand):
            return (operand,)
        case Between(lower, upper):
            return lower, upper
        case Not(part):
            return (part,)
        case _:
            assert_never(node)


def _with_children(node: Expression, new: tuple[Any, ...]) -> Expression:
    match node:
        case Literal() | Reference() | Chance():
            return node
        case Compare():
            return replace(node, subject=new[0], other=new[1])
        case Arithmetic():
            return replace(node, left=new[0], right=new[1])
        case And() | Or():
            return type(node)(new)
        case Member() | IsMissing() | IsTerm() | HasText() | Flag():
            return replace(node, subject=new[0])
        case Call():
            return replace(node, arguments=new)
        case Negate():
            return replace(node, operand=new[0])
        case Between() | Not():
            return type(node)(*new)
        case _:
            assert_never(node)


def walk(node: Expression) -> Iterator[Expression]:
    """The node and all below it, in the order written."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(children(node))


def transform(node: Tree, rewrite: Callable[[Expression], Expression]) -> Tree:
    """Rewrite each node, from the leaves up. `rewrite` gives a formula for a formula, and so on."""
    rewritten = tuple(transform(child, rewrite) for child in children(node))
    return cast(Tree, rewrite(_with_children(node, rewritten)))


def references(node: Expression) -> Iterator[Reference | Chance]:
    return (each for each in walk(node) if isinstance(each, Reference | Chance))


def names_in(*nodes: Expression) -> tuple[str, ...]:
    """The inputs, lets and decisions that these expressions read, each once."""
    names, pending = {}, list(reversed(nodes))
    while pending:
        if isinstance(node := pending.pop(), Reference | Chance):
            names[node.name] = True
        elif not isinstance(node, Literal):
            pending += reversed(children(node))
    return tuple(names)
