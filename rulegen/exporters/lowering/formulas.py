"""Lower formulas, conditions and fuzzy degrees."""

from collections.abc import Callable, Hashable
from typing import assert_never

from rulegen.exporters.lowering.nodes import (
    ONE,
    ZERO,
    Check,
    Constant,
    JoinedChecks,
    NullCheck,
    Operation,
    Operator,
    OrderCheck,
    Scalar,
    SetCheck,
    TextCheck,
    Variable,
    When,
    conditional,
    constant,
    extreme,
    midpoint,
    operation,
)
from rulegen.interpreter.cells import fold
from rulegen.interpreter.numbering import SECONDS_A_DAY
from rulegen.interpreter.row import Case
from rulegen.language.writer import formula_text, term_text
from rulegen.model import (
    And,
    Arithmetic,
    Call,
    Chance,
    Compare,
    Formula,
    Function,
    HasText,
    IsMissing,
    IsTerm,
    Label,
    Literal,
    Member,
    Negate,
    Normal,
    Or,
    Program,
    Ramp,
    Reference,
    Type,
    is_crisp,
    names_in,
    tests_in,
)
from rulegen.model.formulas import expanded

_OPERATORS = {"+": Operator.ADD, "-": Operator.SUBTRACT, "*": Operator.MULTIPLY, "/": Operator.DIVIDE}


def named(value: Scalar, *words: object, owner: str | None = None, note: str = "") -> Variable:
    return Variable(words, value.type, value.nullable, value, owner, note)


