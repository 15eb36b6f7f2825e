"""Run the Python export on a table's rows, as a program that imports it would."""

from collections.abc import Iterator
from itertools import repeat
from types import ModuleType
from typing import Any, assert_never

from rulegen.exporters.python import compile_python
from rulegen.exporters.running import ExportJob, ExportRow, ExportRun, RawTable
from rulegen.model.outputs import OutputKind


def run_python(job: ExportJob, table: RawTable) -> Iterator[ExportRun]:
    names = [each.name for each in job.decisions]
    module = job.program.remember(("python", *names), lambda: compile_python(job.program, names))
    yield ExportRun("Python", range(len(job.outputs)), _rows(job, module, table))


def _rows(job: ExportJob, module: ModuleType, table: RawTable) -> Iterator[ExportRow]:
    # csv.DictReader gives empty text for a blank.
    columns = [each.fill_null("") if table.is_text else each for each in table.columns.values()]
    names = list(table.names.values())
    for cells in zip(*columns, strict=True) if columns else repeat((), table.height):
        try:
            yield ExportRow(tuple(_answers(job, module, dict(zip(names, cells, strict=True)))))
        except KeyError as error:
            yield ExportRow(f"there is no column {error}")
        except ValueError as error:
            yield ExportRow(str(error))


def _answers(job: ExportJob, module: ModuleType, row: dict[str, Any]) -> Iterator[Any]:
    def by_name(result: Any) -> Any:
        return result if job.decisions[1:] else {job.decisions[0].name: result}

    predicted, explained, chances = by_name(module.predict(row)), by_name(module.explain(row)), None
    for output in job.outputs:
        name = output.decision.name
        match output.kind:
            case OutputKind.PROBABILITY:
                chances = chances or by_name(module.predict_proba(row))
                yield chances[name][output.label]
            case OutputKind.PREDICTION:
                yield predicted[name]
            case OutputKind.RULE:
                yield explained[name]["rule"]
            case OutputKind.POINTS:
                yield explained[name]["scores"][output.label]
            case _:
                assert_never(output.kind)
