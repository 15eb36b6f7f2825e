"""RuleSet, the Python interface to a .rules file. Each method delegates to the package that does the work.

Those layers are imported on use, so that loading rules costs neither NumPy nor polars.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from inspect import signature
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from rulegen.files import PathLike, write_text
from rulegen.interpreter.inputs import bind_row
from rulegen.interpreter.row import Case
from rulegen.language import parser
from rulegen.language.edits import with_counts_of
from rulegen.language.formatting import formatted, formatted_like
from rulegen.language.writer import write
from rulegen.model import Label, Program
from rulegen.options import check_keywords, column_name, specs_of
from rulegen.read_options import ReadOptions

if TYPE_CHECKING:
    from rulegen.check.diff import RulesDiff
    from rulegen.check.findings import Findings
    from rulegen.evaluation.by_group import GroupedPerformance
    from rulegen.evaluation.classification import Performance
    from rulegen.evaluation.regression import NumericPerformance
    from rulegen.explain.consult import Consultation
    from rulegen.explain.explanation import Explanation
    from rulegen.explain.why_not import WhyNot
    from rulegen.interpreter.columns import Evaluation
    from rulegen.monitoring.results import Monitoring
    from rulegen.pages.report import Report
    from rulegen.running import Run
    from rulegen.suggestions.results import Suggestions
    from rulegen.verify.verify import Verification

Row = Mapping[str, Any]
Decisions = str | Sequence[str] | None
P = ParamSpec("P")
R = TypeVar("R")


def parse(text: str) -> RuleSet:
    """Read rules from .rules text."""
    return RuleSet(parser.parse(text), text)


def load(path: PathLike) -> RuleSet:
    """Read rules from a .rules file."""
    text = parser.read_text(path)
    return RuleSet(parser.parse(text, str(path)), text)


def import_rules(path: PathLike, *, sheet: str | None = None) -> RuleSet:
    """Read rules from the decision tables of an .xlsx workbook. Their `notes` say what was assumed."""
    from rulegen.decision_tables.importing import import_file

    imported = import_file(path, sheet)
    return RuleSet(parser.parse(imported.text), imported.text, imported.notes)


_COLUMN_OPTIONS = {"target", "by", "time", "weights", "frequency"}


def _checks_keywords(function: Callable[P, R]) -> Callable[P, R]:
    """Raise an OptionError with a hint for a misspelt keyword. `**reading` stands for the read options."""
    parameters = signature(function).parameters
    if any(each.kind is each.VAR_KEYWORD and name != "reading" for name, each in parameters.items()):
        return function
    known = {*parameters, *(specs_of(ReadOptions) if "reading" in parameters else ())} - {"reading"}

    @wraps(function)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> R:
        if keywords:
            check_keywords(keywords, known)
        return function(*arguments, **keywords)

    return checked


class RuleSet:
    """Rules to run, explain, check and export. `str()` gives their text. They never change.

    A table is a path or a pandas, polars or Arrow table, and a row maps column names to values, typed or as
    text. `decision` names the decision to answer, where the file has several; for a list of names, the
    `predict` methods give a dict by name. Further keywords are the options of the command of the same name,
    such as `sheet` and `encoding`.
    """

    def __init__(self, program: Program, text: str | None = None, notes: tuple[str, ...] = ()) -> None:
        self.program = program
        self.notes = notes  # what the learner or the import had to say
        self._text = text
        self._predictors: dict[str | None, Callable[[Row], Any]] = {}

    def __str__(self) -> str:
        if self._text is None:
            self._text = write(self.program)
        return self._text

    def __repr__(self) -> str:
        sizes = (f"{name}: {len(each.rules)} rules" for name, each in self.program.decisions.items())
        return f"<RuleSet {', '.join(sizes)}>"

    def _repr_html_(self) -> str:
        from rulegen.pages.report import rules_html

        return rules_html(self.program)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSet) and self.program == other.program

    def __hash__(self) -> int:
        return hash(self.program)

    def __reduce__(self) -> tuple[Any, ...]:
        return parse, (str(self),), {"notes": self.notes}

    @property
    def labels(self) -> tuple[Label, ...]:
        """The answer's labels, in the order of the columns of `predict_proba`. A number has none."""
        return self.program.decision().labels

    def save(self, path: PathLike) -> None:
        write_text(path, str(self))

    def formatted(self) -> RuleSet:
        """The same rules and comments, in the one layout."""
        return parse(formatted(str(self)))

    def predict(self, table: Any, *, decision: Decisions = None, **options: Any) -> Any:
        """A NumPy array of each row's label or number. A Spark DataFrame gains `prediction` and `rule`."""
        if spark := _spark_predictor(table):
            return _call(spark, self.program, table, decision=decision, **options)
        return self._each(table, decision, options, lambda evaluation: evaluation.predictions())

    def predict_proba(self, table: Any, *, decision: Decisions = None, **options: Any) -> Any:
        """A NumPy array of rows by `labels`. A Spark DataFrame comes back with a column for each label."""
        if spark := _spark_predictor(table):
            return _call(spark, self.program, table, decision=decision, proba=True, **options)
        return self._each(table, decision, options, lambda evaluation: evaluation.probabilities())

    def predict_indices(self, table: Any, *, decision: Decisions = None, **reading: Any) -> Any:
        """A NumPy array of each row's label as an index into `labels`, which is quicker than its text."""
        return self._each(table, decision, reading, lambda evaluation: evaluation.label_indices())

    @_checks_keywords
    def predict_one(self, row: Row, *, decision: Decisions = None) -> Any:
        """One row's label or number, by the Python export, which the first call compiles."""
        if decision is not None and not isinstance(decision, str):
            return {
                each.name: self.predict_one(row, decision=each.name) for each in self.program.chosen(decision)
            }
        predict = self._predictors.get(decision)
        if predict is None:
            from rulegen.exporters.python import compile_python

            predict = self._predictors[decision] = compile_python(self.program, decision).predict
        try:
            return predict(row)
        except (LookupError, OverflowError, TypeError, ValueError):
            program = self.program.only(decision)
            Case(program, bind_row(program, row))  # raises the RulegenError that names the cause
            raise

    def run(self, table: Any, output: PathLike | None = None, **options: Any) -> Run:
        """Add a prediction and a rule to every row. With no `output`, the result's `table` has them."""
        from rulegen.running import run

        return _call(run, self.program, _source(table), output, **options)

    def evaluate(
        self, table: Any, target: str | None = None, **options: Any
    ) -> Performance | NumericPerformance | GroupedPerformance:
        """How good the rules are on a table with outcomes, as a whole and rule by rule."""
        from rulegen.evaluation.evaluate import evaluate

        return _call(evaluate, self.program, _source(table), target=target, **options)

    def monitor(self, table: Any, *, baseline: Any = None, **options: Any) -> Monitoring:
        """Whether a table has shifted from the file's counts or from `baseline`. It needs no outcomes."""
        from rulegen.monitoring.monitor import monitor

        return _call(monitor, self.program, _source(table), baseline=_source(baseline), **options)

    def recount(self, table: Any, target: str | None = None, **options: Any) -> RuleSet:
        """These rules with the counts of this table and a new seal. The rest of the text stays as it is."""
        from rulegen.evaluation.recount import recount

        program = self._placed()
        recounted = _call(recount, program, _source(table), target=target, **options)
        return parse(formatted_like(str(self), with_counts_of(str(self), program, recounted)))

    @_checks_keywords
    def explain(self, row: Row, *, decision: str | None = None) -> Explanation:
        """Why the row gets its answer."""
        from rulegen.explain.single_row import explain

        return explain(self.program, row, decision)

    def why_not(self, row: Row, label: Label, **options: Any) -> WhyNot:
        """The smallest changes to the row that lead to `label`. The `fixed` inputs cannot change."""
        from rulegen.explain.why_not import why_not

        return _call(why_not, self.program, row, label, **options)

    @_checks_keywords
    def consult(self, given: Row | None = None, *, decision: str | None = None) -> Consultation:
        """A dialogue that asks only for the inputs that can still change the answer."""
        from rulegen.explain.consult import Consultation

        return Consultation(self.program, decision, given)

    def check(self) -> Findings:
        """Dead and redundant rules, stale counts and failing examples."""
        from rulegen.check.check import check

        return check(self._placed())

    def suggest(self, table: Any, target: str | None = None, **options: Any) -> Suggestions:
        """The best next edits, searched on some of the table's rows and judged on the others."""
        from rulegen.suggestions.suggest import suggest

        return _call(suggest, self._placed(), str(self), _source(table), target=target, **options)

    def diff(self, new: RuleSet | PathLike, table: Any = None, **options: Any) -> RulesDiff:
        """Which rules differ in `new`, or in the file of that name, and which cases get another answer."""
        from rulegen.check.diff import diff

        other = new if isinstance(new, RuleSet) else load(new)
        return _call(diff, self.program, _as_asked(other.program, options), _source(table), **options)

    @_checks_keywords
    def to_python(self, *, decision: Decisions = None, reasons: int = 0) -> str:
        """A Python module that needs the standard library alone."""
        from rulegen.exporters.python import to_python

        return to_python(self.program, decision, reasons)

    def to_sql(self, dialect: str | None = None, **options: Any) -> str:
        """A SQL expression or, with `table`, a whole query. With the URL `db`, one for that table's types."""
        return self.export("sql", dialect=dialect, **options)

    @_checks_keywords
    def to_xlsx(self, path: PathLike, *, decision: Decisions = None) -> None:
        """Write an Excel workbook of decision tables, which `import_rules` reads back."""
        from rulegen.exporters.xlsx import save_xlsx

        save_xlsx(self.program, path, decision=decision)

    def to_dbt(self, path: PathLike, **options: Any) -> None:
        """Write a dbt model that selects from `table`, and beside it the examples as unit tests."""
        from rulegen.exporters.dbt import save_dbt

        _call(save_dbt, self.program, path, **options)

    def export(self, to: str, **options: Any) -> str:
        """The rules in any language of `rulegen export` that is one text, with its options."""
        from rulegen.exporters.registry import target_named

        target = target_named(to)
        check_keywords(options, ["decision", *target.options])
        if (url := options.pop("db", None)) is not None:
            from rulegen.remote.database import export_options

            options = export_options(url, self.program, options)
        return target.render(self.program, **options)

    def verify(self, table: Any = None, **options: Any) -> Verification:
        """Run the exports and compare them with the interpreter, row by row."""
        from rulegen.verify.verify import verify

        return _call(verify, self.program, table, **options)

    def report(self, table: Any = None, **options: Any) -> Report:
        """One self-contained HTML page for a reviewer."""
        from rulegen.pages.report import report

        return _call(report, self._placed(), _source(table), **options)

    def _placed(self) -> Program:
        """The program with its places in the text, which rules fresh from a learner lack."""
        is_placed = all(each.place.end for each in self.program.statements)
        return self.program if is_placed else parser.parse(str(self))

    def _each(self, source: Any, decision: Decisions, reading: Row, read: Callable[[Evaluation], Any]) -> Any:
        """What `read` gives for one decision or, for a list of them, by name. The table is read once."""
        from rulegen.interpreter.columns import Evaluation
        from rulegen.tables import read_inputs

        if reading:
            check_keywords(reading, ["decision", *specs_of(ReadOptions)])
        chosen = self.program.chosen(decision)
        program = _as_asked(self.program.needed_by(chosen), reading)
        table = read_inputs(_source(source), program, ReadOptions(**reading) if reading else None)
        found = {
            each.name: read(Evaluation(program, table.columns, table.height, each.name)) for each in chosen
        }
        return found[chosen[0].name] if decision is None or isinstance(decision, str) else found


def _call(function: Callable[..., R], program: Program, /, *arguments: Any, **options: Any) -> R:
    options |= {name: column_name(name, options[name]) for name in options.keys() & _COLUMN_OPTIONS}
    return _checks_keywords(function)(_as_asked(program, options), *arguments, **options)


def _as_asked(program: Program, options: Row) -> Program:
    return program.with_exact_text() if options.get("exact_text") else program


def _source(table: Any) -> Any:
    """A Spark DataFrame as a table that is read where it lives. Any other table as it is."""
    if "pyspark" not in sys.modules:
        return table
    from rulegen.remote.spark import as_remote

    return as_remote(table) or table


def _spark_predictor(table: Any) -> Callable[..., Any] | None:
    if "pyspark" not in sys.modules:  # spares everyone else the import of the SQL exporter
        return None
    from rulegen.remote.spark import is_spark, predict

    return predict if is_spark(table) else None
