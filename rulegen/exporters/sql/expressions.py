"""Values, conditions, degrees and formulas as SQL. Whatever is missing is NULL, which fails every test."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from rulegen.exporters.layout import Code, Group, chain
from rulegen.exporters.sql.inputs import prepared, shortcut
from rulegen.exporters.sql.overflow import guarded_product, guarded_scaling, guarded_sum
from rulegen.exporters.sql.steps import Steps
from rulegen.exporters.sql.syntax import Arm, Syntax, case, in_form, parenthesized, series
from rulegen.exporters.terms import gathered, is_crisp, membership_words
from rulegen.interpreter.row import Case
from rulegen.language.spelling import name_text
from rulegen.language.writer import formula_text, term_text
from rulegen.model import (
    OPERATIONS,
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
    Literal,
    Member,
    Negate,
    Normal,
    Or,
    Program,
    Ramp,
    Reference,
    Type,
    is_term,
    references,
)

_HELD_AS = {Type.INTEGER: Type.NUMBER, Type.CATEGORY: Type.TEXT}


class Expressions(ABC):
    """`qualifier` stands before each column, as in `t.`."""

    def __init__(self, program: Program, syntax: Syntax, inline: bool, qualifier: str) -> None:
        self.program, self.syntax, self.steps = program, syntax, Steps(inline, program.inputs)
        self.columns = {name: qualifier + syntax.name(name) for name in program.inputs}
        self.answer = program.decision()
        # Going in file order keeps the recursion shallow, however long a chain is.
        for statement in program.statements[:-1]:
            if isinstance(statement, Input | Let | Decision):
                self.value(statement.name)

    @abstractmethod
    def label(self, decision: Decision) -> Code: ...

    @abstractmethod
    def probability(self, decision: Decision, label: Label) -> Code: ...

    def value(self, name: str) -> Code:
        """An input, a let or an earlier decision's label, ready to be compared."""
        kind, named = self.program.types[name], self.steps.named
        if name in self.columns:
            column = self.columns[name]
            return named((name,), _HELD_AS.get(kind, kind), lambda: prepared(self.syntax, column, kind))
        if name in self.program.lets:
            formula = self.program.lets[name].formula
            note = f"let {name_text(name)} = {formula_text(formula)}"
            return named((name,), kind, lambda: self._finite(formula), note)
        form = self.syntax.dialect.exact if kind is Type.TEXT else "{0}"
        return named((name,), kind, lambda: in_form(form, self.label(self.program.decisions[name])))

    def number(self, words: tuple[object, ...], build: Callable[[], Code], note: str = "") -> Code:
        return self.steps.named(words, Type.NUMBER, build, note)

    def condition(self, condition: Normal) -> Code:
        if isinstance(condition, And | Or):
            parts = [
                parenthesized(self.condition(part)) if isinstance(part, And | Or) else self.condition(part)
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
            case Compare():
                return self.syntax.comparison(self.value(name), condition.op, condition.value)
        raise AssertionError(f"{condition} is not crisp")

    def degree(self, condition: Normal, upper: bool, weight: float = 1.0) -> Code:
        """Times the weight. It is never NULL, and a float unless it is 0."""
        if is_crisp(condition):
            return case([Arm(self.condition(condition), self.syntax.double(weight)), Arm(None, "0")])
        if weight != 1:
            return Group(f"{self.syntax.number(weight)} * ", self.degree(condition, upper))
        if isinstance(condition, And | Or):
            parts = [self.degree(part, upper) for part in gathered(condition)]
            return self.syntax.extreme(isinstance(condition, Or), parts)
        assert isinstance(condition, IsTerm)
        note = term_text(self.program.terms[condition.name, condition.term])
        words = membership_words(self.program, condition, upper)
        return self.number(words, lambda: self._membership(condition, upper), note)

    def _membership(self, test: IsTerm, upper: bool) -> Code:
        x = self.value(test.name)
        if test.negated:
            opposite = self._membership(is_term(test.name, test.term), not upper)
            rest = Group(f"{self.syntax.double(1)} - ", opposite)
            return case([Arm(Group(x, " IS NULL"), "0"), Arm(None, rest)])
        ramps = self.program.terms[test.name, test.term].ramps
        return self.syntax.extreme(False, [self._ramp(x, ramp, upper) for ramp in ramps])

    def _ramp(self, x: Code, ramp: Ramp, upper: bool) -> Code:
        (a, b), number, compare = ramp.reading(upper), self.syntax.number, self.syntax.comparison
        if ramp.rises:
            fully, partly, distance = compare(x, ">=", b), compare(x, ">", a), Group(x, f" - {number(a)}")
        else:
            fully, partly, distance = compare(x, "<=", a), compare(x, "<", b), Group(f"{number(b)} - ", x)
        slope = Group(parenthesized(distance), f" / {number(b - a)}")
        return case([Arm(fully, self.syntax.double(1)), Arm(partly, slope), Arm(None, "0")])

    def _finite(self, formula: Formula) -> Code:
        """The formula's value, or NULL if that is not finite."""
        dialect = self.syntax.dialect
        if isinstance(formula, Reference):
            return self.value(formula.name)
        if not _is_operation(formula):
            return self._arithmetic(formula, 0)
        if dialect.stops_on_overflow:
            return self._guarded(formula)
        # A result that is not finite stays so through all but a divisor, so only those need a check.
        code = self._arithmetic(formula, 0)
        columns = dict.fromkeys(filter(None, map(self._bare_column, references(formula))))
        tests = [dialect.is_number.format(each) for each in columns] if dialect.is_number else []
        return case([Arm(series("AND", [*tests, in_form(dialect.finite, code)]), code)])

    def _bare_column(self, leaf: Reference | Chance) -> str | None:
        """A column that a formula reads with only a cast, as the check of the whole sees to its blanks."""
        return self.columns.get(leaf.name) if self.steps.inline else None

    def _guarded(self, formula: Formula) -> Code:
        """One product, quotient or run of sums, which is tested before it is worked out."""
        if isinstance(formula, Negate):
            formula = Arithmetic("-", Literal(0.0), formula.operand)
        if isinstance(formula, Arithmetic) and formula.op in "*/":
            return self._guarded_product(formula.op, formula.left, formula.right)
        run: list[Arithmetic] = []
        while isinstance(formula, Arithmetic) and formula.op in "+-" and not _is_constant(formula):
            run.insert(0, formula)
            formula = formula.left
        terms = [formula, *(each.right for each in run)]
        return guarded_sum([each.op for each in run], list(map(self._part, terms)))

    def _guarded_product(self, op: str, left: Formula, right: Formula) -> Code:
        if op == "*" and isinstance(left, Literal):
            left, right = right, left
        operand, syntax = self._part(left), self.syntax
        if isinstance(right, Literal) and isinstance(factor := right.value, float) and factor != 0:
            result = chain(op, [operand, syntax.number(factor)], steps=1)
            return guarded_scaling(syntax, operand, result, lambda x: OPERATIONS[op](x, factor))
        return guarded_product(op, operand, self._part(right), syntax.dialect.stops_on_underflow)

    def _part(self, formula: Formula) -> Code:
        """An operand that is checked on its own, and so has a name."""
        if _is_operation(formula):
            return self.number(("part", formula_text(formula), ""), lambda: self._finite(formula))
        return self._finite(formula)

    def _arithmetic(self, formula: Formula, rank: int) -> Code:
        """`rank` is how tightly the surroundings bind, and 0 where there are none."""
        if _is_constant(formula):  # an engine would work this out in decimals or integers
            constant = Case(Program(()), {}).compute(formula)
            return (
                self.syntax.double(constant) if constant is None or not rank else self.syntax.number(constant)
            )
        match formula:
            case Reference(name):
                column = self._bare_column(formula)
                return self.value(name) if column is None else self.syntax.dialect.number.format(column)
            case Chance(name, label):
                decision = self.program.decisions[name]
                return self.number((name, "chance", label), lambda: self.probability(decision, label))
            case Negate(operand):
                return self._arithmetic(Arithmetic("-", Literal(0.0), operand), rank)
            case Arithmetic(op, left, right):
                own = 1 if op in "+-" else 2
                second = self._divisor(right) if op == "/" else self._arithmetic(right, own + 1)
                code = chain(op, [self._arithmetic(left, own), second], steps=1)
                return parenthesized(code) if own < rank else code
        raise AssertionError(f"{formula} is a constant")

    def _divisor(self, formula: Formula) -> Code:
        if isinstance(formula, Literal) and isinstance(formula.value, float) and formula.value != 0:
            return self.syntax.number(formula.value)
        divisor = self._part(formula) if _is_operation(formula) else self._arithmetic(formula, 0)
        return in_form("NULLIF({0}, 0)", divisor)


def _is_operation(formula: Formula) -> bool:
    return isinstance(formula, Arithmetic | Negate) and not _is_constant(formula)


def _is_constant(formula: Formula) -> bool:
    return next(references(formula), None) is None
