"""Join rules that differ in one condition, so that `a and c`, `b and c` become `(a or b) and c`."""

from collections.abc import Iterator
from dataclasses import replace

from rulegen.learners.cover.list_search import ListSearch
from rulegen.learners.cover.rule_list import Conjunction, RuleList
from rulegen.model import Condition, Or


def factored(search: ListSearch, found: RuleList, conditions: dict[Conjunction, list[Condition]]) -> RuleList:
    """No row's label changes. `conditions` gains those of the joined rules."""
    while True:
        for joined in _joinings(search, found, conditions):
            shorter = search.list_of(joined)
            if (
                len(shorter.rules) == len(joined)
                and (shorter.payoffs[shorter.routes[0]] == found.payoffs[found.routes[0]]).all()
            ):
                found = shorter
                break
        else:
            return found


def _joinings(
    search: ListSearch, found: RuleList, conditions: dict[Conjunction, list[Condition]]
) -> Iterator[list[Conjunction]]:
    """The list with two rules as one, in the place of either."""
    rules, labels = found.rules, search.objective.outputs(found.statistics)
    parts = [set(conditions[rule]) for rule in rules]
    for late, second in enumerate(rules):
        for early, first in enumerate(rules[:late]):
            is_alike = labels[early] == labels[late] and 1 < len(parts[early]) == len(parts[late])
            if is_alike and len(own := parts[early] - parts[late]) == 1:
                either = Or(_alternatives(*own) + _alternatives(*parts[late] - parts[early]))
                rule = replace(
                    first, columns=first.columns + second.columns, covered=first.covered | second.covered
                )
                conditions[rule] = [*(each for each in conditions[first] if each not in own), either]
                between, rest = rules[early + 1 : late], rules[late + 1 :]
                yield [*rules[:early], rule, *between, *rest]
                yield [*rules[:early], *between, rule, *rest]


def _alternatives(condition: Condition) -> tuple[Condition, ...]:
    return condition.parts if isinstance(condition, Or) else (condition,)
