"""The immutable model of a .rules file. It knows nothing of training, tables or parsing."""

from rulegen.model.conditions import (
    ALWAYS,
    all_of,
    any_of,
    compare,
    is_crisp,
    is_missing,
    is_term,
    is_true,
    member,
    normal_form,
    tests_in,
    values_in,
)
from rulegen.model.decisions import (
    SUM_BLOCK,
    Counted,
    Counts,
    Cutoff,
    Decision,
    Monotone,
    OddsScale,
    OutcomeCounts,
    Points,
    Rule,
)
from rulegen.model.expressions import (
    And,
    Arithmetic,
    Between,
    Call,
    Chance,
    Compare,
    Condition,
    Expression,
    Flag,
    Formula,
    HasText,
    IsMissing,
    IsTerm,
    Literal,
    Member,
    Negate,
    Normal,
    Not,
    Or,
    Reference,
    Test,
    TextMatch,
    children,
    names_in,
    references,
    transform,
    walk,
)
from rulegen.model.functions import COMPARISONS, OPERATIONS, Function
from rulegen.model.policies import Aggregation, Policy, ProbabilitySource
from rulegen.model.program import Program, Statement
from rulegen.model.statements import Example, Input, Let, Place, Ramp, Term
from rulegen.model.values import Label, Type, Value, number_text, type_of

__all__ = [
    "ALWAYS", "COMPARISONS", "OPERATIONS", "SUM_BLOCK", "Aggregation", "And", "Arithmetic", "Between", "Call",
    "Chance", "Compare", "Condition", "Counted", "Counts", "Cutoff", "Decision", "Example", "Expression",
    "Flag", "Formula", "Function", "HasText", "Input", "IsMissing", "IsTerm", "Label", "Let", "Literal",
    "Member", "Monotone", "Negate", "Normal", "Not", "OddsScale", "Or", "OutcomeCounts", "Place", "Points",
    "Policy", "ProbabilitySource", "Program", "Ramp", "Reference", "Rule", "Statement", "Term", "Test",
    "TextMatch", "Type", "Value", "all_of", "any_of", "children", "compare", "is_crisp", "is_missing",
    "is_term", "is_true", "member", "names_in", "normal_form", "number_text", "references", "tests_in",
    "transform", "type_of", "values_in", "walk",
]  # fmt: skip
