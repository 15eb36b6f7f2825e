"""The frozen model at which everything meets. It knows nothing of training, tables or parsing."""

from rulegen.model.conditions import (
    ALWAYS,
    COMPARISONS,
    And,
    Between,
    Compare,
    Condition,
    Flag,
    IsMissing,
    IsTerm,
    Member,
    Normal,
    Not,
    Or,
    Test,
    all_of,
    any_of,
    normal_form,
    tests_in,
    values_in,
)
from rulegen.model.formulas import OPERATIONS, Arithmetic, Chance, Formula, Negate, Reference, leaves_of
from rulegen.model.program import Program
from rulegen.model.statements import (
    VOTE_BLOCK,
    Counted,
    Counts,
    Decision,
    Example,
    Input,
    Let,
    Place,
    Policy,
    Ramp,
    Rule,
    Statement,
    Term,
)
from rulegen.model.values import Label, Type, Value, number_text, type_of

__all__ = [
    "ALWAYS", "COMPARISONS", "OPERATIONS", "VOTE_BLOCK", "And", "Arithmetic", "Between", "Chance", "Compare",
    "Condition", "Counted", "Counts", "Decision", "Example", "Flag", "Formula", "Input", "IsMissing",
    "IsTerm", "Label", "Let", "Member", "Negate", "Normal", "Not", "Or", "Place", "Policy", "Program", "Ramp",
    "Reference", "Rule", "Statement", "Term", "Test", "Type", "Value", "all_of", "any_of", "leaves_of",
    "normal_form", "number_text", "tests_in", "type_of", "values_in",
]  # fmt: skip
