"""The options in a learned file's header, which suggestions follow unless they are told otherwise."""

import re
import shlex
from collections import defaultdict
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from rulegen.errors import OptionError
from rulegen.learners.options import POINT_OPTIONS, Options

_OPTIONS = re.compile(r"^# Options: (--.*)", re.MULTILINE)


class LearnedLimits(NamedTuple):
    """An operating point. A limit that was not set is one that always holds."""

    positive: str
    max_flagged: float = 1.0
    min_precision: float = 0.0
    min_recall: float = 0.0


def learned_options(text: str) -> defaultdict[str, list[str]]:
    """The word that follows each flag, such as {"--ignore": ["sex", "race"]}."""
    found: defaultdict[str, list[str]] = defaultdict(list)
    if line := _OPTIONS.search(text):
        with suppress(ValueError):  # it is only a comment, and may have been edited
            for flag, value in pairwise(shlex.split(line[1])):
                if flag.startswith("--"):
                    found[flag].append(value)
    return found


def learned_columns(learned: defaultdict[str, list[str]], *flags: str) -> set[str]:
    """Commas may separate names, or be part of one."""
    return {name for flag in flags for each in learned[flag] for name in (each, *each.split(","))}


def learned_limits(learned: defaultdict[str, list[str]]) -> LearnedLimits | None:
    given = {name: each for name in POINT_OPTIONS for each in learned[f"--{name.replace('_', '-')}"]}
    for positive in learned["--positive"] if given else ():
        with suppress(OptionError):
            options = Options(positive=positive, **given)  # type: ignore[arg-type]
            return LearnedLimits(positive, **{name: getattr(options, name) for name in given})
    return None
