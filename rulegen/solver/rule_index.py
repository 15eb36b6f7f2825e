"""An index of a decision's rules, which adds each to a search only once a candidate row may match it."""

from collections import defaultdict
from contextlib import suppress
from itertools import accumulate, islice
from operator import xor

from rulegen.solver.decision_variables import DecisionVariables
from rulegen.solver.domains import bits_of, union
from rulegen.solver.queries import Query
from rulegen.solver.search import Box, Constraint, SearchHints, Undecided, Within, holds, opposite

# Blocking rules are added to a search this many at a time, and at most this many times.
_BATCH, _ROUNDS = 32, 16
# To leave a rule out of a report takes a proof, which is worth its cost only in a short list.
_SHORT = 20


class EncodedRules:
    """For each branch of a decision, where it may be `holding`, is `full`, and may be `failing`."""

    def __init__(self, query: Query, decision: DecisionVariables) -> None:
        self.query, self.decision = query, decision
        self.holding = list(map(query.encoding.may, decision.upper))
        self.full = (
            self.holding if decision.is_crisp else [query.encoding.may(x, must=True) for x in decision.lower]
        )
        self.failing = list(map(opposite, self.full))

    def reaching(self, at: int) -> list[Constraint]:
        """What a row must meet for a branch to decide it."""
        order = self.decision.ranking
        above = order[: order.index(at)] if self.decision.is_ranked or at == order[-1] else []
        return [self.holding[at], *(self.failing[other] for other in above)]


class RuleIndex(EncodedRules):
    """Rules by the regions that they need. A set of rules is an integer, a bit each."""

    def __init__(self, query: Query, decision: DecisionVariables) -> None:
        super().__init__(query, decision)
        self._unblocked: Box = {}  # the last point that no rule took, since the next is seldom far from it
        self.all = (1 << len(self.holding) - 1) - 1
        # From one region to the next few rules change, so the index is built from those changes.
        changes: dict[str, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        for at in range(len(self.holding) - 1):
            for name, regions in self.hull(at).items():
                barred = ~regions
                for place in bits_of(barred ^ (barred << 1)):
                    changes[name][place] ^= 1 << at
        self._allowed: dict[str, list[int]] = {}  # for each region of a variable, the rules that admit it
        for name, steps in changes.items():
            flips = (steps.get(at, 0) for at in range(query.start[name].bit_length()))
            self._allowed[name] = list(accumulate(flips, xor, initial=self.all))[1:]

    def hull(self, at: int) -> Box:
        """The regions that a rule needs of the variables that it tests directly."""
        goal = self.holding[at]
        parts = [goal] if isinstance(goal, Within) else () if goal.either else goal.parts
        return {part.name: part.regions for part in parts if isinstance(part, Within)}

    def meeting(self, box: Box, among: int) -> int:
        """Those of some rules that might hold somewhere in a box."""
        for name, regions in box.items():
            if allowed := self._allowed.get(name):
                regions &= self.query.start[name]
                self.query.budget.spend(regions.bit_count() // 4)
                among &= union(allowed[place] for place in bits_of(regions))
        return among

    def blocking(self, goals: list[Constraint], among: int) -> list[int] | None:
        """Rules from `among` that together take every row that meets the goals, or None if one may pass."""
        taken, rounds = 0, 0

        def blocking_goals(box: Box, point: Box) -> list[Constraint]:
            nonlocal taken, rounds
            # Only the theory knows which regions a hidden variable has at a point, so all of them count.
            hidden = {name: box[name] for name in self.query.hidden}
            near, reach = self.meeting(hidden, among), point | hidden if hidden else point
            for name, allowed in self._allowed.items():
                near &= -1 if name in hidden else allowed[point[name].bit_length() - 1]
            found = list(islice((at for at in bits_of(near) if self._takes(at, reach)), _BATCH))
            taken, rounds = taken | union(1 << at for at in found), rounds + bool(found)
            if rounds > _ROUNDS:
                raise Undecided
            self._unblocked = self._unblocked if found else point
            return [self.failing[at] for at in found]

        with suppress(Undecided):
            box = next(self.query.boxes(goals, SearchHints(self._unblocked, blocking_goals)), None)
            return list(bits_of(taken)) if box is None else None
        # So many rules block that the search does better to know them all from the start.
        rules = list(bits_of(among))
        if self.query.possible(goals + [self.failing[at] for at in rules]):
            return None
        return [at for at in rules if self.query.can_meet([*goals, self.holding[at]])]

    def fewest(self, goals: list[Constraint], blocking: list[int]) -> list[int]:
        """Blocking rules of which none can be spared, the earliest preferred. A long list is left alone."""
        kept = blocking
        for spare in reversed(blocking) if len(blocking) <= _SHORT else ():
            rest = [at for at in kept if at != spare]
            if not self.query.possible(goals + [self.failing[at] for at in rest]):
                kept = rest
        return kept

    def _takes(self, at: int, point: Box) -> bool:
        self.query.budget.spend(1)
        return holds(self.full[at], point)
