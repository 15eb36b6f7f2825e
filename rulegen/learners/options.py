"""The options of learning, in the groups that --help shows. Each field is an option's one declaration.

From it come the flag of `rulegen learn`, the keyword of `rulegen.learn`, the estimator's parameter and the
entry in a learned file's header. `methods` lists the methods that take it, unless all do.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any

from rulegen.errors import OptionError
from rulegen.learners.methods import METHODS
from rulegen.model import Label
from rulegen.options import check_options, command_words, option, specs_of

PRUNED = ("c45", "c50", "fuzzy")
_TREES = ("id3", *PRUNED)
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
        None, "Trees: at most this many tests on a path.", "N", least=1, methods=_TREES
    )
    prune: bool = option(True, "c45, c50, fuzzy: do not prune the tree.", methods=PRUNED)


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    ignore: Collection[str] = option((), "Columns to leave out. Repeat the option, or write a,b,c.", "COL")
    include: Collection[str] = option((), "Columns to use that would be left out, such as IDs.", "COL")
    categorical: Collection[str] = option((), "Columns whose numbers are codes, not amounts.", "COL")
    derived: bool = option(
        True, "Use no ratios, differences or sums of columns.", methods=("cover", "points")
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
        True, "points: use only thresholds and sets, with no sliding terms.", methods=("points",)
    )
    criterion: str = option(
        "gain",
        "textbook: how a test is scored.",
        None,
        ("difference", "precision", "gain"),
        methods=("textbook",),
    )
    partition: str | None = option(
        None, "fuzzy: how to find each column's terms.", None, ("morphology", "cmeans"), methods=("fuzzy",)
    )
    trees: str | None = option(
        None,
        "fuzzy: one tree in all, or one for each class.",
        None,
        ("single", "per-class"),
        methods=("fuzzy",),
    )
    type2: bool = option(False, "fuzzy: learn interval type-2 terms.", methods=("fuzzy",))
    trace: bool = option(
        False, "Not cover: show each step's candidates.", methods=("textbook", *_TREES), in_header=False
    )
    tree: bool | None = option(
        None, "Trees: save the tree as text, or as Graphviz if FILE ends in .dot.", "FILE",
        convert=lambda given: bool(given) or None, methods=_TREES, in_header=False,
    )  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class HoldoutOptions:
    time: str | None = option(None, "Judge the rules on the latest rows by this column.", "COL")
    group: str | None = option(None, "Hold out together the rows that share this column's value.", "COL")


HELP_GROUPS = {
    "Goal": GoalOptions,
    "Size": SizeOptions,
    "Columns": ColumnOptions,
    "Held-out rows": HoldoutOptions,
    "Method": MethodOptions,
}


@dataclass(frozen=True, kw_only=True)
class Options(MethodOptions, HoldoutOptions, ColumnOptions, SizeOptions, GoalOptions):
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

    @property
    def has_class_goal(self) -> bool:
        """Whether an option is given that only a target of classes can take."""
        return self.goal != "auto" or self.positive is not None or bool(self.costs)

    def command_line(self) -> str:
        """The options for a learned file's header, as the command takes them."""
        changed = (item for item in self._changed().items() if _METADATA[item[0]].get("in_header", True))
        return " ".join(word for name, value in changed for word in command_words(name, _SPECS[name], value))

    def _changed(self) -> dict[str, Any]:
        values = ((name, getattr(self, name)) for name in _SPECS)
        return {name: each for name, each in values if not _SPECS[name].is_default(each)}


_SPECS = specs_of(Options)
_METADATA = {each.name: each.metadata for each in fields(Options)}
