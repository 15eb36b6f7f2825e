"""Counterfactual search: the rows that pass a test on the answer and are nearest to a given row.

It is branch and bound, with one input allowed to change, then two, and so on.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from rulegen.interpreter.inputs import Values
from rulegen.model import Compare, Program, values_in
from rulegen.solver.change_limits import ChangeLimits
from rulegen.solver.definitions import as_point
from rulegen.solver.distances import Distances
from rulegen.solver.encoding import Encoding
from rulegen.solver.lowering import ProgramVariables
from rulegen.solver.number_search import NumberSearch
from rulegen.solver.queries import Query, Solver
from rulegen.solver.rule_index import EncodedRules
from rulegen.solver.search import Box, Constraint, SearchHints, StepBudget, Undecided, Within
from rulegen.solver.splitting import Depth
from rulegen.solver.variables import VariableTable
from rulegen.solver.witnesses import BoxRows, interpreted

# The most work for the search, and then for finding a row that may not be the nearest.
_STEPS, _FALLBACK_STEPS = 4_000_000, 1_000_000
# The most work for the numbers in one box.
_BOX_STEPS = 400_000
# The most inputs that a best-first search moves together.
_MOVED_TOGETHER = 4


class CounterfactualSearch:
    """`program` holds just what its answer needs. While `complete`, no smaller change was missed."""

    def __init__(
        self, program: Program, row: Values, wanted: Compare, fixed: Collection[str], most: int
    ) -> None:
        self.program, self.row, self.wanted, self.complete = program, row, wanted, True
        table = VariableTable()
        lowered = ProgramVariables(table, program)
        for name, value in row.items():
            table.literals[name].update([] if value is None else [as_point(value)])
        answer = lowered.answer
        by_branch = answer.is_list and answer.labels
        conditions = answer.upper if by_branch else [lowered.condition(wanted)]
        subject = table.subject(conditions, *row)
        encoding = Encoding(table)
        known = {name: value for name, value in row.items() if name in fixed}
        self.query = Query(Solver(encoding, known), subject, StepBudget(_STEPS))
        self.distances = Distances(origin := Solver(encoding, row))
        self.limits = ChangeLimits(self.query, self.distances, [x for x in row if x not in fixed], most)
        self.origin = {name: origin.start[name] & -origin.start[name] for name in self.query.start}
        self.rules = EncodedRules(self.query, answer) if by_branch else None
        self._goals = [] if by_branch else [encoding.may(conditions[0])]
        self._best: dict[frozenset[str], Values] = {}

    def nearest(self) -> list[Values]:
        """The best sets of changes: the fewest inputs first, and then the shortest way."""
        # To blank an input or invent a value is seldom of use, so that is tried only if nothing else will do.
        ordinary: list[Constraint] = [
            Within(x, self.query.domains[x].ordinary | self.origin[x]) for x in self.limits.free
        ]
        for allowed in (ordinary, []):
            self.query.budget.steps = _STEPS // 3 if self.query.is_exact else _STEPS
            try:
                self._deepen(allowed)
            except Undecided:
                self.complete &= any(len(each) < self.limits.count for each in self._best)
                self.query.budget.steps = _FALLBACK_STEPS * 3 // 2
                with suppress(Undecided):
                    self._approximate(allowed)
            if self._best:
                break
        minimal = (names for names in self._best if not any(other < names for other in self._best))
        ranked = sorted(minimal, key=lambda names: (len(names), self.limits.found[names]))
        return [self._best[names] for names in ranked[: self.limits.most]]

    def _targets(self, allowed: list[Constraint], hints: SearchHints) -> Iterator[list[Constraint]]:
        """Goals for each way to the answer that a quick test does not rule out."""
        if self.rules is None:
            yield allowed + self._goals
            return
        for at, rule in enumerate(self.rules.decision.decision.branches):
            is_wanted = rule.label in values_in(self.wanted)
            if is_wanted and self.query.can_meet([self.rules.holding[at], *allowed], hints):
                yield allowed + self.rules.reaching(at)

    def _deepen(self, allowed: list[Constraint]) -> None:
        """Ways with one change more than the fewest are given too, if there are not enough others."""
        for count in range(1, len(self.limits.free) + 1):
            if len(self._best) >= self.limits.most or count > 1 + min(map(len, self._best), default=count):
                return
            if count == 2 and not self._best and not self._may_exist(allowed):
                return
            with self.query.budget.limited_to(_FALLBACK_STEPS if self._best else _STEPS):
                self._search(allowed, count)

    def _may_exist(self, allowed: list[Constraint]) -> bool:
        hints = SearchHints(self.origin)
        with suppress(Undecided), self.query.budget.limited_to(_STEPS // 6):
            boxes = (
                x
                for goals in self._targets(allowed, hints)
                for x in self.query.boxes(goals, hints, depth=Depth.ARITHMETIC)
            )
            return not all(
                NumberSearch(self.query.theory, box, self.query.solver.ranges).is_refuted() for box in boxes
            )
        return True

    def _search(self, allowed: list[Constraint], count: int) -> None:
        self.limits.count, hints = count, SearchHints(self.origin, theory=self.limits)
        self.limits.keeps_coupled = count <= _MOVED_TOGETHER
        is_fewest = not any(len(each) < count for each in self._best)
        for goals in self._targets(allowed, hints):
            for box in self.query.boxes(goals, hints, _STEPS, depth=Depth.ARITHMETIC):
                is_nearest = (
                    self._search_together(box, hints)
                    if self.limits.is_coupled and self.limits.keeps_coupled
                    else self._search_box(box)
                )
                self.complete &= is_nearest or not is_fewest

    def _search_together(self, box: Box, hints: SearchHints) -> bool:
        """Move coupled numbers together, in plain steps. If that settles nothing, the box is split."""
        rows = BoxRows(self.query, box, self.distances.origin.known, self.limits.ranges)
        is_bounded = self._is_bounded()
        with suppress(Undecided), self.query.budget.limited_to(_BOX_STEPS + 1_000 * len(box)):
            row = rows.nearest({name: self.distances.weight(name) for name in self.limits.free})
            if (row is None and is_bounded) or (row is not None and self._offer(row)):
                return True
        self.limits.keeps_coupled = False
        parts = self.query.boxes(list(map(Within._make, box.items())), hints, _STEPS, Depth.ARITHMETIC)
        are_nearest = list(map(self._search_box, parts))
        self.limits.keeps_coupled = True
        return all(are_nearest)

    def _search_box(self, box: Box) -> bool:
        """Offer a box's nearest row, one input after another. False if a nearer one may have been missed."""
        limits, origin, is_bounded = self.limits, self.distances.origin.known, self._is_bounded()
        slopes = limits.relaxation.slopes if limits.relaxation else {}
        # In a sum, the input that gains least for its move goes first, and so moves no more than it must.
        near = {name: origin[name] for name in sorted(origin, key=lambda name: slopes.get(name, 0.0))}
        rows = BoxRows(self.query, box, near, limits.ranges)
        with suppress(Undecided), self.query.budget.limited_to(_BOX_STEPS // 4 + 1_000 * len(box)):
            if sum(map(self._offer, islice(rows, 1 if slopes else None))):
                return not limits.is_coupled
            return is_bounded or rows.numbers.is_refuted()
        self.query.budget.spend(0)  # stop here if it was the whole budget that ran out
        return False

    def _is_bounded(self) -> bool:
        """Whether the last box is held within the distance of a row that has been found."""
        return not self.limits.ranges.keys() <= self.query.solver.ranges.keys()

    def _approximate(self, allowed: list[Constraint]) -> None:
        """Take any row with the answer, undo the changes that it can do without, and shorten the others."""
        hints = SearchHints(self.origin)
        for goals in self._targets(allowed, hints) if not self._best else ():
            box = next(self.query.boxes(goals, hints, depth=Depth.SUMS), None)
            if (
                box
                and (row := BoxRows(self.query, box, self.distances.origin.known).first())
                and self._is_wanted(row)
            ):
                for name in self._changes(row):
                    row = undone if self._is_wanted(undone := row | {name: self.row[name]}) else row
                self._offer(row)
                self._shrink(allowed, self._changes(row))
                return

    def _shrink(self, allowed: list[Constraint], changes: Values) -> None:
        """With plenty of changes allowed a way is found quickly, so fewer and fewer are allowed."""
        with suppress(Undecided), self.query.budget.limited_to(_FALLBACK_STEPS // 4):
            self._search(
                [*allowed, *(Within(x, self.origin[x]) for x in self.limits.free if x not in changes)],
                len(changes),
            )
        for count in reversed(range(1, len(changes))):
            with suppress(Undecided), self.query.budget.limited_to(_FALLBACK_STEPS // 4):
                self._search(allowed, count)
            if min(map(len, self._best)) > count:
                return

    def _offer(self, row: Values) -> bool:
        if not self._is_wanted(row):
            return False
        changes = self._changes(row)
        names = frozenset(changes)
        distance = sum(
            self.distances.to(x, None if new is None else as_point(new)) for x, new in changes.items()
        )
        if self.limits.bounds.unproved:  # where arithmetic allows both, 41 reads better than 40.000001
            distance += sum(self.distances.roughness(name, new) for name, new in changes.items())
        if names not in self._best or distance < self.limits.found[names]:
            self._best[names], self.limits.found[names] = changes, distance
        return True

    def _changes(self, row: Values) -> Values:
        return {name: row[name] for name, old in self.row.items() if row[name] != old}

    def _is_wanted(self, row: Values) -> bool:
        return bool(interpreted(self.program, row, self.query.budget).degree(self.wanted))
