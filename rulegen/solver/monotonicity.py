"""Prove that an answer moves only one way with an input, or find two rows that show otherwise.

The program is lowered twice, and the second copy sees the input moved in the direction that should raise the
answer. Each number that then differs gets a `Movement` (`movements`), which `trends` bounds.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import assert_never, cast

from rulegen.errors import CountsError
from rulegen.interpreter.inputs import Values
from rulegen.interpreter.numbering import as_number
from rulegen.model import And, Label, Monotone, Or, Policy, Program, Value
from rulegen.model.counts import branch_probabilities
from rulegen.solver.definitions import ALWAYS, NEVER, Lowered, Margin, RuleScore, as_point
from rulegen.solver.domains import BLANK, bits_of
from rulegen.solver.encoding import Encoding
from rulegen.solver.lowering import ProgramVariables
from rulegen.solver.movements import add_movements
from rulegen.solver.queries import Query, Solver
from rulegen.solver.rule_index import EncodedRules
from rulegen.solver.search import Constraint, StepBudget, Undecided, Within, opposite
from rulegen.solver.shared_inputs import copied_input
from rulegen.solver.splitting import Depth
from rulegen.solver.trends import ROUNDING
from rulegen.solver.variables import VariableTable
from rulegen.solver.witnesses import complete_witness, find_any_witness, interpreted

# The most work for one input, which is about two seconds.
DIRECTION_STEPS = 4_000_000


@dataclass(frozen=True)
class DirectionResult:
    """`holds` is None if that is unknown. If it is false, two `rows` break it, the lower input first."""

    name: str
    is_up: bool
    holds: bool | None
    rows: tuple[Values, ...] = ()


def check_directions(
    program: Program,
    decision: str | None = None,
    claim: Monotone | None = None,
    *,
    steps: int = DIRECTION_STEPS,
    completed: bool = False,
) -> Iterator[DirectionResult]:
    """Check each direction of `claim`, or else of the decision's own `monotone` line, as it is asked for.

    The rows leave out the inputs that do not matter, unless they are to be `completed`.
    """
    program = program.only(decision)
    claim = claim or program.decision().monotone or Monotone(())
    for name, is_up in claim.directions:
        try:
            rows = (
                _Direction(program, name, is_up, claim.label, StepBudget(steps)).violation(completed)
                if name in program.inputs
                else ()
            )
        except Undecided:
            yield DirectionResult(name, is_up, None)
        else:
            yield DirectionResult(name, is_up, not rows, rows if is_up else rows[::-1])


def measures(program: Program, row: Values, label: Label | None, budget: StepBudget) -> list[float | None]:
    """What must not fall: a number, a label's points or probability, and whether the answer is that label."""
    decision, case = program.decision(), interpreted(program, row, budget)
    verdict = case.verdicts[decision.name]
    if label is None:
        return [None if verdict.value is None else float(verdict.value)]
    if (scored := decision.scored_label) is not None:  # a probability can be too near to 1 to show a change
        return [verdict.scores[decision.labels.index(scored)] * (1 if label == scored else -1)]
    found: list[float | None] = [] if decision.policy.is_additive else [float(verdict.value == label)]
    with suppress(CountsError):
        found.append(case.probabilities(decision.name)[decision.labels.index(label)])
    return found


