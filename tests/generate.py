"""Seeded programs and awkward rows, for comparing any evaluator with the row interpreter."""

import math
import random
from dataclasses import replace
from datetime import date, datetime, time, timedelta

import polars as pl
import pytest

from rulegen.interpreter.inputs import bind_row
from rulegen.interpreter.row import Case
from rulegen.model import (
    ALWAYS,
    And,
    Arithmetic,
    Between,
    Call,
    Chance,
    Compare,
    Counts,
    Cutoff,
    Decision,
    Function,
    HasText,
    Input,
    IsMissing,
    Let,
    Literal,
    Member,
    Negate,
    Not,
    OddsScale,
    Or,
    Points,
    Policy,
    Program,
    Ramp,
    Reference,
    Rule,
    Term,
    TextMatch,
    Type,
    compare,
    is_missing,
    is_term,
    is_true,
    member,
    names_in,
)
from rulegen.model.functions import SIGNATURES

NAMES = [
    "age", "origin", "late payments", "weight", "date", "if", "class", "é", "वेतन", 'say "hi"', "it's", "a`b",
    "^x$", "back\\slash", "a.b", "1st", "row", "select", "<script>", "x -- y", "50%", "chance",
]  # fmt: skip
TEXTS = [
    "a", "A", "a ", " a", "á", "a\u0301", "NA", "it's", 'say "hi"', "back\\slash", "end\\", "two\nlines",
    "😀", "😁", "${x}", "%s :x ?", "-- /* #", "{{ x }}", "3", "true",
]  # fmt: skip
NUMBERS = [0.0, 1.0, -1.0, 30.0, 0.1, 0.3, 0.319244, -2.5, 1e-6, 1e15, 0.1 + 0.2, 2.0**53]
DAYS = [date(2024, 1, 5), date(1969, 12, 31), date(2024, 2, 29)]
MOMENTS = [datetime(2024, 2, 29), datetime(2023, 12, 31, 23, 59, 59), datetime(1969, 7, 20, 20, 17)]
TIMES = [time(0, 0), time(6, 0), time(23, 59, 59)]
HALVES = [0.5, 1.5, 2.5, -0.5, -1.5, 0.49999999999999994, 2.675, 1250.0, 2.0**52 + 1]
MEMOS = [
    "Gift Card 50% off",
    " gift_card\\ ",
    "a gift card",
    "GIFT",
    "50 off!",
    "giftXcard",
    "[x]",
    "Été",
    "  ",
]
PHRASES = ["gift card", "GIFT", "t_c", "0%", "%", "_", "\\", "!", "[x]", "off", " card", "it's", "a", "é"]
LITERALS = {
    Type.NUMBER: NUMBERS,
    Type.TEXT: TEXTS,
    Type.INTEGER: [-1, 0, 3, 7, 1000],
    Type.BOOLEAN: [True, False],
    Type.DATE: DAYS,
}
LABEL_POLICIES = [Policy.FIRST, Policy.STRONGEST, Policy.VOTE]
DTYPES = {
    Type.NUMBER: pl.Float64,
    Type.TEXT: pl.String,
    Type.CATEGORY: pl.String,
    Type.INTEGER: pl.Int64,
    Type.BOOLEAN: pl.Boolean,
    Type.DATE: pl.Date,
    Type.DATETIME: pl.Datetime("us"),
    Type.TIME: pl.Time,
}


