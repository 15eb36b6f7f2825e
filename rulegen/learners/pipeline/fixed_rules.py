"""The rules of --keep: they stay at the top, and the method learns on the rows that they leave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulegen.errors import OptionError
from rulegen.interpreter.arrays import Column
from rulegen.learners.common.problem import Array
from rulegen.learners.common.programs import evaluation_of
from rulegen.model import Decision, Input, Label, Policy, Program, Type
from rulegen.text import did_you_mean


@dataclass(frozen=True, eq=False)
class FixedRules:
    """The user's whole file, the decision to extend, and the columns of its inputs."""

    program: Program
    decision: Decision
    columns: Mapping[str, Column]

    def take(self, rows: Array) -> "FixedRules":
        return replace(self, columns={name: each[rows] for name, each in self.columns.items()})

    def undecided(self, height: int) -> Array:
        """The rows that no kept rule decides."""
        evaluation = evaluation_of(self.program, self.columns, height, self.decision.name)
        return np.flatnonzero(evaluation.branches() == len(self.decision.rules))


def decision_to_keep(
    program: Program, target: str, labels: Sequence[Label], max_rules: int | None
) -> Decision:
    """The decision named like the target or else the file's answer, if learned rules can follow its own."""
    if target not in program.decisions and len(program.answers) > 1:
        raise OptionError(f"--keep: the file has several answers. Name the one to extend {target!r}.")
    decision = program.decision(target if target in program.decisions else None)
    if decision.policy.gives_number:
        raise OptionError(f"--keep needs a decision with labels, and {decision.name!r} gives a number.")
    if decision.policy is not Policy.FIRST:
        raise OptionError(
            f"--keep needs a decision `by first`, and {decision.name!r} is `by {decision.policy}`."
        )
    if target in program.only(decision.name).inputs:
        raise OptionError(f"--keep: the rules test {target!r}, which is the target.")
    if max_rules is not None and len(decision.rules) > max_rules:
        raise OptionError(f"--keep holds {len(decision.rules)} rules, more than --max-rules {max_rules}.")
    # The `else` is learned anew, so its label matters only if another statement could name it.
    stands_alone = decision.name in program.answers and not program.examples
    for label in (rule.label for rule in decision.rules) if stands_alone else decision.labels:
        if label not in labels or type(label) is not type(labels[0]):
            hint = did_you_mean(str(label), map(str, labels)) if isinstance(labels[0], str) else ""
            known = f" Its labels are {', '.join(map(repr, labels[:10]))}."
            raise OptionError(f"--keep: the rules give {label!r}, which {target!r} never is.{hint or known}")
    return decision


def with_fixed_rules(kept: FixedRules, learned: Program) -> Program:
    """The user's file, with the learned rules after its own and what they need before them."""
    old, new = kept.decision, learned.decision()
    default = new.default
    if default.label == old.default.label:
        default = replace(default, reason=old.default.reason)
    decision = replace(
        old,
        rules=(*old.rules, *new.rules),
        default=replace(default, place=old.default.place),
        declared_labels=new.labels,
    )
    inputs = dict(kept.program.inputs)
    for name, declared in learned.inputs.items():
        own = inputs.setdefault(name, declared)
        kind = declared.type if own.type is Type.CATEGORY else own.type
        added = () if own.ordered or own.free_text else declared.known
        inputs[name] = replace(own, type=kind, known=tuple(dict.fromkeys(own.known + added)))
    others = [each for each in kept.program.statements if not isinstance(each, Input)]
    at = others.index(old)
    lets = [let for let in learned.lets.values() if let not in others[:at]]
    if clashes := [let.name for let in lets if let.name in kept.program.types]:
        raise OptionError(
            f"--keep: the learner needs the name {clashes[0]!r}. Rename yours, or pass --no-derived."
        )
    statements = (*inputs.values(), *others[:at], *lets, decision, *others[at + 1 :])
    return replace(kept.program, statements=statements)
