"""What defines a variable of the solver: it is an input, or a hidden variable one step from earlier ones.

Text stays text. Every other value is a number, as `as_number` has it.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias, assert_never

from rulegen.errors import TableError
from rulegen.interpreter.cells import spelling_key
from rulegen.interpreter.inputs import CellReader
from rulegen.interpreter.numbering import as_number
from rulegen.interpreter.operations import has_text
from rulegen.model import And, Or, TextMatch, Value
from rulegen.solver.intervals import Interval, apply, hull, probability, single

Point: TypeAlias = float | str


def as_point(value: Value) -> Point:
    return value if isinstance(value, str) else float(as_number(value))


def is_same_text(left: str, right: str, exact: bool) -> bool:
    return left == right if exact else spelling_key(left) == spelling_key(right)


class Atom(NamedTuple):
    """A variable against literals. `op` is `in`, `not in`, `missing`, or an order such as `<=`."""

    variable: str
    op: str
    values: tuple[Point, ...] = ()


class RampAtom(NamedTuple):
    """One ramp of a term, in its lower or its upper reading."""

    variable: str
    rises: bool
    start: float
    end: float
    negated: bool


Lowered: TypeAlias = Atom | RampAtom | And["Lowered"] | Or["Lowered"]
ALWAYS: Lowered = And(())
NEVER: Lowered = Or(())


def present(variable: str) -> Atom:
    return Atom(variable, "not in")


def atoms_in(conditions: Iterable[Lowered]) -> Iterator[Atom | RampAtom]:
    for condition in conditions:
        if isinstance(condition, And | Or):
            yield from atoms_in(condition.parts)
        else:
            yield condition


@dataclass(frozen=True)
class Free:
    """An input. Each of `spellings` stands for all the unnamed spellings of one value."""

    reader: CellReader
    spellings: frozenset[str] = frozenset()


@dataclass(frozen=True)
class CellValue:
    """What one program reads from a raw cell, where two programs read it differently."""

    raw: str
    reader: CellReader
    marks: tuple[float, ...] = ()  # the numbers that it takes for blanks


@dataclass(frozen=True)
class FixedValue:
    value: float | None


@dataclass(frozen=True)
class Computation:
    """`op` is a key of `intervals.OPERATIONS`."""

    op: str
    operands: tuple[str, ...]


@dataclass(frozen=True)
class FirstMatch:
    """The place of the first of these crisp conditions that holds. One of them always does."""

    conditions: tuple[Lowered, ...]


@dataclass(frozen=True)
class Select:
    """The option whose place `selector` gives."""

    selector: str
    options: tuple[str, ...]


class ScorePart(NamedTuple):
    """An amount, times the midpoint of a condition's lower and upper degree."""

    lower: Lowered
    upper: Lowered
    amount: str


@dataclass(frozen=True)
class RuleScore:
    """The sum of some rules' parts in file order, or else the largest of them."""

    parts: tuple[ScorePart, ...]
    is_sum: bool = True


@dataclass(frozen=True)
class Margin:
    """One score less another. Parts that the two share cancel, so its bounds are tighter than theirs."""

    left: str
    right: str


@dataclass(frozen=True)
class Probability:
    """One score's share on a scale of odds or, with no `doubling`, of their sum (`otherwise` if it is 0)."""

    scores: tuple[str, ...]
    place: int
    doubling: float | None
    otherwise: float = 0.0


@dataclass(frozen=True)
class TextPattern:
    """1 if an input passes a test of text, and else 0. With no `match`, the test is of equality."""

    subject: str
    match: TextMatch | None
    text: str
    exact: bool

    def matches(self, value: str) -> bool:
        if self.match is None:
            return is_same_text(value, self.text, self.exact)
        return has_text(value, self.match, self.text, self.exact)


@dataclass(frozen=True)
class SameText:
    """1 if two inputs, neither blank, hold the same text, and else 0."""

    left: str
    right: str
    exact: bool


@dataclass(frozen=True)
class Movement:
    """-1, 0 or 1: the way that a variable moves when an input is raised, with `new` its value after that.

    `causes` pairs each variable that it is computed from with its copy and, if it has one, its movement.
    """

    old: str
    new: str
    causes: tuple[tuple[str, str, str | None], ...] = ()
    margin: str | None = None


@dataclass(frozen=True)
class Subject:
    """What a query is about: the variables that its goals may name, and those that link two programs."""

    variables: tuple[str, ...]
    links: tuple[str, ...] = ()


Definition: TypeAlias = (
    Free | CellValue | FixedValue | Computation | FirstMatch | Select | RuleScore | Margin | Probability
    | TextPattern | SameText | Movement | Subject
)  # fmt: skip


def reads_of(definition: Definition) -> Iterable[str]:
    match definition:
        case Free() | FixedValue():
            return ()
        case CellValue(source) | TextPattern(source):
            return (source,)
        case Computation(_, operands) | Probability(operands):
            return operands
        case FirstMatch(conditions):
            return (atom.variable for atom in atoms_in(conditions))
        case Select(selector, options):
            return selector, *options
        case RuleScore(parts):
            tested = atoms_in(condition for part in parts for condition in (part.lower, part.upper))
            return *(atom.variable for atom in tested), *(part.amount for part in parts)
        case Margin(left, right) | SameText(left, right):
            return left, right
        case Movement(old, new, causes, margin):
            return filter(None, (old, new, margin, *(movement for _, _, movement in causes)))
        case Subject(variables, links):
            return *variables, *links
        case _:
            assert_never(definition)


Computed: TypeAlias = FixedValue | CellValue | Computation | Select | Probability


def interval_of(definition: Computed, read: Callable[[str], Interval], saturates: bool = False) -> Interval:
    """Bounds on a number, given those that `read` has for its operands."""
    match definition:
        case Computation(op, operands):
            return apply(op, list(map(read, operands)), saturates)
        case FixedValue(value):
            return single(value)
        case Select(selector, options):
            first, last, _ = read(selector)
            return hull(map(read, options[int(first) : int(last) + 1]))
        case Probability(scores, place, doubling, otherwise):
            return probability(list(map(read, scores)), place, doubling, otherwise)
        case CellValue(raw, _, marks):
            low, high, blank = read(raw)
            is_marked = any(low <= mark <= high for mark in marks)
            return single(None) if is_marked and low == high else Interval(low, high, blank or is_marked)
        case _:
            assert_never(definition)


def marked_numbers(reader: CellReader) -> list[float]:
    """The values that an input of any type but text reads as blanks, by its `missing` marks."""
    unmarked, found = CellReader(replace(reader.declared, missing=())), []
    for mark in reader.marks:
        with suppress(TableError):
            found.append(unmarked(mark))
    return [as_number(value) for value in found if value is not None]
