"""Cheap checks for signs of a broken table, which `run` and the report always make."""

import numpy as np

from rulegen.interpreter.arrays import BLANK, Array
from rulegen.interpreter.columns import Evaluation
from rulegen.model import Decision, IsMissing, Program, Reference, names_in
from rulegen.monitoring.drift import drift_tests, real_shifts
from rulegen.monitoring.profiles import Profile, Profiler
from rulegen.monitoring.significance import Statistic
from rulegen.text import percent

_MOSTLY = 0.5
# `run` is often given a part of the rows, so it reports only a very large shift.
_LARGE_ODDS_RATIO = 3.0


class WarningSigns:
    """Counts one decision's blank inputs and fired rules, batch after batch."""

    def __init__(self, program: Program, decision: Decision) -> None:
        self.program, self.decision = program.only(decision.name), decision
        self.rows, self.fired = 0, np.zeros(len(decision.branches), np.int64)
        self.blanks = dict.fromkeys(self.program.inputs, 0)

    def add(self, evaluation: Evaluation, branches: Array) -> None:
        """`branches` are the rows' reported rules."""
        self.rows += evaluation.height
        self.fired += np.bincount(branches, minlength=len(self.fired))
        for name in self.blanks:
            if name not in evaluation.arrays:
                self.blanks[name] += evaluation.texts(Reference(name)).null_count()
            elif name in evaluation.plan.codes:
                self.blanks[name] += int(np.count_nonzero(evaluation.arrays[name] == BLANK))
            elif evaluation.arrays[name].dtype.kind == "f":
                self.blanks[name] += int(np.count_nonzero(np.isnan(evaluation.arrays[name])))

    def notes(self) -> list[str]:
        return [*self._blank_notes(), *self._shift_notes()] if self.rows > 1 else []

    def _blank_notes(self) -> list[str]:
        """Where a rule asks whether an input is blank, many blanks are expected."""
        tests = (test for each in self.program.decisions.values() for test in each.tests)
        expected = {
            one
            for test in tests
            if isinstance(test, IsMissing)
            for name in names_in(test)
            for one in self.program.sources[name]
        }
        shares = {name: blanks / self.rows for name, blanks in self.blanks.items()}
        return [
            f"Column {name!r} is blank in {'every row' if share == 1 else f'{percent(share)} of the rows'}, "
            "and a test on a blank never holds."
            for name, share in shares.items()
            if share == 1 or (share > _MOSTLY and name not in expected)
        ]

    def _shift_notes(self) -> list[str]:
        if self.decision.policy.is_additive:  # its counts are not of the reported rules
            return []
        profiler, name = Profiler(self.program, {}), self.decision.name
        shares = {
            (name, at): Statistic(rows / self.rows, self.rows) for at, rows in enumerate(self.fired.tolist())
        }
        tests = drift_tests(profiler, Profile(shares=shares), profiler.of_counts())
        large = [each for each in real_shifts(list(tests)) if each.odds_ratio >= _LARGE_ODDS_RATIO]
        if not large:
            return []
        worst = min(large, key=lambda each: each.p_value)
        return [f"These rows are unlike those that were counted: {worst}. `rulegen monitor` tells more."]
