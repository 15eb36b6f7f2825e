"""Cut every variable's domain into regions, and tabulate those computed from just one other."""

import math
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, cast

from rulegen.interpreter.inputs import CellReader
from rulegen.interpreter.numbering import FIRST_DAY, LAST_DAY, SECONDS_A_DAY, as_number
from rulegen.model import Type
from rulegen.solver.definitions import (
    Atom,
    CellValue,
    Computation,
    Computed,
    FirstMatch,
    FixedValue,
    Free,
    Margin,
    Movement,
    Probability,
    RuleScore,
    SameText,
    Subject,
    TextPattern,
    atoms_in,
    interval_of,
    marked_numbers,
)
from rulegen.solver.domains import BLANK, UNNAMED, Domain, NumberDomain, TextDomain, is_plain, lower_half
from rulegen.solver.intervals import ANY_VALUE, PERIODIC, Interval, single
from rulegen.solver.variables import VariableTable

# A variable is tabulated if it is at most this many operations from its source.
_LONGEST_PATH = 8
_DAY_2000 = 10_957.0
# For each type, its least and greatest value, a typical one, and a plain step where that is not 1.
_RANGES = {
    Type.BOOLEAN: (0.0, 1.0, 0.0, 0.0),
    Type.DATE: (float(FIRST_DAY), float(LAST_DAY), _DAY_2000, 0.0),
    Type.DATETIME: (
        1.0 * FIRST_DAY * SECONDS_A_DAY,
        (LAST_DAY + 1.0) * SECONDS_A_DAY - 1,
        _DAY_2000 * SECONDS_A_DAY,
        60.0,
    ),
    Type.TIME: (0.0, SECONDS_A_DAY - 1.0, SECONDS_A_DAY / 2, 60.0),
}
_NUMBERS = (-math.inf, math.inf, 1.0, 0.0)
# Sums of multiples of this, up to the size that follows, are exact in any order.
_FINEST_POINTS, _LARGEST_TOTAL = 2.0**-10, 2.0**40

Images = dict[int, int]
"""For each set of a variable's regions, the regions of its source that lead to just that set."""


