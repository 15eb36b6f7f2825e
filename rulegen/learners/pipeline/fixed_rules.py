"""The rules of --keep: they stay at the top, and the method learns what they leave."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from rulegen.errors import OptionError
from rulegen.interpreter.arrays import Column
from rulegen.learners.common.problem import Array, Baseline, Problem
from rulegen.learners.common.programs import evaluation_of
from rulegen.learners.methods import METHODS
from rulegen.learners.options import Options
from rulegen.model import (
    Arithmetic,
    Decision,
    Formula,
    Input,
    Let,
    Literal,
    Points,
    Policy,
    Program,
    Rule,
    Type,
)
from rulegen.text import did_you_mean


@dataclass(frozen=True, eq=False)
class FixedRules:
    """The user's whole file, the decision to extend, and the columns of its inputs."""

    program: Program
    decision: Decision
    columns: Mapping[str, Column]

    def take(self, rows: Array) -> "FixedRules":
        return replace(self, columns={name: each[rows] for name, each in self.columns.items()})

    def remainder(self, problem: Problem, options: Options) -> tuple[Problem, Options]:
        """What is left to learn: the rows that no rule of a list decides, or what additive rules miss."""
        decision = self.decision
        evaluation = evaluation_of(self.program, self.columns, problem.height, decision.name)
        if decision.policy.is_ordered:
            totals, rest = np.zeros(problem.height), evaluation.branches() == len(decision.rules)
        elif decision.policy.gives_number:
            rest = np.isfinite(totals := evaluation.predictions())
        else:
            totals = evaluation.scores()[:, [decision.labels.index(label) for label in problem.labels]]
            rest = np.ones(problem.height, np.bool_)
            options = replace(options, positive=decision.scored_label)
        problem = replace(problem, baseline=Baseline(totals, decision.scale, self.program.terms.keys()))
        room = options.max_rules and options.max_rules - len(decision.rules)
        # With no row left, the `else` is what serves the whole table best.
        problem = problem.take(np.flatnonzero(rest)) if rest.any() else replace(problem, baseline=None)
        problem = problem if rest.any() and room != 0 else replace(problem, features=())
        return problem, replace(options, max_rules=room or None)


def decision_to_keep(program: Program, target: str) -> Decision:
    """The decision named like the target, or else the file's answer."""
    if target not in program.decisions and len(program.answers) > 1:
        raise OptionError(f"--keep: the file has several answers. Name the one to extend {target!r}.")
    return program.decision(target if target in program.decisions else None)


def check_extensible(program: Program, decision: Decision, problem: Problem, options: Options) -> None:
    """Refuse a decision whose rules the learned ones cannot follow."""
    target, labels, max_rules = problem.target, problem.labels, options.max_rules
    if decision.policy.gives_number != (problem.amounts is not None):
        gives, holds = ("a number", "classes") if decision.policy.gives_number else ("labels", "a number")
        raise OptionError(
            f"--keep: {decision.name!r} gives {gives}, and the target {target!r} holds {holds}."
        )
    if not (decision.policy.is_ordered or decision.policy.is_additive):
        raise OptionError(
            f"--keep needs a decision `by first`, `by points` or `by sum`, "
            f"and {decision.name!r} is `by {decision.policy}`."
        )
    if decision.policy.is_additive and not METHODS[options.method].is_additive:
        raise OptionError(f"--keep: {decision.name!r} is `by {decision.policy}`, so use --method points.")
    if target in program.only(decision.name).inputs:
        raise OptionError(f"--keep: the rules test {target!r}, which is the target.")
    if max_rules is not None and len(decision.rules) > max_rules:
        raise OptionError(f"--keep holds {len(decision.rules)} rules, more than --max-rules {max_rules}.")
    # The `else` is learned anew, so its label matters only if another statement could name it.
    stands_alone = (
        decision.policy is Policy.FIRST and decision.name in program.answers and not program.examples
    )
    for label in (rule.label for rule in decision.rules) if stands_alone else decision.labels:
        if label not in labels or type(label) is not type(labels[0]):
            hint = did_you_mean(str(label), map(str, labels)) if isinstance(labels[0], str) else ""
            known = f" Its labels are {', '.join(map(repr, labels[:10]))}."
            raise OptionError(f"--keep: the rules give {label!r}, which {target!r} never is.{hint or known}")
    if decision.scale and (unlisted := [label for label in labels if label not in decision.labels]):
        raise OptionError(f"--keep: {target!r} is also {unlisted[0]!r}. Add that to the scorecard's labels.")


def with_fixed_rules(kept: FixedRules, learned: Program) -> Program:
    """The user's file, with the learned rules after its own and what they need before them."""
    old, new = kept.decision, learned.decision()
    default = replace(new.default, place=old.default.place)
    if old.policy.is_additive:
        default = replace(old.default, outcome=_total(old.default, new.default))
    elif default.outcome == old.default.outcome:
        default = replace(default, reason=old.default.reason)
    labels = old.declared_labels if old.policy.is_additive else new.labels
    decision = replace(old, rules=(*old.rules, *new.rules), default=default, declared_labels=labels)
    inputs = dict(kept.program.inputs)
    for name, declared in learned.inputs.items():
        own = inputs.setdefault(name, declared)
        kind = declared.type if own.type is Type.CATEGORY else own.type
        added = () if own.ordered or own.free_text else declared.known
        inputs[name] = replace(own, type=kind, known=tuple(dict.fromkeys(own.known + added)))
    others = [each for each in kept.program.statements if not isinstance(each, Input)]
    at = others.index(old)
    needed = [
        each for each in learned.statements[:-1] if not isinstance(each, Input) and each not in others[:at]
    ]
    if clashes := [each.name for each in needed if isinstance(each, Let) and each.name in kept.program.types]:
        raise OptionError(
            f"--keep: the learner needs the name {clashes[0]!r}. Rename yours, or pass --no-derived."
        )
    statements = (*inputs.values(), *others[:at], *needed, decision, *others[at + 1 :])
    return replace(kept.program, statements=statements)


def _total(kept: Rule, learned: Rule) -> Points | Formula:
    """The sum of the kept intercept and the learned one."""
    if isinstance(kept.outcome, Points):
        own = dict(kept.awards)
        return Points(
            tuple((label, float(f"{own.get(label, 0) + each:.15g}")) for label, each in learned.awards)
        )
    match kept.formula, learned.formula:
        case Literal(float(first)), Literal(float(added)):
            return Literal(float(f"{first + added:.15g}"))
    return Arithmetic("+", kept.formula, learned.formula)
