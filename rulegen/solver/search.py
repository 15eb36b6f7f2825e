"""Constraints over finite domains, and a DPLL search for the boxes that satisfy them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeAlias

Box: TypeAlias = dict[str, int]
"""For each name, the regions that it may be in, one bit each."""


class Within(NamedTuple):
    """`name` is in one of `regions`. A negative number has all the high bits, so `~regions` is the rest."""

    name: str
    regions: int


class Junction(NamedTuple):
    """All of the parts hold or, if `either`, at least one."""

    either: bool
    parts: tuple["Constraint", ...]


Constraint: TypeAlias = Within | Junction
TRUE, FALSE = Junction(False, ()), Junction(True, ())


class Undecided(Exception):
    """A question was given up: it took too many steps, or needs arithmetic that regions cannot capture."""


@dataclass
class StepBudget:
    """Work is counted in steps, not in seconds, so that every machine gives the same answers."""

    steps: int

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise Undecided

    @contextmanager
    def limited_to(self, steps: int) -> Iterator[None]:
        reserve = max(self.steps - steps, 0)
        self.steps -= reserve
        try:
            yield
        finally:
            self.steps += reserve


def joined(goals: Iterable[Constraint], either: bool = False) -> Constraint:
    """Join constraints, with one part for each name that they test directly."""
    regions: Box = {}
    nested: list[Constraint] = []
    for goal in goals:
        for part in goal.parts if isinstance(goal, Junction) and goal.either == either else [goal]:
            if isinstance(part, Junction):
                nested.append(part)
            else:
                so_far = regions.get(part.name, part.regions)
                regions[part.name] = so_far | part.regions if either else so_far & part.regions
    parts = (*map(Within._make, regions.items()), *nested)
    return parts[0] if len(parts) == 1 else Junction(either, parts)


def either(*goals: Constraint) -> Constraint:
    return Junction(True, goals)


def both(*goals: Constraint) -> Constraint:
    return Junction(False, goals)


def opposite(goal: Constraint) -> Constraint:
    """The plain complement. Unlike the language's `not`, it holds on a blank."""
    if isinstance(goal, Within):
        return Within(goal.name, ~goal.regions)
    return Junction(not goal.either, tuple(map(opposite, goal.parts)))


def holds(goal: Constraint, point: Box) -> bool:
    """Where `point` has several regions for a name, whether each test on it may hold."""
    if isinstance(goal, Within):
        return point[goal.name] & goal.regions != 0
    for part in goal.parts:
        if holds(part, point) == goal.either:
            return goal.either
    return not goal.either


class Theory(Protocol):
    """What ties variables together beyond the goals, as in DPLL(T)."""

    def implied(self, box: Box) -> list[Constraint] | None:
        """Constraints that narrow the box further, or None if no row is in it."""

    def split(self, box: Box, early: bool) -> Constraint | None:
        """What to branch on in the box last given to `implied`. An `early` split precedes the goals'."""


@dataclass(frozen=True)
class SearchHints:
    """`preferred` has the regions to try first.

    `lazy_goals` gives further goals once they are broken. It is given a part of the box that meets the goals
    so far, and one point of that.
    """

    preferred: Mapping[str, int] = field(default_factory=dict)
    lazy_goals: Callable[[Box, Box], list[Constraint]] | None = None
    theory: Theory | None = None


NO_HINTS = SearchHints()


def search(
    start: Box, goals: list[Constraint], budget: StepBudget, hints: SearchHints = NO_HINTS
) -> Iterator[Box]:
    """Disjoint boxes in which every point meets the goals. They hold all such that the theory allows."""
    stack, theory = [(start, goals)], hints.theory
    while stack:
        box, goals = stack.pop()
        box = dict(box)
        choices = _narrow(box, goals, budget)
        implied = theory.implied(box) if theory and choices is not None else []
        if choices is None or implied is None:
            continue
        if implied:
            stack.append((box, [*implied, *choices]))
            continue
        split = theory.split(box, early=True) if theory else None
        point = _first_point(box, hints.preferred) if not split and (choices or hints.lazy_goals) else box
        if split:
            stack += [(box, [opposite(split), *choices]), (box, [split, *choices])]
        elif broken := [choice for choice in choices if not holds(choice, point)]:
            fewest = min(broken, key=lambda choice: len(choice.parts))
            first, *rest = fewest.parts
            others = [choice for choice in choices if choice is not fewest]
            stack += [(box, [opposite(first), either(*rest), *others]), (box, [first, *others])]
        elif hints.lazy_goals and (further := hints.lazy_goals(point if choices else box, point)):
            stack.append((box, [*further, *choices]))
        elif choices:
            found = joined(part for choice in choices for part in _support(choice, point))
            stack += [(box, [opposite(found), *choices]), (box, [found])]
        elif theory and (split := theory.split(box, early=False)):
            stack += [(box, [opposite(split)]), (box, [split])]
        else:
            yield box


def _first_point(box: Box, preferred: Mapping[str, int]) -> Box:
    """Each name's preferred region, if the box has it, or else its first: the blank, which few rules take."""
    point = {name: regions & -regions for name, regions in box.items()}
    return (
        point | {name: region for name, region in preferred.items() if region & box[name]}
        if preferred
        else point
    )


def _narrow(box: Box, goals: list[Constraint], budget: StepBudget) -> list[Junction] | None:
    """Unit propagation, on the box in place. Return the choices left open, or None if none can do."""
    while True:
        choices: list[Junction] = []
        pending, outdated = goals[::-1], False
        budget.spend(len(pending) + len(box) // 4 + 10)
        while pending:
            goal = reduced(pending.pop(), box)
            if isinstance(goal, Within):
                box[goal.name] &= goal.regions
                outdated = outdated or bool(choices)
            elif goal is FALSE:
                return None
            elif goal.either:
                choices.append(goal)
            else:
                pending += goal.parts
        if not outdated:
            return choices
        goals = [*reversed(choices)]  # so that a chain takes few passes, whichever way it propagates


def reduced(goal: Constraint, box: Box) -> Constraint:
    """What is left of a constraint within a box."""
    if isinstance(goal, Within):
        regions = box[goal.name]
        common = regions & goal.regions
        return FALSE if not common else TRUE if common == regions else goal
    decisive, neutral = (TRUE, FALSE) if goal.either else (FALSE, TRUE)
    is_either, parts = goal
    left: list[Constraint] = []
    for part in parts:
        if type(part) is Within:  # as above, but this loop is where the time goes
            regions = box[part[0]]
            common = regions & part[1]
            if common and common != regions:
                left.append(part)
            elif bool(common) == is_either:
                return decisive
        elif (rest := reduced(part, box)) is decisive:
            return decisive
        elif rest is not neutral:
            left.append(rest)
    if len(left) < 2:
        return left[0] if left else neutral
    return goal if left == list(parts) else Junction(is_either, tuple(left))


def _support(goal: Constraint, point: Box) -> Iterator[Within]:
    """Enough of a constraint that holds at a point to make it hold."""
    if isinstance(goal, Within):
        yield goal
    elif goal.either:
        yield from _support(next(part for part in goal.parts if holds(part, point)), point)
    else:
        for part in goal.parts:
            yield from _support(part, point)


def variables_in(goal: Constraint) -> Iterator[str]:
    if isinstance(goal, Within):
        yield goal.name
    else:
        for part in goal.parts:
            yield from variables_in(part)
