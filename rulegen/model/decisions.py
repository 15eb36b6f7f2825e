"""A decision, its rules, and their counts."""

from dataclasses import dataclass, field
from functools import cached_property

from rulegen.model.conditions import normal_form, tests_in
from rulegen.model.expressions import Condition, Formula, IsTerm, Normal, Test, names_in
from rulegen.model.policies import Policy
from rulegen.model.statements import Placed
from rulegen.model.values import Label, Type, Value, type_of

# Votes and points are added in blocks of this size everywhere, because SQL engines refuse longer sums.
SUM_BLOCK = 100


@dataclass(frozen=True)
class Counts(Placed):
    """A rule fired on `total` rows, and `hits` had its label. `others` is needed with over two labels."""

    hits: float
    total: float
    others: tuple[tuple[Label, float], ...] = ()


@dataclass(frozen=True)
class OutcomeCounts(Placed):
    """A rule fired on `total` rows, whose outcomes were numbers, or other values than its labels."""

    total: float
    rows: tuple[tuple[Value, float], ...] = ()  # for each value
    mean: float | None = None
    sd: float | None = None


@dataclass(frozen=True, slots=True)
class Points:
    """Points for labels. A rule gives them to one label, and `start` may give them to several."""

    awards: tuple[tuple[Label, float], ...]


@dataclass(frozen=True)
class Rule(Placed):
    """An `else` or a `start` is a rule whose condition is ALWAYS. A rule's place stops short of its counts.

    The policy settles the kind of `outcome`. Reading it as another kind is a TypeError.
    """

    condition: Condition
    outcome: Label | Formula | Points
    name: str | None = None
    weight: float = 1.0
    reason: str | None = None
    counts: Counts | None = None
    outcome_counts: OutcomeCounts | None = None  # in the place of `counts`

    @cached_property
    def normal(self) -> Normal:
        return normal_form(self.condition)

    @property
    def any_counts(self) -> Counts | OutcomeCounts | None:
        return self.counts or self.outcome_counts

    @property
    def label(self) -> Label:
        """The label that it gives, or gives points to."""
        return self.outcome if isinstance(self.outcome, Label) else self.awards[0][0]

    @property
    def awards(self) -> tuple[tuple[Label, float], ...]:
        if not isinstance(self.outcome, Points):
            raise TypeError(f"A rule that gives {self.outcome} has no label or no points.")
        return self.outcome.awards

    @property
    def points(self) -> float:
        return self.awards[0][1]

    @property
    def formula(self) -> Formula:
        if not isinstance(self.outcome, Formula):
            raise TypeError(f"A rule that gives {self.outcome} has no formula.")
        return self.outcome


@dataclass(frozen=True)
class Counted(Placed):
    """Where the counts come from. `target` is the column of outcomes, if the counts are `OutcomeCounts`."""

    table: str
    seal: str | None = None
    target: str | None = None


@dataclass(frozen=True)
class OddsScale(Placed):
    doubling: float  # so many points double the odds


@dataclass(frozen=True)
class Cutoff(Placed):
    """Of two labels, the one with the points is the answer from this total upwards."""

    total: float


@dataclass(frozen=True)
class Monotone(Placed):
    """A claim for `check` to prove: `label`, or else the number, moves only one way with each input."""

    directions: tuple[tuple[str, bool], ...]  # an input, and whether the answer goes up with it
    label: Label | None = None


@dataclass(frozen=True)
class Decision(Placed):
    """Its place is that of its heading. `default` is its `else` or, under an additive policy, `start`."""

    name: str
    rules: tuple[Rule, ...]
    default: Rule
    policy: Policy = Policy.FIRST
    declared_labels: tuple[Label, ...] = ()
    counted: Counted | None = None
    scale: OddsScale | None = None  # only and always `by points`
    cutoff: Cutoff | None = None
    monotone: Monotone | None = None
    type: Type = field(init=False)  # a field, so that the labels 1 and true make unequal decisions

    def __post_init__(self) -> None:
        kind = Type.NUMBER if self.policy.gives_number else type_of(self.default.label)
        object.__setattr__(self, "type", kind)

    @cached_property
    def branches(self) -> tuple[Rule, ...]:
        """The rules, then the default. Evaluators report a rule by its index here."""
        return (*self.rules, self.default)

    @cached_property
    def branch_names(self) -> tuple[str, ...]:
        names = (str(at) if rule.name is None else rule.name for at, rule in enumerate(self.rules, 1))
        return (*names, "start" if self.policy.is_additive else "else")

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """Empty if the answer is a number."""
        if self.policy.gives_number:
            return ()
        return self.declared_labels or tuple(dict.fromkeys(rule.label for rule in self.branches))

    @cached_property
    def rules_by_label(self) -> tuple[tuple[int, ...], ...]:
        """For each label, the indices of its rules in file order."""
        found: dict[Label, list[int]] = {label: [] for label in self.labels}
        for index, rule in enumerate(self.rules):
            found[rule.label].append(index)
        return tuple(map(tuple, found.values()))

    @cached_property
    def starts(self) -> tuple[float, ...]:
        """Under `by points`, each label's total before any rule."""
        given = dict(self.default.awards)
        return tuple(given.get(label, 0.0) for label in self.labels)

    @property
    def target(self) -> str:
        """The column of its outcomes: the one that it was counted against, or else its namesake."""
        return self.counted.target if self.counted and self.counted.target else self.name

    @property
    def scored_label(self) -> Label | None:
        """Under `by points` with two labels, the one that all the points go to."""
        return self.default.label if self.policy is Policy.POINTS and len(self.labels) == 2 else None

    @property
    def winning_total(self) -> tuple[str, float]:
        """The comparison and the total by which `scored_label` wins. With no cutoff, 0 is a tie."""
        if self.cutoff:
            return ">=", self.cutoff.total
        return ">=" if self.scored_label == self.labels[0] else ">", 0.0

    @cached_property
    def tests(self) -> tuple[Test, ...]:
        """Every distinct test, in normal form."""
        return tuple(dict.fromkeys(test for rule in self.rules for test in tests_in(rule.normal)))

    @cached_property
    def expressions(self) -> tuple[Test | Formula, ...]:
        """Its tests, then the formulas that its rules give."""
        return (*self.tests, *(rule.formula for rule in self.branches if self.policy.gives_number))

    @cached_property
    def reads(self) -> tuple[str, ...]:
        """The names in its expressions, each once."""
        return names_in(*self.expressions)

    @cached_property
    def terms(self) -> tuple[tuple[str, str], ...]:
        """The number and the word of each term that it tests."""
        return tuple(dict.fromkeys((test.name, test.term) for test in self.tests if isinstance(test, IsTerm)))
