"""The last changes to a selected list: add its significant exceptions, and put the riskiest rules first."""

import numpy as np

from rulegen.learners.common.condition_costs import NATS_PER_CONDITION
from rulegen.learners.cover.list_search import ListSearch
from rulegen.learners.cover.objective import NO_BRANCH
from rulegen.learners.cover.rule_list import RuleList

_LEAST_ROWS = 8  # that each condition of an exception must put right
_LOSS_FACTOR = 9.0  # a row that it gets wrong counts so many times, so nine in ten must be right
_EVIDENCE_FACTOR = 2.5  # times its description length


def with_exceptions(search: ListSearch, found: RuleList, penalty: float) -> RuleList:
    """Add small, nearly pure rules with overwhelming evidence, though they save too few rows for `penalty`.

    That penalty grows with a table's noise, but noise does not make 20 cases of fraud in 20.
    """
    objective, least = search.objective, _LEAST_ROWS * search.objective.unit
    for direction in objective.directions if penalty > least and objective.has_exact_gains else ():
        while rule := search.purest_rule(found, direction, least, _LOSS_FACTOR):
            at = objective.positions(found.statistics, direction, NO_BRANCH).start
            longer = search.list_of([*found.rules[:at], rule, *found.rules[at:]])
            evidence = objective.evidence(longer.statistics) - objective.evidence(found.statistics)
            is_significant = evidence > _EVIDENCE_FACTOR * NATS_PER_CONDITION * rule.cost
            if not is_significant or longer.penalised(least) <= found.penalised(least):
                break
            found = longer
    return found


def riskiest_first(search: ListSearch, found: RuleList) -> RuleList:
    """Reorder the rules for the positive class by their rates, which changes no row's label."""
    objective, count = search.objective, search.objective.ranked(found.statistics)
    for start in range(count - 1):
        rest = found.rules[start:count]
        decided = np.packbits(found.routes[0] < start, bitorder="little")
        left = (
            np.unpackbits(rule.covered.view(np.uint8)[: len(decided)] & ~decided, bitorder="little")
            for rule in rest
        )
        branches = (each[: search.height].astype(np.uint16) for each in left)
        if best := int(np.argmax([objective.risk(objective.statistics(each, 2)[1]) for each in branches])):
            others = found.without(start + best)
            moved = search.list_of([*others[:start], rest[best], *others[start:]])
            if (
                len(moved.rules) == len(found.rules)
                and moved.utility >= found.utility - 1e-9 * objective.unit
            ):
                found = moved
    return found
