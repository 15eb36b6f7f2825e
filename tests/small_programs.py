"""Crisp programs so small that every row that they can tell apart may be tried."""

import math
from dataclasses import replace
from datetime import date
from itertools import product

from generate import LABEL_POLICIES, Generator

from rulegen.interpreter.row import Case
from rulegen.model import Chance, Input, Let, Policy, Program, Type

JUST_OVER_ONE = math.nextafter(1.0, 2.0)
# For each type, the literals that rules use, and the values that fall around them.
DOMAINS = {
    Type.NUMBER: ([1.0, JUST_OVER_ONE, 3.0], [0.0, 2.0, 4.0]),
    Type.TEXT: (["a", "b"], ["unseen"]),
    Type.BOOLEAN: ([True, False], []),
    Type.DATE: ([date(2024, 2, 28), date(2024, 2, 29)], [date(2024, 2, 27), date(2024, 3, 1)]),
}


class Small(Generator):
    def program(self):
        kinds = [Type.NUMBER, *self.random.sample(list(DOMAINS)[1:], 2)]
        statements = [Input(self.declare(kind, DOMAINS[kind][0]), kind) for kind in kinds]
        if self.random.random() < 0.5:
            statements.append(earlier := self.crisp_decision())
            if earlier.policy is Policy.FIRST and self.random.random() < 0.5:
                name = self.declare(Type.NUMBER, [0.3, 0.5])
                statements.append(Let(name, Chance(earlier.name, earlier.labels[0])))
        answer = self.crisp_decision()
        return Program((*statements, answer)).only(answer.name)

    def crisp_decision(self):
        decision = self.decision()
        policy = self.random.choice([Policy.FIRST] * 4 + LABEL_POLICIES)
        weights = [1.0] if policy is Policy.FIRST else [1.0, 0.5]
        rules = tuple(replace(rule, weight=self.random.choice(weights)) for rule in decision.rules)
        return replace(decision, policy=policy, rules=rules)

    def condition(self, depth, fuzzy):
        return super().condition(min(depth, 2), fuzzy)


def small_program(seed):
    return Small(seed, whole=False, rules=3).program()


def values_of(declared):
    literals, others = DOMAINS[declared.type]
    return [None, *literals, *others]


def all_rows(*programs):
    inputs = {name: each for program in programs for name, each in program.inputs.items()}
    return [dict(zip(inputs, row, strict=True)) for row in product(*map(values_of, inputs.values()))]


def verdict_of(program, row):
    """Inputs that the row leaves out are missing."""
    return Case(program, dict.fromkeys(program.inputs) | row).verdicts[program.statements[-1].name]
