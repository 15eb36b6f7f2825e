"""Constraints on sets of cells, and the search for a box of cells that meets them all."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

Box: TypeAlias = dict[str, int]
"""For each name, the cells that it may be in, one bit each."""


class Within(NamedTuple):
    """`name` is in one of `cells`. A negative number has all the high bits, so `~cells` is all the rest."""

    name: str
    cells: int


class Joint(NamedTuple):
    """All of the parts hold or, if `either`, at least one."""

    either: bool
    parts: tuple["Goal", ...]


Goal: TypeAlias = Within | Joint
TRUE, FALSE = Joint(False, ()), Joint(True, ())


class Undecided(Exception):
    """A question was given up: it took too many steps, or hangs on arithmetic that cells cannot capture."""


@dataclass
class Budget:
    """Work is counted in goals visited, not in seconds, so that every machine gives the same answers."""

    steps: int

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise Undecided


def joined(goals: Iterable[Goal], either: bool = False) -> Goal:
    """Join goals, with one part for each name that they test directly."""
    cells: Box = {}
    nested: list[Goal] = []
    for goal in goals:
        for part in goal.parts if isinstance(goal, Joint) and goal.either == either else [goal]:
            if isinstance(part, Joint):
                nested.append(part)
            else:
                so_far = cells.get(part.name, part.cells)
                cells[part.name] = so_far | part.cells if either else so_far & part.cells
    parts = (*map(Within._make, cells.items()), *nested)
    return parts[0] if len(parts) == 1 else Joint(either, parts)


def either(*goals: Goal) -> Goal:
    return Joint(True, goals)


def both(*goals: Goal) -> Goal:
    return Joint(False, goals)


def opposite(goal: Goal) -> Goal:
    """The plain complement. Unlike the language's `not`, it holds on a blank."""
    if isinstance(goal, Within):
        return Within(goal.name, ~goal.cells)
    return Joint(not goal.either, tuple(map(opposite, goal.parts)))


def holds(goal: Goal, point: Box) -> bool:
    """`point` has one cell for each name."""
    if isinstance(goal, Within):
        return point[goal.name] & goal.cells != 0
    for part in goal.parts:
        if holds(part, point) == goal.either:
            return goal.either
    return not goal.either


@dataclass(frozen=True)
class Steering:
    """How a caller guides a search."""

    home: Mapping[str, int] = field(default_factory=dict)  # the cells to try first
    hopeless: Callable[[Box], bool] | None = None  # whether a box is not worth going into
    obstacles: Callable[[Box], list[Goal]] | None = None  # further goals, each given once a point breaks it


UNSTEERED = Steering()


def search(start: Box, goals: list[Goal], budget: Budget, steering: Steering = UNSTEERED) -> Iterator[Box]:
    """Boxes in which every point meets the goals. Together they hold all such points but hopeless ones."""
    stack = [(start, goals)]
    while stack:
        box, goals = stack.pop()
        box = dict(box)
        choices = _narrow(box, goals, budget)
        if choices is None or (steering.hopeless and steering.hopeless(box)):
            continue
        point = _corner(box, steering.home)
        broken = [choice for choice in choices if not holds(choice, point)]
        if broken:
            fewest = min(broken, key=lambda choice: len(choice.parts))
            first, *rest = fewest.parts
            others = [choice for choice in choices if choice is not fewest]
            stack += [(box, [opposite(first), either(*rest), *others]), (box, [first, *others])]
        elif steering.obstacles and (further := steering.obstacles(point)):
            stack.append((box, [*further, *choices]))
        else:
            found = joined(part for choice in choices for part in _support(choice, point))
            stack.append((dict(box), [opposite(found), *choices]))
            _narrow(box, [found], budget)
            yield box


def _corner(box: Box, home: Mapping[str, int]) -> Box:
    """Each name's home cell if the box has it, or else its first: the blank, on which most rules fail."""
    point = {name: cells & -cells for name, cells in box.items()}
    return point | {name: cell for name, cell in home.items() if cell & box[name]} if home else point


def _narrow(box: Box, goals: list[Goal], budget: Budget) -> list[Joint] | None:
    """Narrow the box by all that the goals force. Return the choices left open, or None if none can do."""
    while True:
        choices: list[Joint] = []
        pending, outdated = goals[::-1], False
        budget.spend(len(pending) + len(box) // 4 + 10)
        while pending:
            goal = _reduced(pending.pop(), box)
            if isinstance(goal, Within):
                box[goal.name] &= goal.cells
                outdated = outdated or bool(choices)
            elif goal is FALSE:
                return None
            elif goal.either:
                choices.append(goal)
            else:
                pending += goal.parts
        if not outdated:
            return choices
        goals = [*choices]


def _reduced(goal: Goal, box: Box) -> Goal:
    """What is left of a goal within a box."""
    if isinstance(goal, Within):
        cells = box[goal.name]
        common = cells & goal.cells
        return FALSE if not common else TRUE if common == cells else goal
    decisive, neutral = (TRUE, FALSE) if goal.either else (FALSE, TRUE)
    is_either, parts = goal
    left: list[Goal] = []
    for part in parts:
        if type(part) is Within:  # as above, but this loop is where the time goes
            cells = box[part[0]]
            common = cells & part[1]
            if common and common != cells:
                left.append(part)
            elif bool(common) == is_either:
                return decisive
        elif (rest := _reduced(part, box)) is decisive:
            return decisive
        elif rest is not neutral:
            left.append(rest)
    if len(left) < 2:
        return left[0] if left else neutral
    return goal if left == list(parts) else Joint(is_either, tuple(left))


def _support(goal: Goal, point: Box) -> Iterator[Within]:
    """Enough of a goal that holds at a point to make it hold."""
    if isinstance(goal, Within):
        yield goal
    elif goal.either:
        yield from _support(next(part for part in goal.parts if holds(part, point)), point)
    else:
        for part in goal.parts:
            yield from _support(part, point)
