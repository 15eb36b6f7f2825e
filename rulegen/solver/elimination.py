"""Bucket elimination along a long chain of decisions, so that a query near its end need not search all of it.

Once nothing later reads a variable, the constraints on it are replaced by what they allow of the other
variables, if that is short to write. Nothing is lost: `extended` gives the variables their regions back.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from rulegen.solver.definitions import FirstMatch, Subject
from rulegen.solver.domains import union
from rulegen.solver.encoding import Encoding
from rulegen.solver.search import (
    Box,
    Constraint,
    StepBudget,
    Undecided,
    Within,
    both,
    either,
    search,
    variables_in,
)

# Fewer lists than this are searched as they are.
LONG_CHAIN = 12
# The most work for writing one list as boxes, the most boxes in a summary, and in a join on the way to one.
_STEPS, _BOXES, _JOINED = 6_000, 40, 600


class Factor(NamedTuple):
    """Constraints that stand for the definitions of the first matches in `defines`, a bit each.

    `boxes` has the same points, unless they would be too many.
    """

    variables: frozenset[str]
    goals: list[Constraint]
    defines: int
    boxes: list[Box] | None = None


class Elimination:
    def __init__(self, encoding: Encoding, start: Box) -> None:
        self.encoding, self.start = encoding, start
        self._lists: dict[str, int] = {}  # the bit of each first match
        self._behind: dict[str, int] = {}  # the first matches that a variable depends on
        self._buckets: list[Factor] = []
        # For each subject, its factors and the number of buckets that were eliminated before it.
        self._before: dict[str, tuple[list[Factor], int]] = {}
        table, depths = encoding.table, dict[str, int]()
        for name, definition in table.definitions.items():
            if isinstance(definition, FirstMatch):
                self._lists[name] = 1 << len(self._lists)
            self._behind[name] = union(
                [self._lists.get(name, 0), *map(self._behind.__getitem__, table.reads[name])]
            )
            depths[name] = 1 + max(map(depths.__getitem__, table.reads[name]), default=0)
        if len(self._lists) > LONG_CHAIN:
            subjects = [name for name, each in table.definitions.items() if isinstance(each, Subject)]
            self._eliminate(sorted([*subjects, *self._lists], key=depths.__getitem__))

    def factors(self, subject: str) -> list[Factor]:
        """All that constrains the variables of a subject."""
        if subject in self._before:
            return self._before[subject][0]
        return [self._definition(name) for name, bit in self._lists.items() if bit & self._behind[subject]]

    def extended(self, subject: str, box: Box, budget: StepBudget) -> Box:
        """A part of a box that meets a subject's factors, with regions for the eliminated variables too."""
        box = dict(box)
        for bucket in reversed(self._buckets[: self._before[subject][1]]) if self._before else ():
            if bucket.defines & self._behind[subject]:
                local = {name: box.get(name) or self.start[name] for name in sorted(bucket.variables)}
                box |= next(search(local, bucket.goals, budget))
        return box

    def _definition(self, name: str) -> Factor:
        goals = self.encoding.definition(name)
        return Factor(frozenset(variables_in(both(*goals))) | {name}, goals, self._lists[name])

    def _eliminate(self, steps: list[str]) -> None:
        table, definitions = self.encoding.table, {name: self._definition(name) for name in self._lists}
        read = {name: table.closure(table.reads[name]) | {name} for name in steps}
        last_reader = {variable: name for name in steps for variable in read[name]}
        # The theory reads its variables at every step of a search, so they stay.
        kept = table.closure(
            x for each in definitions.values() for x in each.variables if not self.encoding.needs_no_theory(x)
        )
        pool: list[Factor] = []
        for name in steps:
            if name in definitions:
                pool.append(self._with_boxes(definitions[name]))
            else:
                needed = [each for each in pool if each.defines & self._behind[name]]
                self._before[name] = needed, len(self._buckets)
            dead = {variable for variable in read[name] if last_reader[variable] == name} - kept
            if joined := [each for each in pool if not dead.isdisjoint(each.variables)]:
                bucket = Factor(
                    frozenset().union(*(each.variables for each in joined)),
                    [goal for each in joined for goal in each.goals],
                    union(each.defines for each in joined),
                )
                if (summary := self._summary(joined, bucket, dead)) is not None:
                    self._buckets.append(bucket)
                    pool = [each for each in pool if dead.isdisjoint(each.variables)]
                    if summary.variables:
                        pool.append(summary)

    def _with_boxes(self, factor: Factor) -> Factor:
        start = {name: self.start[name] for name in sorted(factor.variables)}
        with suppress(Undecided):
            return factor._replace(boxes=list(search(start, factor.goals, StepBudget(_STEPS))))
        return factor

    def _summary(self, factors: list[Factor], bucket: Factor, dead: set[str]) -> Factor | None:
        """Join the factors, and project the result on the variables that are still read."""
        live, joint = sorted(bucket.variables - dead), [Box()]
        for factor in factors:
            if factor.boxes is None or len(joint) * len(factor.boxes) > _JOINED:
                return None
            pairs = (
                (one, {x: own & one.get(x, -1) for x, own in other.items()})
                for one in joint
                for other in factor.boxes
            )
            joint = [one | common for one, common in pairs if all(common.values())]
        boxes = [
            dict(zip(live, each, strict=True))
            for each in _merged(tuple(box[x] for x in live) for box in joint)
        ]
        cases = (both(*(Within(x, own) for x, own in box.items() if own != self.start[x])) for box in boxes)
        return (
            Factor(frozenset(live), [either(*cases)], bucket.defines, boxes) if len(boxes) <= _BOXES else None
        )


def _merged(boxes: Iterable[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """The same points in fewer boxes: two that differ in one variable join, and one inside another goes."""
    found, count = list(dict.fromkeys(boxes)), 0
    while count != len(found):
        count = len(found)
        for at in range(len(found[0])):
            joined = defaultdict[tuple[int, ...], int](int)
            for box in found:
                joined[box[:at] + box[at + 1 :]] |= box[at]
            found = [(*rest[:at], regions, *rest[at:]) for rest, regions in joined.items()]
    # As one integer each, so that a box is inside another if it has no bit that the other lacks.
    width = max((regions.bit_length() for box in found for regions in box), default=0)
    packed = [sum(regions << at * width for at, regions in enumerate(box)) for box in found]
    return [
        box for box, own in zip(found, packed, strict=True) if not any(own | x == x != own for x in packed)
    ]
