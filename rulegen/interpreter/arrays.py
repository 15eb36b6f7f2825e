"""The arrays of the column interpreter, and the codes that stand for text in them."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from numpy.typing import NDArray

from rulegen.model import Program, Reference, Type, Value, values_in

Array = NDArray[Any]
Column = pl.Series | Array
Codes = Mapping[Value, int]

BLANK, UNNAMED = 0, 1  # the codes of missing text, and of all text that the rules do not name


def text_codes(program: Program) -> dict[str, dict[Value, int]]:
    """For each input and decision of text, a code for each value that the rules name."""
    return program.remember("codes", lambda: _text_codes(program))


def _text_codes(program: Program) -> dict[str, dict[Value, int]]:
    named: dict[str, dict[Value, None]] = {
        name: dict.fromkeys(each) for name, each in program.named_values.items()
    }
    labelled = {
        name: dict[Value, None]() for name, each in program.decisions.items() if each.type is Type.TEXT
    }
    for decision in program.decisions.values() if len(program.decisions) > 1 else ():
        for test in decision.tests:
            if isinstance(test.subject, Reference) and test.subject.name in labelled:
                labelled[test.subject.name] |= dict.fromkeys(values_in(test))
    return {
        name: {value: code for code, value in enumerate(values, UNNAMED + 1)}
        for name, values in (named | labelled).items()
    }
