"""The options of learning. Each is a keyword of `rulegen.learn` and an option of the `learn` command."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral
from shlex import quote
from typing import Any

from rulegen.errors import OptionError
from rulegen.model import Label, number_text
from rulegen.text import did_you_mean

CHOICES = {
    "goal": ("auto", "accuracy", "balanced", "probability"),
    "detail": ("low", "normal", "high"),
    "criterion": ("difference", "precision", "gain"),
    "partition": ("morphology", "cmeans"),
    "trees": ("single", "per-class"),
}
_COUNTS = ("max_rules", "max_conditions", "min_support", "max_depth")
_COLUMNS = ("ignore", "include", "categorical")
_SEVERAL = (*_COLUMNS, "costs")


@dataclass(frozen=True, kw_only=True)
class Options:
    method: str = "cover"
    goal: str = "auto"  # a learner sees accuracy, balanced or probability, never auto
    positive: Label | None = None  # a learner sees one of the problem's labels
    detail: str = "normal"
    max_rules: int | None = None
    max_conditions: int | None = None  # in one rule; each comparison is one, so a range is two
    min_support: int = 1  # the fewest rows that a rule may decide
    derived: bool = True
    criterion: str = "gain"
    max_depth: int | None = None
    prune: bool = True
    trace: bool = False
    tree: bool = False  # whether to draw the tree into the draft's workings
    partition: str | None = None  # None, here and for `trees`, is the fuzzy learner's own choice
    trees: str | None = None  # "single" or "per-class"
    type2: bool = False

    # The pipeline deals with these, so a learner need not look at them.
    ignore: Collection[str] = ()
    include: Collection[str] = ()  # columns to learn from even though they look like IDs or free text
    categorical: Collection[str] = ()
    weights: Any = None  # a column's name, or a number for each row
    costs: Mapping[Any, float] = field(default_factory=dict)  # by actual label, or by (actual, said)


_DEFAULTS = {each.name: getattr(Options(), each.name) for each in fields(Options)}


def flag(name: str) -> str:
    """An option as the command line spells it."""
    word = "cost" if name == "costs" else name.replace("_", "-")
    return f"--no-{word}" if _DEFAULTS.get(name) is True else f"--{word}"


def options_from(keywords: Mapping[str, Any], others: Collection[str] = ()) -> Options:
    """Check what a user gave. None stands for the default; `others` are further names to suggest."""
    given = {}
    for name, value in keywords.items():
        if name not in _DEFAULTS:
            raise OptionError(f"There is no option {name!r}.{did_you_mean(name, [*_DEFAULTS, *others])}")
        if value is not None:
            given[name] = _checked(name, value)
    return Options(**given)


def changed(options: Options) -> dict[str, Any]:
    """The options that are not at their defaults."""
    values = ((name, getattr(options, name), default) for name, default in _DEFAULTS.items())
    return {
        name: value
        for name, value, default in values
        if value is not default and (default is None or value != default)
    }


def command_line(options: Options) -> str:
    """The options that shaped the rules, as the command takes them. The method is told in words."""
    words = []
    for name, value in changed(options).items():
        if name in ("method", "trace", "tree") or (name == "weights" and not isinstance(value, str)):
            continue
        if name == "costs":
            errors = (":".join(map(str, key)) if isinstance(key, tuple) else key for key in value)
            value = [
                f"{error}={number_text(cost)}" for error, cost in zip(errors, value.values(), strict=True)
            ]
        if isinstance(_DEFAULTS[name], bool):
            words.append(flag(name))
        else:
            words += [f"{flag(name)} {quote(str(each))}" for each in (value if name in _SEVERAL else [value])]
    return " ".join(words)


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(
            f"{flag(name)} is one of {', '.join(choices)}, not {value!r}.{did_you_mean(str(value), choices)}"
        )


def whole_number(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{flag(name)} takes a whole number of {least} or more, not {value!r}.")
    return int(value)


def _checked(name: str, value: Any) -> Any:
    if name in CHOICES:
        require_choice(name, value, CHOICES[name])
    elif name in _COUNTS:
        return whole_number(name, value, 1)
    elif name in _COLUMNS:
        names = [value] if isinstance(value, str) else value
        if not isinstance(names, Collection):
            raise OptionError(f"{flag(name)} takes the names of columns, not {value!r}.")
        return tuple(map(str, names))
    elif name == "costs" and not isinstance(value, Mapping):
        raise OptionError(f"costs map labels to numbers, as in {{'bad': 5}}; {value!r} does not.")
    elif isinstance(_DEFAULTS[name], bool):
        if value not in (True, False):
            raise OptionError(f"{name} is True or False, not {value!r}.")
        return bool(value)
    return value
