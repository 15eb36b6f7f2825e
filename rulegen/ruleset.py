"""RuleSet, the Python face of a .rules file. Each method hands its work to the layer that owns it.

Those layers are imported on use, so that loading rules costs neither NumPy nor polars.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rulegen.files import PathLike, write_text
from rulegen.interpreter.inputs import bind_row
from rulegen.language import parser
from rulegen.language.edits import with_counts_of
from rulegen.language.formatting import formatted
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

    def formatted(self) -> RuleSet:
        """The same rules and comments, in the one layout."""
        return self._rewritten(formatted(str(self)))

    def predict(self, table: Any, *, decision: str | None = None, **reading: Any) -> Array:
        """Each row's label."""
        return self._evaluation(table, decision, reading).labels()

    def predict_proba(self, table: Any, *, decision: str | None = None, **reading: Any) -> Array:
        """Each row's probability for each label."""
        return self._evaluation(table, decision, reading).probabilities()

    def predict_one(self, row: Row, *, decision: str | None = None) -> Label:
        """The label of one row, which maps column names to values, typed or as text."""
        predict = self._predictors.get(decision)
        if predict is None:
            from rulegen.exporters.python import compile_python

            predict = self._predictors[decision] = compile_python(self.program, decision).predict
        try:
            return predict(row)
        except (LookupError, ValueError, OverflowError):
            bind_row(self.program.only(decision), row)  # raises the error that names the column
            raise

    def run(self, table: Any, output: PathLike, **options: Any) -> Any:
        """Write the table's rows, each with its prediction and rule."""
        from rulegen.running import run

        return run(self.program, table, output, **options)

    def explain(self, row: Row, *, decision: str | None = None) -> Any:
        """Why the row gets its answer."""
        from rulegen.analysis.explain import explain

        return explain(self.program, row, decision)

    def why_not(self, row: Row, label: Label, **options: Any) -> Any:
        """The smallest changes to the row that lead to `label`."""
        from rulegen.analysis.why_not import why_not

        return why_not(self.program, row, label, **options)

    def check(self) -> Any:
        """Dead and redundant rules, stale counts and failing examples."""
        from rulegen.analysis.check import check

        return check(self._parsed())

    def diff(self, new: RuleSet, table: Any = None, **options: Any) -> Any:
        """Which rules differ in `new`, and which cases get another answer."""
        from rulegen.analysis.diff import diff

        return diff(self.program, new.program, table, **options)

    def evaluate(self, table: Any, **options: Any) -> Any:
        """How good the rules are on a table with outcomes, as a whole and rule by rule."""
        from rulegen.analysis.evaluation import evaluate

        return evaluate(self.program, table, **options)

    def recount(self, table: Any, **options: Any) -> RuleSet:
        """These rules with the counts of this table and a new seal. The rest of the text stays as it is."""
        from rulegen.analysis.counting import recount

        program = self._parsed()
        return self._rewritten(with_counts_of(str(self), program, recount(program, table, **options)))

    def to_python(self, *, decision: str | None = None) -> str:
        """A Python module that needs the standard library alone."""
        from rulegen.exporters.python import to_python

        return to_python(self.program, decision)

    def to_sql(self, dialect: str | None = None, **options: Any) -> str:
        """A SQL expression or, with `table`, a whole query."""
        from rulegen.exporters.sql import to_sql

        return to_sql(self.program, dialect, **options)

    def verify(self, table: Any = None, **options: Any) -> Any:
        """Run the exports and compare them with the interpreter, row by row."""
        from rulegen.engines.verify import verify

        return verify(self.program, table, **options)

    def report(self, table: Any = None, **options: Any) -> str:
        """One self-contained HTML page for a reviewer."""
        from rulegen.pages.report import report

        return report(self._parsed(), table, **options)

    def _repr_html_(self) -> str:
        from rulegen.pages.report import rules_html

        return rules_html(self.program)

    def _rewritten(self, text: str) -> RuleSet:
        return RuleSet(parser.parse(text), text, self.name)

    def _parsed(self) -> Program:
        """The program with its places in the text, which learned rules lack."""
        return self.program if self.program.statements[0].place.line else parser.parse(str(self))

    def _evaluation(self, source: Any, decision: str | None, reading: Mapping[str, Any]) -> Evaluation:
        from rulegen.interpreter.columns import Evaluation
        from rulegen.tables import ReadOptions, read_inputs

        program = self.program.only(decision)
        table = read_inputs(source, program.inputs.values(), ReadOptions(**reading))
        return Evaluation(program, table.columns, table.height)


def _unpickle(text: str, name: str, notes: tuple[str, ...]) -> RuleSet:
    return RuleSet(parser.parse(text), text, name, notes)
