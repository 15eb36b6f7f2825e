"""Test a profile against its reference, and keep the differences that are both significant and large."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np

from rulegen.language.phrases import branch_text
from rulegen.language.spelling import name_text, value_text
from rulegen.model import Program, Type
from rulegen.model.counts import MEAN_TOLERANCE
from rulegen.monitoring.profiles import ALL_ROWS, Branch, Profile, Profiler
from rulegen.monitoring.significance import Statistic, effect, p_value, psi
from rulegen.text import listed, percent, significant

# The chance of any false alarm in a run. It is shared equally among all the run's tests (Bonferroni).
FALSE_ALARM_RATE = 0.03
# On a large table, a difference below these is real but not worth an alarm.
SMALLEST_ODDS_RATIO, SMALLEST_PSI = 1.2, 0.05
# A rule was chosen for its rate on the training rows, which flatters it by up to this many standard errors.
_OPTIMISM = 1.5
# A database sums the deviations from the overall mean, so a rule's mean may be off by this share of their sd.
_SUMMING_ERROR = 1e-8
# An input that is blank in this many rows, and in all of them, raises an alarm with no reference.
_FEWEST_BLANKS = 20


@dataclass(frozen=True)
class Alert:
    """`subject` is an input, a label or a rule. `period` is None for the whole table."""

    kind: str
    subject: str
    message: str
    p_value: float
    odds_ratio: float = field(default=math.inf, repr=False)  # how large the difference is
    period: str | None = None

    def __str__(self) -> str:
        return self.message if self.period is None else f"{self.period}: {self.message}"


def real_shifts(tests: Sequence[Alert | None]) -> list[Alert]:
    """The alerts that are significant. None stands for a test whose difference was too small to matter."""
    return [each for each in tests if each and each.p_value <= FALSE_ALARM_RATE / len(tests)]


def drift_tests(profiler: Profiler, now: Profile, before: Profile) -> Iterator[Alert | None]:
    program = profiler.program
    for name, blanks in now.blanks.items():
        if name in before.blanks:
            yield _tested(
                "blanks", name, f"{name_text(name)} is blank in {{}} of rows", blanks, before.blanks[name]
            )
        elif blanks.value == 1 and now.rows >= _FEWEST_BLANKS:
            yield Alert("blanks", name, f"{name_text(name)} is blank in every row", 0.0)
    for name in (name for name in now.unseen if name in before.unseen):
        # By Good-Turing, the expected share of unseen values is at most the known values over the rows.
        usual = before.unseen[name]
        allowed = replace(usual, value=min(1.0, usual.value + len(program.inputs[name].known) / usual.size))
        values = listed(map(value_text, now.unseen_values[name]))
        words = f"{name_text(name)} has unseen values ({values}) in {{}} of rows"
        is_more = now.unseen[name].value > allowed.value
        yield _tested("unseen", name, words, now.unseen[name], usual, allowed) if is_more else None
    for label in (label for label in now.answers if label in before.answers):
        words = f"the answer is {value_text(label)} in {{}} of rows"
        yield _tested("answer", str(label), words, now.answers[label], before.answers[label])
    for branch in (branch for branch in now.shares if branch in before.shares):
        words = f"{rule_title(program, branch)} fires on {{}} of rows"
        yield _tested("share", branch_name(program, branch), words, now.shares[branch], before.shares[branch])
    for branch in (branch for branch in now.rates if branch in before.rates):
        yield _rate_test(profiler, branch, now.rates[branch], before)
    for name in (name for name in now.bins if name in before.bins):
        yield _distribution_test(program, name, now.bins[name], before.bins[name])


def branch_name(program: Program, branch: Branch) -> str:
    return "all rows" if branch[1] == ALL_ROWS else program.decisions[branch[0]].branch_names[branch[1]]


def rule_title(program: Program, branch: Branch) -> str:
    owner = f" of {name_text(branch[0])}" if len(program.decisions) > 1 else ""
    return branch_text(branch_name(program, branch)) + owner


def psi_of(now: Sequence[Statistic], before: Sequence[Statistic]) -> float:
    shares, reference = (np.array([each.value for each in bins]) for bins in (now, before))
    return psi(shares, reference, min(now[0].size, before[0].size))


def _tested(
    kind: str, subject: str, words: str, now: Statistic, before: Statistic, tested: Statistic | None = None
) -> Alert | None:
    """The figure goes at {} in `words`. `tested` replaces `before` in the test, not in the message."""
    ratio = math.exp(min(effect(now, tested or before), 700))
    if ratio < SMALLEST_ODDS_RATIO:
        return None
    shown: Callable[[float], str] = percent
    if now.sd is not None:
        shown = significant if significant(now.value) != significant(before.value) else "{:,.15g}".format
    head, _, tail = words.rpartition("{}")
    message = f"{head}{shown(now.value)}{tail}, against {shown(before.value)}"
    return Alert(kind, subject, message, p_value(now, tested or before), ratio)


def _rate_test(profiler: Profiler, branch: Branch, now: Statistic, reference: Profile) -> Alert | None:
    program, value, before = profiler.program, profiler.watched[branch], reference.rates[branch]
    column = name_text(profiler.columns[branch[0]])
    rows = "over all rows" if branch[1] == ALL_ROWS else f"in the rows of {rule_title(program, branch)}"
    words = (
        f"{rows}, the mean of {column} is {{}}"
        if value is None
        else f"{rows}, {column} is {value_text(value)} in {{}}"
    )
    margin = 0.0 if branch[1] == ALL_ROWS else _OPTIMISM * before.standard_error
    if value is None:  # where the outcome is constant, any rounding error would be significant
        overall = reference.rates.get((branch[0], ALL_ROWS), before)
        margin += MEAN_TOLERANCE * abs(before.value) + _SUMMING_ERROR * (overall.sd or 0.0)
    nearest = min(max(now.value, before.value - margin), before.value + margin)
    return _tested("rate", branch_name(program, branch), words, now, before, replace(before, value=nearest))


def _distribution_test(
    program: Program, name: str, now: list[Statistic], before: list[Statistic]
) -> Alert | None:
    """The smallest p-value over the bins and, for a number, the shares up to each bin, times their count."""
    index = psi_of(now, before)
    if index < SMALLEST_PSI:
        return None
    pairs = list(zip(now, before, strict=True))
    if name not in program.inputs or program.types[name].as_operand is not Type.TEXT:
        running = (
            list(accumulate(bins, lambda a, b: Statistic(min(1.0, a.value + b.value), a.size)))
            for bins in (now, before)
        )
        pairs += list(zip(*running, strict=True))[1:-2]
    chance = len(pairs) * min(p_value(*pair) for pair in pairs)
    return Alert(
        "distribution",
        name,
        f"the distribution of {name_text(name)} has moved (PSI {index:.2f})",
        min(1.0, chance),
    )
