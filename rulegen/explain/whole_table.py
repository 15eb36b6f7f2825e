"""A one-line explanation for every row of a table. What the rows of one rule share is worded once."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from rulegen.interpreter.arrays import Array, Column, as_date
from rulegen.interpreter.cells import read_category
from rulegen.interpreter.columns import Evaluation
from rulegen.interpreter.grouping import groups
from rulegen.language.phrases import branch_text, settings_text
from rulegen.language.spelling import name_text, value_text
from rulegen.language.writer import condition_text, counts_text
from rulegen.model import (
    ALWAYS,
    Condition,
    Decision,
    IsMissing,
    Policy,
    Program,
    Rule,
    Type,
    is_missing,
    member,
    names_in,
    tests_in,
)
from rulegen.model.rewriting import passing_blanks
from rulegen.model.seal import is_stale


def explain_rows(
    program: Program,
    columns: Mapping[str, Column],
    height: int,
    decision: str | None = None,
    first_row: int = 1,
) -> list[str]:
    """For each row, its deciding rules with their values, then notes on blanks and unseen values."""
    rows = _TableExplainer(Evaluation(program, columns, height, decision, first_row), columns)
    answer, *earlier = reversed(rows.program.decisions.values())
    lines = rows.deciding(answer)
    for each in earlier:
        lines += rows.deciding(each)
    for each in (answer, *earlier):
        for where, note in rows.blanks(each):
            lines[where] += note
    for name, declared in rows.program.inputs.items():
        if declared.known and len(unseen := rows.where(member(name, declared.known, negated=True))):
            lines[unseen] += f"; unseen value {name_text(name)} = " + rows.texts(name, unseen)
    return list(lines)


class _TableExplainer:
    """Texts are arrays of objects, which NumPy joins with `+`."""

    def __init__(self, evaluation: Evaluation, columns: Mapping[str, Column]) -> None:
        self.program, self.columns, self.height = evaluation.program, columns, evaluation.height
        self.numbers = cache(evaluation.numbers)
        self.branches = {
            name: (
                evaluation if each is evaluation.decision else self._evaluation(self.program, name)
            ).branches()
            for name, each in self.program.decisions.items()
        }

    def deciding(self, decision: Decision) -> Array:
        lines = np.empty(self.height, object)
        is_answer, stale = decision is self.program.decision(), is_stale(self.program, decision.name)
        for at, rows in groups(self.branches[decision.name]):
            rule = decision.branches[at]
            lead = "" if is_answer else f"; {settings_text({decision.name: rule.label})} by "
            text = "no rule holds" if rule is decision.default else condition_text(rule.condition)
            line: Any = f"{lead}{branch_text(decision.branch_names[at])}: {text}"
            names = dict.fromkeys(names_in(test)[0] for test in tests_in(rule.normal))
            for place, name in enumerate(names):
                line = line + self.texts(name, rows, f"{', ' if place else ' ('}{name_text(name)} = ")
            reason = "" if rule.reason is None else f" because {value_text(rule.reason)}"
            counts = "" if rule.counts is None or stale else f" {counts_text(rule.counts)}"
            lines[rows] = line + (")" * bool(names) + reason + counts)
        return lines

    def blanks(self, decision: Decision) -> Iterator[tuple[Array, str]]:
        """Rows, with a note on the first rule that only a blank kept from them, or on a blank in a score."""
        if decision.policy is not Policy.FIRST:
            for name in dict.fromkeys(
                names_in(test)[0] for test in decision.tests if not isinstance(test, IsMissing)
            ):
                yield (
                    self.where(is_missing(name)),
                    f"; {name_text(decision.name)} is scored without {name_text(name)}",
                )
            return
        lenient = self._first([passing_blanks(rule.normal) for rule in decision.rules])
        skipped = np.flatnonzero(lenient < self.branches[decision.name])
        owner = f" of {name_text(decision.name)}" if len(self.branches) > 1 else ""
        for at, rows in groups(lenient[skipped]):
            rule = branch_text(decision.branch_names[at])
            yield skipped[rows], f"; {rule}{owner} was skipped only because of a blank"

    def where(self, condition: Condition) -> Array:
        return np.flatnonzero(self._first([condition]) == 0)

    def texts(self, name: str, rows: Array, lead: str = "") -> Array:
        """A name's values in some rows, as the language spells them, each after `lead`."""
        kind = self.program.types[name]
        if name in self.branches:
            codes, places = np.unique(self.branches[name][rows], return_inverse=True)
            values: list[Any] = [self.program.decisions[name].branches[at].label for at in codes]
        elif kind in (Type.TEXT, Type.CATEGORY):
            column, seen = self.columns[name], dict[Any, int]()
            cells = column[rows].tolist() if isinstance(column, np.ndarray) else column.gather(rows).to_list()
            places = np.array([seen.setdefault(cell, len(seen)) for cell in cells], np.intp)
            values = list(map(read_category, seen))
        else:
            numbers, places = np.unique(self.numbers(name)[rows], return_inverse=True)
            typed: Any = {Type.BOOLEAN: bool, Type.DATE: as_date}.get(kind, float)
            values = [typed(number) if number == number else None for number in numbers.tolist()]
        return np.array([lead + value_text(value) for value in values], object)[places]

    def _first(self, conditions: list[Any]) -> Array:
        """For each row, the first of these crisp conditions that holds."""
        probe = Decision("\n", tuple(Rule(each, True) for each in conditions), Rule(ALWAYS, False))
        program = replace(self.program, statements=(*self.program.statements, probe))
        return self._evaluation(program, probe.name).branches()

    def _evaluation(self, program: Program, decision: str) -> Evaluation:
        return Evaluation(program, self.columns, self.height, decision)
