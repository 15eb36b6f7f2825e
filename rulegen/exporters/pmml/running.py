"""Run the PMML export on each engine that is installed: PMML4S by pypmml, and JPMML by jpmml-evaluator."""

import json
import math
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

from rulegen.errors import ExportError, TableError
from rulegen.exporters.pmml import to_pmml
from rulegen.exporters.running import (
    ExportJob,
    ExportRow,
    ExportRun,
    RawTable,
    is_float,
    plain_cell,
    with_floats,
)

_PREFIX = "rg__"
_BATCH = 2_000

# From the columns' names and some rows, each row's outputs by name, or the message with which it stopped.
Scorer = Callable[[Sequence[str], Sequence[Sequence[Any]]], list[dict[str, Any] | str]]


def run_pmml(job: ExportJob, table: RawTable) -> Iterator[ExportRun]:
    engines = installed_engines()
    if not engines:
        yield ExportRun("PMML", untried="It needs Java, and: pip install pypmml")
        return
    try:
        document = to_pmml(job.program, [each.name for each in job.decisions], job.reason_count, _PREFIX)
    except ExportError as error:
        yield ExportRun("PMML", untried=str(error))
        return
    for title, load in engines.items():
        yield ExportRun(
            title, range(len(job.columns)), _rows(load, document, job, table), rescales_probabilities=True
        )


def installed_engines() -> dict[str, Callable[[str], Scorer]]:
    engines = [("PMML4S", "pypmml", pmml4s), ("JPMML", "jpmml_evaluator", jpmml)]
    return {title: load for title, package, load in engines if shutil.which("java") and find_spec(package)}


def pmml4s(document: str) -> Scorer:
    from pypmml import Model

    model = Model.fromString(document)

    def score(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[dict[str, Any] | str]:
        records = [dict(zip(names, cells, strict=True)) for cells in rows]
        try:
            return list(json.loads(model.predict(json.dumps(records))))
        except Exception as error:  # one bad row fails its whole batch
            if not (message := re.search(r"\* (Column .*)", str(error))):
                raise
        return [each for cells in rows for each in score(names, [cells])] if rows[1:] else [message[1]]

    return score


def jpmml(document: str) -> Scorer:
    from jpmml_evaluator import PythonEvaluatorUtil, make_evaluator

    evaluator = make_evaluator(document.encode(), backend=_jpmml_backend())

    def score(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[dict[str, Any] | str]:
        if not names:
            return [evaluator.evaluate({})] * len(rows)
        table = {"columns": list(names), "data": list(map(list, zip(*rows, strict=True)))}
        found = PythonEvaluatorUtil.evaluateAll(evaluator.backend, evaluator.javaEvaluator, table, None, 1)
        columns = dict(zip(found["columns"], found["data"], strict=True))
        # Each error starts with the name of its Java class.
        errors = [x and (x.partition(": ")[2] or x) for x in found["errors"] or [None] * len(rows)]
        return [error or {name: x[at] for name, x in columns.items()} for at, error in enumerate(errors)]

    return score


@cache
def _jpmml_backend() -> Any:
    """The Java process that the package itself would start outlives Python."""
    from jpmml_evaluator.py4j import Py4JBackend
    from py4j.java_gateway import JavaGateway

    jars = os.pathsep.join(map(str, Path(str(files("jpmml_evaluator"))).rglob("*.jar")))
    return Py4JBackend(JavaGateway.launch_gateway(classpath=jars, die_on_exit=True))


def _rows(
    load: Callable[[str], Scorer], document: str, job: ExportJob, table: RawTable
) -> Iterator[ExportRow]:
    names = [_PREFIX + each.name for each in job.columns]
    are_floats, rows = list(map(is_float, job.columns)), table.rows()
    try:
        score = load(document)
        while batch := [list(map(_cell, cells)) for cells in islice(rows, _BATCH)]:
            for found in score(list(table.names.values()), batch):
                if isinstance(found, str):
                    yield ExportRow(found)
                else:
                    yield ExportRow(with_floats(map(found.get, names), are_floats))
    except Exception as error:  # each engine has errors of its own
        raise TableError(f"The engine says: {' '.join(str(error).split()):.400}") from None


def _cell(cell: object) -> object:
    """Dates go as their text, and NaN as a blank."""
    cell = plain_cell(cell)
    if isinstance(cell, float) and not math.isfinite(cell):
        return None if math.isnan(cell) else json.dumps(cell)
    return cell
