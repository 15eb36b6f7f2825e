"""Declare an option once, as a dataclass field that is both a Python keyword and a command-line option."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Integral
from shlex import quote
from typing import Any

from rulegen.errors import OptionError
from rulegen.text import did_you_mean, quoted


@dataclass(frozen=True)
class OptionSpec:
    """An option's default gives its kind: a boolean is a flag, and a tuple takes any number of values."""

    default: Any
    help: str
    metavar: str | None
    choices: tuple[str, ...]
    least: int | None  # set if the values are whole numbers
    word: str | None = None  # on the command line, if it is not the name
    convert: Callable[[Any], Any] | None = None  # checks and normalises a value, in place of the usual checks

    def flag(self, name: str) -> str:
        return f"--{'no-' if self.default is True else ''}{self.word or name.replace('_', '-')}"

    def is_default(self, value: Any) -> bool:
        return value is None or value is self.default or (self.default is not None and value == self.default)


def option(
    default: Any,
    help: str,
    metavar: str | None = None,
    choices: Iterable[str] = (),
    least: int | None = None,
    *,
    word: str | None = None,
    convert: Callable[[Any], Any] | None = None,
    **metadata: Any,
) -> Any:
    spec = OptionSpec(default, help, metavar, tuple(choices), least, word, convert)
    return field(default=default, metadata={"spec": spec, **metadata})


@cache
def specs_of(schema: type) -> dict[str, OptionSpec]:
    """The options of a dataclass, by name."""
    return {each.name: each.metadata["spec"] for each in fields(schema) if "spec" in each.metadata}


def check_options(options: Any) -> None:
    """Validate a dataclass's options in place. None is the default, and one value may stand for a list."""
    for name, spec in specs_of(options.__class__).items():
        value = getattr(options, name)
        if value is spec.default:
            continue
        if value is None:
            value = spec.default
        elif spec.convert:
            value = spec.convert(value)
        elif isinstance(spec.default, tuple):
            values = [value] if isinstance(value, str) or not isinstance(value, Iterable) else value
            value = tuple(str(each) if spec.least is None else _checked(name, spec, each) for each in values)
        else:
            value = _checked(name, spec, value)
        object.__setattr__(options, name, value)


def check_keywords(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            raise OptionError(f"There is no option {name!r}.{did_you_mean(name, known)}")


def column_name(option: str, value: Any) -> str | None:
    if isinstance(value, str | None):
        return value
    if isinstance(value, Integral):  # pandas numbers the columns that have no names
        return str(value)
    raise OptionError(f"{option} is the name of a column of the table, not a {type(value).__name__}.")


def command_words(name: str, spec: OptionSpec, value: Any) -> list[str]:
    """An option as the command line takes it. An array, which only Python can give, has no words."""
    if isinstance(spec.default, bool):
        return [spec.flag(name)]
    if isinstance(value, Mapping):
        value = [f"{_word(key, ':')}={_word(each, ',')}" for key, each in _pairs(value, spec)]
    is_single = isinstance(value, str | int | float | os.PathLike)
    values = [value] if is_single else value if isinstance(spec.default, tuple) else []
    return [f"{spec.flag(name)} {quote(_word(each, ','))}" for each in values]


def _pairs(mapping: Mapping[Any, Any], spec: OptionSpec) -> Iterator[tuple[Any, Any]]:
    """An option that takes no list after its `=` is repeated for each of a key's values."""
    for key, value in mapping.items():
        is_repeated = isinstance(value, list | tuple) and "," not in (spec.metavar or "")
        yield from ((key, each) for each in (value if is_repeated else [value]))


def _word(value: Any, joint: str) -> str:
    if isinstance(value, list | tuple):
        return joint.join(map(str, value))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _checked(name: str, spec: OptionSpec, value: Any) -> Any:
    if spec.choices and value not in spec.choices:
        hint = did_you_mean(str(value), spec.choices)
        raise OptionError(f"{spec.flag(name)} is {quoted(spec.choices, 'or')}, not {value!r}.{hint}")
    if spec.least is not None:
        if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < spec.least:
            raise OptionError(f"{spec.flag(name)} takes a whole number from {spec.least}, not {value!r}.")
        return int(value)
    if isinstance(spec.default, bool):
        if value not in (True, False):
            raise OptionError(f"{name} is True or False, not {value!r}.")
        return bool(value)
    return value
