"""Export decisions as SQL: one CASE expression, a SELECT or a view."""

from collections.abc import Iterable, Mapping, Sequence

from rulegen.errors import ExportError, OptionError
from rulegen.exporters.lowering.nodes import Scalar
from rulegen.exporters.lowering.program import LoweredProgram
from rulegen.exporters.sql.dialects import dialect_named
from rulegen.exporters.sql.statements import SqlWriter
from rulegen.exporters.sql.stored import StoredColumn
from rulegen.exporters.sql.syntax import Syntax
from rulegen.garbage import collection_paused
from rulegen.language.spelling import name_text
from rulegen.model import Decision, Program
from rulegen.model.outputs import OutputKind, outputs, reason_outputs, stem_of
from rulegen.text import listed

FOR_ONE_TABLE = ", for this table's types"
WRITTEN_BY = "Written by rulegen: to change it, edit the .rules file and export it again."


@collection_paused()
def to_sql(
    program: Program,
    dialect: str | None = None,
    *,
    table: str | None = None,
    view: str | None = None,
    decision: str | Iterable[str] | None = None,
    proba: bool = False,
    reason: bool = False,
    reasons: int = 0,
    prefix: str = "",
    stored: Mapping[str, StoredColumn] | None = None,
) -> str:
    """An expression for the answer or, given a table, a SELECT of its columns, `prediction` and `rule`.

    `view` makes a view of that SELECT. `proba` adds a column for each label's probability, and `reason` one
    for the rule's `because`. `reasons` adds `reason_1` and so on. `prefix` goes before the name of each added
    column. `stored` has what is known of the inputs' columns.
    """
    answers, syntax = program.chosen(decision), Syntax(dialect_named(dialect))
    writer = SqlWriter(LoweredProgram(program.needed_by(answers)), syntax, stored or {})
    if table is None:
        options = {"--view": view is not None, "--proba": proba, "--reason": reason, "--prefix": prefix}
        options |= {"--reasons": reasons != 0, "More than one --decision": len(answers) > 1}
        if given := [name for name, value in options.items() if value]:
            raise OptionError(f"{given[0]} needs a whole SELECT. Name the table with --table.")
        return writer.expression(writer.lowered.variables[answers[0].name])
    if view is not None and view.lower() == table.lower():
        raise OptionError("The view needs a different name from its table.")
    title = title_of(answers, syntax, is_for_one_table=bool(stored))
    columns = added_columns(writer, answers, proba, reason, prefix, reasons)
    return writer.select(syntax.path(table), columns, title, None if view is None else syntax.path(view))


def title_of(answers: Sequence[Decision], syntax: Syntax, is_for_one_table: bool = False) -> str:
    """The comment that heads a SELECT. `verify` reads the dialect from it."""
    names = listed(name_text(each.name) for each in answers)
    return f"Decide {names}, in {syntax.dialect.title}{FOR_ONE_TABLE * is_for_one_table}. {WRITTEN_BY}"


def added_columns(
    writer: SqlWriter,
    answers: Sequence[Decision],
    proba: bool = False,
    reason: bool = False,
    prefix: str = "",
    reasons: int = 0,
) -> dict[str, Scalar]:
    """The columns that `rulegen run` adds. If the engine cannot take a label's name, all go by position."""
    columns: list[tuple[str, Scalar]] = []
    wanted, ranks = outputs(answers, proba, prefix), reason_outputs(answers, reasons, prefix)
    for decision in answers:
        own, stem = [each for each in wanted if each.decision is decision], stem_of(decision, answers, prefix)
        names = [each.name for each in own]
        try:
            writer.syntax.require_distinct(map(writer.syntax.name, names), "")
        except ExportError:
            for at, each in enumerate(own):
                if each.label is not None and each.name != f"{stem}points":
                    word = "p" if each.kind is OutputKind.PROBABILITY else "points"
                    names[at] = f"{stem}{word}_{decision.labels.index(each.label) + 1}"
        columns += zip(names, map(writer.lowered.output, own), strict=True)
        if reason:
            columns.append((f"{stem}reason", writer.lowered.reason(decision.name)))
        own_ranks = (each.name for each in ranks if each.decision is decision)
        columns += zip(own_ranks, writer.lowered.reasons(decision.name, reasons), strict=True)
    writer.syntax.require_distinct((name for name, _ in columns), "Rename a decision.")
    return dict(columns)
