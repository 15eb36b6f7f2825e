"""The explanation of one row's answer, as data and as text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import assert_never

from rulegen.explain.rounding import rounded, rounded_sum, same_side, separating
from rulegen.interpreter.inputs import Values
from rulegen.language.phrases import branch_text, class_text, settings_text
from rulegen.language.spelling import name_text, value_text
from rulegen.model import Counts, Label, Policy, Value, number_text
from rulegen.results import Result
from rulegen.text import aligned, percent

Bounds = tuple[float, float]
"""A lower and an upper degree. They differ only under type-2 terms."""


@dataclass(frozen=True)
class RuleTrace:
    """How a rule evaluated on one row. `else` and `start` have no condition, and a number has no label."""

    name: str
    line: int
    condition: str
    label: Label | None
    weight: float
    reason: str | None
    counts: Counts | None  # None if they are stale, or are those of a scorecard
    degree: Bounds
    failed: tuple[str, ...]  # tests that are enough to make it fail
    values: Values  # of the names in those tests or, if it holds, in all of its tests and its formula
    blanks: tuple[str, ...]  # what is missing, if nothing else made it fail
    outcome: str  # what follows `then`
    operands: Values  # of the formulas in the same tests, by their text


@dataclass(frozen=True)
class TermMembership:
    name: str
    term: str
    value: float | None
    degree: Bounds


@dataclass(frozen=True)
class LabelScore:
    """On a scorecard, `score` is the label's total of points. `share` is its probability."""

    label: Label
    score: float
    bounds: Bounds
    share: float


@dataclass(frozen=True)
class Contribution:
    """What a rule, or `start`, adds to a sum or to a label's points. It is None if its formula is missing."""

    rule: str
    label: Label | None
    amount: float | None


@dataclass(frozen=True)
class DecisionTrace:
    """One decision of the chain. For a numeric decision, `label` is the number."""

    decision: str
    label: Label | float | None
    policy: Policy
    rule: RuleTrace
    others: tuple[RuleTrace, ...]  # the earlier rules or, where all rules count, all the others
    memberships: tuple[TermMembership, ...] = ()
    scores: tuple[LabelScore, ...] = ()  # best first
    ambiguous: bool = False
    contributions: tuple[Contribution, ...] = ()  # of a sum or a scorecard, the largest first
    scored_label: Label | None = None  # the label whose `total` and `probability` these are
    total: float | None = None  # what the contributions, or those to that label, add up to
    probability: float | None = None
    cutoff: float | None = None  # of a scorecard with two labels
    cutoff_test: str | None = None  # `>=` or `>`, by which `scored_label` must pass the cutoff


@dataclass(frozen=True)
class LetTrace:
    """A let, with the values of the names in its formula."""

    name: str
    formula: str
    value: Value | None
    values: Values


