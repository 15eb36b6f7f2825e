"""The columns that `run` and the exports add for a decision, and their names."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from rulegen.errors import OptionError
from rulegen.model.decisions import Decision
from rulegen.model.policies import Policy
from rulegen.model.values import Label

MAX_REASONS = 100


class OutputKind(Enum):
    PREDICTION = auto()
    RULE = auto()
    POINTS = auto()
    PROBABILITY = auto()


@dataclass(frozen=True)
class Output:
    """One added column. Points and probabilities are those of `label`."""

    name: str
    decision: Decision
    kind: OutputKind
    label: Label | None = None


@dataclass(frozen=True)
class ReasonOutput:
    """A column with the reason of this rank, from 0, or a blank in a row that has fewer."""

    name: str
    decision: Decision
    rank: int


def outputs(decisions: Sequence[Decision], proba: bool = False, prefix: str = "") -> list[Output]:
    """With several decisions, each column's name starts with that of its decision."""
    if proba and all(each.policy.gives_number for each in decisions):
        raise no_probabilities(decisions[0])
    found = []
    for decision in decisions:
        stem = stem_of(decision, decisions, prefix)
        words = {label: str(label).lower() if isinstance(label, bool) else label for label in decision.labels}
        found.append(Output(f"{stem}prediction", decision, OutputKind.PREDICTION))
        found.append(Output(f"{stem}rule", decision, OutputKind.RULE))
        if decision.scored_label is not None:
            found.append(Output(f"{stem}points", decision, OutputKind.POINTS, decision.scored_label))
        elif decision.policy is Policy.POINTS:
            found += (Output(f"{stem}points_{w}", decision, OutputKind.POINTS, k) for k, w in words.items())
        if proba:
            found += (Output(f"{stem}p_{w}", decision, OutputKind.PROBABILITY, k) for k, w in words.items())
    return found


def reason_outputs(decisions: Sequence[Decision], count: int, prefix: str = "") -> list[ReasonOutput]:
    """`reason_1` to `reason_N` for each decision, named as its other columns are."""
    if type(count) is not int or not 0 <= count <= MAX_REASONS:
        raise OptionError(f"The number of reasons is a whole number up to {MAX_REASONS}, not {count!r}.")
    return [
        ReasonOutput(f"{stem_of(decision, decisions, prefix)}reason_{rank + 1}", decision, rank)
        for decision in decisions
        for rank in range(count)
    ]


def stem_of(decision: Decision, among: Sequence[Decision], prefix: str = "") -> str:
    """What the names of a decision's columns start with."""
    return f"{prefix}{decision.name}_" if len(among) > 1 else prefix


def no_probabilities(decision: Decision) -> OptionError:
    return OptionError(f"{decision.name!r} is a number, so it has no labels and no probabilities.")
