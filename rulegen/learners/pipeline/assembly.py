"""Make the whole program of a method's rules: with the kept rules, the cutoff and the directions."""

from dataclasses import replace

import numpy as np

from rulegen.learners.common.problem import Hypothesis
from rulegen.learners.common.programs import assemble
from rulegen.learners.options import Options
from rulegen.learners.pipeline.cutoffs import with_best_choice, with_cutoff, with_relay
from rulegen.learners.pipeline.directions import with_claim
from rulegen.learners.pipeline.fit_results import Fit
from rulegen.learners.pipeline.fixed_rules import with_fixed_rules
from rulegen.learners.pipeline.operating_point import flag_limits
from rulegen.learners.pipeline.point_cutoff import CutoffSetter
from rulegen.learners.pipeline.training_data import TrainingData
from rulegen.model import Policy, Rule


def assemble_fit(
    data: TrainingData,
    hypothesis: Hypothesis,
    options: Options,
    dates: tuple[str, ...],
    tie_breaker: Rule | None = None,
) -> Fit:
    """Additive rules join kept ones of their kind. Behind a kept list, they are a decision of their own."""
    problem, kept, policy = data.problem, data.kept, hypothesis.policy
    is_behind_list = kept is not None and kept.decision.policy.is_ordered
    name, branches = (kept.decision.name, kept.decision.branch_names) if kept else (problem.target, ())
    whole = replace(hypothesis, rules=(*hypothesis.rules, tie_breaker)) if tie_breaker else hypothesis
    program = assemble(problem, whole, () if is_behind_list and policy.is_additive else branches)
    if kept and not is_behind_list:
        program, branches = with_fixed_rules(kept, program), ()
    own, decisions = problem.target if is_behind_list else name, set(program.decisions)
    taken = {*program.types, *(kept.program.types if kept else ()), *(each.name for each in problem.features)}
    if policy is Policy.POINTS:
        utility = data.problem_for(options.goal).utility
        if limits := flag_limits(data, options):
            setter = CutoffSetter(data, program, own, limits)
            count = len(hypothesis.rules) + len(kept.decision.rules if kept else ())
            if not tie_breaker and count != options.max_rules and (rule := setter.tie_breaker()):
                return assemble_fit(data, hypothesis, options, dates, rule)
            program = setter.with_cutoff()
        elif len(problem.labels) == 2:
            program = with_cutoff(program, own, utility)
        elif not np.allclose(utility, np.eye(len(utility))):
            program = with_best_choice(program, own, utility, taken, branches)
    if is_behind_list and program.decisions[own].policy.is_additive:
        program = with_relay(program, own, taken, branches)
    stage = next((each for each in program.decisions if each not in decisions), None)
    program = with_fixed_rules(kept, program) if kept and is_behind_list else program
    program = with_claim(program, name, problem)
    return Fit(
        program=program, name=name, hypothesis=hypothesis, options=options, period_dates=dates, stage=stage
    )