@dataclass(frozen=True)
class Explanation(Result):
    """Why a row got its answer. The first step is the answer's; the rest go back through the chain."""

    decision: str
    label: Label | float | None
    rule: str
    inputs: Values
    steps: tuple[DecisionTrace, ...]
    lets: tuple[LetTrace, ...]
    notes: tuple[str, ...]
    unasked: tuple[str, ...] = ()  # names that a consultation left open, as they cannot change the answer
    thresholds: Sequence[float] = field(default=(), repr=False, compare=False)

    def rounded(self, value: float, digits: int = 4) -> float:
        """A derived number to so many digits, or to more where it would seem to contradict a test."""
        return rounded(value, digits, self.thresholds)

    def __str__(self) -> str:
        lets = [self._let_line(let) for let in self.lets]
        notes = [f"Note: {note}" for note in self.notes]
        blocks = [*(list(self._step_lines(step)) for step in self.steps), lets, notes]
        return "\n\n".join("\n".join(block) for block in blocks if block)

    def _step_lines(self, step: DecisionTrace) -> Iterator[str]:
        match step.policy:
            case Policy.FIRST | Policy.FORMULA:
                yield from self._deciding_lines(step)
                yield from _section("Earlier rules", map(self._failure_row, step.others))
            case Policy.STRONGEST | Policy.VOTE:
                yield from self._deciding_lines(step)
                yield from self._score_lines(step)
            case Policy.SUM | Policy.POINTS:
                yield from self._sum_lines(step)
            case _:
                assert_never(step.policy)

    def _deciding_lines(self, step: DecisionTrace) -> Iterator[str]:
        rule = step.rule
        place = f" (line {rule.line})" if rule.line else ""
        yield f"{settings_text({step.decision: step.label})}, by {branch_text(rule.name)}{place}"
        if rule.condition:
            yield f"  if      {rule.condition}"
        if step.policy.gives_number and rule.outcome != value_text(step.label):
            yield f"  gives   {rule.outcome}"
        if rule.values:
            yield f"  with    {self._rule_values(rule)}"
        if rule.reason is not None:
            yield f"  because {value_text(rule.reason)}"
        if rule.counts is not None:
            yield f"  counts  {_counts_text(rule.counts, rule.label)}"

    def _score_lines(self, step: DecisionTrace) -> Iterator[str]:
        yield from _section("Memberships", map(self._membership_row, step.memberships))
        rules = [step.rule, *step.others] if step.rule.condition else step.others
        rules = sorted(rules, key=lambda each: -sum(each.degree) * each.weight)
        yield from _section("Degrees", map(self._degree_row, rules))
        apart = sorted(
            [*self.thresholds, *separating(x for each in step.scores for x in (each.score, *each.bounds))]
        )
        rows = (
            (value_text(each.label), _score_text(each, apart), self._share_text(each.share, step))
            for each in step.scores
        )
        joined = "the sum of its rules" if step.policy is Policy.VOTE else "its strongest rule"
        yield from _section(f"Scores (each label has {joined})", rows)

    def _sum_lines(self, step: DecisionTrace) -> Iterator[str]:
        rules = {each.name: each for each in (step.rule, *step.others)}
        apart = sorted(
            [*self.thresholds, *separating(each.score for each in step.scores if step.cutoff is None)]
        )
        totals: dict[Label | None, float | None] = {step.scored_label: step.total}
        totals |= {each.label: each.score for each in step.scores if step.cutoff is None}
        yield f"{settings_text({step.decision: step.label})}, by {step.policy}"
        for label, total in totals.items():
            own = [each for each in step.contributions if each.label == label]
            amounts = [each.amount for each in own]
            if total is not None:
                amounts[:], total = rounded_sum([each or 0.0 for each in amounts], total, apart)
            rows = [
                (_signed(amount), *self._contribution_cells(rules[each.rule]))
                for each, amount in zip(own, amounts, strict=True)
            ]
            rows.append((value_text(total), "total", self._total_text(step, label)))
            yield from _section(
                "Contributions" if label is None else f"Points for {value_text(label)}", rows, slice(1)
            )
        yield from _section("Memberships", map(self._membership_row, step.memberships))
        yield from _section(
            "Rules that do not hold", (self._failure_row(each) for each in rules.values() if each.failed)
        )

    def _contribution_cells(self, rule: RuleTrace) -> tuple[str, str]:
        parts = [f"if {rule.condition}"] if rule.condition else []
        if sum(rule.degree) < 2:
            parts.append(f"to the degree {_degree_text(rule.degree)}")
        if rule.label is None and rule.values and not _is_number(rule.outcome):
            parts.append(f"adds {rule.outcome}")
        parts += [f"with {self._rule_values(rule)}"] if rule.values else []
        parts += [] if rule.reason is None else [f"because {value_text(rule.reason)}"]
        return branch_text(rule.name), ", ".join(parts)

    def _total_text(self, step: DecisionTrace, label: Label | None) -> str:
        if label is None:
            return ""
        share = next(each.share for each in step.scores if each.label == label)
        text = f"a probability of {self._share_text(share, step)}"
        if step.cutoff is None:
            return text
        needs = "at least" if step.cutoff_test == ">=" else "more than"
        return f"{text}; {class_text(label)} takes {needs} {number_text(step.cutoff)}, the cutoff"

    def _share_text(self, share: float, step: DecisionTrace) -> str:
        apart = sorted([*self.thresholds, 1.0, *separating(each.share for each in step.scores[:2])])
        decimals = next((each for each in range(3, 12) if same_side(round(share, each), share, apart)), 0)
        return f"{share:.{decimals - 2}%}" if decimals and 0.001 <= share <= 0.999 else percent(share)

    def _failure_row(self, rule: RuleTrace) -> tuple[str, str]:
        return branch_text(rule.name), f"needs {' or '.join(rule.failed)}, but {self._rule_values(rule)}"

    def _membership_row(self, each: TermMembership) -> tuple[str, ...]:
        test = f"{name_text(each.name)} is {name_text(each.term)}"
        return test, _degree_text(each.degree), self._values_text({each.name: each.value})

    def _degree_row(self, rule: RuleTrace) -> tuple[str, ...]:
        weight = "" if rule.weight == 1 else f" x {number_text(rule.weight)}"
        why = self._failure_row(rule)[1] if rule.failed else f"if {rule.condition}"
        return branch_text(rule.name), value_text(rule.label), _degree_text(rule.degree) + weight, why

    def _let_line(self, let: LetTrace) -> str:
        used = f", with {self._values_text(let.values)}" if let.values else ""
        return f"{self._values_text({let.name: let.value})}, from {let.formula}{used}"

    def _rule_values(self, rule: RuleTrace) -> str:
        operands = (_value_of(text, value) for text, value in rule.operands.items())
        return ", ".join([*operands, self._values_text(rule.values)] if rule.values else operands)

    def _values_text(self, values: Values) -> str:
        return ", ".join(
            f"{name_text(name)} was {'not asked' if name in self.inputs else 'left open'}"
            if name in self._unasked
            else _value_of(name_text(name), value)
            for name, value in values.items()
        )

    @cached_property
    def _unasked(self) -> frozenset[str]:
        return frozenset(self.unasked)


