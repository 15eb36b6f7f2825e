"""The smallest changes to a row that lead to another label: the fewest inputs, then the shortest way."""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from random import Random
from typing import Any

from rulegen.analysis.solver.logic import Logic
from rulegen.analysis.solver.rows import halving, ladder, row_in
from rulegen.analysis.solver.search import Box, Budget, Goal, Steering, Undecided, Within, either, opposite
from rulegen.analysis.wording import Result, branch_text, listed, settings_text
from rulegen.errors import OptionError, did_you_mean
from rulegen.interpreter.cells import READERS
from rulegen.interpreter.inputs import Values, bind_row
from rulegen.language.words import name_text, value_text
from rulegen.model import Decision, Label, Policy, Program, Type, Value

_STEPS = 4_000_000
# Where arithmetic hides the way, this many distant rows with the label are drawn back towards the given one.
_STARTS = 12


@dataclass(frozen=True)
class Change:
    name: str
    old: Value | None
    new: Value | None


@dataclass(frozen=True)
class Way(Result):
    """Changes that the interpreter has confirmed, and the rule that then decides."""

    changes: tuple[Change, ...]
    rule: str

    def __str__(self) -> str:
        moves = (f"{name_text(c.name)} from {value_text(c.old)} to {value_text(c.new)}" for c in self.changes)
        return f"change {listed(moves, len(self.changes))} (then {branch_text(self.rule)} decides)"


@dataclass(frozen=True)
class WhyNot(Result):
    """If `complete`, no smaller way was missed, and no way at all means that there is none."""

    decision: str
    label: Label
    rule: str
    wanted: Label
    fixed: tuple[str, ...]
    ways: tuple[Way, ...]
    complete: bool

    def __str__(self) -> str:
        now = f"{settings_text({self.decision: self.label})}, by {branch_text(self.rule)}"
        if self.label == self.wanted:
            return f"{now}. Nothing needs to change."
        wanted = value_text(self.wanted)
        kept = f" with {listed(map(name_text, self.fixed))} fixed" if self.fixed else ""
        if not self.ways and self.complete:
            return f"{now}\n\nNo change of the inputs leads to {wanted}{kept}."
        if not self.ways:
            return f"{now}\n\nUnknown: no way to {wanted} was found{kept}, but one may exist."
        ways = [f"  {number}. {way}" for number, way in enumerate(self.ways, 1)]
        doubt = [] if self.complete else ["", "Each way is confirmed, but a smaller one may exist."]
        return "\n".join([now, "", f"To get {wanted}{kept}:", *ways, *doubt])


def why_not(
    program: Program,
    row: Mapping[str, Any],
    label: object,
    fixed: Collection[str] = (),
    decision: str | None = None,
    *,
    most: int = 3,
) -> WhyNot:
    """Up to `most` ways to `label`, typed or as text, that leave the `fixed` inputs as they are."""
    fixed = (fixed,) if isinstance(fixed, str) else tuple(dict.fromkeys(fixed))
    for name in fixed:
        if name not in program.inputs:
            raise OptionError(f"There is no input {name!r} to fix.{did_you_mean(name, program.inputs)}")
    if most < 1:
        raise OptionError(f"most is at least 1, not {most}.")
    program = program.only(decision)
    answer = program.decision()
    finder = _Finder(program, bind_row(program, row), _label_of(program, answer, label), fixed, most)
    now = finder.now.verdicts[answer.name]
    ways = () if now.label == finder.wanted else finder.ways()
    rule = answer.branch_names[now.branch]
    return WhyNot(answer.name, now.label, rule, finder.wanted, fixed, ways, finder.complete)


def _label_of(program: Program, decision: Decision, label: object) -> Label:
    with suppress(ValueError, OverflowError):
        value = READERS[program.types[decision.name]](label)
        for each in decision.labels:
            if each == value:
                return each
    hint = did_you_mean(str(label), map(str, decision.labels))
    hint = hint or f" Its labels are {listed(map(value_text, decision.labels))}."
    raise OptionError(f"{label!r} is not a label of {decision.name!r}.{hint}")


