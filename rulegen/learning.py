"""Learn rules from a table, and estimate how they will do on new rows."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from rulegen.errors import OptionError, RulegenError
from rulegen.evaluation.importance import importance, importance_rows
from rulegen.evaluation.regression import with_moments
from rulegen.evaluation.table_errors import evaluate_number
from rulegen.evaluation.table_tally import read_tally
from rulegen.evaluation.tally import with_tally
from rulegen.evaluation.weights import weight_column
from rulegen.garbage import collection_paused
from rulegen.language.writer import write
from rulegen.learners.common.problem import Feature
from rulegen.learners.common.programs import evaluation_of
from rulegen.learners.methods import METHODS
from rulegen.learners.options import Options
from rulegen.learners.pipeline.calibration import fit_whole
from rulegen.learners.pipeline.cross_validation import Estimate, cross_validate
from rulegen.learners.pipeline.directions import repair_step
from rulegen.learners.pipeline.fit_results import ClassFit, NumberFit
from rulegen.learners.pipeline.fitting import with_hypothesis
from rulegen.learners.pipeline.header import with_checksum, with_header, without_header
from rulegen.learners.pipeline.notes import fit_notes
from rulegen.learners.pipeline.numeric_estimate import NumericEstimate, cross_validate_number
from rulegen.learners.pipeline.point_summary import LimitCheck, PointSummary, point_summary
from rulegen.learners.pipeline.preparation import prepare
from rulegen.learners.pipeline.summary import NumericSummary, Summary, summarise
from rulegen.learners.pipeline.target import rare_label
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.limits import MAX_RULES_BYTES
from rulegen.model import Program
from rulegen.options import check_keywords, column_name, specs_of
from rulegen.progress import status
from rulegen.remote.spark import as_remote
from rulegen.ruleset import RuleSet, load
from rulegen.tables import ReadOptions, read_cells, with_facts
from rulegen.text import brief, counted

_MANY_RULES = 2_000


def learn(table: Any, target: str, **options: Any) -> "Learned":
    """Learn rules that give `target` from the other columns.

    The table is a path, a pandas, polars or Arrow table, a Spark DataFrame or a `Database`. Each option of
    the `learn` command is a keyword, such as `method="c45"`, `max_rules=5` or `ignore=["name"]`.
    """
    return Trainer(table, target, **options).learn()


def estimate(
    table: Any, target: str, *, folds: int | None = None, **options: Any
) -> Estimate | NumericEstimate:
    """How the rules that `learn` gives with these options do on rows that they have not seen.

    `folds` is 5 by default, and 1, a single split, on a large table.
    """
    return Trainer(table, target, **options).estimate(folds)


class Learned(RuleSet):
    """Rules as they come from a learner, with its notes and summary."""

    def __init__(
        self,
        program: Program,
        fitted: ClassFit | NumberFit,
        data: TrainingData,
        notes: tuple[str, ...],
        point: PointSummary | None,
    ) -> None:
        super().__init__(program, notes=notes)
        self._fitted, self._needed = fitted, program.only(fitted.name)
        positive = fitted.options.positive
        self._positive = rare_label(data.problem) if positive is None else positive
        self._point = point
        # Importance is worked out on demand, from a copy of just the rows that it looks at.
        rows = importance_rows(self._needed, data.problem.height, data.weights)
        columns = data.columns_of(self._needed).items()
        self._rows = (
            {name: each.take(rows) if isinstance(each, Feature) else each[rows] for name, each in columns},
            len(rows),
        )

    def __str__(self) -> str:
        if self._text is None:
            text = with_checksum(write(self.program))
            if (size := len(text.encode())) > MAX_RULES_BYTES:
                raise RulegenError(
                    f"These rules would take {size / 1e6:.0f} MB, and "
                    f"a .rules file holds {MAX_RULES_BYTES / 1e6:.0f} MB. "
                    "Shorten them with --max-rules or --min-support, or use --method cover."
                )
            self._text = text
        return self._text

    @cached_property
    def summary(self) -> Summary | NumericSummary:
        """The rules' size, and their figures on the training rows."""
        return summarise(self._needed, self._fitted, self._positive, self.importance, self._point)

    @property
    def unmet_limits(self) -> list[LimitCheck]:
        """The limits of the operating point that cannot be met."""
        return [each for each in self._point.limits if not each.is_met] if self._point else []

    @cached_property
    def importance(self) -> Mapping[str, float]:
        """Each input's share of the permutation importance, largest first."""
        return importance(evaluation_of(self._needed, *self._rows))

    @property
    def workings(self) -> Mapping[str, str]:
        """The "trace" that `trace=True` asks for, and the "tree" and "dot" of `tree=True`."""
        return self._fitted.hypothesis.workings


