"""Put printed SQL together as an expression or a SELECT, within the engine's limits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from rulegen.errors import ExportError
from rulegen.exporters.layout import Code, Group
from rulegen.exporters.lowering.nodes import Constant, Lookup, Scalar, Variable, constant
from rulegen.exporters.lowering.program import LoweredProgram
from rulegen.exporters.sql.clauses import laid_out, listed, selected, table_of
from rulegen.exporters.sql.printer import SqlPrinter, are_plain
from rulegen.exporters.sql.quoting import comment
from rulegen.exporters.sql.steps import Named
from rulegen.exporters.sql.stored import StoredColumn
from rulegen.exporters.sql.syntax import Syntax
from rulegen.exporters.templating import fill

# Up to this growth and these steps, it is quicker to work a value out at each use than to keep it.
_CHEAP_GROWTH, _CHEAP_STEPS = 8, 20
# A table of the rules may have this many cells or, as a UNION, this many rows.
_TABLE_CELLS, _UNION_ROWS = 50_000, 100
# SQLite thinks a shorter table not worth an index, and would work the rule out again for each of its rows.
_SCANNED_RULES = 50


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
        return self._checked(laid_out(code) + "\n")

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
            listed=listed,
            selected=selected,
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
            inline = self._printed([root], True, qualifier)
            [code] = inline.results
            if isinstance(code, str):
                return code
            fits = code.depth <= dialect.max_depth and code.case_depth <= dialect.max_case_depth
            size = max(code.size, inline.longest_case // _CHEAP_GROWTH)
            if fits and (size <= dialect.max_repeating_bytes or self._is_one_list):
                return code
        if not dialect.has_row_subqueries:
            return None
        results = [Named("", root.type, named.results[0])]
        self._require_limits(steps, results)
        parts = {"steps": steps, "results": results, "fence": self._fence(growth, steps), "depth": depth}
        return fill("sql/subquery.sql.j2", selected=selected, **parts).strip()

    def _by_rule_table(self, added: Mapping[str, Scalar]) -> dict[str, object] | None:
        """If all the columns follow from the reported rule, join that to a table of the rules."""
        dialect, values = self.syntax.dialect, {name: _defined(root) for name, root in added.items()}
        lookups = {name: each for name, each in values.items() if isinstance(each, Lookup)}
        keys = [name for name in added if name not in lookups]
        if not dialect.joins_rules or not lookups or len(keys) != 1:
            return None
        rule, names = added[keys[0]], list(next(iter(lookups.values())).results)
        if (
            not 1 < len(names) <= (_TABLE_CELLS // len(added) if dialect.has_values else _UNION_ROWS)
            or any(each.key is not rule for each in lookups.values())
            or not all(
                isinstance(cell, Constant) for each in lookups.values() for cell in each.results.values()
            )
            or not (dialect.has_row_subqueries or (are_plain(names) and self._is_one_list))
            or (code := self._scalar(rule, "t.", prefers_inline=not dialect.names_inputs, depth=0)) is None
        ):
            return None
        cells = (
            lookups[own].results[name] if own in lookups else constant(name)
            for name in names
            for own in added
        )
        printed = self._printed(list(cells), inline=True).results
        rows = [printed[at : at + len(added)] for at in range(0, len(printed), len(added))]
        return {
            "shape": "rule_table",
            "names": list(added),
            "key": keys[0],
            "table": table_of(list(added), rows, dialect.has_values),
            "is_short": len(rows) <= _SCANNED_RULES,
            "rule": laid_out(code),
        }

    def _by_steps(self, added: Mapping[str, Scalar]) -> dict[str, object]:
        dialect = self.syntax.dialect
        if dialect.shape == "columns":  # with neither LATERAL nor EXCLUDE, each column has its own steps
            codes = [self._scalar(root, "t.", prefers_inline=True, depth=1) or "" for root in added.values()]
            results = _named(added, codes)
            self._require_limits([], results)
            return {"shape": "lateral", "steps": [], "results": results}
        printed = self._printed(list(added.values()), inline=False)
        results = _named(added, printed.results)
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
        whole = Group(*(value.code for value in values))
        for needed, limit, what, cure in [
            (whole.depth, dialect.max_depth, "levels of brackets", "Split the deepest rule."),
            (whole.case_depth, dialect.max_case_depth, "levels of CASE", "Split the deepest rule."),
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


def _named(added: Mapping[str, Scalar], codes: Iterable[Code]) -> list[Named]:
    return [Named(name, root.type, code) for (name, root), code in zip(added.items(), codes, strict=True)]
