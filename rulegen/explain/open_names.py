"""The inputs that a consultation did not ask for, and the lets and decisions that depend on them."""

from contextlib import suppress

from rulegen.interpreter.inputs import Values
from rulegen.interpreter.row import Case
from rulegen.model import Chance, Decision, Let, ProbabilitySource, Type, references
from rulegen.solver.definitions import Atom, Lowered
from rulegen.solver.encoding import Encoding
from rulegen.solver.lowering import ProgramVariables
from rulegen.solver.queries import Query, Solver
from rulegen.solver.search import FALSE, StepBudget, Undecided, opposite, reduced
from rulegen.solver.splitting import Depth
from rulegen.solver.variables import VariableTable

# What this much work does not show to be settled is taken as open.
_STEPS = 3_000_000


def open_names(case: Case, known: Values) -> list[str]:
    """`case` has the known values, and blanks for the other inputs. Its answer is settled."""
    program, table, budget = case.program, VariableTable(), StepBudget(_STEPS)
    found = dict.fromkeys(name for name in program.inputs if name not in known)
    earlier = [each for each in program.statements[:-1] if isinstance(each, Let | Decision)]
    if not (found and earlier):
        return list(found)
    lowered = ProgramVariables(table, program)
    # That a decision has the same answer as in this case or, under the key True, the same deciding rule.
    claims: dict[tuple[str, bool], Lowered] = {}
    for name, each in list(lowered.decisions.items())[:-1]:
        verdict = case.verdicts[name]
        if each.labels:
            claims[name, False] = each.gives([verdict.label])
        elif verdict.value is None:
            claims[name, False] = Atom(each.value, "missing")
        else:
            claims[name, False] = table.atom(each.value, "in", float(verdict.value))
        if name in program.chanced and each.decision.policy.probabilities is ProbabilitySource.COUNTS:
            claims[name, True] = each.decided_by({verdict.branch})
    subjects = {key: table.subject([claim]) for key, claim in claims.items()}
    solver = Solver(Encoding(table), known)

    def may_differ(name: str, in_rule: bool) -> bool:
        if (name, in_rule) not in claims:
            return not found.keys().isdisjoint(program.sources[name])
        if reduced(goal := opposite(solver.encoding.may(claims[name, in_rule])), solver.start) is FALSE:
            return False
        with suppress(Undecided):
            budget.spend(len(program.statements))
            return Query(solver, subjects[name, in_rule], budget).possible([goal], Depth.SUMS)
        return True

    for statement in earlier:
        if isinstance(statement, Decision):
            is_open = may_differ(statement.name, False)
        else:
            leaves = references(statement.formula)
            is_open = any(
                may_differ(x.name, True) if isinstance(x, Chance) else x.name in found for x in leaves
            )
            is_open &= (
                program.types[statement.name] is Type.TEXT
                or not solver.bounds[lowered.variable(statement.formula)].is_fixed
            )
        if is_open:
            found[statement.name] = None
    return list(found)