class _Finder:
    def __init__(
        self, program: Program, row: Values, wanted: Label, fixed: Collection[str], most: int
    ) -> None:
        self.logic, self.decision = Logic(program, row, Budget(_STEPS)), program.decision()
        self.row, self.wanted, self.most, self.now = row, wanted, most, self.logic.case(row)
        self.home = {name: scale.cell(self.now.values[name]) for name, scale in self.logic.scales.items()}
        self.home |= {name: 1 << verdict.branch for name, verdict in self.now.verdicts.items()}
        self.free = [name for name in row if name not in fixed]
        self.branches = [at for at, rule in enumerate(self.decision.branches) if rule.label == wanted]
        # For each set of inputs, the shortest confirmed change of them.
        self.best: dict[frozenset[str], tuple[float, Values, int]] = {}
        self.complete = True

    def ways(self) -> tuple[Way, ...]:
        try:
            self._look()
        except Undecided:
            self.complete = False
        return tuple(
            Way(
                tuple(Change(name, old, row[name]) for name, old in self.row.items() if row[name] != old),
                self.decision.branch_names[branch],
            )
            for _, row, branch in self._ranked()
        )

    def _look(self) -> None:
        logic = self.logic
        logic.assume({name: value for name, value in self.row.items() if name not in self.free})
        goals = [
            either(Within(let, self.home[let]), *self._moved(logic.sources[let]))
            for let in logic.program.lets
        ]
        # To blank an input or to invent a value is seldom of use, so those are tried only if nothing else does.
        ordinary = [Within(name, logic.scales[name].ordinary | self.home[name]) for name in self.free]
        for limits in (goals + ordinary, goals):
            if not logic.is_exact and any(
                logic.possible(limits + self._reaching(at)) for at in self.branches
            ):
                self._explore(limits)
                self.complete = not logic.has_arithmetic
            if self.complete or not logic.program.terms:
                self._deepen(limits)
            if self.best:
                return

    def _deepen(self, limits: list[Goal]) -> None:
        """Search with one change allowed, then two, and so on, until more could give nothing better."""
        allowed, was_cut = 0, True

        def hopeless(box: Box) -> bool:
            nonlocal was_cut
            changed = frozenset(name for name in self.free if not box[name] & self.home[name])
            if any(found < changed for found in self.best):
                return True
            if len(changed) > allowed:
                was_cut = True
                return True
            if changed not in self.best:
                return False
            nearest = {name: self.logic.scales[name].value(box[name], self.row[name]) for name in changed}
            return self.logic.has_arithmetic or self._distance(nearest) >= self.best[changed][0]

        while (
            was_cut
            and len(self._ranked()) < self.most
            and allowed <= min(map(len, self.best), default=allowed)
        ):
            allowed, was_cut = allowed + 1, False
            for at in self.branches:
                if self.logic.can_meet(
                    [self.logic.holding(self.decision)[at], *limits], Steering(self.home, hopeless)
                ):
                    goals = limits + self._reaching(at) + self.logic.votes
                    for box in self.logic.boxes(goals, Steering(self.home, hopeless), _STEPS):
                        self._offer(row_in(self.logic, box, self.row))

    def _explore(self, limits: list[Goal]) -> None:
        """Where cells do not tell the label: move each input alone, then draw distant rows back."""
        for name in self.free:
            for value in self._alternatives(name):
                if self._offer(self.row | {name: value}):
                    break
        if len(self.best) < self.most:
            for row in islice(filter(self._is_wanted, self._distant_rows(limits)), _STARTS):
                self._offer(row)

    def _alternatives(self, name: str) -> list[Value]:
        """Values that one input might take, the nearest first."""
        logic, scale = self.logic, self.logic.scales[name]
        in_let = any(name in logic.sources[let] for let in logic.program.lets)
        values: list[Any] = scale.values(scale.ordinary)
        if scale.type is Type.NUMBER and in_let:
            values = [rung for rung in ladder(scale, self.row[name]) if rung == round(rung, scale.decimals)]
        return sorted(values, key=lambda value: self._distance({name: value}))

    def _distant_rows(self, limits: list[Goal]) -> Iterator[Values]:
        """Rows that meet a branch with the label: first as fully and plainly as can be, then more at random."""
        logic, random, boxes = self.logic, Random(0), []
        failing, holding = logic.failing(self.decision), logic.holding(self.decision)
        for at in self.branches:
            fully = [opposite(failing[at])] if self.decision.policy is not Policy.FIRST else []
            alone = [
                opposite(holding[other])
                for other in range(len(self.decision.rules))
                if other not in self.branches
            ]
            for wishes in (fully + alone, fully, []):
                with suppress(Undecided):
                    if box := next(
                        logic.boxes(wishes + limits + self._reaching(at), Steering(self.home), steps=20_000),
                        None,
                    ):
                        boxes.append(box)
                        yield row_in(logic, box, self.row)
        for _ in range(20 * _STARTS if boxes else 0):
            kept = {name: value for name, value in self.row.items() if random.random() < 0.5}
            yield row_in(logic, random.choice(boxes), kept, random)

    def _offer(self, row: Values) -> bool:
        """If the row gets the label, keep it, with every change undone or shortened that can be."""
        row = self.row | row
        if not self._is_wanted(row):
            return False
        if self.logic.has_arithmetic:
            for name in sorted(self._changes(row), key=lambda name: -self._distance({name: row[name]})):
                if self._is_wanted(undone := row | {name: self.row[name]}):
                    row = undone
            for name in self._changes(row):
                row[name] = self._shortened(row, name)
        changes = self._changes(row)
        found = self._distance(changes), row, self.logic.case(row).verdicts[self.decision.name].branch
        self.best[frozenset(changes)] = min(
            self.best.get(frozenset(changes), found), found, key=lambda each: each[0]
        )
        return True

    def _shortened(self, row: Values, name: str) -> Value | None:
        old, best, scale = self.row[name], row[name], self.logic.scales[name]
        if scale.type is not Type.NUMBER or not isinstance(old, float) or not isinstance(best, float):
            return best
        works = cache(lambda number: self._is_wanted(row | {name: number}))
        for guess in halving(old, best, works):
            if guess != round(guess, scale.decimals):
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
            scale = self.logic.scales[name]
            if old is None or new is None or scale.type not in (Type.NUMBER, Type.DATE):
                total += 1
            elif scale.type is Type.DATE:
                total += abs((new - old).days) / 365
            elif math.isfinite(new - old):
                total += abs(new - old) / (max(abs(scale.literals[0]), abs(scale.literals[-1])) or 1)
            else:
                total += 1
        return total

    def _changes(self, row: Values) -> Values:
        return {name: value for name, value in row.items() if value != self.row[name]}

    def _moved(self, names: Collection[str]) -> list[Goal]:
        return [Within(name, ~self.home[name]) for name in self.row if name in names]

    def _reaching(self, at: int) -> list[Goal]:
        return self.logic.reaching(self.decision, at)

    def _is_wanted(self, row: Values) -> bool:
        return self.logic.case(row).verdicts[self.decision.name].label == self.wanted