class DomainPartition:
    """`signed` has the variables whose sign decides which way a product, a ratio or an `abs` moves.

    `amounts` has all that arithmetic reads.
    """

    def __init__(self, table: VariableTable, saturates: bool) -> None:
        self.table, self._saturates = table, saturates
        self.signed: set[str] = set()
        self.amounts: set[str] = set()
        self._paths: dict[str, tuple[str, ...]] = {}  # the source, then each step to the variable
        self._pulled_back: defaultdict[str, set[float]] = defaultdict(set)
        self._cuts: defaultdict[str, set[float]] = defaultdict(set)
        self._tables: dict[str, tuple[str, Images]] = {}
        testing = (
            name
            for name, each in table.definitions.items()
            if isinstance(each, FirstMatch | RuleScore | Subject)
        )
        tested = {each for name in testing for each in table.reads[name]}
        for name in table.definitions:
            self._survey(name)
        self.domains: dict[str, Domain[Any]] = {name: self._domain(name) for name in self._paths}
        for name in filter(tested.__contains__, self._paths):
            self._pull_back(name)
        for name, definition in table.definitions.items():
            if name not in self.domains and not isinstance(definition, Subject):
                self.domains[name] = self._domain(name)

    def tabulated(self, variable: str) -> tuple[str, Images] | None:
        """The one variable that this one is computed from, if there is such a source, and its images."""
        if variable in self._paths and variable not in self._tables:
            source, images = self._paths[variable][0], defaultdict[int, int](int)
            is_text = isinstance(self.domains[source], TextDomain)
            for regions, image in (self._text_images if is_text else self._number_images)(source, variable):
                images[image] |= regions
            self._tables[variable] = source, images
        return self._tables.get(variable)

    def _survey(self, name: str) -> None:
        """Note the path from a variable's one source, if it has one, and how it uses its operands."""
        table, definition = self.table, self.table.definitions[name]
        varying = [each for each in table.reads[name] if not table.as_constant(each)]
        if isinstance(definition, Computed | TextPattern) and len(varying) == 1:
            (operand,) = varying
            is_source = not isinstance(table.definitions[operand], Computed) or self._is_compound(operand)
            path = (operand,) if is_source else self._paths.get(operand)
            if path and len(path) <= _LONGEST_PATH:
                self._paths[name] = *path, name
        match definition:
            case Computation(op, operands):
                self.amounts.update(varying)
                if op == "abs" or (op in "*/" and varying[1:]) or (op == "/" and operands[1] in varying):
                    self.signed.update(varying)
            case RuleScore(parts):
                self.amounts.update(part.amount for part in parts)
            case CellValue(raw, _, marks):
                self._cuts[raw].update(marks)

    def _is_compound(self, name: str) -> bool:
        return sum(not self.table.as_constant(each) for each in self.table.reads[name]) > 1

    def _domain(self, name: str) -> Domain[Any]:
        table, definition = self.table, self.table.definitions[name]
        literals: set[Any] = table.literals[name] | self._pulled_back[name]
        cuts = self._cuts[name] | ({0.0} if name in self.signed else set())
        limits, step = ANY_VALUE, float(name in table.whole)
        match definition:
            case Free(reader) | CellValue(_, reader):
                return self._input_domain(name, reader, literals, cuts)
            case FixedValue(value):
                limits, step = single(value), 0.0
            case FirstMatch(conditions):
                literals, limits = set(map(float, range(len(conditions)))), Interval(0, len(conditions) - 1)
            case TextPattern() | SameText():
                literals, limits = {0.0, 1.0}, Interval(0, 1, isinstance(definition, TextPattern))
            case Movement() | Computation("sign"):
                literals, limits = literals | {0.0}, Interval(-1, 1, True)
            case RuleScore():
                step = self._common_step(name)
            case Margin(left, right):
                step = self._common_step(left, right)
        return NumberDomain(literals, cuts, limits, step)

    def _input_domain(
        self, name: str, reader: CellReader, literals: set[Any], cuts: set[float]
    ) -> Domain[Any]:
        declared = reader.declared
        if declared.type.as_operand is Type.TEXT:
            texts, known = {*literals, *reader.named, *reader.marks}, list(map(str, declared.known))
            marks = [text for text in texts if reader(text) is None] if reader.marks else []
            return TextDomain(texts, marks, known, known if declared.ordered else ())
        least, most, typical, unit = _RANGES.get(declared.type, _NUMBERS)
        is_amount = name in self.amounts and declared.type is Type.NUMBER
        return NumberDomain(
            {0.0, 1.0} if declared.type is Type.BOOLEAN else literals,
            cuts | {0.0} if is_amount else cuts,
            Interval(least, most, True),
            float(name in self.table.whole),
            impossible=marked_numbers(reader),
            known=list(map(as_number, declared.known)),
            ramp_widths=self.table.ramp_widths[name],
            is_amount=is_amount,
            typical=typical,
            unit=unit,
        )

    def _common_step(self, *scores: str) -> float:
        """What every total of some crisp rules with plain points is a multiple of, or else 0."""
        parts = [part for name in scores for part in cast(RuleScore, self.table.definitions[name]).parts]
        amounts = [known.value for part in parts if (known := self.table.as_constant(part.amount))]
        units = [x / _FINEST_POINTS for x in amounts if x is not None and x % _FINEST_POINTS == 0]
        is_crisp = all(isinstance(atom, Atom) for atom in atoms_in(part.upper for part in parts))
        if len(units) < len(parts) or not is_crisp or sum(map(abs, units)) * _FINEST_POINTS > _LARGEST_TOTAL:
            return 0.0
        return math.gcd(*map(int, units)) * _FINEST_POINTS or 1.0

    def _image(self, variable: str, interval: Interval) -> int:
        """The regions that a tabulated variable may be in while its source is within an interval."""
        source, *steps = self._paths[variable]
        known = {source: interval}

        def read(name: str) -> Interval:
            return known.get(name) or single(cast(FixedValue, self.table.definitions[name]).value)

        for name in steps:
            known[name] = interval_of(cast(Computed, self.table.definitions[name]), read, self._saturates)
        return cast(NumberDomain, self.domains[variable]).regions(known[variable])

    def _pull_back(self, variable: str) -> None:
        """Cut a source's domain wherever a variable computed from it crosses one of its own literals."""
        table, (source, *steps) = self.table, self._paths[variable]
        definitions, reader = [table.definitions[name] for name in steps], table.reader(source)
        kind = reader.declared.type.as_operand if reader else Type.NUMBER
        is_periodic = any(isinstance(each, Computation) and each.op in PERIODIC for each in definitions)
        if is_periodic or kind is Type.TEXT or isinstance(table.definitions[source], FirstMatch):
            return
        scale = next((each.doubling for each in definitions if isinstance(each, Probability)), 0.0)
        least, most = _RANGES.get(kind, _NUMBERS)[:2]
        for cut, is_blank in _boundaries(
            lambda x: self._image(variable, Interval(x, x)), least, most, source in table.whole
        ):
            is_written = not is_blank and (source in table.whole or is_plain(cut))
            (self._pulled_back if is_written else self._cuts)[source].add(cut)
            # Bounds on a probability are not quite tight, so the values next to a cut get their own regions.
            if scale != 0:
                self._cuts[source].update(cut + way * 1e-7 * (scale or abs(cut)) for way in (-1, 1))

    def _number_images(self, source: str, variable: str) -> Iterator[tuple[int, int]]:
        domain = cast(NumberDomain, self.domains[source])
        pending = [domain.every & BLANK, domain.every & ~BLANK]
        while pending:
            if regions := pending.pop():
                image = self._image(variable, domain.interval(regions))
                if image.bit_count() > 1 and regions.bit_count() > 1:
                    pending += (half := lower_half(regions)), regions ^ half
                else:
                    yield regions, image

    def _text_images(self, source: str, variable: str) -> Iterator[tuple[int, int]]:
        domain, own = cast(TextDomain, self.domains[source]), self.domains[variable]
        definition, raw = self.table.definitions[variable], cast(Free, self.table.definitions[source])
        yield BLANK, BLANK
        if isinstance(definition, CellValue):
            yield UNNAMED, UNNAMED
            yield from ((domain.region(text), own.region(definition.reader(text))) for text in domain.points)
            return
        assert isinstance(definition, TextPattern)
        exact = definition.exact
        is_named = definition.match is None and names_all(raw.reader, domain, definition.text, exact)
        yield UNNAMED, own.region(0.0) if is_named else own.every & ~BLANK
        for text in domain.texts(domain.every):
            passes = own.region(float(definition.matches(text)))
            yield domain.region(text), own.every & ~BLANK if exact and text in raw.spellings else passes


