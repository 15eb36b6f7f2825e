"""Time a job beside a peer or a floor, and lay the two out as a row of a Markdown table."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from resource import RUSAGE_CHILDREN, getrusage


@dataclass
class Benchmark:
    feature: str
    interface: str
    ours: Callable
    beside: str
    theirs: Callable
    most_ratio: float | None = None
    most_seconds: float | None = None
    rows: int = 1  # to give the time of one row


def process(*arguments, **environment):
    call = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, call, env=os.environ | environment, check=True, capture_output=True)


def cpu_time():
    return time.process_time() + sum(getrusage(RUSAGE_CHILDREN)[:2])


def best_time(job, clock):
    times = []
    while sum(times) < 0.7 and len(times) < 30:
        began = clock()
        job()
        times.append(clock() - began)
    return min(times)


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def line(section, each, timed):
    ours, theirs = timed(each.ours) / each.rows, timed(each.theirs) / each.rows
    target = ""
    if each.most_ratio:
        target = f"ratio {each.most_ratio:g}: {'met' if ours <= each.most_ratio * theirs else '**missed**'}"
    elif each.most_seconds:
        target = f"{duration(each.most_seconds)}: {'met' if ours <= each.most_seconds else '**missed**'}"
    cells = [
        section,
        each.feature,
        each.interface,
        duration(ours),
        each.beside,
        duration(theirs),
    ]
    return f"| {' | '.join(cells)} | {ours / theirs:.2f} | {target} |"