class Trainer:
    """A table that is read once, to learn from and to estimate on."""

    def __init__(self, table: Any, target: str, **keywords: Any) -> None:
        if column_name("target", target) is None:
            raise OptionError("Name the column to predict as target.")
        if "folds" in keywords:
            raise OptionError("For figures on held-out rows, call rulegen.estimate.")
        check_keywords(keywords, [*specs_of(Options), *specs_of(ReadOptions)])
        self.reading = ReadOptions(
            **{name: keywords.pop(name) for name in specs_of(ReadOptions) if name in keywords}
        )
        options = Options(**keywords)
        kept = None if options.keep is None else _program_to_keep(options.keep)
        status("Reading the table")
        self.remote, self.sample = as_remote(table), None
        if self.remote is None:
            cells = read_cells(table, self.reading)
        elif all(isinstance(each, str | None) for each in (options.weights, options.frequency)):
            drawn = self.remote.sample(str(target))
            cells = replace(read_cells(drawn.frame), name=self.remote.name)
            self.sample = None if drawn.is_whole else drawn
        else:
            raise OptionError("In a database or in Spark, weights must be the name of a column.")
        boost = self.sample.weights if self.sample else None
        self.data = prepare(cells, str(target), options, self.reading, kept, boost)

    @property
    def sample_notes(self) -> list[str]:
        return [self.sample.note] if self.sample else []

    @collection_paused()
    def learn(self) -> Learned:
        data = self.data
        status(f"Learning from {counted(data.problem.height, 'row')}")
        fitted = self.fitted
        program = with_header(self._finished(fitted), *self._header(fitted))
        learned = Learned(program, fitted, data, (*self.sample_notes, *fit_notes(data, fitted)), self._point)
        if len(fitted.hypothesis.rules) > _MANY_RULES:
            str(learned)  # refuses rules that no file could hold
        return learned

    @cached_property
    @collection_paused()
    def fitted(self) -> ClassFit | NumberFit:
        data, fitted, tried = self.data, fit_whole(self.data), []
        # The signs of additive rules keep the directions whatever the counts are.
        while data.problem.monotone and (data.kept or fitted.hypothesis.policy.is_ordered):
            tried.append(fitted.hypothesis)
            hypothesis = repair_step(self._finished(fitted), fitted.name, fitted.hypothesis, tried)
            if hypothesis is None:
                break
            fitted = with_hypothesis(data, fitted, hypothesis)
        return fitted

    def estimate(self, folds: int | None = None) -> Estimate | NumericEstimate:
        if isinstance(self.fitted, NumberFit):
            return cross_validate_number(self.data, self.fitted, folds)
        budgets = [*self._point.budgets.values()] if self._point else []
        return cross_validate(self.data, self.fitted, folds, budgets)

    @cached_property
    def _point(self) -> PointSummary | None:
        has_point = self.data.options.point_flags and not self.data.has_one_class
        return (
            point_summary(self.data, self.fitted) if has_point and isinstance(self.fitted, ClassFit) else None
        )

    def _finished(self, fitted: ClassFit | NumberFit) -> Program:
        """With what the reader learned of the inputs, and with counts."""
        program, facts = fitted.program, self.data.facts
        for name in program.inputs.keys() & facts.keys():
            if (declared := with_facts(program.inputs[name], facts[name])) != program.inputs[name]:
                program = program.replacing(declared)
        for name in filter(None, (fitted.stage, fitted.name)):
            program = self._counted(fitted, program, name)
        return program

    def _counted(self, fitted: ClassFit | NumberFit, program: Program, name: str) -> Program:
        """With the counts of one decision. Those of a sample are taken from the whole table."""
        data, needed = self.data, program.only(name)
        weights = weight_column(data.options.weights, data.options.frequency) if self.sample else None
        source = self.remote, data.problem.target, weights
        if isinstance(fitted, NumberFit):
            if self.sample:
                return with_moments(program, evaluate_number(needed, *source, self.reading))
            return with_moments(program, fitted.performance if name == fitted.name else data.errors(needed))
        if self.sample:
            tally = read_tally(needed, *source, self.reading).tally
        else:
            tally = fitted.tally if name == fitted.name else data.tally(needed)
        return with_tally(program, name, tally, data.table)

    def _header(self, fitted: ClassFit | NumberFit) -> tuple[str, str]:
        problem, options = self.data.problem, self.data.options
        rows = counted(problem.height, "row")
        if self.sample:
            rows = f"a sample of {problem.height:,} of {self.sample.total:,} rows"
        # If `auto` chose balance, the header says so: it explains a rule whose label few of its rows have.
        if isinstance(fitted, ClassFit) and fitted.most_accurate:
            options = replace(options, goal="balanced")
        method = METHODS[options.method].description
        if kept := self.data.kept:
            method += f", below {counted(len(kept.decision.rules), 'kept rule')}"
        origin = f"{problem.target}, learned from {self.data.table} ({rows}) by {method}."
        return origin, options.command_line()


def _program_to_keep(keep: Any) -> Program:
    if not isinstance(keep, RuleSet | str | os.PathLike):
        raise OptionError(f"keep is the path of a .rules file, or a RuleSet, not {brief(keep)}.")
    return without_header((keep if isinstance(keep, RuleSet) else load(keep)).program)
