"""Declare an option once, as a dataclass field that is both a Python keyword and a command-line option."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, fields
from numbers import Integral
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


def specs_of(schema: Any) -> dict[str, OptionSpec]:
    """The options of a dataclass, by name."""
    return {each.name: each.metadata["spec"] for each in fields(schema) if "spec" in each.metadata}


def check_options(options: Any) -> None:
    """Validate a dataclass's options in place. None is the default, and one value may stand for a list."""
    for name, spec in specs_of(options).items():
        value = getattr(options, name)
        if value is None or value is spec.default:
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