class Generator:
    """`whole` adds lets, terms, scoring policies and chains to the crisp, one-decision language."""

    def __init__(self, seed, whole=True, rules=6, names=NAMES):
        self.random, self.whole, self.rules = random.Random(seed), whole, rules
        self.names = self.random.sample(names, len(names))
        self.literals, self.types, self.terms, self.decisions = {}, {}, [], []

    def program(self):
        statements = [self.input(kind) for kind in [Type.NUMBER, *LITERALS]]
        for _ in range(self.random.randint(1, 3) if self.whole else 0):
            statements += [self.let(), self.term(), self.term(), self.decision()]
        return Program(tuple(statements if self.whole else [*statements, self.decision()]))

    def declare(self, kind, literals=None):
        name = self.names.pop()
        self.types[name], self.literals[name] = kind, literals or LITERALS[kind]
        return name

    def input(self, kind):
        known = tuple(self.random.sample(LITERALS[kind], 3)) if kind.is_category else ()
        return Input(self.declare(kind), kind, known, self.random.choice([None, *TEXTS]))

    def number(self):
        return self.random.choice([name for name, kind in self.types.items() if kind is Type.NUMBER])

    def let(self):
        formula = self.formula(3)
        return Let(self.declare(Type.NUMBER), formula)

    def formula(self, depth):
        pick = self.random.random()
        if depth and pick < 0.5:
            return Arithmetic(self.random.choice("+-*/"), self.formula(depth - 1), self.formula(depth - 1))
        if depth and pick < 0.55:
            return Negate(self.formula(depth - 1))
        if self.decisions and pick < 0.7:
            decision = self.random.choice(self.decisions)
            # The last digit of a scorecard's probability differs by engine, and a threshold could tell.
            if decision.policy not in LABEL_POLICIES:
                return Reference(self.number())
            return Chance(decision.name, self.random.choice(decision.labels))
        return Reference(self.number()) if pick < 0.9 else Literal(self.random.choice(NUMBERS))

    def term(self):
        ramps = []
        for rises in self.random.choice([[True], [False], [True, False]]):
            a, b, c, d = sorted(self.random.sample(NUMBERS, 4))
            ends = self.random.choice(
                [((a, a), (d, d)), ((b, b), (c, c)), ((a, b), (c, d)), ((a, c), (b, d))]
            )
            ramps.append(Ramp(rises, *ends))
        self.terms.append(Term(self.number(), f"term {len(self.terms)}", tuple(ramps)))
        return self.terms[-1]

    def decision(self):
        kind = self.random.choice([Type.TEXT, Type.TEXT, Type.INTEGER, Type.BOOLEAN])
        labels = self.random.sample(LITERALS[kind], 2 if kind is Type.BOOLEAN else self.random.randint(2, 4))
        policy = self.random.choice(LABEL_POLICIES) if self.whole else Policy.FIRST
        scores = policy is not Policy.FIRST
        rules = tuple(
            self.rule(
                self.condition(3, scores),
                labels,
                name=self.random.choice([None, f"r{at}", f"{self.random.choice(NAMES)} {at}"]),
                weight=self.random.choice([1.0, 1.0, 0.1, 0.2, 0.3, 2.5]) if scores else 1.0,
            )
            for at in range(self.random.randint(0, 2 * self.rules))
        )
        name = self.declare(kind, labels)
        self.decisions.append(Decision(name, rules, self.rule(ALWAYS, labels), policy, tuple(labels)))
        return self.decisions[-1]

    def rule(self, condition, labels, **rest):
        label = self.random.choice(labels)
        rows = {each: float(self.random.randint(1, 9)) for each in labels}
        others = tuple(item for item in rows.items() if item[0] != label and len(labels) > 2)
        counts = Counts(rows[label], sum(rows.values()), others)
        return Rule(condition, label, reason=self.random.choice([None, *TEXTS]), counts=counts, **rest)

    def condition(self, depth, fuzzy):
        pick = self.random.random()
        if depth and pick < 0.25 * depth:
            parts = tuple(self.condition(depth - 1, fuzzy) for _ in range(self.random.randint(2, 3)))
            return self.random.choice([And, And, And, Or])(parts)
        if depth and pick < 0.25 * depth + 0.1:
            return Not(self.condition(depth - 1, fuzzy))
        if fuzzy and self.random.random() < 0.5:
            term = self.random.choice(self.terms)
            return is_term(term.name, term.term, self.random.random() < 0.3)
        return self.test(self.random.choice(list(self.types)))

    def test(self, name):
        choice, literals, negated = self.random.choice, self.literals[name], self.random.random() < 0.5
        tests = [
            compare(name, choice(["=", "!="]), choice(literals)),
            member(name, tuple(self.random.sample(literals, self.random.randint(1, len(literals)))), negated),
            is_missing(name, negated),
        ]
        if self.types[name] is Type.BOOLEAN:
            tests.append(is_true(name))
        if self.types[name] in (Type.NUMBER, Type.DATE):
            low, high = sorted(self.random.sample(literals, 2))
            tests += [compare(name, op, choice(literals)) for op in ["<", "<=", ">", ">="]]
            tests.append(
                Between(compare(name, choice([">", ">="]), low), compare(name, choice(["<", "<="]), high))
            )
        return choice(tests)


