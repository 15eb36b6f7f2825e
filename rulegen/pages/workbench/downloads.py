"""Files to download: the rules, their exports, and lists of rows."""

import re
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from rulegen.errors import RulegenError
from rulegen.exporters.registry import target_named
from rulegen.pages.workbench.drafts import RulesDraft, stale_decisions
from rulegen.pages.workbench.row_lists import RowList
from rulegen.tables.writing import write_table
from rulegen.verify.cleaning import cleaning_notes


@dataclass(frozen=True)
class Download:
    name: str
    text: str
    warning: str = ""


def export_download(draft: RulesDraft, decision: str, path: Path, form: str, dialect: str | None) -> Download:
    # Current counts are part of the rules as written, so only stale ones give way to the table's.
    is_recounted = bool(stale_decisions(draft.parsed)) or draft.runnable != draft.parsed
    if form == "rules":
        return Download(path.name, draft.counted_text if is_recounted else draft.text)
    program = draft.program if is_recounted else draft.parsed
    target, table = target_named(form), draft.tables.whole if draft.tables else None
    settings = {"dialect": dialect, "table": table.sql_name if table else "cases"}
    text = target.render(
        program, decision=decision, **{k: v for k, v in settings.items() if k in target.options}
    )
    notes = []
    if table and draft.run(decision):
        notes = cleaning_notes(program.only(decision), table.cells, table.options, sql=bool(target.dialects))
    lead = "This download would not give the page's answers on the table as it is saved."
    # A module must have a name that can be imported.
    return Download(
        re.sub(r"\W", "_", path.stem) + target.extension, text, "\n".join([lead, *notes]) if notes else ""
    )


def rows_download(draft: RulesDraft, found: RowList | None, kind: str, move: int | None) -> Download:
    """The rows with all their cells, as the table has them, and then their numbers and answers."""
    if draft.tables is None or found is None:
        raise RulegenError("There are no such rows to download.")
    cells, rows = draft.tables.whole.cells, np.sort(found.rows(move))
    dropped = np.ones(cells.height, np.bool_)
    dropped[rows] = False
    added = {"row": pl.Series(rows + 1)}
    added |= {"saved_prediction": found.before.series(rows)} if kind == "moved" else {}
    added["prediction"] = found.now.series(rows)
    frame = pl.DataFrame({_unused(name, cells.columns): column for name, column in added.items()})
    with TemporaryDirectory() as folder:
        path = Path(folder, "moved-rows.csv" if kind == "moved" else "wrong-rows.csv")
        write_table(path, (cells.without(dropped), frame), ())
        return Download(path.name, path.read_bytes().decode())


def _unused(name: str, taken: Container[str]) -> str:
    return _unused(f"rulegen_{name}", taken) if name in taken else name
