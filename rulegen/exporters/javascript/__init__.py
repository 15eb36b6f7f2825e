"""Export decisions as an ES module that has no dependencies."""

from collections.abc import Iterable

from rulegen.exporters.javascript.module import JavaScriptModule
from rulegen.garbage import collection_paused
from rulegen.model import Program


@collection_paused()
def to_javascript(program: Program, decision: str | Iterable[str] | None = None, reasons: int = 0) -> str:
    """The source of a module with `predict`, `predictProba` and `explain`, which gives so many `reasons`."""
    answers = program.chosen(decision)
    return JavaScriptModule(program.needed_by(answers), answers, reasons).source()