def _value_of(subject: str, value: Value | None) -> str:
    return f"{subject} {'is' if value is None else '='} {value_text(value)}"


def _is_number(text: str) -> bool:
    return re.fullmatch(r"-?[0-9.]+(e-?[0-9]+)?", text) is not None


def _signed(amount: float | None) -> str:
    return "+" * (amount is not None and amount > 0) + value_text(amount)


def _counts_text(counts: Counts, label: Label | None) -> str:
    if not counts.total:
        return "it decided none of the counted rows"
    others = "".join(f", {class_text(other)} in {number_text(rows)}" for other, rows in counts.others)
    rows = f"{number_text(counts.hits)} of its {number_text(counts.total)} rows"
    return f"{class_text(label)} in {rows} ({percent(counts.hits / counts.total)}){others}"


def _degree_text(bounds: Bounds, thresholds: Sequence[float] = (0.0, 1.0)) -> str:
    return "..".join(dict.fromkeys(number_text(rounded(bound, 4, thresholds)) for bound in bounds))


def _score_text(score: LabelScore, thresholds: Sequence[float]) -> str:
    lower, upper = score.bounds
    spread = "" if lower == upper else f" ({_degree_text(score.bounds, thresholds)})"
    return _degree_text((score.score, score.score), thresholds) + spread


def _section(title: str, rows: Iterable[tuple[str, ...]], figures: slice = slice(0)) -> list[str]:
    """A heading over aligned rows, or nothing if there are none."""
    lines = [f"    {line}" for line in aligned(rows, figures)]
    return [f"  {title}:", *lines] if lines else []
