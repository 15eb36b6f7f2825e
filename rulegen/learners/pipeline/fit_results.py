"""The result of a fit: its program, and how that does on the training rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulegen.evaluation.regression import NumericPerformance
from rulegen.evaluation.tally import Tally, with_tally
from rulegen.interpreter.columns import Evaluation
from rulegen.learners.common.problem import Array, Hypothesis
from rulegen.learners.options import Options
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.model import Program, Rule, tests_in


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """`program` has no counts yet. Its decision `name` gives the target."""

    program: Program
    name: str
    hypothesis: Hypothesis
    options: Options  # with the goal and the positive class that were chosen
    period_dates: tuple[str, ...]  # the dates whose period effects were kept from the method
    stage: str | None  # the decision of the learned additive rules, if `name` is a list that reads it

    @property
    def rules(self) -> tuple[Rule, ...]:
        names = filter(None, (self.name, self.stage))
        return tuple(rule for name in names for rule in self.program.decisions[name].rules)

    @property
    def conditions(self) -> int:
        """Each comparison is one, and so is each `let`."""
        tests = sum(1 for rule in self.rules for _ in tests_in(rule.normal))
        return tests + len(self.program.only(self.name).lets)

    def evaluation(self, rows: TrainingData) -> Evaluation:
        return rows.evaluation(self.program.only(self.name))


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberFit(Fit):
    performance: NumericPerformance  # on the training rows

    @property
    def unexplained(self) -> float:
        return 1 - (self.performance.r2 or 0)


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassFit(Fit):
    tally: Tally  # of the training rows
    most_accurate: "ClassFit | None" = None  # what `auto` gave up for this one
    held_out: Array | None = None  # the confusion on the rows by which an operating point was checked

    def evaluation(self, rows: TrainingData) -> Evaluation:
        """With the training rows' counts, from which a list has its probabilities."""
        return rows.evaluation(with_tally(self.program, self.name, self.tally, rows.table).only(self.name))

    @cached_property
    def confusion(self) -> Array:
        return self.tally.confusion(self.program.decisions[self.name])

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def unexplained(self) -> float:
        return 1 - self.accuracy

    @property
    def recalls(self) -> Array:
        return self.confusion.diagonal() / np.maximum(self.confusion.sum(axis=1), 1e-300)  # type: ignore[no-any-return]
