"""A text in the workbench, parsed and evaluated on the table."""

from contextlib import suppress
from functools import cached_property
from typing import Literal, NamedTuple

from rulegen.errors import CountsError, TableError
from rulegen.language.edits import with_counts_of
from rulegen.language.parser import parse
from rulegen.model import ProbabilitySource, Program
from rulegen.model.seal import is_stale
from rulegen.pages.decision_run import DecisionRun
from rulegen.pages.workbench.holdout import WorkbenchTables
from rulegen.suggestions.results import Suggestions

Part = Literal["whole", "training", "held_out"]
_MOST_COMPARED = 8  # decisions whose counts are set against the table


class SuggestionRequest(NamedTuple):
    decision: str
    goal: str
    new_inputs: bool


class RulesDraft:
    """Rules that do not fit the table can still explain a case and be saved. `faults` say what is amiss."""

    def __init__(
        self, text: str, decision: str | None, tables: WorkbenchTables | None, exact_text: bool
    ) -> None:
        self.text, self.parsed = text, parse(text)
        if exact_text:
            self.parsed = self.parsed.with_exact_text()
        self.answer = self.parsed.decision(decision).name if decision else self.parsed.answers[-1]
        self.tables, self.faults = tables, dict[str, str]()
        self.suggestions: dict[SuggestionRequest, Suggestions | str] = {}  # or why there can be none
        self._runs: dict[tuple[str, Part], DecisionRun | None] = {}

    @cached_property
    def runnable(self) -> Program:
        """The rules with just the new counts that `chance` needs."""
        return self._recounted(self.parsed, self.parsed.chanced)

    @cached_property
    def program(self) -> Program:
        """The rules as they would be saved, with the whole table's counts."""
        return self._recounted(self.runnable, frozenset(self.parsed.decisions) - self.parsed.chanced)

    @property
    def counted_text(self) -> str:
        return with_counts_of(self.text, self.parsed, self.program)

    @cached_property
    def has_seen_held_out(self) -> bool:
        """Whether these rules were counted, and so likely learned, on the rows that are held out."""
        if not (table := self.tables and self.tables.held_out_source):
            return False
        if self.tables and (run := self.run(self.answer)) and self.tables.is_origin_of(self.text, run.rows):
            return False
        counted = [name for name, each in self.parsed.decisions.items() if each.counted]
        try:
            runs = (table.run(self.runnable, name, self.answer) for name in counted[-_MOST_COMPARED:])
            return any(run.is_on_counted_rows for run in runs)
        except (TableError, CountsError):
            return False

    def run(self, name: str, part: Part = "training") -> DecisionRun | None:
        """`whole` has the rows with no outcome too. A decision with no outcomes has no rows held out."""
        if (name, part) not in self._runs:
            try:
                self._runs[name, part] = self._run(name, part)
            except (TableError, CountsError) as error:
                self.faults.setdefault(name, str(error))
                self._runs[name, part] = None
        return self._runs[name, part]

    def _run(self, name: str, part: Part) -> DecisionRun | None:
        if self.tables is None or name not in self.parsed.decisions:
            return None
        whole, program = self.tables.whole, self.runnable
        if part == "whole":
            run = DecisionRun(program, name, whole.every_row(program, name, self.answer))
            _ = run.answers  # any fault shows here, and not in the middle of a page
            return run
        has_outcomes = whole.rows(program, name, self.answer).target is not None
        if part == "training":
            run = (self.tables.training if has_outcomes else whole).run(program, name, self.answer)
            if run.decision.policy.probabilities is ProbabilitySource.COUNTS:
                run.program = run.recounted(program, against_other_outcomes=True)
        elif has_outcomes and self.tables.held_out and (training := self.run(name)):
            run = self.tables.held_out.run(program, name, self.answer, training.rows.positive)
            run.program = training.program  # so that the held-out rows do not rank themselves
        else:
            return None
        _ = run.performance, run.branch_rows
        return run

    def _recounted(self, program: Program, names: frozenset[str]) -> Program:
        for name in (name for name in program.decisions if name in names):
            with suppress(TableError, CountsError):
                program = self.tables.whole.recounted(program, name, self.answer) if self.tables else program
        return program


def stale_decisions(program: Program) -> list[str]:
    return [name for name in program.decisions if is_stale(program, name)]
