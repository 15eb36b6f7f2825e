"""Run the SQL export in the database or Spark session that holds the table, for `verify`."""

from rulegen.errors import OptionError, TableError
from rulegen.exporters.running import ExportJob, ExportRun
from rulegen.exporters.sql.dialects import STANDARD
from rulegen.exporters.sql.running import SqlEngine, run_in, written_dialect
from rulegen.remote.source import SqlSource


def run_remotely(remote: SqlSource, job: ExportJob) -> ExportRun:
    own, asked = remote.syntax.dialect, written_dialect(job)
    if asked and asked not in (own, STANDARD):
        raise OptionError(f"This SQL is for {asked.title}, and the database is {own.title}.")
    spelled = {name: remote.find(name) for name in job.program.inputs}
    for name, column in spelled.items():
        if job.written is None and name != column and not (own.folds_case and name.lower() == column.lower()):
            raise TableError(
                f"The export reads {name!r}, which to {own.title} is not the column {column!r}. "
                "Spell the input as the table does, or export with --db."
            )
    # The table's first column often tells its rows apart.
    shown = spelled | {name: name for name in remote.columns[:1] if name not in spelled.values()}
    engine = SqlEngine(
        remote.syntax,
        remote.source,
        remote.rows,
        lambda select: [field.name for field in remote.describe(f"(\n{select}\n)")],
        spelled,
        {name: remote.fetched(column) for name, column in shown.items()},
    )
    return run_in(engine, job, asked)
