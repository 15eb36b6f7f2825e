"""The languages that rules are exported to. `export`, `verify` and the workbench go through this table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from rulegen.errors import ExportError, OptionError
from rulegen.exporters.python import to_python
from rulegen.exporters.python.running import run_python
from rulegen.exporters.running import ExportJob, ExportRun, RawTable
from rulegen.exporters.sql import to_sql
from rulegen.exporters.sql.dialects import DIALECTS
from rulegen.exporters.sql.running import run_embedded
from rulegen.model import Program
from rulegen.text import did_you_mean


@dataclass(frozen=True)
class Target:
    """`render(program, decision=..., **options)` gives the text, or raises ExportError with the reason.

    `run` runs the export on each engine that is at hand. Read one run's rows before taking the next.
    """

    title: str
    extension: str
    render: Callable[..., str]
    run: Callable[[ExportJob, RawTable], Iterator[ExportRun]]
    options: tuple[str, ...] = ()
    dialects: tuple[str, ...] = ()

    def supports(self, program: Program, **options: Any) -> bool:
        try:
            self.render(program, **options)
        except ExportError:
            return False
        return True


TARGETS = {
    "python": Target("Python", ".py", to_python, run_python),
    "sql": Target(
        "SQL",
        ".sql",
        to_sql,
        run_embedded,
        options=("dialect", "table", "view", "proba", "reason", "prefix", "db"),
        dialects=("standard", *DIALECTS),
    ),
}


def target_named(name: str) -> Target:
    if name not in TARGETS:
        hint = did_you_mean(name, TARGETS) or f" There are {', '.join(TARGETS)}."
        raise OptionError(f"There is no export to {name!r}.{hint}")
    return TARGETS[name]
