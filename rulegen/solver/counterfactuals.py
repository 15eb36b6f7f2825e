"""Counterfactual search: the rows with a wanted label that are nearest to a given row."""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import islice
from random import Random
from typing import Any

from rulegen.interpreter.inputs import Values
from rulegen.model import Label, Program, Type, Value
from rulegen.solver.encoding import Encoding
from rulegen.solver.search import Box, Constraint, SearchHints, Undecided, Within, either, opposite
from rulegen.solver.witnesses import halving, ladder, row_in

_STEPS = 2_000_000
# Where arithmetic hides the way, this many distant rows with the label are drawn back towards the given one.
_STARTS = 12


class CounterfactualSearch:
    """`complete` stays true while every smaller change is proved to fail."""

    def __init__(
        self, program: Program, row: Values, wanted: Label, fixed: Collection[str], most: int
    ) -> None:
        self.encoding, self.decision = Encoding(program, row), program.decision()
        self.row, self.wanted, self.most, self.now = row, wanted, most, self.encoding.case(row)
        self.home = {
            name: domain.region(self.now.values[name]) for name, domain in self.encoding.domains.items()
        }
        self.home |= {name: 1 << verdict.branch for name, verdict in self.now.verdicts.items()}
        self.free = [name for name in row if name not in fixed]
        self.branches = [at for at, rule in enumerate(self.decision.branches) if rule.label == wanted]
        # For each set of inputs, the shortest confirmed change of them.
        self.best: dict[frozenset[str], tuple[float, Values, int]] = {}
        self.complete, self.is_plain = not self.encoding.has_arithmetic, True
        self.in_lets = {name for let in program.lets for name in self.encoding.program.sources[let]}

    def nearest(self) -> list[tuple[Values, int]]:
        """The best sets of changes, each with the branch that then decides."""
        encoding = self.encoding
        encoding.assume({name: value for name, value in self.row.items() if name not in self.free})
        goals = [either(Within(let, self.home[let]), *self._moved(let)) for let in encoding.program.lets]
        # To blank an input or invent a value is seldom of use, so that is tried only if nothing else will do.
        ordinary: list[Constraint] = [
            Within(name, encoding.domains[name].ordinary | self.home[name]) for name in self.free
        ]
        if not self._look(goals + ordinary):
            self.is_plain = False
            self._look(goals)
        return [(self._changes(row), branch) for _, row, branch in self._ranked()]

    def _look(self, limits: list[Constraint]) -> bool:
        """Each method has a budget of its own, so that one that gives up leaves the other its chance."""
        encoding = self.encoding
        try:
            encoding.budget.steps = _STEPS
            if not encoding.program.terms:
                self._deepen(limits)
        except Undecided:
            self.complete = False
        with suppress(Undecided):
            encoding.budget.steps = _STEPS
            if not self.complete and not any(
                encoding.possible(limits + self._reaching(at)) for at in self.branches
            ):
                self.complete = not self.is_plain
            elif not self.complete:
                self._explore(limits)
        return bool(self.best)

    def _deepen(self, limits: list[Constraint]) -> None:
        """Search with one change allowed, then two, and so on, until more could give nothing better."""
        allowed, was_cut = 0, True

        def prune(box: Box) -> bool:
            nonlocal was_cut
            changed = frozenset(name for name in self.free if not box[name] & self.home[name])
            if any(found < changed for found in self.best):
                return True
            if len(changed) > allowed:
                was_cut = True
                return True
            if changed not in self.best:
                return False
            nearest = {name: self.encoding.domains[name].value(box[name], self.row[name]) for name in changed}
            return self.encoding.has_arithmetic or self._distance(nearest) >= self.best[changed][0]

        hints = SearchHints(self.home, prune)
        while (
            was_cut
            and len(self._ranked()) < self.most
            and allowed <= min(map(len, self.best), default=allowed)
        ):
            allowed, was_cut = allowed + 1, False
            for at in self.branches:
                if self.encoding.can_meet([self.encoding.holding(self.decision)[at], *limits], hints):
                    goals = limits + self._reaching(at) + self.encoding.votes
                    for box in self.encoding.boxes(goals, hints, _STEPS):
                        self._offer(row_in(self.encoding, box, self.row))

    def _explore(self, limits: list[Constraint]) -> None:
        """Where regions do not tell the label: move each input alone, then draw distant rows back."""
        for name in self.free:
            for value in self._alternatives(name):
                if self._offer(self.row | {name: value}):
                    break
        if len(self.best) < self.most:
            for row in islice(filter(self._is_wanted, self._distant_rows(limits)), _STARTS):
                self._offer(row)

    def _alternatives(self, name: str) -> list[Value]:
        """Values that one input might take, the nearest first."""
        domain = self.encoding.domains[name]
        values: list[Any] = domain.values(domain.ordinary)
        if domain.type is Type.NUMBER and name in self.in_lets:
            values = [rung for rung in ladder(domain, self.row[name]) if rung == round(rung, domain.decimals)]
        return sorted(values, key=lambda value: self._distance({name: value}))

    def _distant_rows(self, limits: list[Constraint]) -> Iterator[Values]:
        """Rows that meet a branch with the label: first as fully as can be, then more at random."""
        encoding, random, boxes = self.encoding, Random(0), []
        rules = zip(self.decision.rules, encoding.holding(self.decision), strict=False)
        alone = [opposite(goal) for rule, goal in rules if rule.label != self.wanted]
        for at in self.branches:
            encoding.budget.spend(len(alone))
            fully, goals = [opposite(encoding.failing(self.decision)[at])], limits + self._reaching(at)
            for wishes in (fully + alone, fully, []):
                with suppress(Undecided):
                    if box := next(
                        encoding.boxes(wishes + goals, SearchHints(self.home), _STEPS // 100), None
                    ):
                        boxes.append(box)
                        yield row_in(encoding, box, self.row)
        for _ in range(20 * _STARTS if boxes else 0):
            kept = {name: value for name, value in self.row.items() if random.random() < 0.5}
            yield row_in(encoding, random.choice(boxes), kept, random)

    def _offer(self, row: Values) -> bool:
        """If the row gets the label, keep it, with every change undone or shortened that can be."""
        row = self.row | row
        if not self._is_wanted(row):
            return False
        if not self.complete:
            for name in sorted(self._changes(row), key=lambda name: -self._distance({name: row[name]})):
                if self._is_wanted(undone := row | {name: self.row[name]}):
                    row = undone
            for name in self._changes(row):
                row[name] = self._shortened(row, name)
        changes = self._changes(row)
        if (
            self.is_plain
            and self.encoding.has_arithmetic
            and any(map(self._turns_negative, changes, changes.values()))
        ):
            return False
        found = self._distance(changes), row, self.encoding.case(row).verdicts[self.decision.name].branch
        self.best[frozenset(changes)] = min(
            self.best.get(frozenset(changes), found), found, key=lambda each: each[0]
        )
        return True

    def _shortened(self, row: Values, name: str) -> Value | None:
        old, best, domain = self.row[name], row[name], self.encoding.domains[name]
        if domain.type is not Type.NUMBER or not isinstance(old, float) or not isinstance(best, float):
            return best
        works = cache(lambda number: self._is_wanted(row | {name: number}))
        for guess in halving(old, best, works):
            if guess != round(guess, domain.decimals):
                break
            best = guess if works(guess) else best
        return best

    def _ranked(self) -> list[tuple[float, Values, int]]:
        smallest = [names for names in self.best if not any(other < names for other in self.best)]
        smallest.sort(key=lambda names: (len(names), self.best[names][0]))
        return [self.best[names] for names in smallest[: self.most]]

    def _distance(self, changes: Mapping[str, Any]) -> float:
        """A number's move counts against its size, and a date's against a year. Any other change is 1."""
        total = 0.0
        for name, new in changes.items():
            old: Any = self.row[name]
            domain = self.encoding.domains[name]
            if old is None or new is None or domain.type not in (Type.NUMBER, Type.DATE):
                total += 1
            elif domain.type is Type.DATE:
                total += abs((new - old).days) / 365
            elif math.isfinite(new - old):
                total += abs(new - old) / (max(abs(domain.literals[0]), abs(domain.literals[-1])) or 1)
            else:
                total += 1
        return total

    def _changes(self, row: Values) -> Values:
        return {name: value for name, value in row.items() if value != self.row[name]}

    def _moved(self, let: str) -> list[Constraint]:
        return [
            Within(name, ~self.home[name]) for name in self.row if name in self.encoding.program.sources[let]
        ]

    def _turns_negative(self, name: str, new: Any) -> bool:
        """A negative amount would meet many a test of a ratio, and be of no use."""
        domain = self.encoding.domains[name]
        is_amount = (
            name in self.in_lets and domain.type is Type.NUMBER and min(domain.literals, default=0) >= 0
        )
        return is_amount and new is not None and new < 0

    def _reaching(self, at: int) -> list[Constraint]:
        return self.encoding.reaching(self.decision, at)

    def _is_wanted(self, row: Values) -> bool:
        return self.encoding.case(row).verdicts[self.decision.name].label == self.wanted
