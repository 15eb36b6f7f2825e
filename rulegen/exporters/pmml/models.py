"""The model element for a decision: a TreeModel, a Scorecard or a RegressionModel."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from rulegen.exporters.layout import Code
from rulegen.exporters.lowering.nodes import (
    ZERO,
    Check,
    Conditional,
    Constant,
    JoinedChecks,
    NullCheck,
    OrderCheck,
    Scalar,
    SetCheck,
    Variable,
)
from rulegen.exporters.lowering.policies import LoweredDecision
from rulegen.exporters.lowering.program import LoweredProgram
from rulegen.exporters.names import Namer
from rulegen.exporters.pmml.elements import element, is_plain
from rulegen.exporters.pmml.fields import remark
from rulegen.exporters.pmml.printer import COMPARISONS, PmmlPrinter
from rulegen.language.phrases import rule_text
from rulegen.model import SUM_BLOCK, Label, Policy, Type, Value
from rulegen.model.counts import branch_probabilities, rows_by_label

_TRUE = element("True")


@dataclass(frozen=True)
class PmmlModel:
    """It predicts `target`. `features` has the attributes of each further output that it gives itself."""

    tag: str
    target: Variable
    body: list[Code]
    attributes: dict[str, Value] = field(default_factory=dict)
    features: dict[Variable, dict[str, Value]] = field(default_factory=dict)


def model_of(program: LoweredProgram, name: str, printer: PmmlPrinter, proba: bool) -> PmmlModel:
    """The element that shows the rules best, among those that give exactly their answers."""
    lowered = program.decisions[name]
    decision, answer = lowered.decision, lowered.value
    if decision.policy.is_ordered and all(_is_literal(result) for *_, result in lowered.listed()):
        return _rule_list(program, lowered, printer, proba and bool(decision.labels))
    if decision.rules and (card := _scorecard(lowered, printer)):
        return card
    printer.define([answer])
    if not decision.labels:
        term = element("NumericPredictor", name=printer.field(answer).name, coefficient=1)
        return PmmlModel("RegressionModel", answer, [element("RegressionTable", term, intercept=0)])
    nodes = (element("Node", _predicate(SetCheck(answer, (x,)), printer), score=x) for x in decision.labels)
    return PmmlModel("TreeModel", answer, [element("Node", _TRUE, *nodes)])


def _rule_list(
    program: LoweredProgram, lowered: LoweredDecision, printer: PmmlPrinter, proba: bool
) -> PmmlModel:
    """A tree of one level: an engine takes the first node whose predicate holds."""
    decision, nodes = lowered.decision, []
    table = branch_probabilities(program.program, decision.name) if proba else None
    printer.define(test for _, _, test, _ in lowered.listed() if test)
    for at, (name, rule, test, result) in enumerate(lowered.listed()):
        assert isinstance(result, Constant)
        counts = (
            _distribution(decision.labels, rows_by_label(decision, rule) or [], table[at]) if table else ()
        )
        predicate = _TRUE if test is None else _predicate(test, printer)
        nodes.append(
            element("Node", remark("rule", rule_text(rule)), predicate, *counts, id=name, score=result.value)
        )
    features: dict[Variable, dict[str, Value]] = {lowered.rule: {"feature": "entityId"}}
    # An engine divides these by their sum, and a later test could tell the last digit.
    is_native = proba and decision.name not in program.program.chanced
    for label, chance in program.probabilities(decision.name).items() if is_native else ():
        features[chance] = {"feature": "probability", "value": label}
    root = element("Node", _TRUE, *nodes, id=Namer(decision.branch_names).fresh("rules"))
    return PmmlModel("TreeModel", lowered.value, [root], {"missingValueStrategy": "none"}, features)


def _distribution(labels: Iterable[Label], rows: Iterable[float], chances: Iterable[float]) -> Iterator[Code]:
    for label, count, chance in zip(labels, rows, chances, strict=True):
        yield element("ScoreDistribution", value=label, recordCount=count, probability=chance)


def _scorecard(lowered: LoweredDecision, printer: PmmlPrinter) -> PmmlModel | None:
    """A characteristic for each rule, where an engine's sum of those is the interpreter's to the last bit."""
    decision, parts, start = lowered.decision, lowered.contributions, lowered.start
    if decision.policy is Policy.SUM:
        total: Scalar = lowered.value
    elif decision.scored_label is not None:
        total = lowered.scores[decision.labels.index(decision.scored_label)]
    else:
        return None
    if start is None or not _is_literal(start) or any(each.nullable for each in parts):
        return None
    arms = [_crisp_arm(each) for each in parts]
    is_whole = _is_whole(start) and all(arm and _is_whole(arm[1]) for arm in arms)
    if not is_whole and len(parts) >= SUM_BLOCK:
        return None
    assert isinstance(total, Variable) and isinstance(start, Constant) and start.value is not None
    printer.define(arm[0] if arm else part for part, arm in zip(parts, arms, strict=True))
    listed = [] if is_whole else [element("Characteristic", _attribute(_TRUE, start), name="start")]
    for name, rule, part, arm in zip(decision.branch_names, decision.rules, parts, arms, strict=False):
        if arm:
            attributes = [_attribute(_predicate(arm[0], printer), arm[1]), _attribute(_TRUE, ZERO)]
        else:
            attributes = [element("Attribute", _TRUE, element("ComplexPartialScore", printer.value(part)))]
        listed.append(element("Characteristic", remark("rule", rule_text(rule)), *attributes, name=name))
    settings = {"initialScore": start.value if is_whole else 0, "useReasonCodes": False}
    return PmmlModel("Scorecard", total, [element("Characteristics", *listed)], settings)


def _crisp_arm(part: Variable) -> tuple[Check, Constant] | None:
    match part.value:
        case Conditional([(test, Constant() as points)]):
            return test, points
    return None


def _attribute(predicate: Code, points: Constant) -> Code:
    return element("Attribute", predicate, partialScore=points.value)


def _is_literal(node: Scalar) -> bool:
    return isinstance(node, Constant) and not node.nullable


def _is_whole(node: Scalar) -> bool:
    """Such numbers have the same sum in any order."""
    number = node.value if isinstance(node, Constant) else None
    return isinstance(number, float) and number.is_integer() and abs(number) < 1e9


def _predicate(node: Check, printer: PmmlPrinter) -> Code:
    """A test of a missing value is unknown, which counts as false, since no predicate is negated."""

    def simple(subject: Scalar, operator: str, value: Value | None = None) -> Code:
        return element("SimplePredicate", field=printer.field(subject).name, operator=operator, value=value)

    match node:
        case JoinedChecks(parts, needs_all):
            return _compound([_predicate(part, printer) for part in parts], needs_all)
        case NullCheck(subject, negated):
            return simple(subject, "isNotMissing" if negated else "isMissing")
        case OrderCheck(subject, op, Constant(value)) if value is not None:
            return simple(subject, COMPARISONS[op], value)
        case SetCheck(subject, (_, _, *_) as values, negated) if all(map(_fits_array, values)):
            listed = " ".join(f'"{each}"' for each in values)
            array, operator = f'<Array type="string">{listed}</Array>', "isNotIn" if negated else "isIn"
            return element(
                "SimpleSetPredicate", array, field=printer.field(subject).name, booleanOperator=operator
            )
        case SetCheck(subject, values, negated):
            return _compound(
                [simple(subject, "notEqual" if negated else "equal", x) for x in values], negated
            )
    holds = printer.fields.add(["test"], Type.BOOLEAN, printer.check(node))
    return element("SimplePredicate", field=holds.name, operator="equal", value=True)


def _compound(parts: list[Code], needs_all: bool) -> Code:
    operator = "and" if needs_all else "or"
    return element("CompoundPredicate", *parts, booleanOperator=operator) if parts[1:] else parts[0]


def _fits_array(value: Value) -> bool:
    """Engines differ on quotes, backslashes and runs of spaces within an array."""
    if not isinstance(value, str) or not is_plain(value):
        return False
    return value == " ".join(value.split()) and not {'"', "\\"} & set(value)
