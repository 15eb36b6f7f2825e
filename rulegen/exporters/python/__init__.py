"""Export decisions as a Python module that needs the standard library alone."""

from collections.abc import Iterable
from types import ModuleType

from rulegen.exporters.python.module import PythonModule
from rulegen.garbage import collection_paused
from rulegen.model import Program


@collection_paused()
def to_python(program: Program, decision: str | Iterable[str] | None = None, reasons: int = 0) -> str:
    """The source of a module with `predict`, `predict_proba` and `explain`, which also runs as a script.

    `explain` and the script give up to so many `reasons`.
    """
    answers = program.chosen(decision)
    return PythonModule(program.needed_by(answers), answers, reasons).source()


def compile_python(
    program: Program, decision: str | Iterable[str] | None = None, reasons: int = 0
) -> ModuleType:
    """The exported module, ready to call. A bad row raises KeyError or ValueError."""
    module = ModuleType("rules")
    exec(compile(to_python(program, decision, reasons), "<exported rules>", "exec"), module.__dict__)
    return module
