"""The lists of values that the templates of SQL lay out."""

from collections.abc import Mapping, Sequence

from rulegen.exporters.layout import Break, Code, Group, joined, render
from rulegen.exporters.sql.quoting import comment
from rulegen.exporters.sql.steps import Named
from rulegen.exporters.sql.syntax import in_form

WIDTH = 120


def laid_out(code: Code, steps: int = 0) -> str:
    return "  " * steps + render(code, WIDTH, "  ", steps)


def listed(values: Sequence[Named], steps: int, forms: Mapping[str, str]) -> str:
    """A line for each value, without its name, and in the form for its type if there is one."""
    items = (_noted(each, in_form(forms.get(each.type, "{0}"), each.code)) for each in values)
    return laid_out(Group(*joined(items, ",", Break(None))), steps)


def selected(kept: str, values: Sequence[Named], source: str, steps: int) -> str:
    """A SELECT of the columns that are `kept`, such as `*`, and these values."""
    items = (_noted(each, Group(each.code, f" AS {each.name}" if each.name else "")) for each in values)
    head = f"SELECT {kept}," if kept else "SELECT"
    tail = (Break(), f"FROM {source}") if source else ()
    return laid_out(Group(head, Break(steps=1), *joined(items, ",", Break(None, 1)), *tail), steps)


def table_of(names: Sequence[str], rows: Sequence[Sequence[Code]], has_values: bool) -> str:
    """Rows of constants: as VALUES, or else as a UNION whose first row names the columns."""
    if has_values:
        tuples = (Group("(", *joined(row, ", "), ")") for row in rows)
        return laid_out(Group("VALUES ", *joined(tuples, ",", Break(steps=1, fills=len(names) == 2))), 1)
    first = [Group(cell, f" AS {name}") for cell, name in zip(rows[0], names, strict=True)]
    selects = (Group("SELECT ", *joined(row, ", ")) for row in (first, *rows[1:]))
    return laid_out(Group(*joined(selects, Break(None), "UNION ALL ")), 1)


def _noted(value: Named, code: Code) -> Code:
    return Group(comment(value.note), Break(None), code) if value.note else code
