"""The results of `monitor`, as data and as text."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from rulegen.evaluation.metrics_text import decimal_text
from rulegen.language.spelling import name_text, value_text
from rulegen.model import Value
from rulegen.monitoring.drift import Alert
from rulegen.results import Result
from rulegen.text import aligned, counted, listed, one_line, percent, significant

_MOST_ALERTS = 30


@dataclass(frozen=True)
class RuleDrift:
    """`rate` is the share of the rule's rows with `outcome` or, if that is None, their mean outcome."""

    decision: str
    name: str
    share: float
    reference_share: float | None
    outcome: Value | None
    rate: float | None
    reference_rate: float | None


@dataclass(frozen=True)
class InputDrift:
    name: str
    psi: float | None
    blank: float
    reference_blank: float | None
    unseen: float | None  # the share of rows with a value that is not among the known ones
    unseen_values: tuple[Value, ...]  # the commonest


@dataclass(frozen=True)
class PeriodDrift:
    """`psi` is that of the answer: of its rules' shares or, for a number or a scorecard, of its scores."""

    period: str | None
    rows: int
    psi: float | None
    rules: tuple[RuleDrift, ...]
    inputs: tuple[InputDrift, ...]
    never_fired: tuple[str, ...]


@dataclass(frozen=True)
class Monitoring(PeriodDrift, Result):
    """The figures of the whole table, then those of each period. `ok` says that nothing has shifted."""

    ok: bool
    decision: str
    table: str
    reference: str | None
    alerts: tuple[Alert, ...]
    periods: tuple[PeriodDrift, ...]
    notes: tuple[str, ...]

    def __str__(self) -> str:
        against = f", against {self.reference}" if self.reference else ""
        heading = [f"{name_text(self.decision)} on {self.table}, {counted(self.rows, 'row')}{against}"]
        if self.psi is not None:
            heading.append(f"PSI of the answer: {self.psi:.3f}")
        blocks = [heading, self._rule_lines(), self._input_lines(), *self._period_blocks(), self._verdict()]
        return "\n\n".join("\n".join(lines) for lines in blocks if lines)

    def _title(self, rule: RuleDrift) -> str:
        is_chain = self.rules[0].decision != self.rules[-1].decision
        return one_line(f"{rule.decision}: {rule.name}" if is_chain else rule.name)

    def _rule_lines(self) -> list[str]:
        rows = [["rule", "share", "before", "outcome", "rate", "before"]]
        for rule in self.rules:
            outcome = (
                "-" if rule.rate is None else "mean" if rule.outcome is None else value_text(rule.outcome)
            )
            rates = map(_rate_text(rule), (rule.rate, rule.reference_rate))
            rows.append(
                [self._title(rule), percent(rule.share), percent(rule.reference_share), outcome, *rates]
            )
        return _table(rows) + [f"Never fired: {listed(self.never_fired)}."] * bool(self.never_fired)

    def _input_lines(self) -> list[str]:
        rows = [["input", "PSI", "blank", "before", "unseen", "such as"]]
        for each in self.inputs:
            shares = map(percent, (each.blank, each.reference_blank, each.unseen))
            values = ", ".join(f"{value_text(value):.30}" for value in each.unseen_values[:3])
            rows.append([name_text(each.name), decimal_text(each.psi), *shares, values or "-"])
        return _table(rows)

    def _period_blocks(self) -> Iterator[list[str]]:
        if not self.periods:
            return
        rows = [["period", "rows", "PSI", "most blank", "shifts"]]
        for each in self.periods:
            blankest = max(each.inputs, key=lambda one: one.blank, default=None)
            blank = (
                f"{name_text(blankest.name)} {percent(blankest.blank)}"
                if blankest and blankest.blank
                else "-"
            )
            shifts = sum(alert.period == each.period for alert in self.alerts)
            rows.append([str(each.period), f"{each.rows:,}", decimal_text(each.psi), blank, str(shifts)])
        yield _table(rows)
        titles = list(map(self._title, self.rules))
        shares = ([str(each.period), *(percent(rule.share) for rule in each.rules)] for each in self.periods)
        yield _table([["share", *titles], *shares])
        rates = (
            [str(each.period), *(_rate_text(rule)(rule.rate) for rule in each.rules)] for each in self.periods
        )
        yield _table([["rate", *titles], *rates])

    def _verdict(self) -> list[str]:
        if self.ok:
            return [
                "No shift beyond sampling noise."
                if self.reference
                else "There is no reference to test for shifts."
            ]
        more = [f"  and {len(self.alerts) - _MOST_ALERTS:,} more"] * (len(self.alerts) > _MOST_ALERTS)
        return [
            f"{counted(len(self.alerts), 'shift')}:",
            *(f"  {each}" for each in self.alerts[:_MOST_ALERTS]),
            *more,
        ]


def _rate_text(rule: RuleDrift) -> Callable[[float | None], str]:
    return significant if rule.outcome is None else percent


def _table(rows: list[list[str]]) -> list[str]:
    """Without the columns that hold nothing. Nothing at all, if only the first is left."""
    columns = [column for column in zip(*rows, strict=True) if set(column[1:]) - {"-"}]
    return aligned(zip(*columns, strict=True), slice(1, None)) if columns[1:] else []
