"""`cover` from end to end: derive and bin the columns, follow the penalty path, and refine the thresholds."""

from rulegen.learners.common.bin_matrix import bin_matrix, has_association
from rulegen.learners.common.binning import BinnedColumn, supervised_bins
from rulegen.learners.common.derived_features import propose_derived
from rulegen.learners.common.integer_codes import integer_categories
from rulegen.learners.common.problem import Hypothesis, Problem
from rulegen.learners.common.sampling import sampled
from rulegen.learners.common.tail_bins import split_tails
from rulegen.learners.cover import penalty_path
from rulegen.learners.cover.class_objectives import objective_of
from rulegen.learners.cover.finishing import riskiest_first, with_exceptions
from rulegen.learners.cover.list_search import ListSearch
from rulegen.learners.cover.numeric_objective import SquaredErrorObjective
from rulegen.learners.cover.penalty_path import PenaltyPath, ValidatedPath
from rulegen.learners.cover.refine_thresholds import refined_conditions
from rulegen.learners.options import Options
from rulegen.model import Rule

MAX_ROWS = 500_000  # more change no list that a person would read
_TESTED_ROWS = 50  # a smaller table is an illustration, and could pass no test of significance


def learn(whole: Problem, options: Options) -> Hypothesis:
    problem = whole
    notes: tuple[str, ...] = ()
    # A sample meets a small min_support for the whole table, but would be far too strict about a large one.
    if problem.height > MAX_ROWS and options.min_support <= MAX_ROWS // 1000:
        problem = sampled(problem, MAX_ROWS, "search")
        notes = (f"The rules were found on a sample of {problem.height:,} rows, and counted on all.",)
    features = [*problem.features, *integer_categories(problem)]
    derived = dict(enumerate(propose_derived(problem) if options.derived else [], len(features)))
    columns = supervised_bins(problem, [*features, *(each.feature for each in derived.values())])
    objective = (objective_of if problem.amounts is None else SquaredErrorObjective)(problem, options)
    is_large = objective.rows >= penalty_path.VALIDATION_ROWS
    kind = (
        ValidatedPath if options.detail == "high" and is_large and objective.has_exact_gains else PenaltyPath
    )

    def path_on(columns: list[BinnedColumn]) -> PenaltyPath:
        search = ListSearch(bin_matrix(problem, columns, len(derived)), objective, options)
        path = kind(search, {column: each.cost for column, each in derived.items()})
        path.run()
        return path

    path = path_on(columns)
    losses = objective.row_losses(path.best.payoffs, path.best.routes)
    if (finer := split_tails(problem, columns, losses, path.marginal_penalty)) != columns:
        columns, path = finer, path_on(finer)
    found = with_exceptions(path.search, path.best, path.marginal_penalty)
    is_shown = found is not path.best or path.is_significant or objective.rows < _TESTED_ROWS
    if not found.rules or not (is_shown or has_association(problem, path.search.matrix, len(derived))):
        return Hypothesis(
            (),
            objective.unconstrained().outputs(found.statistics.sum(axis=0)[None])[0],
            objective.policy,
            notes=notes,
        )
    conditions = refined_conditions(path.search, columns, found)
    found = riskiest_first(path.search, path.search.current)
    # A rule may only have made up for a bin's edge, or have lost its rows to one that has moved up.
    if options.positive is not None or not objective.has_exact_gains:
        found = path.search.pruned(found)
    statistics = found.statistics
    *labels, default = objective.outputs(statistics)
    lets = tuple(derived[column].let for column in path.lets_in(found))
    rules, counts = (
        tuple(map(Rule, map(conditions.__getitem__, found.rules), labels)),
        statistics if problem is whole else None,
    )
    return Hypothesis(rules, default, objective.policy, lets, notes=notes, counts=counts)
