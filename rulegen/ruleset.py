"""RuleSet, the Python face of a .rules file. Each method hands its work to the layer that owns it.

Those layers are imported on use, so that loading rules costs neither NumPy nor polars.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rulegen.files import PathLike, write_text
from rulegen.language import parser
from rulegen.language.writer import write
from rulegen.model import Label, Program

if TYPE_CHECKING:
    from rulegen.interpreter.arrays import Array
    from rulegen.interpreter.columns import Evaluation

Row = Mapping[str, Any]


def parse(text: str) -> RuleSet:
    """Read rules from .rules text."""
    return RuleSet(parser.parse(text), text)


def load(path: PathLike) -> RuleSet:
    """Read rules from a .rules file."""
    text = parser.read_text(path)
    return RuleSet(parser.parse(text, str(path)), text, Path(path).name)


class RuleSet:
    """Rules to run, explain, check and export. `str()` gives their text.

    A table is a path or a pandas, polars or Arrow table; `reading` takes the options for a file, such as
    `sheet` and `encoding`. `decision` names the decision to answer, where the file has several.
    """

    def __init__(
        self, program: Program, text: str | None = None, name: str = "rules", notes: tuple[str, ...] = ()
    ) -> None:
        self.program, self.name = program, name
        self.notes = notes  # what the learner had to say
        self._text = text
        self._predictors: dict[str | None, Callable[[Row], Label]] = {}

    def __str__(self) -> str:
        if self._text is None:
            self._text = write(self.program)
        return self._text

    def __repr__(self) -> str:
        sizes = (f"{name}: {len(each.rules)} rules" for name, each in self.program.decisions.items())
        return f"<RuleSet {', '.join(sizes)}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSet) and self.program == other.program

    def __hash__(self) -> int:
        return hash(self.program)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (str(self), self.name, self.notes)

    @property
    def labels(self) -> tuple[Label, ...]:
        """The answer's labels, in the order of the columns of `predict_proba`."""
        return self.program.decision().labels

    def save(self, path: PathLike) -> None:
        write_text(path, str(self))

    def predict(self, table: Any, *, decision: str | None = None, **reading: Any) -> Array:
        """Each row's label."""
        return self._evaluation(table, decision, reading).labels()

    def predict_proba(self, table: Any, *, decision: str | None = None, **reading: Any) -> Array:
        """Each row's probability for each label."""
        return self._evaluation(table, decision, reading).probabilities()

    def predict_one(self, row: Row, *, decision: str | None = None) -> Label:
        """The label of one row, which maps column names to values, typed or as text."""
        try:
            return self._predictors[decision](row)
        except (LookupError, ValueError, OverflowError):
            return self._predict_first(row, decision)

    def _predict_first(self, row: Row, decision: str | None) -> Label:
        """The slow way round: say what is wrong with the row, or else compile the rules for later rows."""
        from rulegen.interpreter.inputs import bind_row
        from rulegen.interpreter.row import Case

        program = self.program.only(decision)
        return Case(program, bind_row(program, row)).verdicts[program.decision().name].label

    def _evaluation(self, source: Any, decision: str | None, reading: Mapping[str, Any]) -> Evaluation:
        from rulegen.interpreter.columns import Evaluation
        from rulegen.tables import ReadOptions, read_inputs

        program = self.program.only(decision)
        table = read_inputs(source, program.inputs.values(), ReadOptions(**reading))
        return Evaluation(program, table.columns, table.height)


def _unpickle(text: str, name: str, notes: tuple[str, ...]) -> RuleSet:
    return RuleSet(parser.parse(text), text, name, notes)
