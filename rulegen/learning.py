"""Learn rules from a table, and estimate how they will do on new rows."""

import gc
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

from rulegen.errors import OptionError
from rulegen.evaluation.tally import read_tally, with_tally
from rulegen.language.writer import write
from rulegen.learners.estimation import Estimate, cross_validate
from rulegen.learners.fitting import Fit, fit
from rulegen.learners.header import with_checksum, with_header, without_header
from rulegen.learners.methods import METHODS, check_method
from rulegen.learners.options import command_line, options_from, whole_number
from rulegen.learners.preparation import prepare
from rulegen.learners.screening import leak_notes
from rulegen.learners.summary import Summary, summarise
from rulegen.model import Program
from rulegen.progress import status
from rulegen.remote.table import as_remote
from rulegen.ruleset import RuleSet, load
from rulegen.tables import ReadOptions, read_cells, with_spellings
from rulegen.text import counted

_READING = tuple(each.name for each in fields(ReadOptions))


def learn(table: Any, target: str, **options: Any) -> "Learned":
    """Learn rules that give `target` from the other columns.

    The table is a path, a pandas, polars or Arrow table, a Spark DataFrame or a `Database`. Each option of
    the `learn` command is a keyword, such as `method="c45"`, `max_rules=5` or `ignore=["name"]`.
    """
    return Lesson(table, target, **options).learn()


def estimate(table: Any, target: str, *, folds: int | None = None, **options: Any) -> Estimate:
    """How the rules that `learn` gives with these options do on rows that they have not seen.

    `folds` is 5 by default, and 1, a single split, on a large table.
    """
    return Lesson(table, target, **options).estimate(folds)


class Learned(RuleSet):
    """Rules as they come from a learner, with what it had to say."""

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
        return self._fitted.draft.workings


@contextmanager
def _without_collecting() -> Iterator[None]:
    """A large tree's objects set off searches of the whole heap, which can take longer than learning."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Lesson:
    """A table that is read once, to learn from and to estimate on."""

    def __init__(self, table: Any, target: str, *, keep: Any = None, **keywords: Any) -> None:
        if not isinstance(target, str | int):  # pandas numbers the columns that have no names
            raise OptionError(f"target is the name of a column of the table, not a {type(target).__name__}.")
        if "folds" in keywords:
            raise OptionError("For figures on held-out rows, call rulegen.estimate.")
        self.reading = ReadOptions(**{name: keywords.pop(name) for name in _READING if name in keywords})
        options = options_from(keywords, others=(*_READING, "keep"))
        check_method(options, keeps=keep is not None)
        kept = None if keep is None else _program_to_keep(keep)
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
        self.study = prepare(cells, str(target), options, self.reading, kept, boost)

    @_without_collecting()
    def learn(self) -> Learned:
        study = self.study
        status(f"Learning from {counted(study.problem.height, 'row')}")
        fitted = fit(study)
        program, tally = with_spellings(fitted.program, study.spellings), fitted.tally
        if self.sample:
            target, weights = study.problem.target, study.options.weights
            tally = read_tally(program.only(fitted.name), self.remote, target, weights, self.reading).tally
        program = with_header(with_tally(program, fitted.name, tally, study.table), *self._header(fitted))
        return Learned(program, fitted, tuple(self._notes(fitted)))

    def estimate(self, folds: int | None = None) -> Estimate:
        study = replace(self.study, options=replace(self.study.options, trace=False, tree=False))
        return cross_validate(study, None if folds is None else whole_number("folds", folds, 1))

    def _header(self, fitted: Fit) -> tuple[str, str]:
        problem, options = self.study.problem, self.study.options
        rows = counted(problem.height, "row")
        if self.sample:
            rows = f"a sample of {problem.height:,} of {self.sample.total:,} rows"
        # Balance that `auto` chose is told: it explains a rule whose label only few of its rows have.
        if fitted.goal == "balanced":
            options = replace(options, goal=fitted.goal)
        method = METHODS[options.method].description
        if kept := self.study.kept:
            method += f", below {counted(len(kept.decision.rules), 'kept rule')}"
        origin = f"{problem.target}, learned from {self.study.table} ({rows}) by {method}."
        return origin, command_line(options)

    def _notes(self, fitted: Fit) -> Iterator[str]:
        problem, draft = self.study.problem, fitted.draft
        if self.sample:
            yield self.sample.note
        yield from (*self.study.notes, *fitted.notes, *draft.notes)
        if self.study.has_one_class:
            yield f"{problem.target!r} is {draft.default!r} in every row, so there is no rule to learn."
        elif not problem.features:
            yield f"No column is left to learn from, so the answer is always {draft.default!r}."
        elif not draft.rules and self.study.kept:
            yield "No rule was added to the kept ones."
        elif not draft.rules and (least := self.study.options.min_support) > 1:
            yield f"No rule with --min-support {least} does better than always giving {draft.default!r}."
        elif not draft.rules:
            yield f"No rule does better than always giving {draft.default!r}."
        yield from leak_notes(problem, draft.rules)


def _program_to_keep(keep: Any) -> Program:
    if not isinstance(keep, RuleSet | str | os.PathLike):
        raise OptionError(f"keep is the path of a .rules file, or a RuleSet, not {keep!r:.60}.")
    return without_header((keep if isinstance(keep, RuleSet) else load(keep)).program)
