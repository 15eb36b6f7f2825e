"""Put translated rules together as an expression or a SELECT, within the engine's limits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rulegen.errors import ExportError
from rulegen.exporters.layout import Break, Code, Group, render
from rulegen.exporters.sql.decisions import Decisions
from rulegen.exporters.sql.dialects import STANDARD, Dialect
from rulegen.exporters.sql.quoting import comment
from rulegen.exporters.sql.steps import Named
from rulegen.exporters.sql.syntax import Syntax, in_form
from rulegen.exporters.templating import fill
from rulegen.language.spelling import name_text, value_text
from rulegen.model import Decision, Policy, Program, Type

WIDTH = 100
# An expression repeats a let, a score or a decision at each use. Engines are slow to plan a larger one.
_REPEATING_BYTES = 300_000


def expression(program: Program, syntax: Syntax) -> str:
    dialect, answer = syntax.dialect, program.decision()
    syntax.require_distinct(program.inputs, "Rename one.")
    inline = not (dialect.steps_in_expression and _repeats(program))
    decisions = Decisions(program, syntax, inline, qualifier="")
    code = decisions.label(answer)
    if steps := decisions.steps.steps:
        result = Named("", program.types[answer.name], code, "")
        _require_limits(dialect, steps, [result])
        text = fill("sql/subquery.sql.j2", dialect=dialect, steps=steps, result=result, listed=_listed)
        return _checked(dialect, text)
    if not _fits_inline(program, dialect, code):
        cure = "Export a SELECT, which names its steps, with --table."
        raise ExportError(f"These rules are too large or nest too deeply for one expression. {cure}")
    return _checked(dialect, render(code, WIDTH, "  ") + "\n")


def select(
    program: Program,
    syntax: Syntax,
    source: str,
    *,
    view: str | None = None,
    proba: bool = False,
    reason: bool = False,
    prefix: str = "",
) -> str:
    """`source` and `view` are SQL already: a quoted name or, for the source, a subquery."""
    dialect, answer = syntax.dialect, program.decision()
    if dialect.steps_are_exact:
        syntax = Syntax(replace(dialect, exact="{0}"))
    # DuckDB may reorder the rows around a subquery, so standard SQL does without steps where it can.
    inline = dialect is STANDARD and _is_one_list(program)
    names = result_names(syntax, answer, prefix, proba, reason)
    syntax.require_distinct(program.inputs, "Rename one.")
    syntax.require_distinct([*program.inputs, *names], "Give the added columns a --prefix.")
    decisions = Decisions(program, syntax, inline, qualifier="t.")
    if inline and not _fits_inline(program, dialect, decisions.label(answer)):
        decisions = Decisions(program, syntax, inline=False, qualifier="t.")
    outputs = zip(names, _results(decisions, proba, reason), strict=True)
    results = [Named(syntax.name(name), kind, code, "") for name, (kind, code) in outputs]
    steps = decisions.steps.steps
    _require_limits(dialect, steps, results)
    if dialect.shape == "json_each" and _is_one_list(program) and len(steps) <= 2 and len(results) == 2:
        dialect = replace(dialect, shape="subqueries", fence="")  # so few steps can be written twice
    text = fill(
        "sql/statement.sql.j2",
        title=comment(f"Decide {name_text(answer.name)}, in {dialect.title}."),
        shape=dialect.shape if steps else "lateral",
        dialect=dialect,
        view=view,
        source=source,
        steps=steps,
        results=results,
        listed=_listed,
    )
    return _checked(dialect, text)


def result_names(
    syntax: Syntax, answer: Decision, prefix: str, proba: bool, reason: bool = False
) -> list[str]:
    """The names that `rulegen run` gives. If the engine cannot take a label's, all labels go by position."""
    words = (value_text(label) if isinstance(label, bool) else label for label in answer.labels)
    chances = [f"{prefix}p_{word}" for word in words if proba]
    try:
        syntax.require_distinct(map(syntax.name, chances), "")
    except ExportError:
        chances = [f"{prefix}p_{at}" for at in range(1, len(chances) + 1)]
    return [f"{prefix}prediction", f"{prefix}rule", *chances, *[f"{prefix}reason"] * reason]


def _results(decisions: Decisions, proba: bool, reason: bool) -> list[tuple[Type, Code]]:
    syntax, answer = decisions.syntax, decisions.answer
    label = decisions.program.types[answer.name], decisions.label(answer)
    extras = [(Type.NUMBER, decisions.probability(answer, each)) for each in answer.labels if proba]
    if reason:
        none = f"CAST(NULL AS {syntax.dialect.text_type})"
        reasons = [syntax.value(rule.reason) if rule.reason else none for rule in answer.branches]
        extras.append((Type.TEXT, decisions.by_rule(answer, reasons)))
    return [label, (Type.TEXT, decisions.rule(answer)), *extras]


def _listed(values: Sequence[Named], steps: int, forms: Mapping[str, str] | None = None) -> str:
    """A line for each value, with its note above: named, or else bare in the form for its type."""
    lines = []
    for value in values:
        note = (comment(value.note), Break(None)) if value.note else ()
        item = (
            Group(value.code, f" AS {value.name}")
            if forms is None
            else in_form(forms.get(value.type, "{0}"), value.code)
        )
        lines.append(
            "  " * steps + render(Group(*note, item, "," * (value is not values[-1])), WIDTH, "  ", steps)
        )
    return "\n".join(lines)


def _fits_inline(program: Program, dialect: Dialect, code: Code) -> bool:
    return isinstance(code, str) or (
        code.depth <= dialect.max_depth and (code.size <= _REPEATING_BYTES or not _repeats(program))
    )


def _repeats(program: Program) -> bool:
    return bool(program.lets) or not _is_one_list(program)


def _is_one_list(program: Program) -> bool:
    return len(program.decisions) == 1 and program.decision().policy is Policy.FIRST


def _require_limits(dialect: Dialect, steps: Sequence[Sequence[Named]], results: Sequence[Named]) -> None:
    values = [*(value for step in steps for value in step), *results]
    depth = max(value.code.depth if isinstance(value.code, Group) else 0 for value in values)
    for needed, limit, what, cure in [
        (depth, dialect.max_depth, "levels of brackets", "Split the deepest rule or let."),
        (len(steps), dialect.max_steps, "steps", "Shorten the chain of lets and decisions."),
        (len(values), dialect.max_columns, "named values", "Use fewer inputs, terms or labels."),
    ]:
        if needed > limit:
            raise ExportError(
                f"These rules need {needed:,} {what}, and {dialect.title} takes {limit:,}. {cure}"
            )


def _checked(dialect: Dialect, text: str) -> str:
    size = len(text.encode())
    if dialect.max_bytes is not None and size > dialect.max_bytes:
        raise ExportError(f"This SQL has {size:,} bytes, and {dialect.title} takes {dialect.max_bytes:,}.")
    return text
