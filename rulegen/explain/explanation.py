"""What an explanation holds, and how it reads."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rulegen.interpreter.inputs import Values
from rulegen.language.phrases import branch_text, settings_text
from rulegen.language.spelling import name_text, value_text
from rulegen.model import Counts, Label, Policy, number_text
from rulegen.results import Result
from rulegen.text import aligned, percent

Bounds = tuple[float, float]
"""A lower and an upper degree. They differ only under type-2 terms."""


@dataclass(frozen=True)
class RuleTrace:
    """A rule as one row met it. `else` has no condition."""

    name: str
    line: int
    condition: str
    label: Label
    weight: float
    reason: str | None
    counts: Counts | None  # None if they are stale
    degree: Bounds
    failed: tuple[str, ...]  # tests that are enough to make it fail
    values: Values  # of the names in those tests or, if it holds, in all of its tests
    blanks: tuple[str, ...]  # the missing names, if nothing else made it fail


@dataclass(frozen=True)
class TermMembership:
    name: str
    term: str
    value: float | None
    degree: Bounds


@dataclass(frozen=True)
class LabelScore:
    label: Label
    score: float
    bounds: Bounds
    share: float


@dataclass(frozen=True)
class DecisionTrace:
    """One decision of the chain. Only the scoring policies have memberships and scores."""

    decision: str
    label: Label
    policy: Policy
    rule: RuleTrace
    others: tuple[RuleTrace, ...]  # the earlier rules or, under a scoring policy, all the other rules
    memberships: tuple[TermMembership, ...] = ()
    scores: tuple[LabelScore, ...] = ()  # best first
    ambiguous: bool = False


@dataclass(frozen=True)
class LetTrace:
    """A let, with the values of the names in its formula."""

    name: str
    formula: str
    value: float | None
    values: Values


@dataclass(frozen=True)
class Explanation(Result):
    """Why a row got its label. The first step is the answer's; the rest go back through the chain."""

    decision: str
    label: Label
    rule: str
    inputs: Values
    steps: tuple[DecisionTrace, ...]
    lets: tuple[LetTrace, ...]
    notes: tuple[str, ...]
    unasked: tuple[str, ...] = ()  # names that a consultation left open, as the answer does not hang on them

    def __str__(self) -> str:
        lets = [self._let_line(let) for let in self.lets]
        notes = [f"Note: {note}" for note in self.notes]
        blocks = [*(list(self._step_lines(step)) for step in self.steps), lets, notes]
        return "\n\n".join("\n".join(block) for block in blocks if block)

    def _step_lines(self, step: DecisionTrace) -> Iterator[str]:
        rule = step.rule
        place = f" (line {rule.line})" if rule.line else ""
        yield f"{settings_text({step.decision: step.label})}, by {branch_text(rule.name)}{place}"
        if rule.condition:
            yield f"  if      {rule.condition}"
            yield f"  with    {self._values_text(rule.values)}"
        if rule.reason is not None:
            yield f"  because {value_text(rule.reason)}"
        if rule.counts is not None:
            yield f"  counts  {_counts_text(rule.counts, rule.label)}"
        if step.policy is Policy.FIRST:
            failures = ((branch_text(other.name), self._failure_text(other)) for other in step.others)
            yield from _section("Earlier rules", failures)
            return
        yield from _section("Memberships", map(self._membership_row, step.memberships))
        rules = sorted(
            [rule, *step.others] if rule.condition else step.others,
            key=lambda each: -sum(each.degree) * each.weight,
        )
        yield from _section("Degrees", map(self._degree_row, rules))
        joined = "the sum of its rules" if step.policy is Policy.VOTE else "its strongest rule"
        yield from _section(f"Scores (each label has {joined})", map(_score_row, step.scores))

    def _failure_text(self, rule: RuleTrace) -> str:
        return f"needs {' or '.join(rule.failed)}, but {self._values_text(rule.values)}"

    def _membership_row(self, each: TermMembership) -> tuple[str, ...]:
        test = f"{name_text(each.name)} is {name_text(each.term)}"
        return test, _degree_text(each.degree), self._values_text({each.name: each.value})

    def _degree_row(self, rule: RuleTrace) -> tuple[str, ...]:
        weight = "" if rule.weight == 1 else f" x {number_text(rule.weight)}"
        why = self._failure_text(rule) if rule.failed else f"if {rule.condition}"
        return branch_text(rule.name), value_text(rule.label), _degree_text(rule.degree) + weight, why

    def _let_line(self, let: LetTrace) -> str:
        used = f", with {self._values_text(let.values)}" if let.values else ""
        return f"{self._values_text({let.name: let.value})}, from {let.formula}{used}"

    def _values_text(self, values: Values) -> str:
        texts = []
        for name, value in values.items():
            if name in self.unasked:
                texts.append(f"{name_text(name)} was {'not asked' if name in self.inputs else 'left open'}")
            else:
                texts.append(f"{name_text(name)} {'is' if value is None else '='} {value_text(value)}")
        return ", ".join(texts)


def _counts_text(counts: Counts, label: Label) -> str:
    if not counts.total:
        return "it decided none of the counted rows"
    others = "".join(f", {value_text(other)} in {number_text(rows)}" for other, rows in counts.others)
    rows = f"{number_text(counts.hits)} of its {number_text(counts.total)} rows"
    return f"{value_text(label)} in {rows} ({percent(counts.hits / counts.total)}){others}"


def _degree_text(bounds: Bounds) -> str:
    return "..".join(dict.fromkeys(number_text(float(f"{bound:.4g}")) for bound in bounds))


def _score_row(score: LabelScore) -> tuple[str, ...]:
    lower, upper = score.bounds
    spread = "" if lower == upper else f" ({_degree_text(score.bounds)})"
    return value_text(score.label), _degree_text((score.score, score.score)) + spread, percent(score.share)


def _section(title: str, rows: Iterable[tuple[str, ...]]) -> list[str]:
    """A heading over aligned rows, or nothing if there are none."""
    lines = [f"    {line}" for line in aligned(rows)]
    return [f"  {title}:", *lines] if lines else []
