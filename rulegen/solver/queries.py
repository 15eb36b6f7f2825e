"""The solver's entry point: fix the known inputs of a row, then search for boxes that meet some goals."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import cast

from rulegen.interpreter.inputs import Values
from rulegen.solver.definitions import FirstMatch, Subject, as_point
from rulegen.solver.domains import BLANK
from rulegen.solver.elimination import Elimination
from rulegen.solver.encoding import Encoding
from rulegen.solver.intervals import single
from rulegen.solver.propagation import IntervalTheory
from rulegen.solver.search import (
    FALSE,
    NO_HINTS,
    TRUE,
    Box,
    Constraint,
    SearchHints,
    StepBudget,
    reduced,
    search,
)
from rulegen.solver.splitting import Depth, Propagated

# The most that one search may take, and all the searches of one command. Two million take about a second.
SEARCH_STEPS = 500_000
COMMAND_STEPS = 10_000_000


class Solver:
    """`known` has the values of some inputs. `start` is the box that those and the definitions leave."""

    def __init__(self, encoding: Encoding, known: Values | None = None) -> None:
        self.encoding, domains = encoding, encoding.domains
        self.known = {
            name: None if value is None else as_point(value) for name, value in (known or {}).items()
        }
        self.ranges = {
            name: single(value) for name, value in self.known.items() if not isinstance(value, str)
        }
        start = {name: domains[name].every for name in encoding.table.definitions if name in domains}
        start |= {name: domains[name].region(value) for name, value in self.known.items()}
        theory = IntervalTheory(encoding, start, self.ranges, StepBudget(sys.maxsize))
        start |= {name: start[name] & ~BLANK for name in theory.texts.patterns}
        start |= theory.texts.settled(self.known)
        self.bounds, nodes = Propagated(encoding, start, self.ranges), set(theory.nodes)
        self.start = self.bounds.regions
        for name in start:
            if name in nodes:
                theory.evaluate(name, self.bounds)
            elif isinstance(encoding.table.definitions[name], FirstMatch):
                self.start[name] = self._first_matches(name)

    @cached_property
    def elimination(self) -> Elimination:
        return Elimination(self.encoding, self.start)

    @cached_property
    def order(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.start)}

    def _first_matches(self, name: str) -> int:
        """The places of the conditions that may be the first to hold within `start`."""
        regions = 0
        for place, holding in enumerate(self.encoding.matches(name)):
            rest = reduced(holding, self.start)
            regions |= 0 if rest is FALSE else self.encoding.domains[name].region(place)
            if rest is TRUE:
                break
        return regions


class Query:
    """Searches for goals on the variables of one `Subject`. If it `is_exact`, each box holds real rows."""

    def __init__(self, solver: Solver, subject: str, budget: StepBudget) -> None:
        self.solver, self.subject, self.budget = solver, subject, budget
        self.encoding, self.domains, table = solver.encoding, solver.encoding.domains, solver.encoding.table
        factors = solver.elimination.factors(subject)
        self.definitions = [goal for each in factors for goal in each.goals]
        named = {*table.reads[subject], *(name for each in factors for name in each.variables)}
        self.start = {
            name: solver.start[name] for name in sorted(table.closure(named), key=solver.order.__getitem__)
        }
        named |= {found[0] for name in named if (found := self.encoding.partition.tabulated(name))}
        # The variables that the goals may name, and that only the theory can tie to the inputs.
        self.hidden = [
            name for name in self.start if name in named and not self.encoding.needs_no_theory(name)
        ]
        self.is_exact = not self.hidden
        self.has_ramps = any(map(table.ramp_widths.get, self.start))
        self.links = cast(Subject, table.definitions[subject]).links
        self.theory = IntervalTheory(self.encoding, self.start, solver.ranges, budget, self.links)

    def boxes(
        self,
        goals: list[Constraint],
        hints: SearchHints = NO_HINTS,
        steps: int | None = None,
        depth: Depth | None = None,
    ) -> Iterator[Box]:
        """Boxes that meet the goals and the definitions, found within so many steps."""
        # Splitting decides crisp sums exactly. With ramps it costs much and seldom proves more.
        depth = depth or (Depth.GOALS if self.has_ramps else Depth.SUMS)
        # Goals that clash by themselves are found out sooner without the definitions.
        if self.definitions and next(self._search(goals, NO_HINTS, steps, depth), None) is None:
            return
        yield from self._search(goals + self.definitions, hints, steps, depth)

    def possible(self, goals: list[Constraint], depth: Depth | None = None) -> bool:
        """False is a proof."""
        return next(self.boxes(goals, depth=depth), None) is not None

    def can_meet(self, goals: list[Constraint], hints: SearchHints = NO_HINTS) -> bool:
        """A quick test that leaves out the definitions. False is a proof."""
        return next(self._search(goals, hints, None, Depth.GOALS), None) is not None

    def _search(
        self, goals: list[Constraint], hints: SearchHints, steps: int | None, depth: Depth
    ) -> Iterator[Box]:
        theory = cast(IntervalTheory | None, hints.theory) or (None if self.is_exact else self.theory)
        boxes = search(self.start, goals, self.budget, replace(hints, theory=theory) if theory else hints)
        left = steps or SEARCH_STEPS
        while True:
            (theory or self.theory).depth, before = depth, self.budget.steps
            with self.budget.limited_to(left):
                box = next(boxes, None)
            if box is None:
                return
            left -= before - self.budget.steps
            yield box
