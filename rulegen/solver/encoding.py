"""Encode lowered conditions as constraints on regions.

A hidden variable computed from just one other, such as `income / 12` or a rule's `chance`, is tabulated
over that one's regions. Its tests are then tests of that variable, and need no arithmetic during a search.
"""

from typing import cast

from rulegen.model import And, Or
from rulegen.solver.definitions import (
    Atom,
    FirstMatch,
    FixedValue,
    Free,
    Lowered,
    Margin,
    RampAtom,
    RuleScore,
    ScorePart,
    atoms_in,
)
from rulegen.solver.degrees import Degree, FuzzyJoin, midpoint
from rulegen.solver.domains import NumberDomain
from rulegen.solver.partition import DomainPartition
from rulegen.solver.search import Constraint, Within, both, either, joined, opposite
from rulegen.solver.sums import Summand, WeightedSum, collected
from rulegen.solver.variables import VariableTable


class Encoding:
    """All that a table's variables need must be in it by now. If it `saturates`, no arithmetic overflows."""

    def __init__(self, table: VariableTable, saturates: bool = False) -> None:
        self.table, self.saturates = table, saturates
        self.partition = DomainPartition(table, saturates)
        self.domains = self.partition.domains
        self._sums: dict[str, WeightedSum | None] = {}
        self._definitions: dict[str, list[Constraint]] = {}
        self._matches: dict[str, list[Constraint]] = {}

    def may(self, condition: Lowered, must: bool = False) -> Constraint:
        """Where a condition's degree may be above 0 or, if `must`, is 1. If it is crisp, both agree."""
        if isinstance(condition, Atom):
            return self.within(condition.variable, self.domains[condition.variable].passing(condition))
        if isinstance(condition, RampAtom):
            domain = cast(NumberDomain, self.domains[condition.variable])
            return self.within(condition.variable, domain.touching(condition, must))
        return joined([self.may(part, must) for part in condition.parts], isinstance(condition, Or))

    def within(self, variable: str, regions: int) -> Constraint:
        """A constraint on the variable itself is left only where its source's region does not settle it."""
        if (tabulated := self.partition.tabulated(variable)) is None:
            return Within(variable, regions)
        source, images = tabulated
        may = sum(own for image, own in images.items() if image & regions)
        must = sum(own for image, own in images.items() if not image & ~regions)
        if may == must:
            return Within(source, must)
        doubtful = both(Within(source, may), Within(variable, regions))
        return either(Within(source, must), doubtful) if must else doubtful

    def needs_no_theory(self, variable: str) -> bool:
        """Whether the constraints alone decide a variable's tests."""
        tabulated = self.partition.tabulated(variable)
        if tabulated and all(image.bit_count() == 1 for image in tabulated[1]):
            variable = tabulated[0]
        return isinstance(self.table.definitions[variable], Free | FirstMatch | FixedValue)

    def matches(self, first_match: str) -> list[Constraint]:
        """Where each of its conditions holds."""
        if first_match not in self._matches:
            conditions = cast(FirstMatch, self.table.definitions[first_match]).conditions
            self._matches[first_match] = list(map(self.may, conditions))
        return self._matches[first_match]

    def definition(self, first_match: str) -> list[Constraint]:
        """The clauses that tie a first match to its conditions."""
        if first_match not in self._definitions:
            clauses = self._definitions[first_match] = []
            for place, holding in enumerate(self.matches(first_match)[:-1]):
                own = self.domains[first_match].region(place)
                clauses.append(either(holding, Within(first_match, ~own)))
                clauses.append(either(opposite(holding), Within(first_match, 2 * own - 1)))
        return self._definitions[first_match]

    def sum_of(self, variable: str) -> WeightedSum | None:
        """The summands of a score, or of a margin between two sums."""
        if variable not in self._sums:
            summands = self._summands(variable)
            is_exact = bool(cast(NumberDomain, self.domains[variable]).step)
            self._sums[variable] = (
                None if summands is None else WeightedSum(summands, self.domains, is_exact, self.saturates)
            )
        return self._sums[variable]

    def _summands(self, variable: str) -> list[Summand] | None:
        match self.table.definitions[variable]:
            case RuleScore(parts):
                return list(map(self._summand, parts))
            case Margin(left, right) if (
                cast(RuleScore, self.table.definitions[left]).is_sum
                and cast(RuleScore, self.table.definitions[right]).is_sum
            ):
                added, taken = (cast(WeightedSum, self.sum_of(side)).summands for side in (left, right))
                return collected([*added, *(each._replace(factor=-each.factor) for each in taken)])
        return None

    def _summand(self, part: ScorePart) -> Summand:
        degree = self._degree(part.lower)
        if part.lower != part.upper:
            degree = FuzzyJoin(midpoint, (degree, self._degree(part.upper)))
        constant = self.table.as_constant(part.amount)
        if constant is None or constant.value is None:
            return Summand(degree, 1.0, part.amount)
        return Summand(degree, constant.value)

    def _degree(self, condition: Lowered) -> Degree:
        if isinstance(condition, RampAtom):
            return condition
        if isinstance(condition, Atom) or all(isinstance(atom, Atom) for atom in atoms_in([condition])):
            return self.may(condition)
        return FuzzyJoin(
            min if isinstance(condition, And) else max, tuple(map(self._degree, condition.parts))
        )
