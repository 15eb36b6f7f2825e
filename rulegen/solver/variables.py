"""The table of the solver's variables, which one or more programs are lowered into."""

import math
from collections import defaultdict
from collections.abc import Iterable

from rulegen.interpreter.inputs import CellReader
from rulegen.model import COMPARISONS, And, Or, Type
from rulegen.model.conditions import MIRRORED
from rulegen.solver.definitions import (
    NEVER,
    Atom,
    CellValue,
    Computation,
    Definition,
    FirstMatch,
    FixedValue,
    Free,
    Lowered,
    Margin,
    Movement,
    Point,
    RuleScore,
    SameText,
    Select,
    Subject,
    TextPattern,
    atoms_in,
    interval_of,
    present,
    reads_of,
)
from rulegen.solver.intervals import single

_GIVES_WHOLE = {"sign", "floor", "round", "year", "month", "day", "whole", "calendar"}


class VariableTable:
    """Definitions in the order of their dependence. Equal ones are one variable, across programs too."""

    def __init__(self) -> None:
        self.definitions: dict[str, Definition] = {}
        self.reads: dict[str, tuple[str, ...]] = {}
        self.literals: defaultdict[str, set[Point]] = defaultdict(set)
        self.ramp_widths: defaultdict[str, set[float]] = defaultdict(set)
        self.whole: set[str] = set()  # those that hold only whole numbers
        self._names: dict[Definition, str] = {}

    def add(self, definition: Definition, name: str | None = None) -> str:
        """No name in a file holds a line break, so a hidden variable's name does."""
        fresh = name or f"\n{len(self.definitions)}"
        if (name := self._names.setdefault(definition, fresh)) is fresh:
            self.definitions[name] = definition
            self.reads[name] = tuple(dict.fromkeys(reads_of(definition)))
            if self._is_whole(definition):
                self.whole.add(name)
        return name

    def subject(self, conditions: Iterable[Lowered], *variables: str, links: Iterable[str] = ()) -> str:
        named = (*variables, *(atom.variable for atom in atoms_in(conditions)))
        return self.add(Subject(tuple(dict.fromkeys(named)), tuple(links)))

    def differ(self, left: str, right: str) -> Lowered:
        """Where two numbers are not the same, a blank being the same only as a blank."""
        if left == right:
            return NEVER
        one_blank = (
            And((Atom(one, "missing"), present(other))) for one, other in ((left, right), (right, left))
        )
        return Or((self.compare(left, "!=", right), *one_blank))

    def atom(self, variable: str, op: str, *values: Point) -> Atom:
        """An atom, whose literals then cut the variable's domain."""
        self.literals[variable].update(values)
        return Atom(variable, {"=": "in", "!=": "not in"}.get(op, op), values)

    def constant(self, value: float | None) -> str:
        return self.add(FixedValue(None if value is None else float(value)))

    def as_constant(self, variable: str) -> FixedValue | None:
        definition = self.definitions[variable]
        return definition if isinstance(definition, FixedValue) else None

    def operation(self, op: str, *operands: str) -> str:
        """Constants are folded, and `b - a` is the negative of an `a - b` that is already there."""
        definition = Computation(str(op), operands)
        values = {name: single(known.value) for name in operands if (known := self.as_constant(name))}
        if values.keys() >= set(operands):
            result = interval_of(definition, values.__getitem__)
            return self.constant(None if result.blank else result.low)
        if op == "-" and not values and (opposite := self.find(Computation("-", operands[::-1]))):
            return opposite if operands[0] == operands[1] else self.operation("-", self.constant(0), opposite)
        return self.add(definition)

    def compare(self, left: str, op: str, right: str) -> Lowered:
        """A test on one variable for the sign of `left - right`, so that `>` and `<=` exclude each other."""
        if (bound := self.as_constant(right)) is not None:
            return NEVER if bound.value is None else self.atom(left, op, bound.value)
        if left == right:
            return present(left) if COMPARISONS[op](0, 0) else NEVER
        sign, turned = self._sign(left, right), self._sign(right, left)
        if self.as_constant(left) or self.find(turned):
            return self.compare(right, MIRRORED[op], left)
        return self.atom(self.add(sign), op, 0.0)

    def reader(self, variable: str) -> CellReader | None:
        definition = self.definitions[variable]
        return definition.reader if isinstance(definition, Free | CellValue) else None

    def raw(self, variable: str) -> str:
        definition = self.definitions[variable]
        return definition.raw if isinstance(definition, CellValue) else variable

    def find(self, definition: Definition) -> str | None:
        return self._names.get(definition)

    def closure(self, variables: Iterable[str]) -> set[str]:
        """These variables and those that they are computed from, down to inputs and first matches."""
        found = set(variables)
        pending = list(found)
        while pending:
            if not isinstance(self.definitions[name := pending.pop()], FirstMatch):
                pending += (fresh := [each for each in self.reads[name] if each not in found])
                found.update(fresh)
        return found

    def _sign(self, left: str, right: str) -> Margin | Computation:
        are_scores = all(isinstance(self.definitions[each], RuleScore) for each in (left, right))
        return Margin(left, right) if are_scores else Computation("sign", (left, right))

    def _is_whole(self, definition: Definition) -> bool:
        match definition:
            case Free(reader) | CellValue(_, reader):
                return reader.declared.type.is_temporal or reader.declared.type is Type.BOOLEAN
            case FixedValue(value):
                return value is None or (math.isfinite(value) and value % 1 == 0)
            case Computation(op, operands):
                return op in _GIVES_WHOLE or (op != "/" and self.whole.issuperset(operands))
            case Select(_, options):
                return self.whole.issuperset(options)
        return isinstance(definition, FirstMatch | TextPattern | SameText | Movement)
