"""Learn rules from a table, and estimate how they will do on new rows."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any

from rulegen.errors import OptionError
from rulegen.evaluation.tally import read_tally, with_tally
from rulegen.garbage import collection_paused
from rulegen.language.writer import write
from rulegen.learners.methods import METHODS
from rulegen.learners.options import Options
from rulegen.learners.pipeline.cross_validation import Estimate, cross_validate
from rulegen.learners.pipeline.fitting import Fit, fit
from rulegen.learners.pipeline.header import with_checksum, with_header, without_header
from rulegen.learners.pipeline.leakage import leak_notes
from rulegen.learners.pipeline.summary import Summary, summarise
from rulegen.learners.pipeline.training_data import prepare
from rulegen.model import Program
from rulegen.options import check_keywords, specs_of
from rulegen.progress import status
from rulegen.remote.table import as_remote
from rulegen.ruleset import RuleSet, load
from rulegen.tables import ReadOptions, read_cells, with_facts
from rulegen.text import counted


def learn(table: Any, target: str, **options: Any) -> "Learned":
    """Learn rules that give `target` from the other columns.

    The table is a path, a pandas, polars or Arrow table, a Spark DataFrame or a `Database`. Each option of
    the `learn` command is a keyword, such as `method="c45"`, `max_rules=5` or `ignore=["name"]`.
    """
    return Trainer(table, target, **options).learn()


def estimate(table: Any, target: str, *, folds: int | None = None, **options: Any) -> Estimate:
    """How the rules that `learn` gives with these options do on rows that they have not seen.

    `folds` is 5 by default, and 1, a single split, on a large table.
    """
    return Trainer(table, target, **options).estimate(folds)


class Learned(RuleSet):
    """Rules as they come from a learner, with its notes and summary."""

    def __init__(self, program: Program, fitted: Fit, notes: tuple[str, ...]) -> None:
        super().__init__(program, notes=notes)
        self._fitted = fitted

    def __str__(self) -> str:
        if self._text is None:
            self._text = with_checksum(write(self.program))
        return self._text

    @cached_property
    def summary(self) -> Summary:
        """The rules' size, and their accuracy on the training rows."""
        return summarise(self.program, self._fitted)

    @property
    def importance(self) -> Mapping[str, float]:
        """Each column's share in the rules, largest first."""
        return self.summary.importance

    @property
    def workings(self) -> Mapping[str, str]:
        """The "trace" that `trace=True` asks for, and the "tree" and "dot" of `tree=True`."""
        return self._fitted.hypothesis.workings


class Trainer:
    """A table that is read once, to learn from and to estimate on."""

    def __init__(self, table: Any, target: str, **keywords: Any) -> None:
        if not isinstance(target, str | int):  # pandas numbers the columns that have no names
            raise OptionError(f"target is the name of a column of the table, not a {type(target).__name__}.")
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
        elif isinstance(options.weights, str | None):
            drawn = self.remote.sample(str(target))
            cells = replace(read_cells(drawn.frame), name=self.remote.name)
            self.sample = None if drawn.is_whole else drawn
        else:
            raise OptionError("In a database or in Spark, weights must be the name of a column.")
        boost = self.sample.weights if self.sample else None
        self.data = prepare(cells, str(target), options, self.reading, kept, boost)

    @collection_paused()
    def learn(self) -> Learned:
        data = self.data
        status(f"Learning from {counted(data.problem.height, 'row')}")
        fitted = fit(data)
        program, tally = fitted.program, fitted.tally
        for name in program.inputs.keys() & data.facts.keys():
            if (declared := with_facts(program.inputs[name], data.facts[name])) != program.inputs[name]:
                program = program.replacing(declared)
        if self.sample:
            target, weights = data.problem.target, data.options.weights
            tally = read_tally(program.only(fitted.name), self.remote, target, weights, self.reading).tally
        program = with_header(with_tally(program, fitted.name, tally, data.table), *self._header(fitted))
        return Learned(program, fitted, tuple(self._notes(fitted)))

    def estimate(self, folds: int | None = None) -> Estimate:
        data = replace(self.data, options=replace(self.data.options, trace=False, tree=False))
        if folds is not None and not (isinstance(folds, Integral) and folds > 0):
            raise OptionError(f"folds is a whole number of 1 or more, not {folds!r}.")
        return cross_validate(data, folds)

    def _header(self, fitted: Fit) -> tuple[str, str]:
        problem, options = self.data.problem, self.data.options
        rows = counted(problem.height, "row")
        if self.sample:
            rows = f"a sample of {problem.height:,} of {self.sample.total:,} rows"
        # Balance that `auto` chose is told: it explains a rule whose label only few of its rows have.
        if fitted.goal == "balanced":
            options = replace(options, goal=fitted.goal)
        method = METHODS[options.method].description
        if kept := self.data.kept:
            method += f", below {counted(len(kept.decision.rules), 'kept rule')}"
        origin = f"{problem.target}, learned from {self.data.table} ({rows}) by {method}."
        return origin, options.command_line()

    def _notes(self, fitted: Fit) -> Iterator[str]:
        problem, hypothesis = self.data.problem, fitted.hypothesis
        if self.sample:
            yield self.sample.note
        yield from (*self.data.notes, *fitted.notes, *hypothesis.notes)
        if self.data.has_one_class:
            yield f"{problem.target!r} is {hypothesis.default!r} in every row, so there is no rule to learn."
        elif not problem.features:
            yield f"No column is left to learn from, so the answer is always {hypothesis.default!r}."
        elif not hypothesis.rules and self.data.kept:
            yield "No rule was added to the kept ones."
        elif not hypothesis.rules and (least := self.data.options.min_support) > 1:
            yield f"No rule with --min-support {least} does better than always giving {hypothesis.default!r}."
        elif not hypothesis.rules:
            yield f"No rule does better than always giving {hypothesis.default!r}."
        yield from leak_notes(problem, hypothesis.rules)


def _program_to_keep(keep: Any) -> Program:
    if not isinstance(keep, RuleSet | str | os.PathLike):
        raise OptionError(f"keep is the path of a .rules file, or a RuleSet, not {keep!r:.60}.")
    return without_header((keep if isinstance(keep, RuleSet) else load(keep)).program)
