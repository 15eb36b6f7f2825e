"""Turn the solver's boxes into witnesses: real rows that the row interpreter confirms."""

import math
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import islice, pairwise
from random import Random
from typing import Any

from rulegen.interpreter.inputs import Values
from rulegen.interpreter.row import Case
from rulegen.model import Type
from rulegen.model.rounding import shortest_between
from rulegen.solver.domains import Domain
from rulegen.solver.encoding import QUESTION_STEPS, Encoding, recomputed
from rulegen.solver.search import Box, Constraint, Undecided, Within

# Where regions do not settle a question, this many rows are tried in each of this many boxes.
_TRIES, _BOXES = 8, 4
# The most outcomes of votes that are gone through to prove that none will do.
_OUTCOMES = 2_000
_STRIDES = [10.0**power for power in (*range(-2, 7), 9, 15)]
_GUESSES = 40


def find_witness(
    encoding: Encoding, goals: list[Constraint], confirm: Callable[[Case], bool]
) -> Values | None:
    """A confirmed row that meets the constraints, or None if there is provably none. Otherwise, Undecided.

    The row leaves out the inputs that do not matter.
    """
    random, possible = Random(0), False
    for box in islice(encoding.boxes(goals), _BOXES):
        possible = True
        if confirm(encoding.case(plain := row_in(encoding, box, {}))):
            return plain
        for _ in range(_TRIES):
            if confirm(encoding.case(row := row_in(encoding, box, {}, random))):
                return _plainer(encoding, box, row, confirm)
    if possible and encoding.has_arithmetic:
        raise Undecided
    for tried, box in enumerate(encoding.boxes(goals + encoding.votes) if possible else ()):
        if confirm(encoding.case(row := row_in(encoding, box, {}))):
            return row
        if tried == _OUTCOMES:
            raise Undecided
    return None


def complete_witness(
    encoding: Encoding, goals: list[Constraint], confirm: Callable[[Case], bool], row: Values
) -> Values:
    """A witness like `row`, with an ordinary value for each input that can have one."""
    inputs, wishes = encoding.program.inputs, list[Constraint]()
    with suppress(Undecided):
        for name in inputs:
            wish = Within(name, encoding.domains[name].ordinary)
            if next(encoding.boxes([wish, *wishes, *goals], steps=QUESTION_STEPS // len(inputs)), None):
                wishes.append(wish)
    with suppress(Undecided):
        row = find_witness(encoding, wishes + goals, confirm) or row
    return dict.fromkeys(inputs) | row


def row_in(encoding: Encoding, box: Box, start: Values, random: Random | None = None) -> Values:
    """A row in the box, as like `start` as may be. Its lets are brought into their regions if possible."""
    row: Values = {}
    for name in encoding.program.inputs:
        domain, regions = encoding.domains[name], box[name]
        if name in start and domain.region(start[name]) & regions:
            row[name] = start[name]
        elif random:
            row[name] = domain.random_value(regions, random)
        elif regions != domain.every:
            row[name] = domain.value(regions, start.get(name))
    if not encoding.program.lets:
        return row
    case = encoding.case(row)
    for name in encoding.program.lets:
        if not encoding.domains[name].region(case.values[name]) & box[name]:
            free = {
                each
                for each in encoding.program.sources[name]
                if each not in start or row[each] != start[each]
            }
            if not (fitted := _fitted(encoding, case, box, name, free)):
                break
            row |= fitted
    return row


def ladder(domain: Domain, around: Any) -> list[float]:
    """Numbers from each region and at each order of magnitude from `around`, in order."""
    middle = around if around is not None and math.isfinite(around) else 0.0
    strides = (round(middle + way * stride, domain.decimals + 3) for stride in _STRIDES for way in (-1, 1))
    numbers: set[Any] = {0.0, middle, *strides, *domain.values(domain.every)}
    return sorted(filter(math.isfinite, numbers))


def halving(near: float, far: float, is_far: Callable[[float], bool]) -> Iterator[float]:
    """Ever closer guesses at where `is_far` starts to hold, each as short as it can be."""
    while True:
        low, high = sorted((near, far))
        if math.nextafter(low, high) >= high:
            return
        guess = shortest_between(math.nextafter(low, high), high)
        yield guess
        near, far = (near, guess) if is_far(guess) else (guess, far)


def _plainer(encoding: Encoding, box: Box, row: Values, confirm: Callable[[Case], bool]) -> Values:
    """A row that was drawn at random, with a plain value wherever one does as well."""
    for name in row:
        plainer = row | {name: encoding.domains[name].value(box[name])}
        row = plainer if plainer != row and confirm(encoding.case(plainer)) else row
    return row


def _fitted(encoding: Encoding, case: Case, box: Box, let: str, free: Collection[str]) -> Values:
    """A value for one free input that brings a let into its regions, and keeps earlier lets in theirs."""
    lets = list(encoding.program.lets)
    kept = lets[: lets.index(let) + 1]
    target = encoding.domains[let].value(box[let], case.values[let])
    for name in encoding.program.inputs:
        if name in free and encoding.program.types[name] is Type.NUMBER:
            old = case.values[name]
            for guess in _guesses(encoding, case, name, let, target):
                encoding.budget.spend(30 * len(lets))
                case.values[name] = guess
                values = recomputed(case)
                if all(encoding.domains[each].region(values[each]) & box[each] for each in (name, *kept)):
                    return {name: guess}
            case.values[name] = old
            recomputed(case)
    return {}


def _guesses(encoding: Encoding, case: Case, name: str, let: str, target: Any) -> Iterator[float | None]:
    """Values of an input: a ladder of them, then those that close in on where the let crosses its target."""

    def is_above(number: float) -> bool:
        case.values[name] = number
        value: Any = recomputed(case)[let]
        return value is not None and value > target

    old: Any = case.values[name] or 0.0
    rungs = ladder(encoding.domains[name], old)
    for same_sign in (True, False):  # most amounts cannot change sign
        half = [rung for rung in rungs if rung == 0 or (rung > 0) == (same_sign != (old < 0))]
        yield from sorted(half, key=lambda rung: (rung != round(rung), abs(rung - old)))
        for low, high in pairwise(half if target is not None else ()):
            if is_above(low) != (rises := is_above(high)):
                yield from islice(halving(*((low, high) if rises else (high, low)), is_above), _GUESSES)
    yield None
