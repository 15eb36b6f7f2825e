"""Export a decision as SQL: one CASE expression, a SELECT or a view."""

from rulegen.errors import OptionError
from rulegen.exporters.sql.dialects import dialect_named
from rulegen.exporters.sql.statements import expression, select
from rulegen.exporters.sql.syntax import Syntax
from rulegen.model import Program


def to_sql(
    program: Program,
    dialect: str | None = None,
    *,
    table: str | None = None,
    view: str | None = None,
    decision: str | None = None,
    proba: bool = False,
    reason: bool = False,
    prefix: str = "",
) -> str:
    """An expression for the label or, given a table, a SELECT of its columns, `prediction` and `rule`.

    `view` makes a view of that SELECT. `proba` adds a column for each label's probability, and `reason` one
    for the rule's `because`. `prefix` goes before the name of each added column.
    """
    program, syntax = program.only(decision), Syntax(dialect_named(dialect))
    if table is None:
        options = {"view": view is not None, "proba": proba, "reason": reason, "prefix": prefix}
        if given := [name for name, value in options.items() if value]:
            raise OptionError(f"--{given[0]} needs a whole SELECT. Name the table with --table.")
        return expression(program, syntax)
    if view is not None and view.lower() == table.lower():
        raise OptionError("The view needs another name than its table.")
    created = None if view is None else syntax.path(view)
    return select(
        program, syntax, syntax.path(table), view=created, proba=proba, reason=reason, prefix=prefix
    )
