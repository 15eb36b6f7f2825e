"""Equivalence checking: prove that two programs agree, or find a witness on which they differ."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from random import Random
from typing import cast

from rulegen.interpreter.inputs import Values, cell_readers
from rulegen.language.spelling import value_text
from rulegen.model import And, Or, Program, Type
from rulegen.solver.decision_variables import DecisionVariables
from rulegen.solver.definitions import ALWAYS, Free, Lowered, Margin, RuleScore
from rulegen.solver.encoding import Encoding
from rulegen.solver.lowering import ProgramVariables
from rulegen.solver.queries import Query, Solver
from rulegen.solver.rule_index import EncodedRules
from rulegen.solver.search import Constraint, StepBudget, Undecided, opposite
from rulegen.solver.shared_inputs import copied_input, shared_inputs
from rulegen.solver.variables import VariableTable
from rulegen.solver.witnesses import (
    COMPLETION_STEPS,
    complete_witness,
    find_any_witness,
    find_witness,
    interpreted,
    ordinary_goals,
    typed_row,
)

# So many further cases are tried for an ordinary witness, and so many earlier decisions for being equivalent.
_CASES, _EARLIER = 10, 6
# With up to this many inputs, a witness has a plain value for each.
_FEW_INPUTS = 40
# The most work for random rows, after the search has given up.
_DRAWING_STEPS = 200_000
# Scores that differ by more than this are sought first, since mere rounding is hard to settle.
_CLEARLY = 1e-6


class ProgramPair:
    """Two programs, each with just what its answer needs, lowered into one table to share variables.

    The second sees other values than the first in the inputs `apart`. Both see the values in `known`. The
    decisions in `same` have been proved to agree.
    """

    def __init__(
        self,
        old: Program,
        new: Program,
        budget: StepBudget,
        apart: Collection[str] = (),
        known: Values | None = None,
        same: Collection[str] = (),
    ) -> None:
        self.budget, self.apart, self.known, self.same = budget, apart, known or {}, same
        self.table = table = VariableTable()
        before, after = ({}, {}) if old is new else shared_inputs(table, old, new)
        after |= {name: copied_input(table, new, name) for name in new.inputs if name in apart}
        self.old = ProgramVariables(table, old, before)
        self.new = ProgramVariables(
            table, new, after, {name: self.old.decisions[name] for name in same if name in self.old.decisions}
        )
        budget.spend(40 * len(table.definitions))

    def disagreement(self, completed: bool = False) -> Values | None:
        """A confirmed row of cells with two answers, None if there is provably none, or Undecided."""
        pair = self
        for _ in range(_EARLIER):
            if (name := pair._first_edited()) is None or not pair._agrees_on(name):
                break
            pair = ProgramPair(
                self.old.program, self.new.program, self.budget, self.apart, self.known, [*pair.same, name]
            )
        try:
            row = pair._disagreement(completed)
        except Undecided:
            pair.budget = StepBudget(_DRAWING_STEPS)
            row = next(filter(pair._differ, pair._drawn_rows()))
        old, new = self.old.program.inputs, self.new.program.inputs
        if row is None and any(
            name in new and new[name].percent != each.percent for name, each in old.items()
        ):
            raise Undecided  # a cell of a workbook that shows 95% is then 95 to one and 0.95 to the other
        return row if row is None or not completed else dict.fromkeys(old | new) | row

    def _drawn_rows(self) -> Iterator[Values]:
        """Where the search gives up, random rows may show a difference before the budget is spent."""
        domains, random = Encoding(self.table).domains, Random(0)
        inputs = [name for name, each in self.table.definitions.items() if isinstance(each, Free)]
        while True:
            self.budget.spend(100 + 40 * len(inputs))
            points = {name: domains[name].random_value(domains[name].every, random) for name in inputs}
            yield typed_row(self.table, points) | self.known

    def _first_edited(self) -> str | None:
        """An earlier decision that differs. If it is proved to agree, all that follows from it is shared."""
        for name, new in list(self.new.decisions.items())[:-1]:
            old = self.old.decisions.get(name)
            if (
                old is not None
                and old is not new
                and name not in self.new.program.chanced
                and _signature(old) != _signature(new)
            ):
                return name
        return None

    def _agrees_on(self, name: str) -> bool:
        old, new = (side.program.only(name) for side in (self.old, self.new))
        with suppress(Undecided), self.budget.limited_to(self.budget.steps // 3):
            return (
                ProgramPair(old, new, self.budget, self.apart, self.known, self.same)._disagreement() is None
            )
        return False

    def _disagreement(self, completed: bool = False) -> Values | None:
        if _signature(self.old.answer) == _signature(self.new.answer):
            return None
        query, cases = self._cases()
        if (found := find_any_witness(query, cases, self._differ)) is None:
            return None
        goals, row = found
        if not completed:
            return row
        return self._ordinary(query, chain([goals], cases)) or complete_witness(
            query, goals, self._differ, row
        )

    def _differ(self, row: Values) -> bool:
        answers = set()
        for side in (self.old, self.new):
            readers, raw = cell_readers(side.program), self.table.raw
            values = {
                name: readers[name](row[raw(each)]) for name, each in side.inputs.items() if raw(each) in row
            }
            answers.add(
                value_text(interpreted(side.program, values, self.budget).values[side.answer.decision.name])
            )
        return len(answers) > 1

    def _ordinary(self, query: Query, cases: Iterable[list[Constraint]]) -> Values | None:
        """A row with no blank and no unseen value is the clearest, so a few more cases are tried for one."""
        ordinary = ordinary_goals(query)
        with suppress(Undecided), self.budget.limited_to(COMPLETION_STEPS):
            rows = (find_witness(query, [*ordinary, *goals], self._differ) for goals in islice(cases, _CASES))
            return next(filter(None, rows), None)
        return None

    def _cases(self) -> tuple[Query, Iterator[list[Constraint]]]:
        """Sets of goals, one of which every row with two answers meets."""
        table, old, new = self.table, self.old.answer, self.new.answer
        are_lists, ways = old.is_list and new.is_list, _ways_to_differ(table, old, new)
        namesakes = ((self.old.decisions.get(name), each) for name, each in self.new.decisions.items())
        margins = [
            table.add(Margin(after, before))
            for one, other in namesakes
            for before, after in _edited_scores(table, one, other)
            if all(isinstance(table.definitions[each], RuleScore) for each in (before, after))
        ]
        clearly = Or(tuple(_clearly_differ(table, each) for each in margins))
        at_all = Or(tuple(table.differ(after, before) for before, after in _edited_scores(table, old, new)))
        needed: Lowered = at_all if _scoring(old) and _scoring(old) == _scoring(new) else ALWAYS
        conditions = [*chain(*ways), clearly, needed, *(old.upper + new.upper if are_lists else ())]
        # An input that the subject names is not eliminated, so a witness can have a plain value for it.
        inputs = dict.fromkeys([*self.old.inputs.values(), *self.new.inputs.values()])
        subject = table.subject(conditions, *(inputs if len(inputs) <= _FEW_INPUTS else ()), links=margins)
        encoding = Encoding(table)
        known = {name: value for name, value in self.known.items() if name in table.definitions}
        query, may = Query(Solver(encoding, known), subject, self.budget), encoding.may
        rounds = [[may(clearly)], [opposite(may(clearly)), may(needed)]] if margins else [[may(needed)]]

        def cases() -> Iterator[list[Constraint]]:
            for premise in filter(query.can_meet, rounds):
                for first, *unless in ways:
                    goals = [*premise, may(first), *(opposite(may(each)) for each in unless)]
                    for branches in _branch_pairs(query, old, new) if are_lists else [[]]:
                        yield goals + branches

        return query, cases()


def _outcomes(decision: DecisionVariables) -> list[str]:
    """What each branch gives: a value as it is written, or else a variable."""
    if decision.labels:
        return [value_text(rule.label) for rule in decision.decision.branches]
    constants = ((each, decision.table.as_constant(each)) for each in decision.amounts)
    return [each if constant is None else value_text(constant.value) for each, constant in constants]


def _scoring(lowered: DecisionVariables) -> object:
    """All that the answer depends on but its scores, or None if it has none."""
    decision = lowered.decision
    if lowered.is_list or not decision.labels:
        return None
    labels = list(map(value_text, [*decision.labels, decision.default.label]))
    return decision.policy, labels, decision.scored_label, decision.winning_total


def _signature(decision: DecisionVariables) -> object:
    """Two decisions with the same signature give the same answers."""
    if decision.is_list:
        outcomes = _outcomes(decision)
        return [(decision.upper[at], outcomes[at]) for at in decision.ranking]
    return (_scoring(decision), decision.scores) if decision.labels else decision.value


def _edited_scores(
    table: VariableTable, old: DecisionVariables | None, new: DecisionVariables
) -> Iterator[tuple[str, str]]:
    """The scores of two decisions that match by their label, and differ."""

    def scores(decision: DecisionVariables | None) -> dict[str, str]:
        if decision is None or decision.is_list:
            return {}
        if not decision.labels:
            return {"": decision.value}
        return dict(zip(map(value_text, decision.labels), decision.scores, strict=True))

    def readings(score: str) -> list[str]:
        """A score under type-2 terms is half the sum of two."""
        is_midpoint = not (isinstance(table.definitions[score], RuleScore) or table.as_constant(score))
        return list(table.reads[table.reads[score][0]]) if is_midpoint else [score, score]

    before = scores(old)
    for label, after in scores(new).items():
        pairs = zip(readings(before[label]), readings(after), strict=True) if label in before else ()
        yield from (pair for pair in dict.fromkeys(pairs) if pair[0] != pair[1])


def _clearly_differ(table: VariableTable, margin: str) -> Lowered:
    """That a margin is more than rounding, and that a rule holds which just one of its scores has."""
    sides = [Counter(cast(RuleScore, table.definitions[side]).parts) for side in table.reads[margin]]
    edited = (sides[0] - sides[1]) + (sides[1] - sides[0])
    either_way = Or((table.atom(margin, ">", _CLEARLY), table.atom(margin, "<", -_CLEARLY)))
    return And((Or(tuple(part.upper for part in edited)), either_way))


def _ways_to_differ(
    table: VariableTable, old: DecisionVariables, new: DecisionVariables
) -> list[list[Lowered]]:
    """Each is a condition that must hold, and perhaps one that must not."""
    if old.is_list and new.is_list and all(map(table.as_constant, old.amounts + new.amounts)):
        return [[ALWAYS]]  # `_branch_pairs` compares their outcomes
    if old.labels and new.labels:
        theirs = {value_text(label): [label] for label in new.labels}
        return [[old.gives([label]), new.gives(theirs.get(value_text(label), ()))] for label in old.labels]
    are_numbers = all(each.decision.type.as_operand is Type.NUMBER for each in (old, new))
    return [[table.differ(new.value, old.value) if are_numbers else ALWAYS]]


def _branch_pairs(query: Query, old: DecisionVariables, new: DecisionVariables) -> Iterator[list[Constraint]]:
    """Goals for each two branches with different outcomes that might take the same row.

    A rule that both lists have holds in both or in neither, which rules out most pairs at once.
    """
    before, after = EncodedRules(query, old), EncodedRules(query, new)
    old_outcomes, new_outcomes = _outcomes(old), _outcomes(new)
    unpassed: dict[Constraint, int] = {}
    for at in new.ranking:
        unpassed.setdefault(after.holding[at], at)
    passed: set[Constraint] = set()
    for at in old.ranking:
        goal = before.holding[at]
        for other_goal, other in unpassed.items() if goal not in passed else ():
            query.budget.spend(1)
            if new_outcomes[other] != old_outcomes[at] and query.can_meet([goal, other_goal]):
                yield [goal, other_goal, *before.reaching(at), *after.reaching(other)]
            if other_goal == goal:
                break
        passed.add(goal)
        unpassed.pop(goal, None)
