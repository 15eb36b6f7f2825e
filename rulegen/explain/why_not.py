"""The smallest changes to a row that lead to another label: the fewest inputs, then the shortest way."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rulegen.errors import OptionError
from rulegen.interpreter.cells import READERS
from rulegen.interpreter.inputs import bind_row
from rulegen.language.phrases import branch_text, settings_text
from rulegen.language.spelling import name_text, value_text
from rulegen.model import Decision, Label, Program, Value
from rulegen.results import Result
from rulegen.solver.counterfactuals import CounterfactualSearch
from rulegen.text import did_you_mean, listed


@dataclass(frozen=True)
class InputChange:
    name: str
    old: Value | None
    new: Value | None


@dataclass(frozen=True)
class Counterfactual(Result):
    """Changes that the interpreter has confirmed, and the rule that then decides."""

    changes: tuple[InputChange, ...]
    rule: str

    def __str__(self) -> str:
        moves = (f"{name_text(c.name)} from {value_text(c.old)} to {value_text(c.new)}" for c in self.changes)
        return f"change {listed(moves, most=len(self.changes))} (then {branch_text(self.rule)} decides)"


@dataclass(frozen=True)
class WhyNot(Result):
    """If `complete`, no smaller way was missed, and no way at all means that there is none."""

    decision: str
    label: Label
    rule: str
    wanted: Label
    fixed: tuple[str, ...]
    ways: tuple[Counterfactual, ...]
    complete: bool

    def __str__(self) -> str:
        now = f"{settings_text({self.decision: self.label})}, by {branch_text(self.rule)}"
        if self.label == self.wanted:
            return f"{now}. Nothing needs to change."
        wanted = value_text(self.wanted)
        kept = f" with {listed(map(name_text, self.fixed))} fixed" if self.fixed else ""
        if not self.ways and self.complete:
            return f"{now}\n\nNo change of the inputs leads to {wanted}{kept}."
        if not self.ways:
            return f"{now}\n\nUnknown: no way to {wanted} was found{kept}, but one may exist."
        ways = [f"  {number}. {way}" for number, way in enumerate(self.ways, 1)]
        doubt = [] if self.complete else ["", "Each way is confirmed, but a smaller one may exist."]
        return "\n".join([now, "", f"To get {wanted}{kept}:", *ways, *doubt])


def why_not(
    program: Program,
    row: Mapping[str, Any],
    label: object,
    fixed: Collection[str] = (),
    decision: str | None = None,
    *,
    most: int = 3,
) -> WhyNot:
    """Up to `most` ways to `label`, typed or as text, that leave the `fixed` inputs as they are."""
    fixed = (fixed,) if isinstance(fixed, str) else tuple(dict.fromkeys(fixed))
    for name in fixed:
        if name not in program.inputs:
            raise OptionError(f"There is no input {name!r} to fix.{did_you_mean(name, program.inputs)}")
    if most < 1:
        raise OptionError(f"most is at least 1, not {most}.")
    program = program.only(decision)
    answer = program.decision()
    values, wanted = bind_row(program, row), _label_of(program, answer, label)
    search = CounterfactualSearch(program, values, wanted, fixed, most)
    now, names = search.now.verdicts[answer.name], answer.branch_names
    if now.label == wanted:
        return WhyNot(answer.name, now.label, names[now.branch], wanted, fixed, (), True)
    ways = tuple(
        Counterfactual(
            tuple(InputChange(name, values[name], new) for name, new in changes.items()), names[branch]
        )
        for changes, branch in search.nearest()
    )
    return WhyNot(answer.name, now.label, names[now.branch], wanted, fixed, ways, search.complete)


def _label_of(program: Program, decision: Decision, label: object) -> Label:
    with suppress(ValueError, OverflowError):
        value = READERS[program.types[decision.name]](label)
        for each in decision.labels:
            if each == value:
                return each
    hint = did_you_mean(str(label), map(str, decision.labels))
    hint = hint or f" Its labels are {listed(map(value_text, decision.labels))}."
    raise OptionError(f"{label!r} is not a label of {decision.name!r}.{hint}")
