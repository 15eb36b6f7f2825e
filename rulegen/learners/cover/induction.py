"""`cover` from end to end: follow the penalty path, search on in the log of a policy, and write the rules."""

from rulegen.learners.common.bin_matrix import has_association
from rulegen.learners.common.problem import Hypothesis, Problem
from rulegen.learners.common.sampling import sampled
from rulegen.learners.common.tail_bins import split_tails
from rulegen.learners.cover import penalty_path
from rulegen.learners.cover.class_objectives import objective_of
from rulegen.learners.cover.factoring import factored
from rulegen.learners.cover.finishing import riskiest_first, with_exceptions
from rulegen.learners.cover.list_search import ListSearch
from rulegen.learners.cover.numeric_objective import SquaredErrorObjective
from rulegen.learners.cover.objective import Objective
from rulegen.learners.cover.penalty_path import PenaltyPath, ValidatedPath
from rulegen.learners.cover.point_search import search_point
from rulegen.learners.cover.policy_detection import is_policy, may_be_policy
from rulegen.learners.cover.policy_search import PolicySearch
from rulegen.learners.cover.rule_list import RuleList
from rulegen.learners.cover.rule_writing import written_rules
from rulegen.learners.cover.search_space import SearchSpace
from rulegen.learners.options import Options
from rulegen.model import Rule, all_of

MAX_ROWS = 500_000  # more change no list that a person would read
_MOST_GROWTH = 2  # of a list in the search for a policy, if the table turns out to be no log of one
_TESTED_ROWS = 50  # a smaller table is an illustration, and could pass no test of significance


def learn(whole: Problem, options: Options) -> Hypothesis:
    problem = whole
    notes: tuple[str, ...] = ()
    # A sample meets a small min_support for the whole table, but would be far too strict about a large one.
    if problem.height > MAX_ROWS and options.min_support <= MAX_ROWS // 1000:
        problem = sampled(problem, MAX_ROWS, "search")
        notes = (f"The rules were found on a sample of {problem.height:,} rows, and counted on all.",)
    space = SearchSpace(problem, options.derived)
    objective = (objective_of if problem.amounts is None else SquaredErrorObjective)(problem, options)
    if problem.limits:
        search, found, is_shown = search_point(space, problem.limits, options, _followed_path)
        objective = search.objective
    else:
        path = _followed_path(space, objective, options)
        search, found = path.search, with_exceptions(path.search, path.best, path.marginal_penalty)
        is_shown = found is not path.best or path.is_significant
    is_shown = is_shown or objective.rows < _TESTED_ROWS
    if not found.rules or not (is_shown or has_association(problem, space.matrix, len(space.derived))):
        [default] = objective.unconstrained().outputs(found.statistics.sum(axis=0)[None])
        return Hypothesis((), default, objective.policy, notes=notes)
    is_log = options.detail != "low" and not problem.limits and may_be_policy(objective, found, space.columns)
    if is_log:
        searched = PolicySearch(search, found).run()
        is_log = is_policy(objective, searched)
        found = searched if is_log or searched.cost <= _MOST_GROWTH * found.cost else found
    found, rules = _written(search, found, is_log and not problem.monotone)
    lets = tuple(each.let for each in map(space.feature_at, space.lets_in(found)) if each.let)
    default, counts = objective.outputs(found.statistics)[-1], found.statistics if problem is whole else None
    return Hypothesis(rules, default, objective.policy, lets, notes=notes, counts=counts, is_policy=is_log)


def _followed_path(
    space: SearchSpace, objective: Objective, options: Options, may_rebin: bool = True
) -> PenaltyPath:
    is_large = objective.rows >= penalty_path.VALIDATION_ROWS
    kind = (
        ValidatedPath if options.detail == "high" and is_large and objective.has_exact_gains else PenaltyPath
    )
    path = kind(ListSearch(space, objective, options))
    path.run()
    if not may_rebin:
        return path
    losses = objective.row_losses(path.best.payoffs, path.best.routes)
    if (finer := split_tails(space.problem, space.columns, losses, path.marginal_penalty)) != space.columns:
        space.rebin(finer)
        path = kind(ListSearch(space, objective, options))
        path.run()
    return path


def _written(search: ListSearch, found: RuleList, is_log: bool) -> tuple[RuleList, tuple[Rule, ...]]:
    """The final list, and its rules."""
    conditions = written_rules(search, found, is_log)
    found = riskiest_first(search, search.current)
    # A rule may have lost its rows to one that has moved up, or to a rounder threshold.
    may_be_idle = search.options.positive is not None or not search.objective.has_exact_gains
    if may_be_idle and not search.space.problem.limits:  # there, a rule may lose utility to meet the limits
        found = search.pruned(found)
    if is_log and search.options.max_conditions is None:
        found = factored(search, found, conditions)
    labels = search.objective.outputs(found.statistics)
    return found, tuple(map(Rule, (all_of(conditions[rule]) for rule in found.rules), labels))
