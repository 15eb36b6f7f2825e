"""Compare a table with its reference, as a whole and period by period."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rulegen.errors import OptionError
from rulegen.evaluation.counting_table import read_needed
from rulegen.evaluation.groups import BLANK_GROUP, group_rows
from rulegen.evaluation.weights import weight_column
from rulegen.interpreter.arrays import Array
from rulegen.model import Program
from rulegen.monitoring.drift import Alert, branch_name, drift_tests, psi_of, real_shifts, rule_title
from rulegen.monitoring.observations import Observations
from rulegen.monitoring.profiles import Profile, Profiler, effective_size
from rulegen.monitoring.results import InputDrift, Monitoring, PeriodDrift, RuleDrift
from rulegen.monitoring.significance import Statistic
from rulegen.progress import status
from rulegen.tables import ReadOptions, matching
from rulegen.text import counted


def monitor(
    program: Program,
    table: Any,
    *,
    baseline: Any = None,
    time: str | None = None,
    period: str | None = None,
    target: str | None = None,
    decision: str | None = None,
    weights: str | None = None,
    frequency: str | None = None,
    **reading: Any,
) -> Monitoring:
    """The reference is `baseline`, or else the file's counts, or else the first period of `time`."""
    if period is not None and time is None:
        raise OptionError("--period needs the column of dates, as --time COL.")
    program, options = program.only(decision), ReadOptions(**reading)
    weights = weight_column(weights, frequency)
    needed = [*program.inputs, *(each.target for each in program.decisions.values()), target, weights, time]
    status("Reading the table")
    current = Observations(program, read_needed(table, needed, options), options, target, weights)
    groups = {} if time is None else group_rows(current.cells, time, options, period)
    masks: dict[str | None, Array] = {None: np.ones(current.table.height, np.bool_)}
    masks |= {name: mask for name, places in groups.items() if (mask := current.among(places)).any()}
    profiler, notes = Profiler(program, current.outcomes), list(current.table.notes)
    efficiency = effective_size(current.weights) / float(current.weights.sum())
    reference, title, untested = profiler.of_counts(efficiency), _counts_title(program), set[str | None]()
    first = next((name for name in masks if name not in (None, BLANK_GROUP)), None)
    if baseline is not None:
        status("Reading the baseline")
        cells = read_needed(baseline, needed, options)
        known = target if target and matching(target, cells.columns) else None
        earlier = Observations(program, cells, options, known, weights)
        reference, title = _reference(profiler, earlier, np.ones(earlier.table.height, np.bool_)), cells.name
    elif not reference.shares and first:
        reference, title = _reference(profiler, current, masks[first]), f"the first period, {first}"
        untested = {None, first}
    elif not reference.shares:
        notes.append(
            "The file has no current counts to compare with. Give --baseline TABLE, or recount the rules."
        )
    status("Testing for shifts")
    profiles = {name: profiler.of_rows(current, mask) for name, mask in masks.items()}
    tests: list[Alert | None] = [
        test and replace(test, period=name)
        for name, profile in profiles.items()
        if name not in untested
        for test in drift_tests(profiler, profile, reference)
    ]
    alerts = real_shifts(tests)
    if alerts and baseline is None and not untested:
        notes += _unlabelled_notes(current)
    whole, *periods = (
        _drift(profiler, name, profile, reference) for name, profile in profiles.items() if profile.shares
    )
    return Monitoring(
        **vars(whole),
        ok=not alerts,
        decision=program.decision().name,
        table=current.table.name,
        reference=title if reference.shares else None,
        alerts=tuple(alerts),
        periods=tuple(periods),
        notes=tuple(notes),
    )


def _reference(profiler: Profiler, observed: Observations, mask: Array) -> Profile:
    profiler.cut_bins(observed, mask)
    return profiler.of_rows(observed, mask)


def _unlabelled_notes(current: Observations) -> Iterator[str]:
    """Counts leave out the rows with no outcome, which may be unlike the others even in the same table."""
    for known in current.outcomes.values():
        if blank := int(np.isnan(known.values).sum()):
            yield (
                f"{known.column!r} is blank in {counted(blank, 'row')}, and the file's counts leave such "
                "rows out. If they are unlike the others, that alone is a shift. "
                "To compare all rows, give --baseline TABLE."
            )


def _counts_title(program: Program) -> str:
    tables = [each.counted.table for each in program.decisions.values() if each.counted]
    return f"the counts from {tables[-1]}" if tables else "the file's counts"


def _drift(profiler: Profiler, period: str | None, now: Profile, before: Profile) -> PeriodDrift:
    program, answer = profiler.program, profiler.program.decision()

    def index(name: str) -> float | None:
        return psi_of(now.bins[name], before.bins[name]) if name in now.bins and name in before.bins else None

    rules = tuple(
        RuleDrift(
            branch[0],
            branch_name(program, branch),
            share.value,
            _value(before.shares.get(branch)),
            profiler.watched.get(branch),
            _value(now.rates.get(branch)),
            _value(before.rates.get(branch)),
        )
        for branch, share in now.shares.items()
    )
    inputs = tuple(
        InputDrift(
            name,
            index(name),
            blanks.value,
            _value(before.blanks.get(name)),
            _value(now.unseen.get(name)),
            now.unseen_values.get(name, ()),
        )
        for name, blanks in now.blanks.items()
    )
    stability, own = index(answer.name), [branch for branch in before.shares if branch[0] == answer.name]
    if stability is None and own and not answer.policy.is_additive:
        stability = psi_of([now.shares[branch] for branch in own], [before.shares[branch] for branch in own])
    silent = tuple(rule_title(program, branch) for branch, share in now.shares.items() if not share.value)
    return PeriodDrift(period, now.rows, stability, rules, inputs, silent)


def _value(statistic: Statistic | None) -> float | None:
    return None if statistic is None else statistic.value
