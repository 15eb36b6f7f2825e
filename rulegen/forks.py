"""Fail at once in a forked process, where polars would wait for ever on threads that were not copied."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from rulegen.errors import RulegenError

_had_threads = _lost_threads = False


def refuse_forked_process() -> None:
    if _lost_threads:
        raise RulegenError(
            "This process was forked after polars had started its threads, so it cannot read a table. "
            'Start the workers with multiprocessing.get_context("spawn"), or use threads.'
        )


def _before_fork() -> None:
    global _had_threads
    _had_threads = "polars" in sys.modules
    with suppress(OSError):  # only Linux names its threads here
        names = (each.joinpath("comm").read_text() for each in Path("/proc/self/task").iterdir())
        _had_threads = _had_threads and any(re.match(r"polars-\d|tokio|async-exec", name) for name in names)


def _in_child() -> None:
    global _lost_threads
    _lost_threads |= _had_threads


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
