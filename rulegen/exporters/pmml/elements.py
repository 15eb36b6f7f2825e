"""PMML's elements and constants as text. All quoting is done here."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time

from rulegen.errors import ExportError
from rulegen.exporters.layout import Break, Code, Group
from rulegen.interpreter.numbering import SECONDS_A_DAY, as_number
from rulegen.language.spelling import value_text
from rulegen.model import Type, Value
from rulegen.text import brief

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# More arms than this are halved, so that the depth of the XML stays within what an engine can read.
_NESTED_ARMS = 10
_DATA_TYPES = {Type.TEXT: "string", Type.BOOLEAN: "boolean"}


class OutputReference(str):
    """A reference to an output field. Whatever holds one must be an output field too."""


def element(tag: str, *children: Code, **attributes: Value | None) -> Code:
    start = "".join(f" {attribute(name, value)}" for name, value in attributes.items() if value is not None)
    if not children:
        return f"<{tag}{start}/>"
    inside: Iterable[Code | Break] = (item for child in children for item in (Break("", 1), child))
    return Group(f"<{tag}{start}>", *inside, Break(""), f"</{tag}>", nests=1)


def attribute(name: str, value: Value) -> str:
    text = lexical(value)
    if found := _NOT_IN_XML.search(text):
        raise ExportError(f"XML cannot hold the character U+{ord(found[0]):04X}, which is in {brief(text)}.")
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")
    if not text.isprintable():
        text = "".join(char if char.isprintable() else f"&#{ord(char)};" for char in text)
    return f'{name}="{text}"'


def lexical(value: Value) -> str:
    """A date or a time is a number: its seconds since 1970, or since midnight."""
    if isinstance(value, date | time):
        return value_text(as_number(value) * (1 if isinstance(value, datetime | time) else SECONDS_A_DAY))
    return value if isinstance(value, str) else value_text(value)


def data_type(kind: Type) -> str:
    return _DATA_TYPES.get(kind, "double")


def typed(kind: Type) -> dict[str, str]:
    """The attributes of a field of this type."""
    return {"optype": "categorical" if kind in _DATA_TYPES else "continuous", "dataType": data_type(kind)}


def is_plain(text: str) -> bool:
    """PMML4S keeps only the last piece of an element's text with an entity, a `]` or an emoji in it."""
    return text.isprintable() and not re.search("[]&<>\U00010000-\U0010ffff]|^$", text)


def literal(value: Value | None, kind: Type) -> Code:
    if value is None:
        return element("Constant", dataType=data_type(kind), missing=True)
    if is_plain(text := lexical(value)):
        return f'<Constant dataType="{data_type(kind)}">{text}</Constant>'
    return apply("concat", *[literal(None, kind)] * 2, mapMissingTo=text)  # an attribute is read whole


def apply(function: str, *arguments: Code, **attributes: Value | None) -> Code:
    return element("Apply", *arguments, function=function, **attributes)


def joined_by(function: str, parts: Iterable[Code]) -> Code:
    """`and` or `or` of one or more tests."""
    first, *others = parts
    return apply(function, first, *others) if others else first


def first_of(arms: Sequence[tuple[Code, Code]], otherwise: Code) -> Code:
    """The result of the first test that holds."""
    if len(arms) > _NESTED_ARMS:
        early, late = arms[: len(arms) // 2], arms[len(arms) // 2 :]
        any_early = joined_by("or", (test for test, _ in early))
        return apply("if", any_early, first_of(early[:-1], early[-1][1]), first_of(late, otherwise))
    for test, result in reversed(arms):
        otherwise = apply("if", test, result, otherwise)
    return otherwise
