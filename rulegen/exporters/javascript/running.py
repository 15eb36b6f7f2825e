"""Run the JavaScript export in Node, as a program that imports it would."""

import json
import math
import shutil
from collections.abc import Iterator
from typing import Any, assert_never

from rulegen.exporters.engine_io import output_lines, scratch_file
from rulegen.exporters.javascript import to_javascript
from rulegen.exporters.running import (
    ExportJob,
    ExportRow,
    ExportRun,
    RawTable,
    is_float,
    plain_cell,
    with_floats,
)
from rulegen.exporters.templating import fill
from rulegen.model.outputs import Output, OutputKind

_EXACT_INTEGERS = 2**53


def run_javascript(job: ExportJob, table: RawTable) -> Iterator[ExportRun]:
    if (node := shutil.which("node")) is None:
        yield ExportRun("JavaScript", untried="It needs Node 18 or later, as `node` on the PATH.")
    else:
        yield ExportRun("JavaScript", range(len(job.columns)), _rows(node, job, table))


def _rows(node: str, job: ExportJob, table: RawTable) -> Iterator[ExportRow]:
    names = [each.name for each in job.decisions]
    paths = [
        *map(_path, job.outputs),
        *(["explain", x.decision.name, "reasons", x.rank] for x in job.reasons),
    ]
    are_floats = list(map(is_float, job.columns))
    with scratch_file("rows.jsonl") as path:
        path.with_name("rules.mjs").write_text(to_javascript(job.program, names, job.reason_count), "utf-8")
        runner = path.with_name("runner.mjs")
        runner.write_text(fill("javascript/runner.js.j2", several=len(names) > 1), "utf-8")
        with path.open("w", encoding="ascii") as stream:
            print(json.dumps([list(table.names.values()), paths]), file=stream)
            stream.writelines(json.dumps(list(map(_cell, cells))) + "\n" for cells in table.rows())
        for line in output_lines([node, str(runner), str(path)], "Node"):
            found = json.loads(line)
            yield ExportRow(found if isinstance(found, str) else with_floats(found, are_floats))


def _path(output: Output) -> list[Any]:
    """The function that gives an output, its decision, and the keys that lead to it."""
    name = output.decision.name
    match output.kind:
        case OutputKind.PREDICTION:
            return ["predict", name]
        case OutputKind.RULE:
            return ["explain", name, "rule"]
        case OutputKind.POINTS:
            return ["explain", name, "scores", output.label]
        case OutputKind.PROBABILITY:
            return ["predictProba", name, output.label]
        case _:
            assert_never(output.kind)


def _cell(cell: object) -> object:
    """A cell as JSON, with dates as their text. What JSON lacks comes with the function that makes it."""
    cell = plain_cell(cell)
    if isinstance(cell, float) and not math.isfinite(cell):
        return ["Number", json.dumps(cell)]
    if isinstance(cell, int) and abs(cell) > _EXACT_INTEGERS:
        return ["BigInt", str(cell)]
    return cell
