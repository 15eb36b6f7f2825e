"""Build conditions and formulas. Each public method is named after a rule of the grammar."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from lark import Token

from rulegen.errors import RulesError
from rulegen.language.scope import Scope
from rulegen.language.source import Source
from rulegen.language.spelling import name_text
from rulegen.limits import MAX_DEPTH
from rulegen.model import (
    And,
    Arithmetic,
    Between,
    Chance,
    Compare,
    Condition,
    Flag,
    Formula,
    IsMissing,
    IsTerm,
    Member,
    Negate,
    Not,
    Or,
    Reference,
    Type,
)

Node = TypeVar("Node", covariant=True)
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}


class Built(NamedTuple, Generic[Node]):
    node: Node
    last: Token
    depth: int = 0


class ExpressionBuilder:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.scope = Scope(source)
        self.term_tests: list[Token] = []
        self.openings = 0  # brackets, `not`s and minus signs whose operand is still being read

    def opening(self, token: Token) -> None:
        self.openings += 1
        if self.openings > 2 * MAX_DEPTH:  # the writer spends two on each `not (`
            raise self._too_deep(token)

    def compare(self, name: Token, op: Token, value: Token) -> Built[Condition]:
        return Built(self._comparison(self.scope.use(name), op, str(op), value), value)

    def between(
        self, low: Token, first: Token, name: Token, second: Token | None, high: Token | None = None
    ) -> Built[Condition]:
        used = self.scope.use(name)
        lower = self._comparison(used, first, _MIRRORED[first], low)
        if second is None or high is None:
            hint = f"put the name first: {name} {lower.op} {low}"
            raise self.source.fault(low, "a test starts with a name", hint)
        for op in (first, second):
            if op not in ("<", "<="):
                raise self.source.fault(op, "a range takes only < and <=", "go upwards, as in: 10 < x <= 40")
        return Built(Between(lower, self._comparison(used, second, str(second), high)), high)

    def member(self, name: Token, negated: Token | None, members: Sequence[Token]) -> Built[Condition]:
        used = self.scope.use(name)
        values = tuple(self.scope.value_for(used, token) for token in members[:-1])
        return Built(Member(used, values, negated is not None), members[-1])

    def set(self, *members: Token) -> Sequence[Token]:
        """The literals, then the closing brace."""
        return members

    def is_missing(self, name: Token, negated: Token | None, word: Token) -> Built[Condition]:
        return Built(IsMissing(self.scope.use(name), negated is not None), word)

    def is_term(self, name: Token, negated: Token | None, term: Token) -> Built[Condition]:
        hint = f'only numbers have terms; write {name} = "{term}" or {name} is missing'
        used = self.scope.use(name, Type.NUMBER, hint=hint)
        word = self.scope.term(used, term)
        if word in self.scope.terms.get(
            used, ()
        ):  # `x is null` is one mistake, and no call for another policy
            self.term_tests.append(term)
        return Built(IsTerm(used, word, negated is not None), term)

    def flag(self, name: Token) -> Built[Condition]:
        hint = "only a boolean stands on its own; compare this with a value"
        return Built(Flag(self.scope.use(name, Type.BOOLEAN, hint=hint)), name)

    def inverse(self, _: None, part: Built[Condition]) -> Built[Condition]:
        self.openings -= 1
        return self._nest(Not(part.node), part)

    def all_of(self, *parts: Built[Condition]) -> Built[Condition]:
        return self._nest(And(tuple(part.node for part in parts)), *parts)

    def any_of(self, *parts: Built[Condition]) -> Built[Condition]:
        return self._nest(Or(tuple(part.node for part in parts)), *parts)

    def grouped(self, _: None, inner: Built[Node], close: Token) -> Built[Node]:
        self.openings -= 1
        return Built(inner.node, close, inner.depth)

    def constant(self, token: Token) -> Built[Formula]:
        if token.type == "DATE":
            hint = "a let works on numbers; to subtract, put spaces around each minus"
            raise self.source.fault(token, "a date cannot stand in a let", hint)
        return Built(self.source.number(token), token)

    def reference(self, name: Token) -> Built[Formula]:
        hint = "a let works on numbers; for a decision, write chance(DECISION, LABEL)"
        return Built(Reference(self.scope.use(name, Type.NUMBER, hint=hint)), name)

    def function(self, name: Token, _: Token) -> None:
        if name != "chance":
            hint = "the only function is chance(DECISION, LABEL)"
            raise self.source.fault(name, f"there is no function {name}", hint)

    def chance(self, _: None, decision: Token, label: Token, close: Token) -> Built[Formula]:
        return Built(Chance(*self.scope.outcome(decision, label)), close)

    def negate(self, _: None, operand: Built[Formula]) -> Built[Formula]:
        self.openings -= 1
        return self._nest(Negate(operand.node), operand)

    def arithmetic(self, left: Built[Formula], op: Token, right: Built[Formula]) -> Built[Formula]:
        return self._nest(Arithmetic(str(op), left.node, right.node), left, right)

    def _comparison(self, name: str, at: Token, op: str, token: Token) -> Compare:
        value = self.scope.value_for(name, token)
        if op not in ("=", "!=") and self.scope.types.get(name) in (Type.TEXT, Type.BOOLEAN):
            message = f"{name_text(name)} has no order, so {at} cannot test it"
            self.source.report(at, message, "use =, != or in {...}")
        return Compare(name, op, value)

    def _nest(self, node: Node, *parts: Built[object]) -> Built[Node]:  # type: ignore[misc]
        depth = 1 + max(part.depth for part in parts)
        if depth > MAX_DEPTH:
            raise self._too_deep(parts[-1].last)
        return Built(node, parts[-1].last, depth)

    def _too_deep(self, at: Token) -> RulesError:
        message = f"this is nested more than {MAX_DEPTH} deep"
        return self.source.fault(at, message, "split it into several rules or lets")
