"""Answer many fuzzy rules `by strongest` in 16-bit integers, which are a quarter of the size of floats.

Strengths are held as logarithms, so a weight is added instead of multiplied. A row is left undecided
if rounding could change its label, and the caller answers it exactly.
"""

import math

import numpy as np

from rulegen.interpreter.arrays import Array
from rulegen.interpreter.degrees import Columns, degree_of
from rulegen.model import Decision, Policy, Program, is_crisp, tests_in

UNDECIDED = -1
_SCALE = 1000  # steps in one unit of the logarithm
_FLOOR = -16_000  # of a degree's logarithm and of a weight's, so that their sum fits
_MARGIN = 4  # steps. Rounding moves a strength by under two
_TINY = 1e-280  # under a lesser weight, a strength could underflow to 0 and yet be above the floor
_LEAST_USES = 8  # quantising pays only if the rules use a test more often than this, on average


def quantised_rules(program: Program, decision: Decision) -> "QuantisedRules | None":
    """None unless the rules are fuzzy, of type 1, and use their tests often enough for this to pay."""
    rules = decision.rules
    if decision.policy is not Policy.STRONGEST or program.is_interval(decision):
        return None
    if all(is_crisp(rule.normal) for rule in rules):
        return None
    uses = sum(1 for rule in rules for _ in tests_in(rule.normal))
    return QuantisedRules(program, decision) if uses > _LEAST_USES * len(decision.tests) else None


class QuantisedRules:
    def __init__(self, program: Program, decision: Decision) -> None:
        rules, places = decision.rules, {test: at for at, test in enumerate(decision.tests)}
        self._tests = [degree_of(test, program) for test in places]
        heaviest = math.log(max(_TINY, *(rule.weight for rule in rules)))
        weights = (max(round(_SCALE * (math.log(rule.weight) - heaviest)), _FLOOR) for rule in rules)
        weighted = [
            (degree_of(rule.normal, program, places), np.array(weight, np.int16))
            for rule, weight in zip(rules, weights, strict=True)
        ]
        self._by_label = [[weighted[at] for at in own] for own in decision.rules_by_label]

    def answers(self, columns: Columns, height: int) -> Array:
        """Each row's label as an index into the decision's labels, or UNDECIDED."""
        least = np.full(height, math.exp(_FLOOR / _SCALE), np.float32)
        logarithms = {at: _logarithm(test(columns), least) for at, test in enumerate(self._tests)}
        # A score at the floor may be 0, or anything too small to tell.
        best, second, score, strength = np.full((4, height), _FLOOR, np.int16)
        answers = np.zeros(height, np.int16)
        for label, rules in enumerate(self._by_label):
            score.fill(_FLOOR)
            for degree, weight in rules:
                np.maximum(score, np.add(degree(logarithms), weight, out=strength), out=score)
            answers += (score > best) * (label - answers)
            np.maximum(second, np.minimum(score, best), out=second)
            np.maximum(best, score, out=best)
        answers[best - second <= _MARGIN] = UNDECIDED
        return answers


def _logarithm(degree: Array, least: Array) -> Array:
    scaled = degree.astype(np.float32)
    np.log(np.fmax(scaled, least, out=scaled), out=scaled)
    scaled *= _SCALE
    return scaled.astype(np.int16)
