"""Make rows from the rules' own thresholds and values: on them, just beside them, and blank."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import chain

from rulegen.interpreter.cells import READERS
from rulegen.interpreter.inputs import Values, cell_readers
from rulegen.interpreter.row import Case
from rulegen.model import (
    And,
    Compare,
    HasText,
    IsTerm,
    Let,
    Literal,
    Normal,
    Or,
    Program,
    Reference,
    Test,
    Type,
    Value,
    names_in,
    values_in,
)

_ANY_ROWS, _MOST_ROWS = 500, 5_000
# The most lets to evaluate in all, in the search for rows on which a formula meets its bound.
_SEARCH_STEPS = 100_000
_TRIES = 20
# The neighbour of 0. The next float is too small for SQL, where a product of two may be an error.
_TINY = 1e-30
_ORDINARY: dict[Type, list[Value | None]] = {
    Type.NUMBER: [0.0, 1.0, -1.0, 2.5, -0.5, 1000.0, math.nan, None],
    Type.INTEGER: [0.0, 1.0, math.nan, None],
    Type.TEXT: ["unseen", "Unseen ", "other", "", " ", None],
    Type.CATEGORY: ["unseen", "", " ", None],
    Type.BOOLEAN: [True, False, None],
    Type.DATE: [date(2024, 2, 29), date(2023, 12, 31), date(2024, 4, 1), date.max, None],
    Type.DATETIME: [
        datetime(2024, 2, 29),
        datetime(2023, 12, 31, 23, 59, 59),
        datetime(2024, 4, 1, 12),
        None,
    ],
    Type.TIME: [time(0), time(12, 30), time(23, 59, 59), None],
}


def made_rows(program: Program) -> list[Values]:
    """The same rows for the same rules. Each rule gets rows that meet all its tests but one, in turn."""
    maker = _RowMaker(program)
    rules = [rule for decision in program.decisions.values() for rule in decision.rules]
    maker.random.shuffle(rules)
    rows: list[Values] = [dict.fromkeys(program.inputs), *(maker.any_row() for _ in range(_ANY_ROWS))]
    for rule in rules:
        if len(rows) >= _MOST_ROWS:
            break
        rows.extend(maker.around(rule.normal))
    return rows[:_MOST_ROWS]


class _RowMaker:
    def __init__(self, program: Program) -> None:
        self.program, self.random, self.readers = program, random.Random(0), cell_readers(program)
        self.pools = {name: list(_ORDINARY[each.type]) for name, each in program.inputs.items()}
        for name, read in self.readers.items():
            for mark in read.marks:
                with suppress(ValueError):
                    self.pools[name].append(READERS[read.declared.type](mark))
        for test in (test for decision in program.decisions.values() for test in decision.tests):
            kind = program.type_of(test.subject).as_operand
            for name in self._sources(test):
                if program.types[name].as_operand is kind:
                    self.pools[name].extend(self._edges(test))
        # The inputs, and the lets that follow from them alone.
        self.plain = set(program.inputs)
        for name, let in program.lets.items():
            if self.plain.issuperset(let.reads):
                self.plain.add(name)
        # A case that evaluates single tests: it starts empty, so that no decision is run.
        self.case, self.steps_left = Case(Program(()), {}), _SEARCH_STEPS
        self.case.program = program

    def any_row(self) -> Values:
        return {name: self.random.choice(pool) for name, pool in self.pools.items()}

    def around(self, condition: Normal) -> Iterator[Values]:
        tests = [test for test in self._one_way(condition) if self.plain.issuperset(names_in(test))]
        direct = {
            test: test.subject.name
            for test in tests
            if isinstance(test.subject, Reference) and self._is_direct(test)
        }
        row = self.any_row()
        for name in dict.fromkeys(direct.values()):
            own = tuple(test for test in direct if direct[test] == name)
            for value in chain(*map(self._edges, own), _ORDINARY[self.program.types[name]]):
                self.case.values[name] = self.readers[name](value)
                if self.case.degree(And(own)):
                    row[name] = value
                    break
        compound = [test for test in tests if test not in direct]
        for test in compound:
            free = [name for name in self._sources(test) if name not in direct.values()]
            tries = (
                row | {name: self.random.choice(self.pools[name]) for name in free} for _ in range(_TRIES)
            )
            row = next((each for each in tries if self._holds(test, each)), row)
        for test, name in direct.items():
            yield from (row | {name: value} for value in [*self._edges(test)[:30], None])
        for test in compound:
            yield from (row, *(row | {name: None} for name in self._sources(test)[:10]))
            for bound in self._bounds(test):
                yield from self._straddling(row, bound)

    def _is_direct(self, test: Test) -> bool:
        return names_in(test)[0] in self.pools and (
            not isinstance(test, Compare) or isinstance(test.other, Literal)
        )

    def _sources(self, test: Test) -> list[str]:
        """The inputs that a test reads, directly or through lets."""
        names = (name for name in names_in(test) if name not in self.program.decisions)
        return sorted({each for name in names for each in self.program.sources[name]})

    def _holds(self, test: Test, row: Values) -> bool:
        wanted, lets = set(names_in(test)), list[Let]()
        for let in reversed(self.program.lets.values()) if self.steps_left > 0 else ():
            if let.name in wanted:
                wanted.update(let.reads)
                lets.append(let)
        self.steps_left -= 1 + len(self.program.lets)
        if self.steps_left <= 0:
            return False
        self.case.values = {name: self.readers[name](row[name]) for name in wanted & row.keys()}
        for let in reversed(lets):
            self.case.values[let.name] = self.case.number_or_value(let.formula)
        return bool(self.case.degree(test))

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
        if isinstance(test, HasText):  # LIKE would take % and _ for any text
            text = test.text
            return [text, f"x{text}", f"{text}x", f"x{text}x", text.replace("%", "x").replace("_", "x")]
        if not isinstance(test, IsTerm):
            return values_in(test)
        ramps = self.program.terms[test.subject.name, test.term].ramps
        ends = sorted({end for ramp in ramps for end in (*ramp.start, *ramp.end)})
        return [*ends, *(ramp.start[0] / 2 + ramp.end[0] / 2 for ramp in ramps)]

    def _edges(self, test: Test) -> list[Value | None]:
        return [each for value in self._thresholds(test) for each in _beside(value)]

    def _bounds(self, test: Test) -> list[Test]:
        """Tests that change where this one does, and that hold on one side only."""
        if self.program.type_of(test.subject).as_operand in (Type.TEXT, Type.BOOLEAN):
            return []
        others = [test.other] if isinstance(test, Compare) else map(Literal, self._thresholds(test)[:10])
        return [Compare(test.subject, op, other) for other in others for op in (">", ">=")]

    def _straddling(self, row: Values, bound: Test) -> Iterator[Values]:
        """Two rows, as near as can be in one input, on either side of a bound."""
        types = self.program.types
        movable = [name for name in self._sources(bound) if types[name] in _RANGES]
        if not movable:
            return
        name = self.random.choice(movable)
        for other in movable:  # with ordinary values, so that the bound is within reach
            is_number = types[other] is Type.NUMBER
            row = row | {
                other: _RANGES[types[other]][0](self.random.randint(1, 1000 if is_number else 10**9))
            }
        value_at, ranges = _RANGES[types[name]]
        for low, high in ranges:
            if (side := self._holds(bound, row | {name: value_at(low)})) != self._holds(
                bound, row | {name: value_at(high)}
            ):
                while value_at(middle := (low + high) / 2) not in (value_at(low), value_at(high)):
                    is_low = self._holds(bound, row | {name: value_at(middle)}) == side
                    low, high = (middle, high) if is_low else (low, middle)
                yield from (row | {name: value_at(low)}, row | {name: value_at(high)})


def _moment(seconds: float) -> datetime:
    return datetime(2000, 1, 1) + timedelta(seconds=seconds // 1)


# For each type that can be bisected: its value at a number, and the ranges of numbers to search.
_RANGES: dict[Type, tuple[Callable[[float], Value], list[tuple[float, float]]]] = {
    Type.NUMBER: (float, [(1e-9, 1e12), (-1e12, -1e-9)]),
    Type.DATE: (lambda seconds: _moment(seconds).date(), [(-3e9, 3e9 + 2e7)]),
    Type.DATETIME: (_moment, [(-3e9, 3e9 + 2e7)]),
    Type.TIME: (lambda seconds: _moment(seconds).time(), [(0, 86_399)]),
}


def _beside(value: Value) -> list[Value | None]:
    """The value, and those that an engine is likeliest to take for it."""
    match value:
        case bool():
            return [value, not value]
        case str():
            return [value, value.upper(), value.lower(), value + " "]
        case time():
            moment = datetime.combine(date(2000, 1, 2), value)
            return [(moment + timedelta(seconds=shift)).time() for shift in (0, -1, 1)]
        case date():
            step, near = timedelta(seconds=1) if isinstance(value, datetime) else timedelta(1), [value]
            for shift in (-step, step):
                with suppress(OverflowError):
                    near.append(value + shift)
            return list(near)
        case int():
            return [float(value), value + 1.0]
        case float():
            return [
                value,
                *(math.nextafter(value, way * math.inf) if value else way * _TINY for way in (-1, 1)),
            ]
