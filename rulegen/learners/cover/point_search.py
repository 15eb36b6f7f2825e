"""Find the list for an operating point, by Lagrangian relaxation.

Each flag gets a price in hits, and bisection finds the price at which the best list just meets the limits.
Lists jump as the price moves, so those on either side are then fitted to the limits themselves.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from rulegen.learners.common.flag_limits import FlagLimits
from rulegen.learners.cover.class_objectives import FlagObjective
from rulegen.learners.cover.finishing import with_exceptions
from rulegen.learners.cover.limit_fitting import LimitFitter
from rulegen.learners.cover.list_search import ListSearch
from rulegen.learners.cover.objective import Objective
from rulegen.learners.cover.penalty_path import PenaltyPath
from rulegen.learners.cover.rule_list import RuleList
from rulegen.learners.cover.search_space import SearchSpace
from rulegen.learners.options import Options

_PRICES = 4  # that are tried
_STEP = 1.2  # in log odds, until the limits have been both met and broken
_HIGH_RECALL = 0.9  # from here the first price is the base rate, and otherwise 1 more in log odds
_LARGE_BUDGET = 0.4  # within a smaller one, the rules always describe the flagged rows
_CLEARING_COST = 2.0  # in conditions, since a row that `else` flags has no rule for its reason
# The path's penalty guards a wider search than that of the fitting. A least precision needs all of it, since
# each condition that fits noise makes the training rows overstate the precision.
_PENALTY_SHARE = 0.5
_PRECISION_SHARE = 0.9  # the last rows to be flagged are less precise than all together


class _Trial(NamedTuple):
    objective: FlagObjective
    path: PenaltyPath
    found: RuleList


def search_point(
    space: SearchSpace,
    limits: FlagLimits,
    options: Options,
    follow: Callable[[SearchSpace, Objective, Options, bool], PenaltyPath],
) -> tuple[ListSearch, RuleList, bool]:
    """The list has no rules if none meets the limits. Also says whether some list was beyond chance.

    `follow` runs a path, and may change the bins only the first time.
    """
    problem = space.problem
    totals = problem.class_totals
    base = _log_odds(totals[problem.labels.index(options.positive)] / totals.sum())
    odds = base + (limits.caps_flags or (limits.min_recall or 0) < _HIGH_RECALL)
    top = _log_odds(_PRECISION_SHARE * limits.min_precision) if limits.min_precision else math.inf
    odds = top - _STEP / 2 if limits.max_flagged is None and limits.min_precision else min(odds, top)
    low, high, trials = -math.inf, math.inf, list[_Trial]()
    while len(trials) < _PRICES and low < top:
        # At such a price, a row that nothing is known of is worth flagging.
        clears = odds <= base and (limits.max_flagged or 1) > _LARGE_BUDGET
        objective = FlagObjective(problem, options, 1 / (1 + math.exp(-odds)), clears)
        space.bar(())
        path = follow(space, objective, options, not trials)
        found = with_exceptions(path.search, path.best, path.marginal_penalty)
        trials.append(_Trial(objective, path, found))
        is_within = limits.excess(*objective.flags(found.statistics)) <= 0
        low, high = (low, odds) if is_within == limits.caps_flags else (odds, high)
        odds = min(low + _STEP if high == math.inf else max((low + high) / 2, high - _STEP), top)
    space.bar(())
    price, penalty = trials[-1].objective.price, trials[-1].path.marginal_penalty
    penalty *= 1 if limits.min_precision else _PENALTY_SHARE
    results = []
    distinct = {frozenset(rule.signature for rule in each.found.rules): each for each in trials}
    for objective, path, found in distinct.values():
        fitter = LimitFitter(path.search, objective, limits, price, penalty)
        score, found = fitter.fitted(found)
        results.append((score - _CLEARING_COST * penalty * objective.clears, found, objective, path.search))
    _, found, objective, search = max(results, key=lambda each: each[0])
    is_within = limits.excess(*objective.flags(found.statistics)) <= 0
    is_shown = any(each.path.is_significant or each.found is not each.path.best for each in trials)
    return search, found if is_within else search.list_of([]), is_shown


def _log_odds(share: float) -> float:
    return math.log(share / (1 - share))
