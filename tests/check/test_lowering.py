"""The solver's variables mean what the interpreter's values do."""

import pytest
from generate import generate_program, generate_rows

from rulegen.interpreter.inputs import bind_row
from rulegen.interpreter.numbering import as_number
from rulegen.interpreter.row import Case
from rulegen.model import Type, is_crisp
from rulegen.solver.encoding import Encoding
from rulegen.solver.intervals import single
from rulegen.solver.lowering import ProgramVariables
from rulegen.solver.queries import Solver
from rulegen.solver.search import FALSE, TRUE, reduced
from rulegen.solver.variables import VariableTable


@pytest.mark.parametrize("seed", range(8))
def test_bounds_hold_each_value_and_close_in_on_it_once_the_row_is_known(seed):
    program, table = generate_program(seed, wide=True, rules=3), VariableTable()
    lowered = ProgramVariables(table, program)
    numbers = {name: each.value for name, each in lowered.decisions.items() if not each.labels}
    numbers |= {
        x: lowered.variable(let.formula)
        for x, let in program.lets.items()
        if program.types[x] is not Type.TEXT
    }
    rules = [rule for decision in program.decisions.values() for rule in decision.rules]
    conditions = [lowered.condition(rule.normal) for rule in rules]
    table.subject(conditions)
    encoding = Encoding(table)
    goals = [encoding.may(each) for each in conditions]
    for at, row in enumerate(generate_rows(program, seed, 12)):
        case = Case(program, values := bind_row(program, row))
        whole, part = Solver(encoding, values), Solver(encoding, dict(list(values.items())[at % 3 :: 3]))
        for name, variable in numbers.items():
            value = None if case.values[name] is None else as_number(case.values[name])
            low, high, blank = part.bounds[variable]
            assert blank if value is None else low <= value <= high
            assert (
                whole.bounds[variable].is_empty if value is None else whole.bounds[variable] == single(value)
            )
        for rule, goal in zip(rules, goals, strict=True):
            degree = case.degree(rule.normal, upper=True)
            assert not degree or reduced(goal, part.start) is not FALSE
            assert reduced(goal, whole.start) is (TRUE if degree else FALSE) or not is_crisp(rule.normal)
