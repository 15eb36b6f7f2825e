"""A sheet as rows of styled cells, before it is written."""

from dataclasses import dataclass, field
from enum import Enum, auto

from rulegen.model import Place


class CellStyle(Enum):
    TITLE = auto()
    SETTING = auto()
    ASIDE = auto()  # a comment, or a setting that an approver need not read
    IF_BAND = auto()
    THEN_BAND = auto()
    HEADING = auto()
    ANSWER_HEADING = auto()
    NAME = auto()
    CONDITION = auto()
    TEXT = auto()
    ANSWER = auto()
    NUMBER = auto()
    COUNTS = auto()


StyledCell = tuple[str | float, CellStyle]


@dataclass
class SheetLayout:
    """Rows and columns count from 0. `choices` are the values of a column's drop-down list."""

    name: str
    rows: list[list[StyledCell]] = field(default_factory=list)
    headings: range = range(0)  # the rows that stay in view, and are printed on every page
    styles: list[CellStyle] = field(default_factory=list)  # of each column's cells
    choices: dict[int, list[str]] = field(default_factory=dict)

    def add_line(self, text: str, style: CellStyle = CellStyle.SETTING) -> None:
        self.rows.append([(text, style)] if text else [])

    def add_comments(self, place: Place) -> None:
        for comment in place.above:
            self.add_line(comment, CellStyle.ASIDE)

    def add_headings(
        self, columns: list[tuple[str, CellStyle]], band: dict[int, str] | None = None, first_answer: int = 0
    ) -> None:
        """`band` has the words of the row above the headings, such as IF and THEN, by column."""
        start, sides = len(self.rows), [bool(band) and at >= first_answer for at in range(len(columns))]
        if band:
            styles = [CellStyle.THEN_BAND if side else CellStyle.IF_BAND for side in sides]
            self.rows.append([(band.get(at, ""), style) for at, style in enumerate(styles)])
        styles = [CellStyle.ANSWER_HEADING if side else CellStyle.HEADING for side in sides]
        self.rows.append([(text, style) for (text, _), style in zip(columns, styles, strict=True)])
        self.headings, self.styles = range(start, len(self.rows)), [style for _, style in columns]

    def add_row(self, values: list[str | float]) -> None:
        """A number takes the style for numbers, and any other value that of its column."""
        styled = zip(values, self.styles, strict=True)
        self.rows.append([(x, CellStyle.NUMBER if isinstance(x, float) else style) for x, style in styled])
