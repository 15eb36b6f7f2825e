"""Put printed SQL together as an expression or a SELECT, within the engine's limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rulegen.errors import ExportError
from rulegen.exporters.layout import Break, Code, Group, joined, render
from rulegen.exporters.lowering.nodes import Constant, Lookup, Scalar, Variable
from rulegen.exporters.lowering.program import LoweredProgram
from rulegen.exporters.sql.printer import SqlPrinter, are_plain
from rulegen.exporters.sql.quoting import comment
from rulegen.exporters.sql.steps import Named
from rulegen.exporters.sql.stored import StoredColumn
from rulegen.exporters.sql.syntax import Syntax, in_form
from rulegen.exporters.templating import fill
from rulegen.model import Type

WIDTH = 120
# An expression repeats a let, a score or a decision at each use. Engines are slow to plan a larger one.
_REPEATING_BYTES = 300_000
# Up to this growth and these steps, it is quicker to work a value out at each use than to keep it.
_CHEAP_GROWTH, _CHEAP_STEPS = 8, 20
# A table of the rules may have this many cells or, as a UNION, this many rows.
_TABLE_CELLS, _UNION_ROWS = 50_000, 100


@dataclass(frozen=True)
class SqlWriter:
    """`stored` has what is known of the table's columns, each under its input's name if it has one."""

    lowered: LoweredProgram
    syntax: Syntax
    stored: Mapping[str, StoredColumn] = field(default_factory=dict)

    def expression(self, root: Scalar, qualifier: str = "") -> str:
        self.syntax.require_distinct(self.lowered.program.inputs, "Rename one.")
        code = self._scalar(root, qualifier, prefers_inline=True, depth=0)
        if code is None:
            cure = "Export a SELECT, which names its steps, with --table."
            raise ExportError(f"These rules are too large or nest too deeply for one expression. {cure}")
        return self._checked(render(code, WIDTH, "  ") + "\n")

    def select(
        self, source: str, columns: Mapping[str, Scalar], title: str = "", view: str | None = None
    ) -> str:
        """The source's columns, and then these. `source` and `view` are SQL already."""
        syntax, inputs = self.syntax, self.lowered.program.inputs
        syntax.require_distinct(inputs, "Rename one.")
        for taken in (inputs, {each.name for each in self.stored.values()}):
            syntax.require_distinct([*taken, *columns], "Give the added columns a --prefix.")
        added = {syntax.name(name): root for name, root in columns.items()}
        text = fill(
            "sql/statement.sql.j2",
            title=title and comment(title),
            view=view,
            dialect=syntax.dialect,
            source=source,
            listed=_listed,
            selected=_selected,
            **(self._by_rule_table(added) or self._by_steps(added)),
        )
        return self._checked(text, is_view=view is not None)

    def _printed(self, roots: Sequence[Scalar], inline: bool, qualifier: str = "t.") -> SqlPrinter:
        return SqlPrinter(self.lowered, roots, self.syntax, inline, qualifier, self.stored)

    def _scalar(self, root: Scalar, qualifier: str, prefers_inline: bool, depth: int) -> Code | None:
        """One value as an expression: written out in full, or else as a subquery with steps."""
        dialect, named = self.syntax.dialect, self._printed([root], False, qualifier)
        steps, growth = named.steps.arranged(), named.steps.growth(named.results)
        if not dialect.has_row_subqueries or (prefers_inline and growth <= _CHEAP_GROWTH) or not steps:
            [code] = self._printed([root], True, qualifier).results
            if isinstance(code, str):
                return code
            fits = code.depth <= dialect.max_depth and code.case_depth <= dialect.max_case_depth
            if fits and (code.size <= _REPEATING_BYTES or self._is_one_list):
                return code
        if not dialect.has_row_subqueries:
            return None
        results = [Named("", root.type, named.results[0])]
        self._require_limits(steps, results)
        parts = {"steps": steps, "results": results, "fence": self._fence(growth, steps), "depth": depth}
        return fill("sql/subquery.sql.j2", selected=_selected, **parts).strip()

    def _by_rule_table(self, added: Mapping[str, Scalar]) -> dict[str, object] | None:
        """If all the columns follow from the reported rule, join that to a table of the rules."""
        dialect, values = self.syntax.dialect, {name: _defined(root) for name, root in added.items()}
        lookups = {name: each for name, each in values.items() if isinstance(each, Lookup)}
        keys = [name for name in added if name not in lookups]
        if not dialect.joins_rules or not lookups or len(keys) != 1:
            return None
        rule, names = added[keys[0]], list(next(iter(lookups.values())).results)
        cells = [
            [lookups[c].results[name] if c in lookups else Constant(name, Type.TEXT) for c in added]
            for name in names
        ]
        if (
            any(each.key is not rule for each in lookups.values())
            or not 1 < len(names) <= (_TABLE_CELLS // len(added) if dialect.has_values else _UNION_ROWS)
            or not all(isinstance(cell, Constant) for row in cells for cell in row)
            or not (dialect.has_row_subqueries or (are_plain(names) and self._is_one_list))
            or (code := self._scalar(rule, "t.", prefers_inline=not dialect.names_inputs, depth=0)) is None
        ):
            return None
        flat = self._printed([cell for row in cells for cell in row], inline=True).results
        rows = [flat[at : at + len(added)] for at in range(0, len(flat), len(added))]
        if dialect.has_values:
            tuples = (Group("(", *joined(row, ", "), ")") for row in rows)
            table = Group("VALUES ", *joined(tuples, ",", Break(steps=2, fills=len(added) == 2)))
        else:
            rows[0] = [Group(cell, f" AS {name}") for cell, name in zip(rows[0], added, strict=True)]
            table = Group(
                *joined((Group("SELECT ", *joined(row, ", ")) for row in rows), Break(None, 1), "UNION ALL ")
            )
        return {
            "shape": "rule_table",
            "names": list(added),
            "key": keys[0],
            "table": render(table, WIDTH - 2, "  "),
            "rule": render(code, WIDTH, "  "),
        }

    def _by_steps(self, added: Mapping[str, Scalar]) -> dict[str, object]:
        dialect = self.syntax.dialect
        if dialect.shape == "columns":  # with neither LATERAL nor EXCLUDE, each column has its own steps
            codes = [self._scalar(root, "t.", prefers_inline=True, depth=1) or "" for root in added.values()]
            results = [
                Named(name, root.type, code) for (name, root), code in zip(added.items(), codes, strict=True)
            ]
            self._require_limits([], results)
            return {"shape": "lateral", "steps": [], "results": results}
        printed = self._printed(list(added.values()), inline=False)
        results = [
            Named(n, root.type, code) for (n, root), code in zip(added.items(), printed.results, strict=True)
        ]
        steps, growth = printed.steps.arranged(), printed.steps.growth(printed.results)
        self._require_limits(steps, results)
        shape, fence = dialect.shape if steps else "lateral", self._fence(growth, steps)
        if shape == "lateral" and fence and steps:
            shape = "lateral_with"
        if dialect.has_lateral_aliases and self._is_one_list and growth <= _CHEAP_GROWTH and steps:
            steps = [[value for step in steps for value in step]]  # so a row works out only what it reaches
        return {"shape": shape, "steps": steps, "results": results, "fence": fence}

    @property
    def _is_one_list(self) -> bool:
        program = self.lowered.program
        return (
            len(program.decisions) == 1
            and program.decision().policy.is_ordered
            and len(program.lets) <= _CHEAP_STEPS
        )

    def _fence(self, growth: float, steps: Sequence[object]) -> str:
        return self.syntax.dialect.fence if growth > _CHEAP_GROWTH or len(steps) > _CHEAP_STEPS else ""

    def _require_limits(self, steps: Sequence[Sequence[Named]], results: Sequence[Named]) -> None:
        dialect, values = self.syntax.dialect, [*(value for step in steps for value in step), *results]
        groups = [Group(value.code) for value in values]
        for needed, limit, what, cure in [
            (
                max(each.depth for each in groups),
                dialect.max_depth,
                "levels of brackets",
                "Split the deepest rule.",
            ),
            (
                max(each.case_depth for each in groups),
                dialect.max_case_depth,
                "levels of CASE",
                "Split the deepest rule.",
            ),
            (len(steps), dialect.max_steps, "steps", "Shorten the chain of lets and decisions."),
            (len(values), dialect.max_columns, "named values", "Use fewer inputs, terms or labels."),
        ]:
            if needed > limit:
                raise ExportError(
                    f"These rules need {needed:,} {what}, and {dialect.title} takes {limit:,}. {cure}"
                )

    def _checked(self, text: str, is_view: bool = False) -> str:
        dialect, size = self.syntax.dialect, len(text.encode())
        limit = (is_view and dialect.max_view_bytes) or dialect.max_bytes
        if limit is not None and size > limit:
            place = " in a view" if limit == dialect.max_view_bytes else ""
            raise ExportError(f"This SQL has {size:,} bytes, and {dialect.title} takes {limit:,}{place}.")
        return text


def _defined(root: Scalar) -> Scalar:
    return root.value if isinstance(root, Variable) and root.value is not None else root


def _items(values: Sequence[Named], forms: Mapping[str, str] | None) -> list[Code]:
    """Each value with its note above: named, or else bare in the form for its type."""
    items: list[Code] = []
    for value in values:
        note = (comment(value.note), Break(None)) if value.note else ()
        if forms is None and value.name:
            items.append(Group(*note, Group(value.code, f" AS {value.name}")))
        else:
            items.append(Group(*note, in_form((forms or {}).get(value.type, "{0}"), value.code)))
    return items


def _listed(values: Sequence[Named], steps: int, forms: Mapping[str, str] | None = None) -> str:
    """A line for each value."""
    return "  " * steps + render(Group(*joined(_items(values, forms), ",", Break(None))), WIDTH, "  ", steps)


def _selected(kept: str, values: Sequence[Named], source: str, steps: int) -> str:
    """A SELECT of the columns that are `kept`, such as `*`, and these values."""
    items = joined(_items(values, None), ",", Break(None, 1))
    tail = (Break(), f"FROM {source}") if source else ()
    return "  " * steps + render(
        Group(f"SELECT {kept}," if kept else "SELECT", Break(steps=1), *items, *tail), WIDTH, "  ", steps
    )
