"""Set a scorecard's cutoff, or its choice among several labels, from the costs and the class weights."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from rulegen.learners.common.problem import Array
from rulegen.learners.common.programs import fresh_name, named_rules
from rulegen.model import (
    ALWAYS,
    Arithmetic,
    Call,
    Chance,
    Compare,
    Cutoff,
    Decision,
    Formula,
    Function,
    Let,
    Literal,
    Place,
    Policy,
    Program,
    Reference,
    Rule,
    compare,
)

# Whole points make exact ties common. With this margin, no engine's rounding decides one.
_TIE = 0.999999
_MOST_ARGUMENTS = 100  # of `max`


def with_cutoff(program: Program, name: str, utility: Array) -> Program:
    """Give the scored one of two labels from the odds at which it has the higher expected utility."""
    decision = program.decisions[name]
    assert decision.scale
    own = decision.labels.index(decision.default.label)
    gain, loss = (utility[at, at] - utility[at, 1 - at] for at in (own, 1 - own))
    if not (gain > 0 and loss > 0) or math.isclose(gain, loss):
        return program
    total = decision.scale.doubling * math.log2(loss / gain)
    cutoff = Cutoff(round(total, max(0, math.ceil(math.log10(5 / decision.scale.doubling)))) + 0.0)
    return program.replacing(replace(decision, cutoff=cutoff))


def with_best_choice(
    program: Program, name: str, utility: Array, taken: Collection[str], branches: Sequence[str]
) -> Program:
    """A cutoff serves two labels only. For more, a second decision takes the highest expected utility.

    `taken` has the names in use, and `branches` those of kept rules that will come first.
    """
    labels, inner = program.decisions[name].labels, fresh_name(f"{name}_points", taken)
    utility, worths = utility / utility[utility > 0].min(), list[Formula]()
    for column in utility.T:
        terms = (_weighted(column[at], Chance(inner, labels[at])) for at in np.flatnonzero(column))
        worths.append(reduce(lambda left, right: Arithmetic("+", left, right), terms))
    best = Let(fresh_name(f"{name}_best", taken), _greatest(worths))
    bound = Arithmetic("*", Literal(_TIE), Reference(best.name))
    rules = [Rule(Compare(worth, ">=", bound), label) for worth, label in zip(worths, labels, strict=True)]
    choice = Decision(name, named_rules(rules[:-1], branches), Rule(ALWAYS, labels[-1]), Policy.FIRST, labels)
    return _staged(program, inner, choice, best)


def with_relay(program: Program, name: str, taken: Collection[str], branches: Sequence[str]) -> Program:
    """A list that repeats the additive decision's answer, so that kept rules can come before it."""
    decision = program.decisions[name]
    if decision.policy.gives_number:
        inner = fresh_name(f"{name}_sum", taken)
        return _staged(program, inner, Decision(name, (), Rule(ALWAYS, Reference(inner)), Policy.FORMULA))
    inner = fresh_name(f"{name}_points", taken)
    *labels, last = sorted(decision.labels, key=lambda label: label != decision.scored_label)
    rules = named_rules([Rule(compare(inner, "=", label), label) for label in labels], branches)
    return _staged(program, inner, Decision(name, rules, Rule(ALWAYS, last), Policy.FIRST, decision.labels))


def _staged(program: Program, inner: str, outer: Decision, *lets: Let) -> Program:
    """The decision takes the name `inner`, and `outer` follows it under its old name."""
    old, statements = program.decisions[outer.name], list(program.statements)
    at = statements.index(old)
    statements[at : at + 1] = replace(old, name=inner), *lets, replace(outer, place=Place())
    return replace(program, statements=tuple(statements))


def _weighted(weight: float, chance: Chance) -> Formula:
    weight = float(f"{weight:.3g}")
    return chance if weight == 1 else Arithmetic("*", Literal(weight), chance)


def _greatest(formulas: Sequence[Formula]) -> Formula:
    if len(formulas) > _MOST_ARGUMENTS:
        middle = len(formulas) // 2
        formulas = [_greatest(formulas[:middle]), _greatest(formulas[middle:])]
    return Call(Function.MAX, tuple(formulas))
