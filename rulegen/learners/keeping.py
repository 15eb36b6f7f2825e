"""Hold a person's rules at the top of the list, and learn on the rows that they leave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulegen.errors import OptionError
from rulegen.interpreter.columns import Evaluation
from rulegen.learners.features import bind_feature
from rulegen.learners.problem import Array, Feature
from rulegen.model import Decision, Label, Policy, Program
from rulegen.text import did_you_mean


@dataclass(frozen=True, eq=False)
class Kept:
    """The whole of the person's file, the decision to extend, and its inputs' columns as it types them."""

    program: Program
    decision: Decision
    columns: Mapping[str, Feature]

    def take(self, rows: Array) -> "Kept":
        return replace(self, columns={name: each.take(rows) for name, each in self.columns.items()})

    def undecided(self, height: int) -> Array:
        """The rows that no kept rule decides."""
        evaluation = Evaluation(self.program, self.columns, height, self.decision.name, bind=bind_feature)
        return np.flatnonzero(evaluation.branches() == len(self.decision.rules))


def decision_to_keep(
    program: Program, target: str, labels: Sequence[Label], max_rules: int | None
) -> Decision:
    """The decision named like the target or else the file's answer, if learned rules can follow its own."""
    if target not in program.decisions and len(program.answers) > 1:
        raise OptionError(f"--keep: the file has several answers. Name the one to extend {target!r}.")
    decision = program.decision(target if target in program.decisions else None)
    if decision.policy is not Policy.FIRST:
        raise OptionError(
            f"--keep needs a decision `by first`, and {decision.name!r} is `by {decision.policy}`."
        )
    if target in program.only(decision.name).inputs:
        raise OptionError(f"--keep: the rules test {target!r}, which is the very thing to be learned.")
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
