"""The options of learning, in the groups that --help shows. Each field is an option's one declaration.

From it come the flag of `rulegen learn`, the keyword of `rulegen.learn`, the estimator's parameter and the
entry in a learned file's header. `methods` lists the methods that take it, unless all do.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from decimal import Decimal
from functools import partial
from typing import Any

from rulegen.errors import OptionError
from rulegen.learners.methods import METHODS
from rulegen.model import Label
from rulegen.options import check_options, command_words, option, specs_of

PRUNED = ("c45", "c50", "fuzzy")
_TREES = ("id3", *PRUNED)
CONSTRAINED = ("cover", "points")
POINT_OPTIONS = ("max_flagged", "min_precision", "min_recall")
_METHODS_OF_GOAL = {"probability": ("cover", "points")}


def _costs(given: Any) -> Mapping[Any, float] | tuple[()]:
    """A mapping, or the command line's texts."""
    try:
        pairs = () if isinstance(given, Mapping) else (text.rsplit("=", 1) for text in given)
        return {error: float(cost) for error, cost in pairs} or given or ()
    except (AttributeError, TypeError, ValueError):
        raise OptionError(
            "costs map labels to numbers, as in --cost bad=5, or in Python {'bad': 5}."
        ) from None


def _share(flag: str, given: Any) -> float:
    """A number, or a percentage as text."""
    text = str(given).strip()
    try:
        share = float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
    except ArithmeticError:
        share = 0.0
    if not 0 < share <= 1:
        raise OptionError(f"{flag} is a share above 0 and up to 100%, such as 5% or 0.05, not {given!r}.")
    return share


def _share_option(flag: str, help: str) -> Any:
    return option(None, help, "SHARE", convert=partial(_share, flag), methods=CONSTRAINED)


def _directions(given: Any) -> Mapping[str, str] | tuple[()]:
    """A mapping, or the command line's texts."""
    found: dict[str, str] = {}
    try:
        texts = () if isinstance(given, Mapping) else [given] if isinstance(given, str) else given
        parts = (part for text in texts for part in re.split(r"(?:(?<==up)|(?<==down)), *", text))
        for name, way in [part.rsplit("=", 1) for part in parts] or dict(given).items():
            if way.strip().lower() not in ("up", "down"):
                raise ValueError(way)
            if found.setdefault(str(name), way.strip().lower()) != way.strip().lower():
                raise OptionError(f"--monotone: {name!r} is given both directions.")
    except (AttributeError, TypeError, ValueError) as error:
        if isinstance(error, OptionError):
            raise
        raise OptionError(
            "monotone maps columns to up or down, as in --monotone debt=up, or in Python {'debt': 'up'}."
        ) from None
    return found or ()


@dataclass(frozen=True, kw_only=True)
class GoalOptions:
    goal: str = option(  # a method never sees `auto`
        "auto", "What to optimise. The default, auto, is accuracy unless that misses a rare class.",
        choices=("auto", "accuracy", "balanced", "probability"),
    )  # fmt: skip
    positive: Label | None = option(
        None, "The class to describe.", "LABEL", methods=("cover", "points", "textbook")
    )
    costs: Any = option((), "An error's cost, if not 1.", "ACTUAL[:PREDICTED]=N", word="cost", convert=_costs)
    # In Python these two also take a number for each row.
    weights: Any = option(
        None, "The column with each row's relative weight. Its scale does not matter.", "COL"
    )
    frequency: Any = option(None, "The column with the number of cases in each row.", "COL")


@dataclass(frozen=True, kw_only=True)
class ConstraintOptions:
    max_flagged: float | None = _share_option(
        "--max-flagged", "Find the most positive rows while flagging at most this share, such as 5%."
    )
    min_precision: float | None = _share_option(
        "--min-precision", "Find the most positive rows at this precision or more."
    )
    min_recall: float | None = _share_option(
        "--min-recall", "Flag the fewest rows that hold this share of the positive ones."
    )
    monotone: Any = option(
        (), "The positive class, or the number, only rises or only falls with this column.", "COL=up|down",
        convert=_directions, methods=CONSTRAINED,
    )  # fmt: skip

    @property
    def point_flags(self) -> list[str]:
        """The options of an operating point that are given."""
        return [_SPECS[name].flag(name) for name in POINT_OPTIONS if getattr(self, name) is not None]


