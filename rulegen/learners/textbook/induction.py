"""Sequential covering as it is taught, with no pruning.

Add tests to a rule until it covers no negative row, remove its positives, and repeat until none is left.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from rulegen.language.spelling import value_text
from rulegen.learners.common.predicates import Path, Predicate, extend
from rulegen.learners.common.problem import Array, Hypothesis, Problem
from rulegen.learners.common.ranked import RankedData
from rulegen.learners.common.tree_drawing import amount_text
from rulegen.learners.options import Options
from rulegen.learners.textbook.candidates import CandidateTests, N, P, RowGroup
from rulegen.model import Rule
from rulegen.progress import status
from rulegen.text import aligned, listed

# Each scores the positives and negatives that a test keeps, given the share of positives before it.
CRITERIA: dict[str, Callable[[Array, Array, float], Array]] = {
    "difference": lambda p, n, before: p - n,
    "precision": lambda p, n, before: p / (p + n),
    "gain": lambda p, n, before: p * (np.log2(p / (p + n)) - np.log2(before)),
}
_MOST_GROUPS, _MOST_CELLS = 64, 30_000_000  # of negatives, to remember
_MOST_TRACED = 50  # candidates in one step

_Negatives = Callable[[tuple[Predicate, ...]], RowGroup]
"""Gives the negatives that pass some tests."""


def learn(problem: Problem, options: Options) -> Hypothesis:
    covering = _Covering(problem, options)
    totals = covering.data.tally()
    # Rare classes go first, so that the commonest, which would need the most rules, is left to `else`.
    *turns, last = sorted(
        np.flatnonzero(totals).tolist(), key=lambda at: (problem.labels[at] != options.positive, totals[at])
    )
    for label in turns:
        covering.cover(label)
    return Hypothesis(
        tuple(covering.rules),
        problem.labels[last if covering.rules else covering.data.best_class(totals)],
        notes=covering.notes(),
        workings={"trace": "\n".join(covering.trace).rstrip() + "\n"} if options.trace else {},
    )


class _Covering:
    def __init__(self, problem: Problem, options: Options) -> None:
        self.data, self.options = RankedData(problem), options
        self.writer = self.data.writer
        self.rules: list[Rule] = []
        self.trace: list[str] = []
        self._undecided = np.ones(problem.height, bool)
        self._contradicted = np.zeros(problem.height, bool)
        self._candidates = CandidateTests(self.data, options.min_support)

    def cover(self, label: int) -> None:
        data, options = self.data, self.options
        positives = np.flatnonzero(self._undecided & (data.classes == label))
        negatives = self._negatives(np.flatnonzero(self._undecided & (data.classes != label)))
        while len(positives) >= options.min_support and len(self.rules) != options.max_rules:
            status(f"Learning rule {len(self.rules) + 1}")
            self.trace.append(f"Rule {len(self.rules) + 1}, for {value_text(data.labels[label])}")
            path, right, wrong = self._learn_rule(positives, negatives)
            positives = np.setdiff1d(positives, right, assume_unique=True)
            covered = np.concatenate((right, wrong))
            # A rule that still covers negatives is kept only if it is the best answer for its rows.
            if not path or data.best_class(data.tally(covered)) != label:
                self.trace += ["  Dropped, and its positives with it.", ""]
                continue
            self.rules.append(Rule(self.writer.condition(path.values()), data.labels[label]))
            self._undecided[covered] = False
            text = self.writer.text(path.values())
            self.trace += [f"  Kept: {text}. Positives left: {len(positives)}.", ""]

    def notes(self) -> tuple[str, ...]:
        rows = self.data.row_numbers(np.flatnonzero(self._contradicted))
        note = (
            f"{len(rows):,} rows contradict each other, with the same values and different labels "
            f"(rows {listed(map(str, rows), most=6)}). No rules can get all of them right."
        )
        return (note,) if rows else ()

    def _negatives(self, all_rows: Array) -> _Negatives:
        """All of a class's rules face the same negatives, and many begin alike, so groups are remembered."""

        @lru_cache(min(_MOST_GROUPS, 1 + _MOST_CELLS // self.data.codes.size))
        def passing(branches: tuple[Predicate, ...]) -> RowGroup:
            if not branches:
                return self._candidates.group(all_rows)
            rows = passing(branches[:-1]).rows
            return self._candidates.group(rows[self.data.holds(branches[-1], rows)])

        return passing

    def _learn_rule(self, positives: Array, negatives_past: _Negatives) -> tuple[Path, Array, Array]:
        """A rule's tests, and the positives and negatives that it covers."""
        data, options = self.data, self.options
        path: Path = {}
        steps: tuple[Predicate, ...] = ()
        while (negatives := negatives_past(steps)).rows.size:
            if data.comparisons(path) == options.max_conditions:
                break
            group = self._candidates.group(positives)
            tests = self._candidates.tests(group, negatives)
            if not len(tests):
                self.trace.append("  No test drops a negative and keeps enough positives.")
                if options.min_support == 1:
                    self._contradicted[positives] = self._contradicted[negatives.rows] = True
                break
            p, n = group.weight, negatives.weight
            scores = CRITERIA[options.criterion](tests[:, P], tests[:, N], p / (p + n)).round(9)
            # Of equal scores the one with more positives wins, and then the earlier.
            best = int(np.where(scores == scores.max(), tests[:, P], -1).argmax())
            if options.trace:
                self._trace_step(path, p, n, tests, scores, best)
            branch = self._candidates.branch(tests[best])
            path, steps = extend(path, branch), (*steps, branch)
            positives = positives[data.holds(branch, positives)]
        return path, positives, negatives.rows

    def _trace_step(self, path: Path, p: float, n: float, tests: Array, scores: Array, best: int) -> None:
        shown = np.sort(np.lexsort((-tests[:, P], -scores))[:_MOST_TRACED])
        table = [("test", "p", "n", self.options.criterion, "")]
        for at in shown:
            figures = (amount_text(tests[at, P]), amount_text(tests[at, N]), f"{scores[at] + 0.0:.3f}")
            test = self.writer.text([self._candidates.branch(tests[at])])
            table.append((test, *figures, "best" if at == best else ""))
        so_far = self.writer.text(path.values()) or "always"
        self.trace.append(f"  From {so_far}, with p = {amount_text(p)} and n = {amount_text(n)}:")
        self.trace += [f"    {line}" for line in aligned(table)]
        if len(tests) > len(shown):
            self.trace.append(f"    and {len(tests) - len(shown):,} more that score no higher")
