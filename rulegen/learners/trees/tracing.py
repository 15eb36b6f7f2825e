"""Write out each step of growing and pruning a tree, so that a worked exercise can be checked by it."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from rulegen.language.spelling import name_text, value_text
from rulegen.learners.drawing import amount_text, tally_text
from rulegen.learners.measures import entropy
from rulegen.learners.problem import Array
from rulegen.learners.trees.branches import Branch, Path
from rulegen.learners.trees.growing import Grower, Level
from rulegen.learners.trees.nodes import branches_of
from rulegen.learners.trees.pruning import CUT, KEPT, RAISED
from rulegen.learners.trees.routing import LEAF
from rulegen.learners.trees.scanning import SPLIT_INFO, TINY
from rulegen.learners.trees.shortening import Candidate
from rulegen.learners.trees.sketching import rows_text
from rulegen.text import aligned

_VERDICTS = {KEPT: "keep", CUT: "make a leaf", RAISED: "raise the branch, and prune it again"}
_MOST_THRESHOLDS = 20


class Trace:
    """Nodes are numbered as they are grown: level by level, from 1."""

    def __init__(self, grower: Grower) -> None:
        self._grower, self._sample, self._columns = grower, grower.sample, grower.sample.columns
        self._lines: list[str] = []
        self._paths: list[Path] = [{}]  # to the nodes of the next level
        self._numbered = 0

    def __str__(self) -> str:
        return "\n".join(self._lines).rstrip() + "\n"

    def add_level(self, level: Level) -> None:
        paths, self._paths = self._paths, []
        for node, path in enumerate(paths):
            self._numbered += 1
            self._lines.append(f"Node {self._numbered}: {self._columns.text(path.values()) or 'all rows'}")
            self._lines += [f"  {line}" for line in self._node_lines(level, node, path)]
            self._lines.append("")

    def add_pruning(self, verdicts: Array, confidence: float) -> None:
        table = [
            (f"Node {node + 1}", *(f"{errors:.3f}" for errors in estimates), _VERDICTS[verdict])
            for node, (*estimates, verdict) in reversed(list(enumerate(verdicts.tolist())))
            if verdict
        ]
        if table:
            heading = ("", "as a leaf", "as it is", "as its heaviest branch", "")
            self._lines.append(f"Pruning, by the errors expected at a confidence of {confidence}")
            self._lines += [*(f"  {line}" for line in aligned([heading, *table])), ""]

    def add_election(self, candidates: Sequence[Candidate], chosen: Collection[Candidate]) -> None:
        for rule in candidates:
            self._lines += [
                f"Path: {self._columns.text(rule.origin.values())}",
                f"  Rule: if {self._columns.text(rule.branches, briefly=True)} "
                f"then {value_text(self._sample.labels[rule.label])}",
                f"  {amount_text(rule.hits)} of {amount_text(rule.total)}, confidence {rule.confidence:.3f}, "
                f"{rule.bits:.1f} bits: {'chosen' if rule in chosen else 'left out'}",
            ]

    def _node_lines(self, level: Level, node: int, path: Path) -> Iterator[str]:
        sample, counts, choice = self._sample, level.counts[node], level.choice[node]
        rows = level.rows[level.bounds[node] : level.bounds[node + 1]]
        tally = rows_text(sample, rows) if len(rows) else tally_text(sample.labels, counts)
        yield f"{tally}; entropy {entropy(counts):.3f}"
        for candidate in np.flatnonzero(level.found[:, node, SPLIT_INFO] > TINY):
            yield from self._candidate_lines(level, node, int(candidate), rows)
        if choice == LEAF:
            if len(rows):
                reason = (
                    "no test qualifies" if self._grower.growth.by_ratio else "no attribute parts its rows"
                )
            else:
                reason = "one class" if np.count_nonzero(counts) == 1 else "too few rows, or too deep"
            yield f"Leaf {value_text(sample.labels[sample.best_class(counts)])}: {reason}."
            return
        first = self._last_number(level, node)
        self._paths += [self._columns.extend(path, each) for each in self._branches(level, node, choice)]
        reason = "the highest gain"
        if self._grower.growth.by_ratio:
            reason = f"the highest ratio of those that reach the average gain, {level.average[node]:.3f}"
        last = self._last_number(level, node)
        yield f"Split on {self._name(choice)}, into nodes {first + 1} to {last}: {reason}."

    def _last_number(self, level: Level, node: int) -> int:
        """The number of the last node that is known so far."""
        return self._numbered + len(level.counts) - node - 1 + len(self._paths)

    def _candidate_lines(self, level: Level, node: int, candidate: int, rows: Array) -> Iterator[str]:
        sample, columns = self._sample, self._columns
        gain, split_info, _ = level.found[candidate, node]
        branches = self._branches(level, node, candidate)
        tallies = np.array([sample.tally(rows[columns.holds(branch, rows)]) for branch in branches])
        table = [
            (columns.text([branch]), tally_text(sample.labels, tally), f"entropy {entropy(tally):.3f}")
            for branch, tally in zip(branches, tallies, strict=True)
        ]
        if (blanks := (level.counts[node] - tallies.sum(axis=0)).round(9)).any():
            table.append(("blanks", tally_text(sample.labels, blanks), ""))
        plain = _gain(tallies, level.counts[node].sum())
        figures = f"gain {plain:.3f}"
        if plain - gain > 1e-6:
            figures += f" - {plain - gain:.3f} for the choice = {gain:.3f}"
        if self._grower.growth.by_ratio:
            figures += f", split info {split_info:.3f}, ratio {max(0.0, gain) / split_info:.3f}"
        yield f"{self._name(candidate)}: {figures}"
        yield from (f"  {line}" for line in aligned(table))
        if candidate < len(columns.features) and columns.features[candidate].is_ordered:
            yield from self._threshold_lines(candidate, rows)

    def _threshold_lines(self, column: int, rows: Array) -> Iterator[str]:
        sample, ranks = self._sample, self._columns.ranks[column]
        codes = ranks.codes[rows]
        known, present = sample.tally(rows[codes < ranks.size]), np.unique(codes[codes < ranks.size])
        if 2 < len(present) <= _MOST_THRESHOLDS:
            table = []
            for code in present[:-1].tolist():
                left = sample.tally(rows[codes <= code])
                gain = _gain(np.array([left, known - left]), sample.weights[rows].sum())
                test = self._columns.text([Branch(column, range(code + 1))])
                table.append((test, tally_text(sample.labels, left), f"gain {gain:.3f}"))
            yield "  every threshold:"
            yield from (f"    {line}" for line in aligned(table))

    def _branches(self, level: Level, node: int, candidate: int) -> list[Branch]:
        column, ranges = self._grower.columns[candidate], level.ranges[candidate]
        lines = ranges[ranges[:, 0] == node, 1:].tolist()
        return branches_of(column, lines, self._columns.features[column].is_ordered)

    def _name(self, candidate: int) -> str:
        column = self._grower.columns[candidate]
        return name_text(self._columns.features[column].name) + " is missing" * int(candidate != column)


def _gain(tallies: Array, whole: float) -> float:
    """The information that branches with these tallies gain, for each of the node's `whole` rows."""
    before = tallies.sum() * entropy(tallies.sum(axis=0))
    return max(0.0, float(before - tallies.sum(axis=1) @ entropy(tallies)) / whole)
