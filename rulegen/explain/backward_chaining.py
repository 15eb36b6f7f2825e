"""Backward chaining: the order in which a consultation comes to the inputs, and its reasons."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from rulegen.interpreter.inputs import Values
from rulegen.interpreter.numbering import as_number
from rulegen.language.phrases import branch_text, rule_text
from rulegen.language.spelling import name_text
from rulegen.language.writer import formula_text
from rulegen.model import And, Literal, Normal, Or, Points, Program, Rule, names_in
from rulegen.solver.encoding import Encoding
from rulegen.solver.lowering import ProgramVariables
from rulegen.solver.queries import Solver
from rulegen.solver.search import FALSE, TRUE, Box, Constraint, reduced
from rulegen.solver.variables import VariableTable


class BackwardChaining:
    """Walks from the answer to the inputs, through the rules and tests that the known values leave open."""

    def __init__(self, program: Program) -> None:
        self.program, table = program, VariableTable()
        self.lowered = ProgramVariables(table, program)
        table.subject(
            condition for each in self.lowered.decisions.values() for condition in each.upper + each.lower
        )
        self.encoding = Encoding(table)
        self._rules, self._let_reason = cache(self._rules_of), cache(self._let_reason_of)

    def inputs(self, known: Values) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Each input that may be needed, with the rules and lets that lead to it."""
        start, visited = Solver(self.encoding, known).start, set(known)
        pending, why = [self._needs(self.program.decision().name, start)], list[str]()
        while pending:
            if (step := next(pending[-1], None)) is None:
                pending.pop()
                continue
            name, reason = step
            why[len(pending) - 1 :] = [reason]
            if name not in visited:
                visited.add(name)
                if name in self.program.inputs:
                    yield name, tuple(why)
                else:
                    pending.append(self._needs(name, start))

    def _needs(self, name: str, start: Box) -> Iterator[tuple[str, str]]:
        """The names that a let or a decision may need, each with the reason."""
        if name in self.program.lets:
            yield from ((each, self._let_reason(name)) for each in self.program.lets[name].reads)
            return
        is_ordered = self.program.decisions[name].policy.is_ordered
        for trying, condition, formula_names in self._rules(name):
            if (rest := reduced(condition.may, start)) is not FALSE:
                yield from ((each, trying) for each in (*condition.open_names(start), *formula_names))
                if rest is TRUE and is_ordered:
                    return

    def _let_reason_of(self, name: str) -> str:
        return f"That needs {name_text(name)} = {formula_text(self.program.lets[name].formula)}"

    def _rules_of(self, name: str) -> list[tuple[str, "_EncodedCondition", tuple[str, ...]]]:
        """In a sum, the rules with the most points go first, since they settle an answer soonest."""
        decision, order = self.program.decisions[name], self.lowered.decisions[name].ranking
        if decision.policy.is_additive:
            order = sorted(order, key=lambda at: -_magnitude(decision.branches[at]))
        found = []
        for at in order:
            rule, words = decision.branches[at], branch_text(decision.branch_names[at])
            text = rule_text(rule, decision.branch_names[-1])
            trying = f"To decide {name_text(name)}, {words} is being tried: {text}"
            formula_names = names_in(rule.formula) if decision.policy.gives_number else ()
            found.append((trying, self._encoded(rule.normal), formula_names))
        return found

    def _encoded(self, condition: Normal) -> "_EncodedCondition":
        may, must = (
            self.encoding.may(self.lowered.condition(condition, not must), must) for must in (False, True)
        )
        if isinstance(condition, And | Or):
            return _EncodedCondition(may, must, (), tuple(map(self._encoded, condition.parts)))
        return _EncodedCondition(may, must, names_in(condition), ())


class _EncodedCondition(NamedTuple):
    may: Constraint
    must: Constraint
    names: tuple[str, ...]  # of a test
    parts: tuple["_EncodedCondition", ...]

    def open_names(self, start: Box) -> Iterator[str]:
        if reduced(self.may, start) is not FALSE and reduced(self.must, start) is not TRUE:
            yield from self.names
            for part in self.parts:
                yield from part.open_names(start)


def _magnitude(rule: Rule) -> float:
    if isinstance(rule.outcome, Points):
        return abs(rule.points)
    return abs(as_number(rule.outcome.value)) if isinstance(rule.outcome, Literal) else math.inf
