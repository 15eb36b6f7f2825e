"""An index of a decision's rules, which adds each to a search only once a candidate row matches it."""

from collections import defaultdict
from contextlib import suppress
from itertools import accumulate, count, islice
from operator import xor

from rulegen.model import Decision
from rulegen.solver.domains import bits_of, union
from rulegen.solver.encoding import Encoding
from rulegen.solver.search import Box, Constraint, SearchHints, Undecided, Within, holds

# Rules in the way are taken up this many at a time, and this many times.
_BATCH, _ROUNDS = 32, 16
# Trying to spare a rule costs a proof, which is worth it only for a list that will be read.
_SHORT = 20


class RuleIndex:
    """A decision's rules, indexed by the regions that they need. A set of rules is an integer, a bit each."""

    def __init__(self, encoding: Encoding, decision: Decision) -> None:
        self.encoding = encoding
        self.holding, self.failing = encoding.holding(decision), encoding.failing(decision)
        self._escape: Box = {}  # the last point that got past its rivals: the next is seldom far from it
        self.all = (1 << len(decision.rules)) - 1
        # From one region to the next few rules change, so the index is built from those changes.
        changes: dict[str, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        for at in range(len(decision.rules)):
            for name, regions in self.hull(at).items():
                barred = ~regions
                for place in bits_of(barred ^ (barred << 1)):
                    changes[name][place] ^= 1 << at
        self._allowed = {
            name: list(
                accumulate(
                    (steps[at] for at in range(encoding.everything[name].bit_length())), xor, initial=self.all
                )
            )[1:]
            for name, steps in changes.items()
        }

    def hull(self, at: int) -> Box:
        """The regions that a rule needs of the names that it tests directly."""
        goal = self.holding[at]
        parts = [goal] if isinstance(goal, Within) else () if goal.either else goal.parts
        return {part.name: part.regions for part in parts if isinstance(part, Within)}

    def meeting(self, box: Box, among: int) -> int:
        """Those of some rules that might hold somewhere in a box."""
        for name, regions in box.items():
            if allowed := self._allowed.get(name):
                regions &= self.encoding.everything[name]
                self.encoding.budget.spend(regions.bit_count() // 4)
                among &= union(allowed[place] for place in bits_of(regions))
        return among

    def blocking(self, goals: list[Constraint], among: int) -> list[int] | None:
        """Rules from `among` that together take every row that meets the goals, or None if one escapes."""
        taken: set[int] = set()
        rounds = count()

        def lazy_constraints(point: Box) -> list[Constraint]:
            if next(rounds) == _ROUNDS:
                raise Undecided
            near = among
            for name, allowed in self._allowed.items():
                near &= allowed[point[name].bit_length() - 1]
            found = list(islice((at for at in bits_of(near) if self._stops(at, point)), _BATCH))
            taken.update(found)
            self._escape = self._escape if found else point
            return [self.failing[at] for at in found]

        with suppress(Undecided):
            escape = next(
                self.encoding.boxes(goals, SearchHints(self._escape, lazy_constraints=lazy_constraints)), None
            )
            return sorted(taken) if escape is None else None
        # So many rules are in the way that the search does better to know them all from the start.
        rules = list(bits_of(among))
        if self.encoding.possible(goals + [self.failing[at] for at in rules]):
            return None
        return [at for at in rules if self.encoding.can_meet([*goals, self.holding[at]])]

    def fewest(self, goals: list[Constraint], blocking: list[int]) -> list[int]:
        """Blocking rules of which none can be spared, the earliest preferred. A long list is left alone."""
        kept = blocking
        for spare in reversed(blocking) if len(blocking) <= _SHORT else ():
            rest = [at for at in kept if at != spare]
            if not self.encoding.possible(goals + [self.failing[at] for at in rest]):
                kept = rest
        return kept

    def _stops(self, at: int, point: Box) -> bool:
        self.encoding.budget.spend(1)
        return not holds(self.failing[at], point)
