"""Build statements as the parser reduces them. Each public method is named after a rule of the grammar."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lark import Token

from rulegen.language.expressions import Built, ExpressionBuilder
from rulegen.language.source import Source, end_of, start_of
from rulegen.language.spelling import name_text
from rulegen.limits import MAX_CLASSES, MAX_WEIGHT
from rulegen.model import (
    ALWAYS,
    Condition,
    Counted,
    Counts,
    Decision,
    Example,
    Formula,
    Input,
    Label,
    Let,
    Place,
    Policy,
    Program,
    Ramp,
    Rule,
    Statement,
    Term,
    Type,
    Value,
    type_of,
)
from rulegen.model.counts import COUNT_TOLERANCE

Setting = tuple[Token, Token]
Range = Built[tuple[float, float]]


class Builder(ExpressionBuilder):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        # The decision being read: its heading, the labels that it gives, and those that only counts name.
        self.open = Decision("", (), Rule(ALWAYS, ""))
        self.labels: dict[Label, None] = {}
        self.counted_labels: list[Token] = []
        self.rule_names: dict[str, None] = {}

    def start(self, *statements: Statement) -> Program:
        if not self.scope.labels:
            hint = 'add one, such as: decide risk if income < 100 then "high" else "low"'
            raise self.source.fault(len(self.source.text.rstrip()), "there is no decision", hint)
        typed = (replace(s, type=self.scope.types[s.name]) if isinstance(s, Input) else s for s in statements)
        return Program(tuple(typed), self.source.comments_before(len(self.source.text)))

    def input(
        self, word: Token, token: Token, kind: Token, members: Sequence[Token] | None, question: Token | None
    ) -> Input:
        name = self.scope.fresh(token)
        self.scope.types[name] = Type(kind)
        self.scope.inputs.add(name)
        if members and kind != "category":
            raise self.source.fault(members[0], f"a {kind} has no set of values", "declare it as a category")
        known = dict.fromkeys(self.scope.value_for(name, member) for member in (members or ())[:-1])
        place = self.source.place(word, end_of(question or (members or [kind])[-1]))
        return Input(name, Type(kind), tuple(known), question and self.source.string(question), place=place)

    def let(self, word: Token, token: Token, formula: Built[Formula]) -> Let:
        name = self.scope.fresh(token)
        self.scope.types[name] = Type.NUMBER
        return Let(name, formula.node, place=self.source.place(word, end_of(formula.last)))

    def term(self, word: Token, number: Token, token: Token, *ramps: Built[Ramp]) -> Term:
        name = self.scope.use(number, Type.NUMBER, hint="only numbers have terms")
        term, known = self.source.name(token), self.scope.terms.setdefault(name, set())
        if term in known:
            self.source.report(token, f"{name_text(name)} already has this term", "choose another word")
        if len({ramp.node.rises for ramp in ramps}) < len(ramps):
            self.source.report(ramps[-1].last, "a term rises once and falls once", "make this another term")
        known.add(term)
        place = self.source.place(word, end_of(ramps[-1].last))
        return Term(name, term, tuple(ramp.node for ramp in ramps), place=place)

    def ramp(self, direction: Token, start: Range, end: Range) -> Built[Ramp]:
        if not all(0 < b - a < math.inf for a, b in zip(start.node, end.node, strict=True)):
            hint = f"write the smaller number first, as in: {direction} 10 to 20"
            self.source.report(end.last, "a ramp must end above its start, by a finite amount", hint)
        return Built(Ramp(direction == "rises", start.node, end.node), end.last)

    def range(self, first: Token, second: Token | None) -> Range:
        low, high = self.source.number(first), self.source.number(second or first)
        if low > high:
            self.source.report(first, "this range runs backwards", f"write {second}..{first}")
        return Built((low, high), second or first)

    def heading(
        self, word: Token, name: Token, members: Sequence[Token] | None, policy: Token | None
    ) -> None:
        self.labels, self.counted_labels, self.rule_names, self.term_tests = {}, [], {}, []
        self.open = Decision(self.scope.fresh(name), (), self.open.default, Policy(policy or "first"))
        for member in (members or ())[:-1]:
            if self.scope.label(member) in self.labels:
                self.source.report(member, f"{member} is listed twice", "list each label once")
            self._label(member)
        place = self.source.place(word, end_of(policy or (members or [name])[-1]))
        self.open = replace(self.open, declared_labels=tuple(self.labels), place=place)

    def rule(
        self,
        word: Token | None,
        token: Token | None,
        if_word: Token,
        condition: Built[Condition],
        label: Token,
        weight: Token | None,
        reason: Token | None,
        counts: Counts | None,
    ) -> Rule:
        name = token and self.source.name(token)
        reported = str(len(self.rule_names) + 1) if name is None else name
        if reported in self.rule_names or reported == "else":
            hint = "rename one; a rule with no name goes by its position, and the default by else"
            raise self.source.fault(token or if_word, f"two rules go by the name {reported}", hint)
        self.rule_names[reported] = None
        if self.open.policy is Policy.FIRST and (weight or self.term_tests):
            what = "terms" if self.term_tests else "weights"
            hint = f"write: decide {name_text(self.open.name)} by strongest (or by vote)"
            at = self.term_tests[0] if self.term_tests else weight or if_word
            raise self.source.fault(at, f"a decision `by first` takes no {what}", hint)
        strength = 1.0 if weight is None else self.source.number(weight)
        if weight and not 0 < strength <= MAX_WEIGHT:
            self.source.report(weight, f"a weight is above 0 and at most {MAX_WEIGHT:g}", "try weight 0.5")
        place = self._rule_place(word or if_word, reason or weight or label, counts)
        text = reason and self.source.string(reason)
        return Rule(condition.node, self._label(label, counts), name, strength, text, counts, place=place)

    def default(self, word: Token, label: Token, reason: Token | None, counts: Counts | None) -> Rule:
        place = self._rule_place(word, reason or label, counts)
        text = reason and self.source.string(reason)
        return Rule(ALWAYS, self._label(label, counts), reason=text, counts=counts, place=place)

    def counts(self, opening: Token, *tokens: Token) -> Counts:
        hits, total, *rest, close = tokens
        numbers = [self.source.number(token) for token in (hits, *rest[1::2])]
        whole = self.source.number(total)
        if min(numbers) < 0 or max(numbers) > whole or sum(numbers) / (1 + COUNT_TOLERANCE) > whole:
            hint = "[8 of 10] says that the rule decided 10 rows, and 8 of them had its label"
            self.source.report(hits, "these counts are negative or add up to more than their total", hint)
        self.counted_labels.extend(rest[::2])
        others = tuple(zip(map(self.scope.label, rest[::2]), numbers[1:], strict=True))
        place = Place(opening.line or 0, start_of(opening), end_of(close))
        return Counts(numbers[0], whole, others, place=place)

    def counted(self, word: Token, table: Token, seal: Token | None) -> Counted:
        place = self.source.place(word, end_of(seal or table))
        return Counted(self.source.string(table), seal and self.source.string(seal), place=place)

    def decision(self, _: None, *parts: Any) -> Decision:
        *rules, default, counted = parts
        name, labels = self.open.name, tuple(self.labels)
        for token in self.counted_labels:
            label = self.scope.label(token)
            if label not in self.labels or type(label) is not type(labels[0]):
                self.scope.report_unknown_label(token, name, labels)
        self.scope.types[name], self.scope.labels[name] = type_of(labels[0]), labels
        return replace(self.open, rules=tuple(rules), default=default, counted=counted)

    def example(self, word: Token, given: Sequence[Setting] | None, expected: Sequence[Setting]) -> Example:
        values: dict[str, Value | None] = {}
        for token, value in given or ():
            name = self.scope.use(token)
            if name in values or (name in self.scope.types and name not in self.scope.inputs):
                self.source.report(token, f"{token} cannot be set here", "an example sets inputs, each once")
            values[name] = None if value.type == "MISSING" else self.scope.value_for(name, value)
        for _, value in expected:
            if value.type == "MISSING":
                raise self.source.fault(value, "a decision is never missing", "give one of its labels")
        outcomes = tuple(self.scope.outcome(*setting) for setting in expected)
        place = self.source.place(word, end_of(expected[-1][1]))
        return Example(tuple(values.items()), outcomes, place=place)

    def settings(self, *settings: Setting) -> Sequence[Setting]:
        return settings

    def setting(self, name: Token, value: Token) -> Setting:
        return name, value

    def _rule_place(self, first: Token, last: Token, counts: Counts | None) -> Place:
        return self.source.place(first, end_of(last), counts.place.end if counts else 0)

    def _label(self, token: Token, counts: Counts | None = None) -> Label:
        label = self.scope.label(token)
        if type(label) is not type(next(iter(self.labels), label)):
            hint = "a decision's labels are all text, all integers or all booleans"
            raise self.source.fault(token, f"{token} is not of the same type as the other labels", hint)
        if self.open.declared_labels and label not in self.labels:
            self.scope.report_unknown_label(token, self.open.name, self.open.declared_labels)
        self.labels[label] = None
        if len(self.labels) > MAX_CLASSES:
            raise self.source.fault(token, f"a decision has at most {MAX_CLASSES:,} labels", "merge some")
        if counts and len({label, *(other for other, _ in counts.others)}) <= len(counts.others):
            self.source.report(token, "these counts name a label twice", "the first number is the rule's own")
        return label
