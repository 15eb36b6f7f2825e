"""A text in the workbench, parsed, recounted and evaluated on the table."""

from dataclasses import dataclass
from functools import cached_property

from rulegen.check.findings import Finding
from rulegen.errors import CountsError, TableError
from rulegen.evaluation.classification import Performance
from rulegen.model import Program
from rulegen.pages.table_evaluation import DecisionRun, EvaluationTable


@dataclass(frozen=True)
class RulesDraft:
    """Rules that do not fit the table can still explain a case and be saved. `table_fault` says why not."""

    parsed: Program
    program: Program  # with the table's counts
    answer: str
    runs: dict[str, DecisionRun]
    table_fault: Finding | None = None

    @classmethod
    def of(cls, parsed: Program, decision: str | None, source: EvaluationTable | None) -> "RulesDraft":
        answer = parsed.decision(decision).name if decision else parsed.answers[-1]
        if source is None:
            return cls(parsed, parsed, answer, {})
        try:
            program, runs = source.recounted(parsed, answer)
        except (TableError, CountsError) as error:
            lines = (each.place.line for name, each in parsed.inputs.items() if repr(name) in str(error))
            return cls(parsed, parsed, answer, {}, Finding("warning", "table", next(lines, 0), str(error)))
        return cls(parsed, program, answer, runs)

    @property
    def needed(self) -> Program:
        return self.program.only(self.answer)

    @property
    def run(self) -> DecisionRun | None:
        return self.runs.get(self.answer)

    @cached_property
    def performances(self) -> dict[str, Performance | None]:
        return {name: run.performance(self.program) for name, run in self.runs.items()}

    @property
    def scored(self) -> Performance | None:
        """That of the last decision which has an accuracy."""
        return next(
            (each for each in reversed(self.performances.values()) if each and not each.is_cross), None
        )
