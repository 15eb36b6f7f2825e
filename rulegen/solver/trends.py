"""Which way a hidden variable can move when an input is raised, from the ways that its operands move."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from rulegen.solver.definitions import Computation, Margin, Movement, Probability, RampAtom, RuleScore, Select
from rulegen.solver.degrees import BoxBounds, leaves, residual
from rulegen.solver.domains import BLANK, NumberDomain, bits_of, union
from rulegen.solver.encoding import Encoding
from rulegen.solver.intervals import PERIODIC, Interval, hull, meet
from rulegen.solver.search import StepBudget
from rulegen.solver.sums import Summand, collected, slope_of

FALLS, RISES = 1, 2
EITHER_WAY = FALLS | RISES
# A total that moves by less than this share of its rules' points has not moved: that is rounding.
ROUNDING = 1e-9


def _signs(change: Sequence[float], tolerance: float = 0.0) -> int:
    """From bounds on a change, its possible signs other than 0."""
    return FALLS * (not change[0] >= -tolerance) | RISES * (not change[1] <= tolerance)


def _tolerance(summands: Iterable[Summand]) -> float:
    return ROUNDING * sum(abs(each.factor) for each in summands)


def trend(encoding: Encoding, movement: Movement, bounds: BoxBounds, budget: StepBudget) -> int:
    """The ways in which it can move where it is blank neither before nor after."""
    moves = [
        0 if old == new else _signs(bounds[way]) if way else EITHER_WAY for old, new, way in movement.causes
    ]
    definition = encoding.table.definitions[movement.old]
    if isinstance(definition, Computation):
        return _operation(definition.op, movement, moves, bounds)
    if isinstance(definition, Select):
        before, after = (bounds[selector] for selector in movement.causes[0][:2])
        if before == after and (before.is_fixed or not moves[0]):
            return union(moves[1 + int(before.low) : 2 + int(before.high)])
    elif isinstance(definition, Probability):  # its causes are what it rises with, then what it falls with
        rising = len(moves) if definition.doubling else 1
        return union(moves[:rising]) | _reversed(union(moves[rising:]))
    elif isinstance(definition, Margin):  # its first causes are its two scores
        total, ways = encoding.sum_of(movement.old), moves[0] | _reversed(moves[1])
        return ways & _sum(total.summands, movement, moves, bounds, budget) if total and ways else ways
    elif isinstance(definition, RuleScore) and (total := encoding.sum_of(movement.old)):
        ways = union(
            _sum(summands, movement, moves, bounds, budget)
            for summands in ([total.summands] if definition.is_sum else ([each] for each in total.summands))
        )
        return ways & _signs(bounds[movement.margin], _tolerance(total.summands)) if movement.margin else ways
    return EITHER_WAY


def _reversed(ways: int) -> int:
    return (ways & FALLS) * RISES | (ways & RISES) // RISES


def _scaled(ways: int, signs: int) -> int:
    return (ways if signs & RISES else 0) | (_reversed(ways) if signs & FALLS else 0)


def _operation(op: str, movement: Movement, moves: list[int], bounds: BoxBounds) -> int:
    ranges = [hull((bounds[old], bounds[new])) for old, new, _ in movement.causes]
    signs = list(map(_signs, ranges))
    match op:
        case "-" | "sign":
            return moves[0] | _reversed(moves[1])
        case "*":
            return _scaled(moves[0], signs[1]) | _scaled(moves[1], signs[0])
        case "/" if signs[1] != EITHER_WAY or not moves[1]:
            return _scaled(moves[0], signs[1]) | _scaled(_reversed(moves[1]), signs[0])
        case "abs":
            return _scaled(moves[0], signs[0])
        case "coalesce":
            ways = 0
            for (old, new, _), own, values in zip(movement.causes, moves, ranges, strict=True):
                if not values.is_empty:
                    ways |= EITHER_WAY if values.blank and old != new else own
                if not values.blank:
                    break
            return ways
    return EITHER_WAY if any(moves) and (op == "/" or op in PERIODIC) else union(moves)


def _sum(
    summands: Sequence[Summand], movement: Movement, moves: list[int], bounds: BoxBounds, budget: StepBudget
) -> int:
    """Let the variables move one at a time, each while the others are anywhere between their two values."""
    between, ways = BoxBounds(bounds.domains, dict(bounds.regions), bounds), 0
    for old, new, way in movement.causes:
        between.regions[old] |= bounds.regions[new]
        if way:
            between[old] = hull((bounds[old], bounds[new]))
        else:
            between.pop(old, None)
    for (old, new, way), move in zip(movement.causes, moves, strict=True):
        testing = [each for each in summands if _tests(each, old)]
        factors = [each.factor for each in summands if each.amount == old]
        has_order = way is not None and not between[old].blank
        budget.spend(40 * len(testing) * (between.regions[old].bit_count() if has_order else 1))
        if has_order and move:
            steps = union(_steps(testing, old, between))
            ways |= _scaled(move, steps | union(_signs((factor, factor)) for factor in factors))
        elif not has_order and between.regions[old] != BLANK:
            before, after = ((bounds.regions[name], bounds[name] if way else None) for name in (old, new))
            ways |= EITHER_WAY if factors else _jump(testing, old, between, before, after)
    return ways


def _tests(summand: Summand, variable: str) -> bool:
    return any(leaf[0] == variable for leaf in leaves(summand.degree))


def _at(bounds: BoxBounds, variable: str, regions: int, interval: Interval | None) -> BoxBounds:
    ranges = bounds | {variable: interval} if interval else bounds
    return BoxBounds(bounds.domains, bounds.regions | {variable: regions}, ranges)


def _steps(summands: Sequence[Summand], variable: str, bounds: BoxBounds) -> Iterator[int]:
    """The ways that a sum moves as a variable rises within each region, and from each to the next."""
    domain: NumberDomain = bounds.number_domain(variable)
    passed = domain.regions(bounds[variable]) if summands else 0
    stops = [(1 << place, meet(domain.interval(1 << place), bounds[variable])) for place in bits_of(passed)]
    ramps = [leaf for each in summands for leaf in leaves(each.degree) if isinstance(leaf, RampAtom)]
    steepest = max((1 / (ramp.end - ramp.start) for ramp in ramps), default=0.0)
    for regions, interval in stops if ramps else ():
        if interval.low < interval.high:
            slope = slope_of(summands, variable, _at(bounds, variable, regions, interval))
            yield _signs(slope, _tolerance(summands) * steepest)
    for (lower, below), (upper, above) in pairwise(stops):
        last, first = below.high, above.low
        if math.nextafter(last, first) == first:  # ramps have no jumps, so both sides take the literal
            last = first = last if lower.bit_length() % 2 else first
        yield _jump(
            summands, variable, bounds, (lower, Interval(last, last)), (upper, Interval(first, first))
        )


def _jump(
    summands: Sequence[Summand], variable: str, bounds: BoxBounds, *ends: tuple[int, Interval | None]
) -> int:
    """The ways that a sum moves as a variable goes from the first of two places to the second."""
    rests = [
        Summand(residual(each.degree, there), sign * each.factor, each.amount)
        for sign, there in zip((-1, 1), (_at(bounds, variable, *end) for end in ends), strict=True)
        for each in summands
    ]
    if any(_tests(each, variable) for each in rests):
        return EITHER_WAY
    parts = [each.bounds(bounds, saturates=True) for each in collected(rests)]
    return _signs((sum(part.low for part in parts), sum(part.high for part in parts)), _tolerance(summands))
