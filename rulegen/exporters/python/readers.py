"""Copy the interpreter's readers of cells into an export, so that the two cannot drift apart."""

import ast
from collections.abc import Iterable
from functools import cache
from importlib.resources import files


def copy_readers(wanted: Iterable[str]) -> tuple[set[tuple[str, str]], list[str]]:
    """What the wanted functions import, as modules and names, and their source with all that they use."""
    lines, statements = _cells()
    needed, imports, sources = set(wanted), set(), []
    for node in reversed(statements):
        if isinstance(node, ast.ImportFrom):
            imports |= {(str(node.module), each.name) for each in node.names if each.name in needed}
        elif _defined_by(node) in needed:
            needed |= {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
            start = node.lineno - 1
            while lines[start - 1].startswith("#"):
                start -= 1
            sources.append("\n".join(lines[start : node.end_lineno]))
    return imports, sources[::-1]


@cache
def _cells() -> tuple[list[str], list[ast.stmt]]:
    source = (files("rulegen.interpreter") / "cells.py").read_text("utf-8")
    return source.splitlines(), ast.parse(source).body


def _defined_by(node: ast.stmt) -> str | None:
    match node:
        case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None
