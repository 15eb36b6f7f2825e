"""Sequential covering as it is taught: add tests to a rule until it covers no negative row, remove the
positives that it covers, and begin again until none is left. Nothing is pruned."""

from collections.abc import Callable

import numpy as np

from rulegen.language.words import value_text
from rulegen.learners.compiling import kernel, lean_kernel
from rulegen.learners.options import Options
from rulegen.learners.problem import Array, Draft, Problem
from rulegen.learners.trees.branches import Branch, Path
from rulegen.learners.trees.drawing import amount_text
from rulegen.learners.trees.measures import importance
from rulegen.learners.trees.sample import Sample
from rulegen.model import Rule
from rulegen.progress import status
from rulegen.text import aligned

# Each scores the positives and negatives that a test keeps, given the share of positives before it.
CRITERIA: dict[str, Callable[[Array, Array, float], Array]] = {
    "difference": lambda p, n, before: p - n,
    "precision": lambda p, n, before: p / (p + n),
    "gain": lambda p, n, before: p * (np.log2(p / (p + n)) - np.log2(before)),
}
# A tally has the weight and the number of positive and negative rows. A test is a tally, then a column,
# then the codes that it keeps: from START up to but not including STOP.
_P, _N, _P_ROWS, _N_ROWS, _COLUMN, _START, _STOP = range(7)
_MOST_TRACED = 50  # candidates in one step


def learn(problem: Problem, options: Options) -> Draft:
    covering = _Covering(problem, options)
    totals = covering.sample.tally()
    # Rare classes go first, so that the commonest, which would need the most rules, is left to `else`.
    *turns, last = sorted(
        np.flatnonzero(totals).tolist(), key=lambda at: (problem.labels[at] != options.positive, totals[at])
    )
    for label in turns:
        covering.cover(label)
    return Draft(
        tuple(covering.rules),
        problem.labels[last if covering.rules else covering.sample.best_class(totals)],
        notes=covering.notes(),
        importance=importance(covering.credits),
        workings={"trace": "\n".join(covering.trace).rstrip() + "\n"} if options.trace else {},
    )


class _Covering:
    def __init__(self, problem: Problem, options: Options) -> None:
        self.sample, self.options = Sample(problem), options
        self.columns = self.sample.columns
        self.rules: list[Rule] = []
        self.credits: list[tuple[str, float]] = []
        self.trace: list[str] = []
        self._undecided = np.ones(problem.height, bool)
        self._contradicted = np.zeros(problem.height, bool)
        self._sizes = np.array(self.columns.sizes)
        self._is_ordered = np.array([feature.is_ordered for feature in problem.features])
        self._tallies = np.zeros((self._sizes.max() + 1, 4))
        self._tests = np.empty((2 * (self._sizes + 1).sum(), 7))

    def cover(self, label: int) -> None:
        sample, options = self.sample, self.options
        positives = np.flatnonzero(self._undecided & (sample.classes == label))
        negatives = np.flatnonzero(self._undecided & (sample.classes != label))
        while len(positives) >= options.min_support and len(self.rules) != options.max_rules:
            status(f"Learning rule {len(self.rules) + 1}")
            self.trace.append(f"Rule {len(self.rules) + 1}, for {value_text(sample.labels[label])}")
            path, right, wrong = self._learn_rule(positives, negatives)
            positives = np.setdiff1d(positives, right, assume_unique=True)
            covered = np.concatenate((right, wrong))
            # A rule that could not shed its negatives is kept only if it is the best answer for its rows.
            if not path or sample.best_class(sample.tally(covered)) != label:
                self.trace += ["  Dropped, and its positives with it.", ""]
                continue
            self.rules.append(Rule(self.columns.condition(path.values()), sample.labels[label]))
            self._undecided[covered] = False
            credit = sample.weights[right].sum() / len(path)
            self.credits += [(self.columns.features[column].name, credit) for column in path]
            self.trace += [
                f"  Kept: {self.columns.text(path.values())}. Positives left: {len(positives)}.",
                "",
            ]

    def notes(self) -> tuple[str, ...]:
        rows = np.flatnonzero(self._contradicted) + 1
        listed = ", ".join(map(str, rows[:6])) + ", ..." * (len(rows) > 6)
        note = (
            f"{len(rows):,} rows contradict each other, with the same values and different labels "
            f"(rows {listed}). No rules can get all of them right."
        )
        return (note,) if len(rows) else ()

    def _learn_rule(self, positives: Array, negatives: Array) -> tuple[Path, Array, Array]:
        """A rule's tests, and the positives and negatives that it covers."""
        columns, options, weights = self.columns, self.options, self.sample.weights
        path: Path = {}
        while len(negatives) and sum(map(columns.comparisons, path.values())) != options.max_conditions:
            tests = self._candidates(positives, negatives)
            if not len(tests):
                self.trace.append("  No test drops a negative and keeps enough positives.")
                if options.min_support == 1:
                    self._contradicted[positives] = self._contradicted[negatives] = True
                break
            p, n = weights[positives].sum(), weights[negatives].sum()
            scores = CRITERIA[options.criterion](tests[:, _P], tests[:, _N], p / (p + n)).round(9)
            # Of equal scores the one with more positives wins, and then the earlier.
            best = int(np.where(scores == scores.max(), tests[:, _P], -1).argmax())
            if options.trace:
                self._trace_step(path, p, n, tests, scores, best)
            branch = self._branch(tests[best])
            path = columns.extend(path, branch)
            positives = positives[columns.holds(branch, positives)]
            negatives = negatives[columns.holds(branch, negatives)]
        return path, positives, negatives

    def _candidates(self, positives: Array, negatives: Array) -> Array:
        """The tests that drop a negative and keep enough positives."""
        rows = (self.sample.codes, self.sample.weights, positives, negatives)
        tests = self._tests[: _list_tests(*rows, self._sizes, self._is_ordered, self._tallies, self._tests)]
        return tests[(tests[:, _P_ROWS] >= self.options.min_support) & (tests[:, _N_ROWS] < len(negatives))]

    def _branch(self, test: Array) -> Branch:
        column, start, stop = map(int, test[_COLUMN:])
        return Branch(column, range(start, stop) if self._is_ordered[column] else frozenset([start]))

    def _trace_step(self, path: Path, p: float, n: float, tests: Array, scores: Array, best: int) -> None:
        shown = np.sort(np.lexsort((-tests[:, _P], -scores))[:_MOST_TRACED])
        table = [("test", "p", "n", self.options.criterion, "")]
        for at in shown:
            figures = (amount_text(tests[at, _P]), amount_text(tests[at, _N]), f"{scores[at] + 0.0:.3f}")
            table.append(
                (self.columns.text([self._branch(tests[at])]), *figures, "best" if at == best else "")
            )
        so_far = self.columns.text(path.values()) or "always"
        self.trace.append(f"  From {so_far}, with p = {amount_text(p)} and n = {amount_text(n)}:")
        self.trace += [f"    {line}" for line in aligned(table)]
        if len(tests) > len(shown):
            self.trace.append(f"    and {len(tests) - len(shown):,} more that score no higher")


