"""Run the Python export on a table's rows, as a program that imports it would."""

from collections.abc import Iterator
from types import ModuleType
from typing import Any, assert_never

from rulegen.exporters.python import compile_python
from rulegen.exporters.running import ExportJob, ExportRow, ExportRun, RawTable
from rulegen.model.outputs import OutputKind


def run_python(job: ExportJob, table: RawTable) -> Iterator[ExportRun]:
    names = [each.name for each in job.decisions]
    key = "python", job.reason_count, *names
    module = job.program.remember(key, lambda: compile_python(job.program, names, job.reason_count))
    yield ExportRun("Python", range(len(job.columns)), _rows(job, module, table))


def _rows(job: ExportJob, module: ModuleType, table: RawTable) -> Iterator[ExportRow]:
    names = list(table.names.values())
    for cells in table.rows():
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
    for decision in job.decisions if job.reason_count else ():
        reasons = explained[decision.name]["reasons"]
        yield from reasons + [None] * (job.reason_count - len(reasons))
