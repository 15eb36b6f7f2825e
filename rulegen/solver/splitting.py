"""Choose what a search branches on, where bounds leave a box's hidden variables unproved."""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import cast

from rulegen.solver.definitions import Atom, Computation, FirstMatch, Free, Margin, Movement, Select
from rulegen.solver.degrees import BoxBounds
from rulegen.solver.domains import BLANK, NumberDomain, lower_half
from rulegen.solver.encoding import Encoding
from rulegen.solver.intervals import Interval
from rulegen.solver.search import Box, Constraint, Within
from rulegen.solver.sums import GroupBounds, WeightedSum

# The inputs of arithmetic are not split if there are more than this.
_SPLIT_INPUTS = 20


class Depth(Enum):
    """How far a search splits its boxes. Each step proves more, at more cost."""

    GOALS = auto()
    SUMS = auto()  # until each sum's rules are settled, or its bounds are
    ARITHMETIC = auto()  # and then the inputs of formulas


class Propagated(BoxBounds):
    """`unproved` has the variables that a row of the box may take out of its regions, each with its image."""

    def __init__(self, encoding: Encoding, box: Box, ranges: Mapping[str, Interval]) -> None:
        super().__init__(encoding.domains, dict(box), ranges)
        self.unproved: dict[str, int] = {}
        self.groups: dict[str, list[GroupBounds]] = {}  # of each sum
        self.rounding: dict[str, float] = {}
        self.undirected: list[Movement] = []  # those that may move either way, or to a blank


def split_of(encoding: Encoding, bounds: Propagated, depth: Depth, early: bool) -> Constraint | None:
    if early:  # until signs and blanks are known, nothing can be said of the way that arithmetic moves
        behind = encoding.table.closure(name for each in bounds.undirected for name in (each.old, each.new))
        return _by_sign(encoding, bounds, filter(behind.__contains__, bounds.regions)) if behind else None
    if depth is Depth.GOALS:
        return None
    pending = [
        (name, _lowest(image) < _lowest(bounds.regions[name])) for name, image in bounds.unproved.items()
    ]
    seen: dict[str, None] = {}
    while pending:
        name, rising = pending.pop()
        is_number = name not in seen and isinstance(bounds.domains[name], NumberDomain)
        if is_number and (name in bounds.unproved or not bounds[name].is_fixed):
            seen[name] = None
            if split := _split_at(encoding, bounds, name, rising):
                return split
            pending += _operands(encoding, bounds, name, rising)
    inputs = [name for name in seen if isinstance(encoding.table.definitions[name], Free)]
    if depth is not Depth.ARITHMETIC or len(inputs) > _SPLIT_INPUTS:
        return None
    halves = (Within(x, lower_half(bounds.regions[x])) for x in inputs if bounds.regions[x].bit_count() > 1)
    return _by_sign(encoding, bounds, seen) or next(halves, None)


def _split_at(encoding: Encoding, bounds: Propagated, name: str, rising: bool) -> Constraint | None:
    if name in bounds.groups:
        return cast(WeightedSum, encoding.sum_of(name)).split(bounds, bounds.groups[name], rising)
    is_open = (
        isinstance(encoding.table.definitions[name], FirstMatch) and bounds.regions[name].bit_count() > 1
    )
    return Within(name, lower_half(bounds.regions[name])) if is_open else None


def _operands(encoding: Encoding, bounds: Propagated, name: str, rising: bool) -> list[tuple[str, bool]]:
    """What a variable is computed from, the most important last, each with the way that it should go."""
    definition, reads = encoding.table.definitions[name], encoding.table.reads[name]
    match definition:
        case FirstMatch():
            return []
        case Select(selector, options):
            return [(options[int(bounds[selector].low)], rising), (selector, rising)]
        case Margin(left, right) | Computation("-" | "/" | "sign", (left, right)):
            return [(right, not rising), (left, rising)]
        case Movement(old, new, _, margin):
            return [(old, not rising), (new, rising), *([(margin, rising)] if margin else [])]
    return [(each, rising) for each in reversed(reads)]


def _by_sign(encoding: Encoding, bounds: Propagated, names: Iterable[str]) -> Constraint | None:
    """Separate an input's blank from its values, or else the signs of a number. The likelier goes first."""
    for name in names:
        domain, regions = encoding.domains[name], bounds.regions[name]
        if not isinstance(domain, NumberDomain):
            continue
        numbers, is_input = regions & ~BLANK, isinstance(encoding.table.definitions[name], Free)
        if is_input and numbers and regions & BLANK:
            return Within(name, ~BLANK)
        if 0.0 in domain.places and (is_input or name in encoding.partition.signed):
            for op in (">", ">="):
                part = domain.passing(Atom(name, op, (0.0,)))
                if numbers & part and numbers & ~part:
                    return Within(name, part)
    return None


def _lowest(regions: int) -> int:
    numbers = regions & ~BLANK
    return numbers & -numbers
