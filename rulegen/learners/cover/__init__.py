"""The default learner: sequential covering, with the whole list improved under one objective.

docs/learner.md describes the method.
"""

from rulegen.learners.cover import held_out
from rulegen.learners.cover.code_like import code_like
from rulegen.learners.cover.derived import propose
from rulegen.learners.cover.ends import split_ends
from rulegen.learners.cover.goals import goal_of
from rulegen.learners.cover.grid import Column, code_columns, grid_of
from rulegen.learners.cover.ladder import Ladder
from rulegen.learners.cover.list_search import Search
from rulegen.learners.cover.wording import conditions_of
from rulegen.learners.options import Options
from rulegen.learners.problem import Draft, Problem
from rulegen.learners.sampling import sampled
from rulegen.model import Rule

# More rows than this change no list that a person would read.
MAX_ROWS = 500_000


def learn(whole: Problem, options: Options) -> Draft:
    problem = whole
    notes: tuple[str, ...] = ()
    # A sample meets a small min_support for the whole table, but would be far too strict about a large one.
    if problem.height > MAX_ROWS and options.min_support <= MAX_ROWS // 1000:
        problem = sampled(problem, MAX_ROWS)
        notes = (f"The rules were found on a sample of {problem.height:,} rows, and counted on all.",)
    features = [*problem.features, *code_like(problem)]
    proposals = dict(enumerate(propose(problem) if options.derived else [], len(features)))
    columns = code_columns(problem, [*features, *(each.feature for each in proposals.values())])
    goal = goal_of(problem, options)
    can_hold_out = options.detail == "high" and goal.rows >= held_out.MIN_ROWS and goal.foresees
    let_costs = {column: each.cost for column, each in proposals.items()}

    def climbed(columns: list[Column]) -> Ladder:
        search = Search(problem, grid_of(problem, columns, len(proposals)), goal, options)
        ladder = (held_out.HeldOutLadder if can_hold_out else Ladder)(search, let_costs)
        ladder.climb_down()
        return ladder

    ladder = climbed(columns)
    finer = split_ends(problem, columns, goal, ladder.best, ladder.fair_price)
    if finer != columns:
        columns, ladder = finer, climbed(finer)
    search, found = ladder.search, ladder.best
    if not found.rules:
        return Draft((), problem.labels[goal.best_labels(found.tally)[0]], notes=notes)
    conditions = conditions_of(search, columns, found)
    *labels, default = (problem.labels[at] for at in goal.labels(search.current.tally))
    lets = tuple(proposals[column].let for column in ladder.lets_in(found))
    counts = search.current.tally if problem is whole else None
    return Draft(tuple(map(Rule, conditions, labels)), default, definitions=lets, notes=notes, counts=counts)
