"""Turn boxes of cells into real rows, and have the row interpreter confirm them."""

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
from rulegen.solver.domains import Scale
from rulegen.solver.encoding import QUESTION_STEPS, Logic, recomputed
from rulegen.solver.search import Box, Goal, Undecided, Within

# Where cells do not settle a question, this many rows are tried in each of this many boxes.
_TRIES, _BOXES = 8, 4
# The most outcomes of votes that are gone through to prove that none will do.
_OUTCOMES = 2_000
_STRIDES = [10.0**power for power in (*range(-2, 7), 9, 15)]
_GUESSES = 40


def find_row(logic: Logic, goals: list[Goal], confirm: Callable[[Case], bool]) -> Values | None:
    """A confirmed row that meets the goals, or None if there is provably none. Otherwise, Undecided.

    The row leaves out the inputs that do not matter.
    """
    random, possible = Random(0), False
    for box in islice(logic.boxes(goals), _BOXES):
        possible = True
        if confirm(logic.case(plain := row_in(logic, box, {}))):
            return plain
        for _ in range(_TRIES):
            if confirm(logic.case(row := row_in(logic, box, {}, random))):
                return _plainer(logic, box, row, confirm)
    if possible and logic.has_arithmetic:
        raise Undecided
    for tried, box in enumerate(logic.boxes(goals + logic.votes) if possible else ()):
        if confirm(logic.case(row := row_in(logic, box, {}))):
            return row
        if tried == _OUTCOMES:
            raise Undecided
    return None


def complete_row(logic: Logic, goals: list[Goal], confirm: Callable[[Case], bool], row: Values) -> Values:
    """A row like `row`, which `find_row` gave, with an ordinary value for each input that can have one."""
    inputs, wishes = logic.program.inputs, list[Goal]()
    with suppress(Undecided):
        for name in inputs:
            wish = Within(name, logic.scales[name].ordinary)
            if next(logic.boxes([wish, *wishes, *goals], steps=QUESTION_STEPS // len(inputs)), None):
                wishes.append(wish)
    with suppress(Undecided):
        row = find_row(logic, wishes + goals, confirm) or row
    return dict.fromkeys(inputs) | row


def row_in(logic: Logic, box: Box, start: Values, random: Random | None = None) -> Values:
    """A row in the box, as like `start` as may be. Its lets are brought into their cells where that works."""
    row: Values = {}
    for name in logic.program.inputs:
        scale, cells = logic.scales[name], box[name]
        if name in start and scale.cell(start[name]) & cells:
            row[name] = start[name]
        elif random:
            row[name] = scale.random_value(cells, random)
        elif cells != scale.every:
            row[name] = scale.value(cells, start.get(name))
    if not logic.program.lets:
        return row
    case = logic.case(row)
    for name in logic.program.lets:
        if not logic.scales[name].cell(case.values[name]) & box[name]:
            free = {
                each for each in logic.program.sources[name] if each not in start or row[each] != start[each]
            }
            if not (fitted := _fitted(logic, case, box, name, free)):
                break
            row |= fitted
    return row


def ladder(scale: Scale, around: Any) -> list[float]:
    """Numbers from each cell and at each order of magnitude from `around`, in order."""
    middle = around if around is not None and math.isfinite(around) else 0.0
    strides = (round(middle + way * stride, scale.decimals + 3) for stride in _STRIDES for way in (-1, 1))
    numbers: set[Any] = {0.0, middle, *strides, *scale.values(scale.every)}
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


def _plainer(logic: Logic, box: Box, row: Values, confirm: Callable[[Case], bool]) -> Values:
    """A row that was drawn at random, with a plain value wherever one does as well."""
    for name in row:
        plainer = row | {name: logic.scales[name].value(box[name])}
        row = plainer if plainer != row and confirm(logic.case(plainer)) else row
    return row


def _fitted(logic: Logic, case: Case, box: Box, let: str, free: Collection[str]) -> Values:
    """A value for one free input that brings a let into its cells, and keeps earlier lets in theirs."""
    lets = list(logic.program.lets)
    kept = lets[: lets.index(let) + 1]
    target = logic.scales[let].value(box[let], case.values[let])
    for name in logic.program.inputs:
        if name in free and logic.program.types[name] is Type.NUMBER:
            old = case.values[name]
            for guess in _guesses(logic, case, name, let, target):
                logic.budget.spend(30 * len(lets))
                case.values[name] = guess
                values = recomputed(case)
                if all(logic.scales[each].cell(values[each]) & box[each] for each in (name, *kept)):
                    return {name: guess}
            case.values[name] = old
            recomputed(case)
    return {}


def _guesses(logic: Logic, case: Case, name: str, let: str, target: Any) -> Iterator[float | None]:
    """Values of an input: a ladder of them, then those that close in on where the let crosses its target."""

    def is_above(number: float) -> bool:
        case.values[name] = number
        value: Any = recomputed(case)[let]
        return value is not None and value > target

    old: Any = case.values[name] or 0.0
    rungs = ladder(logic.scales[name], old)
    for same_sign in (True, False):  # most amounts cannot change sign
        half = [rung for rung in rungs if rung == 0 or (rung > 0) == (same_sign != (old < 0))]
        yield from sorted(half, key=lambda rung: (rung != round(rung), abs(rung - old)))
        for low, high in pairwise(half if target is not None else ()):
            if is_above(low) != (rises := is_above(high)):
                yield from islice(halving(*((low, high) if rises else (high, low)), is_above), _GUESSES)
    yield None
