"""The options in a learned file's header, which suggestions follow unless they are told otherwise."""

import re
import shlex
from collections import defaultdict
from contextlib import suppress
from itertools import pairwise

_OPTIONS = re.compile(r"^# Options: (--.*)", re.MULTILINE)


def learned_options(text: str) -> defaultdict[str, list[str]]:
    """The word that follows each flag, such as {"--ignore": ["sex", "race"]}."""
    found: defaultdict[str, list[str]] = defaultdict(list)
    if line := _OPTIONS.search(text):
        with suppress(ValueError):  # it is only a comment, and may have been edited
            for flag, value in pairwise(shlex.split(line[1])):
                if flag.startswith("--"):
                    found[flag].append(value)
    return found
