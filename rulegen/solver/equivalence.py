"""Equivalence checking: prove that two programs agree, or find a witness on which they differ."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from itertools import chain, islice
from typing import Any

from rulegen.interpreter.inputs import Values
from rulegen.interpreter.row import Case
from rulegen.language.spelling import value_text
from rulegen.model import (
    SUM_BLOCK,
    Decision,
    Input,
    IsTerm,
    Label,
    Place,
    Policy,
    Program,
    Rule,
    Statement,
    Term,
    Type,
    tests_in,
)
from rulegen.model.program import key_of
from rulegen.solver.encoding import Encoding, is_list, ranking
from rulegen.solver.search import TRUE, Constraint, StepBudget, Undecided, Within, both, either, opposite
from rulegen.solver.witnesses import complete_witness, find_witness

# No name holds a line break, so one with it added is sure to be new.
_COPY = "\n"
_CLASHES = 10
Names = Mapping[object, str]


class ProgramPair:
    """Two programs as one, which shares all that they have in common. Each holds just what its answer needs.

    The inputs in `apart` are not shared, so that the programs may see different values in them. The inputs in
    `known` have those values in both.
    """

    def __init__(
        self,
        old: Program,
        new: Program,
        budget: StepBudget,
        apart: Collection[str] = (),
        known: Values | None = None,
    ) -> None:
        self.budget, self.known = budget, known or {}
        # Renaming would break the seals, which have no part in what a row gets.
        self.statements = {key_of(each): _unsealed(each) for each in old.statements}
        names: dict[object, str] = {}
        for each in new.statements[:-1]:
            renamed = _unsealed(_renamed(each, names))
            twin = self.statements.get(key_of(renamed))
            if isinstance(renamed, Input) and isinstance(twin, Input) and renamed.name not in apart:
                renamed = _shared(twin, renamed)
            elif twin is not None and (key_of(each) in apart or not self._is_same(twin, renamed, new)):
                names[key_of(each)] = f"{each.term if isinstance(each, Term) else key_of(each)}{_COPY}"
                renamed = _unsealed(_renamed(each, names))
            elif twin is not None:
                continue
            self.statements[key_of(renamed)] = renamed
        self.old, self.new = _unsealed(old.decision()), _unsealed(_renamed(new.decision(), names))

    def disagreement(self, completed: bool = False) -> Values | None:
        """A confirmed row with two labels, or None if there is provably none. Otherwise, Undecided."""
        row = self._disagreement(self.old, self.new, completed)
        return row and {name.removesuffix(_COPY): value for name, value in row.items()}

    def _is_same(self, old: Statement, new: Statement, program: Program) -> bool:
        if old == new or not isinstance(old, Decision) or not isinstance(new, Decision):
            return old == new and _typed(old) == _typed(new)
        with suppress(Undecided):
            return new.name not in program.chanced and self._disagreement(old, new) is None
        return False

    def _disagreement(self, old: Decision, new: Decision, completed: bool = False) -> Values | None:
        new = replace(new, name=new.name + 2 * _COPY)
        whole = Program((*self.statements.values(), new))
        needed = {id(each) for name in (old.name, new.name) for each in whole.only(name).statements}
        program = Program(tuple(each for each in whole.statements if id(each) in needed))
        known = {name: value for name, value in self.known.items() if name in program.inputs}
        encoding = Encoding(program, known, self.budget)
        if known:
            encoding.assume(known)

        def differ(case: Case) -> bool:
            return value_text(case.values[old.name]) != value_text(case.values[new.name])

        is_sure = True
        clashes = (_list_clashes if is_list(old) and is_list(new) else _score_clashes)(encoding, old, new)
        for goals in clashes:
            try:
                row = find_witness(encoding, goals, differ)
            except Undecided:
                row, is_sure = None, False
                self.budget.spend(0)  # stop here if it was the whole budget that ran out
            if row is not None and completed:
                return _ordinary_row(encoding, chain([goals], clashes), differ) or complete_witness(
                    encoding, goals, differ, row
                )
            if row is not None:
                return row
        if not is_sure:
            raise Undecided
        return None


def _ordinary_row(
    encoding: Encoding, clashes: Iterable[list[Constraint]], differ: Callable[[Case], bool]
) -> Values | None:
    """A row with no blank and no unseen value tells most, so a few more clashes are tried for one."""
    wishes = [Within(name, domain.ordinary) for name, domain in encoding.domains.items()]
    with suppress(Undecided):
        rows = (find_witness(encoding, [*wishes, *goals], differ) for goals in islice(clashes, _CLASHES))
        return next(filter(None, rows), None)
    return None


def _list_clashes(encoding: Encoding, old: Decision, new: Decision) -> Iterator[list[Constraint]]:
    """Constraints for each two branches with different labels that might take the same row.

    A rule that both lists have holds in both or in neither, which rules out most pairs at once.
    """
    holding = encoding.holding(new)
    unpassed: dict[Constraint, int] = {}
    for at in ranking(encoding.program, new):
        unpassed.setdefault(holding[at], at)
    passed: set[Constraint] = set()
    for at in ranking(encoding.program, old):
        goal, label = encoding.holding(old)[at], value_text(old.branches[at].label)
        for rival, other in unpassed.items() if goal not in passed else ():
            encoding.budget.spend(1)
            if value_text(new.branches[other].label) != label and encoding.can_meet([goal, rival]):
                yield [goal, rival, *encoding.reaching(old, at), *encoding.reaching(new, other)]
            if rival == goal:
                break
        passed.add(goal)
        unpassed.pop(goal, None)


def _score_clashes(encoding: Encoding, old: Decision, new: Decision) -> Iterator[list[Constraint]]:
    """Constraints for each label of `old`, and each way in which the rules might score a row differently."""
    definitions = [*encoding.definition(old), *encoding.definition(new)]
    for difference in _differences(encoding, old, new):
        for label in map(value_text, old.labels) if encoding.possible([difference]) else ():

            def is_it(each: Label, label: str = label) -> bool:
                return value_text(each) == label

            yield [
                difference,
                encoding.gives(old.name, is_it),
                opposite(encoding.gives(new.name, is_it)),
                *definitions,
            ]


def _differences(encoding: Encoding, old: Decision, new: Decision) -> Iterator[Constraint]:
    """Outside all of these, each label has the same strengths in the same order, and so the same score."""
    if (old.policy, _typed(old), old.default.label) != (new.policy, _typed(new), new.default.label):
        yield TRUE
        return
    for own_old, own_new in zip(old.rules_by_label, new.rules_by_label, strict=True):
        before, after = [old.rules[at] for at in own_old], [new.rules[at] for at in own_new]
        if len(before) != len(after):
            before, after = _trimmed(before, after, old.policy)
        if len(before) != len(after):
            yield from (encoding.may(rule.normal) for rule in before + after)
            continue
        for one, other in zip(before, after, strict=True):
            first, second = encoding.may(one.normal), encoding.may(other.normal)
            is_fuzzy = any(
                isinstance(test, IsTerm) for rule in (one, other) for test in tests_in(rule.normal)
            )
            if one.weight != other.weight or (is_fuzzy and one.normal != other.normal):
                yield either(first, second)
            elif first != second:
                yield either(both(first, opposite(second)), both(second, opposite(first)))


def _trimmed(before: list[Rule], after: list[Rule], policy: Policy) -> tuple[list[Rule], list[Rule]]:
    """Without the rules that both start with, or end with unless that regroups a vote's blocks."""
    regrouped = policy is Policy.VOTE and max(len(before), len(after)) > SUM_BLOCK
    for end in (0,) if regrouped else (0, -1):
        while (
            before
            and after
            and (before[end].normal, before[end].weight) == (after[end].normal, after[end].weight)
        ):
            del before[end], after[end]
    return before, after


