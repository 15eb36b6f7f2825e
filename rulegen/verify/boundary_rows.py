"""Make rows from the rules' own thresholds and values: on them, just beside them, and blank."""

import math
import random
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import chain

from rulegen.interpreter.inputs import Values
from rulegen.interpreter.row import Case
from rulegen.model import (
    And,
    Chance,
    IsTerm,
    Normal,
    Or,
    Program,
    Test,
    Type,
    Value,
    references,
    values_in,
)

_ANY_ROWS, _MOST_ROWS = 500, 5_000
_ORDINARY: dict[Type, list[Value | None]] = {
    Type.NUMBER: [0.0, 1.0, -1.0, 1000.0, math.inf, -math.inf, math.nan, None],
    Type.INTEGER: [0.0, 1.0, math.nan, None],
    Type.TEXT: ["unseen", "", None],
    Type.CATEGORY: ["unseen", "", None],
    Type.BOOLEAN: [True, False, None],
    Type.DATE: [date(2024, 2, 29), None],
}


def made_rows(program: Program) -> list[Values]:
    """The same rows for the same rules. Each rule gets rows that meet all its tests but one, in turn."""
    maker = _Maker(program)
    rules = [rule for decision in program.decisions.values() for rule in decision.rules]
    maker.random.shuffle(rules)
    rows: list[Values] = [dict.fromkeys(program.inputs), *(maker.any_row() for _ in range(_ANY_ROWS))]
    for rule in rules:
        if len(rows) >= _MOST_ROWS:
            break
        rows.extend(maker.around(rule.normal))
    return rows[:_MOST_ROWS]


class _Maker:
    def __init__(self, program: Program) -> None:
        self.program, self.random = program, random.Random(0)
        self.pools = {name: list(_ORDINARY[each.type]) for name, each in program.inputs.items()}
        for test in (test for decision in program.decisions.values() for test in decision.tests):
            self.pools.get(test.name, []).extend(self._edges(test))
        self.case = Case(Program(tuple(program.terms.values())), {})
        # The lets that follow from inputs alone, and the inputs of each.
        self.sources: dict[str, list[str]] = {name: [name] for name in program.inputs}
        for name, let in program.lets.items():
            leaves = list(references(let.formula))
            if all(not isinstance(leaf, Chance) and leaf.name in self.sources for leaf in leaves):
                self.sources[name] = sorted({each for leaf in leaves for each in self.sources[leaf.name]})
        self.lets = Program(tuple(let for name, let in program.lets.items() if name in self.sources))

    def any_row(self) -> Values:
        return {name: self.random.choice(pool) for name, pool in self.pools.items()}

    def around(self, condition: Normal) -> Iterator[Values]:
        tests = list(self._one_way(condition))
        row = self.any_row()
        for name in dict.fromkeys(test.name for test in tests if test.name in row):
            own = [test for test in tests if test.name == name]
            for value in chain(*map(self._edges, own), _ORDINARY[self.program.types[name]]):
                self.case.values[name] = None if value == "" or value != value else value
                if self.case.degree(And(tuple(own))):
                    row[name] = value
                    break
        for test in tests:
            if test.name in row:
                yield from (row | {test.name: value} for value in [*self._edges(test)[:30], None])
            elif self.sources.get(test.name):
                for threshold in self._thresholds(test):
                    yield from self._straddling(row, test.name, threshold)

    def _one_way(self, condition: Normal) -> Iterator[Test]:
        """Tests that together make the condition hold."""
        if isinstance(condition, And):
            for part in condition.parts:
                yield from self._one_way(part)
        elif isinstance(condition, Or):
            yield from self._one_way(self.random.choice(condition.parts))
        else:
            yield condition

    def _thresholds(self, test: Test) -> Sequence[Value]:
        if not isinstance(test, IsTerm):
            return values_in(test)
        ramps = self.program.terms[test.name, test.term].ramps
        ends = sorted({end for ramp in ramps for end in (*ramp.start, *ramp.end)})
        return [*ends, *(ramp.start[0] / 2 + ramp.end[0] / 2 for ramp in ramps)]

    def _edges(self, test: Test) -> list[Value | None]:
        return [each for value in self._thresholds(test) for each in _beside(value)]

    def _straddling(self, row: Values, let: str, threshold: Value) -> Iterator[Values]:
        """Two rows, one float apart in one input, that put a let on either side of its threshold."""
        name, *others = self.random.sample(self.sources[let], len(self.sources[let]))
        row = row | {other: float(self.random.randint(1, 1000)) for other in others}

        def is_above(x: float) -> bool:
            value = Case(self.lets, row | {name: x}).values[let]
            return isinstance(value, float) and isinstance(threshold, float) and value > threshold

        for low, high in [(1e-9, 1e12), (-1e12, -1e-9)]:
            if (side := is_above(low)) != is_above(high):
                while low < (middle := (low + high) / 2) < high:
                    low, high = (middle, high) if is_above(middle) == side else (low, middle)
                yield from (row | {name: low}, row | {name: high})


def _beside(value: Value) -> list[Value | None]:
    """The value, and those that an engine is likeliest to take for it."""
    match value:
        case bool():
            return [value, not value]
        case str():
            return [value, value.swapcase(), value + " "]
        case date():
            before, after = max(value, date(1, 1, 2)), min(value, date(9999, 12, 30))
            return [value, before - timedelta(1), after + timedelta(1)]
        case int():
            return [float(value), value + 1.0]
        case float():
            return [value, math.nextafter(value, -math.inf), math.nextafter(value, math.inf)]
    return [value]
