"""Turn the solver's boxes into witnesses: real rows that the row interpreter confirms."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from random import Random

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
from rulegen.solver.splitting import Depth
from rulegen.solver.text_search import TextSearch
from rulegen.solver.variables import VariableTable

# How many boxes are tried at each depth of the search, and the most work for the numbers in one of them.
_BOXES = {Depth.GOALS: 1, Depth.SUMS: 3, Depth.ARITHMETIC: 10}
_BOX_STEPS = 250_000
# The most work for making a witness look like a real case.
COMPLETION_STEPS = 600_000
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
    for depth in [Depth.SUMS] if query.is_exact else Depth:
        is_possible = False
        boxes = query.boxes(goals, depth=depth)
        if depth is Depth.ARITHMETIC:
            boxes = (
                box for box in boxes if not NumberSearch(query.theory, box, query.solver.ranges).is_refuted()
            )
        for box in islice(boxes, _BOXES[depth]):
            is_possible, box = True, query.solver.elimination.extended(query.subject, box, query.budget)
            steps = min(_BOX_STEPS + 1_000 * len(box), query.budget.steps // 2)
            with suppress(Undecided), query.budget.limited_to(steps):
                if (row := _confirmed(query, box, confirm, depth)) is not None:
                    return row
        if not is_possible:
            return None
    raise Undecided


def find_any_witness(
    query: Query, cases: Iterable[list[Constraint]], confirm: Confirm
) -> tuple[list[Constraint], Values] | None:
    """The first of some sets of goals that has a witness, with that row. None is a proof."""
    is_sure = True
    for goals in cases:
        try:
            if (row := find_witness(query, goals, confirm)) is not None:
                return goals, row
        except Undecided:
            is_sure = False
            query.budget.spend(0)  # stop here if it was the whole budget that ran out
    if not is_sure:
        raise Undecided
    return None


def _confirmed(query: Query, box: Box, confirm: Confirm, depth: Depth) -> Values | None:
    if depth is Depth.GOALS and confirm(sparse := _sparse_row(query, box)):
        return sparse
    if depth is Depth.GOALS and not query.has_ramps:  # splitting will settle the sums sooner
        return None
    plain, random = BoxRows(query, box).first(), Random(0)
    if plain is None or confirm(plain):
        return plain
    for _ in range(_DRAWS if depth is Depth.SUMS else 0):
        if (row := BoxRows(query, box, random=random).first()) is not None and confirm(row):
            return _plainer(row, plain, confirm)
    return None


def _sparse_row(query: Query, box: Box) -> Values:
    """Every input that the goals leave free is blank, so that no rule holds but those that they ask for."""
    return typed_row(query.encoding.table, _first_choices(query, box, {}, (), None))


def ordinary_goals(query: Query) -> list[Constraint]:
    """That each input has an ordinary value, as in a real case, and that no tested formula is blank."""
    inputs = [name for name in query.start if isinstance(query.encoding.table.definitions[name], Free)]
    values = (Within(name, query.domains[name].ordinary) for name in inputs if name not in query.solver.known)
    return [*values, *(Within(name, ~BLANK) for name in query.hidden)]


def complete_witness(query: Query, goals: list[Constraint], confirm: Confirm, row: Values) -> Values:
    """A witness like `row`, with an ordinary value for each input that can have one."""
    optional, feasible = ordinary_goals(query), list[Constraint]()
    with suppress(Undecided), query.budget.limited_to(COMPLETION_STEPS):
        for goal in optional:
            if next(query.boxes([goal, *feasible, *goals], steps=SEARCH_STEPS // len(optional)), None):
                feasible.append(goal)
    with suppress(Undecided), query.budget.limited_to(COMPLETION_STEPS):
        return find_witness(query, feasible + goals, confirm) or row
    return row


class BoxRows:
    """Rows in a box whose values are within `ranges`, and as close to those in `near` as may be."""

    def __init__(
        self,
        query: Query,
        box: Box,
        near: Mapping[str, Point | None] | None = None,
        ranges: Mapping[str, Interval] | None = None,
        random: Random | None = None,
    ) -> None:
        self.table, self.near = query.encoding.table, near or {}
        self.numbers = NumberSearch(query.theory, box, query.solver.ranges if ranges is None else ranges)
        self.points = _first_choices(query, box, self.near, set(self.numbers.inputs), random)

    def __iter__(self) -> Iterator[Values]:
        return (
            typed_row(self.table, self.points | x) for x in self.numbers.solutions(self.points, self.near)
        )

    def first(self) -> Values | None:
        return next(iter(self), None)

    def nearest(self, weights: Mapping[str, float]) -> Values | None:
        found = self.numbers.nearest(self.points, self.near, weights)
        return None if found is None else typed_row(self.table, self.points | found)


def _first_choices(
    query: Query, box: Box, near: Mapping[str, Point | None], needed: Collection[str], random: Random | None
) -> Points:
    """A value for each input that the box narrows, or that is `needed`, without regard to arithmetic."""
    known, points = query.solver.known, Points()
    for name, regions in box.items():
        domain = query.domains[name]
        if name in known or (name in near and domain.region(near[name]) & regions):
            points[name] = known[name] if name in known else near[name]
        elif isinstance(query.encoding.table.definitions[name], Free):
            if random:
                points[name] = domain.random_value(regions, random)
            elif regions != domain.every or name in needed:
                points[name] = domain.value(regions, near.get(name))
    unchanged = (name for name in near if points.get(name) == near[name] and box[name].bit_count() == 1)
    return TextSearch(query.theory.texts, box, points, [*known, *unchanged]).solution()


def typed_row(table: VariableTable, points: Points) -> Values:
    readers = ((name, table.reader(name), point) for name, point in points.items())
    return {
        name: from_number(x.declared.type, point) if x and isinstance(point, float | int) else point
        for name, x, point in readers
    }


def _plainer(row: Values, plain: Values, confirm: Confirm) -> Values:
    """A row that was drawn at random, with a plain value wherever one does as well."""
    for name in plain:
        plainer = row | {name: plain[name]}
        row = plainer if plainer != row and confirm(plainer) else row
    return row
