"""The parser's callbacks for expressions. Each public method is named after a rule of the grammar."""

from collections.abc import Sequence
from typing import NamedTuple

from lark import Token

from rulegen.errors import RulesError
from rulegen.language.scope import Scope
from rulegen.language.source import Source, end_of, start_of
from rulegen.language.validation import StatementChecker
from rulegen.limits import MAX_DEPTH
from rulegen.model import And, Condition, Expression, Formula, Literal, Not, Or, Reference, TextMatch

_MATCHES = {"c": TextMatch.CONTAINS, "s": TextMatch.STARTS, "e": TextMatch.ENDS}


class Parsed(NamedTuple):
    """A node, with its last token and its depth."""

    node: Expression
    last: Token
    depth: int = 0


class OpenSum(NamedTuple):
    """`total op product`, whose product may yet grow. Until its first + or -, it has no total."""

    total: Parsed | None
    op: Token | None
    product: Parsed


Operand = Parsed | OpenSum


class ExpressionBuilder:
    def __init__(self, source: Source) -> None:
        self.source, self.faults = source, source.faults
        self.checker = StatementChecker(Scope(source.faults))
        self.first_term: Token | None = None  # in the rule that is being read
        self.openings = 0  # brackets, `not`s and minus signs whose operand is still being read

    def opening(self, token: Token) -> Token:
        self.openings += 1
        if self.openings > 2 * MAX_DEPTH:  # the writer uses two openings for each `not (`
            raise self._too_deep(token)
        return token

    def literal(self, token: Token) -> Parsed:
        return Parsed(self.source.literal(token), token)

    def reference(self, token: Token) -> Parsed:
        return Parsed(self.source.name(token), token)

    def function(self, token: Token, bracket: Token) -> Reference:
        self.opening(bracket)
        self.checker.function(name := self.source.name(token))
        return name

    def call(self, name: Reference, *parts: Operand | Token) -> Parsed:
        self.openings -= 1
        close, arguments = parts[-1], [self._closed(each) for each in parts if not isinstance(each, Token)]
        assert isinstance(close, Token)
        node = self.checker.call(name, list(map(self._formula, arguments)), (name.span[0], end_of(close)))
        return self._nest(node, arguments, close)

    def negate(self, minus: Token, operand: Parsed) -> Parsed:
        self.openings -= 1
        return self._nest(self.checker.negate(self._formula(operand), start_of(minus)), [operand])

    def chain(self, left: Operand, op: Token, right: Parsed) -> OpenSum:
        if op in "+-":
            return OpenSum(self._closed(left), op, right)
        if isinstance(left, Parsed):
            return OpenSum(None, None, self._arithmetic(left, op, right))
        return OpenSum(left.total, left.op, self._arithmetic(left.product, op, right))

    def grouped(self, _: Token, inner: Operand, close: Token) -> Parsed:
        self.openings -= 1
        return self._closed(inner)._replace(last=close)

    def compare(self, left: Operand, op: Token, right: Operand) -> Parsed:
        left, right = self._closed(left), self._closed(right)
        node = self.checker.compare(self._formula(left), str(op), self._formula(right), start_of(op))
        return Parsed(node, right.last, max(left.depth, right.depth))

    def between(self, low: Operand, first: Token, subject: Operand, second: Token, high: Operand) -> Parsed:
        parts = [self._closed(each) for each in (low, subject, high)]
        ops, offsets = (str(first), str(second)), (start_of(first), start_of(second))
        node = self.checker.between(list(map(self._formula, parts)), ops, offsets)
        return Parsed(node, parts[-1].last, max(part.depth for part in parts))

    def member(self, subject: Operand, negated: Token | None, members: Sequence[Token]) -> Parsed:
        subject = self._closed(subject)
        node = self.checker.member(self._formula(subject), self._literals(members), negated is not None)
        return Parsed(node, members[-1], subject.depth)

    def set(self, *members: Token) -> Sequence[Token]:
        """The literals, then the closing brace."""
        return members

    def is_missing(self, subject: Operand, negated: Token | None, word: Token) -> Parsed:
        subject = self._closed(subject)
        return Parsed(
            self.checker.is_missing(self._formula(subject), negated is not None), word, subject.depth
        )

    def is_term(self, subject: Operand, negated: Token | None, term: Token) -> Parsed:
        node = self.checker.is_term(
            self._formula(self._closed(subject)), self.source.name(term), negated is not None
        )
        # An unknown term, as in `x is null`, is reported already and must not also fault the policy.
        if self.first_term is None and node.term in self.checker.scope.terms.get(node.name, ()):
            self.first_term = term
        return Parsed(node, term)

    def has_text(self, subject: Operand, verb: Token, text: Token, negated: bool = False) -> Parsed:
        subject = self._closed(subject)
        node = self.checker.has_text(
            self._formula(subject), _MATCHES[verb[0]], self.source.literal(text), negated
        )
        return Parsed(node, text, subject.depth)

    def lacks_text(self, subject: Operand, _: Token, verb: Token, text: Token) -> Parsed:
        return self.has_text(subject, verb, text, negated=True)

    def inverse(self, _: Token, part: Operand) -> Parsed:
        self.openings -= 1
        part = self._closed(part)
        return self._nest(Not(self._condition(part)), [part])

    def all_of(self, *parts: Operand) -> Parsed:
        closed = list(map(self._closed, parts))
        return self._nest(And(tuple(map(self._condition, closed))), closed)

    def any_of(self, *parts: Operand) -> Parsed:
        closed = list(map(self._closed, parts))
        return self._nest(Or(tuple(map(self._condition, closed))), closed)

    def _literals(self, members: Sequence[Token] | None) -> list[Literal]:
        return [self.source.literal(token) for token in (members or ())[:-1]]

    def _closed(self, operand: Operand) -> Parsed:
        if isinstance(operand, Parsed):
            return operand
        if operand.total is None or operand.op is None:
            return operand.product
        return self._arithmetic(operand.total, operand.op, operand.product)

    def _arithmetic(self, left: Parsed, op: Token, right: Parsed) -> Parsed:
        node = self.checker.arithmetic(self._formula(left), str(op), self._formula(right), start_of(op))
        return self._nest(node, [left, right])

    def _formula(self, parsed: Parsed) -> Formula:
        if isinstance(parsed.node, Formula):
            return parsed.node
        hint = "to turn a test into a value, write a decision for it, and use that"
        raise self.faults.fatal(start_of(parsed.last), "a test cannot stand for a value", hint)

    def _condition(self, parsed: Parsed) -> Condition:
        return self.checker.flag(parsed.node) if isinstance(parsed.node, Formula) else parsed.node

    def _nest(self, node: Expression, parts: Sequence[Parsed], last: Token | None = None) -> Parsed:
        depth = 1 + max(part.depth for part in parts)
        if depth > MAX_DEPTH:
            raise self._too_deep(parts[-1].last)
        return Parsed(node, last or parts[-1].last, depth)

    def _too_deep(self, at: Token) -> RulesError:
        message = f"this is nested more than {MAX_DEPTH} deep"
        return self.faults.fatal(start_of(at), message, "split it into several rules or lets")
