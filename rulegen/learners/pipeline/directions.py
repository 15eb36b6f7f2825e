"""The directions of --monotone: find their columns, record them, and have the solver confirm them."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from rulegen.errors import OptionError
from rulegen.interpreter.inputs import cell_readers
from rulegen.interpreter.row import Case
from rulegen.language.spelling import name_text, value_text
from rulegen.learners.common.problem import Feature, Hypothesis, Problem
from rulegen.learners.common.programs import declaration_of
from rulegen.learners.methods import METHODS
from rulegen.learners.options import CONSTRAINED
from rulegen.learners.pipeline.features import declared_feature
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.model import Input, Monotone, Program, Type
from rulegen.solver.monotonicity import DirectionResult, check_directions
from rulegen.tables import Cells
from rulegen.text import shell_quoted

_MOST_SHOWN = 8  # of a column's values


def with_directions(data: TrainingData, cells: Cells) -> TrainingData:
    """The options' directions, and those that a kept decision claims."""
    problem, options, kept = data.problem, data.options, data.kept
    claimed = kept.decision.monotone if kept else None
    if claimed and options.method not in CONSTRAINED:
        raise OptionError(
            f"--keep: the file has a `monotone` line, which the method {options.method} could break. "
            f"Remove the line, or use --method {' or '.join(CONSTRAINED)}."
        )
    if not (options.monotone or claimed):
        return data
    scored = kept.decision.scored_label if kept else None
    wanted = (options.positive, claimed.label if claimed else None, scored, problem.rarest_label)
    label = next(each for each in wanted if each is not None) if problem.amounts is None else None
    directions = dict(claimed.directions if claimed else ())
    if claimed and claimed.label != label:
        if len(problem.labels) != 2:
            raise OptionError(
                f"--keep: the file's directions are for {claimed.label!r}, and not for {label!r}."
            )
        directions = {name: not is_up for name, is_up in directions.items()}
    for name, is_up in _asked(data, cells):
        if directions.setdefault(name, is_up) != is_up:
            raise OptionError(
                f"--monotone: {name!r} is given both directions{', one by --keep' * bool(claimed)}."
            )
    if (
        METHODS[options.method].is_additive
        and len(problem.labels) > 2
        and (options.costs or options.goal == "balanced")
    ):
        raise OptionError(
            "--monotone: with more than two classes, points cannot also take --cost or --goal balanced. "
            "Use --method cover."
        )
    return replace(data, problem=replace(problem, monotone=Monotone(tuple(directions.items()), label)))


def _asked(data: TrainingData, cells: Cells) -> Iterator[tuple[str, bool]]:
    features = {each.name: each for each in data.problem.features}
    declared = {cells.find(name): name for name in (data.kept.columns if data.kept else ())}
    if data.kept:  # its rules may test a column that learning leaves out
        readers = cell_readers(data.kept.program)
        left_out = ((name, each) for name, each in data.kept.columns.items() if name not in features)
        features |= {name: declared_feature(readers[name], each) for name, each in left_out}
    for given, direction in dict(data.options.monotone).items():
        name = cells.find(given)
        if name == data.problem.target:
            raise OptionError(f"--monotone: {name!r} is the target.")
        if (feature := features.get(declared.get(name, name))) is None:
            continue  # no rule can test it
        if not (feature.is_ordered or feature.order or feature.type is Type.BOOLEAN):
            raise OptionError(f"--monotone: {name!r} {_lacks_order(feature)}")
        yield feature.name, direction == "up"


def _lacks_order(feature: Feature) -> str:
    if feature.type is Type.INTEGER:
        return "is taken as codes, which have no order."
    values = ",".join(map(str, feature.levels)) if len(feature.levels) <= _MOST_SHOWN else "LOW,...,HIGH"
    return (
        "holds text with no order. List its values from the lowest to the highest, "
        f"as in --ordered {shell_quoted(f'{feature.name}={values}')}."
    )


def with_claim(program: Program, name: str, problem: Problem) -> Program:
    """With the `monotone` line. It names unused inputs too, so that a later edit is held to them."""
    claim, features = problem.monotone, {each.name: each for each in problem.features}
    if claim is None:
        return program
    unused = (features[each] for each in problem.signs if each in features and each not in program.inputs)
    inputs = [declaration_of(each, True) for each in unused]
    at = sum(isinstance(each, Input) for each in program.statements)
    program = replace(program, statements=(*program.statements[:at], *inputs, *program.statements[at:]))
    decision = program.decisions[name]
    directions = tuple(each for each in claim.directions if each[0] in program.inputs)
    line = replace(decision.monotone or claim, directions=directions, label=claim.label)
    return program.replacing(replace(decision, monotone=line if directions else None))


def repair_step(
    program: Program, name: str, hypothesis: Hypothesis, tried: Collection[Hypothesis]
) -> Hypothesis | None:
    """A step towards rules that keep the directions in the counted `program`, or None if they already do.

    The search keeps them among its own rules and counts. Kept rules, or the counts of more rows than it saw,
    can still break one. Rules of one label then change places, or failing that, one is left out.
    """
    broken = next((each for each in check_directions(program, name) if each.holds is False), None)
    if broken is None:
        return None
    rules = hypothesis.rules if hypothesis.policy.is_ordered else ()
    if not rules:
        raise OptionError(_kept_fault(broken))
    cases = (Case(program.only(name), dict.fromkeys(program.inputs) | row) for row in broken.rows)
    kept = len(program.decisions[name].rules) - len(rules)
    early, late = sorted(case.verdicts[name].branch - kept for case in cases)
    if 0 <= early < late < len(rules) and len({rule.outcome for rule in rules[early : late + 1]}) == 1:
        moved = *rules[:early], rules[late], *rules[early:late], *rules[late + 1 :]
        if (reordered := replace(hypothesis, rules=moved, counts=None)) not in tried:
            return reordered
    note = f"Learned rules that broke the direction {_claim(broken)} were left out."
    if kept:
        note += (
            " A kept rule that tests it bounds the risk of every later rule, "
            "so you may do better to keep fewer rules."
        )
    at = max((at for at in (early, late) if 0 <= at < len(rules)), default=len(rules) - 1)
    notes = tuple(dict.fromkeys((*hypothesis.notes, note)))
    return replace(hypothesis, rules=rules[:at] + rules[at + 1 :], counts=None, notes=notes)


def _claim(result: DirectionResult) -> str:
    return f"{name_text(result.name)} {'up' if result.is_up else 'down'}"


def _kept_fault(broken: DirectionResult) -> str:
    rows = (
        ", ".join(f"{name_text(name)} = {value_text(each)}" for name, each in row.items())
        for row in broken.rows
    )
    return (
        f"--keep: the kept rules break the direction {_claim(broken)}, "
        f"in their answer or its probability. Compare the row {' with the row '.join(rows)}."
    )
