"""Prepare a program, once, for the column interpreter."""

from collections import Counter

import numpy as np

from rulegen.garbage import collection_paused
from rulegen.interpreter.arrays import text_codes
from rulegen.interpreter.degrees import degree_of, needs_text
from rulegen.model import Decision, IsTerm, Policy, Program, Reference, Test, is_crisp, tests_in

_MOST_SHARED = 256  # tests whose masks a block keeps


class Plan:
    """What every table's evaluation of a program shares."""

    @collection_paused()
    def __init__(self, program: Program) -> None:
        self.program, self.codes = program, text_codes(program)
        self.degrees, self.label_places, self.text_tests = {}, {}, {}
        shared, self.list_orders = _shared_tests(program), dict[str, list[int]]()
        self.shared = [degree_of(test, program) for test in shared]
        for name, decision in program.decisions.items():
            self.degrees[name] = [degree_of(rule.normal, program, shared) for rule in decision.rules]
            if decision.policy is Policy.STRONGEST and all(is_crisp(rule.normal) for rule in decision.rules):
                self.list_orders[name] = _by_strength(decision)
            self.text_tests[name] = [test for test in decision.tests if needs_text(program, test)]
            if places := {label: place for place, label in enumerate(decision.labels)}:
                self.label_places[name] = np.array(
                    [places[rule.label] for rule in decision.branches], np.int16
                )
        # Free text is costly to code, and seldom tested against a whole value.
        textual = {test for tests in self.text_tests.values() for test in tests}
        coded = {
            test.subject for each in program.decisions.values() for test in each.tests if test not in textual
        }
        self.only_text = {name for name in program.named_values if Reference(name) not in coded}


def _shared_tests(program: Program) -> dict[Test, int]:
    """Number the crisp tests that recur most, so that a block works each out once."""
    rules = (rule for decision in program.decisions.values() for rule in decision.rules)
    uses = Counter(test for rule in rules for test in tests_in(rule.normal) if not isinstance(test, IsTerm))
    return {test: number for number, (test, times) in enumerate(uses.most_common(_MOST_SHARED)) if times > 1}


def _by_strength(decision: Decision) -> list[int]:
    """In this order, crisp rules under `by strongest` answer as a list does. Ties go to the earlier label."""
    rules, places = decision.rules, {label: place for place, label in enumerate(decision.labels)}
    return sorted(range(len(rules)), key=lambda at: (-rules[at].weight, places[rules[at].label]))