def names_all(reader: CellReader, domain: TextDomain, text: str, exact: bool) -> bool:
    """Whether every value of an input that is the same text as `text` has a region of its own."""
    if exact or reader.declared.exact:
        return exact and text in domain.places
    return reader(text) is None or reader(text) in reader.named


def _boundaries(
    image: Callable[[float], int], least: float, most: float, is_whole: bool
) -> Iterator[tuple[float, bool]]:
    """By bisection, the points at which the image changes, and whether it is the blank on one side."""
    number, place = (float, int) if is_whole else (_nth_float, _float_place)
    least, most = (max(least, -(2.0**53)), min(most, 2.0**53)) if is_whole else (least, most)
    seeds = sorted({least, most, *(x for x in (-1e15, -1.0, 0.0, 1.0, 1e15) if least < x < most)})
    pending = list(pairwise((place(x), image(x)) for x in seeds))
    while pending:
        (low, below), (high, above) = first, last = pending.pop()
        if below != above and high - low > 1:
            middle = (at := (low + high) // 2), image(number(at))
            pending += (first, middle), (middle, last)
        elif below != above:
            sides = [x for x in (number(high), number(low)) if math.isfinite(x)]
            yield (
                sides[0] if is_whole else min(sides, key=lambda x: len(repr(x))),
                bool((below | above) & BLANK),
            )


def _float_place(number: float) -> int:
    """Neighbouring floats have neighbouring places."""
    place: int = struct.unpack("q", struct.pack("d", abs(number)))[0]
    return -place if number < 0 else place


def _nth_float(place: int) -> float:
    return math.copysign(struct.unpack("d", struct.pack("q", abs(place)))[0], place)
