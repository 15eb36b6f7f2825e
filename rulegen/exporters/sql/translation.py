"""The values, conditions and decisions of a program as SQL, which mirrors the row interpreter."""

from collections.abc import Callable, Sequence

from rulegen.exporters.layout import Code, Group, chain
from rulegen.exporters.sql.inputs import prepared, shortcut
from rulegen.exporters.sql.steps import Steps
from rulegen.exporters.sql.syntax import Arm, Syntax, case, in_form, parenthesized, series
from rulegen.interpreter.row import Case
from rulegen.language.words import name_text, value_text
from rulegen.language.writer import condition_text, formula_text, term_text
from rulegen.model import (
    And,
    Arithmetic,
    Chance,
    Compare,
    Decision,
    Formula,
    Input,
    IsMissing,
    IsTerm,
    Label,
    Let,
    Member,
    Negate,
    Normal,
    Or,
    Policy,
    Program,
    Reference,
    Type,
    leaves_of,
    tests_in,
)
from rulegen.model.counts import branch_probabilities

# Up to this many scoring rules each get a name. Engines limit the columns of a SELECT.
_NAMED_RULES = 200


class Translation:
    """`qualifier` stands before each column, as in `t.`."""

    def __init__(self, program: Program, syntax: Syntax, inline: bool, qualifier: str) -> None:
        self.program, self.syntax, self.steps = program, syntax, Steps(inline, program.inputs)
        self.columns = {name: qualifier + syntax.name(name) for name in program.inputs}
        self.answer = program.decision()
        # Going in file order keeps the recursion shallow, however long a chain is.
        for statement in program.statements[:-1]:
            if isinstance(statement, Input | Let | Decision):
                self.value(statement.name)

    def value(self, name: str) -> Code:
        """An input, a let or an earlier decision's label, ready to be compared."""
        kind, named = self.program.types[name], self.steps.named
        if name in self.columns:
            stored = {Type.INTEGER: Type.NUMBER, Type.CATEGORY: Type.TEXT}.get(kind, kind)
            return named((name,), stored, lambda: prepared(self.syntax, self.columns[name], kind))
        if name in self.program.lets:
            formula = self.program.lets[name].formula
            note = f"let {name_text(name)} = {formula_text(formula)}"
            return named((name,), kind, lambda: self._finite(formula), note)
        form = self.syntax.dialect.exact if kind is Type.TEXT else "{0}"
        return named((name,), kind, lambda: in_form(form, self.label(self.program.decisions[name])))

    def label(self, decision: Decision) -> Code:
        if decision.policy is Policy.FIRST:
            return self.by_rule(decision, [self.syntax.value(rule.label) for rule in decision.branches])
        return self._by_winner(decision, self.syntax.value, self.syntax.value(decision.default.label))

    def rule(self, decision: Decision) -> Code:
        """The reported rule's name, as a result."""
        if self.steps.inline:
            return self._rule(decision)
        return in_form(self.syntax.dialect.text_from_step, self._named_rule(decision))

    def by_rule(self, decision: Decision, results: Sequence[str]) -> Code:
        """For each row, the result that belongs to its reported rule."""
        is_read_once = decision is not self.answer and decision.name not in self.program.chanced
        if self.steps.inline or is_read_once:
            return self._first(decision, results, lambda name, label: f"rule {name}" * (name != "else"))
        names: dict[str, list[str]] = {}
        for name, result in zip(decision.branch_names, results, strict=True):
            if result != results[-1]:
                names.setdefault(result, []).append(name)
        arms = [Arm(self.syntax.among(self._named_rule(decision), own), each) for each, own in names.items()]
        return case([*arms, Arm(None, results[-1])])

    def probability(self, decision: Decision, label: Label) -> Code:
        double = self.syntax.double
        if decision.policy is Policy.FIRST:
            at, table = decision.labels.index(label), branch_probabilities(self.program, decision.name)
            return self.by_rule(decision, [double(row[at]) for row in table])
        total = self._number(
            (decision.name, "total", "score"),
            lambda: self._sum([self._score(decision, each) for each in decision.labels]),
        )
        share = chain("/", [self._score(decision, label), total], steps=1)
        return case([Arm(Group(total, " > 0"), share), Arm(None, double(label == decision.default.label))])

    # Conditions

    def _condition(self, condition: Normal) -> Code:
        if isinstance(condition, And | Or):
            parts = [
                parenthesized(self._condition(part)) if isinstance(part, And | Or) else self._condition(part)
                for part in condition.parts
            ]
            return series("AND" if isinstance(condition, And) else "OR", parts)
        name = condition.name
        column = self.columns.get(name) if self.steps.inline else None
        if column and (test := shortcut(self.syntax, column, self.program.types[name], condition)):
            return test
        match condition:
            case IsMissing(_, negated):
                return Group(self.value(name), " IS NOT NULL" if negated else " IS NULL")
            case Member(_, values, negated):
                return self.syntax.among(self.value(name), values, negated)
            case Compare(_, op, value):
                literal = self.syntax.value(value, compared=True)
                return Group(self.value(name), f" {op.replace('!=', '<>')} {literal}")
        raise AssertionError(f"{condition} is not crisp")

    def _degree(self, condition: Normal, upper: bool, weight: float = 1.0) -> Code:
        if not any(isinstance(test, IsTerm) for test in tests_in(condition)):
            return case([Arm(self._condition(condition), self.syntax.double(weight)), Arm(None, "0")])
        if weight != 1:
            return Group(f"{self.syntax.number(weight)} * ", self._degree(condition, upper))
        if isinstance(condition, And | Or):
            parts = [self._degree(part, upper) for part in condition.parts]
            return self.syntax.extreme(isinstance(condition, Or), parts)
        assert isinstance(condition, IsTerm)
        term = self.program.terms[condition.name, condition.term]
        side = ("upper" if upper else "lower") if term.is_interval else ""
        words = (condition.name, "is not" if condition.negated else "is", condition.term, side)
        return self._number(
            words, lambda: self._membership(condition, upper), term_text(term) * (not condition.negated)
        )

    def _membership(self, test: IsTerm, upper: bool) -> Code:
        x, number, one = self.value(test.name), self.syntax.number, self.syntax.double(1)
        if test.negated:
            opposite = Group(f"{one} - ", self._degree(IsTerm(test.name, test.term), not upper))
            return case([Arm(Group(x, " IS NULL"), "0"), Arm(None, opposite)])
        ramps = []
        for ramp in self.program.terms[test.name, test.term].ramps:
            a, b = ramp.reading(upper)
            full, partly = (
                (f">= {number(b)}", f"> {number(a)}") if ramp.rises else (f"<= {number(a)}", f"< {number(b)}")
            )
            distance = Group(x, f" - {number(a)}") if ramp.rises else Group(f"{number(b)} - ", x)
            slope = Group(parenthesized(distance), f" / {number(b - a)}")
            ramps.append(
                case([Arm(Group(x, " ", full), one), Arm(Group(x, " ", partly), slope), Arm(None, "0")])
            )
        return self.syntax.extreme(False, ramps)

    # Formulas

    def _finite(self, formula: Formula) -> Code:
        """A result that is not finite stays so through all but a divisor, so only those need a check."""
        code, infinity = self._arithmetic(formula, 0), self.syntax.dialect.infinity
        if infinity is None or not isinstance(formula, Arithmetic | Negate) or _is_constant(formula):
            return code
        return case([Arm(Group("ABS", parenthesized(code), f" < {infinity}"), code)])

    def _arithmetic(self, formula: Formula, rank: int) -> Code:
        if _is_constant(formula):  # an engine would work this out in decimals or integers
            constant = Case(Program(()), {}).compute(formula)
            return (
                self.syntax.number(constant)
                if rank and constant is not None
                else self.syntax.double(constant)
            )
        match formula:
            case Reference(name):
                return self.value(name)
            case Chance(name, label):
                decision = self.program.decisions[name]
                return self._number((name, "chance", label), lambda: self.probability(decision, label))
            case Negate(operand):
                return self._arithmetic(Arithmetic("-", 0.0, operand), rank)
            case Arithmetic(op, left, right):
                own = 1 if op in "+-" else 2
                second = self._divisor(right) if op == "/" else self._arithmetic(right, own + 1)
                code = chain(op, [self._arithmetic(left, own), second], steps=1)
                return parenthesized(code) if own < rank else code
        raise AssertionError(f"{formula} is a constant")

    def _divisor(self, formula: Formula) -> Code:
        if isinstance(formula, float) and formula != 0:
            return self.syntax.number(formula)
        if isinstance(formula, Arithmetic | Negate):
            divisor = self._number(("divisor", formula_text(formula), ""), lambda: self._finite(formula))
            return in_form("NULLIF({0}, 0)", divisor)
        return in_form("NULLIF({0}, 0)", self._arithmetic(formula, 0))

    # Decisions

    def _first(self, decision: Decision, results: Sequence[str], title: Callable[[str, Label], str]) -> Code:
        arms = []
        for name, rule, result in zip(decision.branch_names, decision.branches, results, strict=True):
            note = ": ".join(filter(None, [title(name, rule.label), rule.reason]))
            arms.append(Arm(None if rule is decision.default else self._condition(rule.normal), result, note))
        return case(arms)

    def _named_rule(self, decision: Decision) -> Code:
        exact = self.syntax.dialect.exact
        return self.steps.named(
            (decision.name, "rule"), Type.TEXT, lambda: in_form(exact, self._rule(decision))
        )

    def _rule(self, decision: Decision) -> Code:
        names = [self.syntax.value(name) for name in decision.branch_names]
        if decision.policy is Policy.FIRST:
            return self._first(decision, names, lambda _, label: f"then {value_text(label)}")

        def strongest(label: Label) -> Code:
            own, interval = _rules_of(decision, label), self.program.is_interval(decision)
            sides = (False, True) if interval else (False,)

            def strength(at: int) -> Code:
                return series("+", [self._strength(decision, at, upper) for upper in sides])

            if len(own) == 1:
                return names[own[0]]
            if decision.policy is Policy.STRONGEST and not interval:
                top = self._score(decision, label)
            else:
                words = (decision.name, "strongest", label)
                top = self._number(words, lambda: self.syntax.extreme(True, [strength(at) for at in own]))
            return case([*(Arm(strength(at), names[at]) for at in own[:-1]), Arm(None, names[own[-1]])], top)

        return self._by_winner(decision, strongest, names[-1])

    def _by_winner(self, decision: Decision, result: Callable[[Label], Code], otherwise: str) -> Code:
        """The result for the label with the best score. The first arm that matches settles a tie."""
        labels = [label for label in decision.labels if _rules_of(decision, label)]
        if not labels:
            return otherwise
        best = self._number(
            (decision.name, "best", "score"),
            lambda: self.syntax.extreme(True, [self._score(decision, label) for label in labels]),
        )
        arms = [Arm(self._score(decision, label), result(label)) for label in labels[:-1]]
        return case(
            [Arm("0", otherwise, decision.default.reason or ""), *arms, Arm(None, result(labels[-1]))], best
        )

    def _score(self, decision: Decision, label: Label) -> Code:
        own = _rules_of(decision, label)

        def bound(upper: bool) -> Code:
            strengths = [self._strength(decision, at, upper) for at in own]
            return (
                self._sum(strengths)
                if decision.policy is Policy.VOTE
                else self.syntax.extreme(True, strengths)
            )

        def midpoint() -> Code:
            if not self.program.is_interval(decision):
                return bound(False)
            return parenthesized(Group(self._sum([bound(False), bound(True)]), " / 2"))

        return self._number((decision.name, "score", label), midpoint) if own else self.syntax.double(0)

    def _strength(self, decision: Decision, at: int, upper: bool) -> Code:
        rule, name = decision.rules[at], decision.branch_names[at]
        if len(decision.rules) > _NAMED_RULES:
            return self._degree(rule.normal, upper, rule.weight)
        side = ("upper" if upper else "lower") if self.program.is_interval(decision) else ""
        wording = f"rule {name}: if {condition_text(rule.condition)} then {value_text(rule.label)}"
        note = ": ".join(filter(None, [wording, rule.reason]))
        words = (decision.name, "rule", name, side)
        return self._number(words, lambda: self._degree(rule.normal, upper, rule.weight), note)

    def _sum(self, parts: Sequence[Code]) -> Code:
        return parenthesized(series("+", parts)) if parts[1:] else parts[0]

    def _number(self, words: tuple[object, ...], build: Callable[[], Code], note: str = "") -> Code:
        return self.steps.named(words, Type.NUMBER, build, note)


def _rules_of(decision: Decision, label: Label) -> tuple[int, ...]:
    return decision.rules_by_label[decision.labels.index(label)]


def _is_constant(formula: Formula) -> bool:
    return next(leaves_of(formula), None) is None
