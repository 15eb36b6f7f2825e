"""Analyse the logic of one decision: dead and redundant rules, redundant tests, and where blanks end up.

Only proofs are reported as faults. What can be neither proved nor shown by a row is reported as unknown.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rulegen.check.findings import Finding, Severity
from rulegen.interpreter.inputs import Values
from rulegen.interpreter.row import Case
from rulegen.language.phrases import branch_text
from rulegen.language.spelling import name_text, value_text
from rulegen.language.writer import condition_text
from rulegen.model import (
    And,
    Normal,
    Or,
    Policy,
    Program,
    Reference,
    names_in,
    references,
    tests_in,
    values_in,
)
from rulegen.model.rewriting import passing_blanks
from rulegen.model.seal import is_stale
from rulegen.progress import status
from rulegen.solver.domains import BLANK, bits_of, union
from rulegen.solver.encoding import Encoding, is_list, is_ranked, ranking
from rulegen.solver.rule_index import RuleIndex
from rulegen.solver.search import Constraint, Undecided, Within, either, opposite
from rulegen.solver.witnesses import complete_witness, find_witness
from rulegen.text import listed

# A sample row fills in every input, unless there are more than this.
_FULL_ROW = 12


class DecisionAnalysis:
    """`program` holds just what its answer needs. `chanced` says that some let reads the answer's counts."""

    def __init__(self, program: Program, chanced: bool = False) -> None:
        self.program, self.decision, self.chanced = program, program.decision(), chanced
        self.encoding = Encoding(program)
        self.index = RuleIndex(self.encoding, self.decision)
        self.holding, self.failing = self.index.holding, self.index.failing
        self.is_first, self.otherwise = self.decision.policy is Policy.FIRST, len(self.decision.rules)
        self.is_list, self.is_ranked = is_list(self.decision), is_ranked(program, self.decision)
        # Each finding assumes that the rules already found idle are gone, so all can be acted on together.
        self.active = self.index.all
        self.found: list[Finding] = []
        self.undecided: dict[str, list[int]] = defaultdict(list)
        self.own = {
            label: union(1 << at for at in rules)
            for label, rules in zip(self.decision.labels, self.decision.rules_by_label, strict=True)
        }

    def findings(self) -> list[Finding]:
        self._each_rule("can ever decide", self._dead)
        with self._asking("is ever reached, or takes blanks", self.otherwise):
            self._else()
        if self.is_list and not self.chanced:
            self._each_rule("could be left out", self._redundant)
        self._each_rule("could do with fewer tests", self._redundant_tests)
        for question, rules in self.undecided.items():
            self._report("note", "unknown", min(rules), f"unknown whether {self._names(rules)} {question}")
        return self.found

    def _each_rule(self, question: str, review: Callable[[int, int], None]) -> None:
        """Review each active rule, given the active rules that come before it in rank."""
        above = 0
        for at in ranking(self.program, self.decision)[:-1]:
            if self.active >> at & 1:
                status(f"Checking {name_text(self.decision.name)}")
                with self._asking(question, at):
                    review(at, above & self.active if self.is_ranked else 0)
            above |= 1 << at

    def _dead(self, at: int, above: int) -> None:
        goals, rule = [self.holding[at]], self.decision.rules[at]

        def holds(case: Case) -> bool:
            return case.degree(rule.normal, upper=True) > 0

        def decides(case: Case) -> bool:
            return case.verdicts[self.decision.name].branch == at

        blocking = self.index.blocking(goals, above)
        if blocking is None:
            blocking = self._stronger_twin(at, above)
        if blocking is None:
            if self.encoding.is_exact:
                return
            shown = decides if self.is_ranked else holds
            if find_witness(self.encoding, self.encoding.reaching(self.decision, at), shown) is not None:
                return
            blocking = list(bits_of(above))
        self.active ^= 1 << at
        row = None
        try:
            blocking = self.index.fewest(goals, blocking)
            row = find_witness(self.encoding, goals, holds) if blocking else None
            blocking = [] if row is None else blocking
        except Undecided:
            pass  # the rule is proved dead, whether or not the report can be made shorter or given a row
        if not blocking:
            is_blank_meant = any("" in values_in(test) for test in tests_in(rule.normal))
            hint = "empty text is missing, so write: NAME is missing" if is_blank_meant else ""
            self._report(
                "error", "impossible", at, f"{self._names([at])} is dead: its condition can never hold", hint
            )
            return
        take = "together take" if blocking[1:] else "takes"
        hiding = f"{self._names(blocking)} {take} every row that it matches"
        if self.is_first:
            hint = "move it up, or remove it"
            self._report("error", "hidden", at, f"{self._names([at])} is dead: {hiding}", hint, row)
        else:  # it still has a part in the probabilities
            self._report("warning", "hidden", at, f"{self._names([at])} never decides: {hiding}", row=row)

    def _stronger_twin(self, at: int, above: int) -> list[int] | None:
        """Cells cannot compare degrees, but a rule is never stronger than one with only some of its tests."""
        if self.is_list:
            return None
        rules = self.decision.rules
        tests = set(_conjuncts(rules[at].normal))
        near = self.index.meeting(self.index.hull(at), above)
        self.encoding.budget.spend(near.bit_count())
        return next(
            ([other] for other in bits_of(near) if tests.issuperset(_conjuncts(rules[other].normal))), None
        )

    def _redundant(self, at: int, above: int) -> None:
        """A rule is needed if, without it, some row of its own would reach a branch with another label."""
        rule, order = self.decision.rules[at], ranking(self.program, self.decision)
        goals, own = [self.holding[at]], self.own[rule.label] & self.active & ~(1 << at)
        if rule.label != self.decision.default.label and self.index.blocking(goals, above | own) is None:
            return
        later = self.index.meeting(self.index.hull(at), self.active & ~above & ~(1 << at))
        passed = above
        for other in bits_of(later) if self.is_first else (each for each in order if later >> each & 1):
            if own >> other & 1:
                passed |= 1 << other
            elif self.index.blocking([*goals, self.holding[other]], passed) is None:
                return
        self.active ^= 1 << at
        message = (
            f"{self._names([at])} is redundant: without it, its rows would still get {value_text(rule.label)}"
        )
        # A rule may be there for the sake of its reason, or of the probabilities that its counts give.
        is_counted = self.is_first and rule.counts is not None and not is_stale(self.program)
        hint = "keep it if you use probabilities: its counts give its rows their own" if is_counted else ""
        severity: Severity = "note" if is_counted or rule.reason is not None else "warning"
        self._report(severity, "redundant-rule", at, message, hint)

    def _redundant_tests(self, at: int, above: int) -> None:
        self._pruned(at, self.decision.rules[at].normal, [], above if self.is_first else 0)

    def _pruned(self, at: int, condition: Normal, context: list[Constraint], above: int) -> Normal:
        """Report and drop the parts that make no difference wherever `context` leaves the rule to them."""
        if not isinstance(condition, And | Or):
            return condition

        def goal(part: Normal, is_open: bool) -> Constraint:
            """Where a part leaves the outcome to the others or, if not `is_open`, where it settles it."""
            passes = is_open == isinstance(condition, And)
            return self.encoding.may(part) if passes else opposite(self.encoding.may(part, must=True))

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
            cause = f"after {self._names(blocking)}" if blocking else "beside its other tests"
            message = (
                f"{self._names([at])} does not need {condition_text(part)}, which changes nothing {cause}"
            )
            self._report("warning", "redundant-test", at, message)
        return type(condition)(tuple(part for part, _ in parts.values()))

    def _else(self) -> None:
        """List the inputs in which a blank can take a row past a rule, to an `else` with another label."""
        if self.is_first and self.index.blocking([], self.active) is not None:
            self._report("note", "unreached-else", self.otherwise, "else is never reached")
            return
        default, testing = self.decision.default, defaultdict(list)
        for at in bits_of(self.active & ~self.own[default.label]):
            for name in {names_in(test)[0] for test in tests_in(self.decision.rules[at].normal)}:
                testing[name].append(self.decision.rules[at].normal)
        missed = [opposite(self.holding[at]) for at in bits_of(self.active)]
        rows: dict[str, Values] = {}
        for name in self.program.inputs:
            blanked = self._blanked_by(name)
            skipped = [passing_blanks(condition, blanked) for each in blanked for condition in testing[each]]

            def falls(case: Case, skipped: list[Normal] = skipped) -> bool:
                is_else = case.verdicts[self.decision.name].branch == self.otherwise
                return is_else and any(case.degree(each, upper=True) for each in skipped)

            goals = [Within(name, BLANK), either(*map(self.encoding.may, skipped))]
            with self._asking("is ever reached, or takes blanks", self.otherwise):
                if rows and self.encoding.is_exact:  # one sample is enough
                    rows |= {} if self.index.blocking(goals, self.active) is not None else {name: {}}
                elif (row := find_witness(self.encoding, goals + missed, falls)) is not None:
                    is_sample = not rows and len(self.program.inputs) <= _FULL_ROW
                    rows[name] = (
                        complete_witness(self.encoding, goals + missed, falls, row) if is_sample else row
                    )
        if rows:
            first, names = next(iter(rows)), listed(map(name_text, rows), "or", len(rows))
            message = (
                f"a blank in {names} can skip a rule and fall through to else {value_text(default.label)}"
            )
            hint = f"if that is not meant, add a rule for: {name_text(first)} is missing"
            self._report("note", "blanks", self.otherwise, message, hint, rows[first], tuple(rows))

    def _blanked_by(self, name: str) -> list[str]:
        """An input, and the lets that are missing whenever it is."""
        names = [name]
        for let in self.program.lets.values():
            if any(isinstance(leaf, Reference) and leaf.name in names for leaf in references(let.formula)):
                names.append(let.name)
        return names

    @contextmanager
    def _asking(self, question: str, at: int) -> Iterator[None]:
        try:
            yield
        except Undecided:
            self.undecided[question].append(at)

    def _names(self, rules: Iterable[int]) -> str:
        return listed(branch_text(self.decision.branch_names[at]) for at in sorted(set(rules)))

    def _report(
        self,
        severity: Severity,
        kind: str,
        at: int,
        message: str,
        hint: str = "",
        row: Values | None = None,
        inputs: tuple[str, ...] = (),
    ) -> None:
        line, rule = self.decision.branches[at].place.line, self.decision.branch_names[at]
        self.found.append(Finding(severity, kind, line, message, hint, row, self.decision.name, rule, inputs))


def _conjuncts(condition: Normal) -> tuple[Normal, ...]:
    return condition.parts if isinstance(condition, And) else (condition,)