@dataclass(frozen=True, kw_only=True)
class SizeOptions:
    detail: str = option(
        "normal",
        "Fewer rules, or more accurate ones.",
        None,
        ("low", "normal", "high"),
        methods=("cover", "points", *PRUNED),
    )
    max_rules: int | None = option(None, "At most this many rules, not counting `else`.", "N", least=1)
    max_conditions: int | None = option(None, "At most this many conditions in a rule.", "N", least=1)
    min_support: int = option(1, "Each rule decides at least this many rows.", "N", least=1)
    max_depth: int | None = option(
        None, "At most this many tests on a path of a tree.", "N", least=1, methods=_TREES
    )
    prune: bool = option(True, "Do not prune the tree (c45, c50 and fuzzy).", methods=PRUNED)


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    ignore: Collection[str] = option((), "Columns to leave out. Repeat the option, or write a,b,c.", "COL")
    include: Collection[str] = option(
        (), "Columns to use that would be left out. Text is searched for words.", "COL"
    )
    categorical: Collection[str] = option((), "Columns whose numbers are codes, not amounts.", "COL")
    derived: bool = option(
        True,
        "Use no ratios, differences, comparisons of columns or parts of dates.",
        methods=("cover", "points"),
    )


@dataclass(frozen=True, kw_only=True)
class MethodOptions:
    method: str = option(
        "auto", "The learning algorithm. The default, auto, is cover for classes and points for a number.",
        choices=("auto", *METHODS), in_header=False,
    )  # fmt: skip
    keep: Any = option(
        None, "Keep this file's rules at the top, and learn the rest.", "RULES",
        methods=("cover", "points", "textbook", "id3", "c45"), in_header=False,
    )  # fmt: skip
    ramps: bool = option(
        True, "Use only thresholds and sets, with no sliding terms (points).", methods=("points",)
    )
    criterion: str = option(
        "gain",
        "How a test is scored (textbook).",
        None,
        ("difference", "precision", "gain"),
        methods=("textbook",),
    )
    partition: str | None = option(
        None, "How each column's terms are found (fuzzy).", None, ("morphology", "cmeans"), methods=("fuzzy",)
    )
    trees: str | None = option(
        None,
        "Grow one tree in all, or one for each class (fuzzy).",
        None,
        ("single", "per-class"),
        methods=("fuzzy",),
    )
    type2: bool = option(False, "Learn interval type-2 terms (fuzzy).", methods=("fuzzy",))
    trace: bool = option(
        False,
        "Show each step's candidates (textbook and the trees).",
        methods=("textbook", *_TREES),
        in_header=False,
    )
    tree: bool | None = option(
        None, "Save the tree as text, or as Graphviz if FILE ends in .dot.", "FILE",
        convert=lambda given: bool(given) or None, methods=_TREES, in_header=False,
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class HoldoutOptions:
    time: str | None = option(None, "Judge the rules on the latest rows by this column.", "COL")
    group: str | None = option(None, "Hold out together the rows that share this column's value.", "COL")


HELP_GROUPS = {
    "Goal": GoalOptions,
    "Constraints": ConstraintOptions,
    "Size": SizeOptions,
    "Columns": ColumnOptions,
    "Held-out rows": HoldoutOptions,
    "Method": MethodOptions,
}


@dataclass(frozen=True, kw_only=True)
class Options(MethodOptions, HoldoutOptions, ColumnOptions, SizeOptions, ConstraintOptions, GoalOptions):
    def __post_init__(self) -> None:
        check_options(self)
        possible = ("cover", "points") if self.method == "auto" else (self.method,)
        used = {_SPECS[name].flag(name): _METADATA[name].get("methods") for name in self._changed()}
        for word, methods in (used | {f"--goal {self.goal}": _METHODS_OF_GOAL.get(self.goal)}).items():
            if methods and not {*methods}.intersection(possible):
                raise OptionError(
                    f"The method {possible[0]} does not take {word}. "
                    f"Drop it, or choose a --method that does: {', '.join(methods)}."
                )
        if self.point_flags and (self.costs or self.goal not in ("auto", "accuracy")):
            other = "--cost" if self.costs else f"--goal {self.goal}"
            raise OptionError(f"{self.point_flags[0]} and {other} each say what to aim at. Give one of them.")

    @property
    def has_class_goal(self) -> bool:
        """Whether an option is given that only a target of classes can take."""
        return self.goal != "auto" or self.positive is not None or bool(self.costs or self.point_flags)

    def command_line(self) -> str:
        """The options for a learned file's header, as the command takes them."""
        changed = (item for item in self._changed().items() if _METADATA[item[0]].get("in_header", True))
        return " ".join(word for name, value in changed for word in command_words(name, _SPECS[name], value))

    def _changed(self) -> dict[str, Any]:
        values = vars(self)
        return {name: values[name] for name, spec in _SPECS.items() if not spec.is_default(values[name])}


_SPECS = specs_of(Options)
_METADATA = {each.name: each.metadata for each in fields(Options)}
