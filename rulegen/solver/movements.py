"""Pair the variables of two copies of a program that differ in one input, and add how each moves."""

from collections.abc import Sequence

from rulegen.solver.definitions import (
    Computation,
    FirstMatch,
    Margin,
    Movement,
    Probability,
    RuleScore,
    SameText,
    Select,
    TextPattern,
)
from rulegen.solver.variables import VariableTable


def add_movements(table: VariableTable, moved: str, copy: str, has_order: bool) -> dict[str, str]:
    """The movements, by variable of the first copy. The copies were lowered alike, so they pair off.

    The input that is `moved` gets one only if it `has_order` as a number.
    """
    movements: dict[str, str] = {}
    leads = {
        name: _leads(table, name)
        for name, each in list(table.definitions.items())
        if isinstance(each, Probability)
    }
    copies = dict(zip(_dependents(table, moved), _dependents(table, copy), strict=True))
    order = (each for name in copies for each in (*leads.get(name, ()), name) if each in copies)
    for old in dict.fromkeys(order):
        definition, new, margin = table.definitions[old], copies[old], None
        causes: Sequence[str] = ()
        match definition:
            case FirstMatch() | TextPattern() | SameText():
                continue
            case Computation(_, operands):
                causes = operands
            case Select(selector, options):
                causes = selector, *options
            case Probability():
                causes = leads[old]
            case RuleScore() | Margin():
                own = table.reads[old] if isinstance(definition, Margin) else ()
                behind = table.closure(table.reads[old]).difference(own)
                causes = *own, *(name for name in copies if name in behind)
                margin = table.add(Margin(new, old)) if isinstance(definition, RuleScore) else None
        if old != moved or has_order:
            paired = tuple((each, copies.get(each, each), movements.get(each)) for each in causes)
            movements[old] = table.add(Movement(old, new, paired, margin))
    return movements


def _dependents(table: VariableTable, variable: str) -> list[str]:
    found = {variable: None}
    for name, reads in table.reads.items():
        if not found.keys().isdisjoint(reads):
            found[name] = None
    return list(found)


def _leads(table: VariableTable, name: str) -> Sequence[str]:
    """On a scale of odds, a label's lead over each other one. For a share, all scores, its own first."""
    probability = table.definitions[name]
    assert isinstance(probability, Probability)
    others = list(probability.scores)
    own = others.pop(probability.place)
    if probability.doubling is None:
        return own, *others
    are_scores = [isinstance(table.definitions[each], RuleScore) for each in (own, *others)]
    return [
        table.add(Margin(own, other)) if are_scores[0] and is_score else table.operation("-", own, other)
        for other, is_score in zip(others, are_scores[1:], strict=True)
    ]
