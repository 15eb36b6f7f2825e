"""Make inputs, lets, terms and examples from their parts, checking each, independently of the parser."""

from collections.abc import Sequence
from dataclasses import replace

from rulegen.language.scope import DESCRIPTIONS
from rulegen.language.spelling import name_text, value_text
from rulegen.language.typecheck import TypeChecker
from rulegen.model import (
    Example,
    Formula,
    Input,
    Let,
    Literal,
    Place,
    Ramp,
    Reference,
    Statement,
    Term,
    Type,
    Value,
    type_of,
)

# A name, and its value in an example. For `missing`, the offset of that word.
Assignment = tuple[Reference, Literal | int]


class StatementChecker(TypeChecker):
    def input(self, name: Reference, word: str, known: Sequence[Literal], ordered: bool) -> Input:
        scope = self.scope
        scope.types[scope.fresh(name)] = Type(word)
        if known and word != "category":
            described = DESCRIPTIONS[Type(word)]
            raise self.faults.fatal(known[0], f"{described} has no set of values", "declare it as a category")
        values: dict[Value, None] = {}
        for literal in known:
            value = scope.value_for(name, literal)
            if ordered and value in values:
                self.faults.report(literal, f"{value_text(value)} is listed twice", "list each value once")
            values[value] = None
        if ordered:
            scope.orders[name.name] = tuple(values)
        declared = Input(name.name, Type(word), tuple(values), ordered=ordered, free_text=word == "text")
        scope.inputs[name.name] = declared
        return declared

    def exact(self, declared: Input, at: int) -> Input:
        if not declared.type.is_category:
            self.faults.report(at, "only text and categories can be exact", "leave the word out")
        return replace(declared, exact=True)

    def percent(self, declared: Input, at: int) -> Input:
        if declared.type is not Type.NUMBER:
            self.faults.report(at, "only a number can be in per cent", "leave the word out")
        return replace(declared, percent=True)

    def missing(self, declared: Input, marks: Sequence[Literal]) -> Input:
        """A mark is any text, or a value of the input's type."""
        fitting = (Type.TEXT, Type.NUMBER if declared.type.is_category else declared.type)
        for mark in marks:
            if type_of(mark.value) not in fitting:
                message = f"{value_text(mark.value)} cannot stand in a column of {name_text(declared.name)}"
                self.faults.report(mark, message, 'write the cell as text, such as: missing {"unknown"}')
        return replace(declared, missing=tuple(dict.fromkeys(mark.value for mark in marks)))

    def let(self, name: Reference, formula: Formula, place: Place) -> Let:
        scope = self.scope
        kind = (scope.declared(formula) or Type.NUMBER).as_operand
        if kind is Type.TEXT:
            scope.settle(formula, kind)
        scope.types[scope.fresh(name)] = kind
        if order := self.order_of(formula):
            scope.orders[name.name] = order if kind is Type.TEXT else ()
        return Let(name.name, formula, place=place)

    def term(self, number: Reference, word: Reference, ramps: Sequence[Ramp], place: Place) -> Term:
        self.scope.require(number, Type.NUMBER, hint="only numbers have terms")
        known = self.scope.terms.setdefault(number.name, set())
        if self.scope.type_of(number) is Type.INTEGER and number.name in self.scope.labels:
            self.faults.report(number, "labels have no terms", "name the decision in a let, and use that")
        if word.name in known:
            self.faults.report(word, f"{name_text(number.name)} already has this term", "choose another word")
        known.add(word.name)
        return Term(number.name, word.name, tuple(ramps), place=place)

    def example(self, given: Sequence[Assignment], expected: Sequence[Assignment], place: Place) -> Example:
        scope = self.scope
        values: dict[str, Value | None] = {}
        for name, value in given:
            is_derived = scope.declared(name) and name.name not in scope.inputs
            if name.name in values or is_derived:
                message = f"{name_text(name.name)} cannot be set here"
                self.faults.report(name, message, "an example sets inputs, each once")
            values[name.name] = scope.value_for(name, value) if isinstance(value, Literal) else None
        answers = tuple((name.name, self._expected(name, value)) for name, value in expected)
        return Example(tuple(values.items()), answers, place=place)

    def typed(self, statement: Statement) -> Statement:
        """An input with the type that the whole text has shown it to have."""
        if not isinstance(statement, Input):
            return statement
        return replace(statement, type=self.scope.final_type(statement.name))

    def _expected(self, name: Reference, value: Literal | int) -> Value | None:
        if self.scope.labels.get(name.name) == ():
            return self.scope.value_for(name, value) if isinstance(value, Literal) else None
        if isinstance(value, Literal):
            return self.scope.outcome(name, value)
        raise self.faults.fatal(value, "a decision with labels is never missing", "give one of its labels")