class FormulaLowering:
    """`variables` has one for each input, let and decision so far. `chance` gives a label's probability."""

    def __init__(self, program: Program, chance: Callable[[str, Label], Variable]) -> None:
        self.program, self._chance = program, chance
        self.variables = {
            name: Variable((name,), each.type.as_operand, True) for name, each in program.inputs.items()
        }
        self._shared: dict[Hashable, Variable] = {}

    def value(self, formula: Formula) -> Scalar:
        """Only a division can make an infinite operand finite, so divisors and the result are checked."""
        value = self._unchecked(formula)
        is_arithmetic = isinstance(expanded(formula), Arithmetic) and value.type is Type.NUMBER
        if is_arithmetic and not isinstance(value, Constant):
            return operation(Operator.FINITE, value)
        return value

    def check(self, condition: Normal) -> Check:
        """A condition that has no terms."""
        match condition:
            case And(parts) | Or(parts):
                return JoinedChecks(tuple(map(self.check, parts)), isinstance(condition, And))
            case Compare(subject, "=" | "!=" as op, Literal(value)):
                return SetCheck(self._subject(subject), (value,), op == "!=")
            case Compare(subject, op, other):
                if self._type(subject) is Type.TEXT and not self.program.is_exact(subject, other):
                    keys = (self._text(side, Operator.SPELLING_KEY, "key") for side in (subject, other))
                    return OrderCheck(next(keys), op, next(keys))
                return OrderCheck(self._subject(subject), op, self.value(other))
            case Member(subject, values, negated):
                return SetCheck(self._subject(subject), tuple(dict.fromkeys(values)), negated)
            case IsMissing(subject, negated):
                return NullCheck(self._subject(subject), negated)
            case HasText(subject, match, text, negated):
                if self.program.is_exact(subject):
                    return TextCheck(self._text(subject), match, text, negated, folded=False, written=text)
                folded = self._text(subject, Operator.FOLD, "folded")
                return TextCheck(folded, match, fold(text), negated, folded=True, written=text)
            case IsTerm():
                raise ValueError(f"{condition} is not crisp")
            case _:
                assert_never(condition)

    def degree(self, condition: Normal, upper: bool, weight: float = 1.0) -> Scalar:
        """The lower or the upper degree, times the weight. It is never missing."""
        if is_crisp(condition):
            return conditional([When(self.check(condition), constant(weight))], ZERO)
        if weight != 1:
            return operation(Operator.MULTIPLY, constant(weight), self.degree(condition, upper))
        if isinstance(condition, IsTerm):
            return self._membership(condition, upper)
        assert isinstance(condition, And | Or)
        parts = [part for part in condition.parts if not is_crisp(part)]
        if crisp := tuple(filter(is_crisp, condition.parts)):
            parts.insert(0, type(condition)(crisp) if crisp[1:] else crisp[0])
        join = Function.MIN if isinstance(condition, And) else Function.MAX
        return extreme(join, (self.degree(part, upper) for part in parts))

    def middle_degree(self, condition: Normal) -> Scalar:
        """The degree or, with a type-2 term, the midpoint of the two."""
        lower = self.degree(condition, upper=False)
        return midpoint(lower, self.degree(condition, upper=True)) if self.is_interval(condition) else lower

    def is_interval(self, condition: Normal) -> bool:
        """Whether the condition tests a type-2 term, so that its two degrees may differ."""
        fuzzy = (test for test in tests_in(condition) if isinstance(test, IsTerm))
        return any(self.program.terms[test.subject.name, test.term].is_interval for test in fuzzy)

    def _type(self, formula: Formula) -> Type:
        return self.program.type_of(formula).as_operand

    def _subject(self, formula: Formula) -> Scalar:
        """A test takes an integer label as it is."""
        return self.variables[formula.name] if isinstance(formula, Reference) else self.value(formula)

    def _unchecked(self, formula: Formula) -> Scalar:
        if not isinstance(formula, Reference | Literal) and not names_in(formula):
            # An engine would work this out in decimals or integers.
            return Constant(Case(Program(()), {}).number_or_value(formula), self._type(formula))
        match formula:
            case Reference(name):
                variable = self.variables[name]
                return operation(Operator.TO_FLOAT, variable) if variable.type is Type.INTEGER else variable
            case Chance(name, label):
                return self._chance(name, label)
            case Negate() | Call(Function.ROUND, (_, _)):
                return self._unchecked(expanded(formula))
            case Arithmetic(op, left, right):
                return self._arithmetic(op, left, right)
            case Call(function, arguments):
                return operation(function, *map(self.value, arguments), gives=self._type(formula))
            case Literal(value):
                return constant(float(value) if type(value) is int else value)
            case _:
                assert_never(formula)

    def _arithmetic(self, op: str, left: Formula, right: Formula) -> Scalar:
        first, second = self._unchecked(left), self.value(right) if op == "/" else self._unchecked(right)
        if first.type is Type.DATETIME:
            seconds = operation(Operator.SECONDS_BETWEEN, first, second)
            return operation(Operator.DIVIDE, seconds, constant(float(SECONDS_A_DAY)))
        if first.type is second.type is Type.DATE:
            return operation(Operator.DAYS_BETWEEN, first, second)
        if Type.DATE in (first.type, second.type):
            day, days = (first, second) if first.type is Type.DATE else (second, first)
            if op == "-":
                days = self._unchecked(Negate(right))
            return operation(Operator.ADD_DAYS, day, days, gives=Type.DATE)
        if op == "/" and not (isinstance(second, Constant) and second.value):
            second = operation(Operator.NONZERO, second)
        return operation(_OPERATORS[op], first, second)

    def _text(self, formula: Formula, operator: Operator | None = None, word: str = "") -> Variable:
        """A formula of text, through an operator, as a variable that all its tests share."""
        if (formula, operator) not in self._shared:
            value = self.value(formula)
            if operator is not None:
                value = operation(operator, value, gives=Type.TEXT)
            variable = value if isinstance(value, Variable) else named(value, formula_text(formula), word)
            self._shared[formula, operator] = variable
        return self._shared[formula, operator]

    def _membership(self, test: IsTerm, upper: bool) -> Variable:
        term, x = self.program.terms[test.subject.name, test.term], self.value(test.subject)
        side = ("upper" if upper else "lower") if term.is_interval else ""
        if (test, side) not in self._shared:
            if test.negated:  # a missing number belongs neither to a term nor to its opposite
                opposite = self._membership(IsTerm(test.subject, test.term), not upper)
                value = conditional([When(NullCheck(x), ZERO)], operation(Operator.SUBTRACT, ONE, opposite))
            else:
                value = extreme(Function.MIN, (_ramp(x, ramp, upper) for ramp in term.ramps))
            words = term.name, "is not" if test.negated else "is", term.term, side
            note = "" if test.negated else term_text(term)
            self._shared[test, side] = Variable(words, Type.NUMBER, False, value, note=note)
        return self._shared[test, side]


def _ramp(x: Scalar, ramp: Ramp, upper: bool) -> Scalar:
    start, end = ramp.reading(upper)
    a, b = constant(start), constant(end)
    if ramp.rises:
        fully, partly, distance = OrderCheck(x, ">=", b), OrderCheck(x, ">", a), [x, a]
    else:
        fully, partly, distance = OrderCheck(x, "<=", a), OrderCheck(x, "<", b), [b, x]
    rise = x if distance[1] == ZERO else operation(Operator.SUBTRACT, *distance)
    # 42.5 - 42.2 reads better than 0.29999999999999716.
    width = constant(end - start) if (end - start).is_integer() else operation(Operator.SUBTRACT, b, a)
    slope = Operation(Operator.DIVIDE, (rise, width), Type.NUMBER, nullable=False)  # x is not missing here
    return conditional([When(fully, ONE), When(partly, slope)], ZERO)
