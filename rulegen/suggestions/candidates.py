"""An edit that the search proposes, before it has been run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from rulegen.language.edits import Edit
from rulegen.model import Input, Term

EditKind = Literal["new-rule", "moved-threshold", "dropped-test", "dropped-rule", "changed-outcome"]

NEAR_BEST = 0.98  # the share of the best gain that a shorter rule or a rounder threshold must keep
COLUMN_CHOICES = 10  # the tests on one column are about this many independent choices


@dataclass(frozen=True)
class ProposedEdit:
    """`gain` is the fall of the training loss, and `choices` about how many edits this was the best of."""

    kind: EditKind
    at: int  # the index of the branch that it changes, or that the new rule gets
    description: str
    edits: Sequence[Edit]
    gain: float
    choices: float
    added_tests: int = 0
    inputs: Sequence[Input] = ()  # that it declares
    terms: Sequence[Term] = ()
