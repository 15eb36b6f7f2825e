"""Seeded programs and awkward rows, for comparing any evaluator with the row interpreter."""

import math
import random
from datetime import date, timedelta

import polars as pl

from rulegen.interpreter.inputs import bind_row
from rulegen.interpreter.row import Case
from rulegen.model import (
    ALWAYS,
    And,
    Arithmetic,
    Between,
    Chance,
    Compare,
    Counts,
    Decision,
    Flag,
    Input,
    IsMissing,
    IsTerm,
    Let,
    Member,
    Negate,
    Not,
    Or,
    Policy,
    Program,
    Ramp,
    Reference,
    Rule,
    Term,
    Type,
)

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
LITERALS = {
    Type.NUMBER: NUMBERS,
    Type.TEXT: TEXTS,
    Type.INTEGER: [-1, 0, 3, 7, 1000],
    Type.BOOLEAN: [True, False],
    Type.DATE: DAYS,
}
DTYPES = {
    Type.NUMBER: pl.Float64,
    Type.TEXT: pl.String,
    Type.CATEGORY: pl.String,
    Type.INTEGER: pl.Int64,
    Type.BOOLEAN: pl.Boolean,
    Type.DATE: pl.Date,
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
            return Chance(decision.name, self.random.choice(decision.labels))
        return Reference(self.number()) if pick < 0.9 else self.random.choice(NUMBERS)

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
        policy = self.random.choice(list(Policy)) if self.whole else Policy.FIRST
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
            return IsTerm(term.name, term.term, self.random.random() < 0.3)
        return self.test(self.random.choice(list(self.types)))

    def test(self, name):
        choice, literals, negated = self.random.choice, self.literals[name], self.random.random() < 0.5
        tests = [
            Compare(name, choice(["=", "!="]), choice(literals)),
            Member(name, tuple(self.random.sample(literals, self.random.randint(1, len(literals)))), negated),
            IsMissing(name, negated),
        ]
        if self.types[name] is Type.BOOLEAN:
            tests.append(Flag(name))
        if self.types[name] in (Type.NUMBER, Type.DATE):
            low, high = sorted(self.random.sample(literals, 2))
            tests += [Compare(name, op, choice(literals)) for op in ["<", "<=", ">", ">="]]
            tests.append(
                Between(Compare(name, choice([">", ">="]), low), Compare(name, choice(["<", "<="]), high))
            )
        return choice(tests)


def generate_program(seed, **options):
    return Generator(seed, **options).program()


def generate_rows(program, seed, count=60):
    """Typed rows on and beside every threshold, with blanks, NaN, empty text and unseen values."""
    near = [math.nextafter(number, way) for number in NUMBERS for way in (-math.inf, math.inf) if number]
    cells = {
        Type.NUMBER: [*NUMBERS, *NUMBERS, *near, 0.2, 0.5, 12.0, -1.75, -0.0, math.nan, None, None],
        Type.TEXT: [*TEXTS, "unseen", "", None],
        Type.INTEGER: [*LITERALS[Type.INTEGER], 5, None],
        Type.BOOLEAN: [True, False, True, False, None],
        Type.DATE: [*(day + timedelta(shift) for day in DAYS for shift in (-1, 0, 1)), None],
    }
    choice = random.Random(seed).choice
    return [{name: choice(cells[each.type]) for name, each in program.inputs.items()} for _ in range(count)]


def frame_of(program, rows):
    schema = {name: DTYPES[each.type] for name, each in program.inputs.items()}
    return pl.DataFrame(
        [pl.Series(name, [row[name] for row in rows], dtype) for name, dtype in schema.items()]
    )


def specified(program, row, decision=None):
    """The label, the rule's name and the probabilities that the row interpreter gives."""
    program = program.only(decision)
    answer, case = program.decision(), Case(program, bind_row(program, row))
    verdict = case.verdicts[answer.name]
    return verdict.label, answer.branch_names[verdict.branch], case.probabilities(answer.name)
