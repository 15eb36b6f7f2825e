"""Which inputs matter: how many rules rest on each, and how many answers change when it is scrambled."""

from collections import Counter
from copy import copy
from dataclasses import dataclass

import numpy as np

from rulegen.interpreter.columns import Evaluation
from rulegen.model import Program, names_in

MAX_INPUTS = 30
_DRAWS = 20_000


@dataclass(frozen=True)
class InputImportance:
    name: str
    rules: int
    changed: float | None  # the share of answers, if there is a table


def importance_of(program: Program, evaluation: Evaluation | None) -> list[InputImportance]:
    """The inputs that most rules rest on, the most important first."""
    used = _rules_by_input(program).most_common(MAX_INPUTS)
    changed = _changed(evaluation, [name for name, _ in used]) if evaluation else {}
    found = [InputImportance(name, rules, changed.get(name)) for name, rules in used]
    return sorted(found, key=lambda each: -(each.changed or 0))


def _rules_by_input(program: Program) -> Counter[str]:
    """A rule rests on the inputs that it tests, and on those behind the lets and decisions that it tests."""
    rules = Counter(dict.fromkeys(program.inputs, 0))
    for decision in program.decisions.values():
        for rule in decision.rules:
            rules.update(set().union(*(program.sources[name] for name in names_in(rule.normal))))
    return +rules


def _changed(evaluation: Evaluation, names: list[str]) -> dict[str, float]:
    """Draw pairs of rows, and give the first of each pair the second's value."""
    rows, donors = np.random.default_rng(0).integers(evaluation.height, size=(2, _DRAWS))
    drawn = {name: column[rows] for name, column in evaluation.arrays.items()}
    sample = copy(evaluation)
    sample.height, sample.arrays = _DRAWS, drawn
    answers = sample.label_indices()
    changed = {}
    for name in names:
        sample.arrays = drawn | {name: evaluation.arrays[name][donors]}
        changed[name] = float(np.mean(sample.label_indices() != answers))
    return changed
