"""Write out each step of growing and pruning a tree, so that a worked exercise can be checked by it."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from rulegen.language.spelling import name_text, value_text
from rulegen.learners.common.conditions import ConditionWriter
from rulegen.learners.common.measures import entropy
from rulegen.learners.common.predicates import Path, Predicate, extend
from rulegen.learners.common.problem import Array
from rulegen.learners.common.tree_drawing import amount_text, tally_text
from rulegen.learners.trees.drawing import rows_text
from rulegen.learners.trees.growing import TreeGrower, TreeLevel
from rulegen.learners.trees.nodes import branches_of
from rulegen.learners.trees.pruning import CUT, KEPT, RAISED
from rulegen.learners.trees.routing import LEAF
from rulegen.learners.trees.rule_pruning import VotingRule
from rulegen.learners.trees.split_search import SPLIT_INFO, TINY
from rulegen.text import aligned

_VERDICTS = {KEPT: "keep", CUT: "make a leaf", RAISED: "raise the branch, and prune it again"}
_MOST_THRESHOLDS = 20


class TreeTrace:
    """Nodes are numbered as they are grown: level by level, from 1."""

    def __init__(self, grower: TreeGrower) -> None:
        self._grower, self._data, self._columns = grower, grower.data, grower.data.columns
        self._lines: list[str] = []
        self._paths: list[Path] = [{}]  # to the nodes of the next level
        self._numbered = 0

    def __str__(self) -> str:
        return "\n".join(self._lines).rstrip() + "\n"

    def add_level(self, level: TreeLevel) -> None:
        paths, self._paths = self._paths, []
        for node, path in enumerate(paths):
            self._numbered += 1
            self._lines.append(
                f"Node {self._numbered}: {self._data.writer.text(path.values()) or 'all rows'}"
            )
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

    def add_selection(self, candidates: Sequence[VotingRule], chosen: Collection[VotingRule]) -> None:
        shortest = ConditionWriter(self._columns, shortest=True)
        for rule in candidates:
            self._lines += [
                f"Path: {self._data.writer.text(rule.origin.values())}",
                f"  Rule: if {shortest.text(rule.branches)} then {value_text(self._data.labels[rule.label])}",
                f"  {amount_text(rule.hits)} of {amount_text(rule.total)}, confidence {rule.confidence:.3f}, "
                f"{rule.bits:.1f} bits: {'chosen' if rule in chosen else 'left out'}",
            ]

    def _node_lines(self, level: TreeLevel, node: int, path: Path) -> Iterator[str]:
        data, counts, choice = self._data, level.counts[node], level.choice[node]
        rows = level.rows[level.bounds[node] : level.bounds[node + 1]]
        tally = rows_text(data, rows) if len(rows) else tally_text(data.labels, counts)
        yield f"{tally}; entropy {entropy(counts):.3f}"
        for candidate in np.flatnonzero(level.found[:, node, SPLIT_INFO] > TINY):
            yield from self._candidate_lines(level, node, int(candidate), rows)
        if choice == LEAF:
            reason = "no test qualifies" if self._grower.settings.by_ratio else "no attribute splits its rows"
            if not len(rows):
                reason = "one class" if np.count_nonzero(counts) == 1 else "too few rows, or too deep"
            yield f"Leaf {value_text(data.labels[data.best_class(counts)])}: {reason}."
            return
        first = self._last_number(level, node)
        self._paths += [extend(path, each) for each in self._branches(level, node, choice)]
        reason = "the highest gain"
        if self._grower.settings.by_ratio:
            reason = f"the highest ratio of those that reach the average gain, {level.average[node]:.3f}"
        last = self._last_number(level, node)
        yield f"Split on {self._name(choice)}, into nodes {first + 1} to {last}: {reason}."

    def _last_number(self, level: TreeLevel, node: int) -> int:
        """The number of the last node that is known so far."""
        return self._numbered + len(level.counts) - node - 1 + len(self._paths)

    def _candidate_lines(self, level: TreeLevel, node: int, candidate: int, rows: Array) -> Iterator[str]:
        data, columns = self._data, self._columns
        gain, split_info, _ = level.found[candidate, node]
        branches = self._branches(level, node, candidate)
        tallies = np.array([data.tally(rows[data.holds(branch, rows)]) for branch in branches])
        table = [
            (data.writer.text([branch]), tally_text(data.labels, tally), f"entropy {entropy(tally):.3f}")
            for branch, tally in zip(branches, tallies, strict=True)
        ]
        if (blanks := (level.counts[node] - tallies.sum(axis=0)).round(9)).any():
            table.append(("blanks", tally_text(data.labels, blanks), ""))
        plain = _gain(tallies, level.counts[node].sum())
        figures = f"gain {plain:.3f}"
        if plain - gain > 1e-6:
            figures += f" - {plain - gain:.3f} for the choice = {gain:.3f}"
        if self._grower.settings.by_ratio:
            figures += f", split info {split_info:.3f}, ratio {max(0.0, gain) / split_info:.3f}"
        yield f"{self._name(candidate)}: {figures}"
        yield from (f"  {line}" for line in aligned(table))
        if candidate < len(columns) and columns[candidate].feature.is_ordered:
            yield from self._threshold_lines(candidate, rows)

    def _threshold_lines(self, column: int, rows: Array) -> Iterator[str]:
        data, binned = self._data, self._columns[column]
        codes = binned.codes[rows]
        known, present = data.tally(rows[codes < binned.size]), np.unique(codes[codes < binned.size])
        if 2 < len(present) <= _MOST_THRESHOLDS:
            table = []
            for code in present[:-1].tolist():
                left = data.tally(rows[codes <= code])
                gain = _gain(np.array([left, known - left]), data.weights[rows].sum())
                test = self._data.writer.text([Predicate(column, range(code + 1))])
                table.append((test, tally_text(data.labels, left), f"gain {gain:.3f}"))
            yield "  every threshold:"
            yield from (f"    {line}" for line in aligned(table))

    def _branches(self, level: TreeLevel, node: int, candidate: int) -> list[Predicate]:
        column, ranges = self._grower.columns[candidate], level.ranges[candidate]
        lines = ranges[ranges[:, 0] == node, 1:].tolist()
        return branches_of(
            column, lines, self._columns[column].size, self._columns[column].feature.is_ordered
        )

    def _name(self, candidate: int) -> str:
        column = self._grower.columns[candidate]
        return name_text(self._columns[column].feature.name) + " is missing" * int(candidate != column)


def _gain(tallies: Array, whole: float) -> float:
    """The information that branches with these tallies gain, for each of the node's `whole` rows."""
    before = tallies.sum() * entropy(tallies.sum(axis=0))
    return max(0.0, float(before - tallies.sum(axis=1) @ entropy(tallies)) / whole)
