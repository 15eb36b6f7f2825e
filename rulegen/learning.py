"""Learn rules from a table."""

from dataclasses import replace
from typing import Any

from rulegen.learners.methods import METHODS
from rulegen.learners.options import Options
from rulegen.learners.preparation import prepare
from rulegen.model import ALWAYS, Decision, Input, Program, Rule
from rulegen.ruleset import RuleSet
from rulegen.tables import read_table


def learn(table: Any, target: str, **keywords: Any) -> RuleSet:
    options = Options(**keywords)
    problem = prepare(read_table(table), target)
    draft = METHODS[options.method].learn(
        problem, replace(options, goal=options.goal.replace("auto", "accuracy"))
    )
    rules = tuple(replace(rule, name=f"r{at}") for at, rule in enumerate(draft.rules, 1))
    decision = Decision(target, rules, Rule(ALWAYS, draft.default), draft.policy, problem.labels)
    inputs = (
        Input(each.name, each.type, each.levels if each.type.is_category else ()) for each in problem.features
    )
    return RuleSet(Program((*inputs, *draft.definitions, decision)).only(target), notes=draft.notes)
