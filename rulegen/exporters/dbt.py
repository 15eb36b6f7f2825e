"""Export decisions as a dbt model, with the file's examples as its unit tests."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rulegen.check.examples import example_case, is_expected
from rulegen.errors import OptionError, RulegenError
from rulegen.exporters.lowering.program import LoweredProgram
from rulegen.exporters.sql import WRITTEN_BY, added_columns, title_of
from rulegen.exporters.sql.clauses import selected
from rulegen.exporters.sql.dialects import dialect_named
from rulegen.exporters.sql.statements import SqlWriter
from rulegen.exporters.sql.steps import Named
from rulegen.exporters.sql.syntax import Syntax
from rulegen.files import PathLike, replacing
from rulegen.garbage import collection_paused
from rulegen.language.spelling import name_text
from rulegen.model import Example, Program, Type, Value
from rulegen.model.outputs import stem_of
from rulegen.text import listed

# dbt compares rows in any order, so this column ties each expected row to its given one.
_NUMBER_COLUMN = "rulegen_example"
_SOURCE = "\0"  # no SQL literal or name can hold this


@collection_paused()
def save_dbt(
    program: Program,
    path: PathLike,
    *,
    table: str | None = None,
    dialect: str | None = None,
    decision: str | Iterable[str] | None = None,
    proba: bool = False,
    reason: bool = False,
    reasons: int = 0,
    prefix: str = "",
) -> list[str]:
    """Write the model to `path` and its unit tests beside it, and return notes for the user.

    `table` is the model to select from, or `source.table`. The other options are those of `to_sql`.
    """
    model = Path(path)
    source, tests_path = _source_call(table, model), model.parent / f"{model.stem}_unit_tests.yml"
    answers, syntax = program.chosen(decision), Syntax(dialect_named(dialect))
    writer = SqlWriter(LoweredProgram(program.needed_by(answers)), syntax)
    added = added_columns(writer, answers, proba, reason, prefix, reasons)
    sql = writer.select(_SOURCE, added, title_of(answers, syntax))
    text = _without_jinja(sql.rstrip("\n")).replace(_SOURCE, f"{{{{ {source} }}}}")
    columns = {each.name: f"{stem_of(each, answers, prefix)}prediction" for each in answers}
    tests = list(_unit_tests(program, columns, syntax, model.stem, source))
    is_ours = tests_path.is_file() and WRITTEN_BY.encode() in tests_path.read_bytes()
    if tests and tests_path.exists() and not is_ours:
        raise RulegenError(f"{tests_path} exists, and rulegen did not write it. Rename it or the model.")
    with replacing(model) as draft:
        draft.write_bytes(f"{text}\n".encode())
        if tests:
            with replacing(tests_path) as tests_draft:
                tests_draft.write_bytes(f"# {WRITTEN_BY}\n{_yaml({'unit_tests': tests})}".encode())
        elif is_ours:
            tests_path.unlink()
    notes = [f"Wrote the examples as unit tests to {tests_path}."] if tests else []
    expected = dict.fromkeys(name for example in program.examples for name, _ in example.expected)
    if untested := [name_text(name) for name in expected if name not in columns]:
        notes.append(
            f"What the examples expect of {listed(untested)} is not tested, since the model has no such "
            "column. Repeat --decision for each decision that it should have."
        )
    return notes


def _source_call(table: str | None, model: Path) -> str:
    if model.suffix != ".sql" or not re.fullmatch(r"\w+", model.stem):
        raise OptionError(f"A dbt model's file has a name such as loan_decisions.sql, not {model.name!r}.")
    if table is None or not re.fullmatch(r"[\w-]+(\.[\w-]+)?", table):
        raise OptionError("Name the model to select from with --table, or a source's table as source.table.")
    if table.lower() == model.stem.lower():
        raise OptionError("The model needs a different name from the one that it selects from.")
    parts = table.split(".")
    return f"{'source' if parts[1:] else 'ref'}({', '.join(map(repr, parts))})"


def _unit_tests(
    program: Program, columns: Mapping[str, str], syntax: Syntax, model: str, source: str
) -> Iterator[dict[str, Any]]:
    """dbt takes a column that a row leaves out for NULL, so each set of expected columns has its own test."""
    groups: dict[tuple[str, ...], list[tuple[int, Example]]] = {}
    for number, example in enumerate(program.examples, 1):
        if names := tuple(name for name in columns if name in dict(example.expected)):
            groups.setdefault(names, []).append((number, example))
    inputs = list(program.needed_by(program.chosen(columns)).inputs)
    for at, (names, examples) in enumerate(groups.items(), 1):
        syntax.require_distinct([*inputs, _NUMBER_COLUMN], "Rename the input.")
        given = [_given_row(program, inputs, syntax, *each) for each in examples]
        expected = [
            {_NUMBER_COLUMN: number} | {columns[name]: _expected(program, example, name) for name in names}
            for number, example in examples
        ]
        # As SQL, the rows keep their values, which dbt would otherwise cast to the types of the real table.
        # dbt renders them twice: with the YAML file, and then as a model.
        rows = _without_jinja(_without_jinja("\nUNION ALL\n".join(given)))
        yield {
            "name": f"{model}_examples{f'_{at}' if at > 1 else ''}",
            "model": model,
            "given": [{"input": source, "format": "sql", "rows": rows}],
            "expect": {"rows": expected},
        }


def _given_row(program: Program, inputs: Sequence[str], syntax: Syntax, number: int, example: Example) -> str:
    def literal(name: str) -> str:
        value, kind = dict(example.given).get(name), program.inputs[name].type
        if value is None:
            return syntax.null(Type.TEXT if kind is Type.CATEGORY else kind)
        return syntax.double(value) if isinstance(value, float) else syntax.value(value)

    cells = [Named(syntax.name(name), program.inputs[name].type, literal(name)) for name in inputs]
    return selected("", [Named(syntax.name(_NUMBER_COLUMN), Type.INTEGER, str(number)), *cells], "", 0)


def _expected(program: Program, example: Example, name: str) -> Value | None:
    """dbt compares numbers exactly, so one that passes within the tolerance gets all its digits."""
    answer = example_case(program, example).verdicts[name].value
    stated = (value for each, value in example.expected if each == name and not is_expected(answer, value))
    value = next(stated, answer)
    return _without_jinja(value) if isinstance(value, str) else value


def _without_jinja(text: str) -> str:
    """A template that gives this text. Jinja would also change a carriage return, and drop a last newline."""
    return re.sub(r"\{(?=[{%#\r\n])|\r|\n\Z", lambda found: f"{{{{ {found[0]!r} }}}}", text)


def _yaml(content: object) -> str:
    import yaml

    class BlockDumper(yaml.SafeDumper):  # type: ignore[misc]
        """Writes SQL as a block."""

    def text(dumper: Any, value: str) -> Any:
        style = "|" if value.startswith("SELECT") else None
        return dumper.represent_scalar("tag:yaml.org,2002:str", value, style)

    BlockDumper.add_representer(str, text)
    settings = {"sort_keys": False, "allow_unicode": True, "default_flow_style": None, "width": math.inf}
    return str(yaml.dump(content, Dumper=BlockDumper, **settings))