class WideGenerator(Generator):
    """Adds functions, times, tests of text, ordered categories, and numeric and additive decisions."""

    def program(self):
        order, choice = ("C", "b", "A a"), self.random.choice
        statements = [self.input(kind) for kind in [Type.NUMBER, Type.TEXT, Type.DATE, *LITERALS]]
        statements[0] = replace(statements[0], missing=(30.0, "none"), percent=self.random.random() < 0.3)
        statements[1] = replace(statements[1], exact=self.random.random() < 0.5, missing=("-- /* #",))
        statements += [Input(self.declare(Type.DATETIME, MOMENTS), Type.DATETIME) for _ in range(2)]
        statements.append(Input(self.declare(Type.TIME, TIMES), Type.TIME))
        statements.append(Input(self.declare(Type.TEXT, MEMOS[:3]), Type.TEXT, free_text=True))
        self.ordered = [self.declare(Type.TEXT, list(order)) for _ in range(2)]
        statements += [Input(name, Type.TEXT, order, ordered=True) for name in self.ordered]
        for _ in range(self.random.randint(1, 2)):
            kind = choice([Type.NUMBER, Type.NUMBER, Type.DATE, Type.TEXT])
            formula = self.operand(kind)
            statements += [Let(self.declare(kind), formula), self.term(), self.decision()]
        return Program(tuple(statements))

    def operand(self, kind):
        """A formula that reads a name."""
        while not names_in(formula := self.typed(kind, 2)):
            pass
        return formula

    def formula(self, depth):
        return self.typed(Type.NUMBER, depth)

    def typed(self, kind, depth):
        choice, pick = self.random.choice, self.random.random()
        names = [name for name, each in self.types.items() if each is kind]
        if pick < 0.1:
            return Literal(choice({Type.DATETIME: MOMENTS, Type.TIME: TIMES}.get(kind) or LITERALS[kind]))
        if not depth or pick < 0.4:
            labelled = [each.name for each in self.decisions if each.type is Type.INTEGER]
            return Reference(choice(names + labelled * (kind is Type.NUMBER and depth == 0)))
        if pick < 0.5 and kind is Type.NUMBER:
            dated = choice([Type.DATE, Type.DATETIME])
            return Arithmetic("-", self.typed(dated, depth - 1), self.typed(dated, depth - 1))
        if pick < 0.65 and kind is Type.NUMBER:
            return super().formula(depth)
        if pick < 0.65 and kind is Type.DATE:
            days = choice([Literal(choice([1.0, -1.0, 365.0])), Reference(self.number())])
            return Arithmetic(choice("+-"), self.typed(kind, depth - 1), days)
        function, signature = choice(
            [
                (name, each)
                for name, each in SIGNATURES.items()
                if kind in ([each.gives] if each.gives else each.takes)
            ]
        )
        taken = choice(signature.takes) if signature.gives else kind
        arguments = [
            self.typed(taken, depth - 1)
            for _ in range(signature.fewest + (signature.most > 2 and pick < 0.75))
        ]
        if function is Function.ROUND and pick < 0.8:
            arguments.append(Literal(choice([2.0, -2.0])))
        return Call(function, tuple(arguments))

    def decision(self):
        policy = self.random.choice(list(Policy))
        if policy in LABEL_POLICIES:
            return super().decision()
        choice, count = self.random.choice, self.random.randint(0, 2 * self.rules)
        labels = self.random.sample(choice([TEXTS, LITERALS[Type.INTEGER]]), choice([2, 2, 3]))
        amounts, scored = [10.0, -10.0, 20.0, 0.1, 0.2, -0.3, 0.0], labels if labels[2:] else [choice(labels)]

        def outcome(given=1):
            if policy is Policy.POINTS:
                return Points(tuple((label, choice(amounts)) for label in self.random.sample(scored, given)))
            return self.typed(Type.NUMBER, 1) if self.random.random() < 0.3 else Literal(choice(amounts))

        rules = tuple(
            Rule(
                self.condition(2, policy.is_additive),
                outcome(),
                choice([None, f"r{at}"]),
                reason=choice([None, *TEXTS]),
            )
            for at in range(count)
        )
        decision = Decision("", rules, Rule(ALWAYS, outcome(self.random.randint(1, len(scored)))), policy)
        if policy is Policy.POINTS:
            cutoff = choice([None, Cutoff(10.0)]) if len(labels) == 2 else None
            decision = replace(
                decision, declared_labels=tuple(labels), scale=OddsScale(choice([20.0, 0.01])), cutoff=cutoff
            )
        self.decisions.append(replace(decision, name=self.declare(decision.type, list(decision.labels))))
        return self.decisions[-1]

    def test(self, name):
        choice, pick, negated = self.random.choice, self.random.random(), self.random.random() < 0.3
        ordering = choice(["<", "<=", ">", ">="])
        if pick < 0.25:
            return super().test(name)
        if pick < 0.35:
            left, right = map(Reference, self.random.sample(self.ordered, 2))
            order = tuple(self.literals[left.name])
            return Compare(left, ordering, choice([right, Literal(choice(order))]), order)
        if pick < 0.5:
            return HasText(self.operand(Type.TEXT), choice(list(TextMatch)), choice(PHRASES), negated)
        kind = choice([Type.NUMBER] * 3 + [Type.DATE, Type.DATETIME, Type.TIME, Type.TEXT, Type.BOOLEAN])
        subject, op = (
            self.operand(kind),
            choice(["=", "!="] + [ordering] * 3 * (kind not in (Type.TEXT, Type.BOOLEAN))),
        )
        if pick < 0.55:
            return IsMissing(subject, negated)
        if pick < 0.6 and kind in (Type.NUMBER, Type.TEXT):
            return Member(subject, (1.0, 6.0, 7.0) if kind is Type.NUMBER else tuple(TEXTS[:2]), negated)
        other = self.typed(kind, 1)
        return Compare(other, op, subject) if negated else Compare(subject, op, other)


