"""The languages that rules are exported to. `export`, `verify` and the workbench go through this table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rulegen.errors import OptionError
from rulegen.exporters.dbt import save_dbt
from rulegen.exporters.javascript import to_javascript
from rulegen.exporters.javascript.running import run_javascript
from rulegen.exporters.pmml import to_pmml
from rulegen.exporters.pmml.running import run_pmml
from rulegen.exporters.python import to_python
from rulegen.exporters.python.running import run_python
from rulegen.exporters.running import ExportJob, ExportRun, RawTable
from rulegen.exporters.sql import to_sql
from rulegen.exporters.sql.dialects import DIALECTS
from rulegen.exporters.sql.running import run_embedded
from rulegen.exporters.xlsx import save_xlsx
from rulegen.text import did_you_mean


@dataclass(frozen=True)
class Target:
    """`render(program, decision=..., **options)` gives the text, or raises ExportError with the reason.

    `run` runs the export on each engine that is at hand. Read one run's rows before taking the next.
    """

    title: str  # on the workbench's Download menu
    extension: str
    render: Callable[..., str]
    run: Callable[[ExportJob, RawTable], Iterator[ExportRun]]
    options: tuple[str, ...] = ()
    dialects: tuple[str, ...] = ()


TARGETS = {
    "python": Target("Python", ".py", to_python, run_python, options=("reasons",)),
    "sql": Target(
        "SQL",
        ".sql",
        to_sql,
        run_embedded,
        options=("dialect", "table", "view", "proba", "reason", "reasons", "prefix", "db"),
        dialects=("standard", *DIALECTS),
    ),
    "javascript": Target("JavaScript", ".mjs", to_javascript, run_javascript, options=("reasons",)),
    "pmml": Target("PMML", ".pmml", to_pmml, run_pmml, options=("reasons", "prefix")),
}


@dataclass(frozen=True)
class FileTarget:
    """An export that is saved, not printed. `save(program, path, decision=..., **options)` returns notes."""

    extension: str
    save: Callable[..., list[str]]
    options: tuple[str, ...] = ()


FILE_TARGETS = {
    "xlsx": FileTarget(".xlsx", save_xlsx),
    "dbt": FileTarget(".sql", save_dbt, options=("dialect", "table", "proba", "reason", "reasons", "prefix")),
}


def target_named(name: str) -> Target:
    if name in FILE_TARGETS:
        raise OptionError(f"The export to {name} must be saved to a path. Call to_{name}(path).")
    if name not in TARGETS:
        hint = did_you_mean(name, TARGETS) or f" There are {', '.join(TARGETS)}."
        raise OptionError(f"There is no export to {name!r}.{hint}")
    return TARGETS[name]
