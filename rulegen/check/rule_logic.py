"""Find the unreachable rules, redundant rules and redundant tests of one decision.

Only proofs are reported as faults. What can be neither proved nor shown by a row is reported as unknown.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from rulegen.check.blanks import report_default
from rulegen.check.decision_analysis import DecisionAnalysis, equal_places
from rulegen.check.findings import Finding
from rulegen.explain.written_form import written_form
from rulegen.interpreter.inputs import cell_readers
from rulegen.interpreter.row import Case
from rulegen.language.spelling import name_text, value_text
from rulegen.language.writer import condition_text, outcome_text
from rulegen.model import And, IsMissing, Normal, Or, Reference, normal_form, tests_in, values_in
from rulegen.model.conditions import conjuncts
from rulegen.model.seal import is_stale
from rulegen.progress import status
from rulegen.solver.domains import bits_of
from rulegen.solver.queries import Query
from rulegen.solver.search import Constraint, Undecided, opposite
from rulegen.solver.splitting import Depth


class RuleLogic(DecisionAnalysis):
    def findings(self) -> list[Finding]:
        self._each_rule("can ever decide", self._dead)
        report_default(self)
        if self.lowered.is_list and self.decision.name not in self.whole.chanced:
            self._each_rule("could be left out", self._redundant)
        self._each_rule("could do with fewer tests", self._redundant_tests)
        self._unreachable_labels()
        for question, rules in self.undecided.items():
            self.report("note", "unknown", min(rules), f"unknown whether {self.names(rules)} {question}")
        return self.found

    def _each_rule(self, question: str, analyse: Callable[[int, int], None]) -> None:
        """Analyse each active rule, given the active rules that shut it out where they hold."""
        above = 0
        for at in self.lowered.ranking[:-1]:
            if self.active >> at & 1:
                status(f"Checking {name_text(self.decision.name)}")
                with self.asking(question, at):
                    analyse(at, above & self.active if self.lowered.is_ranked else 0)
            above |= 1 << at

    def _dead(self, at: int, above: int) -> None:
        goals, rule = [self.holding[at]], self.decision.rules[at]

        def holds(case: Case) -> bool:
            return case.degree(rule.normal, upper=True) > 0

        def decides(case: Case) -> bool:
            return case.verdicts[self.decision.name].branch == at

        blocking = self.index.blocking(goals, above)
        if blocking is None:
            blocking = self._subsuming_rule(at, above)
        if blocking is None:
            shown = decides if self.lowered.is_ranked else holds
            if self.is_exact or self.witness(self.index.reaching(at), shown) is not None:
                return
            blocking = list(bits_of(above))
        self.active ^= 1 << at
        row = None
        # The rule is dead, whether or not the report can be shortened or given a row.
        with suppress(Undecided):
            blocking = self.index.fewest(goals, blocking)
            row = self.witness(goals, holds) if blocking else None
            blocking = [] if row is None else blocking
        if not blocking:
            message = f"{self.names([at])} is dead: its condition can never hold"
            self.report("error", "impossible", at, message, self._blank_hint(rule.normal))
            return
        take = "together take" if blocking[1:] else "takes"
        hiding = f"{self.names(blocking)} {take} every row that it matches"
        if self.decision.policy.is_ordered:
            message = f"{self.names([at])} is dead: {hiding}"
            self.report("error", "hidden", at, message, "move it up, or remove it", row)
        else:  # it still has a part in the probabilities
            self.report("warning", "hidden", at, f"{self.names([at])} never decides: {hiding}", row=row)

    def _blank_hint(self, condition: Normal) -> str:
        """A test for a value that is read as a blank was meant to be `is missing`."""
        readers = cell_readers(self.program)
        for test in tests_in(condition):
            read = readers.get(test.subject.name) if isinstance(test.subject, Reference) else None
            for value in values_in(test):
                if value == "" or (read and read(value) is None):
                    what = "empty text" if value == "" else value_text(value)
                    return f"{what} is missing, so write: {condition_text(IsMissing(test.subject))}"
        return ""

    def _subsuming_rule(self, at: int, above: int) -> list[int] | None:
        """A fuzzy rule is never stronger than one with only some of its tests."""
        if self.lowered.is_list:
            return None
        rules = self.decision.rules
        tests, near = set(conjuncts(rules[at].normal)), self.index.meeting(self.index.hull(at), above)
        self.budget.spend(near.bit_count())
        return next(
            ([each] for each in bits_of(near) if tests.issuperset(conjuncts(rules[each].normal))), None
        )

    def _redundant(self, at: int, above: int) -> None:
        """A rule is needed if, without it, some row of its own would reach a branch with another outcome."""
        rule, alike = self.decision.rules[at], self._alike_with_rates[at]
        goals, own = [self.holding[at]], alike & self.active & ~(1 << at)
        if not alike >> self.default & 1 and self.index.blocking(goals, above | own) is None:
            return
        later, passed = self.index.meeting(self.index.hull(at), self.active & ~above & ~(1 << at)), above
        is_ordered = self.decision.policy.is_ordered
        for other in bits_of(later) if is_ordered else (x for x in self.lowered.ranking if later >> x & 1):
            if own >> other & 1:
                passed |= 1 << other
            elif self.index.blocking([*goals, self.holding[other]], passed) is None:
                return
        self.active ^= 1 << at
        outcome = value_text(rule.label) if self.decision.labels else outcome_text(rule)
        message = f"{self.names([at])} is redundant: without it, its rows would still get {outcome}"
        # A rule may be there for the sake of its reason, or of the rows that its counts set apart.
        is_meant = rule.reason is not None or (self._has_rates and rule.counts is not None)
        self.report("note" if is_meant else "warning", "redundant-rule", at, message)

    def _redundant_tests(self, at: int, above: int) -> None:
        self._pruned(
            at, written_form(self.decision.rules[at]), [], above if self.decision.policy.is_ordered else 0
        )

    def _pruned(self, at: int, condition: Normal, context: list[Constraint], above: int) -> Normal:
        """Report and drop the parts that make no difference wherever `context` leaves the rule to them."""
        if not isinstance(condition, And | Or):
            return condition

        def goal(part: Normal, is_open: bool) -> Constraint:
            """Where a part leaves the outcome to the others or, if not `is_open`, where it settles it."""
            if is_open == isinstance(condition, And):
                return self.whole.may(normal_form(part))
            return opposite(self.whole.may(normal_form(part), must=True))

        parts = {place: (part, goal(part, True)) for place, part in enumerate(condition.parts)}
        for place, (part, _) in reversed(list(parts.items())):
            others = [*context, *(each for other, (_, each) in parts.items() if other != place)]
            matters = [goal(part, False), *others]
            blocking = self.index.blocking(matters, above) if len(parts) > 1 else None
            if blocking is None:
                if (shorter := self._pruned(at, part, others, above)) is not part:
                    parts[place] = shorter, goal(shorter, True)
                continue
            del parts[place]
            blocking = self.index.fewest(matters, blocking)
            cause = f"after {self.names(blocking)}" if blocking else "beside its other tests"
            message = (
                f"{self.names([at])} does not need {condition_text(part)}, which changes nothing {cause}"
            )
            self.report("warning", "redundant-test", at, message)
        return type(condition)(tuple(part for part, _ in parts.values()))

    def _unreachable_labels(self) -> None:
        """A scorecard's label that no total reaches."""
        if (subject := self.whole.label_subjects.get(self.decision.name)) is None:
            return
        query = Query(self.whole.solver, subject, self.budget)
        for label in self.decision.labels:
            with self.asking("and the rules can give every label", self.default):
                if not query.possible([query.encoding.may(self.lowered.gives([label]))], Depth.SUMS):
                    message = f"no row gets {value_text(label)}: the points can never add up to it"
                    self.report("warning", "unreachable-label", self.default, message)

    @cached_property
    def _has_rates(self) -> bool:
        return self.decision.policy.is_ordered and not is_stale(self.program, self.decision.name)

    @cached_property
    def _alike_with_rates(self) -> list[int]:
        """Where a list has current counts, its segments differ by their rates too."""
        counts = [rule.counts if self._has_rates else None for rule in self.decision.branches]
        rates = [
            x and x.total and (x.hits / x.total, frozenset((k, n / x.total) for k, n in x.others))
            for x in counts
        ]
        return equal_places(list(zip(self.alike, rates, strict=True))) if all(counts) else self.alike
