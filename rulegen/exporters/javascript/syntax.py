"""JavaScript's literals, comments and names, laid out much as Prettier does."""

import json
import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from rulegen.exporters.helpers import Definition, with_dependencies
from rulegen.exporters.layout import Break, Code, Group, bracketed, joined, render
from rulegen.exporters.names import Namer
from rulegen.language.spelling import value_text
from rulegen.model import Value
from rulegen.text import one_line

WIDTH = 80
_KEYWORDS = """
    arguments await break case catch class const continue debugger default delete do else enum eval export
    extends false finally for function if implements import in instanceof interface let new null package
    private protected public return static super switch this throw true try typeof undefined var void while
    with yield
"""
# What the template and the generated functions use for themselves.
_RESERVED = """
    addReasons answerOf contributions decide described explain explanation predict predictProba row scores
    verdict verdicts withReasons
"""
# Within an HTML page, these would end the script or start a comment.
_MARKUP = re.compile("<(?=[/!])")


def literal(value: Value | None) -> str:
    if not isinstance(value, str):
        return "null" if value is None else value_text(value)
    text = _MARKUP.sub(r"\\x3c", value_text(value))
    if value.count('"') > value.count("'"):
        inside = re.sub(r"\\.|'", lambda found: {'\\"': '"', "'": "\\'"}.get(found[0], found[0]), text[1:-1])
        return f"'{inside}'"
    return text


def comment(text: str) -> str:
    return "// " + _MARKUP.sub("< ", one_line(text)).rstrip()


def entry(key: Value, value: Code) -> Group:
    """An object's entry. Unless it is computed, the key `__proto__` would set the prototype."""
    text = _key_text(key)
    written = '["__proto__"]' if text == "__proto__" else text if _is_word(text) else literal(text)
    return Group(f"{written}: ", value)


def member(owner: str, key: Value) -> str:
    text = _key_text(key)
    return f"{owner}.{text}" if _is_word(text) else f"{owner}[{literal(text)}]"


def call(function: str, arguments: Iterable[Code]) -> Code:
    return _enclosed(f"{function}(", arguments, ")")


def array(parts: Iterable[Code]) -> Code:
    return _enclosed("[", parts, "]")


def record(entries: Iterable[Code]) -> Code:
    inside = joined(entries, ",", Break(steps=1))
    return Group("{", Break(steps=1), *inside, Break(end=","), "}") if inside else "{}"


def infix(operator: str, parts: Iterable[Code]) -> Group:
    return Group(*joined(parts, f" {operator}", Break()))


def laid_out(code: Code, steps: int = 0) -> str:
    return render(code, WIDTH, "  ", steps)


class CamelNamer:
    """Gives names in camel case, clear of JavaScript's own, the helpers' and those that are `taken`."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        names = (*_KEYWORDS.split(), *_RESERVED.split(), *_runtime(), *taken)
        self._namer = Namer(re.sub("[A-Z]", r"_\g<0>", name).lower() for name in names)

    def fresh(self, *words: object) -> str:
        return re.sub("_([a-z])", lambda found: found[1].upper(), self._namer.fresh(*words))


def helper_sources(wanted: Iterable[str]) -> list[str]:
    """The source of the wanted helpers, with all that they use."""
    needed = with_dependencies(wanted, _runtime())
    return [each.source for name, each in _runtime().items() if name in needed]


@cache
def _runtime() -> dict[str, Definition]:
    source = (files("rulegen.templates") / "javascript/runtime.js").read_text("utf-8")
    definitions = {}
    for block in source.strip().split("\n\n"):
        if found := re.search(r"(?m)^(const|function) (\w+)", block):
            code = re.sub(r"(?s)/\*\*.*?\*/", "", block[found.end() :])
            reads = frozenset(re.findall(r"(?<![.\w])\w+", code))
            definitions[found[2]] = Definition(block, reads, found[1] == "function")
    return definitions


def _enclosed(head: str, parts: Iterable[Code], tail: str) -> Code:
    listed = list(parts)
    return bracketed(head, listed, tail, last_comma=",") if listed else head + tail


def _key_text(key: Value) -> str:
    return key if isinstance(key, str) else json.dumps(key)


def _is_word(text: str) -> bool:
    return text.isascii() and text.isidentifier()
