"""Features that are no column of the table and need no `let`, since a test can spell them out.

None is of `Type.NUMBER`, so none takes a ramp or goes into a ratio. conditions.py writes their tests.
"""

from dataclasses import dataclass

from rulegen.learners.common.problem import Feature
from rulegen.model import Function


@dataclass(frozen=True, eq=False, kw_only=True)
class Ranks(Feature):
    """An ordered category, whose `values` are places in its `order`."""

    @property
    def is_ordered(self) -> bool:
        return True


@dataclass(frozen=True, eq=False, kw_only=True)
class CalendarPart(Feature):
    """The weekday, hour or month of the column `name`: a category if it has `levels`, or else ordered."""

    function: Function

    @property
    def is_ordered(self) -> bool:
        return not self.levels


@dataclass(frozen=True, eq=False, kw_only=True)
class ColumnComparison(Feature):
    """How the column `name` stands to `other`. The levels are <, = and >, or for text != and =."""

    other: str


@dataclass(frozen=True, eq=False, kw_only=True)
class WordPresence(Feature):
    """Whether the column `name` contains `word`."""

    word: str
