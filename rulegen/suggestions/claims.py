"""The claims that a file makes about itself, which no suggestion may break: directions, examples, limits."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from rulegen.check.examples import example_failures
from rulegen.errors import CountsError
from rulegen.evaluation.tally import tally_rows, with_tally
from rulegen.model import Policy, Program
from rulegen.solver.monotonicity import check_directions
from rulegen.suggestions.learned_options import LearnedLimits
from rulegen.suggestions.rows import OutcomeRows

_STEPS = 400_000  # for one direction, which is a fifth of a second


class FileClaims:
    """Only what holds in the file as it stands is demanded of an edit."""

    def __init__(self, program: Program, name: str, rows: OutcomeRows, limits: LearnedLimits | None) -> None:
        self._name, self._limits = name, limits
        self._excess = self._excess_in(program, rows)
        self._broken = set(self._broken_in(program, rows))

    def hold_in(self, edited: Program, rows: OutcomeRows) -> bool:
        is_within = all(
            new <= old for new, old in zip(self._excess_in(edited, rows), self._excess, strict=True)
        )
        return is_within and all(each in self._broken for each in self._broken_in(edited, rows))

    def _excess_in(self, program: Program, rows: OutcomeRows) -> list[float]:
        """How far the rows are beyond each limit of the operating point."""
        limits, classes = self._limits, list(map(str, rows.classes))
        if limits is None or limits.positive not in classes:
            return []
        evaluation = rows.evaluation(program, self._name)
        is_flag = np.array([str(each) == limits.positive for each in evaluation.decision.labels])
        flagged, actual = is_flag[evaluation.label_indices()], rows.outcomes == classes.index(limits.positive)
        flags, positives, hits = (float(rows.weights @ each) for each in (flagged, actual, flagged & actual))
        return [
            max(flags / rows.weights.sum() - limits.max_flagged, 0),
            max(limits.min_precision - hits / flags, 0) if flags else 0,
            max(limits.min_recall - hits / positives, 0) if positives else 0,
        ]

    def _broken_in(self, program: Program, rows: OutcomeRows) -> Iterator[object]:
        directed = [
            name
            for name, each in program.decisions.items()
            if each.monotone and self._name in program.only(name).decisions
        ]
        if not (directed or program.examples):
            return
        if program.decisions[self._name].policy is Policy.FIRST:  # whose probabilities come from its counts
            evaluation = rows.evaluation(program, self._name)
            labels = evaluation.decision.labels
            order = [*labels, *(each for each in rows.classes if each not in labels)]
            classes = np.take([order.index(each) for each in rows.classes], rows.outcomes)
            program = with_tally(
                program, self._name, tally_rows(evaluation, order, classes, rows.weights), ""
            )
        for at, example in enumerate(program.examples):
            with suppress(CountsError):
                yield from ((at, each.decision) for each in example_failures(program, example))
        for name in directed:
            with suppress(CountsError):
                found = check_directions(program, name, steps=_STEPS)
                yield from ((name, each.name) for each in found if not each.holds)
