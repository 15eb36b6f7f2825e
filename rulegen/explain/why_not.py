"""Counterfactual explanations: the smallest changes to a row that lead to another answer."""

import math
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, assert_never, cast

from rulegen.errors import OptionError
from rulegen.explain.answer_text import answer_text, points_text
from rulegen.garbage import collection_paused
from rulegen.interpreter.cells import READERS, read_number, text_reader
from rulegen.interpreter.inputs import Values, bind_row
from rulegen.interpreter.row import Case
from rulegen.language.phrases import branch_text
from rulegen.language.spelling import name_text, value_text
from rulegen.model import Compare, Decision, Label, Policy, Program, Type, Value, compare, values_in
from rulegen.results import Result
from rulegen.solver.counterfactuals import CounterfactualSearch
from rulegen.text import did_you_mean, listed

_BOUND = re.compile(r"\s*(<=|>=|!=|<|>|=)(.*)", re.DOTALL)


@dataclass(frozen=True)
class InputChange:
    name: str
    old: Value | None
    new: Value | None


@dataclass(frozen=True)
class Counterfactual(Result):
    """Changes that the interpreter has confirmed, and the rule that is then reported."""

    changes: tuple[InputChange, ...]
    rule: str
    effect: str = field(default="", repr=False)  # what then happens, in words

    def __str__(self) -> str:
        moves = (f"{name_text(c.name)} from {value_text(c.old)} to {value_text(c.new)}" for c in self.changes)
        return f"change {listed(moves, most=len(self.changes))} (then {self.effect})"


@dataclass(frozen=True)
class WhyNot(Result):
    """If `complete`, no smaller way was missed, and no way at all means that there is none.

    For a numeric decision, `label` is the number and `wanted` a bound such as `>= 600`.
    """

    decision: str
    label: Label | float | None
    rule: str
    wanted: Label
    fixed: tuple[str, ...]
    ways: tuple[Counterfactual, ...]
    complete: bool
    now: str = field(default="", repr=False)  # the answer and its cause, in words
    goal: str | None = field(default=None, repr=False)  # what is wanted, in words, unless the row has it

    def __str__(self) -> str:
        if self.goal is None:
            return f"{self.now}. Nothing needs to change."
        kept = f" with {listed(map(name_text, self.fixed))} fixed" if self.fixed else ""
        if not self.ways and self.complete:
            return f"{self.now}\n\nNo change of the inputs leads to {self.goal}{kept}."
        if not self.ways:
            return f"{self.now}\n\nUnknown: no way to {self.goal} was found{kept}, but one may exist."
        ways = [f"  {number}. {way}" for number, way in enumerate(self.ways, 1)]
        doubt = [] if self.complete else ["", "Each way is confirmed, but a smaller one may exist."]
        return "\n".join([self.now, "", f"To get {self.goal}{kept}:", *ways, *doubt])


@collection_paused()
def why_not(
    program: Program,
    row: Mapping[str, Any],
    label: object,
    fixed: Collection[str] = (),
    decision: str | None = None,
    *,
    most: int = 3,
) -> WhyNot:
    """Up to `most` ways to `label` that leave the `fixed` inputs as they are.

    The label may be typed or text. For a numeric decision it is a bound such as `">= 600"`, or a number.
    """
    fixed = (fixed,) if isinstance(fixed, str) else tuple(dict.fromkeys(fixed))
    for name in fixed:
        if name not in program.inputs:
            raise OptionError(f"There is no input {name!r} to fix.{did_you_mean(name, program.inputs)}")
    if most < 1:
        raise OptionError(f"most is at least 1, not {most}.")
    program = program.only(decision)
    answer, values = program.decision(), bind_row(program, row)
    test = compare(answer.name, "=", _label_of(answer, label)) if answer.labels else _bound_of(answer, label)
    (value,), case = values_in(test), Case(program, values)
    wanted = cast(Label, value) if answer.labels else f"{test.op} {value_text(value)}"
    verdict = case.verdicts[answer.name]
    rule = answer.branch_names[verdict.branch]
    now = f"{name_text(answer.name)} = {answer_text(case)}"
    result = WhyNot(answer.name, verdict.value, rule, wanted, fixed, (), True, now)
    if case.degree(test):
        return result
    search = CounterfactualSearch(program, values, test, fixed, most)
    ways = tuple(_way(program, values, changes) for changes in search.nearest())
    goal = value_text(value) if answer.labels else f"{name_text(answer.name)} {wanted}"
    return replace(result, ways=ways, complete=search.complete, goal=goal)


def _way(program: Program, row: Values, changes: Values) -> Counterfactual:
    answer, case = program.decision(), Case(program, row | changes)
    verdict = case.verdicts[answer.name]
    rule = answer.branch_names[verdict.branch]
    match answer.policy:
        case Policy.FIRST | Policy.STRONGEST | Policy.VOTE:
            effect = f"{branch_text(rule)} decides"
        case Policy.FORMULA | Policy.SUM:
            effect = f"{name_text(answer.name)} = {answer_text(case)}"
        case Policy.POINTS:
            effect = f"it has {points_text(case)}"
        case _:
            assert_never(answer.policy)
    return Counterfactual(
        tuple(InputChange(name, row[name], new) for name, new in changes.items()), rule, effect
    )


def _label_of(decision: Decision, label: object) -> Label:
    read = (
        text_reader(list(map(str, decision.labels))) if decision.type is Type.TEXT else READERS[decision.type]
    )
    with suppress(ValueError, OverflowError):
        value = label if isinstance(label, str) and label in decision.labels else read(label)
        for each in decision.labels:
            if each == value:
                return each
    hint = did_you_mean(str(label), map(str, decision.labels))
    hint = hint or f" Its labels are {listed(map(value_text, decision.labels))}."
    raise OptionError(f"{label!r} is not a label of {decision.name!r}.{hint}")


def _bound_of(decision: Decision, bound: object) -> Compare:
    found = _BOUND.fullmatch(bound) if isinstance(bound, str) else None
    op, number = found.groups() if found else ("=", bound)
    with suppress(ValueError, OverflowError):
        if (value := read_number(number)) is not None and math.isfinite(value):
            return compare(decision.name, op, value)
    raise OptionError(f'{decision.name!r} is a number, so give a bound such as ">= 600", and not {bound!r}.')