class _Direction:
    def __init__(
        self, program: Program, name: str, is_up: bool, label: Label | None, budget: StepBudget
    ) -> None:
        self.program, self.name, self.label, self.budget = program, name, label, budget
        self.table = table = VariableTable()
        self.old = ProgramVariables(table, program).answer
        self.copy = copied_input(table, program, name)
        self.new = ProgramVariables(table, program, {name: self.copy}).answer
        self.is_up, self.is_ordered = is_up, program.inputs[name].ordered
        self.movements: dict[str, str] = {}

    def violation(self, completed: bool) -> tuple[Values, ...]:
        """Two confirmed rows, or none if there provably are none. Otherwise, Undecided."""
        query, cases = self._cases()
        if (found := find_any_witness(query, cases, self._falls)) is None:
            return ()
        goals, row = found
        return self._rows(complete_witness(query, goals, self._falls, row) if completed else row)

    def _rows(self, row: Values) -> tuple[Values, Values]:
        first = {name: row[name] for name in self.program.inputs if name in row}
        return first, first | {self.name: row[self.copy]}

    def _falls(self, row: Values) -> bool:
        """The order of the two values is checked too, as a row may be tried before its arithmetic is met."""
        scale, ends = self.program.inputs[self.name].known, [row[self.name], row[self.copy]]
        first, second = (scale.index(x) if self.is_ordered else as_number(cast(Value, x)) for x in ends)
        if first == second or (first < second) != self.is_up:
            return False
        before, after = (measures(self.program, each, self.label, self.budget) for each in self._rows(row))
        pairs = zip(before, after, strict=True)
        return any(
            a is not None and b is not None and b < a and not math.isclose(a, b, rel_tol=1e-12)
            for a, b in pairs
        )

    def _cases(self) -> tuple[Query, Iterator[list[Constraint]]]:
        """Sets of goals, one of which every two rows that break the direction meet."""
        table, old, new, decision = self.table, self.old, self.new, self.old.decision
        quantity, sign, labels = None, -1, list[Lowered]()
        match decision.policy:
            case Policy.FIRST:
                pass
            case Policy.FORMULA | Policy.SUM:
                if decision.policy.is_additive or not all(map(table.as_constant, old.amounts)):
                    quantity = old.value, new.value
            case Policy.POINTS if decision.scored_label is not None:
                place = decision.labels.index(decision.scored_label)
                quantity = old.scores[place], new.scores[place]
                sign = -1 if self.label == decision.scored_label else 1
            case Policy.POINTS | Policy.STRONGEST | Policy.VOTE:
                assert self.label is not None
                quantity = old.chance(self.label), new.chance(self.label)
                if not decision.policy.is_additive:
                    labels = [old.gives([self.label]), new.gives([self.label])]
            case _:
                assert_never(decision.policy)
        lists = [old.first_match, new.first_match] if decision.policy.is_ordered else []
        self.movements = add_movements(table, self.name, self.copy, has_order=not self.is_ordered)
        moved, falls = self._moved(), ALWAYS if quantity is None else self._movement_of(*quantity, sign)
        conditions = [moved, falls, *labels, *(old.upper + new.upper if lists else ())]
        subject = table.subject(conditions, *lists, links=self.movements.values())
        encoding = Encoding(table, saturates=True)
        query = Query(Solver(encoding), subject, self.budget)
        premise, may = encoding.may(moved), encoding.may
        if lists:
            return query, ([premise, may(falls), *goals] for goals in self._branch_changes(query, premise))
        ways = [[premise, may(falls)]]
        if labels:  # the first row gets the label, and the second does not
            ways.append([premise, may(labels[0]), opposite(may(labels[1]))])
        if quantity is None or query.solver.start[quantity[0]] & BLANK:
            return query, iter(ways)
        return query, (each for goals in ways for each in self._single_steps(query, goals))

    def _single_steps(self, query: Query, goals: list[Constraint]) -> Iterator[list[Constraint]]:
        """What falls between two values falls within some region, or from one to the next."""
        if self.is_ordered:
            yield goals
        elif next(query.boxes(goals, depth=Depth.GOALS), None):
            places = sorted(bits_of(query.start[self.name] & ~BLANK), reverse=not self.is_up)
            regions = [1 << place for place in places]
            for before, after in (*pairwise(regions), *zip(regions, regions, strict=True)):
                yield [Within(self.name, before), Within(self.copy, after), *goals]

    def _moved(self) -> Lowered:
        """That the copy's input is past the original's, on its scale."""
        table = self.table
        if not self.is_ordered:
            return table.atom(self.movements[self.name], "in", 1.0 if self.is_up else -1.0)
        scale = [as_point(each) for each in self.program.inputs[self.name].known][:: 1 if self.is_up else -1]
        return Or(
            tuple(
                And((table.atom(self.name, "in", each), table.atom(self.copy, "in", *scale[at:])))
                for at, each in enumerate(scale, 1)
            )
        )

    def _movement_of(self, old: str, new: str, sign: int) -> Lowered:
        table = self.table
        if old == new:
            return NEVER
        moves, score = table.atom(self.movements[old], "in", float(sign)), table.definitions[old]
        if not isinstance(score, RuleScore):
            return moves
        size = sum(
            abs(known.value or 1) if (known := table.as_constant(part.amount)) else 1 for part in score.parts
        )
        return And(
            (moves, table.atom(table.add(Margin(new, old)), "<" if sign < 0 else ">", sign * ROUNDING * size))
        )

    def _branch_changes(self, query: Query, premise: Constraint) -> Iterator[list[Constraint]]:
        """Where a list's deciding branch changes for the worse. The earlier branch holds in one copy."""
        may, ranks = query.encoding.may, self._branch_ranks()
        before, after = EncodedRules(query, self.old), EncodedRules(query, self.new)

        def may_fall(one: int, other: int) -> bool:
            return any(a is None or b is None or b < a for a, b in zip(ranks[one], ranks[other], strict=True))

        for at in range(len(ranks)):
            if self.old.amounts[at : at + 1] != self.new.amounts[at : at + 1]:
                yield [may(self.old.decided_by({at})), may(self.new.decided_by({at}))]
            for holds, fails in (
                ((before, after), (after, before)) if before.holding[at] != after.holding[at] else ()
            ):
                later = {
                    x
                    for x in range(at + 1, len(ranks))
                    if may_fall(*((at, x) if holds is before else (x, at)))
                }
                if later and query.can_meet([premise, holds.holding[at], fails.failing[at]]):
                    yield [*holds.reaching(at), may(fails.decision.decided_by(later))]

    def _branch_ranks(self) -> list[list[float | None]]:
        """For each branch, the measures that it gives. A formula's is not known."""
        decision = self.old.decision
        if self.label is None:
            return [
                [known.value if known else None] for known in map(self.table.as_constant, self.old.amounts)
            ]
        ranks: list[list[float | None]] = [[float(rule.label == self.label)] for rule in decision.branches]
        with suppress(CountsError):
            for rank, probabilities in zip(ranks, branch_probabilities(self.program), strict=True):
                rank.append(probabilities[decision.labels.index(self.label)])
        return ranks
