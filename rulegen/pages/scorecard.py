"""What each input adds to a scorecard's total: a curve for a number, and a bar for each category."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulegen.interpreter.numbering import as_number, from_number
from rulegen.interpreter.row import Case
from rulegen.language.writer import formula_text
from rulegen.model import (
    Decision,
    Expression,
    Formula,
    HasText,
    Input,
    Label,
    Literal,
    Policy,
    Program,
    Reference,
    Rule,
    Term,
    Type,
    Value,
    references,
    tests_in,
    transform,
    values_in,
)
from rulegen.model.rewriting import operands
from rulegen.pages.axis import Axis, axis_type
from rulegen.pages.decision_run import DecisionRun
from rulegen.pages.plots import Bar, Distribution, Point, bars_of, distribution_of

MAX_CURVES = 24
MAX_LEVELS = 12
_SAMPLES = 24  # between its corners a curve is straight, unless ramps cross or the amount is a formula
_HISTOGRAM_ROWS = 10_000
_OTHER = "\n"  # a value that no rule names


@dataclass(frozen=True)
class PointsCurve:
    """The points, for `label` if there are several, that one subject's own rules add."""

    subject: Formula
    label: Label | None
    blank: float | None
    terms: Sequence[Term] = ()
    axis: Axis | None = None
    line: Sequence[Point] = ()  # a share of the axis, and the points there
    bars: Sequence[Bar] = ()
    levels: Sequence[tuple[Value, float | None]] = ()
    other: float | None = None  # for any further category, if there can be one
    shared: Sequence[str] = ()  # the names of the rules that read it with other inputs, and are left out

    @property
    def amounts(self) -> list[float]:
        found = [self.blank, self.other, *(y for _, y in self.line), *(y for _, y in self.levels)]
        return [each for each in found if each is not None]


@dataclass(frozen=True)
class PointsCurves:
    """They share a scale, so that the inputs can be compared by eye. The widest comes first."""

    curves: list[PointsCurve]
    scale: Axis


def constant_amount(decision: Decision, rule: Rule) -> float | None:
    if decision.policy is Policy.POINTS:
        return rule.points
    return as_number(rule.outcome.value) if isinstance(rule.outcome, Literal) else None


def subjects_of(decision: Decision, at: int) -> tuple[Formula, ...]:
    """What a rule tests, and what its amount reads."""
    rule = decision.rules[at]
    tested = (side for test in tests_in(rule.normal) for side in operands(test))
    return tuple(
        dict.fromkeys([*tested, *(references(rule.formula) if decision.policy.gives_number else ())])
    )


def points_curves(program: Program, decision: Decision, run: DecisionRun | None) -> PointsCurves | None:
    """Rules that read several inputs, and tests for a piece of text, are in no curve."""
    groups: dict[tuple[Formula, Label | None], list[Rule]] = {}
    shared: dict[tuple[Formula, Label | None], list[str]] = {}
    for at, rule in enumerate(decision.rules if decision.policy.is_additive else ()):
        subjects = subjects_of(decision, at)
        keys = [(subject, rule.label if decision.labels[2:] else None) for subject in subjects]
        if len(keys) == 1 and not any(isinstance(test, HasText) for test in tests_in(rule.normal)):
            groups.setdefault(keys[0], []).append(rule)
        else:
            for key in keys:
                shared.setdefault(key, []).append(decision.branch_names[at])
    largest = sorted(
        groups, key=lambda key: -sum(abs(constant_amount(decision, rule) or 0) for rule in groups[key])
    )
    curves = [
        replace(_curve(program, decision, *key, groups[key], run), shared=shared.get(key, ()))
        for key in largest[:MAX_CURVES]
    ]
    curves.sort(key=lambda curve: min(curve.amounts, default=0) - max(curve.amounts, default=0))
    scale = Axis.around([0.0, *(amount for curve in curves for amount in curve.amounts)])
    return PointsCurves(curves, scale) if curves else None


def _curve(
    program: Program,
    decision: Decision,
    subject: Formula,
    label: Label | None,
    rules: list[Rule],
    run: DecisionRun | None,
) -> PointsCurve:
    alone = _on_one_input(program, decision, subject, rules)
    [declared], tests = alone.inputs.values(), alone.decision().tests

    def points(value: Value | None) -> float | None:
        parts = Case(alone, {declared.name: value}).verdicts[decision.name].contributions
        total = sum(math.nan if part is None else part for part in parts)
        return total if math.isfinite(total) else None

    named = list(dict.fromkeys(value for test in tests for value in values_in(test)))
    curve = PointsCurve(subject, label, points(None))
    if declared.type is Type.BOOLEAN:
        return replace(curve, levels=[(value, points(value)) for value in (True, False)])
    if declared.type.is_category:
        shown = [
            each
            for each in dict.fromkeys([*declared.known, *named])
            if each in named or not declared.known[MAX_LEVELS:]
        ]
        is_open = declared.type is not Type.INTEGER and (
            not declared.known or len(shown) < len(declared.known)
        )
        levels = [(value, points(value)) for value in shown]
        return replace(curve, levels=levels, other=points(_OTHER) if is_open else None)

    terms = list(alone.only().terms.values())
    data = distribution_of(subject, [run]) if run else None
    if data:
        data = Distribution(data.values[:: len(data.values) // _HISTOGRAM_ROWS + 1])
    cuts = list(map(as_number, named))
    corners = [end for term in terms for ramp in term.ramps for end in (*ramp.start, *ramp.end)]
    axis = _axis_beyond(axis_type(declared.type), [*cuts, *corners], data.bulk if data else [])
    if {axis.low, axis.high} & {*cuts}:  # a step at the very end would look like a spike
        axis = axis.around(
            [axis.low - axis.step(50) * (axis.low in cuts), axis.high + axis.step(50) * (axis.high in cuts)]
        )
    nudge = 1.0 if declared.type.is_temporal else (axis.high - axis.low) * 1e-6
    places = {
        *np.linspace(axis.low, axis.high, _SAMPLES).tolist(),
        *corners,
        *(cut + side * nudge for cut in cuts for side in (-1, 0, 1)),
    }
    line = [
        (axis.share(x), y) for x in sorted(places) if (y := points(from_number(declared.type, x))) is not None
    ]
    return replace(curve, terms=terms, axis=axis, line=line, bars=bars_of(data, axis) if data else ())


def _axis_beyond(kind: type[Axis], corners: Sequence[float], bulk: Iterable[float]) -> Axis:
    """An axis that shows what happens on both sides of the outermost corners, where there are rows."""
    if bulk:
        return kind.around([*corners, *bulk])
    inner = kind.around(corners)
    return kind.around([inner.low - inner.step(6), inner.high + inner.step(6)])


def _on_one_input(program: Program, decision: Decision, subject: Formula, rules: list[Rule]) -> Program:
    """These rules as a program whose one input is their subject."""
    name = subject.name if isinstance(subject, Reference) else formula_text(subject)
    labels = program.decisions[name].labels if name in program.decisions else ()
    declared = program.inputs.get(name) or Input(name, program.type_of(subject), labels)

    def renamed(node: Expression) -> Expression:
        return Reference(name) if node == subject else node

    moved = tuple(replace(rule, condition=transform(rule.condition, renamed)) for rule in rules)
    start = decision.default
    if decision.policy.gives_number:
        moved = tuple(replace(rule, outcome=transform(rule.formula, renamed)) for rule in moved)
        start = replace(start, outcome=Literal(0.0))
    terms = (term for term in program.terms.values() if term.name == name)
    return Program((declared, *terms, replace(decision, rules=moved, default=start)))
