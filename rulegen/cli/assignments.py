"""Read the `name=value` arguments that give a case on the command line."""

import json
from collections.abc import Iterable
from contextlib import suppress

from rulegen.errors import OptionError, TableError
from rulegen.interpreter.inputs import CellReader, Values, cell_readers
from rulegen.language.spelling import name_text
from rulegen.model import Program, Type, Value
from rulegen.text import did_you_mean, listed

_YES_NO = {"yes": "true", "y": "true", "no": "false", "n": "false"}


def read_assignments(program: Program, assignments: Iterable[str]) -> Values:
    spellings = {spelling: name for name in program.inputs for spelling in (name_text(name), name)}
    values: Values = {}
    for text in assignments:
        if "=" not in text:
            raise OptionError(f"{text!r} is not NAME=VALUE. For a row of a table, give --table and --row.")
        # A name may itself hold an equals sign, so the longest one that fits is taken.
        fitting = [spelling for spelling in spellings if text.startswith(f"{spelling}=")]
        spelling = max(fitting, key=len, default=text.partition("=")[0])
        if spelling not in spellings:
            raise TableError(f"There is no input {spelling!r}.{_unknown_input_hint(program, spelling)}")
        name = spellings[spelling]
        if name in values:
            raise OptionError(f"{name!r} is given twice.")
        values[name] = typed_value(cell_readers(program)[name], text[len(spelling) + 1 :])
    return values


def typed_value(read: CellReader, text: str) -> Value | None:
    """Parse a value that a person typed. It may be spelled as in a rule, so a printed row can be pasted."""
    if text == "missing" and text not in read.named:
        return None
    if (
        read.declared.type.is_category
        and text not in read.named
        and len(text) > 1
        and text[0] == text[-1] == '"'
    ):
        with suppress(ValueError):
            return read(json.loads(text))
    if read.declared.type is Type.BOOLEAN:
        text = _YES_NO.get(text.lower(), text)
    return read(text)


def _unknown_input_hint(program: Program, name: str) -> str:
    if name in program.types:
        return " The rules compute it from their inputs."
    inputs = f" The inputs are {listed(map(name_text, program.inputs))}." if program.inputs else ""
    return did_you_mean(name, program.inputs) or inputs