@kernel
def _list_tests(
    codes: Array, weights: Array, positives: Array, negatives: Array, sizes: Array, is_ordered: Array,
    tallies: Array, tests: Array,
) -> int:  # fmt: skip
    """Fill `tests` with those that keep a positive, and return how many. `tallies` is left as it came: 0."""
    count, running, present = 0, np.empty(4), np.empty(len(tallies), np.int64)
    for column in range(len(codes)):
        blank, values = sizes[column], 0
        for side in range(2):
            for row in negatives if side == _N else positives:
                tallies[codes[column, row], side] += weights[row]
                tallies[codes[column, row], side + _P_ROWS] += 1
        for code in range(blank):
            present[values] = code
            values += tallies[code, _P_ROWS] + tallies[code, _N_ROWS] > 0
        for code in range(blank * is_ordered[column], blank + 1):  # `= value` and `is missing`
            if tallies[code, _P_ROWS]:
                count = _add_test(tests, count, tallies[code], column, code, code + 1)
        for falling in range(2 * is_ordered[column]):  # `<= t`, then `> t` and `is not missing`
            running[:], previous = 0.0, -1
            for step in range(values):
                code = present[values - 1 - step if falling else step]
                # A threshold can win only if it keeps a positive beside a negative that it drops.
                if step and tallies[previous, _P_ROWS] and tallies[code, _N_ROWS]:
                    cut = (previous + code + 1) // 2
                    start, stop = (cut, blank) if falling else (0, cut)
                    count = _add_test(tests, count, running, column, start, stop)
                for field in range(4):
                    running[field] += tallies[code, field]
                previous = code
            if falling and running[_P_ROWS]:
                count = _add_test(tests, count, running, column, 0, blank)
        present[values] = blank
        for code in present[: values + 1]:
            for field in range(4):
                tallies[code, field] = 0.0
    return count


@lean_kernel
def _add_test(tests: Array, count: int, tally: Array, column: int, start: int, stop: int) -> int:
    for field in range(4):
        tests[count, field] = tally[field]
    tests[count, _COLUMN], tests[count, _START], tests[count, _STOP] = column, start, stop
    return count + 1
