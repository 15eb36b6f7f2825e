"""The parser's callbacks for statements. Each public method is named after a rule of the grammar."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lark import Token

from rulegen.language.decision_validation import Award, DecisionChecker, Setting, policy_of
from rulegen.language.expression_builder import ExpressionBuilder, Operand
from rulegen.language.source import end_of, start_of
from rulegen.language.validation import Assignment
from rulegen.model import (
    ALWAYS,
    Condition,
    Counted,
    Counts,
    Cutoff,
    Decision,
    Example,
    Formula,
    Input,
    Let,
    Literal,
    Monotone,
    OddsScale,
    OutcomeCounts,
    Place,
    Program,
    Ramp,
    Rule,
    Statement,
    Term,
)
from rulegen.model.counts import COUNT_TOLERANCE
from rulegen.model.seal import is_stale

Range = tuple[tuple[float, float], Token]
Outcome = Operand | list[Token]
AnyCounts = Counts | OutcomeCounts | None


class Builder(ExpressionBuilder):
    current: DecisionChecker  # the decision that is being read
    is_additive = False  # whether that decision's policy is additive

    def start(self, *statements: Statement) -> Program:
        text = self.source.text
        if not self.checker.scope.labels:
            hint = 'add one, such as: decide risk if income < 100 then "high" else "low"'
            raise self.faults.fatal(len(text.rstrip()), "there is no decision", hint)
        program = Program(tuple(map(self.checker.typed, statements)), self.source.comments_before(len(text)))
        if not self.faults.found:
            for name, faults in self.faults.of_counts.items():
                if not is_stale(program, name):
                    self.faults.found += faults
        return program

    def input(
        self, word: Token, name: Token, kind: Token, members: Sequence[Token] | None, *options: list[Any]
    ) -> Input:
        checker, last = self.checker, (members or [kind])[-1]
        declared = checker.input(
            self.source.name(name), kind, self._literals(members), isinstance(members, list)
        )
        for at, (option, *value) in enumerate(options):
            if any(option == other[0] for other in options[:at]):
                self.faults.report(start_of(option), f"{option} is given twice", "keep one of them")
            last = value[0][-1] if option == "missing" else (value or [option])[0]
            if option == "ask":
                declared = replace(declared, question=self.source.string(last))
            elif option == "missing":
                declared = checker.missing(declared, self._literals(value[0]))
            else:
                apply = checker.exact if option == "exact" else checker.percent
                declared = apply(declared, start_of(option))
        return replace(declared, place=self.source.place(word, end_of(last)))

    def _as_list(self, *parts: Any) -> list[Any]:
        return list(parts)

    ranking = input_option = points = assignments = assignment = _as_list

    def let(self, word: Token, name: Token, formula: Operand) -> Let:
        parsed = self._closed(formula)
        place = self.source.place(word, end_of(parsed.last))
        return self.checker.let(self.source.name(name), self._formula(parsed), place)

    def term(self, word: Token, number: Token, name: Token, *parts: tuple[Ramp, Token]) -> Term:
        ramps, last = [ramp for ramp, _ in parts], parts[-1][1]
        if len({ramp.rises for ramp in ramps}) < len(ramps):
            self.faults.report(start_of(last), "a term rises once and falls once", "make this another term")
        place = self.source.place(word, end_of(last))
        return self.checker.term(self.source.name(number), self.source.name(name), ramps, place)

    def ramp(self, direction: Token, start: Range, end: Range) -> tuple[Ramp, Token]:
        if not all(0 < b - a < math.inf for a, b in zip(start[0], end[0], strict=True)):
            hint = f"write the smaller number first, as in: {direction} 10 to 20"
            self.faults.report(start_of(end[1]), "a ramp must end above its start, by a finite amount", hint)
        return Ramp(direction == "rises", start[0], end[0]), end[1]

    def range(self, first: Token, second: Token | None) -> Range:
        low, high = self.source.number(first), self.source.number(second or first)
        if low > high:
            self.faults.report(start_of(first), "this range runs backwards", f"write {second}..{first}")
        return (low, high), second or first

    def heading(
        self, word: Token, name: Token, gives: Token | Sequence[Token] | None, by: Token | None
    ) -> None:
        kind, members = (gives, None) if isinstance(gives, Token) else (None, gives)
        if kind and kind != "number":
            hint = 'write number, or list the labels in braces, such as {"yes", "no"}'
            raise self.faults.fatal(start_of(kind), "a decision gives a label or a number", hint)
        scope, last = self.checker.scope, by or kind or (members or [name])[-1]
        policy = policy_of(scope, by, kind is not None, start_of(last))
        place = self.source.place(word, end_of(last))
        self.current = DecisionChecker(scope, self.source.name(name), policy, self._literals(members), place)
        self.is_additive = policy.is_additive

    def scale(self, word: Token, points: Token, last: Token) -> OddsScale:
        return OddsScale(self.source.number(points), place=self.source.place(word, end_of(last)))

    def cutoff(self, word: Token, total: Token) -> Cutoff:
        return Cutoff(self.source.number(total), place=self.source.place(word, end_of(total)))

    def monotone(self, word: Token, *tokens: Token) -> Monotone:
        *pairs, label = tokens
        ways = [
            (self.source.name(name), way == "up") for name, way in zip(pairs[::2], pairs[1::2], strict=True)
        ]
        place = self.source.place(word, end_of(label or pairs[-1]))
        return self.current.monotone(ways, self.source.literal(label) if label else None, place)

    def rule(
        self,
        word: Token | None,
        token: Token | None,
        if_word: Token,
        condition: Operand,
        outcome: Outcome,
        weight: Token | None,
        reason: Token | None,
        counts: AnyCounts,
    ) -> Rule:
        tested = self._condition(self._closed(condition))
        name = self.current.rule_name(self.source.name(token) if token else None, start_of(if_word))
        if self.first_term:
            self.current.allow_term(start_of(self.first_term))
            self.first_term = None
        return self._rule(word or if_word, tested, name, outcome, weight, reason, counts)

    def default(self, word: Token, outcome: Outcome, reason: Token | None, counts: AnyCounts) -> Rule:
        self.current.default_word(word, start_of(word))
        return self._rule(word, ALWAYS, None, outcome, None, reason, counts)

    def counts(self, opening: Token, hits: Token, total: Token, *rest: Token) -> Counts:
        numbers = self._parts_of(total, (hits, *rest[1::2]))
        labels = self._literals(rest[::2])
        self.current.counted_labels += labels
        if self.current.policy.gives_number:
            hint = "a number's counts read: [120 rows, mean 3.5, sd 1.2]"
            self.faults.report(start_of(opening), "these are the counts of a label", hint)
        others = tuple(zip(map(self.checker.scope.label, labels), numbers[1:], strict=True))
        return Counts(numbers[0], self.source.number(total), others, place=_between(opening, rest[-1]))

    def outcome_counts(self, opening: Token, total: Token, *rest: Token) -> OutcomeCounts:
        values = (each.value for each in self._literals(rest[::2]))
        whole = (int(each) if isinstance(each, float) and each.is_integer() else each for each in values)
        rows = tuple(zip(whole, self._parts_of(total, rest[1::2]), strict=True))
        return OutcomeCounts(self.source.number(total), rows, place=_between(opening, rest[-1]))

    def moments(self, opening: Token, *tokens: Token) -> OutcomeCounts:
        total, mean, sd = map(self.source.number, tokens[:-1])
        if min(total, sd) < 0:
            self.faults.report(start_of(tokens[0]), "rows and sd are never negative", "recount the rules")
        return OutcomeCounts(total, (), mean, sd, place=_between(opening, tokens[-1]))

    def counted(self, word: Token, table: Token, target: Token | None, seal: Token | None) -> Counted:
        return Counted(
            self.source.string(table),
            seal and self.source.string(seal),
            target and self.source.name(target).name,
            place=self.source.place(word, end_of(seal or target or table)),
        )

    def decision(self, _: None, *parts: Any) -> Decision:
        branches = [each for each in parts if isinstance(each, Rule)]
        [default] = (each for each in branches if each.condition is ALWAYS)
        settings = [each for each in parts if isinstance(each, Setting)]
        return self.current.decision(
            [each for each in branches if each is not default], default, settings, parts[-1]
        )

    def example(self, word: Token, given: list[list[Token]] | None, expected: list[list[Token]]) -> Example:
        def assigned(pairs: list[list[Token]]) -> list[Assignment]:
            name, literal = self.source.name, self.source.literal
            return [(name(a), start_of(b) if b.type == "MISSING" else literal(b)) for a, b in pairs]

        place = self.source.place(word, end_of(expected[-1][1]))
        return self.checker.example(assigned(given or []), assigned(expected), place)

    def _rule(
        self,
        first: Token,
        condition: Condition,
        name: str | None,
        outcome: Outcome,
        weight: Token | None,
        reason: Token | None,
        counts: AnyCounts,
    ) -> Rule:
        given, last = self._given(outcome)
        rule = Rule(
            condition,
            self.current.outcome(given, is_default=condition is ALWAYS),
            name,
            self.current.weight(self.source.number(weight), start_of(weight)) if weight else 1.0,
            reason and self.source.string(reason),
            counts if isinstance(counts, Counts) else None,
            counts if isinstance(counts, OutcomeCounts) else None,
            place=self.source.place(
                first, end_of(reason or weight or last), counts.place.end if counts else 0
            ),
        )
        others = [label for label, _ in rule.counts.others] if rule.counts and self.current.labels else []
        if others and len({rule.label, *others}) <= len(others):
            with self.faults.unless_stale(self.current.name):
                hint = "the first number is the rule's own"
                self.faults.report(start_of(last), "these counts name a label twice", hint)
        return rule

    def _given(self, outcome: Outcome) -> tuple[Formula | list[Award], Token]:
        if isinstance(outcome, list):
            literals: list[Literal] = list(map(self.source.literal, outcome))
            return list(zip(literals[::2], literals[1::2], strict=True)), outcome[-1]
        parsed = self._closed(outcome)
        return self._formula(parsed), parsed.last

    def _parts_of(self, total: Token, parts: Sequence[Token]) -> list[float]:
        whole, numbers = self.source.number(total), list(map(self.source.number, parts))
        if (
            not all(0 <= each <= whole for each in (whole, *numbers))
            or sum(numbers) / (1 + COUNT_TOLERANCE) > whole
        ):
            hint = "[8 of 10] says that the rule decided 10 rows, and 8 of them had its label"
            at = min(map(start_of, (total, *parts)))
            self.faults.report(at, "these counts are negative or add up to more than their total", hint)
        return numbers


def _between(first: Token, last: Token) -> Place:
    return Place(first.line or 0, start_of(first), end_of(last))
