"""A decision in the solver's variables: its deciding rule, its scores, its answer and its probabilities."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import assert_never

from rulegen.model import (
    Aggregation,
    And,
    Decision,
    Label,
    Or,
    ProbabilitySource,
    Program,
    all_of,
    any_of,
)
from rulegen.model.conditions import OPPOSITES
from rulegen.model.counts import branch_probabilities
from rulegen.model.outputs import no_probabilities
from rulegen.solver.definitions import (
    ALWAYS,
    Atom,
    FirstMatch,
    Lowered,
    Probability,
    RuleScore,
    ScorePart,
    Select,
)
from rulegen.solver.variables import VariableTable

# Among this many labels, a score is compared with each other one. Among more, with the best of them.
_FEW_LABELS = 12


class DecisionVariables:
    """`lower` and `upper` are the branches' conditions in their two readings, and `amounts` their formulas.

    A variable is added to the table only when it is first asked for.
    """

    def __init__(
        self,
        table: VariableTable,
        program: Program,
        decision: Decision,
        lower: list[Lowered],
        upper: list[Lowered],
        amounts: list[str],
    ) -> None:
        self.table, self.program, self.decision, self.labels = table, program, decision, decision.labels
        self.lower, self.upper, self.amounts = lower, upper, amounts
        self.is_crisp = not decision.terms
        # Whether a rule that holds fully shuts out those after it in `ranking`. Two type-2 rules may each
        # supply one bound, so there none does.
        self.is_ranked = decision.policy.aggregation is not Aggregation.SUM and lower is upper
        self.is_list = self.is_ranked and self.is_crisp
        self._wins: dict[int, Lowered] = {}

    @cached_property
    def ranking(self) -> list[int]:
        """The branches, so that of two that hold fully the earlier one decides. The default is last."""
        decision = self.decision
        match decision.policy.aggregation:
            case Aggregation.FIRST | Aggregation.SUM:
                return list(range(len(decision.branches)))
            case Aggregation.MAX:
                by_label = (at for own in decision.rules_by_label for at in own)
                return [*sorted(by_label, key=lambda at: -decision.rules[at].weight), len(decision.rules)]
            case _:
                assert_never(decision.policy.aggregation)

    @cached_property
    def first_match(self) -> str:
        """For a list, the place in `ranking` of the branch that decides."""
        return self.table.add(FirstMatch(tuple(self.upper[at] for at in self.ranking)))

    def decided_by(self, branches: Collection[int]) -> Atom:
        return Atom(
            self.first_match, "in", tuple(rank for rank, at in enumerate(self.ranking) if at in branches)
        )

    def gives(self, labels: Collection[Label]) -> Lowered:
        """Where the answer is one of these labels."""
        decision = self.decision
        if self.is_list:
            return self.decided_by({at for at, rule in enumerate(decision.branches) if rule.label in labels})
        places = [place for place, label in enumerate(self.labels) if label in labels]
        return ALWAYS if len(places) == len(self.labels) else any_of(map(self._winning, places))

    @cached_property
    def value(self) -> str:
        """The number, or a label that is an integer or a boolean."""
        table, decision = self.table, self.decision
        if decision.policy.gives_number and decision.policy.is_additive:
            return self._score([len(decision.rules), *range(len(decision.rules))], self.amounts)
        if decision.policy.gives_number:
            return table.add(Select(self.first_match, tuple(self.amounts)))
        if self.is_list:
            selector, labels = self.first_match, [decision.branches[at].label for at in self.ranking]
        else:
            selector = table.add(FirstMatch((*map(self._winning, range(len(self.labels) - 1)), ALWAYS)))
            labels = list(self.labels)
        return table.add(Select(selector, tuple(table.constant(float(label)) for label in labels)))

    @cached_property
    def scores(self) -> tuple[str, ...]:
        """Each label's score, or its total of points."""
        table, decision, start = self.table, self.decision, len(self.decision.rules)
        if decision.policy.takes_weights:
            weights = [table.constant(rule.weight) for rule in decision.rules]
            return tuple(self._weighted(own, weights) for own in decision.rules_by_label)
        points = [table.constant(rule.points) for rule in decision.rules]
        return tuple(
            self._score([start, *own], [*points, table.constant(base)]) if own else table.constant(base)
            for base, own in zip(decision.starts, decision.rules_by_label, strict=True)
        )

    def chance(self, label: Label) -> str:
        table, decision, place = self.table, self.decision, self.labels.index(label)
        match decision.policy.probabilities:
            case ProbabilitySource.COUNTS:
                by_branch = branch_probabilities(self.program, decision.name)
                return table.add(Select(self.first_match, tuple(table.constant(p[place]) for p in by_branch)))
            case ProbabilitySource.SHARES:
                return table.add(
                    Probability(self.scores, place, None, float(label == decision.default.label))
                )
            case ProbabilitySource.ODDS:
                assert decision.scale is not None
                return table.add(Probability(self.scores, place, decision.scale.doubling))
            case ProbabilitySource.NONE:
                raise no_probabilities(decision)
            case _:
                assert_never(decision.policy.probabilities)

    def _score(self, branches: Sequence[int], amounts: Sequence[str]) -> str:
        return self.table.add(
            RuleScore(tuple(ScorePart(self.lower[at], self.upper[at], amounts[at]) for at in branches))
        )

    def _weighted(self, own: Sequence[int], weights: Sequence[str]) -> str:
        """A label's score under weights: the midpoint of what the two readings give."""
        table, is_sum = self.table, self.decision.policy.aggregation is Aggregation.SUM
        if not own:
            return table.constant(0)
        low, high = (
            table.add(
                RuleScore(tuple(ScorePart(reading[at], reading[at], weights[at]) for at in own), is_sum)
            )
            for reading in (self.lower, self.upper)
        )
        return (
            low if low == high else table.operation("/", table.operation("+", low, high), table.constant(2))
        )

    def _winning(self, place: int) -> Lowered:
        if place not in self._wins:
            self._wins[place] = self._winning_condition(place)
        return self._wins[place]

    def _winning_condition(self, place: int) -> Lowered:
        table, decision, scores = self.table, self.decision, self.scores
        if (scored := decision.scored_label) is not None:
            op, total = decision.winning_total
            op = op if self.labels[place] == scored else OPPOSITES[op]
            return table.atom(scores[self.labels.index(scored)], op, total)
        own, tests = scores[place], list[Lowered]()
        for op, others in ((">", scores[:place]), (">=", scores[place + 1 :])):
            if len(scores) > _FEW_LABELS and others[1:]:
                others = (table.operation("max", *others),)
            tests += (table.compare(own, op, other) for other in others)
        if not decision.policy.takes_weights:
            return all_of(tests)
        wins = And((table.atom(own, ">", 0.0), *tests))
        if self.labels[place] != decision.default.label:
            return wins
        return Or((wins, And(tuple(table.atom(each, "<=", 0.0) for each in scores))))
