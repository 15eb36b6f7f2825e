"""Counterfactual search: the rows that pass a test on the answer and are nearest to a given row.

It is branch and bound, with one input allowed to change, then two, and so on.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress

from rulegen.interpreter.inputs import Values
from rulegen.model import Compare, Program, values_in
from rulegen.solver.change_limits import ChangeLimits
from rulegen.solver.definitions import Operation
from rulegen.solver.encoding import Encoding
from rulegen.solver.lowering import LoweredProgram
from rulegen.solver.queries import Query, Solver
from rulegen.solver.rule_index import EncodedRules
from rulegen.solver.search import Constraint, SearchHints, StepBudget, Undecided, Within
from rulegen.solver.text_lowering import as_point
from rulegen.solver.variables import VariableTable
from rulegen.solver.witnesses import interpreted, row_in, rows_in

# The most work for the search, and then for making do with a row that may not be the nearest.
_STEPS, _FALLBACK_STEPS = 6_000_000, 1_000_000


class CounterfactualSearch:
    """`program` holds just what its answer needs. While `complete`, no smaller change was missed."""

    def __init__(
        self, program: Program, row: Values, wanted: Compare, fixed: Collection[str], most: int
    ) -> None:
        self.program, self.row, self.wanted, self.complete = program, row, wanted, True
        table = VariableTable()
        lowered = LoweredProgram(table, program)
        for name, value in row.items():
            table.literals[name].update([] if value is None else [as_point(value)])
        answer = lowered.answer
        by_branch = answer.is_list and answer.labels
        conditions = answer.upper if by_branch else [lowered.condition(wanted)]
        subject = table.subject(conditions, *row)
        encoding = Encoding(table)
        known = {name: value for name, value in row.items() if name in fixed}
        self.query = Query(Solver(encoding, known), subject, StepBudget(_STEPS))
        self.limits = ChangeLimits(
            self.query, Solver(encoding, row), [x for x in row if x not in fixed], most
        )
        self.home = {
            name: self.limits.home.start[name] & -self.limits.home.start[name] for name in self.query.start
        }
        self.rules = EncodedRules(self.query, answer) if by_branch else None
        self._target = None if by_branch else encoding.may(conditions[0])
        self._best: dict[frozenset[str], Values] = {}

    def nearest(self) -> list[Values]:
        """The best sets of changes: the fewest inputs first, and then the shortest way."""
        # To blank an input or invent a value is seldom of use, so that is tried only if nothing else will do.
        ordinary: list[Constraint] = [
            Within(x, self.query.domains[x].ordinary | self.home[x]) for x in self.limits.free
        ]
        for limits in (ordinary, []):
            self.query.budget.steps = _STEPS
            try:
                self._deepen(limits)
            except Undecided:
                self.complete &= any(len(each) < self.limits.count for each in self._best)
                self.query.budget.steps = _FALLBACK_STEPS
                with suppress(Undecided):
                    self._make_do(limits)
            if self._best:
                break
        minimal = (names for names in self._best if not any(other < names for other in self._best))
        ranked = sorted(minimal, key=lambda names: (len(names), self.limits.found[names]))
        return [self._best[names] for names in ranked[: self.limits.most]]

    def _targets(self, limits: list[Constraint], hints: SearchHints) -> Iterator[list[Constraint]]:
        """Goals for each way to the answer that a quick look does not rule out."""
        if self.rules is None:
            yield [*limits, *filter(None, [self._target])]
            return
        for at, rule in enumerate(self.rules.decision.decision.branches):
            if rule.label in values_in(self.wanted) and self.query.can_meet(
                [self.rules.holding[at], *limits], hints
            ):
                yield limits + self.rules.reaching(at)

    def _deepen(self, limits: list[Constraint]) -> None:
        """Ways with one change more than the fewest are given too, if there are not enough others."""
        for count in range(1, len(self.limits.free) + 1):
            if len(self._best) >= self.limits.most or count > 1 + min(map(len, self._best), default=count):
                return
            if count == 2 and not self._best and not self._may_exist(limits):
                return
            self._search(limits, count)

    def _may_exist(self, limits: list[Constraint]) -> bool:
        hints = SearchHints(self.home)
        with suppress(Undecided), self.query.budget.limited_to(_STEPS // 6):
            return any(
                next(self.query.boxes(goals, hints, thorough=True), None)
                for goals in self._targets(limits, hints)
            )
        return True

    def _search(self, limits: list[Constraint], count: int) -> None:
        self.limits.count, hints = count, SearchHints(self.home, theory=self.limits)
        is_fewest = not any(len(each) < count for each in self._best)
        for goals in self._targets(limits, hints):
            for box in self.query.boxes(goals, hints, _STEPS, thorough=True):
                ranges, unproved = self.limits.ranges, self.limits.table.closure(self.limits.bounds.unproved)
                is_met = sum(map(self._offer, rows_in(self.query, box, self.limits.home.known, ranges)))
                # With two inputs in a formula, the nearest row may move each a part of the way.
                is_coupled = count > 1 and any(
                    isinstance(self.limits.definitions[x], Operation) for x in unproved
                )
                is_missed = not is_met and ranges.keys() <= self.query.solver.ranges.keys()
                self.complete &= not (is_fewest and (is_missed or is_coupled))

    def _make_do(self, limits: list[Constraint]) -> None:
        """Take any row with the answer, undo the changes that it can do without, and shorten the others."""
        hints = SearchHints(self.home)
        for goals in self._targets(limits, hints) if not self._best else ():
            box = next(self.query.boxes(goals, hints), None)
            if box and (row := row_in(self.query, box, self.limits.home.known)) and self._is_wanted(row):
                for name in self._changes(row):
                    row = undone if self._is_wanted(undone := row | {name: self.row[name]}) else row
                self._offer(row)
                staying = [Within(x, self.home[x]) for x in self.limits.free if row[x] == self.row[x]]
                self._search([*limits, *staying], len(self._changes(row)))
                return

    def _offer(self, row: Values) -> bool:
        if not self._is_wanted(row):
            return False
        changes = self._changes(row)
        names = frozenset(changes)
        distance = sum(
            self.limits.distance(x, None if new is None else as_point(new)) for x, new in changes.items()
        )
        if names not in self._best or distance < self.limits.found[names]:
            self._best[names], self.limits.found[names] = changes, distance
        return True

    def _changes(self, row: Values) -> Values:
        return {name: row[name] for name, old in self.row.items() if row[name] != old}

    def _is_wanted(self, row: Values) -> bool:
        return bool(interpreted(self.program, row, self.query.budget).degree(self.wanted))
