"""Copy helpers into an export. It reads cells by the interpreter's own code, so the two cannot differ."""

import ast
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from rulegen.exporters.helpers import Definition, with_dependencies

_SOURCES = ("exporters/python/runtime.py", "interpreter/cells.py")


class Helpers(NamedTuple):
    imports: set[tuple[str, str]]  # each a module, and a name in it
    constants: list[str]
    functions: list[str]


def copy_helpers(wanted: Iterable[str]) -> Helpers:
    """The source of the wanted names, with all that they use."""
    modules, definitions = _library()
    needed = with_dependencies(wanted, definitions)
    copied = [each for name, each in definitions.items() if name in needed]
    return Helpers(
        {(module, name) for name, module in modules.items() if name in needed},
        [each.source for each in copied if not each.is_function],
        [each.source for each in copied if each.is_function],
    )


def helper_names() -> list[str]:
    """The names that a helper may take in the module."""
    modules, definitions = _library()
    return [*modules, *definitions]


@cache
def _library() -> tuple[dict[str, str], dict[str, Definition]]:
    """The module of each imported name, and each definition."""
    modules, definitions = dict[str, str](), dict[str, Definition]()
    for path in _SOURCES:
        source = (files("rulegen") / path).read_text("utf-8")
        lines = source.splitlines()
        for node in ast.parse(source).body:
            match node:
                case ast.ImportFrom(str(module), names) if not module.startswith("rulegen"):
                    modules |= {each.name: module for each in names}
                case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                    start = node.lineno - 1
                    while lines[start - 1].startswith(("#", "@")):
                        start -= 1
                    reads = frozenset(each.id for each in ast.walk(node) if isinstance(each, ast.Name))
                    text = "\n".join(lines[start : node.end_lineno])
                    definitions[name] = Definition(text, reads, isinstance(node, ast.FunctionDef))
    return modules, definitions
