"""From a learner's draft to a whole program: named rules, and a declaration for each input that they use."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from rulegen.errors import OptionError
from rulegen.learners.keeping import Kept
from rulegen.learners.problem import Draft, Feature, Problem
from rulegen.model import ALWAYS, Decision, Input, IsMissing, Let, Program, Rule, Type, names_in

# A longer list of known values would bury the rules. It is optional, and never rejects a row.
_MOST_KNOWN = 200


def assemble(problem: Problem, draft: Draft, kept: Kept | None) -> Program:
    taken = kept.decision.branch_names if kept else ()
    rules = _named(draft.rules, taken)
    decision = Decision(problem.target, rules, Rule(ALWAYS, draft.default), draft.policy, problem.labels)
    used = set(decision.reads).union(*(each.reads for each in draft.definitions if isinstance(each, Let)))
    valued = {name for test in decision.tests if not isinstance(test, IsMissing) for name in names_in(test)}
    inputs = [
        _declared(feature, feature.name in valued) for feature in problem.features if feature.name in used
    ]
    learned = Program((*inputs, *draft.definitions, decision)).only(decision.name)
    return learned if kept is None else _merged(kept, learned)


def _named(rules: Sequence[Rule], taken: Sequence[str]) -> tuple[Rule, ...]:
    """`taken` are the kept rules' names and `else`, so the numbers go on from the kept rules' last."""
    names = (name for at in count(max(1, len(taken))) if (name := f"r{at}") not in taken)
    return tuple(Rule(rule.condition, rule.label, next(names), rule.weight) for rule in rules)


def _declared(feature: Feature, is_valued: bool) -> Input:
    """`is_valued` says that a test names one of its values, without which the text cannot show their type."""
    if not feature.type.is_category:
        return Input(feature.name, feature.type)
    if len(feature.levels) <= _MOST_KNOWN:
        return Input(feature.name, feature.type, feature.levels)
    return Input(feature.name, feature.type if is_valued else Type.CATEGORY)


def _merged(kept: Kept, learned: Program) -> Program:
    """The person's file, with the learned rules after its own and what they need before them."""
    old, new = kept.decision, learned.decision()
    default = new.default
    if default.label == old.default.label:
        default = replace(default, reason=old.default.reason)
    decision = replace(
        old,
        rules=(*old.rules, *new.rules),
        default=replace(default, place=old.default.place),
        declared_labels=new.labels,
    )
    inputs = dict(kept.program.inputs)
    for name, declared in learned.inputs.items():
        own = inputs.setdefault(name, declared)
        kind = declared.type if own.type is Type.CATEGORY else own.type
        inputs[name] = replace(own, type=kind, known=tuple(dict.fromkeys(own.known + declared.known)))
    others = [each for each in kept.program.statements if not isinstance(each, Input)]
    at = others.index(old)
    lets = [let for let in learned.lets.values() if let not in others[:at]]
    if clashes := [let.name for let in lets if let.name in kept.program.types]:
        raise OptionError(
            f"--keep: the learner needs the name {clashes[0]!r}. Rename yours, or pass --no-derived."
        )
    statements = (*inputs.values(), *others[:at], *lets, decision, *others[at + 1 :])
    return replace(kept.program, statements=statements)