def generate_program(seed, wide=False, **options):
    return (WideGenerator if wide else Generator)(seed, **options).program()


def generate_rows(program, seed, count=60):
    """Typed rows on and beside every threshold, with blanks, NaN, empty text and unseen values."""
    near = [math.nextafter(number, way) for number in NUMBERS for way in (-math.inf, math.inf) if number]
    cells = {
        Type.NUMBER: [*NUMBERS, *NUMBERS, *near, *HALVES, 0.2, 12.0, -1.75, -0.0, math.nan, None, None],
        Type.TEXT: [*TEXTS, "unseen", "IT'S", " True ", "", None],
        Type.INTEGER: [*LITERALS[Type.INTEGER], 5, None],
        Type.BOOLEAN: [True, False, True, False, None],
        Type.DATE: [*(day + timedelta(shift) for day in DAYS for shift in (-1, 0, 1, 2)), None],
        Type.DATETIME: [
            *(each + timedelta(0, shift) for each in MOMENTS for shift in (-1, 0, 0.75, 1)),
            None,
        ],
        Type.TIME: [*TIMES, time(5, 59, 59), time(6, 0, 0, 750_000), time(12, 30), None],
    }

    def pool(declared):
        if declared.ordered:
            return [*declared.known, *declared.known, "a A", "B", None]
        return [*MEMOS, "", None] if declared.free_text else cells[declared.type]

    choice = random.Random(seed).choice
    return [{name: choice(pool(each)) for name, each in program.inputs.items()} for _ in range(count)]


def frame_of(program, rows):
    schema = {name: DTYPES[each.type] for name, each in program.inputs.items()}
    return pl.DataFrame(
        [pl.Series([row[name] for row in rows], dtype=dtype).alias(name) for name, dtype in schema.items()]
    )


def specified(program, row, decision=None):
    """The answer, the rule's name and the probabilities that the row interpreter gives. A number has none."""
    program = program.only(decision)
    answer, case = program.decision(), Case(program, bind_row(program, row))
    verdict = case.verdicts[answer.name]
    chances = case.probabilities(answer.name) if answer.labels else []
    # Only a scorecard's probabilities take a power, whose last digit differs by library.
    chances = pytest.approx(chances, abs=1e-12) if answer.policy is Policy.POINTS else chances
    return verdict.value, answer.branch_names[verdict.branch], chances
