"""A text in the workbench, parsed, recounted and tried on the table."""

from dataclasses import dataclass
from functools import cached_property

from rulegen.check.findings import Finding
from rulegen.errors import CountsError, TableError
from rulegen.evaluation.classification import Performance
from rulegen.model import Program
from rulegen.pages.trials import Sample, Trial


@dataclass(frozen=True)
class Draft:
    """Rules that do not fit the table can still be tried on a case and saved. `misfit` says what is amiss."""

    parsed: Program
    program: Program  # with the table's counts
    answer: str
    trials: dict[str, Trial]
    misfit: Finding | None = None

    @classmethod
    def of(cls, parsed: Program, decision: str | None, sample: Sample | None) -> "Draft":
        answer = parsed.decision(decision).name if decision else parsed.answers[-1]
        if sample is None:
            return cls(parsed, parsed, answer, {})
        try:
            program, trials = sample.recounted(parsed, answer)
        except (TableError, CountsError) as error:
            lines = (each.place.line for name, each in parsed.inputs.items() if repr(name) in str(error))
            return cls(parsed, parsed, answer, {}, Finding("warning", "table", next(lines, 0), str(error)))
        return cls(parsed, program, answer, trials)

    @property
    def needed(self) -> Program:
        return self.program.only(self.answer)

    @property
    def trial(self) -> Trial | None:
        return self.trials.get(self.answer)

    @cached_property
    def performances(self) -> dict[str, Performance | None]:
        return {name: trial.performance(self.program) for name, trial in self.trials.items()}

    @property
    def scored(self) -> Performance | None:
        """That of the last decision which has an accuracy."""
        return next(
            (each for each in reversed(self.performances.values()) if each and not each.is_cross), None
        )
