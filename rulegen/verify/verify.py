"""Run the exports, and compare every row's answer with the interpreter's."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rulegen.errors import OptionError, TableError
from rulegen.exporters.registry import TARGETS, Target, target_named
from rulegen.exporters.running import ExportJob, ExportRun, has_probabilities
from rulegen.model import Program
from rulegen.model.outputs import OutputKind, outputs
from rulegen.remote.running import run_remotely
from rulegen.remote.spark import as_remote
from rulegen.results import Result
from rulegen.tables import ReadOptions
from rulegen.text import listed
from rulegen.verify.cases import Cases, made_cases, table_cases
from rulegen.verify.comparison import AnswerComparison, Trial

_REASON_COLUMN = re.compile(r"reason_(100|[1-9]\d?)[\"`\]]")
_WORDS = {OutputKind.RULE: "rule", OutputKind.POINTS: "points", OutputKind.PROBABILITY: "probabilities"}


@dataclass(frozen=True)
class Verification(Result):
    """`untried` says which exports could not be run, and why. `notes` are the table reader's."""

    ok: bool
    compared: tuple[str, ...]
    trials: tuple[Trial, ...]
    untried: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        verdict = f"Every row has the interpreter's {listed(self.compared)}."
        if not self.ok:
            verdict = "An export differs from the interpreter." if self.trials else "Nothing could be run."
        return "\n".join([*map(str, self.trials), *self.untried, verdict])


def verify(
    program: Program,
    table: Any = None,
    *,
    decision: str | Sequence[str] | None = None,
    to: str | None = None,
    dialect: str | None = None,
    sql: str | None = None,
    reasons: int = 0,
    **reading: Any,
) -> Verification:
    """Run the exports on rows made from the rules' thresholds, and on the cells of `table` as they stand.

    `to` names the one export to run.
    Given a `Database` or a Spark DataFrame, run that engine's SQL there instead. With a `dialect`, run only
    the SQL in that one, and with `sql`, only that text, as `to_sql` gave it. `reasons` is how many
    reasons to compare too; by default, as many as the text has.
    """
    decisions, options = program.chosen(decision), ReadOptions(**reading)
    program = program.needed_by(decisions)
    wanted = outputs(decisions, has_probabilities(program, decisions))
    reasons = reasons or max(map(int, _REASON_COLUMN.findall(sql or "")), default=0)
    job = ExportJob(program, decisions, wanted, dialect, sql, reasons)
    comparison = AnswerComparison(job, options)
    remote = as_remote(table)
    if remote or dialect is not None or sql is not None:
        if to not in (None, "sql"):
            raise OptionError(f"--db, --dialect and --sql run SQL, so they do not go with --to {to}.")
        to = "sql"
    targets = list(TARGETS.values()) if to is None else [target_named(to)]
    tables = [] if remote else [made_cases(program)]
    if table is not None and not remote:
        tables.append(table_cases(program, table, options))
        _require_rows(tables[-1].name, tables[-1].raw.height)
    runs = [(run_remotely(remote, job), remote.name, None)] if remote else _runs(job, tables, targets)
    trials, untried, places = list[Trial](), list[str](), set[int]()
    for run, name, cases in runs:
        if run.untried:
            untried.append(f"{run.engine} was not run. {run.untried}")
        else:
            trials.append(comparison.trial(run, name, cases))
            places.update(run.places)
            _require_rows(name, trials[-1].rows)
    compared = (each for at, each in enumerate(wanted) if at in places)
    words = [_WORDS.get(each.kind, "label" if each.decision.labels else "number") for each in compared]
    words += ["reasons"] * (max(places, default=0) >= len(wanted))
    return Verification(
        bool(trials) and not any(each.differing for each in trials),
        tuple(dict.fromkeys(words)),
        tuple(trials),
        tuple(dict.fromkeys(untried)),
        tables[-1].notes if tables else (),
    )


def _runs(
    job: ExportJob, tables: Sequence[Cases], targets: Sequence[Target]
) -> Iterator[tuple[ExportRun, str, Cases | None]]:
    for cases in tables:
        for target in targets:
            yield from ((run, cases.name, cases) for run in target.run(job, cases.raw))


def _require_rows(name: str, height: int) -> None:
    if not height:
        raise TableError(f"{name} has no rows, so there is nothing to compare.")
