"""Turn the solver's boxes into witnesses: real rows that the row interpreter confirms."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from random import Random
from typing import Any

from rulegen.interpreter.inputs import Values
from rulegen.interpreter.numbering import from_number
from rulegen.interpreter.row import Case
from rulegen.model import Program
from rulegen.solver.definitions import Free, Point
from rulegen.solver.domains import BLANK
from rulegen.solver.intervals import Interval
from rulegen.solver.number_search import NumberSearch
from rulegen.solver.queries import SEARCH_STEPS, Query
from rulegen.solver.search import Box, Constraint, StepBudget, Undecided, Within
from rulegen.solver.text_search import TextSearch

# A search is followed through this many boxes, and then a thorough one through this many.
_BOXES, _THOROUGH_BOXES = 3, 12
# Where the goals do not say all that a witness must do, this many rows are drawn from a box.
_DRAWS = 8

Confirm = Callable[[Values], bool]
Points = dict[str, Point | None]


def interpreted(program: Program, row: Values, budget: StepBudget) -> Case:
    """Run the interpreter on a row, at a cost. Inputs that it leaves out are missing."""

    def cost() -> int:
        rules = sum(
            len(each.rules) * (3 if each.policy.is_ordered else 15) for each in program.decisions.values()
        )
        return rules + 6 * len(program.statements)

    budget.spend(program.remember("steps to interpret", cost))
    return Case(program, dict.fromkeys(program.inputs) | row)


def find_witness(query: Query, goals: list[Constraint], confirm: Confirm) -> Values | None:
    """A confirmed row that meets the goals, or None if there is provably none. Otherwise, Undecided.

    The row is by variable, and leaves out the inputs that do not matter.
    """
    random = Random(0)
    for thorough, most in ((False, _BOXES), (True, _THOROUGH_BOXES))[: 1 if query.is_exact else 2]:
        is_possible = False
        for box in islice(query.boxes(goals, thorough=thorough), most):
            is_possible, box = True, query.solver.elimination.extended(query.subject, box, query.budget)
            if (plain := row_in(query, box)) is not None and confirm(plain):
                return plain
            for _ in range(_DRAWS if plain is not None and not thorough else 0):
                if (row := row_in(query, box, random=random)) is not None and confirm(row):
                    return _plainer(row, plain or {}, confirm)
        if not is_possible:
            return None
    raise Undecided


def ordinary_goals(query: Query) -> list[Constraint]:
    """That each input has an ordinary value, as in a real case, and that no tested formula is blank."""
    inputs = [name for name in query.start if isinstance(query.encoding.table.definitions[name], Free)]
    values = (Within(name, query.domains[name].ordinary) for name in inputs if name not in query.solver.known)
    return [*values, *(Within(name, ~BLANK) for name in query.hidden)]


def complete_witness(query: Query, goals: list[Constraint], confirm: Confirm, row: Values) -> Values:
    """A witness like `row`, with an ordinary value for each input that can have one."""
    wishes, granted = ordinary_goals(query), list[Constraint]()
    with suppress(Undecided):
        for wish in wishes:
            if next(query.boxes([wish, *granted, *goals], steps=SEARCH_STEPS // len(wishes)), None):
                granted.append(wish)
    with suppress(Undecided):
        return find_witness(query, granted + goals, confirm) or row
    return row


def row_in(
    query: Query,
    box: Box,
    near: Mapping[str, Point | None] | None = None,
    ranges: Mapping[str, Interval] | None = None,
    random: Random | None = None,
) -> Values | None:
    """A row in the box, or None if its arithmetic could not be met."""
    return next(rows_in(query, box, near, ranges, random), None)


def rows_in(
    query: Query,
    box: Box,
    near: Mapping[str, Point | None] | None = None,
    ranges: Mapping[str, Interval] | None = None,
    random: Random | None = None,
) -> Iterator[Values]:
    """Rows in the box whose values are within `ranges`, and as close to those in `near` as may be."""
    table, known, near = query.encoding.table, query.solver.known, near or {}
    numbers = NumberSearch(query.theory, box, query.solver.ranges if ranges is None else ranges)
    points: Points = {}
    for name, regions in box.items():
        domain = query.domains[name]
        if name in known or (name in near and domain.region(near[name]) & regions):
            points[name] = known[name] if name in known else near[name]
        elif isinstance(table.definitions[name], Free):
            if random:
                points[name] = domain.random_value(regions, random)
            elif regions != domain.every or name in numbers.inputs:
                points[name] = domain.value(regions, near.get(name))
    unchanged = (name for name in near if points.get(name) == near[name] and box[name].bit_count() == 1)
    points = TextSearch(query.theory.texts, box, points, [*known, *unchanged]).solution()
    for found in numbers.solutions(points, near):
        yield {name: _typed(query, name, point) for name, point in (points | found).items()}


def _typed(query: Query, name: str, point: Point | None) -> Any:
    reader = query.encoding.table.reader(name)
    return from_number(reader.declared.type, point) if reader and isinstance(point, float | int) else point


def _plainer(row: Values, plain: Values, confirm: Confirm) -> Values:
    """A row that was drawn at random, with a plain value wherever one does as well."""
    for name in plain:
        plainer = row | {name: plain[name]}
        row = plainer if plainer != row and confirm(plainer) else row
    return row