def _typed(statement: Statement) -> list[str]:
    """A decision's labels, such that true is not 1."""
    return list(map(value_text, statement.labels)) if isinstance(statement, Decision) else []


def _unsealed(statement: Any) -> Any:
    return replace(statement, counted=None) if isinstance(statement, Decision) else statement


def _shared(old: Input, new: Input) -> Input:
    """One input that serves both programs."""
    kinds = {old.type, new.type}
    if kinds == {Type.NUMBER, Type.INTEGER}:
        return Input(old.name, Type.NUMBER)
    kind, *others = kinds - {Type.CATEGORY} or kinds
    if others:
        raise Undecided
    return Input(old.name, kind, tuple(dict.fromkeys(old.known + new.known)))


def _renamed(node: Any, names: Names) -> Any:
    """A statement, or any part of one, with other names for some inputs, lets, terms and decisions."""
    if names and isinstance(node, tuple):
        return tuple(_renamed(each, names) for each in node)
    if not names or not is_dataclass(node) or isinstance(node, type | Place):
        return node
    parts = {field.name: _renamed(getattr(node, field.name), names) for field in fields(node)}
    if isinstance(node, Decision):
        del parts["type"]
    if isinstance(node, Term | IsTerm):
        parts["term"] = names.get((node.name, node.term), node.term)
    if "name" in parts and not isinstance(node, Rule):
        parts["name"] = names.get(parts["name"], parts["name"])
    return type(node)(**parts)
