"""A one-line explanation for every row of a table. What the rows of one rule share is worded once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from rulegen.explain.rounding import rounded, thresholds_of
from rulegen.explain.written_form import valued_names
from rulegen.interpreter.arrays import Array, Column
from rulegen.interpreter.blocks import Block
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.grouping import groups
from rulegen.interpreter.numbering import from_number
from rulegen.language.phrases import branch_text
from rulegen.language.spelling import name_text, value_text
from rulegen.language.writer import condition_text, counts_text
from rulegen.model import (
    ALWAYS,
    Decision,
    IsMissing,
    Normal,
    Program,
    Reference,
    Rule,
    Type,
    all_of,
    is_missing,
    member,
    number_text,
)
from rulegen.model.rewriting import operands, passing_blanks
from rulegen.model.seal import is_stale

# Points, totals and probabilities have this many digits, or more where a threshold is near.
_DIGITS = 6


def explain_rows(
    program: Program,
    columns: Mapping[str, Column],
    height: int,
    decision: str | None = None,
    first_row: int = 1,
) -> list[str]:
    """For each row, its deciding rules with their values, then notes on blanks and unseen values."""
    explainer = _TableExplainer(program.only(decision), columns, height, first_row)
    with np.errstate(all="ignore"):
        return [
            line for block in explainer.evaluation.blocks() if block.height for line in explainer.lines(block)
        ]


class _TableExplainer:
    """Each condition for a note is added to the program as a hidden list, called a probe.

    Texts are arrays of objects, which NumPy joins with `+`.
    """

    def __init__(self, program: Program, columns: Mapping[str, Column], height: int, first_row: int) -> None:
        self.program, self.decisions = program, list(reversed(program.decisions.values()))
        self.thresholds = sorted([*thresholds_of(program), 1.0])
        self.probes: dict[tuple[str, str], Decision] = {}
        for each in self.decisions:
            if each.policy.is_ordered:
                self._probe("skipped", each.name, [passing_blanks(rule.normal) for rule in each.rules])
            else:
                for name in _tested_names(each):
                    self._probe("blank", name, [is_missing(name)])
        for name, declared in program.inputs.items():
            if declared.known:
                self._probe("unseen", name, [member(name, declared.known, negated=True)])
        names = [*(each.name for each in self.probes.values()), self.decisions[0].name]
        # An evaluation computes only what its decision needs, so a last one reads all the others.
        last = _list_of("\n", [all_of(map(is_missing, names))])
        probed = replace(program, statements=(*program.statements, *self.probes.values(), last))
        self.evaluation = Evaluation(probed, columns, height, last.name, first_row)
        self._answers: dict[str, Array] = {}  # in the block at hand
        self._text_column = cache(lambda name: self.evaluation.texts(Reference(name)))

    def lines(self, block: Block) -> Array:
        branches = {each.name: block.branches(each) for each in self.decisions}
        self._answers = {each.name: block.answers(each) for each in self.decisions}
        lines = [
            self._sum_texts(block, each)
            if each.policy.is_additive
            else self._deciding_rule_texts(block, each, branches[each.name])
            for each in self.decisions
        ]
        notes = np.full(block.height, "", object)
        for each in self.decisions:
            for rows, note in self._blank_notes(block, each, branches[each.name]):
                notes[rows] += note
        for kind, name in self.probes:
            if kind == "unseen" and len(rows := self._where(block, kind, name)):
                notes[rows] += self._value_texts(block, name, rows, f"; unseen value {name_text(name)} = ")
        joined = np.array(list(map("".join, zip(*lines, strict=True))), object) if lines[1:] else lines[0]
        return np.asarray(joined + notes)

    def _probe(self, kind: str, name: str, conditions: Sequence[Normal]) -> None:
        self.probes[kind, name] = _list_of(f"{kind}\n{name}", conditions)

    def _where(self, block: Block, kind: str, name: str) -> Array:
        return np.flatnonzero(block.branches(self.probes[kind, name]) == 0)

    def _prefix(self, block: Block, decision: Decision, rows: Array) -> Any:
        """An earlier decision's name and answer. The file's own answer has a column of its own."""
        if decision is self.decisions[0]:
            return ""
        return self._value_texts(block, decision.name, rows, f"; {name_text(decision.name)} = ") + " by "

    def _deciding_rule_texts(self, block: Block, decision: Decision, branches: Array) -> Array:
        lines, is_current = np.empty(block.height, object), not is_stale(self.program, decision.name)
        for at, rows in groups(branches):
            rule = decision.branches[at]
            text = "no rule holds" if rule is decision.default else condition_text(rule.condition)
            line = self._prefix(block, decision, rows) + f"{branch_text(decision.branch_names[at])}: {text}"
            read = (rule.normal, rule.formula) if decision.policy.gives_number else (rule.normal,)
            names = valued_names(read)
            for place, name in enumerate(names):
                line = line + self._value_texts(
                    block, name, rows, f"{', ' if place else ' ('}{name_text(name)} = "
                )
            reason = "" if rule.reason is None else f" because {value_text(rule.reason)}"
            counts = f" {counts_text(rule.counts)}" if rule.counts is not None and is_current else ""
            lines[rows] = line + (")" * bool(names) + reason + counts)
        return lines

    def _sum_texts(self, block: Block, decision: Decision) -> Array:
        """The total, then what adds up to it, the largest first. Of several labels, it is the answer's."""
        every, start = np.arange(block.height), len(decision.rules)
        if not decision.labels:
            own = self._contributions(block, decision, range(start), block[decision.default.formula], every)
            if decision is not self.decisions[0]:
                return np.asarray(self._prefix(block, decision, every) + "sum: " + own)
            return np.asarray(self._rounded(self._answers[decision.name], "total {}: ".format) + own)
        scored, lines = decision.scored_label, np.empty(block.height, object)
        places = (
            self._answers[decision.name]
            if scored is None
            else np.full(block.height, decision.labels.index(scored))
        )
        totals, probabilities = block.scores(decision), block.probabilities(decision)
        cutoff = "" if scored is None else f", cutoff {number_text(decision.winning_total[1])}"
        for place, rows in groups(places):
            label = value_text(decision.labels[place])
            total = self._rounded(totals[place][rows], "total {}".format) + f" for {label}"
            chance = self._rounded(probabilities[rows, place], " (probability {}".format) + f"{cutoff}): "
            starts = np.full(block.height, decision.starts[place])
            own = self._contributions(block, decision, decision.rules_by_label[place], starts, rows)
            lines[rows] = self._prefix(block, decision, rows) + total + chance + own
        return lines

    def _contributions(
        self, block: Block, decision: Decision, rules: Sequence[int], start: Array, rows: Array
    ) -> Array:
        amounts = np.array([start[rows], *(block.contribution(decision, at)[rows] for at in rules)])
        texts = np.empty(amounts.shape, object)
        for place, at in enumerate([len(decision.rules), *rules]):
            numbers, which = np.unique(amounts[place], return_inverse=True)
            name = branch_text(decision.branch_names[at])
            words = (f"{name} {x:+.{_DIGITS}g}" if x == x else f"{name} missing" for x in numbers.tolist())
            texts[place] = np.array(list(words), object)[which]
        sizes = np.where(np.isnan(amounts), np.inf, np.abs(amounts))
        sizes[0] = np.maximum(sizes[0], np.finfo(float).tiny)  # a start is listed even if it is 0
        ranked = np.take_along_axis(texts, np.argsort(-sizes, axis=0, kind="stable"), axis=0).T.tolist()
        counts = np.count_nonzero(sizes, axis=0).tolist()
        return np.array([", ".join(row[:count]) for row, count in zip(ranked, counts, strict=True)], object)

    def _rounded(self, numbers: Array, phrase: Callable[[str], str]) -> Array:
        distinct, which = np.unique(numbers, return_inverse=True)
        texts = (
            value_text(rounded(x, _DIGITS, self.thresholds) if x == x else None) for x in distinct.tolist()
        )
        return np.array(list(map(phrase, texts)), object)[which]

    def _blank_notes(self, block: Block, decision: Decision, branches: Array) -> Iterator[tuple[Array, str]]:
        """Rows, with a note on the first rule that only a blank kept from them, or on a blank in a score."""
        if not decision.policy.is_ordered:
            for name in _tested_names(decision):
                yield (
                    self._where(block, "blank", name),
                    f"; {name_text(decision.name)} is scored without {name_text(name)}",
                )
            return
        lenient = block.branches(self.probes["skipped", decision.name])
        skipped = np.flatnonzero(lenient < branches)
        owner = f" of {name_text(decision.name)}" if self.decisions[1:] else ""
        for at, rows in groups(lenient[skipped]):
            yield (
                skipped[rows],
                f"; {branch_text(decision.branch_names[at])}{owner} was skipped only because of a blank",
            )

    def _value_texts(self, block: Block, name: str, rows: Array, prefix: str) -> Array:
        """A name's values in some rows, as the language spells them, each after `prefix`."""
        kind, decision = self.program.types[name], self.program.decisions.get(name)
        values: list[Any]
        if decision and decision.labels:
            values, places = list(decision.labels), self._answers[decision.name][rows]
        elif kind.as_operand is Type.TEXT:
            cells, seen = self._text_column(name)[block.rows].gather(rows).to_list(), dict[Any, int]()
            places = np.array([seen.setdefault(cell, len(seen)) for cell in cells], np.intp)
            values = list(seen)
        else:
            numbers, places = np.unique(block[name][rows], return_inverse=True)
            return np.array([prefix + _number_text(kind, x) for x in numbers.tolist()], object)[places]
        return np.array([prefix + value_text(value) for value in values], object)[places]


@lru_cache(maxsize=16_384)  # the same numbers come again in every block
def _number_text(kind: Type, number: float) -> str:
    return value_text(from_number(kind, number) if number == number else None)


def _list_of(name: str, conditions: Sequence[Normal]) -> Decision:
    return Decision(name, tuple(Rule(each, True) for each in conditions), Rule(ALWAYS, False))


def _tested_names(decision: Decision) -> list[str]:
    """The names that a decision tests on their own, other than for being missing."""
    sides = (side for test in decision.tests if not isinstance(test, IsMissing) for side in operands(test))
    return list(dict.fromkeys(side.name for side in sides if isinstance(side, Reference)))
