"""Lower a program to the solver's variables, so that every test sets one variable against literals."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import assert_never

from rulegen.interpreter.inputs import cell_readers
from rulegen.interpreter.numbering import SECONDS_A_DAY, as_number
from rulegen.model import (
    And,
    Arithmetic,
    Call,
    Chance,
    Compare,
    Decision,
    Formula,
    Function,
    HasText,
    IsMissing,
    IsTerm,
    Let,
    Literal,
    Member,
    Negate,
    Normal,
    Or,
    Program,
    Reference,
    Test,
    Type,
    all_of,
    any_of,
)
from rulegen.model.formulas import expanded
from rulegen.solver.decision_variables import DecisionVariables
from rulegen.solver.definitions import Free, Lowered, RampAtom
from rulegen.solver.text_lowering import Source, same_text, source_test, text_test
from rulegen.solver.variables import VariableTable


class ProgramVariables:
    """`inputs` gives the variables of some inputs, and `shared` some decisions, from another program."""

    def __init__(
        self,
        table: VariableTable,
        program: Program,
        inputs: Mapping[str, str] | None = None,
        shared: Mapping[str, DecisionVariables] | None = None,
    ) -> None:
        self.table, self.program = table, program
        self.decisions: dict[str, DecisionVariables] = {}
        self._tests: dict[Test, Lowered] = {}
        self._variables = dict(inputs or {})
        for name, reader in cell_readers(program).items():
            if name not in self._variables:
                self._variables[name] = table.add(Free(reader), name)
        self.inputs = dict(self._variables)
        self._sources: dict[str, list[Source]] = {name: [each] for name, each in self.inputs.items()}
        for each in program.statements:
            if isinstance(each, Let) and program.types[each.name] is Type.TEXT:
                self._sources[each.name] = self._text_sources(each.formula)
            elif isinstance(each, Let):
                self._variables[each.name] = self.variable(each.formula)
            elif isinstance(each, Decision):
                lowered = (shared or {}).get(each.name) or self._decision(each)
                self.decisions[each.name], self._sources[each.name] = lowered, [lowered]

    @cached_property
    def answer(self) -> DecisionVariables:
        return self.decisions[self.program.decision().name]

    def condition(self, condition: Normal, upper: bool = True) -> Lowered:
        """`upper` picks the reading of type-2 terms."""
        if isinstance(condition, And | Or):
            parts = tuple([self.condition(part, upper) for part in condition.parts])
            return And(parts) if isinstance(condition, And) else Or(parts)
        if isinstance(condition, IsTerm):
            return self._ramps(condition, upper)
        if (lowered := self._tests.get(condition)) is None:
            lowered = self._tests[condition] = self._test(condition)
        return lowered

    def variable(self, formula: Formula) -> str:
        """The variable that holds a formula of any type but text."""
        match formula:
            case Reference(name):
                return self._variables[name] if name in self._variables else self.decisions[name].value
            case Literal(value):
                return self.table.constant(as_number(value))
            case Chance(name, label):
                return self.decisions[name].chance(label)
            case Negate() | Call(Function.ROUND, (_, _)):
                return self.variable(expanded(formula))
            case Arithmetic(op, left, right):
                return self._arithmetic(op, left, right)
            case Call(function, arguments):
                return self._call(function, self.program.type_of(arguments[0]), map(self.variable, arguments))
            case _:
                assert_never(formula)

    def _decision(self, decision: Decision) -> DecisionVariables:
        upper = [self.condition(rule.normal) for rule in decision.branches]
        is_interval = self.program.is_interval(decision)
        lower = (
            [self.condition(rule.normal, upper=False) for rule in decision.branches] if is_interval else upper
        )
        amounts = [self.variable(rule.formula) for rule in decision.branches if decision.policy.gives_number]
        return DecisionVariables(self.table, self.program, decision, lower, upper, amounts)

    def _arithmetic(self, op: str, left: Formula, right: Formula) -> str:
        table, operands = self.table, [self.variable(left), self.variable(right)]
        kinds = [self.program.type_of(side).as_operand for side in (left, right)]
        if Type.DATE in kinds and Type.NUMBER in kinds:
            days = [each if each in table.whole else table.operation("whole", each) for each in operands]
            return table.operation("calendar", table.operation(op, *days))
        result = table.operation(op, *operands)
        if Type.DATETIME in kinds:
            return table.operation("/", result, table.constant(SECONDS_A_DAY))
        return result

    def _call(self, function: Function, kind: Type, arguments: Iterable[str]) -> str:
        operation, number = self.table.operation, self.table.constant
        first, *others = arguments

        def counted_in(seconds: int) -> str:
            return operation("floor", operation("/", first, number(seconds)))

        match function:
            case Function.HOUR:
                hours = counted_in(3600)
                return hours if kind is Type.TIME else operation("modulo", hours, number(24))
            case Function.DATE:
                return counted_in(SECONDS_A_DAY)
            case Function.YEAR | Function.MONTH | Function.DAY | Function.WEEKDAY:
                day = counted_in(SECONDS_A_DAY) if kind is Type.DATETIME else first
                if function is not Function.WEEKDAY:
                    return operation(function, day)
                since_monday = operation("+", day, number(3))  # day 0 is a Thursday
                return operation("+", operation("modulo", since_monday, number(7)), number(1))
            case (
                Function.MIN
                | Function.MAX
                | Function.ABS
                | Function.FLOOR
                | Function.ROUND
                | Function.COALESCE
            ):
                return operation(function, first, *others)
            case _:
                assert_never(function)

    def _ramps(self, test: IsTerm, upper: bool) -> Lowered:
        variable, ramps = self.variable(test.subject), list[Lowered]()
        for ramp in self.program.terms[test.subject.name, test.term].ramps:
            start, end = ramp.reading(upper != test.negated)
            self.table.literals[variable].update((start, end))
            self.table.ramp_widths[variable].add(end - start)
            ramps.append(RampAtom(variable, ramp.rises, start, end, test.negated))
        return any_of(ramps) if test.negated else all_of(ramps)

    def _test(self, test: Compare | Member | IsMissing | HasText) -> Lowered:
        subject, kind = test.subject, self.program.type_of(test.subject).as_operand
        if isinstance(test, Compare) and not isinstance(test.other, Literal):
            return self._comparison(test, kind)
        if kind is Type.TEXT:
            exact = isinstance(test, HasText) and self.program.is_exact(subject)
            return text_test(self.table, test, self._text_sources(subject), exact)
        decision = self.decisions.get(subject.name) if isinstance(subject, Reference) else None
        if decision and decision.labels:
            return source_test(self.table, test, decision)
        return source_test(self.table, test, self.variable(subject))

    def _comparison(self, test: Compare, kind: Type) -> Lowered:
        table, sides = self.table, (test.subject, test.other)
        if kind is Type.TEXT:
            exact = self.program.is_exact(*sides)
            return same_text(table, *map(self._text_sources, sides), exact=exact, wanted=test.op == "=")
        left, right = map(self.variable, sides)
        if kind.is_temporal and left != right and not (table.as_constant(left) or table.as_constant(right)):
            return table.atom(table.operation("-", left, right), test.op, 0.0)  # which never overflows
        return table.compare(left, test.op, right)

    def _text_sources(self, formula: Formula) -> list[Source]:
        match formula:
            case Reference(name):
                return self._sources[name]
            case Literal():
                return [formula]
            case Call(_, arguments):  # only coalesce gives text
                return list(
                    dict.fromkeys(each for argument in arguments for each in self._text_sources(argument))
                )
        raise TypeError(f"{formula} gives no text.")
